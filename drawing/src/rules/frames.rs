//! What a frame holds, and so takes along.
//!
//! It is judged when it matters, by where things are, so no order of edits and undos can leave it out
//! of date. A frame holds what lies wholly inside it, and what was dropped with its centre inside. A
//! group is held whole or not at all. Where frames overlap, a thing stays with the one that it names,
//! or goes to a smaller one inside that.

use super::board::{Board, Draft, bounds_of_all, sorted_ids};
use super::tables::parts_of;
use crate::geometry::{self, extent, local_box, rect_of};
use crate::{kinds, table};
use kurbo::{Point, Rect};
use protocol::board::{Change, Groups, Kind, Object, ObjectId, ParentFrame, Placement, Register};
use std::collections::BTreeMap;

/// What these frames hold, and what the frames that they hold do.
pub fn contents(board: &dyn Board, frames: &[Object]) -> Vec<Object> {
    let Some(area) = bounds_of_all(frames) else { return Vec::new() };
    let own = sorted_ids(frames);
    // The rest of a group may lie outside.
    let around = area.grown(area.longest_side());
    let near = board.objects_in(board.view().map_or(around, |view| view.union(around)));
    let others = near.into_iter().chain(board.linked(&own)).map(|object| (object.id(), object));
    let others: BTreeMap<_, _> = others.filter(|(id, _)| own.binary_search(id).is_err()).collect();

    let all_frames = others.values().filter(|it| is_frame(it)).chain(frames);
    let all_frames: Vec<_> = all_frames.map(|frame| (frame, extent(frame))).collect();
    let mut units = BTreeMap::<ObjectId, Vec<Object>>::new();
    for (&id, object) in others.iter().filter(|(_, it)| !is_part(it)) {
        let group = object.get::<Groups>().and_then(|groups| groups.0.last().copied());
        if group.is_some() || object.bounds().is_some_and(|bounds| bounds.intersects(area)) {
            units.entry(group.unwrap_or(id)).or_default().push(object.clone());
        }
    }
    let mut by_holder = BTreeMap::<ObjectId, Vec<Object>>::new();
    for unit in units.into_values() {
        if let Some(frame) = holder(&unit, &all_frames) {
            by_holder.entry(frame).or_default().extend(unit);
        }
    }
    let (mut contents, mut to_open) = (Vec::new(), own);
    while let Some(frame) = to_open.pop() {
        let held = by_holder.remove(&frame).unwrap_or_default();
        to_open.extend(held.iter().filter(|it| is_frame(it)).map(Object::id));
        contents.extend(held);
    }
    contents.extend(parts_of(board, &contents));
    contents
}

/// `changes`, and those by which an object names the frame that its centre is dropped in. A frame
/// that is drawn or resized takes in what it then holds.
pub fn with_frames(board: &dyn Board, changes: Vec<Change>) -> Vec<Change> {
    let mut draft = Draft::new(board, changes);
    let (placed_frames, mut loose): (Vec<_>, Vec<_>) =
        draft.placed().into_iter().filter(|it| !is_part(it)).partition(is_frame);
    let own_box = |object: &Object| local_box(&object.get_or_default());
    let mut taken_in = Vec::new();
    for frame in &placed_frames {
        let (before, own) = (board.object(frame.id()), ParentFrame(frame.id()));
        if before.as_ref().is_some_and(|before| own_box(before) == own_box(frame)) {
            continue;
        }
        let held =
            contents(board, std::slice::from_ref(frame)).into_iter().filter(|it| !is_part(it));
        let held =
            held.filter(|it| !draft.touches(it.id()) && !is_frame(it) && it.get() != Some(own));
        taken_in.extend(held.map(|it| Change::new(it.id()).set(&own)));
        if let Some(area) = before.and_then(|before| before.bounds()) {
            let were_near = board.objects_in(area).into_iter().filter(|it| !is_part(it));
            loose.extend(were_near.filter(|it| !draft.touches(it.id()) && it.get() == Some(own)));
        }
    }

    let standing = bounds_of_all(&loose).into_iter().flat_map(|area| board.objects_in(area));
    let frames = standing.filter(|it| is_frame(it) && !draft.touches(it.id())).chain(placed_frames);
    let frames: Vec<_> = frames.map(|it| (ParentFrame(it.id()), it.get_or_default())).collect();
    for object in loose {
        let (own, parent) = (object.get_or_default::<Placement>(), object.get::<ParentFrame>());
        let centre = local_box(&own).center() + geometry::origin(&own).to_vec2();
        let around = frames.iter().filter(|frame| covers(&frame.1, centre)).map(|frame| frame.0);
        match around.max_by_key(|&frame| parent == Some(frame)) {
            chosen if chosen == parent => {}
            Some(frame) => draft.add(Change::new(object.id()).set(&frame)),
            None => draft.add(Change::new(object.id()).clear::<ParentFrame>()),
        }
    }
    taken_in.into_iter().for_each(|change| draft.add(change));
    draft.into_changes()
}

/// The change that clears the name of a frame which is now somewhere else. Excalidraw would hide an
/// object that kept it.
pub fn left_its_frame(object: &Object, frame: &Object) -> Option<Change> {
    let has_left = !rect_of(frame.bounds()?).overlaps(rect_of(object.bounds()?));
    (has_left && !is_part(object)).then(|| Change::new(object.id()).clear::<ParentFrame>())
}

fn is_frame(object: &Object) -> bool {
    kinds::of(object).holds_others
}

/// A table's parts are in whichever frame the table is.
fn is_part(object: &Object) -> bool {
    table::slot(object).is_some()
}

/// Its edges count as inside.
fn covers(frame: &Placement, point: Point) -> bool {
    let at = geometry::to_local(frame, point);
    local_box(frame).contains_rect(Rect::from_points(at, at))
}

fn surrounds(frame: Rect, area: Rect) -> bool {
    frame.contains_rect(area) && frame != area
}

/// The frame that holds a group, or an object that is in none.
fn holder(unit: &[Object], frames: &[(&Object, Rect)]) -> Option<ObjectId> {
    let (area, first) = (unit.iter().map(extent).reduce(|a, b| a.union(b))?, unit.first()?);
    let is_named = |frame: &Object| unit.iter().all(|it| it.get() == Some(ParentFrame(frame.id())));
    let named = frames.iter().find(|(frame, own)| is_named(frame) && own.contains(area.center()));
    let around = frames.iter().filter(|(frame, own)| {
        surrounds(*own, area)
            && unit.iter().all(|it| it.id() != frame.id())
            && named.is_none_or(|(_, outer)| surrounds(*outer, *own))
    });
    // Of a frame and its duplicate, each keeps what was made with it.
    let rank = |(frame, own): &&(&Object, Rect)| {
        let made = frame.stamp(Kind::TAG);
        (own.area().round() as u64, made != first.stamp(Kind::TAG), made)
    };
    around.min_by_key(rank).or(named).map(|(frame, _)| frame.id())
}
