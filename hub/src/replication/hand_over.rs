//! An edge that is stopping waits until other edges have the entries that no keeper has.

use crate::holdings::{self, Holdings};
use crate::store::Entry;
use crate::time::Now;
use protocol::board::Millis;
use protocol::ring::MemberId;
use std::collections::BTreeMap;

/// Two edges that stop together must not each count on the other. By this time, any word that one
/// sent before it began to stop has arrived.
const QUIET_MS: u64 = 300;

pub struct HandOver {
    since: Millis,
    /// What each other edge has said that it has.
    retained: BTreeMap<MemberId, Holdings>,
}

impl HandOver {
    pub fn new(now: Now) -> Self {
        Self { since: now.wall, retained: BTreeMap::new() }
    }

    pub fn note(&mut self, now: Now, edge: MemberId, has: &Holdings) {
        if now.since(self.since) >= QUIET_MS {
            self.retained.insert(edge, has.clone());
        }
    }

    pub fn forget(&mut self, has_gone: impl Fn(MemberId) -> bool) {
        self.retained.retain(|&edge, _| !has_gone(edge));
    }

    pub fn has_passed_on(&self, entry: &Entry) -> bool {
        self.retained.values().any(|has| holdings::has(has, entry.origin, entry.number))
    }
}
