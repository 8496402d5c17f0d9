//! Removing content for good.
//!
//! Every purge is a write that wins any merge. So it reaches a keeper that was away as an edit does,
//! and nothing that keeper brings back can undo it.

pub use super::grants::purges_board;

use super::grants::record_id;
use crate::holdings::{EntryNumber, Origin};
use protocol::board::{BlobId, Change, ObjectId, packed_register};
use serde::{Deserialize, Serialize};

/// Written under the stamp of an overwritten value, to take its place in history. Of two values with
/// one stamp the greater counts, and this is greater than any value of a register that is content.
pub const BLANK: &[u8] = &[0xff];

/// Erases one upload of an image. It names no time, so no clock decides what goes, and the image can
/// be added again. A keeper that finds the image in use uploads it anew.
#[derive(Serialize, Deserialize)]
pub struct PurgedUpload {
    pub origin: Origin,
    pub number: EntryNumber,
    pub blob: BlobId,
}
packed_register!(PurgedUpload = 151);

impl PurgedUpload {
    pub fn record(origin: Origin, number: EntryNumber) -> ObjectId {
        record_id("quadboard purged upload", &[&origin.0.to_be_bytes(), &number.0.to_be_bytes()])
    }

    pub fn change(origin: Origin, number: EntryNumber, blob: BlobId) -> Change {
        Change::new(Self::record(origin, number)).set(&Self { origin, number, blob })
    }
}

/// How format 1 purged an image: it stands for the uploads that are no later than this write.
#[derive(Serialize, Deserialize)]
pub struct PurgedImage(pub BlobId);
packed_register!(PurgedImage = 150);

impl PurgedImage {
    pub fn record(blob: BlobId) -> ObjectId {
        record_id("quadboard purged image", &[&blob.0])
    }
}
