//! The records that the device should hold for this tab, and which of them it is known to.
//!
//! Each stays in memory too. So a write that fails is made again, and all are when the browser has
//! closed the database, since it may have emptied it.

use crate::device::database::{Device, EDITS, IMAGES, Record};
use catalogue::tr;
use protocol::board::{BoardId, Millis};
use rustc_hash::{FxHashMap, FxHashSet};
use std::pin::Pin;

const LONGEST_PAUSE_MS: Millis = 8000;
/// A write takes milliseconds. One that has taken this long can't be counted on.
const SLOW_MS: Millis = 2000;

/// A store, and a key in it without the board's prefix.
type Name = (&'static str, String);

/// Work on the device, whose outcome goes to [`Records::finish`].
type Task = Pin<Box<dyn Future<Output = Outcome>>>;

pub enum Outcome {
    Opened(Result<(), String>),
    Written(u64, Result<(), String>),
}

struct Entry {
    record: Record,
    /// A write of it has begun, so removing it takes a delete.
    may_be_stored: bool,
}

pub struct Records {
    pub device: Device,
    pub prefix: String,
    entries: FxHashMap<Name, Entry>,
    /// What is still to be put, or deleted if it has no entry.
    unwritten: FxHashSet<Name>,
    /// What is being written, and by which batch.
    writing: FxHashMap<Name, u64>,
    batches: u64,
    /// The database's count of lost connections, as last seen.
    losses: u32,
    is_opening: bool,
    /// Since when the device has been behind, and has finished no write.
    behind_since: Option<Millis>,
    failure: Option<String>,
    /// How many tries in a row have failed.
    failures: u32,
    retry_at: Millis,
}

impl Records {
    pub fn new(device: Device, board: BoardId) -> Self {
        Self {
            losses: device.0.losses(),
            device,
            prefix: format!("{board}/"),
            entries: FxHashMap::default(),
            unwritten: FxHashSet::default(),
            writing: FxHashMap::default(),
            batches: 0,
            is_opening: false,
            behind_since: None,
            failure: None,
            failures: 0,
            retry_at: 0,
        }
    }

    pub fn put(&mut self, store: &'static str, key: String, record: Record) {
        let name = (store, key);
        let may_be_stored = self.entries.get(&name).is_some_and(|entry| entry.may_be_stored);
        self.entries.insert(name.clone(), Entry { record, may_be_stored });
        self.unwritten.insert(name);
    }

    /// Takes on a record that was found on the device.
    pub fn adopt(&mut self, store: &'static str, key: String, record: Record) {
        self.entries.insert((store, key), Entry { record, may_be_stored: true });
    }

    /// Whether this tab has the record, or is in the middle of deleting it.
    pub fn knows(&self, store: &'static str, key: &str) -> bool {
        let name = (store, key.to_owned());
        self.entries.contains_key(&name)
            || self.unwritten.contains(&name)
            || self.writing.contains_key(&name)
    }

    pub fn remove(&mut self, store: &'static str, key: String) {
        let name = (store, key);
        match self.entries.remove(&name).is_some_and(|entry| !entry.may_be_stored) {
            true => self.unwritten.remove(&name),
            false => self.unwritten.insert(name),
        };
    }

    /// Whether closing the tab now could lose a record.
    pub fn any_only_in_memory(&self) -> bool {
        self.unwritten.iter().chain(self.writing.keys()).any(|name| self.entries.contains_key(name))
    }

    /// Why some records are only in memory, if that is more than a moment's wait.
    pub fn trouble(&self, now: Millis) -> Option<String> {
        let is_slow = self.behind_since.is_some_and(|since| now.abs_diff(since) > SLOW_MS);
        self.failure
            .clone()
            .or_else(|| is_slow.then(|| tr!("storage-silent")))
            .filter(|_| self.any_only_in_memory())
    }

    pub fn flush(&mut self, now: Millis) -> Vec<Task> {
        if std::mem::replace(&mut self.losses, self.device.0.losses()) != self.losses {
            self.unwritten.extend(self.entries.keys().cloned());
        }
        if self.unwritten.is_empty() {
            self.behind_since.take_if(|_| self.writing.is_empty());
            return Vec::new();
        }
        self.behind_since.get_or_insert(now);
        if (now..now + LONGEST_PAUSE_MS).contains(&self.retry_at.saturating_sub(1)) {
            return Vec::new();
        }
        if self.device.0.is_open() {
            // In this order, no edit is found without its image.
            [IMAGES, EDITS].into_iter().filter_map(|store| self.write(store)).collect()
        } else if std::mem::replace(&mut self.is_opening, true) {
            Vec::new()
        } else {
            let device = self.device;
            vec![Box::pin(async move { Outcome::Opened(device.open().await) })]
        }
    }

    fn write(&mut self, store: &'static str) -> Option<Task> {
        let names: Vec<_> = self.unwritten.extract_if(|name| name.0 == store).collect();
        if names.is_empty() {
            return None;
        }
        self.batches += 1;
        let (batch, mut changes) = (self.batches, Vec::new());
        for name in names {
            let record = self.entries.get_mut(&name).map(|entry| {
                entry.may_be_stored = true;
                entry.record.clone()
            });
            changes.push((format!("{}{}", self.prefix, name.1), record));
            self.writing.insert(name, batch);
        }
        let writing = self.device.write_now(store, changes);
        Some(Box::pin(async move { Outcome::Written(batch, writing.await) }))
    }

    pub fn finish(&mut self, outcome: Outcome, now: Millis) {
        match outcome {
            Outcome::Opened(result) => {
                self.is_opening = false;
                result.unwrap_or_else(|cause| self.failed(cause, now));
            }
            Outcome::Written(batch, result) => self.written(batch, result, now),
        }
    }

    fn written(&mut self, batch: u64, result: Result<(), String>, now: Millis) {
        let names = self.writing.extract_if(|_, by| *by == batch).map(|(name, _)| name);
        let names: Vec<_> = names.collect();
        match result {
            Ok(()) if self.unwritten.is_empty() => {
                (self.failure, self.failures, self.behind_since) = (None, 0, None);
            }
            Ok(()) => {}
            Err(cause) => {
                self.unwritten.extend(names);
                self.failed(cause, now);
            }
        }
    }

    /// The first failure is most often a closed connection, so it is retried at once.
    fn failed(&mut self, cause: String, now: Millis) {
        self.retry_at = now + (500 * Millis::from(self.failures)).min(LONGEST_PAUSE_MS);
        self.failure = Some(cause);
        self.failures += 1;
    }
}
