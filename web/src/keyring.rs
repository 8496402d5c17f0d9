//! An owner's key, with the ones before and after it.
//!
//! The next key is chosen and stored before the relay is asked to replace the link, so a lost answer
//! can't lose it. The previous one stays, for a relay that crashed or hasn't heard of the change.

use protocol::board::Key;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyring {
    pub current: Key,
    next: Option<Key>,
    previous: Option<Key>,
}

impl Keyring {
    pub fn new(current: Key) -> Self {
        Self { current, next: None, previous: None }
    }

    /// Reads what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut keys = text.split(',').map(|key| key.parse().ok());
        Some(Self { current: keys.next()??, next: keys.next()?, previous: keys.next()? })
    }

    pub fn keys(self) -> impl Iterator<Item = Key> {
        [Some(self.current), self.next, self.previous].into_iter().flatten()
    }

    pub fn holds(self, key: Key) -> bool {
        self.keys().any(|held| held == key)
    }

    /// The key to ask for. It stays the same until it works: an earlier request may yet arrive.
    pub fn next_or(&mut self, random: Key) -> Key {
        *self.next.get_or_insert(random)
    }

    pub fn has_next(self) -> bool {
        self.next.is_some()
    }

    /// A relay has let this key in. Returns whether that completes a replacement.
    pub fn adopt(&mut self, key: Key) -> bool {
        if key != self.current {
            self.previous = Some(std::mem::replace(&mut self.current, key));
        }
        self.next.take_if(|next| *next == key).is_some()
    }
}

impl fmt::Display for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |key: Option<Key>| key.map(|key| key.to_string()).unwrap_or_default();
        write!(f, "{},{},{}", self.current, text(self.next), text(self.previous))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_keys_survive_every_step_of_a_replacement() {
        let [old, new, unused] = [1, 2, 3].map(|byte| Key([byte; 16]));
        let stored = |ring: Keyring| Keyring::parse(&ring.to_string()).unwrap();
        let mut ring = stored(Keyring::new(old));
        assert_eq!(ring.next_or(new), new);
        ring = stored(ring);
        assert_eq!(ring.next_or(unused), new);
        for (admitted, completes) in [(old, false), (new, true), (old, false), (new, false)] {
            assert_eq!(ring.adopt(admitted), completes);
            ring = stored(ring);
            assert!(ring.current == admitted && ring.holds(old) && ring.holds(new));
        }
        assert_eq!(ring.next_or(unused), unused);
    }
}
