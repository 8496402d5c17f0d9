//! The page shown in place of a board that can't be opened.

use crate::browser::{dom, elements, location};
use crate::device::arrival::open_as_owner;
use crate::device::stored_keys::StoredKeys;
use crate::refusals;
use crate::widgets::screen;
use catalogue::tr;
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
    let advice = tr!("notice-incomplete-advice", cause);
    show("link", &tr!("notice-incomplete"), &advice);
    dom::set_shown(&UI.notice_retry, false);
}

/// `unsent` is how many of this person's changes the board doesn't have, and `is_kept` says
/// whether the device has them.
pub fn show_refusal(link: &Link, refusal: &Refusal, unsent: u64, is_kept: bool) {
    let (icon, heading) = match refusal {
        Refusal::WrongKey => ("key", tr!("notice-wrong-key")),
        Refusal::Revoked => ("key", tr!("notice-replaced")),
        Refusal::Version { .. } => ("download", tr!("notice-updated")),
        _ => ("lock", tr!("notice-refused")),
    };
    show(icon, &heading, &refusals::explain(refusal));
    let has_better =
        StoredKeys(link.board).any_owner().is_some_and(|ring| ring.current != link.key);
    let would_help = !matches!(refusal, Refusal::Purged | Refusal::Version { .. });
    dom::set_shown(&UI.notice_owner, has_better && would_help);
    let text = match is_kept {
        true => tr!("notice-work-kept", count = unsent),
        false => tr!("notice-work-in-tab", count = unsent),
    };
    dom::set_message(&UI.notice_work, (unsent > 0).then_some(&text));
}

fn show(icon: &str, heading: &str, advice: &str) {
    dom::set_icon(&UI.notice_icon, icon);
    dom::set_text(&UI.notice_heading, heading);
    dom::set_text(&UI.notice_advice, advice);
    dom::document().set_title(&tr!("tab-title", name = heading));
    screen::show("notice");
}
