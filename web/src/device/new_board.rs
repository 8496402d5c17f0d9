//! Asks for a board, and keeps its owner link on this device.

use super::database::{Device, Record};
use super::handover::Handover;
use super::stored_keys::StoredKeys;
use crate::browser::http::{Failure, Request, Response};
use crate::browser::location::home_url;
use crate::browser::storage::Storage;
use crate::browser::{self, dom, time};
use crate::keyring::Keyring;
use protocol::board::{BoardId, Key};
use protocol::session::{Address, Link, Links};
use wasm_bindgen::JsValue;

/// The board's own page lists it too, so a slow store is no reason to wait.
const LISTING_MS: u32 = 1500;

/// `create_key` is empty unless the relay has asked for one.
pub fn request_for_board(title: &str, create_key: &str) -> Result<Request, Failure> {
    let json = serde_json::json!({ "title": title.trim() }).to_string();
    let body = browser::blob(json.as_bytes(), "application/json")?;
    let key = Some(create_key.to_owned()).filter(|key| !key.is_empty());
    // A board whose answer was lost is empty, and nobody has its keys.
    Ok(Request::new("POST", "api/boards").with_key(key).with_body(Some(&body)).repeatable())
}

/// Reads a relay's answer that gives a board and its keys.
pub fn links_in(json: &str) -> Option<(BoardId, Links)> {
    let answer: serde_json::Value = serde_json::from_str(json).ok()?;
    let field = |name: &str| answer[name].as_str();
    let [owner, edit, view] = ["owner", "edit", "view"].map(|role| field(role)?.parse().ok());
    Some((field("board")?.parse().ok()?, Links { owner, edit, view }))
}

pub struct NewBoard {
    view: Link,
    owner: Key,
    is_kept: bool,
}

impl NewBoard {
    pub async fn keep(answer: &Response, title: &str, device: Device) -> Result<Self, Failure> {
        let Some((board, Links { owner: Some(owner), view: Some(view), .. })) =
            links_in(&answer.text().await?)
        else {
            return Err(JsValue::NULL.into());
        };
        let (stored, view) = (StoredKeys(board), Link::new(&home_url(), board, view));
        let kept =
            [Storage::Tab, Storage::Device].map(|it| stored.set_owner(it, Keyring::new(owner)));
        stored.set_unsaved(true);
        let record = Record::new().with("link", view.to_string()).with("role", "view");
        let record = record.with("title", title.trim()).with("opened", time::now() as f64);
        time::within(LISTING_MS, device.set_listing(board, Some(record))).await;
        Ok(Self { view, owner, is_kept: kept.contains(&true) })
    }

    /// The owner's key goes by way of the browser's history only if there is no other.
    pub fn address(&self) -> Address {
        Address { key: (!self.is_kept).then_some(self.owner), ..self.view.clone().into() }
    }

    pub fn go(&self) -> Result<(), JsValue> {
        dom::window().location().assign(&self.address().to_string())
    }

    /// For opening it at another relay's address.
    pub fn handover(&self, base: &str) -> Handover {
        let address = Link::new(base, self.view.board, self.view.key).into();
        Handover { address, ring: Keyring::new(self.owner), is_owner: true }
    }
}
