//! The numbered entries of one view, kept until this member has delivered them and all have them.

use super::packet::{Content, Entry};
use std::collections::VecDeque;

/// Nobody sends further than this ahead of the member that has received least.
pub const MAX_AHEAD: u64 = 2048;

#[derive(Default)]
pub struct Log {
    /// The entries after `dropped_through`, with holes for those still missing.
    entries: VecDeque<Option<Entry>>,
    dropped_through: u64,
    delivered_through: u64,
    safe_through: u64,
    received_through: u64,
}

impl Log {
    pub fn received_through(&self) -> u64 {
        self.received_through
    }

    pub fn safe_through(&self) -> u64 {
        self.safe_through
    }

    /// Whether something has been received in order but must wait to be safe.
    pub fn awaits_safety(&self) -> bool {
        self.delivered_through < self.received_through
    }

    /// Returns whether the entry is new.
    pub fn insert(&mut self, entry: Entry) -> bool {
        let expected = self.received_through + 1..=self.received_through + MAX_AHEAD;
        if !expected.contains(&entry.sequence) || self.get(entry.sequence).is_some() {
            return false;
        }
        let index = (entry.sequence - self.dropped_through - 1) as usize;
        if self.entries.len() <= index {
            self.entries.resize(index + 1, None);
        }
        self.entries[index] = Some(entry);
        while self.get(self.received_through + 1).is_some() {
            self.received_through += 1;
        }
        true
    }

    pub fn get(&self, sequence: u64) -> Option<&Entry> {
        let index = sequence.checked_sub(self.dropped_through + 1)?;
        self.entries.get(usize::try_from(index).ok()?)?.as_ref()
    }

    /// The entries held that come after `sequence`, in order.
    pub fn after(&self, sequence: u64) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten().filter(move |entry| entry.sequence > sequence)
    }

    pub fn missing_through(&self, sequence: u64) -> impl Iterator<Item = u64> {
        let last = sequence.min(self.received_through + MAX_AHEAD);
        (self.received_through + 1..=last).filter(|&sequence| self.get(sequence).is_none())
    }

    pub fn mark_safe(&mut self, through: u64) {
        self.safe_through = self.safe_through.max(through.min(self.received_through));
    }

    /// Hands over entries in order, up to a hole or to a safe one that isn't safe yet.
    pub fn deliver(&mut self, mut deliver: impl FnMut(&Entry)) {
        while let Some(entry) = self.get(self.delivered_through + 1) {
            if entry.content == Content::Safe && entry.sequence > self.safe_through {
                break;
            }
            deliver(entry);
            self.delivered_through += 1;
        }
        while self.dropped_through < self.delivered_through.min(self.safe_through) {
            self.entries.pop_front();
            self.dropped_through += 1;
        }
    }

    pub fn undelivered(&self) -> impl Iterator<Item = &Entry> {
        self.after(self.delivered_through)
    }
}
