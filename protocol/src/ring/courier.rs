//! Gets a token across one link that loses packets, with timers that follow the round trip.
//!
//! This module never gives up and never mints a token: `membership` does both.

use super::packet::Packet;
use super::{MemberId, ViewId};
use std::time::Duration;

/// Few systems keep a finer timer.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
/// Leaves a dozen tries before the token counts as lost.
const LONGEST_WAIT: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Courier {
    pass: Option<Pass>,
    round_trip: Duration,
    deviation: Duration,
}

struct Pass {
    to: MemberId,
    token: Packet,
    sent_at: Duration,
    resend_at: Duration,
    resends: u32,
}

impl Courier {
    pub fn watch(&mut self, now: Duration, to: MemberId, token: Packet) {
        self.pass =
            Some(Pass { to, token, sent_at: now, resend_at: now + self.wait(0), resends: 0 });
    }

    /// How long to wait for an answer after this many tries have gone unanswered.
    pub fn wait(&self, failures: u32) -> Duration {
        // One loss says little about the delay, so the wait doubles only every second time.
        let first = (self.round_trip + 4 * self.deviation).max(SHORTEST_WAIT);
        (first * (1 << (failures / 2).min(8))).min(LONGEST_WAIT)
    }

    pub fn handle_receipt(&mut self, now: Duration, view: ViewId, hop: u64, resent: bool) {
        let answered = self.pass.take_if(|pass| match &pass.token {
            Packet::Token { token, .. } => (token.view, token.hop) == (view, hop),
            Packet::Commit { token, .. } => (token.view, token.hop) == (view, hop),
            _ => false,
        });
        if let Some(pass) = answered.filter(|_| !resent) {
            self.measure(now.saturating_sub(pass.sent_at));
        }
    }

    /// An entry numbered after the token left shows that it arrived, and serves as its receipt.
    pub fn handle_entry(&mut self, now: Duration, view: ViewId, sequence: u64) {
        let answered = self.pass.take_if(|pass| {
            matches!(&pass.token, Packet::Token { token, .. }
                if token.view == view && token.sequence < sequence)
        });
        if let Some(pass) = answered.filter(|pass| pass.resends == 0) {
            self.measure(now.saturating_sub(pass.sent_at));
        }
    }

    fn measure(&mut self, sample: Duration) {
        let sample = sample.min(LONGEST_WAIT);
        self.deviation = (3 * self.deviation + self.round_trip.abs_diff(sample)) / 4;
        self.round_trip = (7 * self.round_trip + sample) / 8;
    }

    /// Stops resending. Returns the member that never answered, if there is one.
    pub fn cancel(&mut self) -> Option<MemberId> {
        self.pass.take().map(|pass| pass.to)
    }

    pub fn poll_timeout(&self) -> Option<Duration> {
        self.pass.as_ref().map(|pass| pass.resend_at)
    }

    pub fn poll_resend(&mut self, now: Duration) -> Option<(MemberId, Packet)> {
        let resends = self.pass.as_ref().filter(|pass| pass.resend_at <= now)?.resends + 1;
        let resend_at = now + self.wait(resends);
        let pass = self.pass.as_mut()?;
        (pass.resends, pass.resend_at) = (resends, resend_at);
        if let Packet::Token { resent, .. } | Packet::Commit { resent, .. } = &mut pass.token {
            *resent = true;
        }
        Some((pass.to, pass.token.clone()))
    }
}
