//! What a hub needs of a disk. Reads are immediate. Writes leave the hub as numbered batches, and
//! the driver says when each is durable.

use crate::holdings::{EntryNumber, Holdings, Origin};
use crate::records::record_id;
use bytes::Bytes;
use protocol::board::{BlobId, BoardId, Millis, Object, ObjectId, PersonId, Target, Write};
use protocol::region::{Cell, Region};
use protocol::session::{Cause, Refusal};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the relay cannot read its data: {0}")]
pub struct StoreError(pub String);

impl From<StoreError> for Refusal {
    fn from(StoreError(error): StoreError) -> Self {
        Self::later(Cause::CannotRead { error })
    }
}

pub type Stored<T> = Result<T, StoreError>;
pub type Visit<'a, T> = &'a mut dyn FnMut(T) -> ControlFlow<()>;

/// To [`Store::linked`], every frame names this.
pub const ALL_FRAMES: ObjectId = ObjectId([0; 16]);
/// Every page of a PDF names this.
pub const ALL_PAGES: ObjectId = ObjectId(*b"\0every PDF page\0");

/// To [`Store::linked`], every object that shows the image names this.
pub fn image_target(blob: BlobId) -> ObjectId {
    record_id("quadboard image target", &[&blob.0])
}

/// What [`Store::linked`] finds an object by, while it is on the board.
pub fn index_targets(object: &Object) -> Vec<ObjectId> {
    let id = |target| match target {
        Target::Object(id) | Target::Group(id) | Target::Original(id) => id,
        Target::Blob(blob) => image_target(blob),
        Target::AllFrames => ALL_FRAMES,
        Target::AllPages => ALL_PAGES,
    };
    object.targets().into_iter().map(id).collect()
}

/// A view of every batch that has been written. It may already show the one being written.
pub trait Store {
    /// An object in any state: on the board, deleted or only partly known.
    fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>>;

    /// The board's own records. There are none if there is no such board.
    fn records(&self, board: BoardId) -> Stored<Vec<Object>>;

    /// The next boards in order of id, at most `most` of them.
    fn boards_after(&self, after: Option<BoardId>, most: usize) -> Stored<Vec<BoardId>>;

    /// The greatest time in a board's log, or zero.
    fn latest_time(&self, board: BoardId) -> Stored<Millis>;

    fn image(&self, board: BoardId, id: BlobId) -> Stored<Option<Bytes>>;

    /// The size of all of a board's images, shown or not.
    fn image_bytes(&self, board: BoardId) -> Stored<u64>;

    fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()>;

    fn summary(&self, board: BoardId, cell: Cell) -> Stored<CellSummary>;

    /// The objects on the board whose [`index_targets`] include `target`.
    fn linked(&self, board: BoardId, target: ObjectId, visit: Visit<ObjectId>) -> Stored<()>;

    /// The objects on the board whose text, in lower case, holds `needle`.
    fn search(&self, board: BoardId, needle: &str, visit: Visit<ObjectId>) -> Stored<()>;

    /// Whether history has this write as one that was overwritten.
    fn was_superseded(&self, board: BoardId, id: ObjectId, write: Write) -> Stored<bool>;

    fn holdings(&self) -> Stored<Holdings>;

    /// Log entries in order of number. Those of a board that was erased are missing.
    fn entries(&self, origin: Origin, numbers: Range<u64>, visit: Visit<Entry>) -> Stored<()>;
}

/// One edit or one image, as relays log it and pass it on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub origin: Origin,
    pub number: EntryNumber,
    pub board: BoardId,
    /// When the origin admitted it, by the board's time, which never runs backwards.
    pub time: Millis,
    /// `None` for what a relay writes itself.
    pub author: Option<Author>,
    pub patches: Vec<Object>,
    pub blob: Option<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub person: PersonId,
    /// The grant of the link that they came in by.
    pub link: ObjectId,
    pub name: String,
}

impl Entry {
    /// Roughly what it costs to hold or to send.
    pub fn size(&self) -> usize {
        let patches: usize = self.patches.iter().map(|patch| patch.as_bytes().len() + 3).sum();
        128 + patches + self.blob.as_ref().map_or(0, Bytes::len)
    }
}

/// Totals over a set of objects that are on the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub count: u64,
    pub bytes: u64,
    /// The wrapping sum of their fingerprints.
    pub digest: u64,
}

impl Summary {
    pub fn of(object: &Object) -> Self {
        Self { count: 1, bytes: object.as_bytes().len() as u64, digest: object.fingerprint() }
    }

    /// What to add in order to take this away.
    pub fn negated(self) -> Self {
        let [count, bytes, digest] = [self.count, self.bytes, self.digest].map(u64::wrapping_neg);
        Self { count, bytes, digest }
    }

    pub fn add(&mut self, other: Self) {
        self.count = self.count.wrapping_add(other.count);
        self.bytes = self.bytes.wrapping_add(other.bytes);
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellSummary {
    pub own: Summary,
    /// Of the cell and all its descendants.
    pub subtree: Summary,
}

impl CellSummary {
    pub fn of_region(self, region: Region) -> Summary {
        if region.deep { self.subtree } else { self.own }
    }
}

/// Batches are numbered from one, and become durable in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchNumber(pub u64);

impl BatchNumber {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub(crate) fn previous(self) -> Self {
        Self(self.0 - 1)
    }
}

/// What to write in one transaction. Writing it twice does no harm.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub number: BatchNumber,
    pub entries: Vec<Entry>,
    /// Each replaces the stored object.
    pub objects: BTreeMap<(BoardId, ObjectId), Object>,
    /// Writes that lost a merge, one to an object. With the winners, they are the log's values.
    pub superseded: Vec<(BoardId, Object)>,
    pub summaries: BTreeMap<(BoardId, Cell), CellSummary>,
    /// Entries to erase, once this batch's are written. An image goes with its board's last upload.
    pub purged_uploads: Vec<(BoardId, Origin, EntryNumber)>,
    /// Each replaces what is stored for its origin.
    pub holdings: Holdings,
}
