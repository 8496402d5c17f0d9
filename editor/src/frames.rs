//! What a frame holds, and so takes along.
//!
//! It is judged when it matters, by where things are, so no order of edits and undos can leave it out
//! of date. A frame holds what lies wholly inside it, and what was dropped with its centre inside. A
//! group is held whole or not at all. Where frames overlap, a thing stays with the one that it names,
//! or goes to a smaller one inside that.

use super::Editor;
use super::pose::{extent, extent_of_all};
use super::selection::ids_of;
use client::Client;
use kurbo::Rect;
use protocol::board::{Groups, Kind, Object, ObjectId, ParentFrame, Register};
use protocol::region::Bounds;
use std::collections::BTreeMap;

fn is_frame(object: &Object) -> bool {
    object.get() == Some(Kind::Frame)
}

fn surrounds(frame: Rect, area: Rect) -> bool {
    frame.contains_rect(area) && frame != area
}

/// The frame that holds a group, or an object that is in none.
fn holder(unit: &[Object], frames: &[(&Object, Rect)]) -> Option<ObjectId> {
    let (area, first) = (extent_of_all(unit)?, unit.first()?);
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

impl Editor {
    /// What these frames hold, and what the frames that they hold do.
    pub(super) fn contents(&self, client: &Client, frames: &[Object]) -> Vec<Object> {
        let Some(area) = frames.iter().filter_map(Object::bounds).reduce(Bounds::union) else {
            return Vec::new();
        };
        let own = ids_of(frames);
        // The rest of a group may lie outside.
        let near =
            client.objects_in(area.grown(area.longest_side()).union(self.camera.view_bounds()));
        let linked = self.selection.linked.iter().filter_map(|&id| client.object(id));
        let others =
            near.into_iter().chain(linked).filter(|it| own.binary_search(&it.id()).is_err());
        let others = BTreeMap::from_iter(others.map(|object| (object.id(), object)));

        let all_frames = others.values().copied().filter(|it| is_frame(it)).chain(frames);
        let all_frames = Vec::from_iter(all_frames.map(|frame| (frame, extent(frame))));
        let mut units = BTreeMap::<ObjectId, Vec<Object>>::new();
        for (id, object) in others {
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
        contents
    }

    /// `objects` and what the frames among them hold, bottom first.
    pub(super) fn with_contents(&self, client: &Client, mut objects: Vec<Object>) -> Vec<Object> {
        let frames = Vec::from_iter(objects.iter().filter(|it| is_frame(it)).cloned());
        if !frames.is_empty() {
            objects.extend(self.contents(client, &frames));
            objects.sort_by_cached_key(Object::paint_order);
            objects.dedup_by_key(|object| object.id());
        }
        objects
    }
}
