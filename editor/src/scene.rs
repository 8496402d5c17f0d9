//! Questions about the board as this person sees it. Nothing here changes anything.

use crate::selection::{Selection, held, is_locked};
use crate::snap::{GRID_SIZE, Snapper};
use crate::state::State;
use crate::{Camera, Modifiers, style};
use client::Client;
use drawing::connector::targets;
use drawing::kinds::{self, Traits};
use drawing::rules::{self, sorted_ids};
use drawing::table::{self, Table};
use drawing::{Measure, geometry, hit};
use kurbo::{Point, Rect};
use protocol::board::{Change, EndBinding, Object, ObjectId, Placement, Register, StartBinding};
use protocol::region::Bounds;
use std::collections::BTreeSet;

/// Members of a group are looked for this many windows away. The relay finds the rest.
const SEARCH_MARGIN: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub client: &'a Client,
    pub camera: Camera,
    pub selection: &'a Selection,
    pub measure: &'a dyn Measure,
    pub state: &'a State,
}

impl<'a> Scene<'a> {
    pub fn new(state: &'a State, client: &'a Client) -> Self {
        let camera = state.viewport.camera();
        Self { client, camera, selection: &state.selection, measure: &*state.measure, state }
    }

    pub fn style_scale(&self) -> f64 {
        style::scale_at(self.camera.zoom())
    }

    pub fn fitted(&self, before: Option<&'a Object>, change: Change) -> Change {
        drawing::fitted(before, change, self.measure)
    }

    /// The held objects whose boxes touch an area, bottom first. A table stands for its parts.
    pub fn objects_in(&self, area: Rect) -> Vec<&'a Object> {
        let mut objects = self.client.objects_in(geometry::bounds_of(area));
        objects.retain(|object| self.table_around(object).is_none());
        objects
    }

    /// The table that an object is a part of.
    pub fn table_around(&self, part: &Object) -> Option<&'a Object> {
        self.client.object(table::slot(part)?.table)
    }

    pub fn lacks_cells_of(&self, object: &Object) -> bool {
        let is_lacking = |id| self.client.object(id).is_none();
        Table::of(object).is_some_and(|table| table.cells().any(|slot| is_lacking(slot.id())))
    }

    pub fn objects_near(&self, at: Point, reach: f64) -> Vec<&'a Object> {
        self.objects_in(Rect::from_points(at, at).inflate(reach, reach))
    }

    /// The topmost object at a point. One that is right under it beats one that is merely near.
    pub fn object_at(&self, at: Point, reach: f64) -> Option<&'a Object> {
        let near = self.objects_near(at, reach);
        let mut hits = near.into_iter().rev().filter(|object| hit::point(object, at, reach));
        let top = hits.next()?;
        let exact = |object: &&Object| hit::point(object, at, reach / 4.0);
        // A line on a filled shape is always the nearer target, or it could hardly be picked.
        let rival = hits.find(exact).filter(|under| !exact(&top) && !hit::interior(under, at));
        Some(rival.unwrap_or(top))
    }

    /// The smallest hollow shape round a point.
    pub fn shape_around(&self, at: Point) -> Option<&'a Object> {
        let around = self.objects_near(at, 0.0).into_iter().filter(|it| kinds::of(it).is_shape);
        around.filter(|shape| hit::interior(shape, at)).min_by_key(|shape| girth(shape))
    }

    /// What to snap to, leaving out the objects that are `moving`. Mod reverses the setting.
    pub fn snapper(&self, held: Modifiers, near: Point, moving: &[Object]) -> Option<Snapper> {
        let (settings, camera) = (self.state.settings, self.camera);
        if settings.grid {
            return (!held.command).then(|| Snapper::Grid(GRID_SIZE * self.style_scale()));
        }
        (settings.snapping != held.command).then(|| {
            let moving = sorted_ids(moving);
            let others = self.objects_in(camera.view()).into_iter();
            let others = others.filter(|object| moving.binary_search(&object.id()).is_err());
            Snapper::neighbours(others, near, camera.zoom())
        })
    }

    /// Whether there may be objects in an area that only the relay knows of, and it can be asked.
    pub fn lacks(&self, area: Rect) -> bool {
        self.client.seat().is_some() && !self.client.holds_all_in(geometry::bounds_of(area))
    }

    pub fn selected(&self) -> Vec<Object> {
        held(self.client, &self.selection.ids)
    }

    /// The selected objects that may be changed, bottom first.
    pub fn editable(&self) -> Vec<Object> {
        let mut objects = self.selected();
        objects.retain(|object| self.client.may_write() && !is_locked(object));
        objects
    }

    /// The kind of the one selected object, if it may be changed.
    pub fn lone_kind(&self) -> Option<&'static Traits> {
        self.editable().first().filter(|_| self.selection.ids.len() == 1).map(kinds::of)
    }

    /// What moves when the selection does.
    pub fn movable(&self) -> Vec<Object> {
        self.with_movable_contents(self.editable())
    }

    /// A slide that an owner has locked stays where it is, and so does what is on it.
    pub fn with_movable_contents(&self, objects: Vec<Object>) -> Vec<Object> {
        let chosen = sorted_ids(&objects);
        let mut objects = self.with_contents(objects);
        let guarded = objects.iter().filter(|it| self.client.is_guarded(it.id())).cloned();
        let staying = sorted_ids(&self.with_contents(guarded.collect()));
        let is_in = |ids: &[ObjectId], object: &Object| ids.binary_search(&object.id()).is_ok();
        objects.retain(|object| is_in(&chosen, object) || !is_in(&staying, object));
        objects
    }

    /// `ids` and the other held members of their groups, sorted.
    pub fn with_groups(&self, ids: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
        let table_around = |id| Some(self.table_around(self.client.object(id)?)?.id());
        let mut ids = BTreeSet::from_iter(ids.into_iter().map(|id| table_around(id).unwrap_or(id)));
        let selection = self.selection;
        let objects = ids.iter().filter_map(|&id| self.client.object(id));
        let groups = BTreeSet::from_iter(objects.filter_map(|object| selection.group_of(object)));
        if !groups.is_empty() {
            let view = self.camera.view();
            let near = self.objects_in(view.inset(SEARCH_MARGIN * view.size().max_side()));
            let linked = selection.linked.iter().filter_map(|&id| self.client.object(id));
            let members = near.into_iter().chain(linked).filter(|object| {
                selection.group_of(object).is_some_and(|group| groups.contains(&group))
            });
            ids.extend(members.map(Object::id));
        }
        ids.into_iter().collect()
    }

    /// `objects`, the parts of their tables and what their frames hold, bottom first.
    pub fn with_contents(&self, mut objects: Vec<Object>) -> Vec<Object> {
        let frames =
            Vec::from_iter(objects.iter().filter(|it| kinds::of(it).holds_others).cloned());
        let parts = rules::parts_of(self, &objects);
        if !frames.is_empty() || !parts.is_empty() {
            objects.extend(parts);
            objects.extend(rules::contents(self, &frames));
            objects.sort_by_cached_key(Object::paint_order);
            objects.dedup_by_key(|object| object.id());
        }
        objects
    }

    /// Changes the box of each object. A selected connector that leaves all its shapes behind lets go.
    pub fn transformed(&self, objects: &[Object], how: impl Fn(&Object) -> Change) -> Vec<Change> {
        let ids = sorted_ids(objects);
        let transform = |object: &Object| {
            let mut change = how(object);
            let bound: Vec<_> = targets(object).into_iter().flatten().collect();
            let leaves_them = bound.iter().all(|shape| ids.binary_search(shape).is_err());
            // Saying again that it is loose keeps the undo of whoever loosened it from pulling it back.
            let was_loosened = bound.is_empty()
                && object.stamp(StartBinding::TAG).or(object.stamp(EndBinding::TAG)).is_some();
            if was_loosened || !bound.is_empty() && leaves_them && self.selection.has(object.id()) {
                change = change.clear::<StartBinding>().clear::<EndBinding>();
            }
            let shape = |p: Placement| (p.width, p.height, p.angle, p.flip_x, p.flip_y);
            let only_moved = change.get().map(shape) == object.get().map(shape);
            if only_moved { change } else { self.fitted(Some(object), change) }
        };
        objects.iter().map(transform).collect()
    }
}

impl rules::Board for Scene<'_> {
    fn object(&self, id: ObjectId) -> Option<Object> {
        self.client.object(id).cloned()
    }

    fn objects_in(&self, area: Bounds) -> Vec<Object> {
        self.client.objects_in(area).into_iter().cloned().collect()
    }

    fn linked(&self, _: &[ObjectId]) -> Vec<Object> {
        self.selection.linked.iter().filter_map(|&id| self.client.object(id).cloned()).collect()
    }

    fn view(&self) -> Option<Bounds> {
        Some(self.camera.view_bounds())
    }
}

pub fn girth(object: &Object) -> i64 {
    object.bounds().map_or(0, |bounds| bounds.width() + bounds.height())
}
