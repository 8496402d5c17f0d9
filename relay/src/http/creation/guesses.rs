//! Slows down guesses at the create key.
//!
//! Only wrong guesses count, and against the address that they came from, so a guesser holds up
//! nobody elsewhere. An address that has had too many must wait for *any* verdict: a quick yes for
//! the right key would make every silence a quick no.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

/// Past this many addresses with recent wrong guesses, further ones share one allowance.
const MAX_SOURCES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Client(IpAddr),
    /// All that a proxy passes on. It has a limit too, since a client may have named itself.
    Proxy,
    Overflow,
}

impl Source {
    /// How many wrong guesses may come at once, and the time between those that follow.
    fn allowance(self) -> (u32, Duration) {
        match self {
            Self::Client(_) | Self::Overflow => (5, Duration::from_secs(1)),
            Self::Proxy => (50, Duration::from_millis(100)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Guesser {
    pub address: IpAddr,
    /// Whether the address is only what a proxy's header says.
    pub is_forwarded: bool,
}

/// When each source will have its whole allowance again.
#[derive(Default)]
pub struct Guesses(HashMap<Source, Instant>);

impl Guesses {
    /// How long it is until this guesser may hear a verdict.
    pub fn wait(&mut self, now: Instant, guesser: Guesser) -> Duration {
        let sources = self.sources(now, guesser);
        let waits = sources.filter_map(|source| {
            let (burst, interval) = source.allowance();
            let owed = self.0.get(&source)?.saturating_duration_since(now);
            Some(owed.saturating_sub(interval * (burst - 1)))
        });
        waits.max().unwrap_or_default()
    }

    pub fn note_wrong(&mut self, now: Instant, guesser: Guesser) {
        for source in self.sources(now, guesser) {
            let restored = self.0.entry(source).or_insert(now);
            *restored = now.max(*restored) + source.allowance().1;
        }
    }

    fn sources(&mut self, now: Instant, guesser: Guesser) -> impl Iterator<Item = Source> + use<> {
        if self.0.len() >= MAX_SOURCES {
            self.0.retain(|_, restored| *restored > now);
        }
        let client = Source::Client(match guesser.address.to_canonical() {
            // One machine has a whole /64 to choose from.
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        });
        let fits = self.0.len() < MAX_SOURCES || self.0.contains_key(&client);
        let client = if fits { client } else { Source::Overflow };
        [client].into_iter().chain(guesser.is_forwarded.then_some(Source::Proxy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many verdicts a guesser gets in a minute of trying every millisecond.
    fn verdicts(is_forwarded: bool, address: impl Fn(u32) -> IpAddr) -> usize {
        let (start, mut guesses) = (Instant::now(), Guesses::default());
        let heard = (0..60_000).filter(|&millis| {
            let now = start + Duration::from_millis(millis.into());
            let guesser = Guesser { address: address(millis), is_forwarded };
            let is_heard = guesses.wait(now, guesser).is_zero();
            if is_heard {
                guesses.note_wrong(now, guesser);
            }
            is_heard
        });
        heard.count()
    }

    #[test]
    fn changing_its_address_or_its_header_gains_a_guesser_little() {
        assert_eq!(verdicts(false, |_| [10, 0, 0, 1].into()), 64);
        assert_eq!(verdicts(false, |n| Ipv6Addr::from_bits(0xfd << 120 | n as u128).into()), 64);
        assert_eq!(verdicts(true, |n| n.to_be_bytes().into()), 649);
    }
}
