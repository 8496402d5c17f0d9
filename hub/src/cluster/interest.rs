//! Which relays have a viewer in which regions, so that live updates go to those relays alone.

use super::queue::SendQueue;
use crate::messages::{PeerMessage, Routed};
use protocol::board::BoardId;
use protocol::region::Region;
use protocol::ring::{MemberId, Order};
use protocol::wire::pack;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Updates are packed up to what fits one datagram, since losing any part loses the whole.
const LIVE_MESSAGE_BYTES: usize = 1000;
const CHANGES_PER_MESSAGE: usize = 2000;

/// Another relay or, with `None`, this one.
pub type Watcher = Option<MemberId>;

#[derive(Default)]
pub struct Interest {
    /// What our own viewers have joined and left since the others were last told.
    pub changes: BTreeMap<(BoardId, Region), bool>,
    /// In the order of the broadcasts, so every relay agrees on who has watched a region longest.
    watchers: BTreeMap<BoardId, FxHashMap<Region, Vec<Watcher>>>,
    /// Live updates since the last sweep, by whom they are for.
    unsent: BTreeMap<(Vec<MemberId>, BoardId), Vec<Routed>>,
}

impl Interest {
    /// Every relay says all that it watches at the start of a view.
    pub fn forget_watchers(&mut self) {
        self.watchers.clear();
    }

    pub fn set_watcher(&mut self, watcher: Watcher, board: BoardId, region: Region, on: bool) {
        let regions = self.watchers.entry(board).or_default();
        let watchers = regions.entry(region).or_default();
        watchers.retain(|&other| other != watcher);
        if on {
            watchers.push(watcher);
        } else if watchers.is_empty() {
            regions.remove(&region);
            if regions.is_empty() {
                self.watchers.remove(&board);
            }
        }
    }

    pub fn watchers_of(&self, board: BoardId, region: Region) -> &[Watcher] {
        let watchers = self.watchers.get(&board).and_then(|regions| regions.get(&region));
        watchers.map_or(&[], Vec::as_slice)
    }

    /// Passes an update on to the relays that watch its cell.
    pub fn share_live(&mut self, board: BoardId, update: &Routed) {
        let Some(watchers) = self.watchers.get(&board) else { return };
        let watchers = Region::holding(update.cell).filter_map(|region| watchers.get(&region));
        let mut members = Vec::from_iter(watchers.flatten().flatten().copied());
        members.sort_unstable();
        members.dedup();
        if !members.is_empty() {
            self.send_live(members, board, update);
        }
    }

    pub fn send_live(&mut self, to: Vec<MemberId>, board: BoardId, update: &Routed) {
        self.unsent.entry((to, board)).or_default().push(update.clone());
    }

    pub fn flush(&mut self, queue: &mut SendQueue) {
        let changes = std::mem::take(&mut self.changes).into_iter();
        let changes: Vec<_> = changes.map(|((board, region), on)| (board, region, on)).collect();
        for changes in changes.chunks(CHANGES_PER_MESSAGE) {
            queue.broadcast(Order::Agreed, &PeerMessage::Watching { changes: changes.to_vec() });
        }
    }

    /// `digest_of` gives the digest of a board's exclusions. Where it can't, nothing is sent.
    pub fn flush_live(
        &mut self,
        queue: &mut SendQueue,
        digest_of: impl Fn(BoardId) -> Option<u64>,
    ) {
        for ((members, board), updates) in std::mem::take(&mut self.unsent) {
            let Some(digest) = digest_of(board) else { continue };
            let exclusions = (digest != 0).then_some(digest);
            for updates in pack(updates, LIVE_MESSAGE_BYTES, Routed::size) {
                queue.send_live(members.clone(), &PeerMessage::Live { board, updates, exclusions });
            }
        }
    }
}
