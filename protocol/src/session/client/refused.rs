//! Work that a relay wouldn't take, or that lost its right to be sent. It stays on the device until
//! it is sent again or discarded.

use super::pending::Edit;
use crate::board::{Object, ObjectId, PersonId, SessionId};
use std::collections::BTreeMap;

/// Each edit holds whole objects, so that it can be exported, with its own writes on top.
#[derive(Default)]
pub struct RefusedWork {
    edits: Vec<(Edit, String)>,
}

impl RefusedWork {
    pub fn push(&mut self, edit: Edit, cause: String) {
        self.edits.push((edit, cause));
    }

    pub fn count(&self) -> usize {
        self.edits.len()
    }

    pub fn latest_cause(&self) -> Option<&str> {
        Some(&self.edits.last()?.1)
    }

    /// The objects that would be on the board.
    pub fn objects(&self) -> Vec<Object> {
        let mut objects = BTreeMap::<ObjectId, Object>::new();
        for object in self.edits.iter().flat_map(|(edit, _)| &edit.objects) {
            let held = objects.entry(object.id()).or_insert_with(|| object.clone());
            *held = with_on_top(held, object);
        }
        objects.into_values().filter(|object| object.cell().is_some()).collect()
    }

    pub fn take(&mut self) -> impl Iterator<Item = Edit> + use<> {
        std::mem::take(&mut self.edits).into_iter().map(|(edit, _)| edit)
    }
}

/// `object` with all of a patch, even the writes that a merge would drop.
pub fn with_on_top(object: &Object, patch: &Object) -> Object {
    let others = object.writes().filter(|write| patch.write(write.tag).is_none());
    Object::from_writes(object.id(), others.chain(patch.writes()))
}

/// What a refused edit's author wrote. It keeps its stamps, so it beats nothing written since.
pub fn own_patches(edit: &Edit, person: PersonId) -> Vec<Object> {
    let session = SessionId::of(person, edit.seed);
    let own = |object: &Object| {
        let writes = object.writes().filter(|write| write.stamp.session == session);
        Some(Object::from_writes(object.id(), writes)).filter(|own| own.writes().next().is_some())
    };
    edit.objects.iter().filter_map(own).collect()
}
