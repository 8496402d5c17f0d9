//! The share dialog: each link that this person may pass on, as text and as a QR code.
//!
//! A room may be watching. So it never opens on the owner link, whose code is shown only on request.

use crate::app::{App, Board};
use crate::browser::{dom, time};
use crate::widgets::dialog;
use crate::widgets::toast::toast;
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
    app.on(&dialog, "open", |app, _: Event| {
        app.read(|board| {
            if is_chosen("owner") || board.client.lesson().presenting {
                button("view").set_checked(true);
            }
            fill(board);
        });
    });
    app.on(&dialog, "change", |app, _: Event| app.read(fill));
    dom::on(&dialog, "close", |_: Event| here_box().set_checked(false));
    dom::on_click("share-reveal", || {
        show_code(true);
        let _ = dom::by_id("share-copy").focus();
    });
    dom::on_click("menu-link-here", || {
        here_box().set_checked(true);
        dialog::open("share");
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

fn button(role: &str) -> HtmlInputElement {
    dom::find(&dom::by_id("share-roles"), &format!("[value={role}]")).unchecked_into()
}

fn is_chosen(role: &str) -> bool {
    button(role).checked()
}

/// Shows the code, or the owner's controls in its place.
fn show_code(shown: bool) {
    dom::set_shown(&dom::by_id("share-code"), shown);
    dom::set_shown(&dom::by_id("share-owner"), !shown);
}

/// The first that is offered is the one to start with.
fn choices(links: Links) -> [(&'static str, Option<Key>, &'static str); 3] {
    [
        ("edit", links.edit, "Anyone with this link can draw on the board."),
        ("view", links.view, "Anyone with this link can watch the board live, but not change it."),
        (
            "owner",
            links.owner,
            "This link controls the board. Keep it safe, and share it only with co-owners.",
        ),
    ]
}

fn fill(board: &Board) {
    let links = board.client.facts().map(|facts| facts.links).unwrap_or_default();
    let mut offered = Vec::new();
    for choice @ (role, key, _) in choices(links) {
        // An owner can make a link anew where there is none.
        let is_offered = key.is_some() || links.owner.is_some();
        button(role).parent_element().inspect(|label| dom::set_shown(label, is_offered));
        offered.extend(is_offered.then_some(choice));
    }
    dom::set_shown(&dom::by_id("share-roles"), offered.len() > 1);

    let chosen = offered.iter().find(|(role, ..)| is_chosen(role)).or(offered.first());
    chosen.inspect(|(role, ..)| button(role).set_checked(true));
    dom::set_shown(&dom::by_id("share-row"), matches!(chosen, Some((_, Some(_), _))));
    let Some((role, Some(key), meaning)) = chosen else {
        for part in ["share-code", "share-owner"] {
            dom::set_shown(&dom::by_id(part), false);
        }
        // The page's own key may be the owner's, so it is no substitute.
        let cause = match chosen {
            Some(_) => "This link no longer works. Replace it to make a new one.",
            None => "The links will be here once the relay can be reached.",
        };
        return dom::set_text(&dom::by_id("share-meaning"), cause);
    };
    show_code(*role != "owner");
    let at = here_box().checked().then(|| board.place());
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
pub(super) fn copy_from(field: &HtmlInputElement) -> bool {
    let _ = field.focus();
    field.select();
    dom::document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true)
}

fn copy() {
    if !copy_from(&link_field()) {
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
