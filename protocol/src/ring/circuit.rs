//! Orders messages within one view: what a member does while it has the token, and while it waits.
//!
//! Only the token's holder numbers entries, so there is one order. This module notices that the
//! token is lost or that a member receives nothing, and leaves the remedy to `membership`.
//!
//! Whoever has work moves the token's resting hop a whole rotation on. So each member, when it
//! passes the token, knows that it will come back, or else exactly where it will stop.
//!
//! While repairs get nowhere the ring backs off: the token slows down, and little is sent again.

use super::context::Context;
use super::log::{Log, MAX_AHEAD};
use super::packet::{Content, Entry, MAX_REQUESTS, Packet, Token};
use super::{Destination, MemberId, ViewId};
use bytes::Bytes;
use std::sync::Arc;
use std::time::Duration;

/// A member that takes the token but none of the entries it asks for is dropped after this long,
/// and this many tries.
const STUCK_TIMEOUT: Duration = Duration::from_secs(2);
const STUCK_VISITS: u32 = 30;
/// Plain loss seldom takes one entry so many times running.
const BACK_OFF_VISITS: u32 = 8;
/// What backing off adds to a rotation. It doubles from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_micros(500);
const PAUSE_DOUBLINGS: u32 = 6;

pub struct Circuit {
    pub view: ViewId,
    pub members: Vec<MemberId>,
    pub place: usize,
    pub log: Log,
    /// The last hop that this member took.
    pub hop: u64,
    others: Arc<[MemberId]>,
    possession: Possession,
    last_sign_of_token: Duration,
    /// The token's sequence at the last visit. Later entries may still be on their way.
    previous_sequence: u64,
    last_sent: u64,
    /// Someone asked for the token that will rest here at this hop.
    wanted: Option<(u64, MemberId)>,
    told_congested: bool,
    others_congested: bool,
    last_progress: Duration,
    visits_without_progress: u32,
}

enum Possession {
    Returning { passed_at: Option<Duration> },
    Elsewhere { holder: MemberId, hop: u64, ask_at: Duration, asked: u32 },
    Resting { token: Token, until: Duration },
    BackingOff { token: Token, until: Duration },
}

impl Circuit {
    pub fn new(now: Duration, view: ViewId, members: Vec<MemberId>, place: usize) -> Self {
        Self {
            view,
            others: members.iter().copied().filter(|&member| member != members[place]).collect(),
            members,
            place,
            log: Log::default(),
            hop: 0,
            possession: Possession::Returning { passed_at: None },
            last_sign_of_token: now,
            previous_sequence: 0,
            last_sent: 0,
            wanted: None,
            told_congested: false,
            others_congested: false,
            last_progress: now,
            visits_without_progress: 0,
        }
    }

    pub fn member_after(&self, hops: u64) -> MemberId {
        self.members[((self.place as u64 + hops) % self.members.len() as u64) as usize]
    }

    pub fn own_entries_are_safe(&self) -> bool {
        self.last_sent <= self.log.safe_through()
    }

    /// Returns whether the entry is new.
    pub fn handle_entry(&mut self, now: Duration, cx: &mut Context, entry: Entry) -> bool {
        cx.courier.handle_entry(now, self.view, entry.sequence);
        let new = self.log.insert(entry);
        if new {
            self.last_sign_of_token = now;
        }
        new
    }

    pub fn deliver(&mut self, cx: &mut Context) {
        self.log.deliver(|entry| cx.inbox.unpack(self.view, &self.members, entry));
    }

    /// Takes the token, unless it is a repeat.
    pub fn accept(&mut self, now: Duration, cx: &mut Context, token: &Token) -> bool {
        if token.hop <= self.hop || token.received_through.len() != self.members.len() {
            return false;
        }
        if let Possession::Returning { passed_at: Some(passed_at) } = self.possession {
            let (smoothed, sample) = (&mut cx.statistics.rotation, now.saturating_sub(passed_at));
            *smoothed = if smoothed.is_zero() { sample } else { (7 * *smoothed + sample) / 8 };
        }
        cx.courier.cancel();
        self.hop = token.hop;
        self.last_sign_of_token = now;
        true
    }

    /// How many new entries this member may send on this visit.
    pub fn allowance(&self, cx: &Context, token: &Token) -> u64 {
        let unsafe_entries = token.sequence - token.safe_through();
        self.share(cx).min(MAX_AHEAD.saturating_sub(unsafe_entries))
    }

    fn share(&self, cx: &Context) -> u64 {
        (cx.config.window / self.members.len()).max(2) as u64
    }

    pub fn send(&mut self, cx: &mut Context, token: &mut Token, content: Content, payload: Bytes) {
        token.sequence += 1;
        self.last_sent = token.sequence;
        let entry = Entry { sequence: token.sequence, sender: self.place as u8, content, payload };
        self.log.insert(entry.clone());
        if !self.others.is_empty() {
            let packet = Packet::Data { view: self.view, entry };
            cx.transmit(Destination::Many(self.others.clone()), &packet);
        }
    }

    /// Sends what others miss, and writes on the token what this member has and misses.
    pub fn repair(&mut self, cx: &mut Context, token: &mut Token) {
        let mut budget = if self.pause().is_some() { 1 } else { 2 * self.share(cx) };
        token.requests.retain(|&(sequence, places)| {
            let Some(entry) = self.log.get(sequence).filter(|_| budget > 0) else {
                return sequence > self.log.safe_through();
            };
            budget -= 1;
            let packet = Packet::Data { view: self.view, entry: entry.clone() };
            for (place, &member) in self.members.iter().enumerate() {
                if places.contains(place) && place != self.place {
                    cx.statistics.retransmits += 1;
                    cx.unicast(member, &packet);
                }
            }
            false
        });
        for sequence in self.log.missing_through(self.previous_sequence).take(MAX_REQUESTS) {
            let index = token.requests.partition_point(|request| request.0 < sequence);
            if token.requests.get(index).is_none_or(|request| request.0 != sequence) {
                token.requests.insert(index, (sequence, Default::default()));
            }
            token.requests[index].1.set(self.place, true);
        }
        token.requests.truncate(MAX_REQUESTS);
        self.report(token);
    }

    pub fn report(&self, token: &mut Token) {
        token.received_through[self.place] = self.log.received_through().min(token.sequence);
    }

    /// An ordinary visit of the token: send, deliver, and pass it on or keep it.
    pub fn visit(&mut self, now: Duration, cx: &mut Context, mut token: Token) {
        let arrived_with = token.sequence;
        let relieved = self.told_congested && !cx.is_congested();
        self.told_congested = cx.is_congested();
        token.congested.set(self.place, false);
        self.others_congested = !token.congested.is_empty();
        token.congested.set(self.place, self.told_congested);

        self.repair(cx, &mut token);
        let allowance = if token.congested.is_empty() { self.allowance(cx, &token) } else { 0 };
        for _ in 0..allowance {
            let Some((content, payload)) = cx.outbox.pack() else { break };
            cx.statistics.packets_sent += 1;
            self.send(cx, &mut token, content, payload);
        }
        self.report(&mut token);
        self.note_progress(now, &token);
        self.deliver(cx);

        let busy = relieved
            || token.sequence > arrived_with
            || self.log.awaits_safety()
            || self.log.received_through() < token.sequence
            || self.has_work(cx)
            || (token.hop >= token.rests_at && token.safe_through() < token.sequence);
        self.release(now, cx, token, busy);
    }

    pub fn note_progress(&mut self, now: Duration, token: &Token) {
        let safe_through = token.safe_through();
        if safe_through > self.log.safe_through() || safe_through >= self.previous_sequence {
            (self.last_progress, self.visits_without_progress) = (now, 0);
        } else {
            self.visits_without_progress += 1;
        }
        self.previous_sequence = token.sequence;
        self.log.mark_safe(safe_through);
    }

    /// How long to keep the token before passing it on, if the ring is backing off.
    fn pause(&self) -> Option<Duration> {
        let doublings = self.visits_without_progress.checked_sub(BACK_OFF_VISITS)?;
        Some(FIRST_PAUSE * (1 << doublings.min(PAUSE_DOUBLINGS)) / self.members.len() as u32)
    }

    /// The members that hold the ring back because nothing reaches them but the token.
    pub fn stuck_members(&self, now: Duration, token: &Token) -> Vec<MemberId> {
        let stuck = self.visits_without_progress > STUCK_VISITS
            && now > self.last_progress + STUCK_TIMEOUT
            && self.log.received_through() > self.log.safe_through();
        let places = token.received_through.iter().zip(&self.members).filter(|_| stuck);
        places
            .filter(|(received, _)| **received <= self.log.safe_through())
            .map(|(_, &member)| member)
            .filter(|&member| member != self.members[self.place])
            .collect()
    }

    /// Passes the token on, or lets it rest here if the whole ring is idle.
    pub fn release(&mut self, now: Duration, cx: &mut Context, mut token: Token, busy: bool) {
        let size = self.members.len() as u64;
        if busy {
            token.rests_at = token.hop + size;
        }
        if size > 1 && token.hop < token.rests_at {
            return match self.pause() {
                Some(pause) => {
                    self.possession = Possession::BackingOff { token, until: now + pause }
                }
                None => self.pass(now, cx, token, self.member_after(1)),
            };
        }
        match self.wanted.take() {
            Some((hop, member)) if hop == token.hop => self.hand_over(now, cx, token, member),
            _ => self.possession = Possession::Resting { token, until: now + cx.config.rest },
        }
    }

    fn hand_over(&mut self, now: Duration, cx: &mut Context, mut token: Token, to: MemberId) {
        token.rests_at = token.hop + 1 + self.members.len() as u64;
        self.pass(now, cx, token, to);
        self.possession = Possession::Returning { passed_at: None };
    }

    fn pass(&mut self, now: Duration, cx: &mut Context, mut token: Token, to: MemberId) {
        let hops_left = token.rests_at - token.hop;
        self.possession = if hops_left >= self.members.len() as u64 {
            Possession::Returning { passed_at: Some(now) }
        } else {
            let holder = self.member_after(hops_left);
            Possession::Elsewhere { holder, hop: token.rests_at, ask_at: now, asked: 0 }
        };
        self.last_sign_of_token = now;
        token.hop += 1;
        cx.pass(now, to, Packet::Token { token, resent: false });
    }

    pub fn handle_wake(&mut self, now: Duration, cx: &mut Context, from: MemberId, hop: u64) {
        if !self.others.contains(&from) {
            return;
        }
        if hop > self.hop {
            self.wanted = Some((hop, from));
        } else if hop == self.hop
            && let Some(token) = self.take_resting_token()
        {
            self.hand_over(now, cx, token, from);
        }
    }

    fn take_resting_token(&mut self) -> Option<Token> {
        match std::mem::replace(&mut self.possession, Possession::Returning { passed_at: None }) {
            Possession::Resting { token, .. } => Some(token),
            other => {
                self.possession = other;
                None
            }
        }
    }

    fn has_work(&self, cx: &Context) -> bool {
        if self.told_congested {
            !cx.is_congested()
        } else {
            cx.outbox.is_ready() && !self.others_congested
        }
    }

    /// When to give the token up for lost. Never, while it is here.
    pub fn lost_at(&self, cx: &Context) -> Option<Duration> {
        let away =
            !matches!(self.possession, Possession::Resting { .. } | Possession::BackingOff { .. });
        away.then(|| self.last_sign_of_token + cx.config.token_timeout)
    }

    /// When to move a token that is here, or ask for one.
    pub fn poll_timeout(&self, cx: &Context) -> Option<Duration> {
        match self.possession {
            Possession::Resting { .. } if self.has_work(cx) => Some(Duration::ZERO),
            Possession::Resting { until, .. } if !self.others.is_empty() => Some(until),
            Possession::BackingOff { until, .. } => Some(until),
            Possession::Elsewhere { ask_at, .. } if self.has_work(cx) => Some(ask_at),
            _ => None,
        }
    }

    pub fn handle_timeout(&mut self, now: Duration, cx: &mut Context) {
        if self.poll_timeout(cx).is_none_or(|due| now < due) {
            return;
        }
        if let Possession::Elsewhere { holder, hop, ask_at, asked } = &mut self.possession {
            cx.unicast(*holder, &Packet::Wake { view: self.view, hop: *hop });
            *ask_at = now + cx.courier.wait(*asked);
            *asked += 1;
        } else if let Possession::BackingOff { token, .. } = &self.possession {
            self.pass(now, cx, token.clone(), self.member_after(1));
        } else if let Some(mut token) = self.take_resting_token() {
            // Even with nothing to send it goes round, to show that everyone is still there.
            token.rests_at = token.hop + self.members.len() as u64;
            self.visit(now, cx, token);
        }
    }
}
