//! Short texts that outlast the page. A browser's settings may forbid either store.

use super::dom::{has, window};

#[derive(Clone, Copy)]
pub enum Storage {
    /// Survives a reload, is copied into a duplicate of the tab, and goes when the tab does.
    Tab,
    Device,
}

impl Storage {
    fn open(self) -> Option<web_sys::Storage> {
        match self {
            Self::Tab => window().session_storage().ok()?,
            Self::Device => window().local_storage().ok()?,
        }
    }

    pub fn get(self, name: &str) -> Option<String> {
        self.open()?.get_item(name).ok()?
    }

    /// Returns whether it was stored.
    pub fn set(self, name: &str, value: &str) -> bool {
        self.open().is_some_and(|storage| storage.set_item(name, value).is_ok())
    }

    pub fn remove(self, name: &str) {
        let _ = self.open().map(|storage| storage.remove_item(name));
    }

    pub fn remove_all(self, prefix: &str) {
        let Some(storage) = self.open() else { return };
        let names = (0..storage.length().unwrap_or(0)).filter_map(|at| storage.key(at).ok()?);
        for name in names.filter(|name| name.starts_with(prefix)).collect::<Vec<_>>() {
            self.remove(&name);
        }
    }
}

/// Asks the browser not to clear this site's data when it is short of room. It may refuse, and on
/// plain http it can't be asked.
pub fn ask_to_persist() {
    let navigator = window().navigator();
    if has(&navigator, "storage") && has(&navigator.storage(), "persist") {
        let _ = navigator.storage().persist();
    }
}
