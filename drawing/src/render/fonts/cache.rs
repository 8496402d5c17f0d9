//! Results that are slow to make, within a bound on memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const BUDGET_BYTES: usize = 8 << 20;
const BYTES_PER_ENTRY: usize = 128;

/// When it is full it starts again, so it never refuses an entry.
pub struct Cache<K, V>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    values: HashMap<K, Arc<V>>,
    bytes: usize,
}

impl<K: Eq + Hash, V> Cache<K, V> {
    pub fn new() -> Self {
        Self(Mutex::new(Entries { values: HashMap::new(), bytes: 0 }))
    }

    /// `make` gives the value and its size in bytes. Other threads don't wait for it.
    pub fn get(&self, key: K, make: impl FnOnce() -> (V, usize)) -> Arc<V> {
        if let Some(value) = self.lock().values.get(&key) {
            return value.clone();
        }
        let (value, bytes) = make();
        let (value, bytes, mut entries) = (Arc::new(value), bytes + BYTES_PER_ENTRY, self.lock());
        if entries.bytes + bytes > BUDGET_BYTES {
            *entries = Entries { values: HashMap::new(), bytes: 0 };
        }
        entries.bytes += bytes;
        entries.values.insert(key, value.clone());
        value
    }

    fn lock(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_stays_bounded_and_still_takes_entries() {
        let cache = Cache::new();
        for key in 0..100 {
            assert_eq!(*cache.get(key, || (key, BUDGET_BYTES / 10)), key);
            assert_eq!(*cache.get(key, || unreachable!("it is held")), key);
            assert!(cache.lock().values.len() < 10);
        }
    }
}
