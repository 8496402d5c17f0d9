//! Whoever moves a shape rewrites its connectors in the same edit. That can miss one that isn't held,
//! or lose to someone who moves the other end at that moment. A keeper then reattaches it.

use super::board::{Board, Draft, bounds_of_all, sorted_ids};
use crate::connector::{is_bindable, reroute, targets};
use crate::text::Measure;
use crate::{kinds, repair};
use protocol::board::{Change, Object, ObjectId, Placement, Register, SessionId};
use protocol::region::Bounds;
use std::collections::BTreeSet;

/// `changes`, and those that keep connectors on the shapes that they move.
pub fn with_connectors(
    board: &dyn Board,
    changes: Vec<Change>,
    measure: &dyn Measure,
) -> Vec<Change> {
    let mut draft = Draft::new(board, changes);
    let mut connectors = connectors_of(board, draft.ids(), None);
    // Shapes that were only recoloured or deleted leave their connectors alone.
    let placed = draft.placed();
    let moved = sorted_ids(&placed);
    connectors.retain(|&id| board.object(id).is_some_and(|line| is_bound_to(&line, &moved)));
    connectors.extend(placed.iter().filter(|it| targets(it) != [None; 2]).map(Object::id));
    for id in connectors {
        let Some(line) = draft.object(id).filter(|line| line.bounds().is_some()) else { continue };
        let [start, end] = targets(&line).map(|shape| draft.object(shape?));
        if let Some(change) = reroute(&line, start.as_ref(), end.as_ref(), measure) {
            draft.add(change);
        }
    }
    draft.into_changes()
}

/// An undo puts back only the registers that nobody else has written since. These changes make the
/// boxes and connectors of the objects that it `touched` agree with them. `undoer` made the undo.
pub fn after_undo(
    board: &dyn Board,
    touched: &[Object],
    undoer: SessionId,
    measure: &dyn Measure,
) -> Vec<Change> {
    let mend_box = |object| repair::mended_box(object, measure);
    let mut draft = Draft::new(board, touched.iter().filter_map(mend_box).collect());
    let mut connectors = connectors_of(board, touched.iter().map(Object::id), board.view());
    connectors.extend(touched.iter().filter(|it| kinds::of(it).is_connector).map(Object::id));
    let touched = sorted_ids(touched);
    let is_touched = |id| touched.binary_search(&id).is_ok();
    let is_put_back = |shape: &Object| {
        let placed = shape.stamp(Placement::TAG).unwrap_or_default();
        is_touched(shape.id()) && placed.step > 0 && placed.session == undoer
    };
    for id in connectors {
        let Some(line) = draft.object(id) else { continue };
        let shapes = targets(&line).map(|shape| draft.object(shape?));
        // It follows a box that is put back as it would any move, unless it was put back too.
        let follows = !is_touched(id) && shapes.iter().flatten().any(is_put_back);
        let mend = if follows { repair::rerouted } else { repair::reattached };
        if let Some(change) = mend(&line, shapes.each_ref().map(Option::as_ref), measure) {
            draft.add(change);
        }
    }
    draft.into_changes()
}

/// The connectors that are bound to any of `shapes`: the linked ones, and those near or `also` there.
fn connectors_of(
    board: &dyn Board,
    shapes: impl Iterator<Item = ObjectId>,
    also: Option<Bounds>,
) -> BTreeSet<ObjectId> {
    let shapes: Vec<_> = shapes.filter_map(|id| board.object(id)).filter(is_bindable).collect();
    let Some(area) = bounds_of_all(&shapes) else { return BTreeSet::new() };
    let ids = sorted_ids(&shapes);
    // Ends stop a little short of their shapes.
    let areas = [area.grown(64 + area.longest_side() / 4)].into_iter().chain(also);
    let near = areas.flat_map(|area| board.objects_in(area)).chain(board.linked(&ids));
    let bound = near.filter(|it| kinds::of(it).is_connector && is_bound_to(it, &ids));
    bound.map(|line| line.id()).collect()
}

fn is_bound_to(line: &Object, sorted_shapes: &[ObjectId]) -> bool {
    targets(line).iter().flatten().any(|shape| sorted_shapes.binary_search(shape).is_ok())
}
