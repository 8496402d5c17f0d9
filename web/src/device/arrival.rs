//! Which key a page opens with.
//!
//! A pasted link means just what it says, so an owner can try the view link. A history entry that
//! the page has taken a key out of is marked, and a reload or a duplicate of the tab keeps the mark.

use super::database::{Device, Record};
use super::stored_keys::{PREFIX, StoredKeys};
use crate::browser::location::{self, address};
use crate::browser::storage::Storage;
use crate::browser::{dom, leak, time};
use crate::keyring::Keyring;
use js_sys::Reflect;
use protocol::board::Millis;
use protocol::session::{Address, Link};
use std::cell::Cell;
use web_sys::{Event, PageTransitionEvent};

/// The latest mark and its address. A reload that fails wipes the mark off the entry itself.
const LAST_MARK: &str = "quadboard.entry";
/// When the tab was last known to be open.
const SEEN_AT: &str = "quadboard.left";
const SEEN_EVERY_MS: u32 = 2000;
/// A tab that has been away for longer may have been closed, and reopened by the next person.
const LONGEST_ABSENCE_MS: Millis = 60_000;
const LIST_WAIT_MS: u32 = 1500;

thread_local! {
    /// Once this page has marked its entry, an entry without a mark is a pasted link.
    static HAS_MARKED: Cell<bool> = const { Cell::new(false) };
}

/// Where a history entry's key is. The entry holds only this word.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Address,
    Hidden,
    Owner,
}

impl Source {
    pub fn current() -> Self {
        let state = dom::window().history().and_then(|history| history.state());
        let word = state.ok().and_then(|state| state.as_string()).or_else(|| {
            // A reload also loses the mark if the place was rewritten while it was on its way.
            let compared = |text: String| match text.split_once("&at=") {
                Some((link, _)) if is_reload() && !HAS_MARKED.get() => link.to_owned(),
                _ => text,
            };
            let last = compared(Storage::Tab.get(LAST_MARK)?);
            Some(last.strip_suffix(&compared(address()))?.to_owned())
        });
        match word.as_deref() {
            Some("hidden") => Self::Hidden,
            Some("owner") => Self::Owner,
            _ => Self::Address,
        }
    }

    /// Rewrites the current entry. Browsers refuse when that is done too often.
    pub fn mark(self, url: Option<&str>) -> bool {
        let word = match self {
            Self::Address => "address",
            Self::Hidden => "hidden",
            Self::Owner => "owner",
        };
        let history = dom::window().history();
        let marked = history.and_then(|it| it.replace_state_with_url(&word.into(), "", url));
        if marked.is_ok() {
            HAS_MARKED.set(true);
            Storage::Tab.set(LAST_MARK, &format!("{word}{}", address()));
        }
        marked.is_ok()
    }

    /// The keys that the current entry stands for, where the tab or the device still has them.
    pub fn keys(self, stored: StoredKeys) -> Option<Keyring> {
        match self {
            Self::Address => None,
            Self::Hidden => stored.hidden().map(Keyring::new),
            Self::Owner => stored.any_owner(),
        }
    }
}

pub struct Arrival {
    pub link: Link,
    /// `None` if the key came straight from the address.
    pub ring: Option<Keyring>,
    /// Whether the entry stood for a stronger key, which the tab has forgotten.
    pub has_lapsed: bool,
}

impl Arrival {
    /// An address with no key opens with the best link that this browser has for its board.
    pub async fn at(address: &str, device: Device) -> Option<Self> {
        let is_keyless = !address.contains("key=");
        let address = Address::parse(address).filter(|read| is_keyless || read.key.is_some())?;
        let (stored, source) = (StoredKeys(address.board), Source::current());
        // With a key in hand, the list is not worth a blank page.
        let has_key = address.key.is_some() || stored.any_owner().is_some();
        let record = match has_key {
            true => time::within(LIST_WAIT_MS, device.listing(address.board)).await,
            false => Some(device.listing(address.board).await),
        };
        let record = record.and_then(|found| found.ok()?);
        let listed = record.as_ref().and_then(Record::link);
        let listed = listed.map(|link| Keyring::new(link.key));
        // Earlier versions kept an owner's key in the list itself.
        if let Some(ring) = listed.filter(|_| stored.owner(Storage::Device).is_none())
            && record.is_some_and(|record| record.text("role") == "owner")
        {
            stored.set_owner(Storage::Device, ring);
        }

        let marked = source.keys(stored);
        let has_lapsed = source != Source::Address && marked.is_none();
        let ring = marked.or_else(|| match address.key {
            Some(key) => stored.any_owner().filter(|ring| ring.current == key),
            None => stored.any_owner().or(listed),
        });
        let key = ring.map(|ring| ring.current).or(address.key)?;
        Some(Self { link: address.with_key(key), ring, has_lapsed })
    }
}

/// Browsers bring a closed tab back with its storage, so the keys must go some other way. One that
/// quits gives no warning, so the tab notes the time while it is open.
///
/// A reload is no absence, however long the relay was down. Nor is being put to sleep by the browser.
pub fn forget_if_reopened() {
    let was_asleep =
        Reflect::get(&dom::document(), &"wasDiscarded".into()).is_ok_and(|it| it == true);
    if !is_reload() && !was_asleep {
        forget_if_long_absent();
    }
    let is_away = leak(Cell::new(false));
    let note_time = move || {
        if !is_away.get() {
            Storage::Tab.set(SEEN_AT, &time::now().to_string());
        }
    };
    note_time();
    time::every(SEEN_EVERY_MS, note_time);
    dom::on(&dom::document(), "visibilitychange", move |_: Event| note_time());
    dom::on(&dom::window(), "pagehide", move |_: Event| {
        note_time();
        is_away.set(true);
    });
    // Back may bring the page itself back, with the key in its memory.
    dom::on(&dom::window(), "pageshow", move |event: PageTransitionEvent| {
        if event.persisted() && forget_if_long_absent() && Source::current() != Source::Address {
            location::reload();
        }
        is_away.set(false);
    });
}

/// Returns whether it did.
fn forget_if_long_absent() -> bool {
    let seen_at = Storage::Tab.get(SEEN_AT).and_then(|time| time.parse::<Millis>().ok());
    let is_long = seen_at.is_some_and(|seen| time::now().abs_diff(seen) > LONGEST_ABSENCE_MS);
    if is_long {
        Storage::Tab.remove_all(PREFIX);
    }
    is_long
}

fn is_reload() -> bool {
    let entries = dom::window().performance().map(|it| it.get_entries_by_type("navigation"));
    let kind = entries.and_then(|entries| Reflect::get(&entries.get(0), &"type".into()).ok());
    kind.is_some_and(|kind| kind == "reload")
}

/// Loads this board again, with the owner link that the tab or the device keeps.
pub fn open_as_owner() {
    Source::Owner.mark(None);
    location::reload();
}
