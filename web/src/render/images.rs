//! The board's images that have been on screen lately. Painting says which are wanted; fetching
//! them is the page's job.
//!
//! A view link's copy of an image holds only the parts that were shown when it was fetched. It is
//! fetched again when an object shows more, and stays on screen meanwhile.

use super::pages::Pages;
use drawing::Part;
use protocol::board::{BlobId, Millis};
use rustc_hash::FxHashMap;
use web_sys::HtmlImageElement;

/// Counts files as they were fetched. The browser bounds their decoded pixels by itself.
const BUDGET_BYTES: usize = 128 << 20;
const MAX_IMAGES: usize = 1024;
/// An image may be missing only because its author is still uploading it.
const FIRST_RETRY: Millis = 500;
const LONGEST_RETRY: Millis = 30_000;
/// The relay may hear of a crop after this page does. But it may never list a part: the crop may
/// have changed again, or be one of too many.
const TRIES_FOR_A_PART: u32 = 6;

pub struct Fetched {
    pub element: HtmlImageElement,
    pub bytes: usize,
    pub parts: Vec<Part>,
}

impl Fetched {
    fn holds(&self, part: Part) -> bool {
        self.parts.iter().any(|held| held.contains(part))
    }
}

#[derive(Default)]
struct Entry {
    fetched: Option<Fetched>,
    /// Counts what has been fetched, so that each is painted.
    version: u32,
    /// What objects have shown and `fetched` lacks, with their fingerprints: a crop that is made
    /// again is asked for again.
    lacking: Vec<(Part, u64)>,
    due_at: Option<Millis>,
    is_fetching: bool,
    /// It is wanted for a slide that is not in view yet.
    is_ahead: bool,
    tries: u32,
    last_used: u64,
}

impl Entry {
    fn fetch_now(&mut self) {
        (self.due_at, self.tries) = (Some(0), 0);
    }

    fn fetch_later(&mut self, now: Millis) {
        let pause = (FIRST_RETRY << self.tries.min(8)).min(LONGEST_RETRY);
        self.due_at = self.due_at.or(Some(now + pause));
        self.tries += 1;
    }
}

#[derive(Default)]
pub struct Images {
    pub pages: Pages,
    entries: FxHashMap<BlobId, Entry>,
    uses: u64,
    may_write: bool,
}

impl Images {
    fn entry(&mut self, id: BlobId) -> &mut Entry {
        self.uses += 1;
        let entry = self.entries.entry(id).or_insert(Entry { due_at: Some(0), ..Entry::default() });
        (entry.last_used, entry.is_ahead) = (self.uses, false);
        entry
    }

    pub(super) fn want_ahead(&mut self, id: BlobId) {
        if !self.entries.contains_key(&id) {
            self.entry(id).is_ahead = true;
        }
    }

    /// The image, if it is here. If not, it becomes wanted.
    pub(super) fn get(&mut self, id: BlobId) -> Option<&HtmlImageElement> {
        Some(&self.entry(id).fetched.as_ref()?.element)
    }

    /// Says that a settled object shows a part. Gives a number that changes with what `get` gives.
    pub(super) fn need(&mut self, id: BlobId, part: Part, fingerprint: u64) -> u32 {
        let entry = self.entry(id);
        let is_lacking = entry.fetched.as_ref().is_some_and(|fetched| !fetched.holds(part));
        if is_lacking && !entry.lacking.contains(&(part, fingerprint)) {
            entry.lacking.push((part, fingerprint));
            entry.fetch_now();
        }
        entry.version
    }

    /// Whoever is given the pen may take a crop back, and so gets each image whole.
    pub(super) fn set_may_write(&mut self, may_write: bool) {
        if !std::mem::replace(&mut self.may_write, may_write) && may_write {
            let is_whole = |fetched: &Fetched| fetched.holds(Part::WHOLE);
            for entry in self.entries.values_mut() {
                if !entry.fetched.as_ref().is_some_and(is_whole) {
                    entry.lacking.push((Part::WHOLE, 0));
                    entry.fetch_now();
                }
            }
        }
    }

    /// Whether no image has been on screen.
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.pages.is_empty()
    }

    /// Whether any image is still on its first try.
    pub fn are_loading(&self) -> bool {
        let underway = |entry: &Entry| entry.is_fetching || entry.due_at.is_some();
        self.entries.values().any(|entry| entry.tries == 0 && !entry.is_ahead && underway(entry))
            || self.pages.are_loading()
    }

    /// The images to fetch now. Each must end in [`Self::arrived`] or [`Self::failed`].
    pub fn take_wanted(&mut self, now: Millis) -> Vec<BlobId> {
        let mut wanted = Vec::new();
        for (&id, entry) in &mut self.entries {
            if !entry.is_fetching && entry.due_at.take_if(|due_at| *due_at <= now).is_some() {
                entry.is_fetching = true;
                wanted.push(id);
            }
        }
        wanted
    }

    pub fn failed(&mut self, id: BlobId, now: Millis) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.is_fetching = false;
            entry.fetch_later(now);
        }
        self.trim();
    }

    pub fn arrived(&mut self, id: BlobId, fetched: Fetched, now: Millis) {
        let entry = self.entry(id);
        entry.lacking.retain(|&(part, _)| !fetched.holds(part));
        if entry.lacking.is_empty() {
            entry.due_at = None;
        } else if entry.tries < TRIES_FOR_A_PART {
            entry.fetch_later(now);
        }
        (entry.fetched, entry.is_fetching) = (Some(fetched), false);
        entry.version += 1;
        self.trim();
    }

    fn trim(&mut self) {
        let size = |entry: &Entry| entry.fetched.as_ref().map_or(0, |fetched| fetched.bytes);
        while self.entries.len() > MAX_IMAGES
            || self.entries.values().map(size).sum::<usize>() > BUDGET_BYTES
        {
            let oldest = self.entries.iter().min_by_key(|(_, entry)| entry.last_used);
            let Some((&oldest, _)) = oldest else { break };
            self.entries.remove(&oldest);
        }
    }
}
