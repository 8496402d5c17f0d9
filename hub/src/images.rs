//! Taking images in. Each upload is a log entry of its own, which any number of objects may show.

use super::edits::Waiter;
use super::{Caller, Hub, Store, TICK_MS, Ticket};
use bytes::Bytes;
use protocol::board::{BlobId, BoardId};
use protocol::region::Region;
use protocol::session::Refusal;
use std::collections::VecDeque;

const AWAIT_TICKS: u64 = 600_000 / TICK_MS;
const MAX_AWAITED: usize = 4096;

/// Images that someone has just uploaded, and that no edit has shown yet. A page sends that edit
/// only once the image is saved, and a purge in between must not take the image from under it.
#[derive(Default)]
pub struct AwaitedImages {
    ticks: u64,
    /// With the tick of each upload, oldest first.
    images: VecDeque<(BoardId, BlobId, u64)>,
}

impl AwaitedImages {
    pub fn tick(&mut self) {
        self.ticks += 1;
        self.images.retain(|&(.., since)| self.ticks - since < AWAIT_TICKS);
    }

    fn add(&mut self, board: BoardId, blob: BlobId) {
        self.images.push_back((board, blob, self.ticks));
        self.images.drain(..self.images.len().saturating_sub(MAX_AWAITED));
    }

    pub fn remove(&mut self, board: BoardId, blob: BlobId) {
        self.images.retain(|image| (image.0, image.1) != (board, blob));
    }

    pub fn contains(&self, board: BoardId, blob: BlobId) -> bool {
        self.images.iter().any(|image| (image.0, image.1) == (board, blob))
    }
}

impl<S: Store> Hub<S> {
    /// Whether a caller may add an image of this size just now.
    pub fn authorize_upload(
        &mut self,
        board: BoardId,
        caller: Caller,
        bytes: u64,
    ) -> Result<(), Refusal> {
        if !self.may_write(board, caller)? {
            return Err(Refusal::ReadOnly);
        }
        let objects = self.ledger.summary(board, Region::EVERYTHING)?.bytes;
        let size = objects.saturating_add(self.ledger.store.image_bytes(board)?);
        self.check_board_size(size.saturating_add(bytes))
    }

    pub fn put_image(
        &mut self,
        board: BoardId,
        caller: Caller,
        image: Bytes,
    ) -> Result<Ticket, Refusal> {
        let blob = BlobId::of(&image);
        // A page that has given up waiting sends it again, and it needn't cross to a keeper twice.
        if self.may_write(board, caller)?
            && let Some(ticket) = self.await_unsaved_image(board, blob)
        {
            return Ok(ticket);
        }
        self.authorize_upload(board, caller, image.len() as u64)?;
        // Images always leave room for edits.
        self.check_backlog(self.limits.backlog_bytes / 3)?;
        let ticket = self.new_ticket();
        self.log(
            board,
            None,
            Vec::new(),
            Some(image),
            Waiter::Ticket(ticket, Some((board, blob))),
        )?;
        if caller.person.is_some() {
            self.ledger.awaited_images.add(board, blob);
        }
        Ok(ticket)
    }

    /// Whether an image that isn't in the store may yet be on its way there.
    pub fn may_lack_images(&self) -> bool {
        !self.is_reconciled()
            || self.cluster.was_reminded()
            || self.ledger.unwritten_entries().any(|entry| entry.blob.is_some())
    }
}
