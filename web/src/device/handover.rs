//! Opens a board at another relay's address, with a key that must not be seen.
//!
//! A browser keeps each address's storage apart, and an address is public. So the new tab starts on
//! a harmless link, and asks the tab that opened it for the key. Any site could answer, but all
//! that it could give is a key to try, as it could in a link.

use super::arrival::Source;
use super::person;
use super::stored_keys::StoredKeys;
use crate::browser::location::address;
use crate::browser::storage::Storage;
use crate::browser::{dom, time};
use crate::keyring::Keyring;
use js_sys::Promise;
use protocol::session::Address;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{MessageEvent, Url, Window};

/// Ends the new tab's address, is its question, and is the first line of the answer.
const WORD: &str = "handover";
const PATIENCE_MS: u32 = 5000;

#[derive(Clone)]
pub struct Handover {
    /// Holds a view key at most.
    pub address: Address,
    pub ring: Keyring,
    pub is_owner: bool,
}

impl Handover {
    /// Returns whether the browser allowed a new tab, as it does just after a click.
    pub fn open(&self) -> bool {
        let address = self.address.to_string();
        let address = format!("{address}{}{WORD}", if address.contains('#') { '&' } else { '#' });
        let Ok(origin) = Url::new(&address).map(|url| url.origin()) else { return false };
        let Ok(Some(tab)) = dom::window().open_with_url(&address) else { return false };
        let role = match self.is_owner {
            true if StoredKeys(self.address.board).is_unsaved() => "maker",
            true => "owner",
            false => "guest",
        };
        let answer = [WORD, role, &self.ring.to_string(), &person::own_name()].join("\n");
        let answer = std::cell::Cell::new(Some(answer));
        dom::on(&dom::window(), "message", move |event: MessageEvent| {
            if is_from(&event, &tab)
                && event.origin() == origin
                && let Some(answer) = answer.take()
            {
                let _ = tab.post_message(&answer.into(), &origin);
            }
        });
        true
    }
}

fn is_from(event: &MessageEvent, window: &Window) -> bool {
    event.source().is_some_and(|source| js_sys::Object::is(&source, window))
}

/// In a tab that [`Handover::open`] made, puts the key where a reload would have left it.
pub async fn receive() {
    let (window, address) = (dom::window(), address());
    let Some(address) = address.strip_suffix(WORD).and_then(Address::parse) else { return };
    let Some(opener) = window.opener().ok().filter(|opener| !opener.is_null_or_undefined()) else {
        return;
    };
    let opener: Window = opener.unchecked_into();
    let answered = Promise::new(&mut |answered, _| {
        let opener = opener.clone();
        dom::on(&window, "message", move |event: MessageEvent| {
            if is_from(&event, &opener) {
                let _ = answered.call1(&JsValue::NULL, &event.data());
            }
        });
    });
    let _ = opener.post_message(&WORD.into(), "*");
    let answer = time::within(PATIENCE_MS, JsFuture::from(answered)).await;
    let _ = window.set_opener(&JsValue::NULL);

    let answer = answer.and_then(|answer| answer.ok()?.as_string()).unwrap_or_default();
    let [WORD, role, ring, name] = answer.splitn(4, '\n').collect::<Vec<_>>()[..] else { return };
    let (Some(ring), stored) = (Keyring::parse(ring), StoredKeys(address.board)) else { return };
    person::suggest_own_name(name);
    if role == "guest" {
        stored.set_hidden(ring.current);
        Source::Hidden.mark(None);
    } else {
        stored.set_owner(Storage::Tab, ring);
        Source::Owner.mark(None);
    }
    if role == "maker" {
        stored.set_unsaved(true);
    }
}
