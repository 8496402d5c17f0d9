//! What a page would have received if it were sent the whole board, and then all that happens on it.
//!
//! It errs low: it leaves out framing, presence, and what happened before the relay was first asked.

#[derive(Default)]
pub struct FullCost {
    bytes: u64,
    /// The relays' running total of edits and live updates, when it was last heard.
    made: Option<u64>,
    /// How far that total has fallen, as it does when a relay goes out of reach.
    missing: u64,
}

impl FullCost {
    /// Takes the size of the board's objects, and the relays' running total.
    pub fn record(&mut self, stored: u64, made: u64) {
        let before = self.made.replace(made).unwrap_or(made);
        let mut rise = made.saturating_sub(before);
        self.missing = self.missing.saturating_add(before.saturating_sub(made));
        // A relay that comes back brings its old share of the total, which is nothing new.
        if rise >= self.missing {
            rise -= std::mem::take(&mut self.missing);
        }
        self.bytes = self.bytes.saturating_add(rise).max(stored);
    }

    /// `None` until a relay has answered.
    pub fn bytes(&self) -> Option<u64> {
        self.made.map(|_| self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_the_board_once_and_what_is_made_on_it_once() {
        let mut cost = FullCost::default();
        assert_eq!(cost.bytes(), None);
        for (what, stored, made, expected) in [
            ("the first answer", 1000, 9000, 1000),
            ("ink and a stroke", 1020, 9100, 1100),
            ("a relay is cut off", 1020, 3000, 1100),
            ("the rest draw on", 1020, 3050, 1150),
            ("it is back", 1020, 9160, 1160),
            ("the board is wiped", 0, 9170, 1170),
            ("work arrives by catch-up", 5000, 9170, 5000),
        ] {
            cost.record(stored, made);
            assert_eq!(cost.bytes(), Some(expected), "{what}");
        }
    }
}
