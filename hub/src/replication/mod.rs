//! Brings every relay's entries to every keeper.
//!
//! New entries arrive by broadcast. This part takes them in, fetches what the relay missed, supplies
//! what others missed, and exchanges receipts. Merging doesn't depend on order, so a relay that is cut
//! off keeps working. It leaves the merging, and what counts as saved or current, to `boards`.

mod catch_up;
mod hand_over;
mod supplier;
mod supply;

use crate::boards::{Boards, Progress};
use crate::cluster::{Cluster, Peer, Peers};
use crate::context::Context;
use crate::holdings::{self, Holdings, Origin};
use crate::messages::PeerMessage;
use crate::records::{Exclusions, changes_exclusions};
use crate::store::{Batch, Entry, Store};
use crate::time::Now;
use catch_up::{CatchUp, Supplied};
use hand_over::HandOver;
use protocol::ring::MemberId;
use std::collections::BTreeMap;
use supplier::{Supplier, Want};

/// The latest ranges are those that anyone is waiting for.
const MAX_RANGES_IN_RECEIPT: usize = 256;

#[derive(Default)]
pub struct Replication {
    catch_up: CatchUp,
    /// One for each relay in the view that has asked for entries.
    suppliers: BTreeMap<MemberId, Supplier>,
    /// Set once this edge has begun to stop.
    hand_over: Option<HandOver>,
}

impl Replication {
    /// Brings what is known to be missing up to date, and says how fetching it is going.
    pub fn progress(&mut self, peers: &Peers, held: &Holdings) -> Progress {
        self.catch_up.update_missing(peers, held);
        Progress {
            lacks_entries: self.catch_up.lacks_entries(),
            has_stalled: self.catch_up.has_stalled(),
        }
    }

    /// Whether another relay awaits a receipt for something that has yet to come.
    pub fn has_been_reminded(&self) -> bool {
        self.catch_up.has_been_reminded()
    }

    pub fn begin_hand_over(&mut self, now: Now) {
        self.hand_over.get_or_insert_with(|| HandOver::new(now));
    }

    /// Whether another edge will still have an entry once this one has stopped.
    pub fn is_handed_over(&self, entry: &Entry) -> bool {
        self.hand_over.as_ref().is_some_and(|it| it.has_passed_on(entry))
    }

    /// Call it while `peers` are still those of the last view.
    pub fn handle_view(&mut self, peers: &Peers, others: &[MemberId]) {
        self.catch_up.handle_view(peers, others);
        self.suppliers.retain(|member, _| others.contains(member));
        if let Some(hand_over) = &mut self.hand_over {
            hand_over.forget(|member| !others.contains(&member));
        }
    }

    /// The store was replaced, and may hold less than it did.
    pub fn start_over(&mut self, cx: &mut Context, boards: &Boards<impl Store>) {
        self.catch_up.start_over(&cx.cluster.peers);
        self.pull(cx, boards);
    }

    /// Someone has come, gone, or said how they are doing.
    pub fn handle_peers_changed(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        boards.choose_upstream(cx);
        self.pull(cx, boards);
        boards.report_saved(cx);
    }

    /// Takes the messages that are about who has which entries.
    pub fn handle_peer(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        from: MemberId,
        message: PeerMessage,
    ) {
        match message {
            hello @ PeerMessage::Hello { .. } => self.handle_hello(cx, boards, from, hello),
            PeerMessage::Entries { entries, revoked, removed } => {
                self.handle_entries(cx, boards, entries, Exclusions { revoked, removed });
            }
            PeerMessage::Receipt { origin, stored } if origin == boards.journal.origin => {
                let peer = cx.cluster.peers.get_mut(from);
                stored.ranges().for_each(|range| peer.stored.insert(range));
                boards.report_saved(cx);
            }
            PeerMessage::Reminder { origin, through, overdue } => {
                let all = Holdings::from([(origin, vec![(1, through.range().end)].into())]);
                if !holdings::lacking(&all, boards.holdings()).is_empty() {
                    self.catch_up.handle_reminder(from);
                }
                if overdue == Some(true) {
                    self.learn_of(cx, boards, &all);
                }
                send_receipt(&mut cx.cluster, from, origin, &boards.ledger.durable);
                self.pull(cx, boards);
            }
            PeerMessage::Leaving => {
                self.catch_up.ask_again([from]);
                self.pull(cx, boards);
            }
            PeerMessage::Want { have, round } => {
                if let Some(hand_over) = &mut self.hand_over
                    && cx.cluster.is_edge(from)
                {
                    hand_over.note(cx.now, from, &have);
                }
                let want = Want { have, round, batch: boards.ledger.latest_batch() };
                self.suppliers.entry(from).or_default().want = Some(want);
                self.supply(cx, boards);
            }
            PeerMessage::Supplying => self.catch_up.handle_supplying(cx.now, from),
            PeerMessage::Supply { entries, covered, more, round, revoked, removed } => {
                cx.stats.caught_up_entries += entries.len() as u64;
                let has_any = !entries.is_empty();
                let applied = take_in(cx, boards, entries, Exclusions { revoked, removed });
                let supplied =
                    Supplied { round, brought_any: has_any && applied, is_all: applied && !more };
                self.catch_up.handle_answer(&mut cx.cluster.peers, from, supplied);
                if applied {
                    for (origin, numbers) in holdings::ranges(&covered) {
                        boards.ledger.note_held(origin, numbers);
                    }
                    self.pull(cx, boards);
                }
            }
            _ => {}
        }
    }

    fn handle_hello(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        from: MemberId,
        hello: PeerMessage,
    ) {
        let Some(greeting) = cx.cluster.handle_hello(from, hello) else { return };
        if greeting.has_started_over {
            self.catch_up.forget(from);
            self.suppliers.entry(from).and_modify(Supplier::forget_want);
            if let Some(hand_over) = &mut self.hand_over {
                hand_over.forget(|member| member == from);
            }
            cx.cluster.introduce(boards.holdings());
        }
        self.learn_of(cx, boards, &greeting.has);
        self.handle_peers_changed(cx, boards);
    }

    fn handle_entries(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        entries: Vec<Entry>,
        exclusions: Exclusions,
    ) {
        let mut sent = Holdings::new();
        for entry in &entries {
            holdings::note(&mut sent, entry.origin, entry.number);
            boards.note_time(entry.board, entry.time);
        }
        if !leaves_entries_to_keepers(cx, boards) && !take_in(cx, boards, entries, exclusions) {
            self.learn_of(cx, boards, &sent);
            self.catch_up.ask_again(cx.cluster.peers.those(|_| true));
        }
    }

    /// Notes that another relay has these entries. A keeper is behind until it has them too.
    fn learn_of(&mut self, cx: &Context, boards: &Boards<impl Store>, entries: &Holdings) {
        if !boards.is_edge() {
            self.catch_up.learn_of(&cx.cluster.peers, entries, boards.holdings());
        }
    }

    pub fn handle_durable(&mut self, cx: &mut Context, boards: &Boards<impl Store>, batch: &Batch) {
        let origins = cx.cluster.peers.0.iter().filter_map(|(&id, peer)| Some((id, peer.origin?)));
        let in_batch = Vec::from_iter(origins.filter(|(_, it)| batch.holdings.contains_key(it)));
        for (to, origin) in in_batch {
            send_receipt(&mut cx.cluster, to, origin, &boards.ledger.durable);
        }
        self.supply(cx, boards);
        self.pull(cx, boards);
    }

    pub fn handle_supply_sent(
        &mut self,
        cx: &mut Context,
        boards: &Boards<impl Store>,
        to: MemberId,
        succeeded: bool,
    ) {
        if let Some(supplier) = self.suppliers.get_mut(&to) {
            supplier.end(succeeded);
            self.supply(cx, boards);
        }
    }

    fn pull(&mut self, cx: &mut Context, boards: &Boards<impl Store>) {
        // An edge takes in other edges' entries only where no keeper can, and only if it is staying.
        let is_stopping = self.hand_over.is_some();
        if !(has_pulled_enough(cx, boards) || leaves_entries_to_keepers(cx, boards) || is_stopping)
        {
            let eligible = |peer: &Peer| peer.is_edge || !boards.is_edge();
            self.catch_up.ask(cx.now, &mut cx.cluster, boards.holdings(), eligible);
        }
    }

    /// Answers those who asked, once all that we had when they asked can be read from the disk. A relay
    /// that has no disk, or can't write to it, answers from memory at once. Damage is never copied.
    pub fn supply(&mut self, cx: &mut Context, boards: &Boards<impl Store>) {
        if boards.damage().is_some() {
            return;
        }
        let from_memory = boards.trouble().is_some() || boards.is_edge();
        let is_readable = |batch| from_memory || batch <= boards.ledger.durable_batch();
        for (&to, supplier) in &mut self.suppliers {
            // If our disk can't be read, the asker times out and turns to another relay.
            if let Some(want) = supplier.take_due(is_readable)
                && let Ok((first, supply)) = supply::answer(&boards.ledger, want, from_memory)
            {
                supplier.begin(first);
                cx.cluster.queue.supply(to, &supply);
            }
        }
    }

    pub fn tick(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>) {
        let supplied = self.suppliers.iter().filter(|(_, it)| it.is_making_progress());
        let supplied = Vec::from_iter(supplied.map(|(&member, _)| member));
        cx.cluster.queue.send_live(supplied.clone(), &PeerMessage::Supplying);

        let journal = &boards.journal;
        if let Some(entry) = journal.last_delayed(cx.now) {
            cx.cluster.remind(entry);
        }
        // An edge has only its unsaved entries, so its word on the rest makes nobody behind.
        let oldest_unsaved = journal.unsaved.first().map_or(u64::MAX, |it| it.entry.0);
        let awaited = if boards.is_edge() { oldest_unsaved } else { 1 }..=journal.entries_made;
        let Cluster { peers, queue, .. } = &mut cx.cluster;
        peers.tick_receipts(queue, journal.origin, awaited, !boards.is_edge(), &supplied);

        let waits_for_own_disk = has_pulled_enough(cx, boards) && boards.trouble().is_none();
        self.catch_up.tick(cx.now, &cx.cluster.peers, waits_for_own_disk);
        self.handle_peers_changed(cx, boards);
        if self.hand_over.is_some() {
            cx.cluster.send_to_all(&PeerMessage::Leaving);
        }
    }
}

/// Takes in another relay's entries, after whatever shuts someone out. Returns false if some must
/// come again later.
fn take_in(
    cx: &mut Context,
    boards: &mut Boards<impl Store>,
    entries: Vec<Entry>,
    exclusions: Exclusions,
) -> bool {
    let excludes = |entry: &Entry| entry.patches.iter().any(changes_exclusions);
    let (excluding, rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(excludes);
    excluding.into_iter().all(|entry| boards.apply_remote(cx, entry))
        && boards.adopt_exclusions(cx, exclusions).is_ok()
        && rest.into_iter().all(|entry| boards.apply_remote(cx, entry))
}

/// An edge hears of others' edits from its keeper, as long as one can take them.
fn leaves_entries_to_keepers(cx: &Context, boards: &Boards<impl Store>) -> bool {
    boards.is_edge() && cx.cluster.peers.has_writable_keeper()
}

/// Catching up takes a small share of what may wait for the disk, and leaves the rest to edits.
fn has_pulled_enough(cx: &Context, boards: &Boards<impl Store>) -> bool {
    boards.backlog() > cx.limits.backlog_bytes / 12
}

/// Tells a relay which of the entries of an origin are on this disk.
fn send_receipt(cluster: &mut Cluster, to: MemberId, origin: Origin, durable: &Holdings) {
    if let Some(stored) = durable.get(&origin) {
        let mut ranges: Vec<(u64, u64)> = stored.clone().into();
        ranges.drain(..ranges.len().saturating_sub(MAX_RANGES_IN_RECEIPT));
        cluster.queue.send_live(vec![to], &PeerMessage::Receipt { origin, stored: ranges.into() });
    }
}
