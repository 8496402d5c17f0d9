//! Takes a member from one view to the next, through four phases.
//!
//! ```text
//! Operational --token lost, join heard--> Gather --all agree--> Commit --all pasts known--> Recovery
//!      ^                                    ^----------------------+---------------------------+
//!      +---------------------------------- all have recovered ---------------------------------+
//! ```
//!
//! Outside `Operational` the old view's log takes only entries that recovery brings, so what a
//! member wrote on the commit token stays true.

use super::circuit::Circuit;
use super::context::Context;
use super::gather::Gather;
use super::id::Places;
use super::packet::{CommitToken, Entry, Join, Packet, Past, Token};
use super::penalties::Penalties;
use super::recovery::Recovery;
use super::{Event, MAX_MEMBERS, MemberId, View, ViewId};
use std::time::Duration;

pub struct Membership {
    /// The last view installed.
    pub circuit: Circuit,
    phase: Phase,
    /// The highest view that this member has committed to.
    view_sequence: u64,
    /// See [`Past::owed`].
    owed: Places,
    penalties: Penalties,
    /// Whether each view opens with the greetings of the layer above.
    greets: bool,
}

enum Phase {
    Operational,
    Gather(Gather),
    Commit { gather: Gather, view: ViewId, give_up_at: Duration },
    Recovery(Box<Recovery>),
}

impl Membership {
    pub fn alone(now: Duration, cx: &mut Context, greets: bool) -> Self {
        let (view, members) = (ViewId { sequence: 0, representative: cx.me }, vec![cx.me]);
        let mut circuit = Circuit::new(now, view, members.clone(), 0);
        circuit.release(now, cx, Token::first(view, 0, 1), false);
        cx.outbox.restart(greets);
        cx.statistics.views += 1;
        cx.inbox.push(Event::View(View {
            id: view,
            joined: members.clone(),
            members,
            left: vec![],
        }));
        let (owed, penalties) = Default::default();
        Self { circuit, phase: Phase::Operational, view_sequence: 0, owed, penalties, greets }
    }

    pub fn is_operational(&self) -> bool {
        matches!(self.phase, Phase::Operational)
    }

    pub fn handle_packet(
        &mut self,
        now: Duration,
        cx: &mut Context,
        from: MemberId,
        packet: Packet,
    ) {
        match packet {
            Packet::Data { view, entry } => self.handle_entry(now, cx, view, entry),
            Packet::Token { token, resent } => {
                let receipt = Packet::Receipt { view: token.view, hop: token.hop, resent };
                let sent_before = cx.statistics.packets_sent;
                self.handle_token(now, cx, token);
                if resent || cx.statistics.packets_sent == sent_before {
                    cx.unicast(from, &receipt);
                }
            }
            Packet::Commit { token, resent } => {
                let (view, hop) = (token.view, token.hop);
                self.handle_commit(now, cx, token);
                // One that was turned down comes again, and by then this member may agree.
                if view.sequence <= self.view_sequence {
                    cx.unicast(from, &Packet::Receipt { view, hop, resent });
                }
            }
            Packet::Receipt { view, hop, resent } => {
                cx.courier.handle_receipt(now, view, hop, resent)
            }
            Packet::Wake { view, hop } => {
                if self.is_operational() && view == self.circuit.view {
                    self.circuit.handle_wake(now, cx, from, hop);
                }
            }
            Packet::Join(join) => self.handle_join(now, cx, from, &join),
            Packet::Invite { members } => {
                if let Some(size) = self.size_if_welcome(now, from, members) {
                    cx.unicast(from, &Packet::Accept { members: size });
                }
            }
            Packet::Accept { members } => {
                if self.size_if_welcome(now, from, members).is_some() {
                    self.gather(now, cx).add(now, from);
                }
            }
        }
        self.propose_if_agreed(now, cx);
    }

    pub fn invite(&mut self, now: Duration, cx: &mut Context, member: MemberId) {
        if let Some(size) = self.size_if_welcome(now, member, 1) {
            cx.unicast(member, &Packet::Invite { members: size });
        }
    }

    /// The size of this ring, if it would merge now with a stranger's of `members`.
    fn size_if_welcome(&self, now: Duration, stranger: MemberId, members: u8) -> Option<u8> {
        let ours = &self.circuit.members;
        let welcome = self.is_operational()
            && !ours.contains(&stranger)
            && ours.len() + usize::from(members) <= MAX_MEMBERS
            && !self.penalties.bars(now, stranger);
        welcome.then_some(ours.len() as u8)
    }

    fn handle_entry(&mut self, now: Duration, cx: &mut Context, view: ViewId, entry: Entry) {
        match &mut self.phase {
            Phase::Operational if view == self.circuit.view => {
                self.circuit.handle_entry(now, cx, entry);
                self.circuit.deliver(cx);
            }
            Phase::Recovery(recovery) if view == recovery.circuit.view => {
                recovery.handle_entry(now, cx, &mut self.circuit, entry);
            }
            _ => {}
        }
    }

    fn handle_token(&mut self, now: Duration, cx: &mut Context, mut token: Token) {
        let circuit = match &mut self.phase {
            Phase::Operational => &mut self.circuit,
            Phase::Recovery(recovery) => &mut recovery.circuit,
            Phase::Gather(_) | Phase::Commit { .. } => return,
        };
        if token.view != circuit.view || !circuit.accept(now, cx, &token) {
            return;
        }
        let stuck = circuit.stuck_members(now, &token);
        if !stuck.is_empty() {
            cx.statistics.stuck_members += stuck.len() as u64;
            cx.statistics.last_stuck = stuck.last().copied();
            let gather = self.gather(now, cx);
            return stuck.into_iter().for_each(|member| _ = gather.fail(now, member));
        }
        if let Phase::Recovery(recovery) = &mut self.phase {
            if !recovery.visit(cx, &self.circuit, &mut self.owed, &mut token) {
                recovery.circuit.repair(cx, &mut token);
                recovery.circuit.note_progress(now, &token);
                return recovery.circuit.release(now, cx, token, true);
            }
            self.enter_operational(now, cx);
        }
        self.circuit.visit(now, cx, token);
    }

    fn handle_join(&mut self, now: Duration, cx: &mut Context, from: MemberId, join: &Join) {
        let mates = &self.circuit.members;
        let is_mate = mates.contains(&from);
        if is_mate && join.view_sequence < self.circuit.view.sequence {
            return;
        }
        let welcome = |ours: &[MemberId]| {
            let newcomers = join.alive.iter().filter(|member| !ours.contains(member)).count();
            !self.penalties.bars(now, from)
                && ours.len() + newcomers <= MAX_MEMBERS
                && !join.failed.iter().any(|member| *member == from || ours.contains(member))
        };
        let heeded = match &mut self.phase {
            Phase::Operational => is_mate || welcome(mates),
            Phase::Gather(gather) => gather.includes(from) || welcome(&gather.alive()),
            Phase::Commit { gather, view, .. } => {
                gather.includes(from)
                    && (join.view_sequence >= view.sequence
                        || gather.handle_join(now, from, join, mates))
            }
            Phase::Recovery(recovery) => {
                recovery.circuit.members.contains(&from)
                    && join.view_sequence >= recovery.circuit.view.sequence
            }
        };
        if heeded {
            let mates = mates.clone();
            self.gather(now, cx).handle_join(now, from, join, &mates);
        }
    }

    /// Enters the gather phase, or stays in it.
    fn gather(&mut self, now: Duration, cx: &mut Context) -> &mut Gather {
        let fresh = |members| Gather::new(now, cx.me, members, self.view_sequence);
        let gather = match std::mem::replace(&mut self.phase, Phase::Operational) {
            Phase::Operational => fresh(&self.circuit.members),
            Phase::Gather(gather) => gather,
            Phase::Commit { mut gather, .. } => {
                gather.resume(now, self.view_sequence);
                gather
            }
            Phase::Recovery(recovery) => fresh(&recovery.circuit.members),
        };
        cx.courier.cancel();
        self.phase = Phase::Gather(gather);
        let Phase::Gather(gather) = &mut self.phase else { unreachable!("it was just set") };
        gather
    }

    fn propose_if_agreed(&mut self, now: Duration, cx: &mut Context) {
        let Phase::Gather(gather) = &mut self.phase else { return };
        if gather.should_propose() {
            // The others accept the proposal only if they have heard all that this member has.
            gather.announce(now, cx);
            let view = ViewId { sequence: gather.highest_view_heard + 1, representative: cx.me };
            let token = CommitToken { view, hop: 0, members: gather.alive(), pasts: Vec::new() };
            self.enter_commit(now, cx, token);
        }
    }

    fn handle_commit(&mut self, now: Duration, cx: &mut Context, token: CommitToken) {
        let Ok(place) = token.members.binary_search(&cx.me) else { return };
        let (size, place) = (token.members.len() as u64, place as u64);
        match &self.phase {
            Phase::Gather(gather)
                if token.hop == place
                    && token.view.sequence > self.view_sequence
                    && token.members == gather.alive() =>
            {
                self.enter_commit(now, cx, token);
            }
            Phase::Commit { gather, view, .. }
                if token.hop == size + place
                    && token.view == *view
                    && token.members == gather.alive() =>
            {
                self.enter_recovery(now, cx, token, place as usize);
            }
            Phase::Recovery(recovery)
                if token.hop == 2 * size && token.view == recovery.circuit.view && place == 0 =>
            {
                self.handle_token(now, cx, Token::first(token.view, token.hop, size as usize));
            }
            _ => {}
        }
    }

    fn enter_commit(&mut self, now: Duration, cx: &mut Context, mut token: CommitToken) {
        let Phase::Gather(gather) = &self.phase else { return };
        let give_up_at = now + cx.config.token_timeout;
        self.phase = Phase::Commit { gather: gather.clone(), view: token.view, give_up_at };
        self.view_sequence = token.view.sequence;
        token.pasts.push(Past {
            view: self.circuit.view,
            received_through: self.circuit.log.received_through(),
            safe_through: self.circuit.log.safe_through(),
            owed: self.owed,
        });
        if token.members.len() == 1 {
            let first = Token::first(token.view, 1, 1);
            self.enter_recovery(now, cx, token, 0);
            self.handle_token(now, cx, first);
        } else {
            pass_commit(now, cx, token);
        }
    }

    fn enter_recovery(
        &mut self,
        now: Duration,
        cx: &mut Context,
        token: CommitToken,
        place: usize,
    ) {
        let circuit = Circuit::new(now, token.view, token.members.clone(), place);
        let mut recovery = Box::new(Recovery::new(circuit, &self.circuit, &token));
        if let Phase::Commit { gather, .. } = &mut self.phase {
            recovery.excluded = std::mem::take(&mut gather.failed);
        }
        self.phase = Phase::Recovery(recovery);
        if token.members.len() > 1 {
            pass_commit(now, cx, token);
        }
    }

    fn enter_operational(&mut self, now: Duration, cx: &mut Context) {
        if let Phase::Recovery(recovery) = std::mem::replace(&mut self.phase, Phase::Operational) {
            recovery.excluded.iter().for_each(|&member| self.penalties.strike(now, member));
            self.circuit = recovery.finish(cx, &mut self.circuit);
            self.owed = Places::default();
            cx.outbox.restart(self.greets);
            cx.statistics.views += 1;
        }
    }

    /// Says goodbye, so that the others needn't wait for a timeout, and goes on alone.
    pub fn withdraw(&mut self, now: Duration, cx: &mut Context) {
        if self.is_operational() && self.circuit.members.len() == 1 {
            return;
        }
        let (me, view_sequence) = (cx.me, self.view_sequence);
        let goodbye = Packet::Join(Join { view_sequence, alive: vec![], failed: vec![me] });
        let gather = self.gather(now, cx);
        for member in gather.alive().into_iter().filter(|&member| member != me) {
            cx.unicast(member, &goodbye);
            gather.fail(now, member);
        }
        self.propose_if_agreed(now, cx);
    }

    pub fn poll_timeout(&self, cx: &Context) -> Option<Duration> {
        let timers = match &self.phase {
            Phase::Operational => [self.circuit.lost_at(cx), self.circuit.poll_timeout(cx)],
            Phase::Gather(gather) => [Some(gather.poll_timeout()), None],
            Phase::Commit { gather, give_up_at, .. } => {
                [Some(gather.poll_timeout()), Some(*give_up_at)]
            }
            Phase::Recovery(recovery) => {
                [recovery.circuit.lost_at(cx), recovery.circuit.poll_timeout(cx)]
            }
        };
        timers.into_iter().flatten().min()
    }

    pub fn handle_timeout(&mut self, now: Duration, cx: &mut Context) {
        let lost = |circuit: &Circuit| circuit.lost_at(cx).is_some_and(|lost_at| lost_at <= now);
        match &mut self.phase {
            Phase::Operational if !lost(&self.circuit) => self.circuit.handle_timeout(now, cx),
            Phase::Recovery(recovery) if !lost(&recovery.circuit) => {
                recovery.circuit.handle_timeout(now, cx)
            }
            Phase::Operational | Phase::Recovery(_) => {
                cx.statistics.tokens_lost += 1;
                self.gather(now, cx).announce(now, cx);
            }
            Phase::Commit { give_up_at, .. } if *give_up_at <= now => {
                let unanswered = cx.courier.cancel();
                let gather = self.gather(now, cx);
                gather.failed_commits += 1;
                if let Some(successor) = unanswered.filter(|_| gather.failed_commits > 1) {
                    gather.fail(now, successor);
                }
            }
            Phase::Gather(gather) | Phase::Commit { gather, .. } if now < gather.poll_timeout() => {
            }
            Phase::Gather(gather) => {
                gather.judge(now, cx.config.gather_timeout);
                gather.announce(now, cx);
            }
            // Members that the commit token hasn't reached must not take this one for silent.
            Phase::Commit { gather, .. } => gather.announce(now, cx),
        }
        self.propose_if_agreed(now, cx);
    }
}

fn pass_commit(now: Duration, cx: &mut Context, mut token: CommitToken) {
    token.hop += 1;
    let next = token.members[token.hop as usize % token.members.len()];
    cx.pass(now, next, Packet::Commit { token, resent: false });
}
