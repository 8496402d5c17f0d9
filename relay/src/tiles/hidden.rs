//! A tile that is out of date is still served for a moment, but not one that may show what has been
//! cropped off a picture, or a picture that was deleted. This says which tiles those are.

use hub::Batch;
use protocol::board::{BoardId, Image, Object, Placement, Register};
use protocol::region::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// The cells whose pictures must go, now that a batch is saved.
pub fn cells_to_forget(batch: &Batch) -> BTreeMap<BoardId, BTreeSet<Cell>> {
    let has_image = |object: &Object| object.write(Image::TAG).is_some();
    let cropped = batch.superseded.iter().filter(|(_, lost)| has_image(lost)).map(|lost| lost.0);
    let deleted = batch.objects.iter().filter(|(_, o)| has_image(o) && o.cell().is_none());
    let mut cells = BTreeMap::<_, BTreeSet<_>>::new();
    for board in cropped.chain(deleted.map(|(&(board, _), _)| board)) {
        let changed = batch.summaries.keys().filter(|key| key.0 == board).map(|key| key.1);
        cells.entry(board).or_insert_with(|| changed.collect());
    }
    // A later crop would change only the cells where the picture is then, so it must leave no trace.
    for (board, lost) in &batch.superseded {
        let image = batch.objects.get(&(*board, lost.id())).filter(|object| has_image(object));
        if let Some(now) = image.and_then(Object::cell)
            && let Some(before) = lost.get::<Placement>()
        {
            let before = Cell::of(before.bounds);
            let above = std::iter::successors(before.parent(), |cell| cell.parent());
            let left = above.take_while(|cell| !cell.subtree().contains(&now));
            if before != now {
                cells.entry(*board).or_default().extend(left.chain([before]));
            }
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::board::{BlobId, Change, Kind, ObjectId};

    #[test]
    fn a_moved_picture_is_forgotten_where_it_was_but_a_moved_shape_is_not() {
        let (board, id) = (BoardId([1; 12]), ObjectId([1; 16]));
        let [here, there] = [0.0, 5000.0].map(|x| Placement::upright(x, 0.0, 100.0, 100.0, 0.0));
        let forgotten = |moved: Change| {
            let superseded = vec![(board, Change::new(id).set(&here).preview())];
            let objects = [((board, id), moved.preview())].into();
            cells_to_forget(&Batch { superseded, objects, ..Batch::default() }).remove(&board)
        };
        let picture = Image { blob: BlobId::of(b""), crop: None };
        let cells = forgotten(Change::create(id, Kind::Image, &there).set(&picture)).unwrap();
        let (before, now) = (Cell::of(here.bounds), Cell::of(there.bounds));
        for cell in std::iter::successors(Some(before), |cell| cell.parent()) {
            assert_eq!(cells.contains(&cell), !cell.subtree().contains(&now), "{cell:?}");
        }
        assert_eq!(forgotten(Change::create(id, Kind::Rectangle, &there)), None);
    }
}
