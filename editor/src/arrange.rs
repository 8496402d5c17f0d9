//! Commands that rearrange the selection: delete, group, lock, restack, flip, align and distribute.

use crate::context::Context;
use crate::pose::{Pose, extent_of_all};
use crate::scene::Scene;
use crate::selection::is_locked;
use crate::transform::{self, Stretch};
use crate::{Axis, Restack, Side};
use catalogue::tr;

use drawing::connector::targets;
use drawing::rules::sorted_ids;
use drawing::{kinds, slides};
use kurbo::{Rect, Vec2};
use protocol::board::{Change, Groups, Locked, Object, OwnerLocked, ParentFrame, ZOrder};

/// As deep as the register can hold.
const MAX_GROUP_DEPTH: usize = 64;

/// So many rising keys between two others. Halving keeps them short.
fn spread(low: &ZOrder, high: &ZOrder, count: usize) -> Vec<ZOrder> {
    if count == 0 {
        return Vec::new();
    }
    let middle = ZOrder::between(low, high);
    let (below, above) = (spread(low, &middle, count / 2), spread(&middle, high, (count - 1) / 2));
    [below, vec![middle], above].concat()
}

/// The groups and lone objects that lining up moves, each with its box. A bound connector isn't
/// one, since it goes where its shapes do, and nor is what a selected frame holds.
pub fn blocks(scene: Scene) -> Vec<(Rect, Vec<Object>)> {
    let mut objects = scene.editable();
    let ids = sorted_ids(&objects);
    objects.retain(|object| {
        let framed =
            object.get().is_some_and(|ParentFrame(frame)| ids.binary_search(&frame).is_ok());
        !framed && (targets(object) == [None; 2] || scene.selection.group_of(object).is_some())
    });
    let units = scene.selection.units(&objects).into_iter();
    units.filter_map(|unit| Some((extent_of_all(&unit)?, unit))).collect()
}

/// Changes each of `objects`, unless someone else is working on one.
fn change_each(cx: &mut Context, objects: &[Object], how: impl FnMut(&Object) -> Change) {
    if !cx.is_taken(objects) {
        cx.commit(objects.iter().map(how).collect());
    }
}

pub fn delete(cx: &mut Context, objects: &[Object]) {
    if !cx.is_taken(objects) {
        // A table's parts go with it, and so stay if it does.
        let goes =
            |it: &&Object| cx.scene().table_around(it).is_none() && !cx.client.is_guarded(it.id());
        cx.commit(objects.iter().filter(goes).map(|it| Change::delete(it.id())).collect());
    }
    cx.state.selection.prune(cx.client);
}

pub fn group(cx: &mut Context) {
    let (objects, group, within) =
        (cx.scene().editable(), cx.client.new_id(), cx.state.selection.within);
    if objects.iter().any(|object| object.get_or_default::<Groups>().0.len() >= MAX_GROUP_DEPTH) {
        return cx.notice(tr!("groups-too-deep", most = MAX_GROUP_DEPTH));
    }
    change_each(cx, &objects, |object| {
        let mut groups = object.get_or_default::<Groups>().0;
        let place = groups.iter().position(|&outer| Some(outer) == within);
        groups.insert(place.unwrap_or(groups.len()), group);
        Change::new(object.id()).set(&Groups(groups))
    });
}

pub fn ungroup(cx: &mut Context) {
    let selection = &cx.state.selection;
    let ungrouped = |object: &Object| {
        let (group, Groups(mut groups)) = (selection.group_of(object)?, object.get()?);
        groups.retain(|&other| other != group);
        let change = Change::new(object.id());
        Some(if groups.is_empty() { change.clear::<Groups>() } else { change.set(&Groups(groups)) })
    };
    let changes = cx.scene().editable().iter().filter_map(ungrouped).collect();
    cx.commit(changes);
}

pub fn toggle_lock(cx: &mut Context) {
    let mut objects = cx.scene().selected();
    objects.retain(|object| !cx.client.is_guarded(object.id()));
    let is_of_a_frame =
        |it: &Object| kinds::of(it).holds_others || it.get::<ParentFrame>().is_some();
    let on = !objects.iter().any(is_locked);
    objects.extend(drawing::rules::parts_of(&cx.scene(), &objects));
    set_locked(cx, &objects, on, is_of_a_frame);
}

/// An owner's lock on a slide, or on something on one, holds against everyone else.
pub fn set_locked(
    cx: &mut Context,
    objects: &[Object],
    on: bool,
    is_of_a_slide: fn(&Object) -> bool,
) {
    change_each(cx, objects, |object| match (on, Change::new(object.id())) {
        (true, change) if is_of_a_slide(object) => slides::with_owners_lock(change),
        (true, change) => change.set(&Locked),
        (false, change) if object.get::<OwnerLocked>().is_none() => change.clear::<Locked>(),
        (false, change) => change.clear::<Locked>().clear::<OwnerLocked>(),
    });
}

pub fn restack(cx: &mut Context, way: Restack) {
    let objects = cx.scene().editable();
    let orders: Vec<_> = match way {
        Restack::ToFront => objects.iter().map(|_| cx.client.next_order()).collect(),
        Restack::ToBack => {
            let time = cx.client.board_time();
            (0..objects.len() as u32).rev().map(|index| ZOrder::bottom(time, index)).collect()
        }
        Restack::Forward | Restack::Backward => match gap_beyond(cx, &objects, way) {
            Some((low, high)) => spread(&low, &high, objects.len()),
            None => return,
        },
    };
    let changes = objects.iter().zip(orders).map(|(it, order)| Change::new(it.id()).set(&order));
    cx.commit(changes.collect());
}

/// The keys on either side of the place just past the next object that overlaps `objects`.
fn gap_beyond(cx: &mut Context, objects: &[Object], way: Restack) -> Option<(ZOrder, ZOrder)> {
    let order = |object: &Object| object.get_or_default::<ZOrder>();
    let (top, bottom) = (cx.client.next_order(), ZOrder::bottom(cx.client.board_time(), 0));
    let others = cx.scene().objects_in(extent_of_all(objects)?).into_iter();
    let others = others.filter(|other| !cx.state.selection.has(other.id())).map(order);
    let mut others: Vec<_> = others.collect();
    others.dedup();
    // With nothing left beyond a group, it still passes what lies between its members.
    let (lowest, highest) = (order(objects.first()?), order(objects.last()?));
    if way == Restack::Forward {
        let mut above = others.iter().filter(|other| **other >= highest).cloned();
        let low = above.next().or(others.last().filter(|other| **other >= lowest).cloned())?;
        Some((low, above.next().unwrap_or(top)))
    } else {
        let mut below = others.iter().rev().filter(|other| **other <= lowest).cloned();
        let high = below.next().or(others.first().filter(|other| **other <= highest).cloned())?;
        Some((below.next().unwrap_or(bottom), high))
    }
}

pub fn flip(cx: &mut Context, axis: Axis) {
    let objects = cx.scene().movable();
    let Some(frame) = extent_of_all(&objects).map(Pose::upright) else { return };
    let factor = Vec2::new(1.0, 1.0) - axis.step(2.0);
    let mirror = Stretch { frame, anchor: Vec2::ZERO, factor, scales_labels: false };
    if !cx.is_taken(&objects) {
        cx.commit(cx.scene().transformed(&objects, |object| mirror.apply(object)));
    }
}

pub fn align(cx: &mut Context, axis: Axis, side: Side) {
    let blocks = blocks(cx.scene());
    let Some(all) = blocks.iter().map(|block| block.0).reduce(|a, b| a.union(b)) else {
        return;
    };
    let line = |area| match (side, axis.span(area)) {
        (Side::Start, (start, _)) => start,
        (Side::Middle, (start, end)) => start.midpoint(end),
        (Side::End, (_, end)) => end,
    };
    shift(cx, blocks.into_iter().map(|(area, unit)| (axis.step(line(all) - line(area)), unit)));
}

/// Evens out the gaps between the first block and the last.
pub fn distribute(cx: &mut Context, axis: Axis) {
    let mut blocks = blocks(cx.scene());
    let middle = |area| axis.span(area).0 + axis.span(area).1;
    blocks.sort_by(|a, b| middle(a.0).total_cmp(&middle(b.0)));
    let [first, _, .., last] = &blocks[..] else { return };
    let length = |area| axis.span(area).1 - axis.span(area).0;
    let (mut next, end) = (axis.span(first.0).0, axis.span(last.0).1);
    let taken: f64 = blocks.iter().map(|block| length(block.0)).sum();
    let gap = (end - next - taken) / (blocks.len() - 1) as f64;
    shift(
        cx,
        blocks.into_iter().map(|(area, unit)| {
            let by = axis.step(next - axis.span(area).0);
            next += length(area) + gap;
            (by, unit)
        }),
    );
}

fn shift(cx: &mut Context, moves: impl Iterator<Item = (Vec2, Vec<Object>)>) {
    let mut changes = Vec::new();
    for (by, unit) in moves.filter(|(by, _)| by.hypot() > 1e-3) {
        let unit = cx.scene().with_movable_contents(unit);
        if cx.is_taken(&unit) {
            return;
        }
        changes.extend(unit.iter().map(|object| transform::moved(object, by)));
    }
    cx.commit(changes);
}
