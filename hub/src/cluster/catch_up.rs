//! Fetches the entries that this relay missed, from one other relay at a time.
//!
//! The asker says what it has, which is a range for each origin, and gets what it lacks. So the cost
//! follows what was missed, not the size of the boards. What is known to be missing is listed here,
//! and `standing` decides what follows from that.

use super::{Cluster, MemberId, Outgoing, Peer, PeerMessage};
use crate::records::Revocations;
use crate::{Entry, Holdings, Hub, Origin, Store, Stored, TICK_MS, holdings};
use protocol::wire;
use std::ops::ControlFlow;

/// A supply is read on the thread that serves everyone, so it is kept short.
const SUPPLY_BYTES: usize = 512 * 1024;
/// Counted from the last word that a supply is on its way.
const ANSWER_TICKS: u64 = 3000 / TICK_MS;
/// A relay asks one of the others this often with no cause, in case one slipped by.
const ROUTINE_TICKS: u64 = 3000 / TICK_MS;
/// After this long with no progress, what is missing counts as out of reach.
const STALL_TICKS: u64 = 10_000 / TICK_MS;

#[derive(Default)]
pub struct CatchUp {
    asking: Option<MemberId>,
    asked_at: u64,
    last_asked: MemberId,
    /// The routine has its own clock and turn, or a relay that keeps reminding us would starve it.
    routine: (u64, MemberId),
    /// How many times we have asked, and how many times we had when `missing` last grew.
    rounds: u64,
    round_of_news: u64,
    /// Entries that another keeper is known to have had, and that we lack.
    missing: Holdings,
    /// The ticks for which something has been awaited, and nothing has come.
    idle: u64,
}

/// Our side of another relay's catching up.
#[derive(Default)]
pub struct Supplier {
    want: Option<Want>,
    /// Set while a supply is on its way, with its first entry.
    sending: Option<Option<(Origin, u64)>>,
    last_failed: bool,
}

struct Want {
    have: Holdings,
    round: Option<u64>,
    /// The batch that must be durable first.
    batch: u64,
}

impl Supplier {
    /// The backbone ends a transfer that stops moving, so one that is on its way is moving.
    pub fn is_making_progress(&self) -> bool {
        matches!(self.sending, Some(Some(_))) && !self.last_failed
    }

    /// Forgets what was asked by a relay that has started over, or of a store that has gone.
    pub fn started_over(&self) -> Self {
        Self { sending: self.sending, ..Self::default() }
    }
}

impl Cluster {
    pub fn lacks_entries(&self) -> bool {
        !self.catch_up.missing.is_empty()
    }

    /// Whether what is missing can be expected to come.
    pub fn can_catch_up(&self) -> bool {
        let can_supply = |peer: &Peer| peer.is_keeper() && !peer.report.is_damaged;
        !self.has_stalled() && self.peers.values().any(can_supply)
    }

    /// Whether a relay has joined, and has yet to say what it has.
    pub fn has_stranger(&self) -> bool {
        self.peers.values().any(|peer| !peer.is_introduced)
    }

    pub fn has_stalled(&self) -> bool {
        self.catch_up.idle >= STALL_TICKS
    }

    /// After this, no answer to an earlier question counts as the whole of what is missing.
    pub(super) fn forget_questions(&mut self) {
        (self.catch_up.round_of_news, self.catch_up.asking) = (self.catch_up.rounds, None);
    }

    /// Gives a relay that has just joined its full time to be heard from.
    pub(super) fn expect_progress(&mut self) {
        self.catch_up.idle = 0;
    }

    /// Notes that another keeper has these entries, of which we have `held`.
    pub(super) fn learn_of(&mut self, entries: &Holdings, held: &Holdings) {
        let news = holdings::lacking(&holdings::lacking(entries, held), &self.catch_up.missing);
        if news.is_empty() || self.is_edge || !self.has_keeper() {
            return;
        }
        for (origin, numbers) in news {
            let missing = self.catch_up.missing.entry(origin).or_default();
            numbers.ranges().for_each(|range| missing.insert(range));
        }
        self.catch_up.round_of_news = self.catch_up.rounds;
        for peer in self.peers.values_mut() {
            (peer.is_drained, peer.worth_asking) = (false, true);
        }
    }

    /// Forgets the missing entries that have come, and those that no keeper in reach has any more.
    pub fn strike_off_missing(&mut self, held: &Holdings) {
        let mut keepers = self.peers.values().filter(|peer| !peer.is_edge);
        if self.has_keeper() && keepers.all(|peer| peer.is_drained) {
            self.catch_up.missing.clear();
        } else if self.lacks_entries() {
            self.catch_up.missing = holdings::lacking(&self.catch_up.missing, held);
        }
    }

    pub(super) fn handle_supplying(&mut self, from: MemberId) {
        if self.catch_up.asking == Some(from) {
            (self.catch_up.asked_at, self.catch_up.idle) = (self.ticks, 0);
        }
    }

    fn next_in_turn(&self, after: MemberId, eligible: impl Fn(&Peer) -> bool) -> Option<MemberId> {
        let peers = self.peers.iter().filter(|(_, peer)| eligible(peer));
        peers
            .map(|(&member, _)| member)
            .min_by_key(|member| member.wrapping_sub(after.wrapping_add(1)))
    }
}

impl<S: Store> Hub<S> {
    pub(super) fn tick_catch_up(&mut self) {
        let waits_for_own_disk = self.has_pulled_enough() && self.trouble.is_none();
        let cluster = &mut self.cluster;
        let awaits = cluster.lacks_entries() || cluster.has_stranger();
        cluster.catch_up.idle =
            if awaits { cluster.catch_up.idle + u64::from(!waits_for_own_disk) } else { 0 };

        let waited = cluster.ticks - cluster.catch_up.asked_at;
        let mut to_ask = cluster.catch_up.asking.take_if(|_| waited >= ANSWER_TICKS);
        let (at, after) = cluster.catch_up.routine;
        if to_ask.is_none() && cluster.ticks - at >= ROUTINE_TICKS {
            to_ask = cluster.next_in_turn(after, |_| true);
            cluster.catch_up.routine = (cluster.ticks, to_ask.unwrap_or(after));
        }
        if let Some(member) = to_ask {
            cluster.peers.entry(member).and_modify(|peer| peer.worth_asking = true);
        }

        let supplied = cluster.peers.iter().filter(|(_, peer)| peer.supplier.is_making_progress());
        cluster.send_live(supplied.map(|(&member, _)| member).collect(), &PeerMessage::Supplying);
        self.pull();
    }

    /// Catching up takes a small share of what may wait for the disk, and leaves the rest to edits.
    fn has_pulled_enough(&self) -> bool {
        self.ledger.backlog() > self.limits.backlog_bytes / 12
    }

    pub(crate) fn pull(&mut self) {
        let cluster = &mut self.cluster;
        let can_answer = |peer: &Peer| !peer.report.is_damaged;
        cluster
            .catch_up
            .asking
            .take_if(|member| !cluster.peers.get(member).is_some_and(can_answer));
        if cluster.catch_up.asking.is_some() || self.has_pulled_enough() {
            return;
        }
        // An edge takes in other edges' entries only where no keeper can, and only if it is staying.
        if self.leaves_entries_to_keepers() || self.edge.as_ref().is_some_and(|e| e.is_stopping()) {
            return;
        }
        let cluster = &mut self.cluster;
        let eligible = |peer: &Peer| {
            peer.worth_asking && can_answer(peer) && (peer.is_edge || !cluster.is_edge)
        };
        let Some(member) = cluster.next_in_turn(cluster.catch_up.last_asked, eligible) else {
            return;
        };
        cluster.peers.entry(member).and_modify(|peer| peer.worth_asking = false);
        let catch_up = &mut cluster.catch_up;
        (catch_up.asking, catch_up.last_asked) = (Some(member), member);
        (catch_up.asked_at, catch_up.rounds) = (cluster.ticks, catch_up.rounds + 1);
        let (have, round) = (self.ledger.holdings.clone(), Some(catch_up.rounds));
        cluster.transfer(member, &PeerMessage::Want { have, round });
    }

    pub(super) fn handle_want(&mut self, from: MemberId, have: Holdings, round: Option<u64>) {
        let peer = self.cluster.peers.get_mut(&from).expect("the caller checked");
        if self.edge.as_ref().is_some_and(|edge| edge.can_count_on_peers(self.now)) {
            peer.retains = have.clone();
        }
        peer.supplier.want = Some(Want { have, round, batch: self.ledger.latest_batch() });
        self.supply();
    }

    /// Answers those who asked, once all that we had when they asked can be read from the disk.
    pub(crate) fn supply(&mut self) {
        let durable = self.ledger.durable_batch();
        let at_once = self.trouble.is_some() || self.is_edge();
        let mut due = Vec::new();
        for (&member, Peer { supplier, .. }) in &mut self.cluster.peers {
            let is_free = supplier.sending.is_none() && self.damage.is_none();
            let want = supplier.want.take_if(|want| is_free && (want.batch <= durable || at_once));
            due.extend(want.map(|want| (member, want)));
        }
        for (to, Want { have, round, .. }) in due {
            // If our disk can't be read, the asker times out and turns to another relay.
            let Ok((entries, covered, more)) = self.entries_missing_from(&have, at_once) else {
                continue;
            };
            let Ok(revoked) = self.revocations(entries.iter().map(|entry| entry.board)) else {
                continue;
            };
            let first = entries.first().map(|entry| (entry.origin, entry.number));
            self.cluster.peers.entry(to).and_modify(|peer| peer.supplier.sending = Some(first));
            let revoked = Some(revoked);
            let bytes =
                wire::encode(&PeerMessage::Supply { entries, covered, more, round, revoked });
            self.cluster.direct.push_back(Outgoing::Supply { to, bytes });
        }
    }

    /// Says how an [`Outgoing::Supply`] ended.
    pub fn handle_supply_sent(&mut self, to: MemberId, succeeded: bool) {
        let Some(peer) = self.cluster.peers.get_mut(&to) else { return };
        peer.supplier.last_failed = !succeeded;
        if let Some((origin, number)) = peer.supplier.sending.take().flatten().filter(|_| succeeded)
        {
            // It asked again before this arrived, and would get the same entries twice.
            peer.supplier.want.take_if(|want| !holdings::has(&want.have, origin, number));
        }
        self.supply();
    }

    /// Gives entries, the numbers that they and the erased ones cover, and whether there are more.
    fn entries_missing_from(
        &self,
        have: &Holdings,
        from_memory_too: bool,
    ) -> Stored<(Vec<Entry>, Holdings, bool)> {
        let (mut entries, mut covered, mut size) = (Vec::new(), Holdings::new(), 0);
        let unwritten = self.ledger.unwritten_entries().filter(|_| from_memory_too);
        for entry in unwritten.filter(|entry| !holdings::has(have, entry.origin, entry.number)) {
            if size >= SUPPLY_BYTES {
                return Ok((entries, covered, true));
            }
            size += entry.size();
            entries.push(entry.clone());
        }
        for (origin, numbers) in holdings::lacking(&self.ledger.durable, have) {
            for mut gap in numbers.ranges() {
                if size >= SUPPLY_BYTES {
                    return Ok((entries, covered, true));
                }
                self.ledger.store.entries(origin, gap.clone(), &mut |entry| {
                    size += entry.size();
                    let next = entry.number + 1;
                    entries.push(entry);
                    if size < SUPPLY_BYTES {
                        return ControlFlow::Continue(());
                    }
                    gap.end = next;
                    ControlFlow::Break(())
                })?;
                covered.entry(origin).or_default().insert(gap);
            }
        }
        Ok((entries, covered, size >= SUPPLY_BYTES))
    }

    pub(super) fn handle_supply(
        &mut self,
        from: MemberId,
        entries: Vec<Entry>,
        revoked: Revocations,
        covered: Holdings,
        more: bool,
        round: Option<u64>,
    ) {
        self.counters.caught_up_entries += entries.len() as u64;
        let brings_any = !entries.is_empty();
        let all_applied = self.apply_remote(entries, revoked);
        if all_applied {
            for (origin, numbers) in covered {
                numbers.ranges().for_each(|range| self.ledger.note_held(origin, range));
            }
        }
        let catch_up = &mut self.cluster.catch_up;
        catch_up.asking.take_if(|member| *member == from);
        if brings_any && all_applied {
            catch_up.idle = 0;
        }
        let is_up_to_date = round.is_none_or(|round| round > catch_up.round_of_news);
        let is_all = !more && all_applied && is_up_to_date;
        let peer = self.cluster.peers.get_mut(&from).expect("the caller checked");
        peer.worth_asking |= !is_all;
        if is_all {
            (peer.is_drained, peer.is_introduced, peer.has_reminded) = (true, true, false);
        }
        if all_applied {
            self.pull();
        }
    }
}
