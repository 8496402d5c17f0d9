//! The home page: a new board, and those that this browser has opened.

use super::device::{BOARDS, Device, EDITS, Record};
use super::keys::Stored;
use super::{counted, home_url, show_page};
use crate::address::Address;
use crate::browser::http::{self, Failure};
use crate::browser::storage::Storage;
use crate::browser::{self, dom, time};
use crate::keyring::Keyring;
use js_sys::{JSON, Object, Reflect};
use protocol::board::BoardId;
use protocol::session::{Link, Links};
use protocol::sorting::Sort;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlInputElement};

pub(super) async fn show(device: Device) {
    dom::on(&dom::by_id("new-board"), "submit", |event: Event| {
        event.prevent_default();
        spawn_local(submit());
    });
    let forgetting = device.clone();
    dom::on(&dom::by_id("recent-list"), "click", move |event: Event| forget(&forgetting, &event));

    let mut boards = device.scan(BOARDS, "").await;
    boards.order_by(|a, b| b.1.number("opened").total_cmp(&a.1.number("opened")));
    for (id, record) in &boards {
        list(id, record, device.count(EDITS, &format!("{id}/")).await);
    }
    dom::set_shown(&dom::by_id("recent"), !boards.is_empty());
    show_page("home");
}

async fn submit() {
    let button = dom::find(&dom::by_id("new-board"), "button");
    let key_field: HtmlInputElement = dom::typed("create-key");
    dom::set_flag(&button, "disabled", true);
    let title = dom::typed::<HtmlInputElement>("new-title").value();
    let made = open_new_board(&title, key_field.value().trim()).await;
    dom::set_flag(&button, "disabled", false);

    let Err(failure) = made else { return };
    let mut message = format!("No board was made: {failure}");
    if failure.status == Some(401) {
        dom::set_shown(&dom::by_id("create-key-field"), true);
        let _ = key_field.focus();
        if key_field.value().is_empty() {
            message.clear();
        }
    }
    dom::set_text(&dom::by_id("new-board-error"), &message);
}

/// Makes a board and goes to it. `create_key` is empty unless the relay has asked for one.
pub(super) async fn open_new_board(title: &str, create_key: &str) -> Result<(), Failure> {
    let request = Object::new();
    Reflect::set(&request, &"title".into(), &title.trim().into())?;
    let json = String::from(JSON::stringify(&request)?);
    let body = browser::blob(json.as_bytes(), "application/json")?;
    let key = Some(create_key.to_owned()).filter(|key| !key.is_empty());
    let request = http::Request::new("POST", "api/boards").with_key(key).with_body(Some(&body));
    let answer = http::text(&request.send_to(&home_url()).await?).await?;
    let Some((board, Links { owner: Some(owner), view: Some(view), .. })) = links_in(&answer)
    else {
        return Err(JsValue::NULL.into());
    };

    let (stored, listed) = (Stored(board), Link::new(&home_url(), board, view));
    let kept = [Storage::Tab, Storage::Device].map(|it| stored.set_owner(it, Keyring::new(owner)));
    stored.set_unsaved(true);
    let record = Record::new().with("link", listed.to_string()).with("role", "view");
    let record = record.with("title", title.trim()).with("opened", time::now() as f64);
    let _ = Device::open().await.write(BOARDS, vec![(board.to_string(), Some(record))]).await;
    // The owner's key goes by way of the browser's history only if there is no other.
    let address = Address { key: (kept == [false; 2]).then_some(owner), ..listed.into() };
    Ok(dom::window().location().assign(&address.to_string())?)
}

/// Reads a relay's answer that gives a board and its keys.
pub fn links_in(json: &str) -> Option<(BoardId, Links)> {
    let answer = JSON::parse(json).ok()?;
    let field = |name: &str| Reflect::get(&answer, &name.into()).ok()?.as_string();
    let [owner, edit, view] = ["owner", "edit", "view"].map(|role| field(role)?.parse().ok());
    Some((field("board")?.parse().ok()?, Links { owner, edit, view }))
}

fn list(id: &str, record: &Record, unsent: u64) {
    let Ok(link) = record.text("link").parse::<Link>() else { return };
    let item = dom::append_template(&dom::by_id("recent-list"), "recent-template");
    let title = Some(record.text("title")).filter(|title| !title.is_empty());
    let title = title.as_deref().unwrap_or("Untitled board");
    let is_kept = Stored(link.board).owner(Storage::Device).is_some();
    let role = if is_kept { "owner".into() } else { record.text("role") };
    let (label, address) = match (role.as_str(), Address::from(link)) {
        ("owner", address) => ("Yours", address.without_key()),
        ("edit", address) => ("Can edit", address),
        ("replaced", address) => ("Link replaced", address),
        (_, address) => ("View only", address),
    };
    let detail = match unsent {
        0 => ago(time::now().saturating_sub(record.number("opened") as u64)),
        _ => counted(unsent, "unsaved change"),
    };
    dom::set_attribute(&item, "data-board", id);
    dom::set_attribute(&item, "data-role", &role);
    dom::set_attribute(&dom::find(&item, "a"), "href", &address.to_string());
    dom::set_text(&dom::find(&item, "strong"), title);
    dom::set_text(&dom::find(&item, "small"), &format!("{label} · {detail}"));
    dom::set_attribute(&dom::find(&item, "button"), "aria-label", &format!("Remove {title}"));
    let thumbnail = record.text("thumbnail");
    if !thumbnail.is_empty() {
        let image = dom::find(&item, "img");
        dom::set_attribute(&image, "src", &thumbnail);
        dom::set_shown(&image, true);
    }
}

fn forget(device: &Device, click: &Event) {
    const WARNING: &str = "Remove this board from the list? The board stays, but unless you have \
        its owner link somewhere else, you will no longer be able to manage it.";
    let Some(item) = dom::closest(click, "button").and(dom::closest(click, "li")) else { return };
    let is_owner = item.get_attribute("data-role").as_deref() == Some("owner");
    if !is_owner || dom::window().confirm_with_message(WARNING).unwrap_or(false) {
        let id = item.get_attribute("data-board").unwrap_or_default();
        if let Ok(board) = id.parse() {
            Stored(board).forget_owner(Storage::Tab);
            Stored(board).forget_owner(Storage::Device);
        }
        drop(device.write(BOARDS, vec![(id, None)]));
        item.remove();
    }
}

fn ago(millis: u64) -> String {
    match millis / 60_000 {
        0 => "just now".into(),
        minutes @ ..60 => counted(minutes, "minute") + " ago",
        minutes @ ..1440 => counted(minutes / 60, "hour") + " ago",
        minutes => counted(minutes / 1440, "day") + " ago",
    }
}
