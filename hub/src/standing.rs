//! The one rule for whether a relay is current, and what its sessions get while it isn't.
//!
//! A relay that lacks what a keeper in reach has can't vouch for any board: the entry that it lacks
//! may be the one that revokes a link. So it sends and takes nothing until it has caught up, and if
//! that takes long it sends its pages to another relay. Only where no relay in reach can do better
//! does it serve what it has, and then it says so.

use super::cluster::Report;
use super::{ConnectionId, Hub, Store, TICK_MS};
use protocol::session::{Refusal, ToClient};

/// Catching up after a short split takes less than this, and sessions then carry on where they were.
const HOLD_TICKS: u64 = 3000 / TICK_MS;
const MAX_HELD_BYTES: usize = 16 << 20;
/// What a held frame costs beyond its bytes.
const FRAME_OVERHEAD: usize = 64;

const STARTING: &str = "The relay has just started, and is looking for its cluster.";
pub(super) const CATCHING_UP: &str = "The relay is catching up with its cluster.";
const DAMAGED: &str = "The relay has found damage in its data.";
const CANNOT_SAVE: &str = "The relay cannot save, and another in its cluster can.";
pub(super) const CUT_OFF: &str = "The relay lacks changes that it cannot fetch from its cluster.";

/// Sockets, HTTP, search, export, backup, failover and the health check all go by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It has everything that any keeper in reach is known to have.
    #[default]
    Current,
    /// It may lack something, but no relay in reach can do better. It serves, and says so.
    Partial(&'static str),
    /// It serves nothing of any board.
    Behind(&'static str),
}

impl Standing {
    /// The refusal to give, if the relay isn't serving.
    pub fn check(self) -> Result<(), Refusal> {
        match self {
            Self::Behind(cause) => Err(Refusal::later(cause)),
            Self::Current | Self::Partial(_) => Ok(()),
        }
    }
}

/// What pages have sent since the relay fell behind.
pub struct Hold {
    since: u64,
    frames: Vec<(ConnectionId, Vec<u8>)>,
    bytes: usize,
}

impl Hold {
    /// Returns false if the frame has to be refused.
    pub fn keep(&mut self, ticks: u64, id: ConnectionId, frame: &[u8]) -> bool {
        let has_room = !self.has_lapsed(ticks) && self.bytes < MAX_HELD_BYTES;
        if has_room {
            self.bytes += frame.len() + FRAME_OVERHEAD;
            self.frames.push((id, frame.to_vec()));
        }
        has_room
    }

    fn has_lapsed(&self, ticks: u64) -> bool {
        ticks - self.since >= HOLD_TICKS
    }
}

impl<S: Store> Hub<S> {
    pub fn standing(&self) -> Standing {
        self.standing
    }

    pub fn is_reconciled(&self) -> bool {
        self.standing == Standing::Current
    }

    /// The driver has found damage in the store. This lasts until [`Self::reopen`].
    pub fn handle_damage(&mut self, cause: &str) {
        self.damage.get_or_insert_with(|| cause.to_owned());
        self.review_standing();
    }

    /// The first damage that was found since the store was opened.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    fn assess_keeper(&self) -> Standing {
        let (cluster, is_damaged) = (&self.cluster, self.damage.is_some());
        let lacks = cluster.lacks_entries();
        if !cluster.is_settled() {
            Standing::Behind(STARTING)
        } else if cluster.has_sound_keeper() {
            match () {
                () if is_damaged => Standing::Behind(DAMAGED),
                () if self.trouble.is_some() => Standing::Behind(CANNOT_SAVE),
                () if lacks => Standing::Behind(CATCHING_UP),
                () => Standing::Current,
            }
        } else if is_damaged {
            Standing::Partial(DAMAGED)
        } else if !lacks {
            Standing::Current
        } else if cluster.can_catch_up() {
            Standing::Behind(CATCHING_UP)
        } else {
            Standing::Partial(CUT_OFF)
        }
    }

    /// Works out the standing afresh, and tells whoever that concerns. Every way in to the hub that
    /// can change it ends with this.
    pub(super) fn review_standing(&mut self) {
        self.cluster.strike_off_missing(&self.ledger.holdings);
        let assessed = match &self.edge {
            Some(edge) => edge.standing(&self.cluster),
            None => self.assess_keeper(),
        };
        self.cluster.set_report(Report {
            can_write: self.trouble.is_none() && self.damage.is_none(),
            is_current: assessed == Standing::Current,
            is_serving: assessed.check().is_ok(),
            is_damaged: self.damage.is_some(),
        });
        // A newcomer says what it has within a turn of the ring, which the others needn't hear of.
        let has_stranger = !self.is_edge() && self.cluster.has_stranger();
        self.standing = match assessed {
            Standing::Behind(_) => assessed,
            _ if has_stranger && !self.cluster.has_stalled() => Standing::Behind(CATCHING_UP),
            Standing::Current if has_stranger => Standing::Partial(CUT_OFF),
            _ => assessed,
        };

        match self.standing.check() {
            Err(refusal) => self.hold_sessions(&refusal),
            Ok(()) => self.resume_sessions(),
        }
    }

    fn hold_sessions(&mut self, refusal: &Refusal) {
        self.outboxes.hold();
        let since = self.ticks;
        let hold = self.hold.get_or_insert(Hold { since, frames: Vec::new(), bytes: 0 });
        if hold.has_lapsed(self.ticks) {
            let waiting = std::mem::take(&mut hold.frames).into_iter().map(|(id, _)| id);
            for id in Vec::from_iter(waiting.chain(self.guests.keys().copied())) {
                self.send_elsewhere(id, refusal.clone());
            }
        }
    }

    fn resume_sessions(&mut self) {
        let hold = self.hold.take();
        self.outboxes.resume();
        let facts = (self.cluster.public_urls(), self.is_reconciled());
        if std::mem::replace(&mut self.facts_told, facts) != self.facts_told {
            self.review_everyone();
        }
        for (id, frame) in hold.into_iter().flat_map(|hold| hold.frames) {
            self.handle_frame(id, &frame);
        }
    }

    /// Ends a session, and names the relays that can take it: a first visit knows of none.
    pub(super) fn send_elsewhere(&mut self, id: ConnectionId, refusal: Refusal) {
        let relays = ToClient::Elsewhere { relays: self.cluster.public_urls() };
        self.outboxes.close_after(id, Some(&relays), refusal);
        self.unseat(id);
    }
}
