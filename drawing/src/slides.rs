//! The order of a board's frames, as slides and as the pages of a PDF.

use protocol::board::{Object, Text};

/// Frames whose names all start with a number go by those. Otherwise they are read as a page is:
/// row by row, from the left. Deleted ones are left out.
pub fn in_order<'a>(frames: impl IntoIterator<Item = &'a Object>) -> Vec<&'a Object> {
    let mut frames: Vec<_> =
        frames.into_iter().filter_map(|frame| Some((frame.bounds()?, frame))).collect();
    frames.sort_by_key(|(area, frame)| (area.top(), area.left(), frame.id()));
    let mut row = (0, i64::MIN);
    let mut placed = Vec::new();
    for (area, frame) in frames {
        // A frame that starts below the middle of a row's first begins the next row.
        if area.top() > row.1 {
            row = (row.0 + 1, area.centre().1);
        }
        let number = number_in(&frame.get_or_default::<Text>().content);
        placed.push((number, row.0, area.left(), frame));
    }
    let numbered = placed.iter().all(|(number, ..)| number.is_some());
    placed.sort_by_key(|&(number, row, left, _)| (number.filter(|_| numbered), row, left));
    placed.into_iter().map(|(.., frame)| frame).collect()
}

fn number_in(name: &str) -> Option<u64> {
    name.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::board::{Change, Kind, ObjectId, Placement};

    fn lefts(frames: &[(u16, i16, &str)]) -> Vec<u16> {
        let frame = |&(x, y, name): &(u16, i16, &str)| {
            let placement = Placement::upright(x.into(), y.into(), 80.0, 60.0, 0.0);
            let frame = Change::create(ObjectId::nth(b"", x.into()), Kind::Frame, &placement);
            frame.set(&Text::new(name)).preview()
        };
        let frames: Vec<_> = frames.iter().map(frame).collect();
        in_order(&frames).iter().map(|frame| frame.get_or_default::<Placement>().x as u16).collect()
    }

    #[test]
    fn roughly_aligned_frames_are_read_in_rows() {
        let frames = [(105, 100, ""), (200, -8, "3"), (0, 10, ""), (5, 110, ""), (100, 0, "")];
        assert_eq!(lefts(&frames), [0, 100, 200, 5, 105]);
    }

    #[test]
    fn numbered_frames_go_by_their_numbers() {
        assert_eq!(lefts(&[(0, 0, "10 End"), (100, 0, "2. Proof"), (200, 0, " 1")]), [200, 100, 0]);
    }
}
