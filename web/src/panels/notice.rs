//! The page shown in place of a board that can't be opened.

use crate::browser::{dom, elements, location};
use crate::device::arrival::open_as_owner;
use crate::device::stored_keys::StoredKeys;
use crate::widgets::screen;
use crate::words::counted;
use protocol::session::{Link, Refusal};

elements! { notice_advice, notice_heading, notice_icon, notice_owner, notice_retry, notice_work }

pub fn mount() {
    UI.look_up();
    dom::on_click(&UI.notice_retry, location::reload);
    dom::on_click(&UI.notice_owner, open_as_owner);
    // Pasting a better link changes only the fragment, which loads nothing by itself.
    dom::on(&dom::window(), "hashchange", |_: web_sys::Event| {
        if screen::is_shown("notice") {
            location::reload();
        }
    });
}

pub fn show_broken_link(cause: &str) {
    let advice = format!("It can’t be opened: {cause}. Ask for it again, and copy all of it.");
    show("link", "This link is incomplete", &advice);
    dom::set_shown(&UI.notice_retry, false);
}

/// `unsent` is how many of this person's changes the board doesn't have, and `is_kept` says
/// whether the device has them.
pub fn show_refusal(link: &Link, refusal: &Refusal, unsent: u64, is_kept: bool) {
    let (icon, heading) = match refusal {
        Refusal::WrongKey => ("key", "This link doesn’t work"),
        Refusal::Revoked => ("key", "This link has been replaced"),
        Refusal::Version { .. } => ("download", "Quadboard has been updated"),
        _ => ("lock", "You can’t join this board"),
    };
    show(icon, heading, &refusal.to_string());
    let has_better =
        StoredKeys(link.board).any_owner().is_some_and(|ring| ring.current != link.key);
    let would_help = !matches!(refusal, Refusal::Purged | Refusal::Version { .. });
    dom::set_shown(&UI.notice_owner, has_better && would_help);
    let changes = counted(unsent, "unsaved change");
    let text = match is_kept {
        true => format!(
            "This device is keeping {changes} of yours, to send when you next open the board with \
             a link that can edit."
        ),
        false => format!(
            "Only this tab has {changes} of yours. Download your UI.notice_work before you go."
        ),
    };
    dom::set_text(&UI.notice_work, &text);
    dom::set_shown(&UI.notice_work, unsent > 0);
}

fn show(icon: &str, heading: &str, advice: &str) {
    dom::set_icon(&UI.notice_icon, icon);
    dom::set_text(&UI.notice_heading, heading);
    dom::set_text(&UI.notice_advice, advice);
    dom::document().set_title(&format!("{heading} · Quadboard"));
    screen::show("notice");
}
