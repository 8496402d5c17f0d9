//! What breaks at random.

use crate::disk::Row;
use crate::world::{KEYS, World};
use client::Status;
use protocol::board::Millis;

pub const HOUR: i64 = 3_600_000;
pub const FOR_GOOD: Millis = 1 << 40;

impl World {
    pub fn break_something(&mut self) {
        let (now, duration) = (self.now, self.rng.u64(100..3000));
        let (relay, other) =
            (self.rng.usize(..self.relays.len()), self.rng.usize(..self.relays.len()));
        let (keeper, browser) =
            (self.rng.usize(..self.keepers().count()), self.rng.usize(..self.browsers.len()));
        let fault = match self.rng.u8(..15) {
            0 | 1 => match self.relays[relay].process.take() {
                Some(process) if process.has_unsynced_writes() => "a crash with unsynced writes",
                Some(_) => "a crash",
                None => {
                    self.start_relay(relay);
                    "a restart"
                }
            },
            2 => {
                let side: Vec<_> = (0..self.relays.len()).filter(|_| self.rng.bool()).collect();
                self.partition(&side);
                "a partition"
            }
            3 => {
                self.cuts.insert((relay, other));
                "a one-way cut"
            }
            4 => {
                self.cuts.clear();
                "a heal"
            }
            5 => {
                self.relays[relay].paused_until = now + duration;
                "a pause"
            }
            6 => {
                let error = self.rng.i64(-3 * HOUR..3 * HOUR);
                match std::mem::replace(&mut self.relays[relay].clock_error, error) < error {
                    true => "a relay's clock stepping forwards",
                    false => "a relay's clock stepping backwards",
                }
            }
            7 => {
                self.relays[keeper].disk_full_until = now + 2 * duration;
                "a full disk"
            }
            8 => {
                self.relays[keeper].reads_fail_until = now + duration / 4;
                "reads that fail"
            }
            // Most runs are spared, so that in them nothing at all may be lost.
            9 if self.seed.is_multiple_of(3) => {
                let Some(row) = self.relays[keeper].disk.any_row(&mut self.rng) else { return };
                self.damage(keeper, row, 2 * duration);
                "a damaged row"
            }
            10 => {
                self.relays[relay].port_blocked_until = now + 2 * duration;
                "a blocked port"
            }
            11 => {
                self.disconnect(browser, duration);
                self.browsers[browser].clock_error = self.rng.i64(-HOUR..HOUR);
                self.browsers[browser].reload(now);
                "a reload"
            }
            _ => {
                self.disconnect(browser, duration / 4);
                self.browsers[browser].relay = relay;
                "a move to another relay"
            }
        };
        self.reach(fault);
    }

    /// The scrub finds it after a while, unless a read does first.
    pub fn damage(&mut self, keeper: usize, row: Row, scrubbed_in: Millis) {
        self.relays[keeper].disk.1.borrow_mut().damaged.insert(row);
        self.relays[keeper].scrub_at.get_or_insert(self.now + scrubbed_in);
        self.watch.damaged.insert(row);
    }

    /// Gives the last keeper a fault that lasts. A picture added through the first must be saved all
    /// the same.
    pub fn save_past_a_lasting_fault(&mut self, fault: u8) {
        let last = self.keepers().count() - 1;
        let relay = &mut self.relays[last];
        let (until, case) = match fault {
            0 => (&mut relay.port_blocked_until, "saving past a keeper whose port is blocked"),
            1 => (&mut relay.disk_hangs_until, "saving past a keeper whose disk hangs"),
            _ => (&mut relay.disk_full_until, "saving past a keeper whose disk is full"),
        };
        *until = FOR_GOOD;
        let person = self.add_browser(KEYS.edit, 0);
        self.add_picture(person, 0, 0.0, 0.0);
        let is_done = |world: &mut Self| {
            matches!(world.client(person).status(), Status::Saved | Status::Refused(_))
        };
        for _ in 0..300 {
            self.run_for(100);
            if is_done(self) {
                return self.reach(case);
            }
        }
        self.require(false, "one keeper's fault holds up saving on the others");
    }
}
