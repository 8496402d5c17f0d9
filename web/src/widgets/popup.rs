//! Menus and lists that open over the board, one at a time. Safari has no popovers before 17.
//!
//! A popup has the class `popup`, is `hidden` while closed, and is opened by a button whose
//! `data-toggles` names it. Esc, a press outside, or a click on one of its own buttons closes it.

use super::focus;
use crate::browser::dom;
use web_sys::{Event, HtmlElement, KeyboardEvent};

pub fn mount() {
    dom::on(&dom::body(), "click", |event: Event| {
        let item = dom::closest(&event, ".popup > :is(button, a)");
        if let Some(popup) = item.and_then(|item| item.parent_element()) {
            close(&popup.id());
        }
        let toggle = dom::closest(&event, "[data-toggles]");
        if let Some(id) = toggle.and_then(|button| button.get_attribute("data-toggles")) {
            if is_open(&id) { close(&id) } else { open(&id) }
        }
    });
    dom::on_capture(&dom::window(), "pointerdown", |event: Event| {
        let Some(popup) = current() else { return };
        if dom::closest(&event, &format!(".popup, [data-toggles={}]", popup.id())).is_none() {
            close(&popup.id());
            mark_as_dismissal(&event);
        }
    });
    dom::on_capture(&dom::window(), "keydown", |event: KeyboardEvent| {
        if let Some(popup) = current()
            && dom::has(&event, "key")
            && event.key() == "Escape"
            && !event.is_composing()
        {
            event.prevent_default();
            event.stop_propagation();
            close(&popup.id());
        }
    });
}

/// Tells the board that a press on it has closed something, so that a mere tap draws nothing.
pub fn mark_as_dismissal(press: &Event) {
    if dom::closest(press, "#surface").is_some() {
        press.prevent_default();
    }
}

pub fn is_dismissal(press: &Event) -> bool {
    press.default_prevented()
}

fn current() -> Option<HtmlElement> {
    dom::find_all(&dom::body(), ".popup:not([hidden])").pop()
}

pub fn is_open(id: &str) -> bool {
    !dom::by_id(id).hidden()
}

/// Shows a popup in place of any other, and gives the focus to it or to its `autofocus` field.
pub fn open(id: &str) {
    close_any();
    let popup = set_open(id, true);
    let _ = dom::find_all(&popup, "[autofocus]").pop().unwrap_or(popup).focus();
}

pub fn close(id: &str) {
    // The focus moves first, so that a field in the popup reports its change.
    if dom::by_id(id).matches(":focus-within") == Ok(true) {
        focus::to_board();
    }
    set_open(id, false);
}

pub fn close_any() {
    if let Some(popup) = current() {
        close(&popup.id());
    }
}

fn set_open(id: &str, open: bool) -> HtmlElement {
    for button in dom::find_all(&dom::body(), &format!("[data-toggles={id}]")) {
        dom::set_state(&button, "aria-expanded", open);
    }
    let popup = dom::by_id(id);
    dom::set_shown(&popup, open);
    popup
}
