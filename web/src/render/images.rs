//! The board's images that have been on screen lately. Painting says which are wanted; fetching
//! them is the page's job.

use protocol::board::{BlobId, Millis};
use rustc_hash::FxHashMap;
use web_sys::HtmlImageElement;

/// Counts files as they were fetched. The browser bounds their decoded pixels by itself.
const BUDGET_BYTES: usize = 128 << 20;
const MAX_IMAGES: usize = 1024;
/// An image may be missing only because its author is still uploading it.
const FIRST_RETRY: Millis = 500;
const LONGEST_RETRY: Millis = 30_000;

enum State {
    Wanted,
    Fetching,
    Missing { retry_at: Millis },
    Ready { element: HtmlImageElement, bytes: usize },
}

struct Entry {
    state: State,
    failures: u32,
    last_used: u64,
}

#[derive(Default)]
pub struct Images {
    entries: FxHashMap<BlobId, Entry>,
    uses: u64,
}

impl Images {
    /// The image, if it is here. If not, it becomes wanted.
    pub(super) fn get(&mut self, id: BlobId) -> Option<&HtmlImageElement> {
        self.uses += 1;
        let new = Entry { state: State::Wanted, failures: 0, last_used: 0 };
        let entry = self.entries.entry(id).or_insert(new);
        entry.last_used = self.uses;
        match &entry.state {
            State::Ready { element, .. } => Some(element),
            _ => None,
        }
    }

    /// Whether any image is still on its first try.
    pub fn are_loading(&self) -> bool {
        let underway = |entry: &Entry| matches!(entry.state, State::Wanted | State::Fetching);
        self.entries.values().any(|entry| entry.failures == 0 && underway(entry))
    }

    /// The images to fetch now. Each must end in [`Self::arrived`] or [`Self::failed`].
    pub fn take_wanted(&mut self, now: Millis) -> Vec<BlobId> {
        let due = self.entries.iter_mut().filter(|(_, entry)| match entry.state {
            State::Wanted => true,
            State::Missing { retry_at } => retry_at <= now,
            State::Fetching | State::Ready { .. } => false,
        });
        due.map(|(&id, entry)| {
            entry.state = State::Fetching;
            id
        })
        .collect()
    }

    pub fn failed(&mut self, id: BlobId, now: Millis) {
        if let Some(entry) = self.entries.get_mut(&id) {
            let pause = (FIRST_RETRY << entry.failures.min(8)).min(LONGEST_RETRY);
            entry.state = State::Missing { retry_at: now + pause };
            entry.failures += 1;
        }
        self.trim();
    }

    pub fn arrived(&mut self, id: BlobId, element: HtmlImageElement, bytes: usize) {
        self.uses += 1;
        let state = State::Ready { element, bytes };
        self.entries.insert(id, Entry { state, failures: 0, last_used: self.uses });
        self.trim();
    }

    fn trim(&mut self) {
        let size = |entry: &Entry| match entry.state {
            State::Ready { bytes, .. } => bytes,
            _ => 0,
        };
        while self.entries.len() > MAX_IMAGES
            || self.entries.values().map(size).sum::<usize>() > BUDGET_BYTES
        {
            let oldest = self.entries.iter().min_by_key(|(_, entry)| entry.last_used);
            let Some((&oldest, _)) = oldest else { break };
            self.entries.remove(&oldest);
        }
    }
}
