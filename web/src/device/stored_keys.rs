//! The names under which a tab and a device keep one board's keys.

use crate::browser::storage::Storage;
use crate::keyring::Keyring;
use protocol::board::{BoardId, Key};

pub const PREFIX: &str = "quadboard.keys.";

#[derive(Clone, Copy)]
pub struct StoredKeys(pub BoardId);

impl StoredKeys {
    fn name(self, item: &str) -> String {
        format!("{PREFIX}{}.{item}", self.0)
    }

    pub fn owner(self, storage: Storage) -> Option<Keyring> {
        Keyring::parse(&storage.get(&self.name("owner"))?)
    }

    /// The tab's, or else the device's.
    pub fn any_owner(self) -> Option<Keyring> {
        self.owner(Storage::Tab).or_else(|| self.owner(Storage::Device))
    }

    pub fn set_owner(self, storage: Storage, ring: Keyring) -> bool {
        storage.set(&self.name("owner"), &ring.to_string())
    }

    pub fn forget_owner(self, storage: Storage) {
        storage.remove(&self.name("owner"));
    }

    /// A key that is out of the address bar for now: a presenter's, or one whose role isn't known.
    pub fn hidden(self) -> Option<Key> {
        Storage::Tab.get(&self.name("hidden"))?.parse().ok()
    }

    pub fn set_hidden(self, key: Key) -> bool {
        Storage::Tab.set(&self.name("hidden"), &key.to_string())
    }

    pub fn forget_hidden(self) {
        Storage::Tab.remove(&self.name("hidden"));
    }

    /// Whether the owner link was made in this browser, and has not been copied out of it yet.
    pub fn is_unsaved(self) -> bool {
        Storage::Device.get(&self.name("unsaved")).is_some()
    }

    pub fn set_unsaved(self, unsaved: bool) {
        match unsaved {
            true => drop(Storage::Device.set(&self.name("unsaved"), "true")),
            false => Storage::Device.remove(&self.name("unsaved")),
        }
    }

    /// Whether this tab has been told not to keep the owner link on the device.
    pub fn is_declined(self) -> bool {
        Storage::Tab.get(&self.name("declined")).is_some()
    }

    pub fn decline(self) {
        Storage::Tab.set(&self.name("declined"), "true");
    }
}
