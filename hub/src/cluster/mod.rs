//! Boards across relays. Entries go round the ring as they are made, and whatever a relay missed it
//! pulls from another. Merging doesn't depend on order, so a relay that is cut off keeps working.
//!
//! All that this needs of a backbone is in [`Outgoing`], [`Hub::handle_view`] and
//! [`Hub::handle_peer`].

mod catch_up;
mod interest;
mod message;
mod peers;

pub use message::{MemberId, Outgoing, Report, ViewName};

use super::lesson::Bulletin;
use super::records::Revocations;
use super::roster::{Elsewhere, Presence};
use super::{Batch, Entry, Holdings, Hub, Origin, Store, TICK_MS, holdings};
use message::PeerMessage;
use peers::Peer;
use protocol::board::BoardId;
use protocol::region::Cell;
use protocol::session::Claim;
use protocol::wire;
use std::collections::{BTreeMap, VecDeque};

/// A relay that has just started gives the others this long to show up before it trusts its data.
const SETTLING_TICKS: u64 = 2000 / TICK_MS;
const RING_MESSAGE_BYTES: usize = 96 * 1024;
/// A larger image is left for each keeper to pull, which it has this long to do before it is behind.
const RING_IMAGE_BYTES: usize = 64 * 1024;
const IMAGE_TICKS: u64 = 60_000 / TICK_MS;
const MAX_RECENT_IMAGES: usize = 1024;
/// So many ranges of entries fit a hello.
const MAX_RANGES_LISTED: usize = 4000;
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
    report: Report,
    /// Since the relay started.
    ticks: u64,
    /// The ticks that the others still have to show up in, unless a sound keeper has.
    settling: u64,
    view: ViewName,
    peers: BTreeMap<MemberId, Peer>,
    /// The latest last.
    urls_met: VecDeque<String>,
    ordered: VecDeque<Outgoing>,
    ordered_bytes: usize,
    /// Whether something that isn't repeated was dropped from `ordered`.
    overflowed: bool,
    direct: VecDeque<Outgoing>,
    unshared: Vec<Entry>,
    /// Of the boards of `unshared`.
    unshared_revocations: Revocations,
    presence: BTreeMap<BoardId, Elsewhere>,
    interest: interest::Interest,
    catch_up: catch_up::CatchUp,
    /// The uploads that other keepers may still be pulling, each with the tick at which it came.
    recent_images: VecDeque<(u64, Origin, u64)>,
}

impl Cluster {
    pub fn is_joined(&self) -> bool {
        self.hello.is_some()
    }

    /// Whether the others have had time to show up.
    pub fn is_settled(&self) -> bool {
        self.settling == 0
    }

    pub fn presence(&self, board: BoardId) -> impl Iterator<Item = &Presence> {
        self.presence.get(&board).into_iter().flat_map(Elsewhere::values)
    }

    pub fn set_report(&mut self, report: Report) {
        if std::mem::replace(&mut self.report, report) != report {
            self.say_hello(None);
        }
    }

    fn say_hello(&mut self, has: Option<Holdings>) {
        let Some((origin, public_url)) = self.hello.clone() else { return };
        let hello = PeerMessage::Hello {
            origin,
            public_url,
            aliases: self.aliases.clone(),
            writable: self.report.can_write,
            name: self.name.clone(),
            is_edge: self.is_edge,
            report: Some(self.report),
            view: has.is_some().then_some(self.view),
            has,
        };
        self.send_ordered(&hello, false);
    }

    /// Says hello with what this relay holds, after the entries that it has yet to send round.
    fn say_first_hello(&mut self, held: &Holdings) {
        self.flush();
        let mut images = Holdings::new();
        self.recent_images
            .iter()
            .for_each(|&(_, origin, n)| holdings::note(&mut images, origin, n));
        let has = holdings::lacking(held, &images);
        let ranges: usize = has.values().map(|numbers| numbers.ranges().count()).sum();
        self.say_hello((ranges <= MAX_RANGES_LISTED && !self.is_edge).then_some(has));
    }

    /// The store was replaced, and this relay has a new origin.
    pub fn start_over(&mut self, origin: Origin) {
        if let Some(hello) = &mut self.hello {
            (hello.0, self.settling) = (origin, SETTLING_TICKS);
        }
        self.forget_questions();
        self.expect_progress();
        // The others hear how it is doing once it knows what it lacks.
        self.report = Report { is_current: false, is_serving: false, ..Report::default() };
        for peer in self.peers.values_mut() {
            (peer.stored, peer.confirming, peer.waited) = Default::default();
            (peer.is_introduced, peer.is_drained, peer.worth_asking) = (peer.is_edge, false, true);
        }
    }

    /// Returns whether an entry is too large for the ring.
    pub fn note_if_pulled(&mut self, entry: &Entry) -> bool {
        let is_pulled = entry.blob.as_ref().is_some_and(|image| image.len() > RING_IMAGE_BYTES);
        if is_pulled {
            let images = &mut self.recent_images;
            images.push_back((self.ticks, entry.origin, entry.number));
            images.drain(..images.len().saturating_sub(MAX_RECENT_IMAGES));
        }
        is_pulled
    }

    pub fn share(&mut self, entry: Entry, revoked: Revocations) {
        if self.note_if_pulled(&entry) {
            self.remind(entry.origin, entry.number);
        } else if !self.peers.is_empty() {
            self.unshared.push(entry);
            self.unshared_revocations.extend(revoked);
        }
    }

    fn remind(&mut self, origin: Origin, through: u64) {
        let everyone = self.peers.keys().copied().collect();
        self.send_live(everyone, &PeerMessage::Reminder { origin, through, overdue: None });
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
        let revocations = std::mem::take(&mut self.unshared_revocations);
        while let Some(entry) = unshared.next() {
            size += entry.size();
            entries.push(entry);
            if unshared.peek().is_none_or(|next| size + next.size() > RING_MESSAGE_BYTES) {
                let entries: Vec<Entry> = std::mem::take(&mut entries);
                let mut revoked = revocations.clone();
                revoked.retain(|board, _| entries.iter().any(|entry| entry.board == *board));
                self.send_ordered(&PeerMessage::Entries { entries, revoked: Some(revoked) }, false);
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
        self.cluster.settling = SETTLING_TICKS;
        self.review_standing();
    }

    /// Says that this relay's page was loaded from an address, so that the others will take it in.
    pub fn note_alias(&mut self, url: &str) {
        let aliases = &mut self.cluster.aliases;
        if aliases.len() < MAX_ALIASES && url.len() <= 300 && !aliases.iter().any(|a| a == url) {
            aliases.push(url.to_owned());
            self.cluster.say_hello(None);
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

    /// The other keepers that don't count as copies just now, each with the cause.
    pub fn warnings(&self) -> Vec<String> {
        self.cluster.warnings()
    }

    pub fn is_edge_member(&self, member: MemberId) -> bool {
        self.cluster.peers.get(&member).is_some_and(|peer| peer.is_edge)
    }

    /// The ring has changed. `others` are its members apart from this relay.
    pub fn handle_view(&mut self, view: ViewName, others: &[MemberId]) {
        let cluster = &mut self.cluster;
        cluster.view = view;
        cluster.peers.retain(|member, _| others.contains(member));
        if others.iter().any(|member| !cluster.peers.contains_key(member)) {
            cluster.forget_questions();
            cluster.expect_progress();
        }
        for &member in others {
            cluster.peers.entry(member).or_default().worth_asking = true;
        }
        cluster.presence.clear();
        cluster.interest.forget_others();
        self.introduce();
        self.choose_upstream();
        self.pull();
        self.report_saved();
        self.review_standing();
    }

    fn leaves_entries_to_keepers(&self) -> bool {
        self.is_edge() && self.cluster.writable_keepers() > 0
    }

    /// Tells the ring all that the others keep about this relay.
    pub(super) fn introduce(&mut self) {
        self.cluster.overflowed = false;
        self.cluster.say_first_hello(&self.ledger.holdings);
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
        let is_live = matches!(message, PeerMessage::Live { .. });
        match (message, from.filter(|from| self.cluster.peers.contains_key(from))) {
            (PeerMessage::Claim { board, cell, claim }, _) => self.settle_claim(board, cell, claim),
            (PeerMessage::Watching { changes }, None) if from.is_none() => {
                self.handle_watching(interest::THIS_RELAY, changes);
            }
            (PeerMessage::Entries { entries, revoked }, _) if from.is_some() => {
                self.handle_entries(entries, revoked.unwrap_or_default());
            }
            (message, Some(from)) => self.handle_from_member(from, message),
            (_, None) => {}
        }
        if !is_live {
            self.review_standing();
        }
    }

    fn handle_entries(&mut self, entries: Vec<Entry>, revoked: Revocations) {
        let mut sent = Holdings::new();
        for entry in &entries {
            holdings::note(&mut sent, entry.origin, entry.number);
            if let Some(edge) = &mut self.edge {
                edge.note_time(entry.board, entry.time);
            }
        }
        // An edge hears of others' edits from its keeper, as long as one can take them.
        if !self.leaves_entries_to_keepers() && !self.apply_remote(entries, revoked) {
            self.cluster.learn_of(&sent, &self.ledger.holdings);
            self.cluster.peers.values_mut().for_each(|peer| peer.worth_asking = true);
        }
    }

    fn handle_from_member(&mut self, from: MemberId, message: PeerMessage) {
        let peer = self.cluster.peers.get_mut(&from).expect("the caller checked");
        match message {
            PeerMessage::Hello {
                origin,
                public_url,
                mut aliases,
                writable,
                name,
                is_edge,
                report,
                has,
                view,
            } => {
                let has_started_over = peer.origin.is_some_and(|earlier| earlier != origin);
                if has_started_over {
                    let supplier = peer.supplier.started_over();
                    *peer = Peer { supplier, worth_asking: true, ..Peer::default() };
                }
                (peer.origin, peer.public_url) = (Some(origin), public_url.clone());
                (peer.name, peer.is_edge) = (name, is_edge);
                peer.report = Report { can_write: writable, ..report.unwrap_or_default() };
                peer.is_introduced |= is_edge || view == Some(self.cluster.view);
                if peer.is_introduced && peer.is_sound_keeper() {
                    self.cluster.settling = 0;
                }
                self.cluster.learn_of(&has.unwrap_or_default(), &self.ledger.holdings);
                if has_started_over {
                    self.cluster.say_first_hello(&self.ledger.holdings);
                }
                let met = &mut self.cluster.urls_met;
                aliases.extend(public_url);
                met.retain(|url| !aliases.contains(url));
                met.extend(aliases);
                met.drain(..met.len().saturating_sub(MAX_URLS_MET));
                self.choose_upstream();
                self.pull();
                self.report_saved();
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
            PeerMessage::Reminder { origin, through, overdue } => {
                let all = Holdings::from([(origin, vec![(1, through.saturating_add(1))].into())]);
                if !holdings::lacking(&all, &self.ledger.holdings).is_empty() {
                    (peer.worth_asking, peer.has_reminded) = (true, true);
                }
                if overdue == Some(true) {
                    self.cluster.learn_of(&all, &self.ledger.holdings);
                }
                self.send_receipt(from, origin);
                self.pull();
            }
            PeerMessage::Want { have, round } => self.handle_want(from, have, round),
            PeerMessage::Supply { entries, covered, more, round, revoked } => {
                self.handle_supply(
                    from,
                    entries,
                    revoked.unwrap_or_default(),
                    covered,
                    more,
                    round,
                );
            }
            PeerMessage::Supplying => self.cluster.handle_supplying(from),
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
        let cluster = &mut self.cluster;
        cluster.ticks += 1;
        cluster.settling = cluster.settling.saturating_sub(1);
        cluster.recent_images.retain(|&(since, ..)| cluster.ticks - since < IMAGE_TICKS);
        if cluster.overflowed && cluster.ordered.is_empty() {
            self.introduce();
        }
        // One that was made since the last tick may have had no time at all.
        let waiting = self.unsaved.iter().filter(|unsaved| self.ticks - unsaved.since > 1);
        if let Some(entry) = waiting.map(|unsaved| unsaved.entry).max() {
            self.cluster.remind(self.origin, entry);
        }
        let oldest_unsaved = self.unsaved.first().map_or(u64::MAX, |unsaved| unsaved.entry);
        let first = if self.is_edge() { oldest_unsaved } else { 1 };
        self.cluster.tick_receipts(self.origin, first, self.entries_made);
        self.tick_catch_up();
        self.report_saved();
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
