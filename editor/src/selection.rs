//! Which objects are selected. A group is selected whole, unless the person has gone into it.

use client::Client;
use protocol::board::{Groups, Locked, Object, ObjectId, OwnerLocked};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Selection {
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
    /// The table's cell that was last typed in or right-clicked.
    pub cell: Option<ObjectId>,
    /// The image that is being cropped, for as long as it alone is selected.
    pub cropping: Option<ObjectId>,
}

pub fn is_locked(object: &Object) -> bool {
    object.get::<Locked>().is_some() || object.get::<OwnerLocked>().is_some()
}

/// Those of `ids` that are held, bottom first.
pub fn held(client: &Client, ids: &[ObjectId]) -> Vec<Object> {
    let mut objects: Vec<_> = ids.iter().filter_map(|&id| client.object(id).cloned()).collect();
    objects.sort_by_cached_key(Object::paint_order);
    objects
}

impl Selection {
    pub fn has(&self, id: ObjectId) -> bool {
        self.ids.binary_search(&id).is_ok()
    }

    /// Drops what someone has deleted.
    pub fn prune(&mut self, client: &Client) {
        self.ids.retain(|&id| client.object(id).is_some());
        self.cropping = self.cropping.filter(|_| self.is_cropping());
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
