//! Removing content for good, and writing what a relay has worked out from history.
//!
//! Every purge is a write that wins any merge. So it reaches a keeper that was away as an edit does,
//! and nothing that keeper brings back can undo it.

use super::records::{BOARD_RECORD, Records, record_id};
use super::{Author, Hub, Origin, Store, Ticket};
use protocol::board::{
    BlobId, BoardId, Change, Foreign, Hyperlink, Image, Object, ObjectId, Path, Purged, Register,
    Tag, Text, packed_register,
};
use protocol::session::Refusal;
use serde::{Deserialize, Serialize};

/// Written under the stamp of an overwritten value, to take its place in history. Of two values with
/// one stamp the greater counts, and this is greater than any that [`CONTENT_TAGS`] hold.
pub const BLANK: &[u8] = &[0xff];

/// The registers that hold what people wrote, as against where it is and how it looks.
pub const CONTENT_TAGS: [Tag; 5] = [Path::TAG, Image::TAG, Hyperlink::TAG, Foreign::TAG, Text::TAG];

/// Erases one upload of an image. It names no time, so no clock decides what goes, and the image can
/// be added again. A keeper that finds the image in use uploads it anew.
#[derive(Serialize, Deserialize)]
pub struct PurgedUpload {
    pub origin: Origin,
    pub number: u64,
    pub blob: BlobId,
}
packed_register!(PurgedUpload = 151);

impl PurgedUpload {
    pub fn record(origin: Origin, number: u64) -> ObjectId {
        record_id("quadboard purged upload", &[&origin.0.to_be_bytes(), &number.to_be_bytes()])
    }

    pub fn change(origin: Origin, number: u64, blob: BlobId) -> Change {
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

/// Whether a patch, or a stored record, is the one that says that its board is gone.
pub fn purges_board(object: &Object) -> bool {
    object.id() == BOARD_RECORD && object.write(Purged::TAG).is_some()
}

impl Records {
    pub fn is_purged(&self) -> bool {
        self.0.get(&BOARD_RECORD).is_some_and(purges_board)
    }
}

impl<S: Store> Hub<S> {
    /// Ends a board's sessions and erases all of it, on every relay. The caller has checked access.
    pub fn purge_board(&mut self, board: BoardId) -> Result<Ticket, Refusal> {
        if self.with_records(board, |records| records.0.is_empty())? {
            return Err(Refusal::WrongKey);
        }
        self.write_records(board, vec![Change::new(BOARD_RECORD).set(&Purged)])
    }

    /// Makes an edit of patches that were worked out from the store. An object that has been brought
    /// back since then is not purged.
    pub fn rewrite(
        &mut self,
        board: BoardId,
        author: Author,
        patches: Vec<Object>,
    ) -> Result<Ticket, Refusal> {
        let mut kept = Vec::new();
        for patch in patches {
            let purges = patch.write(Purged::TAG).is_some();
            if !purges || self.ledger.object(board, patch.id())?.is_none_or(|o| o.cell().is_none())
            {
                kept.push(patch);
            }
        }
        self.log_for(board, Some(author), kept)
    }
}
