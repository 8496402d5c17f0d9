//! Bounds the bytes that a page spends on fetching newer versions of tiles that it already shows.
//!
//! On a busy board seen from afar, every tile is always out of date. Fetching each as it changed
//! would cost more than all the ink that they stand for.

use protocol::board::Millis;

const BYTES_PER_MS: u64 = 24;
/// So much may go at once after a quiet spell, so a single edit shows at once.
const SAVED_UP_MS: Millis = 10_000;
/// For so long after this person's own edit, they see its result whatever it costs.
const OWN_EDIT_MS: Millis = 3000;

#[derive(Default)]
pub struct Allowance {
    /// When all that has been spent will have been earned.
    even_at: Millis,
    edited_at: Millis,
}

impl Allowance {
    pub fn has_some(&self, now: Millis) -> bool {
        let is_editing = now.abs_diff(self.edited_at) < OWN_EDIT_MS;
        // The last test is for a clock that has been set back.
        is_editing || self.even_at <= now || self.even_at > now + 2 * SAVED_UP_MS
    }

    pub fn spend(&mut self, bytes: u64, now: Millis) {
        let owed_from = self.even_at.max(now.saturating_sub(SAVED_UP_MS));
        self.even_at = (owed_from + bytes / BYTES_PER_MS).min(now + SAVED_UP_MS);
    }

    pub fn note_own_edit(&mut self, now: Millis) {
        self.edited_at = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_board_costs_a_steady_rate_and_never_holds_up_ones_own_edit() {
        let (mut allowance, mut spent) = (Allowance::default(), 0);
        for now in (1_000_000..1_100_000).step_by(100) {
            if allowance.has_some(now) {
                allowance.spend(20_000, now);
                spent += 20_000;
            }
        }
        assert!((2_600_000..2_700_000).contains(&spent), "{spent}");
        allowance.spend(20_000, 1_100_000);
        assert!(!allowance.has_some(1_100_000));
        allowance.note_own_edit(1_100_000);
        assert!(allowance.has_some(1_101_000));
    }
}
