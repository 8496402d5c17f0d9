//! Boards across relays. Entries go round the ring as they are made, and whatever a relay missed it
//! pulls from another. Merging doesn't depend on order, so a relay that is cut off keeps working.
//!
//! All that this needs of a backbone is in [`Outgoing`], [`Hub::handle_view`] and
//! [`Hub::handle_peer`].

mod catch_up;
mod interest;
mod message;
mod peers;

pub use message::{MemberId, Outgoing};

use super::lesson::Bulletin;
use super::roster::{Elsewhere, Presence};
use super::{Batch, Entry, Hub, Origin, Store};
use crate::board::{BoardId, Millis};
use crate::region::Cell;
use crate::session::Claim;
use crate::wire;
use message::PeerMessage;
use peers::Peer;
use std::collections::{BTreeMap, VecDeque};

/// A relay that has just started gives the others this long to show up before it trusts its data.
const SETTLING_MS: u64 = 2000;
const RING_MESSAGE_BYTES: usize = 96 * 1024;
/// While the ring is this far behind, entries are left for the others to pull.
const MAX_ORDERED_BYTES: usize = 16 << 20;
const MAX_DIRECT_MESSAGES: usize = 4096;
const MAX_ALIASES: usize = 16;
const MAX_URLS_MET: usize = 1024;

#[derive(Default)]
pub struct Cluster {
    /// Ours, once the relay is to join a cluster.
    hello: Option<(Origin, Option<String>)>,
    name: String,
    pub is_edge: bool,
    aliases: Vec<String>,
    unwritable: bool,
    /// When we began to look for the others, until they have had time to answer.
    settling_since: Option<Millis>,
    peers: BTreeMap<MemberId, Peer>,
    /// The latest last.
    urls_met: VecDeque<String>,
    ordered: VecDeque<Outgoing>,
    ordered_bytes: usize,
    /// Whether something that isn't repeated was dropped from `ordered`.
    overflowed: bool,
    direct: VecDeque<Outgoing>,
    unshared: Vec<Entry>,
    presence: BTreeMap<BoardId, Elsewhere>,
    interest: interest::Interest,
    catch_up: catch_up::CatchUp,
    /// The other relays' URLs and whether we were reconciled, as guests were last told.
    told: (Vec<String>, bool),
}

impl Cluster {
    pub fn is_joined(&self) -> bool {
        self.hello.is_some()
    }

    /// Whether the others have had time to show up.
    pub fn is_settled(&self) -> bool {
        self.settling_since.is_none()
    }

    pub fn presence(&self, board: BoardId) -> impl Iterator<Item = &Presence> {
        self.presence.get(&board).into_iter().flat_map(Elsewhere::values)
    }

    pub fn set_writable(&mut self, writable: bool) {
        self.unwritable = !writable;
        self.say_hello();
    }

    fn say_hello(&mut self) {
        if let Some((origin, public_url)) = self.hello.clone() {
            let writable = !self.unwritable;
            let (aliases, name, is_edge) = (self.aliases.clone(), self.name.clone(), self.is_edge);
            let hello = PeerMessage::Hello { origin, public_url, aliases, writable, name, is_edge };
            self.send_ordered(&hello, false);
        }
    }

    pub fn share(&mut self, entry: Entry) {
        if entry.blob.is_some() {
            // Too large for the ring: have the others pull it.
            self.remind(entry.origin, entry.number);
        } else if !self.peers.is_empty() {
            self.unshared.push(entry);
        }
    }

    fn remind(&mut self, origin: Origin, through: u64) {
        let everyone = self.peers.keys().copied().collect();
        self.send_live(everyone, &PeerMessage::Reminder { origin, through });
    }

    pub fn share_presence(&mut self, board: BoardId, presence: &Presence) {
        self.send_ordered(&PeerMessage::Presence { board, presence: presence.clone() }, false);
    }

    pub fn share_bulletin(&mut self, bulletin: Bulletin) {
        self.send_ordered(&PeerMessage::Lesson { bulletin }, false);
    }

    pub fn has_peer(&self, member: MemberId) -> bool {
        self.peers.contains_key(&member)
    }

    /// Returns whether the claim will come back from the ring.
    pub fn share_claim(&mut self, board: BoardId, cell: Cell, claim: &Claim) -> bool {
        // The edit that ends a drag must arrive before the claim is let go.
        self.flush();
        self.send_ordered(&PeerMessage::Claim { board, cell, claim: claim.clone() }, true)
    }

    /// Turns what has gathered since the last sweep into as few messages as will hold it.
    pub fn flush(&mut self) {
        let (mut entries, mut size) = (Vec::new(), 0);
        let mut unshared = std::mem::take(&mut self.unshared).into_iter().peekable();
        while let Some(entry) = unshared.next() {
            size += entry.size();
            entries.push(entry);
            if unshared.peek().is_none_or(|next| size + next.size() > RING_MESSAGE_BYTES) {
                let entries = std::mem::take(&mut entries);
                self.send_ordered(&PeerMessage::Entries { entries }, false);
                size = 0;
            }
        }
        self.flush_interest();
    }

    fn send_ordered(&mut self, message: &PeerMessage, safe: bool) -> bool {
        if self.peers.is_empty() {
            return false;
        }
        let bytes = wire::encode(message);
        if self.ordered_bytes > MAX_ORDERED_BYTES || bytes.len() > 2 * RING_MESSAGE_BYTES {
            self.overflowed = true;
            return false;
        }
        self.ordered_bytes += bytes.len();
        self.ordered.push_back(Outgoing::Ordered { safe, bytes });
        true
    }

    fn send_live(&mut self, to: Vec<MemberId>, message: &PeerMessage) {
        if !to.is_empty() && self.direct.len() < MAX_DIRECT_MESSAGES {
            self.direct.push_back(Outgoing::Live { to, bytes: wire::encode(message) });
        }
    }

    fn transfer(&mut self, to: MemberId, message: &PeerMessage) {
        if self.direct.len() < MAX_DIRECT_MESSAGES {
            self.direct.push_back(Outgoing::Transfer { to, bytes: wire::encode(message) });
        }
    }
}

impl<S: Store> Hub<S> {
    /// Says that this relay belongs to a cluster, whether or not the others can be reached.
    pub fn join_cluster(&mut self, name: String, public_url: Option<String>) {
        self.cluster.name = name;
        self.cluster.hello = Some((self.origin, public_url));
        self.cluster.settling_since = Some(self.now);
    }

    /// Says that this relay's page was loaded from an address, so that the others will take it in.
    pub fn note_alias(&mut self, url: &str) {
        let aliases = &mut self.cluster.aliases;
        if aliases.len() < MAX_ALIASES && url.len() <= 300 && !aliases.iter().any(|a| a == url) {
            aliases.push(url.to_owned());
            self.cluster.say_hello();
        }
    }

    pub fn is_alone(&self) -> bool {
        self.cluster.peers.is_empty()
    }

    pub fn is_in_cluster(&self) -> bool {
        self.cluster.is_joined()
    }

    /// The public URLs of the other relays, also of those that have gone: their pages come here.
    pub fn relays_met(&self) -> impl Iterator<Item = &str> {
        self.cluster.urls_met.iter().map(String::as_str)
    }

    /// Whether this relay has everything that the others had when it met them.
    pub fn is_reconciled(&self) -> bool {
        self.edge.as_ref().map_or_else(|| self.cluster.is_reconciled(), |edge| edge.is_reconciled())
    }

    pub fn is_edge_member(&self, member: MemberId) -> bool {
        self.cluster.peers.get(&member).is_some_and(|peer| peer.is_edge)
    }

    /// The ring has changed. `others` are its members apart from this relay.
    pub fn handle_view(&mut self, others: &[MemberId]) {
        let cluster = &mut self.cluster;
        cluster.peers.retain(|member, _| others.contains(member));
        for &member in others {
            cluster.peers.entry(member).or_default().worth_asking = true;
        }
        cluster.presence.clear();
        cluster.interest.forget_others();
        self.introduce();
        self.choose_upstream();
        self.pull();
        self.report_saved();
        self.tell_guests_of_cluster();
    }

    fn leaves_entries_to_keepers(&self) -> bool {
        self.is_edge() && self.cluster.writable_keepers() > 0
    }

    /// Tells the ring all that the others keep about this relay.
    fn introduce(&mut self) {
        self.cluster.overflowed = false;
        self.cluster.say_hello();
        for (&board, room) in &mut self.rooms {
            for &region in room.channels.keys() {
                self.cluster.set_watching(board, region, true);
            }
            room.roster.changed();
        }
        self.introduce_lessons();
    }

    /// `from` is `None` for this relay's own messages, as the ring delivers them.
    pub fn handle_peer(&mut self, from: Option<MemberId>, bytes: &[u8]) {
        let Ok(message) = wire::decode(bytes) else { return };
        match (message, from.filter(|from| self.cluster.peers.contains_key(from))) {
            (PeerMessage::Claim { board, cell, claim }, _) => self.settle_claim(board, cell, claim),
            (PeerMessage::Watching { changes }, None) if from.is_none() => {
                self.handle_watching(interest::THIS_RELAY, changes);
            }
            // An edge hears of others' edits from its keeper, as long as one can take them.
            (PeerMessage::Entries { .. }, _)
                if from.is_none() || self.leaves_entries_to_keepers() => {}
            (PeerMessage::Entries { entries }, _) => {
                for entry in entries {
                    if !self.apply_remote(entry) {
                        self.cluster.peers.values_mut().for_each(|peer| peer.worth_asking = true);
                    }
                }
            }
            (message, Some(from)) => self.handle_from_member(from, message),
            (_, None) => {}
        }
    }

    fn handle_from_member(&mut self, from: MemberId, message: PeerMessage) {
        let peer = self.cluster.peers.get_mut(&from).expect("the caller checked");
        match message {
            PeerMessage::Hello { origin, public_url, mut aliases, writable, name, is_edge } => {
                (peer.origin, peer.public_url) = (Some(origin), public_url.clone());
                (peer.unwritable, peer.name, peer.is_edge) = (!writable, name, is_edge);
                let met = &mut self.cluster.urls_met;
                aliases.extend(public_url);
                met.retain(|url| !aliases.contains(url));
                met.extend(aliases);
                met.drain(..met.len().saturating_sub(MAX_URLS_MET));
                self.choose_upstream();
                self.pull();
                self.report_saved();
                self.tell_guests_of_cluster();
            }
            PeerMessage::Edge { message } => self.handle_edge_message(from, message),
            PeerMessage::Leaving => {
                peer.worth_asking = true;
                self.pull();
            }
            PeerMessage::Receipt { origin, stored } if origin == self.origin => {
                stored.ranges().for_each(|range| peer.stored.insert(range));
                self.report_saved();
            }
            PeerMessage::Reminder { origin, through } => {
                let held = self.ledger.holdings.get(&origin);
                let all = 1..through.saturating_add(1);
                peer.worth_asking |= held.is_none_or(|held| !held.missing_from(all).is_empty());
                self.send_receipt(from, origin);
                self.pull();
            }
            PeerMessage::Want { have } => {
                if self.edge.as_ref().is_some_and(|edge| edge.can_count_on_peers(self.now)) {
                    peer.retains = have.clone();
                }
                peer.wants = Some((have, self.ledger.latest_batch()));
                self.supply();
            }
            PeerMessage::Supply { entries, covered, more } => {
                self.handle_supply(from, entries, covered, more);
            }
            PeerMessage::Lesson { bulletin } => self.handle_bulletin(Some(from), bulletin),
            PeerMessage::Watching { changes } => self.handle_watching(from, changes),
            PeerMessage::Live { board, updates } => {
                if let Some(room) = self.rooms.get_mut(&board) {
                    self.rooms_with_live.insert(board);
                    self.counters.remote_live_updates += updates.len() as u64;
                    updates.into_iter().for_each(|update| room.hear(self.now, None, update));
                }
            }
            PeerMessage::Presence { board, presence } => {
                let shares = self.cluster.presence.entry(board).or_default();
                shares.insert(from, presence);
                shares.retain(|_, share| share.count > 0);
                if shares.is_empty() {
                    self.cluster.presence.remove(&board);
                }
                if let Some(room) = self.rooms.get_mut(&board) {
                    room.roster.changed_elsewhere();
                }
            }
            _ => {}
        }
    }

    /// Tells the origins of a batch's entries that they have a second copy.
    pub(super) fn cluster_stored(&mut self, batch: &Batch) {
        let origins = self.cluster.peers.iter().filter_map(|(&id, peer)| Some((id, peer.origin?)));
        let owed: Vec<_> = origins.filter(|(_, o)| batch.holdings.contains_key(o)).collect();
        owed.into_iter().for_each(|(member, origin)| self.send_receipt(member, origin));
        self.supply();
        self.pull();
    }

    fn send_receipt(&mut self, to: MemberId, origin: Origin) {
        if let Some(stored) = self.ledger.durable.get(&origin) {
            // The latest ranges are those that anyone is waiting for.
            let ranges: Vec<(u64, u64)> = stored.clone().into();
            let stored = ranges[ranges.len().saturating_sub(256)..].to_vec().into();
            self.cluster.send_live(vec![to], &PeerMessage::Receipt { origin, stored });
        }
    }

    pub(super) fn tick_cluster(&mut self) {
        let now = self.now;
        self.cluster.settling_since.take_if(|since| now.abs_diff(*since) >= SETTLING_MS);
        if self.cluster.overflowed && self.cluster.ordered.is_empty() {
            self.introduce();
        }
        let overdue = self.unsaved.iter().rfind(|unsaved| now.abs_diff(unsaved.since) >= 200);
        if let Some(unsaved) = overdue {
            self.cluster.remind(self.origin, unsaved.entry);
        }
        self.tick_catch_up();
        self.tell_guests_of_cluster();
    }

    fn tell_guests_of_cluster(&mut self) {
        let current = (self.cluster.public_urls(), self.is_reconciled());
        if std::mem::replace(&mut self.cluster.told, current) != self.cluster.told {
            self.review_everyone();
        }
    }

    /// The next thing to give the backbone. If the ring has no room for an ordered message, hand
    /// it back with [`Self::defer_ordered`], and pass `ring_has_room: false` until it has.
    pub fn poll_peer(&mut self, ring_has_room: bool) -> Option<Outgoing> {
        let cluster = &mut self.cluster;
        let next = cluster.direct.pop_front();
        let next = next.or_else(|| ring_has_room.then(|| cluster.ordered.pop_front()).flatten());
        if let Some(Outgoing::Ordered { bytes, .. }) = &next {
            cluster.ordered_bytes -= bytes.len();
        }
        next
    }

    pub fn defer_ordered(&mut self, safe: bool, bytes: Vec<u8>) {
        self.cluster.ordered_bytes += bytes.len();
        self.cluster.ordered.push_front(Outgoing::Ordered { safe, bytes });
    }
}
