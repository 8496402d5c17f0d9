use super::grid::Slot;
use super::table::{self, Remap};
use super::{Deleted, Kind, Object, ObjectId, Placement, Register, Stamp, Tag, Write};
use crate::wire::Malformed;
use serde::{Deserialize, Serialize};

/// The most that one edit holds. A larger operation is several edits that share an undo step.
pub const MAX_EDIT_BYTES: usize = 64 * 1024;

/// New values for some of an object's registers, not yet stamped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Object", into = "Object")]
pub struct Change {
    id: ObjectId,
    /// In order of tag.
    values: Vec<(Tag, Vec<u8>)>,
}

impl Change {
    pub fn new(id: ObjectId) -> Self {
        Self { id, values: Vec::new() }
    }

    /// A new object. Unless a [`ZOrder`](super::ZOrder) is set, it goes on top when it is stamped.
    pub fn create(id: ObjectId, kind: Kind, placement: &Placement) -> Self {
        Self::new(id).set(&kind).set(placement)
    }

    pub fn delete(id: ObjectId) -> Self {
        Self::new(id).set(&Deleted)
    }

    /// A new object with all the registers of `original`, including those of newer versions.
    pub fn copy_of(original: &Object, id: ObjectId) -> Self {
        let mut copy = Self { id, ..Self::from(original.clone()) };
        copy.values.retain(|(_, value)| !value.is_empty());
        copy
    }

    /// For a copy: names other groups, frames and shapes, and leaves out those that `remap` refuses.
    pub fn remapped(mut self, remap: Remap) -> Self {
        self.values.retain_mut(|(tag, value)| {
            let Some(remapped) = table::remapped(*tag, value, remap) else { return true };
            *value = remapped;
            !value.is_empty()
        });
        // The id of a table's part follows from the table's.
        self.id = self.get::<Slot>().map_or(self.id, |slot| slot.id());
        self
    }

    pub fn set<R: Register>(self, value: &R) -> Self {
        self.set_raw(R::TAG, value.encode())
    }

    /// Sets a register only if the value isn't its default, which keeps new objects small.
    pub fn set_unless_default<R: Register + Default + PartialEq>(self, value: &R) -> Self {
        if *value == R::default() { self } else { self.set(value) }
    }

    /// Unsets a register, so that it has its default again.
    pub fn clear<R: Register>(self) -> Self {
        self.set_raw(R::TAG, Vec::new())
    }

    pub fn set_raw(mut self, tag: Tag, value: Vec<u8>) -> Self {
        match self.values.binary_search_by_key(&tag, |held| held.0) {
            Ok(place) => self.values[place].1 = value,
            Err(place) => self.values.insert(place, (tag, value)),
        }
        self
    }

    /// Leaves a register out of the change.
    pub fn without<R: Register>(mut self) -> Self {
        self.values.retain(|&(tag, _)| tag != R::TAG);
        self
    }

    /// This change, then a later one to the same object.
    pub fn then(self, later: Self) -> Self {
        later.values.into_iter().fold(self, |change, (tag, value)| change.set_raw(tag, value))
    }

    pub fn id(&self) -> ObjectId {
        self.id
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn value(&self, tag: Tag) -> Option<&[u8]> {
        self.values.iter().find(|held| held.0 == tag).map(|held| &held.1[..])
    }

    pub fn get<R: Register>(&self) -> Option<R> {
        R::decode(self.value(R::TAG).filter(|value| !value.is_empty())?)
    }

    pub fn writes(&self, stamp: Stamp) -> impl Iterator<Item = Write<'_>> {
        self.values.iter().map(move |(tag, value)| Write { tag: *tag, stamp, value })
    }

    pub fn stamped(&self, stamp: Stamp) -> Object {
        Object::from_writes(self.id, self.writes(stamp))
    }

    /// The change alone as an object, for showing or measuring one that isn't made yet.
    pub fn preview(&self) -> Object {
        self.stamped(Stamp::PREVIEW)
    }

    /// Fails if the change is too large for one edit, whatever its stamps.
    pub fn check_size(&self) -> Result<(), Malformed> {
        const REGISTER_OVERHEAD: usize = 56;
        let size: usize =
            self.values.iter().map(|(_, value)| value.len() + REGISTER_OVERHEAD).sum();
        if size + 128 <= MAX_EDIT_BYTES {
            return Ok(());
        }
        Err(Malformed(format!("an object of {size} bytes is over the limit of {MAX_EDIT_BYTES}")))
    }
}

impl From<Object> for Change {
    fn from(object: Object) -> Self {
        Self {
            id: object.id(),
            values: object.writes().map(|w| (w.tag, w.value.to_vec())).collect(),
        }
    }
}

impl From<Change> for Object {
    fn from(change: Change) -> Self {
        change.stamped(Stamp::default())
    }
}
