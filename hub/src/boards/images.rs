use crate::time::{Now, TICK_MS};
use protocol::board::{BlobId, BoardId};
use std::collections::VecDeque;

const AWAIT_TICKS: u64 = 600_000 / TICK_MS;
const MAX_AWAITED: usize = 4096;

/// Images that someone has just uploaded, and that no edit has shown yet. A page sends that edit
/// only once the image is saved, and a purge in between must not take the image from under it.
#[derive(Default)]
pub struct AwaitedImages {
    /// With the tick of each upload, oldest first.
    images: VecDeque<(BoardId, BlobId, u64)>,
}

impl AwaitedImages {
    pub fn tick(&mut self, now: Now) {
        self.images.retain(|&(.., since)| now.ticks - since < AWAIT_TICKS);
    }

    pub fn add(&mut self, now: Now, board: BoardId, blob: BlobId) {
        self.images.push_back((board, blob, now.ticks));
        self.images.drain(..self.images.len().saturating_sub(MAX_AWAITED));
    }

    pub fn remove(&mut self, board: BoardId, blob: BlobId) {
        self.images.retain(|image| (image.0, image.1) != (board, blob));
    }

    pub fn contains(&self, board: BoardId, blob: BlobId) -> bool {
        self.images.iter().any(|image| (image.0, image.1) == (board, blob))
    }
}
