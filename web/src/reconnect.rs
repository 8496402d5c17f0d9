//! Decides which relay to try next, and when.
//!
//! After a lost connection the same relay gets one try, since most losses are the network's. Then
//! each other relay of the cluster gets one, without delay. Only whole rounds back off.

use protocol::board::Millis;

const FIRST_PAUSE: Millis = 200;
/// Short, because a lecture is waiting and a refused connection costs a relay nothing.
const LONGEST_PAUSE: Millis = 2000;

pub struct Reconnect {
    /// Base URLs, each ending with a slash. The first served the page.
    relays: Vec<String>,
    current: usize,
    failures: usize,
    /// Differs between pages, so that a hall full of them spreads over relays and over time.
    jitter: u8,
}

impl Reconnect {
    pub fn new(home: String, jitter: u8) -> Self {
        Self { relays: vec![home], current: 0, failures: 0, jitter }
    }

    pub fn relay(&self) -> &str {
        &self.relays[self.current]
    }

    /// Takes the cluster's relays as the current one lists them.
    pub fn learn<'a>(&mut self, others: impl IntoIterator<Item = &'a str>) {
        let mut others: Vec<_> =
            others.into_iter().map(|url| format!("{}/", url.trim_end_matches('/'))).collect();
        let turn = usize::from(self.jitter) % others.len().max(1);
        others.rotate_left(turn);

        let current = self.relay().to_owned();
        self.relays.truncate(1);
        for url in others.into_iter().chain([current.clone()]) {
            if !self.relays.contains(&url) {
                self.relays.push(url);
            }
        }
        self.current = self.relays.iter().position(|url| *url == current).unwrap_or(0);
    }

    /// The current relay has let us in.
    pub fn succeeded(&mut self) {
        self.failures = 0;
    }

    /// The relay said to try later. It is not given the usual second try before the others.
    pub fn turned_away(&mut self) -> Millis {
        self.failures = self.failures.max(1);
        self.failed()
    }

    /// A connection ended, or never began. Returns how long to wait before trying [`Self::relay`].
    pub fn failed(&mut self) -> Millis {
        self.failures += 1;
        let tries = self.failures - 1;
        if tries == 0 {
            return 0;
        }
        self.current = (self.current + 1) % self.relays.len();
        if !tries.is_multiple_of(self.relays.len()) {
            return 0;
        }
        let rounds = (tries / self.relays.len()).min(8);
        let pause = (FIRST_PAUSE << (rounds - 1)).min(LONGEST_PAUSE);
        pause - pause * Millis::from(self.jitter) / 512
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tries(reconnect: &mut Reconnect, count: usize) -> Vec<(Millis, String)> {
        (0..count).map(|_| (reconnect.failed(), reconnect.relay().to_owned())).collect()
    }

    #[test]
    fn every_relay_is_tried_before_any_wait() {
        let mut reconnect = Reconnect::new("a/".into(), 0);
        reconnect.learn(["a", "b", "c/"]);
        let expected = [(0, "a/"), (0, "b/"), (0, "c/"), (200, "a/"), (0, "b/")];
        assert_eq!(tries(&mut reconnect, 5), expected.map(|(wait, url)| (wait, url.to_owned())));
    }

    #[test]
    fn a_relay_that_says_later_is_left_at_once_and_a_lone_one_is_not_hurried() {
        let mut reconnect = Reconnect::new("a/".into(), 0);
        assert_eq!((reconnect.turned_away(), reconnect.relay()), (FIRST_PAUSE, "a/"));
        reconnect.succeeded();
        reconnect.learn(["b"]);
        assert_eq!((reconnect.turned_away(), reconnect.relay()), (0, "b/"));
    }

    #[test]
    fn waits_grow_to_a_limit_and_start_again_after_a_success() {
        let mut reconnect = Reconnect::new("a/".into(), 0);
        let waits: Vec<_> = tries(&mut reconnect, 100).into_iter().map(|entry| entry.0).collect();
        assert_eq!(waits[..6], [0, 200, 400, 800, 1600, LONGEST_PAUSE]);
        assert_eq!(waits[99], LONGEST_PAUSE);
        reconnect.succeeded();
        assert_eq!(reconnect.failed(), 0);
    }

    #[test]
    fn a_new_list_keeps_the_relay_in_use_and_the_one_that_served_the_page() {
        let mut reconnect = Reconnect::new("a/".into(), 0);
        reconnect.learn(["b"]);
        tries(&mut reconnect, 2);
        reconnect.succeeded();
        reconnect.learn(["c"]);
        let order: Vec<_> = tries(&mut reconnect, 3).into_iter().map(|entry| entry.1).collect();
        assert_eq!(order, ["b/", "a/", "c/"]);
    }
}
