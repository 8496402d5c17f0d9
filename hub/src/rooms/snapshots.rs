//! The regions that a crowd has just asked for, encoded once for all of them.

use protocol::board::{BoardId, Millis};
use protocol::region::Region;
use std::collections::VecDeque;

/// Room for the fullest view that is sent whole, or for several usual ones.
const MAX_BYTES: usize = 2 << 20;
const MAX_COUNT: usize = 256;
const LIFETIME_MS: u64 = 5000;

/// With the region's digest in it, so that no edit has to find and drop a snapshot.
pub type Subject = (BoardId, Region, u64);

struct Snapshot {
    subject: Subject,
    used_at: Millis,
    messages: Vec<Vec<u8>>,
}

/// The least recently used is first.
#[derive(Default)]
pub struct Snapshots {
    kept: VecDeque<Snapshot>,
    bytes: usize,
}

fn size_of(messages: &[Vec<u8>]) -> usize {
    messages.iter().map(Vec::capacity).sum()
}

impl Snapshots {
    pub fn take(&mut self, subject: Subject) -> Option<Vec<Vec<u8>>> {
        self.remove(self.kept.iter().rposition(|kept| kept.subject == subject)?)
    }

    pub fn keep(&mut self, subject: Subject, messages: Vec<Vec<u8>>, now: Millis) {
        self.bytes += size_of(&messages);
        self.kept.push_back(Snapshot { subject, used_at: now, messages });
        while self.bytes > MAX_BYTES || self.kept.len() > MAX_COUNT {
            self.remove(0);
        }
    }

    pub fn expire(&mut self, now: Millis) {
        while self.kept.front().is_some_and(|kept| now.abs_diff(kept.used_at) > LIFETIME_MS) {
            self.remove(0);
        }
    }

    fn remove(&mut self, index: usize) -> Option<Vec<Vec<u8>>> {
        let messages = self.kept.remove(index)?.messages;
        self.bytes -= size_of(&messages);
        Some(messages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::region::Cell;

    fn version(digest: u64) -> Subject {
        (BoardId([0; 12]), Region { cell: Cell::ROOT, deep: true }, digest)
    }

    #[test]
    fn however_many_regions_are_asked_for_only_the_latest_stay_and_not_for_long() {
        let mut snapshots = Snapshots::default();
        for digest in 0..100 {
            snapshots.keep(version(digest), vec![vec![0; 100_000]], 0);
            assert!(snapshots.bytes <= MAX_BYTES);
        }
        assert!(snapshots.take(version(0)).is_none() && snapshots.take(version(99)).is_some());
        snapshots.expire(LIFETIME_MS);
        assert!(snapshots.take(version(98)).is_some());
        snapshots.expire(LIFETIME_MS + 1);
        assert_eq!((snapshots.bytes, snapshots.kept.len()), (0, 0));
    }
}
