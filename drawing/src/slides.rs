//! Frames as slides: which are, their order here and as the pages of a PDF, and the owner's lock.

use crate::kinds;
use protocol::board::{
    Change, Locked, Millis, NotASlide, Object, ObjectId, OwnerLocked, ParentFrame, Rank, Text,
};

/// Between the ranks of a deck that is numbered afresh. So many slides fit in a millisecond.
const RANK_STEP: u64 = 1 << 16;
const SLIDES_PER_MS: u64 = 32;

pub fn is_slide(object: &Object) -> bool {
    kinds::of(object).holds_others && object.get::<NotASlide>().is_none()
}

/// Locks an object so that only an owner can change it. From anyone else it is an ordinary lock.
pub fn with_owners_lock(change: Change) -> Change {
    change.set(&Locked).set(&OwnerLocked)
}

/// The frame that an object names, if it is a picture or a shape with no words. No other is cut.
pub fn frame_that_may_cut(object: &Object) -> Option<ObjectId> {
    let kind = kinds::of(object);
    let is_bare_shape =
        kind.is_shape && object.get::<Text>().is_none_or(|it| it.content.is_empty());
    (kind.shows_image || is_bare_shape).then(|| object.get())?.map(|ParentFrame(frame)| frame)
}

/// The slides among some frames: those with a rank by that, and then the rest as they lie.
pub fn in_order<'a>(frames: impl IntoIterator<Item = &'a Object>) -> Vec<&'a Object> {
    let slides = frames.into_iter().filter(|frame| is_slide(frame));
    let (ranked, rest): (Vec<_>, Vec<_>) = slides.partition(|it| it.get::<Rank>().is_some());
    let mut ranked = as_they_lie(ranked);
    ranked.sort_by_cached_key(|frame| frame.get::<Rank>());
    [ranked, as_they_lie(rest)].concat()
}

/// The changes that put a deck in the order `wanted`, in which only the slide at `moved` has a new
/// place. The first reordering ranks every slide, and later ones only that one.
pub fn ranks_for(wanted: &[&Object], moved: usize, now: Millis) -> Vec<Change> {
    let ranked = |frame: &Object, rank| Change::new(frame.id()).set(&Rank(rank));
    if in_order(wanted.iter().copied()) == wanted {
        return Vec::new();
    }
    let others = wanted.iter().enumerate().filter(|(number, _)| *number != moved);
    let others: Option<Vec<u64>> = others.map(|(_, it)| it.get().map(|Rank(rank)| rank)).collect();
    let between = others.and_then(|others| {
        let before = moved.checked_sub(1).and_then(|number| others.get(number));
        match (before, others.get(moved)) {
            (Some(&low), Some(&high)) => Some(low.midpoint(high)).filter(|&middle| middle > low),
            (Some(low), None) => low.checked_add(RANK_STEP),
            (None, high) => high?.checked_sub(RANK_STEP),
        }
    });
    if let Some((frame, rank)) = wanted.get(moved).zip(between) {
        return vec![ranked(frame, rank)];
    }
    // Starting from the time keeps two decks apart when one is pasted beside the other.
    let first = now.min(1 << 42) * SLIDES_PER_MS;
    wanted.iter().zip(first..).map(|(frame, step)| ranked(frame, step * RANK_STEP)).collect()
}

/// Frames whose names all start with a number go by those. Otherwise they are read as a page is:
/// row by row, from the left. Deleted ones are left out.
fn as_they_lie(frames: Vec<&Object>) -> Vec<&Object> {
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
    use protocol::board::{Kind, Placement};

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
    fn any_run_of_moves_gives_the_order_that_was_asked_for() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut deck = Vec::from_iter((0..6).map(|number| {
            let placement = Placement::upright(0.0, 100.0 * number as f64, 80.0, 60.0, 0.0);
            Change::create(ObjectId::nth(b"", number), Kind::Frame, &placement).preview()
        }));
        let mut renumberings = 0;
        for turn in 0..400 {
            // Moving to one place again and again uses up the room there.
            let to = if turn < 200 { rng.usize(..6) } else { 1 };
            let slide = deck.remove(rng.usize(..6));
            deck.insert(to, slide);
            let changes = ranks_for(&Vec::from_iter(&deck), to, 1_800_000_000_000 + turn);
            renumberings += usize::from(changes.len() > 1);
            for change in changes {
                let frame = deck.iter_mut().find(|frame| frame.id() == change.id()).unwrap();
                *frame = frame.with(&change);
            }
            assert_eq!(in_order(deck.iter().rev()), Vec::from_iter(&deck));
        }
        assert!((2..30).contains(&renumberings), "{renumberings}");
    }

    #[test]
    fn numbered_frames_go_by_their_numbers() {
        assert_eq!(lefts(&[(0, 0, "10 End"), (100, 0, "2. Proof"), (200, 0, " 1")]), [200, 100, 0]);
    }
}
