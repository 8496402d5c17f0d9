//! Work that a relay wouldn't take, or that lost its right to be sent. It stays on the device until
//! it is sent again or discarded.

use super::pending::Edit;
use protocol::board::{
    Change, Deleted, Kind, Object, ObjectId, PersonId, Placement, SessionId, Text,
};
use protocol::session::Refusal;
use std::collections::BTreeMap;

/// Each edit holds whole objects, so that it can be exported, with its own writes on top.
#[derive(Default)]
pub struct RefusedWork {
    edits: Vec<(Edit, Refusal)>,
}

impl RefusedWork {
    pub fn push(&mut self, edit: Edit, cause: Refusal) {
        self.edits.push((edit, cause));
    }

    pub fn count(&self) -> usize {
        self.edits.len()
    }

    pub fn latest_cause(&self) -> Option<&Refusal> {
        Some(&self.edits.last()?.1)
    }

    /// The work as objects to export. Words stay even if what they were typed in has gone.
    pub fn objects(&self, person: PersonId) -> Vec<Object> {
        // Each page load's version of an object, and its own writes to it.
        let mut versions = BTreeMap::<(ObjectId, u64), (Object, Object)>::new();
        for (edit, _) in &self.edits {
            for (object, own) in
                edit.objects.iter().filter_map(|it| Some((it, own_patch(it, edit, person)?)))
            {
                let held = versions
                    .entry((object.id(), edit.seed))
                    .or_insert((object.clone(), own.clone()));
                *held = (held.0.merge(object).object, held.1.merge(&own).object);
            }
        }
        let mut objects = BTreeMap::<ObjectId, Object>::new();
        for ((id, seed), (object, own)) in versions {
            let id = if objects.contains_key(&id) { id.renamed(&seed.to_be_bytes()) } else { id };
            let mut whole = Change::copy_of(&with_on_top(&object, &own), id);
            if own.get::<Text>().is_some() && own.get::<Deleted>().is_none() {
                let spot = Placement::upright(0.0, 100.0 * objects.len() as f64, 400.0, 80.0, 0.0);
                whole = Change::create(id, Kind::Text, &spot).then(whole).without::<Deleted>();
            }
            let whole = Object::from(whole);
            objects.extend(whole.cell().map(|_| (id, whole.clone())));
        }
        objects.into_values().collect()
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
    edit.objects.iter().filter_map(|object| own_patch(object, edit, person)).collect()
}

fn own_patch(object: &Object, edit: &Edit, person: PersonId) -> Option<Object> {
    let session = SessionId::of(person, edit.seed);
    let writes = object.writes().filter(|write| write.stamp.session == session);
    Some(Object::from_writes(object.id(), writes)).filter(|own| own.writes().next().is_some())
}
