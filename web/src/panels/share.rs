//! The share dialog: each link that this person may pass on, as text and as a QR code.
//!
//! A room may be watching. So it never opens on the owner link, whose code is shown only on request.

use crate::app::{App, Board};
use crate::browser::{dom, elements, time};
use crate::widgets::dialog;
use crate::widgets::toast::toast;
use catalogue::tr;
use protocol::board::Key;
use protocol::session::{Link, Links};
use qrcodegen::{QrCode, QrCodeEcc};
use std::fmt::Write;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlDocument, HtmlInputElement};

elements! {
    menu_link_here, share: Dialog, share_code: Svg, share_copy, share_here: Input,
    share_link: Input, share_local, share_meaning, share_owner, share_reveal, share_roles,
    share_row,
}

/// Blank modules round a code, which scanners need to find it.
const QUIET_ZONE: i32 = 3;

pub fn mount(app: App) {
    UI.look_up();
    app.on(&UI.share, "open", |app, _: Event| {
        app.read(|board| {
            if is_chosen("owner") || board.client.lesson().presenting {
                button("view").set_checked(true);
            }
            fill(board);
        });
    });
    app.on(&UI.share, "change", |app, _: Event| app.read(fill));
    dom::on(&UI.share, "close", |_: Event| UI.share_here.set_checked(false));
    dom::on_click(&UI.share_reveal, || {
        show_code(true);
        let _ = UI.share_copy.focus();
    });
    dom::on_click(&UI.menu_link_here, || {
        UI.share_here.set_checked(true);
        dialog::open(&UI.share);
    });
    dom::on(&UI.share_link, "focus", |_: Event| UI.share_link.select());
    dom::on_click(&UI.share_copy, copy);
    let host = dom::window().location().hostname().unwrap_or_default();
    let is_local = host == "localhost" || host == "[::1]" || host.starts_with("127.");
    dom::set_shown(&UI.share_local, is_local);
    // The option is an element of its own, with the sentence on either side of it.
    let advice = tr!("share-local-only", option = "\n");
    for (part, words) in
        dom::find_all(&UI.share_local, "span > span").iter().zip(advice.split('\n'))
    {
        dom::set_text(part, words);
    }
}

fn button(role: &str) -> HtmlInputElement {
    dom::find(&UI.share_roles, &format!("[value={role}]")).unchecked_into()
}

fn is_chosen(role: &str) -> bool {
    button(role).checked()
}

/// Shows the code, or the owner's controls in its place.
fn show_code(shown: bool) {
    dom::set_shown(&UI.share_code, shown);
    dom::set_shown(&UI.share_owner, !shown);
}

/// The first that is offered is the one to start with.
fn choices(links: Links) -> [(&'static str, Option<Key>, String); 3] {
    [
        ("edit", links.edit, tr!("share-edit-meaning")),
        ("view", links.view, tr!("share-view-meaning")),
        ("owner", links.owner, tr!("share-owner-meaning")),
    ]
}

fn fill(board: &Board) {
    let links = board.client.facts().map(|facts| facts.links).unwrap_or_default();
    let mut offered = Vec::new();
    for (role, key, meaning) in choices(links) {
        // An owner can make a link anew where there is none.
        let is_offered = key.is_some() || links.owner.is_some();
        button(role).parent_element().inspect(|label| dom::set_shown(label, is_offered));
        offered.extend(is_offered.then_some((role, key, meaning)));
    }
    dom::set_shown(&UI.share_roles, offered.len() > 1);
    let chosen = offered.iter().find(|(role, ..)| is_chosen(role)).or(offered.first());
    chosen.inspect(|(role, ..)| button(role).set_checked(true));
    dom::set_shown(&UI.share_row, matches!(chosen, Some((_, Some(_), _))));
    let Some((role, Some(key), meaning)) = chosen else {
        dom::set_shown(&UI.share_code, false);
        dom::set_shown(&UI.share_owner, false);
        // The page's own key may be the owner's, so it is no substitute.
        let cause = match chosen {
            Some(_) => tr!("share-link-dead"),
            None => tr!("share-offline"),
        };
        return dom::set_text(&UI.share_meaning, &cause);
    };
    show_code(*role != "owner");
    let at = UI.share_here.checked().then(|| board.place());
    let link = Link { at, ..Link::new(&board.relay_url(""), board.link.board, *key) }.to_string();
    dom::set_text(&UI.share_meaning, meaning);
    UI.share_link.set_value(&link);
    draw_code(&link);
}

fn draw_code(link: &str) {
    let Ok(code) = QrCode::encode_binary(link.as_bytes(), QrCodeEcc::Low) else {
        return dom::set_shown(&UI.share_code, false);
    };
    let mut path = String::new();
    for y in 0..code.size() {
        for x in (0..code.size()).filter(|&x| code.get_module(x, y)) {
            let _ = write!(path, "M{x} {y}h1v1h-1z");
        }
    }
    let side = code.size() + 2 * QUIET_ZONE;
    dom::set_attribute(
        &UI.share_code,
        "viewBox",
        &format!("-{QUIET_ZONE} -{QUIET_ZONE} {side} {side}"),
    );
    dom::set_attribute(&dom::find(&UI.share_code, "path"), "d", &path);
}

/// The old way of copying is the only one on plain http, and works everywhere else too.
pub(super) fn copy_from(field: &HtmlInputElement) -> bool {
    let _ = field.focus();
    field.select();
    dom::document().unchecked_into::<HtmlDocument>().exec_command("copy") == Ok(true)
}

fn copy() {
    if !copy_from(&UI.share_link) {
        return toast(&tr!("share-copy-by-hand"));
    }
    let say = |icon, word: &str| {
        dom::set_icon(&UI.share_copy, icon);
        dom::set_text(&dom::find(&UI.share_copy, "span"), word);
    };
    say("check", &tr!("copied"));
    let _ = UI.share_copy.focus();
    time::after(1500, move || say("copy", &tr!("copy")));
}
