//! What follows from a change: connectors keep to their shapes, and frames gain and lose contents.
//!
//! Whoever moves a shape rewrites its connectors in the same edit. That can miss one that isn't
//! held, or lose to someone who moves the other end at that moment, so the mover then mends them.

use super::Context;
use super::pose::{Pose, extent, is_connector};
use super::selection::{held, ids_of};
use drawing::connector::{is_bindable, reroute};
use drawing::geometry::rect_of;
use protocol::board::{
    Change, EndBinding, Kind, Millis, Object, ObjectId, ParentFrame, Placement, Register,
    StartBinding,
};
use protocol::region::Bounds;
use protocol::session::{MAX_QUERY_IDS, Query};
use protocol::sorting::{Sort, inserted};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Long enough for a rival's edit to arrive over a slow link.
const MENDING_MILLIS: Millis = 5000;
/// Two people who each hold one end must not answer each other for ever.
const MAX_REPAIRS: u8 = 3;

/// Connectors of shapes that this person has just moved.
pub(super) struct Mending {
    connectors: Vec<ObjectId>,
    /// Shapes whose place we are sure of though they may be out of view. Sorted.
    known: Vec<ObjectId>,
    until: Millis,
    repairs: u8,
}

/// The shapes that a connector's start and end are bound to.
pub(super) fn targets(connector: &Object) -> [Option<ObjectId>; 2] {
    let start = connector.get().map(|StartBinding(start)| start.target);
    [start, connector.get().map(|EndBinding(end)| end.target)]
}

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
    /// Changes the box of each object. A connector that leaves all its shapes behind lets go.
    pub fn transformed(&self, objects: &[Object], how: impl Fn(&Object) -> Change) -> Vec<Change> {
        let ids = ids_of(objects);
        let transform = |object: &Object| {
            let mut change = how(object);
            let bound: Vec<_> = targets(object).into_iter().flatten().collect();
            if !bound.is_empty() && bound.iter().all(|shape| ids.binary_search(shape).is_err()) {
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

    /// The held connectors that are bound to any of `shapes`, where those are now.
    fn connectors_of(&self, shapes: &[Object]) -> BTreeSet<ObjectId> {
        let Some(area) = shapes.iter().filter_map(Object::bounds).reduce(Bounds::union) else {
            return BTreeSet::new();
        };
        let ids = ids_of(shapes);
        // Ends stop a little short of their shapes.
        let near = self.client.objects_in(area.grown(64 + area.longest_side() / 4));
        let linked = self.editor.selection.linked.iter().filter_map(|&id| self.client.object(id));
        let bound = near.into_iter().chain(linked).filter(|object| {
            is_connector(object)
                && targets(object).iter().flatten().any(|shape| ids.binary_search(shape).is_ok())
        });
        inserted(bound.map(Object::id))
    }

    fn held_shapes(&self, ids: impl Iterator<Item = ObjectId>) -> Vec<Object> {
        ids.filter_map(|id| self.client.object(id)).filter(|o| is_bindable(o)).cloned().collect()
    }

    pub fn with_connectors(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut outcome = Outcome::of(self, changes);
        let mut connectors = self.connectors_of(&self.held_shapes(outcome.after.keys().copied()));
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

    /// An object belongs to the frame that its centre is dropped in. A frame that is drawn or
    /// resized takes in what it surrounds.
    pub fn with_frames(&self, changes: Vec<Change>) -> Vec<Change> {
        let mut outcome = Outcome::of(self, changes);
        let is_frame = |object: &Object| object.get() == Some(Kind::Frame);
        let (placed_frames, mut loose): (Vec<_>, Vec<_>) =
            outcome.placed().into_iter().partition(is_frame);
        for frame in &placed_frames {
            let before = self.client.object(frame.id());
            if before.is_some_and(|before| Pose::of(before).size == Pose::of(frame).size) {
                continue;
            }
            let area = before.map_or(extent(frame), |before| extent(before).union(extent(frame)));
            let affected = self.objects_in(area).into_iter().filter(|object| {
                let own = object.get() == Some(ParentFrame(frame.id()));
                let free = object.get::<ParentFrame>().is_none() && !is_frame(object);
                !outcome.after.contains_key(&object.id())
                    && (own || free && extent(frame).contains_rect(extent(object)))
            });
            loose.extend(affected.cloned());
        }

        let Some(area) = loose.iter().filter_map(Object::bounds).reduce(Bounds::union) else {
            return outcome.changes;
        };
        let standing = self.client.objects_in(area).into_iter();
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
        outcome.changes
    }

    /// An undo puts a connector back exactly, unless someone has rerouted it since. Only those that
    /// it didn't put back need mending.
    pub fn mend_after_undo(&mut self, touched: &[Object]) {
        let was_put_back =
            |object: &Object| object.stamp(Placement::TAG).is_some_and(|it| it.step > 0);
        let (lines, shapes): (Vec<_>, Vec<_>) = touched.iter().cloned().partition(is_connector);
        let (exact, doubtful): (Vec<_>, Vec<_>) = lines.into_iter().partition(was_put_back);
        let moved = shapes.iter().filter(|shape| was_put_back(shape)).chain(&doubtful);
        self.editor.mending = None;
        self.mend_connectors_of(&moved.map(Object::id).collect::<Vec<_>>(), &ids_of(&exact));
    }

    /// After these objects have moved: fetches the connectors and far ends that aren't held, and
    /// watches for a while that all stay attached, but for those `left_alone`, which are sorted.
    pub fn mend_connectors_of(&mut self, ids: &[ObjectId], left_alone: &[ObjectId]) {
        let shapes = self.held_shapes(ids.iter().copied());
        let mut connectors = self.connectors_of(&shapes);
        let is_bound =
            |id: &&ObjectId| self.client.object(**id).map(targets).unwrap_or_default() != [None; 2];
        connectors.extend(ids.iter().filter(is_bound));
        let left_alone = left_alone.to_vec();
        connectors.retain(|id| left_alone.binary_search(id).is_err());
        if shapes.is_empty() && connectors.is_empty() {
            return;
        }
        let moved = ids_of(&shapes);
        self.watch(connectors.iter().copied().collect(), moved.clone());
        if self.client.seat().is_none() {
            return;
        }
        // A connector that stayed behind lies where its shape was, so only the relay can find it.
        let ids = moved.iter().copied().take(MAX_QUERY_IDS).collect();
        self.fetch(Query::Linked { ids }, move |cx, linked, _| {
            connectors
                .extend(held(cx.client, linked).iter().filter(|o| is_connector(o)).map(Object::id));
            connectors.retain(|id| left_alone.binary_search(id).is_err());
            let connectors = Vec::from_iter(connectors);
            let ends = held(cx.client, &connectors).into_iter().flat_map(|line| targets(&line));
            let far: BTreeSet<_> = inserted(ends.flatten().filter(|&id| !cx.is_current(id)));
            if far.is_empty() {
                return cx.watch(connectors, moved);
            }
            let ids = far.into_iter().take(MAX_QUERY_IDS).collect();
            cx.fetch(Query::Objects { ids }, move |cx, far, _| {
                cx.watch(connectors, [&moved, far].concat());
            });
        });
    }

    /// Whether an object is held, where every edit to it is heard.
    fn is_current(&self, id: ObjectId) -> bool {
        let bounds = self.client.object(id).and_then(Object::bounds);
        bounds.is_some_and(|bounds| !self.lacks(rect_of(bounds)))
    }

    fn watch(&mut self, connectors: Vec<ObjectId>, mut known: Vec<ObjectId>) {
        if !connectors.is_empty() {
            known.order_by(Ord::cmp);
            let until = self.now + MENDING_MILLIS;
            self.editor.mending = Some(Mending { connectors, known, until, repairs: 0 });
            self.mend();
        }
    }

    pub fn mend(&mut self) {
        let due = |mending: &Mending| self.now < mending.until && mending.repairs < MAX_REPAIRS;
        let Some(mut mending) = self.editor.mending.take().filter(due) else { return };
        let sure = |id: &ObjectId| mending.known.binary_search(id).is_ok() || self.is_current(*id);
        let repair = |&id: &ObjectId| {
            let line = self.client.object(id)?;
            let [start, end] = targets(line).map(|shape| self.client.object(shape.filter(sure)?));
            reroute(line, start, end, &*self.editor.measure)
        };
        let repairs: Vec<_> = mending.connectors.iter().filter_map(repair).collect();
        if !repairs.is_empty() {
            mending.repairs += 1;
            self.client.repair(repairs);
        }
        self.editor.mending = Some(mending);
    }
}
