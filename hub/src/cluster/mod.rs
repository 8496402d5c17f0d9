//! The other relays: who they are, how they are doing, what they watch, and what waits to go to them.
//!
//! This part knows which of them have this relay's entries, but fetches and applies none:
//! `replication` does.

mod interest;
mod peers;
mod queue;
mod sharing;

pub use peers::{Peer, Peers};

use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::messages::lesson::LessonMessage;
use crate::messages::{PeerMessage, Presence, Report};
use crate::records::BoardExclusions;
use crate::store::Entry;
use crate::time::{Now, TICK_MS};
use crate::transport::ViewName;
use interest::Interest;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use protocol::ring::{MemberId, Order};
use protocol::session::Claim;
use queue::SendQueue;
use sharing::Sharing;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// A relay that has just started gives the others this long to show up before it trusts its data.
const SETTLING_TICKS: u64 = 2000 / TICK_MS;
/// So many ranges of entries fit a hello.
const MAX_RANGES_LISTED: usize = 4000;
const MAX_ALIASES: usize = 16;
const MAX_URL_BYTES: usize = 300;
const MAX_URLS_MET: usize = 1024;

/// What this relay says of itself in its hello.
#[derive(Default)]
struct Identity {
    origin: Origin,
    is_edge: bool,
    name: String,
    public_url: Option<String>,
    /// The other addresses that its pages have been loaded from.
    aliases: Vec<String>,
    report: Report,
}

/// What another relay's hello says of its entries.
pub struct Greeting {
    pub has: Holdings,
    /// Its store was replaced since its last hello.
    pub has_started_over: bool,
}

#[derive(Default)]
pub struct Cluster {
    me: Identity,
    /// Whether the relay belongs to a cluster, even if nobody else is in reach.
    is_joined: bool,
    /// The ticks that the others still have to show up in, unless a sound keeper has.
    settling: u64,
    view: ViewName,
    /// The latest last.
    urls_met: VecDeque<String>,
    /// The other relays' shares of each board's roster.
    presence: BTreeMap<BoardId, BTreeMap<MemberId, Presence>>,
    pub(crate) peers: Peers,
    pub(crate) interest: Interest,
    pub(crate) sharing: Sharing,
    pub(crate) queue: SendQueue,
}

/// What a driver may ask.
impl Cluster {
    pub fn is_joined(&self) -> bool {
        self.is_joined
    }

    pub fn is_alone(&self) -> bool {
        self.peers.0.is_empty()
    }

    pub fn is_edge(&self, member: MemberId) -> bool {
        self.peers.is(member, |peer| peer.is_edge)
    }

    /// The public URLs of the other relays, also of those that have gone: their pages come here.
    pub fn urls_met(&self) -> impl Iterator<Item = &str> {
        self.urls_met.iter().map(String::as_str)
    }

    /// The other keepers that don't count as copies just now, each with the cause.
    pub fn warnings(&self) -> Vec<String> {
        self.peers.warnings()
    }
}

impl Cluster {
    pub(crate) fn new(origin: Origin, is_edge: bool) -> Self {
        Self { me: Identity { origin, is_edge, ..Identity::default() }, ..Self::default() }
    }

    pub(crate) fn join(&mut self, name: String, public_url: Option<String>) {
        (self.me.name, self.me.public_url) = (name, public_url);
        (self.is_joined, self.settling) = (true, SETTLING_TICKS);
    }

    /// The store was replaced, and this relay has a new origin.
    pub(crate) fn start_over(&mut self, origin: Origin) {
        self.me.origin = origin;
        self.settling = if self.is_joined { SETTLING_TICKS } else { 0 };
        // The others hear how it is doing once it knows what it lacks.
        self.me.report = Report { is_current: false, is_serving: false, ..Report::default() };
        for peer in self.peers.0.values_mut() {
            (peer.stored, peer.confirming, peer.waited) = Default::default();
            peer.is_introduced = peer.is_edge;
        }
    }

    /// Whether the others have had time to show up.
    pub(crate) fn is_settled(&self) -> bool {
        self.settling == 0
    }

    pub(crate) fn set_report(&mut self, report: Report) {
        if std::mem::replace(&mut self.me.report, report) != report {
            self.say_hello(None);
        }
    }

    pub(crate) fn add_alias(&mut self, url: &str) {
        let aliases = &mut self.me.aliases;
        let fits = aliases.len() < MAX_ALIASES && url.len() <= MAX_URL_BYTES;
        if fits && !aliases.iter().any(|alias| alias == url) {
            aliases.push(url.to_owned());
            self.say_hello(None);
        }
    }

    fn say_hello(&mut self, has: Option<Holdings>) {
        let Identity { origin, is_edge, report, .. } = self.me;
        let hello = PeerMessage::Hello {
            origin,
            public_url: self.me.public_url.clone(),
            aliases: self.me.aliases.clone(),
            writable: report.can_write,
            name: self.me.name.clone(),
            is_edge,
            report: Some(report),
            view: has.is_some().then_some(self.view),
            has,
        };
        self.broadcast(&hello);
    }

    /// Says hello with what this relay holds, after the entries that it has yet to send.
    pub(crate) fn introduce(&mut self, held: &Holdings) {
        self.flush();
        let has = self.sharing.without_recent_images(held);
        let ranges = holdings::ranges(&has).count();
        self.say_hello((ranges <= MAX_RANGES_LISTED && !self.me.is_edge).then_some(has));
    }

    pub(crate) fn handle_view(&mut self, view: ViewName, others: &[MemberId]) {
        self.view = view;
        self.peers.0.retain(|member, _| others.contains(member));
        for &member in others {
            self.peers.0.entry(member).or_default();
        }
        self.presence.clear();
        self.interest.forget_watchers();
    }

    pub(crate) fn handle_hello(&mut self, from: MemberId, hello: PeerMessage) -> Option<Greeting> {
        let PeerMessage::Hello {
            origin,
            public_url,
            mut aliases,
            writable,
            name,
            is_edge,
            report,
            has,
            view,
        } = hello
        else {
            return None;
        };
        let peer = self.peers.get_mut(from);
        let has_started_over = peer.origin.is_some_and(|earlier| earlier != origin);
        if has_started_over {
            *peer = Peer::default();
        }
        (peer.origin, peer.public_url) = (Some(origin), public_url.clone());
        (peer.name, peer.is_edge) = (name, is_edge);
        peer.report = Report { can_write: writable, ..report.unwrap_or_default() };
        peer.is_introduced |= is_edge || view == Some(self.view);
        if peer.is_introduced && peer.is_sound_keeper() {
            self.settling = 0;
        }
        aliases.extend(public_url);
        self.urls_met.retain(|url| !aliases.contains(url));
        self.urls_met.extend(aliases);
        self.urls_met.drain(..self.urls_met.len().saturating_sub(MAX_URLS_MET));
        Some(Greeting { has: has.unwrap_or_default(), has_started_over })
    }

    /// `exclusions` are those of its board, or `None` if there is nobody to send it to.
    pub(crate) fn share(
        &mut self,
        now: Now,
        entry: Entry,
        exclusions: Option<Arc<BoardExclusions>>,
    ) {
        if self.sharing.note_if_large(now, &entry) {
            self.remind(entry.number);
        } else if let Some(exclusions) = exclusions {
            self.sharing.push(entry, exclusions);
        }
    }

    /// Asks everyone for a receipt for our entries up to this one.
    pub(crate) fn remind(&mut self, through: EntryNumber) {
        self.send_to_all(&PeerMessage::Reminder { origin: self.me.origin, through, overdue: None });
    }

    pub(crate) fn send_to_all(&mut self, message: &PeerMessage) {
        self.queue.send_live(self.peers.those(|_| true), message);
    }

    pub(crate) fn broadcast(&mut self, message: &PeerMessage) {
        if self.is_joined && !self.is_alone() {
            self.queue.broadcast(Order::Agreed, message);
        }
    }

    pub(crate) fn share_lesson(&mut self, message: LessonMessage) {
        self.broadcast(&PeerMessage::Lesson { message });
    }

    /// Returns whether the claim will come back, in the order in which every relay gets it.
    pub(crate) fn share_claim(&mut self, board: BoardId, cell: Cell, claim: &Claim) -> bool {
        // The edit that ends a drag must arrive before the claim is let go.
        self.flush();
        let message = PeerMessage::Claim { board, cell, claim: claim.clone() };
        !self.is_alone() && self.queue.broadcast(Order::Safe, &message)
    }

    pub(crate) fn set_watching(&mut self, board: BoardId, region: Region, watching: bool) {
        if !self.is_alone() {
            self.interest.changes.insert((board, region), watching);
        }
    }

    /// The other edge that has held a region longest.
    pub(crate) fn leader_of(&self, board: BoardId, region: Region) -> Option<MemberId> {
        let mut others = self.interest.watchers_of(board, region).iter().flatten().copied();
        others.find(|&member| self.is_edge(member))
    }

    /// The names of the relays that watch a region which this one does: edges first, and within
    /// each kind the longest-standing first.
    pub(crate) fn holders_of(&self, board: BoardId, region: Region) -> Vec<String> {
        let mut watchers = self.interest.watchers_of(board, region).to_vec();
        watchers.extend((!watchers.contains(&None)).then_some(None));
        let describe = |watcher: Option<_>| match watcher.and_then(|it| self.peers.0.get(&it)) {
            Some(peer) => (!peer.is_edge, peer.name.clone()),
            None => (!self.me.is_edge, self.me.name.clone()),
        };
        let mut holders = Vec::from_iter(watchers.into_iter().map(describe));
        holders.sort_by_key(|(is_keeper, _)| *is_keeper);
        holders.into_iter().map(|(_, name)| name).collect()
    }

    pub(crate) fn presence(&self, board: BoardId) -> impl Iterator<Item = &Presence> {
        self.presence.get(&board).into_iter().flat_map(BTreeMap::values)
    }

    pub(crate) fn handle_presence(&mut self, from: MemberId, board: BoardId, presence: Presence) {
        let shares = self.presence.entry(board).or_default();
        shares.insert(from, presence);
        shares.retain(|_, share| share.count > 0);
        if shares.is_empty() {
            self.presence.remove(&board);
        }
    }

    pub(crate) fn tick(&mut self, now: Now) {
        self.settling = self.settling.saturating_sub(1);
        self.sharing.tick(now);
    }

    /// Turns the entries and changes of interest that have gathered into as few broadcasts as will
    /// hold them.
    pub(crate) fn flush(&mut self) {
        self.sharing.flush(&mut self.queue);
        self.interest.flush(&mut self.queue);
    }
}
