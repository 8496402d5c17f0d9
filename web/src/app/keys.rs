//! Where this page's key is kept, since the address bar is public.
//!
//! An owner's key stays with the tab, and with the device only if the board was made here or the
//! person says so. When the relay refuses it, the keys before and after it get a try.

use crate::browser;
use crate::browser::storage::Storage;
use crate::device::stored_keys::StoredKeys;
use crate::keyring::Keyring;
use client::{Client, Status};
use protocol::board::Key;
use protocol::session::{Link, Refusal, Role};

pub struct Keys {
    pub(super) ring: Keyring,
    stored: StoredKeys,
    /// The keys still to try since a refusal, the first last.
    untried: Option<Vec<Key>>,
    /// The last key that was let in as the owner's.
    admitted: Option<Key>,
}

impl Keys {
    /// A key with no ring was pasted. If that is refused, its holder must see so.
    pub fn new(link: &Link, ring: Option<Keyring>) -> Self {
        Self {
            ring: ring.unwrap_or(Keyring::new(link.key)),
            stored: StoredKeys(link.board),
            untried: ring.is_none().then(Vec::new),
            admitted: None,
        }
    }

    /// Whether the device has this owner link, and not only the tab.
    pub fn is_kept(&self) -> bool {
        self.kept().is_some()
    }

    /// Returns whether the browser allowed it.
    pub fn set_kept(&self, kept: bool) -> bool {
        match kept {
            true => self.stored.set_owner(Storage::Device, self.ring),
            false => {
                self.stored.forget_owner(Storage::Device);
                true
            }
        }
    }

    /// Chooses the key that is to replace the owner's, and stores it wherever that one is.
    pub fn choose_next(&mut self) -> Key {
        // Another tab may have asked already, and its request may yet arrive.
        if let Some(kept) = self.kept().filter(|kept| kept.has_next() && !self.ring.has_next()) {
            self.ring = kept;
        }
        let next = self.ring.next_or(Key(browser::random()));
        self.store();
        next
    }

    /// Notes a key that the relay has let in. If it has refused `key`, gives the next one to try.
    pub fn review(&mut self, client: &mut Client, key: Key) -> Option<Key> {
        let Status::Refused(refusal @ (Refusal::Revoked | Refusal::WrongKey)) = client.status()
        else {
            self.admit(key, client.seat().and(client.facts())?.role);
            return None;
        };
        let next = self.next_to_try(key);
        let is_spent = |kept: Keyring| kept.current == key && !kept.has_next();
        if next.is_none() && refusal == Refusal::Revoked && self.kept().is_some_and(is_spent) {
            self.set_kept(false);
        }
        next.inspect(|&next| client.change_key(next))
    }

    fn kept(&self) -> Option<Keyring> {
        self.stored.owner(Storage::Device).filter(|kept| self.ring.keys().any(|k| kept.holds(k)))
    }

    fn store(&self) {
        self.stored.set_owner(Storage::Tab, self.ring);
        if self.is_kept() {
            self.set_kept(true);
        }
    }

    fn admit(&mut self, key: Key, role: Role) {
        self.untried = None;
        if role != Role::Owner || self.admitted.replace(key) == Some(key) {
            return;
        }
        // The device may know more than this tab: a next key that another tab has chosen.
        self.ring = self.kept().filter(|kept| kept.holds(key)).unwrap_or(self.ring);
        if self.ring.adopt(key) {
            self.stored.set_unsaved(true);
        }
        self.store();
    }

    /// The refused key comes again at the end, so that the refusal shown is its own.
    fn next_to_try(&mut self, refused: Key) -> Option<Key> {
        if self.untried.is_none() {
            let known = self.kept().into_iter().chain([self.ring]).flat_map(Keyring::keys);
            let mut untried = vec![refused];
            for key in known {
                if !untried.contains(&key) {
                    untried.insert(1, key);
                }
            }
            self.untried = Some(if untried.len() > 1 { untried } else { Vec::new() });
        }
        self.untried.as_mut()?.pop()
    }
}
