//! Edges: relays with no disk, which hold only the regions that their browsers look at.
//!
//! An edge follows those regions on one keeper, and shows the keeper's objects with its own unsaved
//! entries on top, as a browser does. It copies a region first from the edge that has held it
//! longest, so a keeper sends each busy region once, not once for each lab.
//!
//! An edge retains an entry until it is saved. With no keeper in reach, every edge
//! retains every edge's entries, so any one of them can bring the work to a keeper that returns.

mod feed;
mod inspection;
mod memory;
mod message;
mod regions;
mod upstream;

pub(super) use feed::Feeds;
pub use inspection::FeedPosition;
pub(super) use message::EdgeMessage;

use super::cluster::Cluster;
use super::standing::{CATCHING_UP, CUT_OFF};
use super::{ConnectionId, Hub, MemberId, Standing, Store};
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::region::Region;
use std::collections::{BTreeMap, BTreeSet};

/// Two edges that stop together must not each count on the other. By this time, any word that one
/// sent before it began to stop has arrived.
const STOPPING_QUIET_MS: u64 = 300;

#[derive(Default)]
pub struct Edge {
    upstream: Option<upstream::Upstream>,
    regions: BTreeMap<(BoardId, Region), regions::Held>,
    /// What the retained entries write to each object.
    ahead: BTreeMap<(BoardId, ObjectId), Object>,
    /// Guests whose next chore waits for news from another relay.
    waiting: BTreeSet<ConnectionId>,
    feeds_made: u64,
    has_records: bool,
    /// The last board whose records have come from another edge, while there is no keeper.
    copied_through: Option<BoardId>,
    /// The greatest time in each board's log, which an edge doesn't hold.
    times: BTreeMap<BoardId, Millis>,
    tidied_at: Millis,
    /// Whether objects may be held that nobody needs.
    untidy: bool,
    stopping_since: Option<Millis>,
}

impl Edge {
    /// An edge is as current as its keeper, once it has that keeper's records.
    pub(super) fn standing(&self, cluster: &Cluster) -> Standing {
        match self.upstream.as_ref().filter(|upstream| upstream.has_records) {
            Some(upstream) if cluster.is_current(upstream.keeper) => Standing::Current,
            Some(_) => Standing::Partial(CUT_OFF),
            None if cluster.has_keeper() || !cluster.is_settled() => Standing::Behind(CATCHING_UP),
            None => Standing::Partial(upstream::NO_KEEPER),
        }
    }

    pub(super) fn latest_time(&self, board: BoardId) -> Millis {
        self.times.get(&board).copied().unwrap_or(0)
    }

    pub(super) fn note_time(&mut self, board: BoardId, time: Millis) {
        self.times.insert(board, time.max(self.latest_time(board)));
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stopping_since.is_some()
    }

    /// Whether what a peer says that it has can be counted on when this edge stops.
    pub(super) fn can_count_on_peers(&self, now: Millis) -> bool {
        self.stopping_since.is_some_and(|since| now.abs_diff(since) >= STOPPING_QUIET_MS)
    }
}

impl<S: Store> Hub<S> {
    /// Makes this relay an edge. Call it before anything else, on a hub whose store is empty.
    pub fn become_edge(&mut self) {
        self.edge = Some(Box::default());
        self.cluster.is_edge = true;
        self.review_standing();
    }

    pub fn is_edge(&self) -> bool {
        self.edge.is_some()
    }

    /// The keeper that serves what this edge doesn't hold.
    pub fn keeper(&self) -> Option<MemberId> {
        Some(self.edge.as_ref()?.upstream.as_ref()?.keeper)
    }

    /// Starts to hand over what no keeper has. See [`Self::entries_only_here`].
    pub fn begin_hand_over(&mut self) {
        if let Some(edge) = &mut self.edge {
            edge.stopping_since.get_or_insert(self.now);
        }
    }

    /// How many edits would be on no relay if this edge stopped now.
    pub fn entries_only_here(&self) -> usize {
        let retained = self.ledger.retained().iter().filter(|_| self.is_edge());
        retained.filter(|entry| !self.cluster.an_edge_has(entry.origin, entry.number)).count()
    }

    pub(super) fn handle_edge_message(&mut self, from: MemberId, message: EdgeMessage) {
        match message {
            EdgeMessage::Up { feed, number, seen, origins, requests } if !self.is_edge() => {
                self.handle_up(from, feed, number, seen, origins, requests);
            }
            EdgeMessage::Down { feed, number, news } => self.handle_down(from, feed, number, news),
            EdgeMessage::Copy { of, after } if self.is_edge() => self.send_copy(from, of, after),
            EdgeMessage::Copied { of, objects, through, revoked } => {
                if self.adopt_revocations(revoked.unwrap_or_default()).is_ok() {
                    self.handle_copy(from, of, objects, through);
                }
            }
            _ => {}
        }
    }

    pub(super) fn tick_edge(&mut self) {
        self.expire_feeds();
        self.choose_upstream();
        self.tidy_regions();
        if self.edge.as_ref().is_some_and(|edge| edge.is_stopping()) {
            self.cluster.urge_others_to_pull();
        }
    }

    /// Lets the guests who were waiting for news try their chores again.
    fn wake_waiting(&mut self) {
        let waiting = self.edge.as_mut().map(|edge| std::mem::take(&mut edge.waiting));
        waiting.into_iter().flatten().for_each(|id| self.outboxes.announce(id));
    }
}
