//! What a page would have received if it were sent the whole board, and then all that happens on it.
//!
//! It errs low: it leaves out framing, presence, and what happened before the relay was first asked.

/// As many as a ring has relays.
const MAX_FALLS: usize = 32;

#[derive(Default)]
pub struct FullCost {
    bytes: u64,
    /// The relays' running total of edits and live updates, when it was last heard.
    made: Option<u64>,
    /// Each fall of that total that hasn't been made good, as when a relay goes out of reach.
    falls: Vec<u64>,
}

impl FullCost {
    /// Takes the size of the board's objects, and the relays' running total.
    pub fn record(&mut self, stored: u64, made: u64) {
        let before = self.made.replace(made).unwrap_or(made);
        let mut rise = made.saturating_sub(before);
        if made < before {
            self.falls.insert(0, before - made);
            self.falls.truncate(MAX_FALLS);
        }
        // A relay that comes back brings its old share of the total, which is nothing new.
        self.falls.retain(|&fall| rise.checked_sub(fall).map(|rest| rise = rest).is_none());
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
    fn a_relay_that_comes_back_is_no_news_while_another_stays_away() {
        let mut cost = FullCost::default();
        for made in [9000, 3000, 1000, 3010] {
            cost.record(0, made);
        }
        assert_eq!(cost.bytes(), Some(10));
    }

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
