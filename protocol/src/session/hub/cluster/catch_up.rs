//! Fetches the entries that this relay missed, from one other relay at a time.
//!
//! The asker says what it has, which is a range for each origin, and gets what it lacks. So the cost
//! follows what was missed, not the size of the boards.

use super::{MemberId, Peer, PeerMessage};
use crate::board::Millis;
use crate::session::hub::{Entry, Holdings, Hub, Store, Stored};
use std::ops::ControlFlow;

/// A supply is read on the thread that serves everyone, so it is kept short.
const SUPPLY_BYTES: usize = 512 * 1024;
const ANSWER_TIMEOUT_MS: u64 = 3000;
/// A relay asks one of the others this often with no cause, in case one slipped by.
const ROUTINE_MS: u64 = 3000;
/// Nothing more is pulled while this much waits for the disk.
const MAX_BACKLOG: usize = 8 << 20;

#[derive(Default)]
pub struct CatchUp {
    asking: Option<MemberId>,
    asked_at: Millis,
    last_asked: MemberId,
    /// The routine has its own clock and turn, or a relay that keeps reminding us would starve it.
    routine: (Millis, MemberId),
}

impl<S: Store> Hub<S> {
    pub(super) fn tick_catch_up(&mut self) {
        let cluster = &mut self.cluster;
        let waited = self.now.abs_diff(cluster.catch_up.asked_at);
        let mut to_ask = cluster.catch_up.asking.take_if(|_| waited >= ANSWER_TIMEOUT_MS);
        let (at, after) = cluster.catch_up.routine;
        if to_ask.is_none() && self.now.abs_diff(at) >= ROUTINE_MS {
            to_ask = self.next_in_turn(after, |_| true);
            self.cluster.catch_up.routine = (self.now, to_ask.unwrap_or(after));
        }
        if let Some(member) = to_ask {
            self.cluster.peers.entry(member).and_modify(|peer| peer.worth_asking = true);
        }
        self.pull();
    }

    fn next_in_turn(&self, after: MemberId, eligible: impl Fn(&Peer) -> bool) -> Option<MemberId> {
        let peers = self.cluster.peers.iter().filter(|(_, peer)| eligible(peer));
        peers
            .map(|(&member, _)| member)
            .min_by_key(|member| member.wrapping_sub(after.wrapping_add(1)))
    }

    pub(super) fn pull(&mut self) {
        let cluster = &mut self.cluster;
        cluster.catch_up.asking.take_if(|member| !cluster.peers.contains_key(member));
        if cluster.catch_up.asking.is_some() || self.ledger.backlog() > MAX_BACKLOG {
            return;
        }
        // An edge takes in other edges' entries only where no keeper can, and only if it is staying.
        if self.leaves_entries_to_keepers() || self.edge.as_ref().is_some_and(|e| e.is_stopping()) {
            return;
        }
        let eligible = |peer: &Peer| peer.worth_asking && (peer.is_edge || !self.is_edge());
        let Some(member) = self.next_in_turn(self.cluster.catch_up.last_asked, eligible) else {
            return;
        };
        let cluster = &mut self.cluster;
        cluster.peers.entry(member).and_modify(|peer| peer.worth_asking = false);
        cluster.catch_up = CatchUp {
            asking: Some(member),
            asked_at: self.now,
            last_asked: member,
            ..cluster.catch_up
        };
        cluster.transfer(member, &PeerMessage::Want { have: self.ledger.holdings.clone() });
    }

    /// Answers those who asked, once all that we had when they asked can be read from the disk.
    pub(super) fn supply(&mut self) {
        let durable = self.ledger.durable_batch();
        let at_once = self.trouble.is_some() || self.is_edge();
        let mut due = Vec::new();
        for (&member, peer) in &mut self.cluster.peers {
            let wants = peer.wants.take_if(|(_, batch)| *batch <= durable || at_once);
            due.extend(wants.map(|(have, _)| (member, have)));
        }
        for (member, have) in due {
            // If our disk can't be read, the asker times out and turns to another relay.
            if let Ok(supply) = self.entries_missing_from(&have) {
                self.cluster.transfer(member, &supply);
            }
        }
    }

    fn entries_missing_from(&self, have: &Holdings) -> Stored<PeerMessage> {
        let (mut entries, mut covered, mut size) = (Vec::new(), Holdings::new(), 0);
        if self.is_edge() {
            let lacks =
                |e: &&Entry| !have.get(&e.origin).is_some_and(|held| held.contains(e.number));
            for entry in self.ledger.retained().iter().filter(lacks) {
                if size >= SUPPLY_BYTES {
                    return Ok(PeerMessage::Supply { entries, covered, more: true });
                }
                size += entry.size();
                entries.push(entry.clone());
            }
        }
        for (&origin, ours) in &self.ledger.durable {
            let theirs = have.get(&origin).cloned().unwrap_or_default();
            for mut gap in ours.ranges().flat_map(|range| theirs.missing_from(range)) {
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
                if size >= SUPPLY_BYTES {
                    return Ok(PeerMessage::Supply { entries, covered, more: true });
                }
            }
        }
        Ok(PeerMessage::Supply { entries, covered, more: false })
    }

    pub(super) fn handle_supply(
        &mut self,
        from: MemberId,
        entries: Vec<Entry>,
        covered: Holdings,
        more: bool,
    ) {
        self.counters.caught_up_entries += entries.len() as u64;
        let all_applied = entries.into_iter().all(|entry| self.apply_remote(entry));
        if all_applied {
            for (origin, numbers) in covered {
                numbers.ranges().for_each(|range| self.ledger.note_held(origin, range));
            }
        }
        self.cluster.catch_up.asking.take_if(|member| *member == from);
        let peer = self.cluster.peers.get_mut(&from).expect("the caller checked");
        peer.worth_asking |= more || !all_applied;
        peer.reconciled |= !more && all_applied;
        if all_applied {
            self.pull();
        }
        self.tell_guests_of_cluster();
    }
}
