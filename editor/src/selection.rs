//! Which objects are selected. A group is selected whole, unless the person has gone into it.

use super::pose::extent_of_all;
use super::{Context, Editor, Tool};
use catalogue::tr;
use client::{Client, MAX_QUERY_IDS};
use drawing::connector;
use protocol::board::{Groups, Locked, Object, ObjectId};
use protocol::region::Bounds;
use protocol::session::Query;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Members of a group are looked for this many windows away. The relay finds the rest.
const SEARCH_MARGIN: f64 = 1.0;

#[derive(Default)]
pub(super) struct Selection {
    /// Sorted.
    pub ids: Vec<ObjectId>,
    /// The group that was entered by a double click.
    pub within: Option<ObjectId>,
    /// What the relay said belongs to, or is bound to, the selection.
    pub linked: Vec<ObjectId>,
    /// The object that Tab has got to, and those that stay selected as it goes on.
    pub walk: Option<(ObjectId, Vec<ObjectId>)>,
    /// Whether Esc has let the next Tab leave the board.
    pub walk_ended: bool,
    /// The image that is being cropped, for as long as it alone is selected.
    pub cropping: Option<ObjectId>,
}

pub(super) fn is_locked(object: &Object) -> bool {
    object.get::<Locked>().is_some()
}

/// Those of `ids` that are held, bottom first.
pub(super) fn held(client: &Client, ids: &[ObjectId]) -> Vec<Object> {
    let mut objects: Vec<_> = ids.iter().filter_map(|&id| client.object(id).cloned()).collect();
    objects.sort_by_cached_key(Object::paint_order);
    objects
}

impl Selection {
    pub fn has(&self, id: ObjectId) -> bool {
        self.ids.binary_search(&id).is_ok()
    }

    pub fn is_cropping(&self) -> bool {
        self.cropping.is_some_and(|image| self.ids == [image])
    }

    pub fn toggle_cropping(&mut self) {
        self.cropping = self.ids.first().copied().filter(|_| !self.is_cropping());
    }

    /// The group that a click on `object` selects.
    pub fn group_of(&self, object: &Object) -> Option<ObjectId> {
        let groups = object.get::<Groups>()?.0;
        groups.into_iter().take_while(|&group| Some(group) != self.within).last()
    }

    /// `objects`, gathered into the groups that act as one.
    pub fn units(&self, objects: &[Object]) -> Vec<Vec<Object>> {
        let mut units = FxHashMap::<_, Vec<_>>::default();
        for object in objects {
            units
                .entry(self.group_of(object).unwrap_or(object.id()))
                .or_default()
                .push(object.clone());
        }
        units.into_values().collect()
    }
}

impl Editor {
    pub fn has_locked_selection(&self, client: &Client) -> bool {
        self.selection.ids.iter().filter_map(|&id| client.object(id)).any(is_locked)
    }

    /// The selected objects that may be changed, bottom first.
    pub(super) fn editable(&self, client: &Client) -> Vec<Object> {
        let mut objects = held(client, &self.selection.ids);
        objects.retain(|object| client.may_write() && !is_locked(object));
        objects
    }
}

impl Context<'_> {
    pub fn selected(&self) -> Vec<Object> {
        held(self.client, &self.editor.selection.ids)
    }

    pub fn editable(&self) -> Vec<Object> {
        self.editor.editable(self.client)
    }

    /// What moves when the selection does.
    pub fn movable(&self) -> Vec<Object> {
        self.editor.with_contents(self.client, self.editable())
    }

    /// `ids` and the other held members of their groups, sorted.
    pub fn with_groups(&self, ids: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
        let mut ids = BTreeSet::from_iter(ids);
        let selection = &self.editor.selection;
        let objects = ids.iter().filter_map(|&id| self.client.object(id));
        let groups = BTreeSet::from_iter(objects.filter_map(|object| selection.group_of(object)));
        if !groups.is_empty() {
            let view = self.editor.camera.view();
            let near = self.objects_in(view.inset(SEARCH_MARGIN * view.size().max_side()));
            let linked = selection.linked.iter().filter_map(|&id| self.client.object(id));
            let members = near.into_iter().chain(linked).filter(|object| {
                selection.group_of(object).is_some_and(|group| groups.contains(&group))
            });
            ids.extend(members.map(Object::id));
        }
        ids.into_iter().collect()
    }

    /// Selects objects and their groups, and fetches what belongs to them but isn't held.
    pub fn select(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        let ids: Vec<_> = ids.into_iter().collect();
        let within = self.editor.selection.within;
        let is_in = |group, id: &ObjectId| {
            self.client.object(*id).is_some_and(|o| o.get_or_default::<Groups>().0.contains(&group))
        };
        let within = within.filter(|&g| !ids.is_empty() && ids.iter().all(|id| is_in(g, id)));
        self.editor.selection.within = within;
        self.editor.selection.walk = None;
        self.editor.selection.ids = self.with_groups(ids);
        self.editor.run = None;
        self.editor.pointers.mark_moved();
        self.fetch_linked();
    }

    /// Selects what has just been made, pasted or brought back.
    pub fn pick_up(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        if !matches!(self.editor.tool, Tool::Select | Tool::Lasso) {
            self.editor.tool = Tool::Select;
        }
        self.select(ids);
    }

    fn fetch_linked(&mut self) {
        let objects = self.selected();
        let selection = &self.editor.selection;
        // A group's members can be anywhere, but the rest lie on what they are linked to.
        let mut ids = BTreeSet::from_iter(objects.iter().filter_map(|o| selection.group_of(o)));
        let contents = self.editor.with_contents(self.client, objects.clone());
        ids.extend(contents.iter().filter_map(|it| it.get::<Groups>()?.0.last().copied()));
        if extent_of_all(&objects).is_some_and(|area| self.lacks(area)) {
            ids.extend(objects.iter().filter(|o| connector::is_bindable(o)).map(Object::id));
        }
        if ids.is_empty() || self.client.seat().is_none() {
            return;
        }
        let (asked_for, ids) =
            (selection.ids.clone(), ids.into_iter().take(MAX_QUERY_IDS).collect());
        self.fetch(Query::Linked { ids }, move |cx, linked, _| {
            if cx.editor.selection.ids == asked_for {
                cx.editor.selection.linked = linked.to_vec();
                cx.editor.selection.ids = cx.with_groups(asked_for);
                cx.editor.pointers.mark_moved();
                cx.fetch_far_ends(linked);
            }
        });
    }

    /// A connector's route depends on both its shapes.
    fn fetch_far_ends(&mut self, connectors: &[ObjectId]) {
        let ends = held(self.client, connectors).into_iter().flat_map(|it| connector::targets(&it));
        let far =
            BTreeSet::from_iter(ends.flatten().filter(|&id| self.client.object(id).is_none()));
        if !far.is_empty() {
            let ids = far.into_iter().take(MAX_QUERY_IDS).collect();
            self.fetch(Query::Objects { ids }, |cx, _, _| cx.editor.pointers.mark_moved());
        }
    }

    /// Drops what someone has deleted.
    pub fn prune_selection(&mut self) {
        let selection = &mut self.editor.selection;
        selection.ids.retain(|&id| self.client.object(id).is_some());
        selection.cropping = selection.cropping.filter(|_| selection.is_cropping());
    }

    pub fn select_all(&mut self) {
        let unlocked = |objects: Vec<&Object>| -> Vec<_> {
            objects.into_iter().filter(|object| !is_locked(object)).map(Object::id).collect()
        };
        self.editor.selection.within = None;
        self.pick_up(unlocked(self.client.objects_in(Bounds::EVERYWHERE)));
        let so_far = self.editor.selection.ids.clone();
        self.fetch(Query::Within { area: Bounds::EVERYWHERE }, move |cx, ids, complete| {
            if cx.editor.selection.ids == so_far {
                let fetched = unlocked(ids.iter().filter_map(|&id| cx.client.object(id)).collect());
                cx.select(fetched.into_iter().chain(so_far));
                cx.admit_partial_selection(complete);
            }
        });
    }

    pub fn admit_partial_selection(&mut self, complete: bool) {
        if !complete {
            let count = self.editor.selection.ids.len();
            self.notice(tr!("selection-partial", count));
        }
    }
}
