//! What follows from a change: connectors keep to their shapes, and boxes fit what is in them.
//!
//! Whoever moves a shape rewrites its connectors in the same edit. That can miss one that isn't held,
//! or lose to someone who moves the other end at that moment. A keeper then repairs it.

use super::Context;
use super::pose::{Pose, is_connector};
use super::selection::ids_of;
use drawing::connector::{is_bindable, reroute, targets};
use drawing::repair;
use protocol::board::{
    Change, EndBinding, Image, Kind, Object, ObjectId, ParentFrame, PlacedCrop, Placement,
    Register, StartBinding,
};
use protocol::region::Bounds;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Changes in their order, with each object as it will be.
struct Outcome {
    changes: Vec<Change>,
    after: FxHashMap<ObjectId, (usize, Object)>,
}

impl Outcome {
    fn of(cx: &Context, changes: Vec<Change>) -> Self {
        let mut outcome = Self { changes: Vec::new(), after: FxHashMap::default() };
        changes.into_iter().for_each(|change| outcome.add(cx, change));
        outcome
    }

    fn add(&mut self, cx: &Context, change: Change) {
        if let Some((place, object)) = self.after.get_mut(&change.id()) {
            *object = object.with(&change);
            self.changes[*place] = self.changes[*place].clone().then(change);
        } else {
            let object = cx.client.object(change.id());
            let object = object.map_or_else(|| change.preview(), |before| before.with(&change));
            self.after.insert(change.id(), (self.changes.len(), object));
            self.changes.push(change);
        }
    }

    fn object<'a>(&'a self, cx: &'a Context, id: ObjectId) -> Option<&'a Object> {
        self.after.get(&id).map(|after| &after.1).or(cx.client.object(id))
    }

    /// The objects that end up on the board, in a new place or size.
    fn placed(&self) -> Vec<Object> {
        let placed = self.after.values().filter(|(place, object)| {
            self.changes[*place].get::<Placement>().is_some() && object.bounds().is_some()
        });
        placed.map(|after| after.1.clone()).collect()
    }
}

impl Context<'_> {
    /// Changes the box of each object. A selected connector that leaves all its shapes behind lets go.
    pub fn transformed(&self, objects: &[Object], how: impl Fn(&Object) -> Change) -> Vec<Change> {
        let ids = ids_of(objects);
        let transform = |object: &Object| {
            let mut change = how(object);
            let bound: Vec<_> = targets(object).into_iter().flatten().collect();
            let leaves_them = bound.iter().all(|shape| ids.binary_search(shape).is_err());
            if !bound.is_empty() && leaves_them && self.editor.selection.has(object.id()) {
                change = change.clear::<StartBinding>().clear::<EndBinding>();
            }
            let shape = |p: Placement| (p.width, p.height, p.angle, p.flip_x, p.flip_y);
            let only_moved = change.get().map(shape) == object.get().map(shape);
            if only_moved { change } else { self.fitted(Some(object), change) }
        };
        objects.iter().map(transform).collect()
    }

    /// A move only shifts whole-numbered bounds, so many small moves would leave them behind.
    pub fn with_true_bounds(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut outcome = Outcome::of(self, changes);
        for object in outcome.placed() {
            let bounds = drawing::painted_bounds(&object, &*self.editor.measure);
            let placement = Placement { bounds, ..object.get_or_default() };
            outcome.add(self, Change::new(object.id()).set(&placement));
        }
        outcome.changes
    }

    /// Says, with each picture's new box, which crop that is for.
    pub fn with_placed_crops(&self, changes: Vec<Change>) -> Vec<Change> {
        let noted = |change: Change| {
            let held = self.client.object(change.id());
            let own_crop = |image: Image| PlacedCrop(image.crop);
            let crop = change.get().map(own_crop).or_else(|| repair::placed_crop(held?));
            match crop.or_else(|| held?.get().map(own_crop)) {
                Some(crop) if change.value(Placement::TAG).is_some() => change.set(&crop),
                _ => change,
            }
        };
        changes.into_iter().map(noted).collect()
    }

    /// The held connectors that are bound to any of `shapes`, where those are now or `also` there.
    fn connectors_of(&self, shapes: &[Object], also: Option<Bounds>) -> BTreeSet<ObjectId> {
        let Some(area) = shapes.iter().filter_map(Object::bounds).reduce(Bounds::union) else {
            return BTreeSet::new();
        };
        let ids = ids_of(shapes);
        // Ends stop a little short of their shapes.
        let mut near = self.client.objects_in(area.grown(64 + area.longest_side() / 4));
        near.extend(also.into_iter().flat_map(|area| self.client.objects_in(area)));
        let linked = self.editor.selection.linked.iter().filter_map(|&id| self.client.object(id));
        let bound = near.into_iter().chain(linked).filter(|object| {
            is_connector(object)
                && targets(object).iter().flatten().any(|shape| ids.binary_search(shape).is_ok())
        });
        BTreeSet::from_iter(bound.map(Object::id))
    }

    fn held_shapes(&self, ids: impl Iterator<Item = ObjectId>) -> Vec<Object> {
        ids.filter_map(|id| self.client.object(id)).filter(|o| is_bindable(o)).cloned().collect()
    }

    pub fn with_connectors(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut outcome = Outcome::of(self, changes);
        let mut connectors =
            self.connectors_of(&self.held_shapes(outcome.after.keys().copied()), None);
        // Shapes that were only recoloured or deleted leave their connectors alone.
        let placed = outcome.placed();
        let moved = ids_of(&placed);
        connectors.retain(|&id| {
            let ends = self.client.object(id).map(targets).unwrap_or_default();
            ends.iter().flatten().any(|shape| moved.binary_search(shape).is_ok())
        });
        connectors.extend(placed.iter().filter(|o| targets(o) != [None; 2]).map(Object::id));
        for id in connectors {
            let Some(line) = outcome.object(self, id).filter(|o| o.bounds().is_some()) else {
                continue;
            };
            let [start, end] = targets(line).map(|shape| outcome.object(self, shape?));
            if let Some(change) = reroute(line, start, end, &*self.editor.measure) {
                outcome.add(self, change);
            }
        }
        outcome.changes
    }

    /// An object names the frame that its centre is dropped in. A frame that is drawn or resized
    /// takes in what it then [holds](super::frames).
    pub fn with_frames(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut outcome = Outcome::of(self, changes);
        let is_frame = |object: &Object| object.get() == Some(Kind::Frame);
        let (placed_frames, mut loose): (Vec<_>, Vec<_>) =
            outcome.placed().into_iter().partition(is_frame);
        let mut taken_in = Vec::new();
        for frame in &placed_frames {
            let (before, own) = (self.client.object(frame.id()), Some(ParentFrame(frame.id())));
            if before.is_some_and(|before| Pose::of(before).size == Pose::of(frame).size) {
                continue;
            }
            let is_still = |object: &Object| !outcome.after.contains_key(&object.id());
            let held = self.editor.contents(self.client, std::slice::from_ref(frame));
            let held =
                held.into_iter().filter(|it| is_still(it) && !is_frame(it) && it.get() != own);
            taken_in.extend(held.map(|it| Change::new(it.id()).set(&ParentFrame(frame.id()))));
            let were_near =
                before.and_then(Object::bounds).map(|area| self.client.objects_in(area));
            loose.extend(
                were_near
                    .into_iter()
                    .flatten()
                    .filter(|it| is_still(it) && it.get() == own)
                    .cloned(),
            );
        }

        let area = loose.iter().filter_map(Object::bounds).reduce(Bounds::union);
        let standing = area.into_iter().flat_map(|area| self.client.objects_in(area));
        let standing = standing.filter(|o| is_frame(o) && !outcome.after.contains_key(&o.id()));
        let frames: Vec<_> =
            standing.chain(&placed_frames).map(|o| (o.id(), Pose::of(o))).collect();
        for object in loose {
            let (centre, parent) = (Pose::of(&object).centre, object.get::<ParentFrame>());
            let around = frames.iter().filter(|frame| frame.1.contains(centre));
            let chosen = around.max_by_key(|frame| parent == Some(ParentFrame(frame.0)));
            let change = Change::new(object.id());
            match chosen.map(|frame| ParentFrame(frame.0)) {
                chosen if chosen == parent => {}
                Some(frame) => outcome.add(self, change.set(&frame)),
                None => outcome.add(self, change.clear::<ParentFrame>()),
            }
        }
        taken_in.into_iter().for_each(|change| outcome.add(self, change));
        outcome.changes
    }

    /// An undo puts back only the registers that nobody else has written since. This makes the rest
    /// agree with them.
    pub fn repair_after_undo(&mut self, touched: &[Object]) {
        let measure = &*self.editor.measure;
        let mend_box = |object: &Object| repair::mended_box(object, measure);
        let mut outcome = Outcome::of(self, touched.iter().filter_map(mend_box).collect());
        let mut connectors = self.connectors_of(
            &self.held_shapes(touched.iter().map(Object::id)),
            Some(self.editor.camera.view_bounds()),
        );
        connectors.extend(touched.iter().filter(|object| is_connector(object)).map(Object::id));
        let touched = ids_of(touched);
        let is_touched = |id| touched.binary_search(&id).is_ok();
        let is_put_back = |shape: &&Object| {
            let placed = shape.stamp(Placement::TAG).unwrap_or_default();
            is_touched(shape.id()) && placed.step > 0 && placed.session == self.client.session()
        };
        for id in connectors {
            let Some(line) = outcome.object(self, id) else { continue };
            let shapes = targets(line).map(|shape| outcome.object(self, shape?));
            // It follows a box that is put back as it would any move, unless it was put back too.
            let follows = !is_touched(id) && shapes.iter().flatten().any(is_put_back);
            let mend = if follows { repair::rerouted } else { repair::reattached };
            if let Some(change) = mend(line, shapes, measure) {
                outcome.add(self, change);
            }
        }
        self.client.follow_up(outcome.changes);
    }
}
