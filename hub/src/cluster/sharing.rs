//! This relay's new entries, on their way to the others. Small ones are broadcast together at the
//! next sweep. A large image is left for each keeper to pull.

use super::queue::{MAX_BROADCAST_BYTES, SendQueue};
use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::messages::PeerMessage;
use crate::records::{BoardExclusions, Exclusions};
use crate::store::Entry;
use crate::time::{Now, TICK_MS};
use protocol::board::BoardId;
use protocol::ring::Order;
use protocol::wire::pack;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

const MAX_BROADCAST_IMAGE_BYTES: usize = 64 * 1024;
/// A keeper has this long to pull a larger image before it counts as behind.
const IMAGE_TICKS: u64 = 60_000 / TICK_MS;
const MAX_RECENT_IMAGES: usize = 1024;

#[derive(Default)]
pub struct Sharing {
    unsent: Vec<Entry>,
    /// Of the boards of `unsent`.
    exclusions: BTreeMap<BoardId, Arc<BoardExclusions>>,
    /// The uploads that other keepers may still be pulling, each with the tick at which it came.
    recent_images: VecDeque<(u64, Origin, EntryNumber)>,
}

impl Sharing {
    /// Returns whether an entry, from any relay, is too large to broadcast.
    pub fn note_if_large(&mut self, now: Now, entry: &Entry) -> bool {
        let is_large = entry.blob.as_ref().is_some_and(|it| it.len() > MAX_BROADCAST_IMAGE_BYTES);
        if is_large {
            let images = &mut self.recent_images;
            images.push_back((now.ticks, entry.origin, entry.number));
            images.drain(..images.len().saturating_sub(MAX_RECENT_IMAGES));
        }
        is_large
    }

    /// What another keeper must have of `held` in order to be current.
    pub fn without_recent_images(&self, held: &Holdings) -> Holdings {
        let mut images = Holdings::new();
        for &(_, origin, number) in &self.recent_images {
            holdings::note(&mut images, origin, number);
        }
        holdings::lacking(held, &images)
    }

    pub fn push(&mut self, entry: Entry, exclusions: Arc<BoardExclusions>) {
        self.exclusions.insert(entry.board, exclusions);
        self.unsent.push(entry);
    }

    pub fn tick(&mut self, now: Now) {
        self.recent_images.retain(|&(since, ..)| now.ticks - since < IMAGE_TICKS);
    }

    pub fn flush(&mut self, queue: &mut SendQueue) {
        let by_board = std::mem::take(&mut self.exclusions);
        for entries in pack(std::mem::take(&mut self.unsent), MAX_BROADCAST_BYTES / 2, Entry::size)
        {
            let mut exclusions = Exclusions::default();
            for (&board, of_board) in &by_board {
                if entries.iter().any(|entry| entry.board == board) {
                    exclusions.add(board, of_board);
                }
            }
            let Exclusions { revoked, removed } = exclusions;
            queue.broadcast(Order::Agreed, &PeerMessage::Entries { entries, revoked, removed });
        }
    }
}
