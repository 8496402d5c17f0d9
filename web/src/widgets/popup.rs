//! Menus and lists that open over the board, one at a time. Safari has no popovers before 17.
//!
//! A popup has the class `popup`, is `hidden` while closed, and is opened by a button whose
//! `data-toggles` names it. Esc, a press outside, or a click on one of its own buttons closes it.

use super::focus;
use crate::browser::dom;
use crate::browser::elements::named_by;
use web_sys::{Element, Event, HtmlElement, KeyboardEvent};

pub fn mount() {
    let toggled_by = named_by::<HtmlElement>("data-toggles");
    dom::on(&dom::body(), "click", move |event: Event| {
        let item = dom::closest(&event, ".popup > :is(button, a)");
        if let Some(popup) = item.and_then(|item| item.parent_element()) {
            close(&popup);
        }
        if let Some(popup) = toggled_by(&event) {
            if popup.hidden() { open(&popup) } else { close(&popup) }
        }
    });
    dom::on_capture(&dom::window(), "pointerdown", |event: Event| {
        let Some(popup) = current() else { return };
        if dom::closest(&event, &format!(".popup, [data-toggles={}]", popup.id())).is_none() {
            close(&popup);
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
            close(&popup);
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

/// Shows a popup in place of any other, and gives the focus to it or to its `autofocus` field.
pub fn open(popup: &HtmlElement) {
    close_any();
    set_open(popup, true);
    let _ = dom::find_all(popup, "[autofocus]").last().unwrap_or(popup).focus();
}

pub fn close(popup: &Element) {
    // The focus moves first, so that a field in the popup reports its change.
    if popup.matches(":focus-within") == Ok(true) {
        focus::to_board();
    }
    set_open(popup, false);
}

pub fn close_any() {
    if let Some(popup) = current() {
        close(&popup);
    }
}

fn set_open(popup: &Element, open: bool) {
    for button in dom::find_all(&dom::body(), &format!("[data-toggles={}]", popup.id())) {
        dom::set_state(&button, "aria-expanded", open);
    }
    dom::set_shown(popup, open);
}
