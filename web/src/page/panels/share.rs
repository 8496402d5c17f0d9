//! The share dialog: each link that this person may pass on, as text and as a QR code.

use super::navigation::view_of;
use crate::browser::{dom, time};
use crate::page::{App, Board, toast};
use protocol::board::Key;
use protocol::session::{Link, Links};
use qrcodegen::{QrCode, QrCodeEcc};
use std::fmt::Write;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlDocument, HtmlInputElement};

/// Blank modules round a code, which scanners need to find it.
const QUIET_ZONE: i32 = 3;

pub fn mount(app: &App) {
    let dialog = dom::by_id("share");
    app.on(&dialog, "open", |app, _: Event| app.read(fill));
    app.on(&dialog, "change", |app, _: Event| app.read(fill));
    dom::on(&dialog, "close", |_: Event| here_box().set_checked(false));
    dom::on_click("menu-link-here", || {
        here_box().set_checked(true);
        dom::open_dialog("share");
    });
    dom::on(&link_field(), "focus", |_: Event| link_field().select());
    dom::on_click("share-copy", copy);

    let host = dom::window().location().hostname().unwrap_or_default();
    let is_local = host == "localhost" || host == "[::1]" || host.starts_with("127.");
    dom::set_shown(&dom::by_id("share-local"), is_local);
}

fn here_box() -> HtmlInputElement {
    dom::typed("share-here")
}

fn link_field() -> HtmlInputElement {
    dom::typed("share-link")
}

/// In the order of the dialog's buttons.
fn choices(links: Links) -> [(Option<Key>, &'static str); 3] {
    [
        (links.edit, "Anyone with this link can draw on the board."),
        (links.view, "Anyone with this link can watch the board live, but not change it."),
        (
            links.owner,
            "This link controls the board. Keep it safe, and share it only with co-owners.",
        ),
    ]
}

fn fill(board: &Board) {
    let links = board.client.facts().map(|facts| facts.links).unwrap_or_default();
    let buttons = dom::find_all(&dom::by_id("share-roles"), "input");
    let mut offered = Vec::new();
    for (button, (key, meaning)) in buttons.into_iter().zip(choices(links)) {
        button.parent_element().inspect(|label| dom::set_shown(label, key.is_some()));
        offered.extend(key.map(|key| (button.unchecked_into::<HtmlInputElement>(), key, meaning)));
    }
    dom::set_shown(&dom::by_id("share-roles"), offered.len() > 1);

    let chosen = offered.iter().find(|(button, ..)| button.checked()).or(offered.first());
    for part in ["share-code", "share-row"] {
        dom::set_shown(&dom::by_id(part), chosen.is_some());
    }
    let Some((button, key, meaning)) = chosen else {
        // The page's own key may be the owner's, so it is no substitute.
        let waiting = "The links will be here once the relay can be reached.";
        return dom::set_text(&dom::by_id("share-meaning"), waiting);
    };
    button.set_checked(true);
    let at = here_box().checked().then(|| view_of(board.editor.camera()));
    let link = Link { at, ..Link::new(&board.relay_url(""), board.link.board, *key) }.to_string();
    dom::set_text(&dom::by_id("share-meaning"), meaning);
    link_field().set_value(&link);
    draw_code(&link);
}

fn draw_code(link: &str) {
    let picture = dom::by_id("share-code");
    let Ok(code) = QrCode::encode_binary(link.as_bytes(), QrCodeEcc::Low) else {
        return dom::set_shown(&picture, false);
    };
    let mut path = String::new();
    for y in 0..code.size() {
        for x in (0..code.size()).filter(|&x| code.get_module(x, y)) {
            let _ = write!(path, "M{x} {y}h1v1h-1z");
        }
    }
    let side = code.size() + 2 * QUIET_ZONE;
    dom::set_attribute(&picture, "viewBox", &format!("-{QUIET_ZONE} -{QUIET_ZONE} {side} {side}"));
    dom::set_attribute(&dom::find(&picture, "path"), "d", &path);
}

/// The old way of copying is the only one on plain http, and works everywhere else too.
fn copy() {
    link_field().select();
    if dom::document().unchecked_into::<HtmlDocument>().exec_command("copy") != Ok(true) {
        return toast("The link is selected. Copy it from there.");
    }
    let say = |icon, word| {
        let button = dom::by_id("share-copy");
        dom::set_icon(&button, icon);
        dom::set_text(&dom::find(&button, "span"), word);
    };
    say("check", "Copied");
    let _ = dom::by_id("share-copy").focus();
    time::after(1500, move || say("copy", "Copy"));
}
