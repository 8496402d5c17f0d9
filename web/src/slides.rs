//! The order in which a board's frames are shown as slides.

use protocol::region::Bounds;
use protocol::sorting::Sort;

/// Frames whose names all start with a number go by those. Otherwise they are read as a page is:
/// row by row, from the left.
pub fn in_order(mut frames: Vec<(Bounds, String)>) -> Vec<Bounds> {
    frames.order_by_key(|(area, _)| area.top());
    let mut row = (0, i64::MIN);
    let mut placed = Vec::new();
    for (area, name) in frames {
        // A frame that starts below the middle of a row's first begins the next row.
        if area.top() > row.1 {
            row = (row.0 + 1, area.centre().1);
        }
        placed.push((number_in(&name), row.0, area));
    }
    let numbered = placed.iter().all(|(number, ..)| number.is_some());
    placed.order_by_key(|&(number, row, area)| (number.filter(|_| numbered), row, area.left()));
    placed.into_iter().map(|(.., area)| area).collect()
}

fn number_in(name: &str) -> Option<u64> {
    name.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lefts(frames: &[(i64, i64, &str)]) -> Vec<i64> {
        let frame = |&(x, y, name): &(_, _, &str)| (Bounds::new(x, y, x + 80, y + 60), name.into());
        in_order(frames.iter().map(frame).collect()).into_iter().map(Bounds::left).collect()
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
