//! Finds out whether the path to one member drops long datagrams. This module does no I/O.
//!
//! Nothing is sent while all is well. Once many long frames have been sent again, or the member asks,
//! probes go out in pairs, one long and one short. Loss takes both kinds alike, and a stalled member
//! answers neither. So a run of answers to short probes alone shows a narrow path.

use std::time::Duration;

const REPEATS_BEFORE_PROBING: u32 = 16;
/// At 30% loss each way, one run of probes in 200 is taken for a narrow path, until the next tick.
const SHORT_ANSWERS: u32 = 8;
/// Keeps one burst of loss from taking them all, and ends well before the ring gives a member up.
const PROBE_INTERVAL: Duration = Duration::from_millis(20);

/// The counts are since a long probe was last answered.
#[derive(Default)]
pub struct Path {
    repeats: u32,
    short_answers: u32,
    /// Whether the member has asked to be probed.
    pub requested: bool,
    next_probe: Duration,
    narrow_since: Option<Duration>,
}

impl Path {
    pub fn narrow_since(&self) -> Option<Duration> {
        self.narrow_since
    }

    pub fn is_narrow(&self) -> bool {
        self.narrow_since.is_some()
    }

    /// Notes a long frame that may be a repeat of a lost one. Returns whether to probe now.
    pub fn handle_repeat(&mut self, now: Duration) -> bool {
        self.repeats = self.repeats.saturating_add(1);
        let probes =
            !self.is_narrow() && self.repeats > REPEATS_BEFORE_PROBING && now >= self.next_probe;
        if probes {
            self.next_probe = now + PROBE_INTERVAL;
        }
        probes
    }

    /// Returns whether the verdict changed.
    pub fn handle_answer(&mut self, now: Duration, long: bool) -> bool {
        let was_narrow = self.is_narrow();
        if long {
            *self = Self::default();
        } else if !was_narrow {
            self.short_answers += 1;
            self.narrow_since = (self.short_answers >= SHORT_ANSWERS).then_some(now);
        }
        was_narrow != self.is_narrow()
    }
}
