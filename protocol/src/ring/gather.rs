//! Agrees on who is in the next ring.
//!
//! Each member repeats two sets, of the living and the failed, and adopts what others add. Both
//! only grow during one attempt, so it ends: at worst with a member alone.

use super::context::Context;
use super::packet::{Join, MAX_CANDIDATES, Packet};
use super::{MAX_MEMBERS, MemberId};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const REPEAT: Duration = Duration::from_millis(20);
/// Changes come in bursts, and one packet can carry them all.
const COALESCE: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub struct Gather {
    me: MemberId,
    /// The living, apart from this member.
    candidates: BTreeMap<MemberId, Candidate>,
    pub failed: BTreeSet<MemberId>,
    /// What this member's joins say that it has committed to.
    view_sequence: u64,
    pub highest_view_heard: u64,
    pub failed_commits: u32,
    changed_at: Duration,
    send_at: Duration,
}

#[derive(Clone)]
struct Candidate {
    silent_since: Duration,
    heard: bool,
    agrees: bool,
}

impl Gather {
    pub fn new(now: Duration, me: MemberId, members: &[MemberId], view_sequence: u64) -> Self {
        let mut gather = Self {
            me,
            candidates: BTreeMap::new(),
            failed: BTreeSet::new(),
            view_sequence,
            highest_view_heard: view_sequence,
            failed_commits: 0,
            changed_at: now,
            send_at: now,
        };
        members.iter().for_each(|&member| _ = gather.add(now, member));
        gather
    }

    /// Goes on after a commit that came to nothing.
    pub fn resume(&mut self, now: Duration, view_sequence: u64) {
        self.view_sequence = view_sequence;
        self.highest_view_heard = self.highest_view_heard.max(view_sequence);
        self.candidates.values_mut().for_each(|candidate| candidate.silent_since = now);
        self.change(now);
    }

    /// The living, in ring order.
    pub fn alive(&self) -> Vec<MemberId> {
        let mut alive: Vec<_> = self.candidates.keys().copied().collect();
        alive.insert(alive.partition_point(|&member| member < self.me), self.me);
        alive
    }

    pub fn includes(&self, member: MemberId) -> bool {
        self.candidates.contains_key(&member)
    }

    fn knows(&self, member: MemberId) -> bool {
        member == self.me || self.includes(member) || self.failed.contains(&member)
    }

    fn has_room(&self) -> bool {
        1 + self.candidates.len() + self.failed.len() < MAX_CANDIDATES
    }

    /// Returns whether that is news.
    pub fn add(&mut self, now: Duration, member: MemberId) -> bool {
        if self.knows(member) || !self.has_room() {
            return false;
        }
        self.candidates
            .insert(member, Candidate { silent_since: now, heard: false, agrees: false });
        self.change(now);
        if self.candidates.len() >= MAX_MEMBERS
            && let Some((&last, _)) = self.candidates.last_key_value()
        {
            // Several merges at once have overfilled the ring. Everyone drops the same members.
            self.fail(now, last);
        }
        true
    }

    /// Returns whether that is news.
    pub fn fail(&mut self, now: Duration, member: MemberId) -> bool {
        let news =
            self.candidates.remove(&member).is_some() || !self.knows(member) && self.has_room();
        if news {
            self.failed.insert(member);
            self.change(now);
        }
        news
    }

    fn change(&mut self, now: Duration) {
        self.candidates.values_mut().for_each(|candidate| candidate.agrees = false);
        self.changed_at = now;
        self.send_at = self.send_at.min(now + COALESCE);
    }

    /// Returns whether the sets changed. `mates` are the members of the last installed view.
    pub fn handle_join(
        &mut self,
        now: Duration,
        from: MemberId,
        join: &Join,
        mates: &[MemberId],
    ) -> bool {
        if self.failed.contains(&from) {
            return false;
        }
        // A newcomer that cannot hear all of a working ring doesn't get to break it up.
        let answers = |member| self.candidates.get(member).is_some_and(|it| it.heard);
        let slanders = !mates.contains(&from)
            && join.failed.iter().any(|member| mates.contains(member) && answers(member));
        if slanders || join.failed.contains(&self.me) || join.failed.contains(&from) {
            return self.includes(from) && self.fail(now, from);
        }
        let mut changed = false;
        join.failed.iter().for_each(|&member| changed |= self.fail(now, member));
        join.alive.iter().for_each(|&member| changed |= self.add(now, member));
        self.highest_view_heard = self.highest_view_heard.max(join.view_sequence);
        let agrees = join.failed.iter().eq(&self.failed) && join.alive == self.alive();
        if let Some(candidate) = self.candidates.get_mut(&from) {
            // An overtaken join says less than the last, and takes nothing back.
            *candidate =
                Candidate { silent_since: now, heard: true, agrees: agrees || candidate.agrees };
        }
        changed
    }

    /// Whether all agree, and it falls to this member to propose the ring.
    pub fn should_propose(&self) -> bool {
        self.candidates.iter().all(|(&member, candidate)| candidate.agrees && self.me < member)
    }

    pub fn poll_timeout(&self) -> Duration {
        self.send_at
    }

    /// Gives up on members that are silent, or that go on disagreeing.
    pub fn judge(&mut self, now: Duration, timeout: Duration) {
        // Time for which this member was itself stalled is not held against the others.
        let stalled = now.saturating_sub(self.send_at + REPEAT);
        self.changed_at = (self.changed_at + stalled).min(now);
        for candidate in self.candidates.values_mut() {
            candidate.silent_since = (candidate.silent_since + stalled).min(now);
        }
        let select = |test: &dyn Fn(&Candidate) -> bool| -> Vec<MemberId> {
            self.candidates.iter().filter(|(_, it)| test(it)).map(|(&member, _)| member).collect()
        };
        let mut culprits = select(&|candidate| now >= candidate.silent_since + timeout);
        if culprits.is_empty() && now >= self.changed_at + 2 * timeout {
            culprits = select(&|candidate| !candidate.agrees);
            if culprits.is_empty() {
                // All agree, yet the member that should propose the ring has not.
                culprits.extend(self.candidates.keys().next());
            }
        }
        culprits.into_iter().for_each(|member| _ = self.fail(now, member));
    }

    /// Tells everyone, the failed included, so that they stop waiting for this member.
    pub fn announce(&mut self, now: Duration, cx: &mut Context) {
        let failed = self.failed.iter().copied().collect();
        let join =
            Packet::Join(Join { view_sequence: self.view_sequence, alive: self.alive(), failed });
        for &member in self.candidates.keys().chain(&self.failed) {
            cx.unicast(member, &join);
        }
        self.send_at = now + REPEAT;
    }
}
