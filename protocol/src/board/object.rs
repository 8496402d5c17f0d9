//! An object is kept as the bytes that it is stored and sent as, so a region goes from disk to
//! socket without being decoded, and registers from newer versions pass through untouched.
//!
//! The layout is the id, then each register in order of tag:
//! `varint(tag * 2 + has_stamp) [stamp] varint(length) value`. A register without a stamp shares
//! the one before it. An empty value means "not set".

use super::table::{self, Target};
use super::{Change, Deleted, Kind, ObjectId, Placement, Purged, Register, Stamp, Tag, ZOrder};
use crate::region::{Bounds, Cell};
use crate::wire::{Malformed, Reader, put_unsigned};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const ID_LENGTH: usize = size_of::<ObjectId>();

/// Some or all of one object's registers. An edit carries just those that it writes.
#[derive(Clone, PartialEq, Eq)]
pub struct Object(Arc<[u8]>);

/// One register's value and stamp. Of two writes to a register the greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write<'a> {
    pub tag: Tag,
    pub stamp: Stamp,
    pub value: &'a [u8],
}

/// The result of a merge.
pub struct Merged<'a> {
    pub object: Object,
    /// The writes from either side that lost, which history keeps.
    pub superseded: Vec<Write<'a>>,
}

impl Object {
    /// Builds an object from writes in any order, keeping the winner of each register.
    pub fn from_writes<'a>(id: ObjectId, writes: impl IntoIterator<Item = Write<'a>>) -> Self {
        Self::resolve(id, writes.into_iter().collect()).object
    }

    /// Merges another copy, or an edit, of the same object.
    pub fn merge<'a>(&'a self, other: &'a Self) -> Merged<'a> {
        Self::resolve(self.id(), self.writes().chain(other.writes()).collect())
    }

    fn resolve(id: ObjectId, mut writes: Vec<Write>) -> Merged {
        if writes.iter().any(|write| write.tag == Purged::TAG) {
            writes.retain(|write| write.tag == Purged::TAG);
        }
        writes.sort();
        writes.dedup();

        let mut bytes = Vec::with_capacity(160);
        bytes.extend(id.0);
        let mut superseded = Vec::new();
        let mut last_stamp = None;
        for rivals in writes.chunk_by(|a, b| a.tag == b.tag) {
            let (winner, losers) = rivals.split_last().expect("chunks are never empty");
            superseded.extend(losers);
            let has_stamp = last_stamp.replace(winner.stamp) != Some(winner.stamp);
            put_unsigned(&mut bytes, u64::from(winner.tag) * 2 + u64::from(has_stamp));
            if has_stamp {
                winner.stamp.put(&mut bytes);
            }
            put_unsigned(&mut bytes, winner.value.len() as u64);
            bytes.extend(winner.value);
        }
        Merged { object: Self(bytes.into()), superseded }
    }

    /// Checks bytes from outside. Only the one canonical encoding passes, since digests hash it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        let id = Reader(bytes).array().ok_or("an object shorter than its id")?;
        let object = Self::from_writes(ObjectId(id), writes_in(bytes));
        if *object.0 == *bytes { Ok(object) } else { Err("an object with broken registers".into()) }
    }

    /// Takes bytes that [`Self::as_bytes`] gave, without the cost of checking each register.
    pub fn from_stored(bytes: &[u8]) -> Result<Self, Malformed> {
        if bytes.len() < ID_LENGTH { Self::from_bytes(bytes) } else { Ok(Self(bytes.into())) }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn id(&self) -> ObjectId {
        ObjectId(*self.0.first_chunk().expect("every constructor checks for the id"))
    }

    pub fn writes(&self) -> impl Iterator<Item = Write<'_>> {
        writes_in(&self.0)
    }

    pub fn write(&self, tag: Tag) -> Option<Write<'_>> {
        self.writes().take_while(|write| write.tag <= tag).find(|write| write.tag == tag)
    }

    pub fn stamp(&self, tag: Tag) -> Option<Stamp> {
        Some(self.write(tag)?.stamp)
    }

    /// A register's value, unless it isn't set or this version can't read it.
    pub fn get<R: Register>(&self) -> Option<R> {
        R::decode(self.write(R::TAG).filter(|write| !write.value.is_empty())?.value)
    }

    pub fn get_or_default<R: Register + Default>(&self) -> R {
        self.get().unwrap_or_default()
    }

    /// How it would be after `change`. The result is for showing, not for sending.
    pub fn with(&self, change: &Change) -> Self {
        let kept = self.writes().filter(|write| change.value(write.tag).is_none());
        Self::from_writes(self.id(), kept.chain(change.writes(Stamp::PREVIEW)))
    }

    /// Its box, if it is on the board: made, placed and not deleted.
    pub fn bounds(&self) -> Option<Bounds> {
        let (mut made, mut placement) = (false, None);
        for write in self.writes().take_while(|write| write.tag <= Deleted::TAG) {
            match write.tag {
                Kind::TAG => made = !write.value.is_empty(),
                Placement::TAG => placement = Placement::decode_bounds(write.value),
                Deleted::TAG if !write.value.is_empty() => return None,
                _ => {}
            }
        }
        placement.filter(|_| made)
    }

    /// The cell that it lives in, if it is on the board.
    pub fn cell(&self) -> Option<Cell> {
        self.bounds().map(Cell::of)
    }

    /// Objects are painted in rising order of this.
    pub fn paint_order(&self) -> (ZOrder, ObjectId) {
        (self.get_or_default(), self.id())
    }

    /// All that its registers name.
    pub fn targets(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for write in self.writes().filter(|write| !write.value.is_empty()) {
            table::add_targets(write.tag, write.value, &mut targets);
        }
        targets
    }

    /// Those of its [targets](Self::targets) that are its groups, frame and bound shapes.
    pub fn references(&self) -> Vec<ObjectId> {
        let reference = |target| match target {
            Target::Object(id) | Target::Group(id) => Some(id),
            Target::Original(_) | Target::Blob(_) | Target::AllFrames | Target::AllPages => None,
        };
        self.targets().into_iter().filter_map(reference).collect()
    }

    /// A hash of everything in it. The wrapping sum of these is a digest of a set of objects.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

/// The registers in an object's bytes, up to the first that is broken.
fn writes_in(bytes: &[u8]) -> impl Iterator<Item = Write<'_>> {
    let mut reader = Reader(bytes.get(ID_LENGTH..).unwrap_or_default());
    let mut stamp = None;
    std::iter::from_fn(move || {
        let head = reader.unsigned()?;
        if head % 2 == 1 {
            stamp = Stamp::read(&mut reader);
        }
        let length = reader.unsigned()?.try_into().ok()?;
        Some(Write { tag: (head / 2).try_into().ok()?, stamp: stamp?, value: reader.take(length)? })
    })
}

impl Serialize for Object {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_bytes(&serde_bytes::ByteBuf::deserialize(from)?)
            .map_err(serde::de::Error::custom)
    }
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}", self.id())?;
        f.debug_list().entries(self.writes().map(|w| (w.tag, w.stamp.time, w.stamp.step))).finish()
    }
}
