//! Tells an admin what is wrong, once, however many datagrams show it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A problem that hasn't shown for this long is over.
const CURRENT_FOR: Duration = Duration::from_secs(10);
const LOG_AGAIN_AFTER: Duration = Duration::from_secs(3600);
/// For each kind, so that noise of one kind hides no other.
const MAX_RECORDS: usize = 32;

/// Something that an admin should look at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What kind of thing is wrong.
    pub problem: Problem,
    /// The fact, then the remedy.
    pub text: String,
}

/// The kinds of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Problem {
    /// Datagrams arrive under a key that this member doesn't have.
    OtherKey,
    /// Datagrams arrive in a version that this member doesn't speak.
    OtherVersion,
    /// A member's unicast arrives, but not its multicast.
    NoMulticast,
    /// A member's multicast arrives but it doesn't answer, or its TCP port can't be reached.
    BlockedPort,
    /// A configured peer doesn't answer, or its name doesn't resolve.
    PeerUnreachable,
    /// A member's clock is far from this one's.
    ClockOff,
    /// A member is in reach but the ring has no room for it.
    RingFull,
    /// This member left the ring because its events went unread.
    Withdrawn,
    /// The path to a member drops long datagrams.
    NarrowPath,
}

#[derive(Clone, Default)]
pub struct Warnings(Arc<Mutex<BTreeMap<Problem, Vec<Record>>>>);

struct Record {
    about: Option<SocketAddr>,
    text: String,
    seen: Instant,
    logged: Instant,
}

impl Warnings {
    pub fn raise(
        &self,
        problem: Problem,
        about: Option<SocketAddr>,
        text: impl FnOnce() -> String,
    ) {
        let now = Instant::now();
        let mut all = crate::lock(&self.0);
        let records = all.entry(problem).or_default();
        records.retain(|record| now - record.logged < LOG_AGAIN_AFTER);
        if let Some(record) = records.iter_mut().find(|record| record.about == about) {
            record.seen = now;
            return;
        }
        if records.len() == MAX_RECORDS {
            let Some(over) = records.iter().position(|it| now - it.seen > CURRENT_FOR) else {
                return;
            };
            records.remove(over);
        }
        let text = text();
        records.push(Record { about, text: text.clone(), seen: now, logged: now });
        drop(all);
        tracing::warn!("{text}");
    }

    pub fn current(&self) -> Vec<Warning> {
        let all = crate::lock(&self.0);
        let records =
            all.iter().flat_map(|(&problem, all)| all.iter().map(move |it| (problem, it)));
        records
            .filter(|(_, record)| record.seen.elapsed() < CURRENT_FOR)
            .map(|(problem, record)| Warning { problem, text: record.text.clone() })
            .collect()
    }
}
