//! Fetches the entries that this relay missed, from one other relay at a time.
//!
//! The asker says what it has, which is a range for each origin, and gets what it lacks. So the cost
//! follows what was missed, not the size of the boards. What is known to be missing is listed here,
//! and `boards` decides what follows from that.

use crate::cluster::{Cluster, Peer, Peers};
use crate::holdings::{self, Holdings};
use crate::messages::PeerMessage;
use crate::time::{Now, TICK_MS};
use protocol::ring::MemberId;
use std::collections::BTreeSet;

/// Counted from the last word that a supply is on its way.
const ANSWER_TICKS: u64 = 3000 / TICK_MS;
/// A relay asks one of the others this often with no cause, in case one slipped by.
const ROUTINE_TICKS: u64 = 3000 / TICK_MS;
/// After this long with no progress, what is missing counts as out of reach.
const STALL_TICKS: u64 = 10_000 / TICK_MS;

#[derive(Default)]
pub struct CatchUp {
    /// The relays that may have something that we lack, and those of them that have said so.
    worth_asking: BTreeSet<MemberId>,
    reminding: BTreeSet<MemberId>,
    /// Those that have said that they have no more for us, since we last learnt of anything missing.
    drained: BTreeSet<MemberId>,
    /// Whose answer is awaited, and since which tick.
    asking: Option<MemberId>,
    asked_at: u64,
    /// The id of the member that was asked last, so that each has its turn.
    last_asked: u64,
    /// The routine has its own clock and turn, or a relay that keeps reminding us would starve it.
    routine_at: u64,
    routine_last_asked: u64,
    /// How many times we have asked, and how many times we had when `missing` last grew.
    rounds: u64,
    round_of_news: u64,
    /// Entries that another keeper is known to have had, and that we lack.
    missing: Holdings,
    /// The ticks for which something has been awaited, and nothing has come.
    idle: u64,
}

impl CatchUp {
    pub fn lacks_entries(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn has_stalled(&self) -> bool {
        self.idle >= STALL_TICKS
    }

    pub fn has_been_reminded(&self) -> bool {
        !self.reminding.is_empty()
    }

    pub fn ask_again(&mut self, members: impl IntoIterator<Item = MemberId>) {
        self.worth_asking.extend(members);
    }

    /// Another relay awaits a receipt for entries that we lack.
    pub fn handle_reminder(&mut self, from: MemberId) {
        self.reminding.insert(from);
        self.ask_again([from]);
    }

    /// `peers` are those of the last view.
    pub fn handle_view(&mut self, peers: &Peers, others: &[MemberId]) {
        if others.iter().any(|&member| !peers.contains(member)) {
            self.restart();
        }
        self.worth_asking = others.iter().copied().collect();
        self.reminding.retain(|member| others.contains(member));
        self.drained.retain(|member| others.contains(member));
    }

    /// Another relay's store was replaced.
    pub fn forget(&mut self, member: MemberId) {
        self.reminding.remove(&member);
        self.drained.remove(&member);
        self.ask_again([member]);
    }

    /// This relay's store was replaced.
    pub fn start_over(&mut self, peers: &Peers) {
        self.restart();
        self.ask_everyone_afresh(peers);
    }

    fn ask_everyone_afresh(&mut self, peers: &Peers) {
        self.drained.clear();
        self.ask_again(peers.those(|_| true));
    }

    /// A relay has joined, or this one has started over. No answer to an earlier question now counts
    /// as the whole of what is missing, and the others have their full time to be heard from.
    fn restart(&mut self) {
        (self.round_of_news, self.asking, self.idle) = (self.rounds, None, 0);
    }

    /// Notes that another keeper has these entries, of which we have `held`.
    pub fn learn_of(&mut self, peers: &Peers, entries: &Holdings, held: &Holdings) {
        let news = holdings::lacking(&holdings::lacking(entries, held), &self.missing);
        if news.is_empty() || !peers.any(Peer::is_keeper) {
            return;
        }
        for (origin, numbers) in holdings::ranges(&news) {
            self.missing.entry(origin).or_default().insert(numbers);
        }
        self.round_of_news = self.rounds;
        self.ask_everyone_afresh(peers);
    }

    /// Forgets the missing entries that have come, and those that no keeper in reach has any more.
    pub fn update_missing(&mut self, peers: &Peers, held: &Holdings) {
        let may_have_more =
            |(member, peer): (_, &Peer)| !peer.is_edge && !self.drained.contains(member);
        if peers.any(Peer::is_keeper) && !peers.0.iter().any(may_have_more) {
            self.missing.clear();
        } else if self.lacks_entries() {
            self.missing = holdings::lacking(&self.missing, held);
        }
    }

    pub fn tick(&mut self, now: Now, peers: &Peers, waits_for_own_disk: bool) {
        let awaits = self.lacks_entries() || peers.has_stranger();
        self.idle = if awaits { self.idle + u64::from(!waits_for_own_disk) } else { 0 };

        let mut to_ask = self.asking.take_if(|_| now.ticks - self.asked_at >= ANSWER_TICKS);
        if to_ask.is_none() && now.ticks - self.routine_at >= ROUTINE_TICKS {
            to_ask = next_after(self.routine_last_asked, peers.those(|_| true));
            self.routine_at = now.ticks;
            self.routine_last_asked = to_ask.map_or(self.routine_last_asked, |member| member.0);
        }
        self.ask_again(to_ask);
    }

    /// Asks the next `eligible` relay that may have something, unless an answer is on its way.
    pub fn ask(
        &mut self,
        now: Now,
        Cluster { peers, queue, .. }: &mut Cluster,
        held: &Holdings,
        eligible: impl Fn(&Peer) -> bool,
    ) {
        let can_answer = |peer: &Peer| !peer.report.is_damaged;
        if self.asking.is_some_and(|member| peers.is(member, can_answer)) {
            return;
        }
        let is_next = |&member: &MemberId| peers.is(member, |it| can_answer(it) && eligible(it));
        self.asking =
            next_after(self.last_asked, self.worth_asking.iter().copied().filter(is_next));
        if let Some(member) = self.asking {
            self.worth_asking.remove(&member);
            (self.last_asked, self.asked_at, self.rounds) = (member.0, now.ticks, self.rounds + 1);
            let want = PeerMessage::Want { have: held.clone(), round: Some(self.rounds) };
            queue.transfer(member, &want);
        }
    }

    /// A long answer is still on its way.
    pub fn handle_supplying(&mut self, now: Now, from: MemberId) {
        if self.asking == Some(from) {
            (self.asked_at, self.idle) = (now.ticks, 0);
        }
    }

    pub fn handle_answer(&mut self, peers: &mut Peers, from: MemberId, answer: Supplied) {
        self.asking.take_if(|member| *member == from);
        if answer.brought_any {
            self.idle = 0;
        }
        if answer.is_all && answer.round.is_none_or(|round| round > self.round_of_news) {
            peers.get_mut(from).is_introduced = true;
            self.drained.insert(from);
            self.reminding.remove(&from);
        } else {
            self.ask_again([from]);
        }
    }
}

/// The member that comes after another, going round.
fn next_after(after: u64, members: impl IntoIterator<Item = MemberId>) -> Option<MemberId> {
    members.into_iter().min_by_key(|member| member.0.wrapping_sub(after.wrapping_add(1)))
}

/// What came of one question.
pub struct Supplied {
    pub round: Option<u64>,
    pub brought_any: bool,
    /// The other relay had no more, and all of it could be applied.
    pub is_all: bool,
}
