//! Accepts each of a sender's counters once.

const WORDS: usize = 128;
/// A datagram may be overtaken by this many. One word is kept spare, to be cleared as a whole.
const REACH: u64 = (WORDS as u64 - 1) * 64;

pub struct ReplayWindow {
    floor: u64,
    highest: u64,
    seen: Box<[u64; WORDS]>,
}

impl ReplayWindow {
    /// Refuses this counter and all before it.
    pub fn after(counter: u64) -> Self {
        Self { floor: counter, highest: counter, seen: Box::new([0; WORDS]) }
    }

    pub fn accept(&mut self, counter: u64) -> bool {
        if counter <= self.floor.max(self.highest.saturating_sub(REACH)) {
            return false;
        }
        for word in (self.highest / 64 + 1..=counter / 64).take(WORDS) {
            self.seen[word as usize % WORDS] = 0;
        }
        self.highest = self.highest.max(counter);
        let (word, bit) = (&mut self.seen[(counter / 64) as usize % WORDS], 1 << (counter % 64));
        let fresh = *word & bit == 0;
        *word |= bit;
        fresh
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn a_counter_is_accepted_exactly_when_it_is_new_and_in_reach() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut window, mut seen, mut highest) =
            (ReplayWindow::after(100), HashSet::new(), 100u64);
        for _ in 0..100_000 {
            let spread = [4, 4, 4, 200, 3 * REACH][rng.usize(..5)];
            let counter = (highest + rng.u64(..spread)).saturating_sub(rng.u64(..2 * spread));
            let expected = counter > 100 && counter + REACH > highest && seen.insert(counter);
            assert_eq!(window.accept(counter), expected, "{counter} after {highest}");
            highest = highest.max(counter);
        }
    }
}
