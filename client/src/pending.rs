//! A client's own edits, from when they are made until a relay says that they are saved.
//!
//! Each is handed to the device's storage when it is made, and sent again on every connection.

use protocol::board::{BlobId, Image, Object, ObjectId};
use protocol::session::{EditNumber, ToRelay};
use protocol::wire::{self, Malformed, tagged_enum};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Weeks of writing. Past it, new work is refused rather than old work dropped.
const MAX_BYTES: usize = 128 << 20;
/// The most that is sent and not yet saved, so that a large paste leaves room for live ink.
const WINDOW: usize = 1 << 20;

tagged_enum! {
    pub enum Record {
        1 => Edit { seed: u64, objects: Vec<Object>, refused: Option<String> },
    }
}

/// An edit as the device stores it. Keys sort in the order that a session made its edits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeptEdit {
    pub key: String,
    pub record: Vec<u8>,
}

pub struct Edit {
    pub key: String,
    pub seed: u64,
    pub objects: Vec<Object>,
    /// How often it has been stamped afresh, so that a relay can't keep us at it for ever.
    pub restamps: u8,
}

impl Edit {
    pub fn from_kept(kept: &KeptEdit) -> Result<(Self, Option<String>), Malformed> {
        match wire::decode(&kept.record)? {
            Record::Edit { seed, objects, refused } => {
                Ok((Self { key: kept.key.clone(), seed, objects, restamps: 0 }, refused))
            }
            Record::Unknown => Err("an unsent change from a newer version".into()),
        }
    }

    pub fn to_kept(&self, refused: Option<String>) -> KeptEdit {
        let record = Record::Edit { seed: self.seed, objects: self.objects.clone(), refused };
        KeptEdit { key: self.key.clone(), record: wire::encode(&record) }
    }

    fn size(&self) -> usize {
        self.objects.iter().map(|object| object.as_bytes().len()).sum()
    }
}

#[derive(Default)]
pub struct Pending {
    edits: FxHashMap<EditNumber, Edit>,
    unsent: BTreeSet<EditNumber>,
    /// The edits that write to each object.
    by_object: BTreeSet<(ObjectId, EditNumber)>,
    last_number: EditNumber,
    bytes: usize,
    bytes_in_flight: usize,
    /// Images that no relay has yet. An edit that shows one waits for it.
    pub uploading: FxHashSet<BlobId>,
}

impl Pending {
    pub fn push(&mut self, edit: Edit) {
        self.last_number.0 += 1;
        self.bytes += edit.size();
        self.by_object.extend(edit.objects.iter().map(|object| (object.id(), self.last_number)));
        self.unsent.insert(self.last_number);
        self.edits.insert(self.last_number, edit);
    }

    pub fn remove(&mut self, number: EditNumber) -> Option<Edit> {
        let edit = self.edits.remove(&number)?;
        self.bytes -= edit.size();
        if !self.unsent.remove(&number) {
            self.bytes_in_flight -= edit.size();
        }
        for object in &edit.objects {
            self.by_object.remove(&(object.id(), number));
        }
        Some(edit)
    }

    pub fn send_again(&mut self, number: EditNumber) {
        if let Some(edit) = self.edits.get(&number).filter(|_| self.unsent.insert(number)) {
            self.bytes_in_flight -= edit.size();
        }
    }

    pub fn send_all_again(&mut self) {
        self.unsent.extend(self.edits.keys());
        self.bytes_in_flight = 0;
    }

    pub fn next_to_send(&mut self) -> Option<ToRelay> {
        if self.bytes_in_flight >= WINDOW {
            return None;
        }
        let number = self.unsent.iter().copied().find(|number| !self.waits(&self.edits[number]))?;
        self.unsent.remove(&number);
        let edit = &self.edits[&number];
        self.bytes_in_flight += edit.size();
        Some(ToRelay::Edit { number, seed: edit.seed, objects: edit.objects.clone() })
    }

    fn waits(&self, edit: &Edit) -> bool {
        let mut images = edit.objects.iter().filter_map(|object| object.get::<Image>());
        !self.uploading.is_empty() && images.any(|image| self.uploading.contains(&image.blob))
    }

    /// The numbers of the unsent edits that show an image, oldest first.
    pub fn showing(&self, blob: BlobId) -> Vec<EditNumber> {
        let shows = |object: &Object| object.get::<Image>().is_some_and(|image| image.blob == blob);
        let unsent = self.unsent.iter().copied();
        unsent.filter(|number| self.edits[number].objects.iter().any(shows)).collect()
    }

    pub fn patches(&self, id: ObjectId) -> impl Iterator<Item = &Object> {
        let edits = self.by_object.range((id, EditNumber(0))..=(id, self.last_number));
        let objects = edits.flat_map(|(_, number)| &self.edits[number].objects);
        objects.filter(move |object| object.id() == id)
    }

    pub fn touches(&self, id: ObjectId) -> bool {
        self.by_object.range((id, EditNumber(0))..=(id, self.last_number)).next().is_some()
    }

    pub fn count(&self) -> usize {
        self.edits.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES
    }
}
