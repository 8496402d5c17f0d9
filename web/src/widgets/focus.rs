//! Where the keys go.
//!
//! The keyboard rests on the text being typed if there is one, and otherwise on the board. Dialogs,
//! popups, side panels and fields borrow it, and it comes back when they close. A click on any
//! other control doesn't take it at all.

use crate::browser::{dom, elements};
use std::cell::RefCell;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, FocusOptions};

elements! { board_page, surface, text_field: TextArea }

/// Whatever has its own use for every key, and keeps it from the board.
pub const TAKES_ALL_KEYS: &str = "textarea, dialog, .popup, \
    input:not([type=radio], [type=checkbox], [type=range], [type=color])";
/// Whatever a click may give the focus to.
const TAKES_FOCUS: &str = "#surface, textarea, select, dialog[open], .popup, .side-panel, #slide-list, \
    input:not([type=radio], [type=checkbox])";

thread_local! {
    static LAST_FOCUSED: RefCell<Option<Element>> = const { RefCell::new(None) };
}

pub fn mount() {
    UI.look_up();
    dom::on(&UI.board_page, "mousedown", |event: Event| {
        if dom::closest(&event, TAKES_FOCUS).is_none() {
            event.prevent_default();
            to_board();
        }
    });
    dom::on(&dom::body(), "focusin", |event: Event| {
        LAST_FOCUSED.set(event.target().map(JsCast::unchecked_into));
    });
    dom::on(&dom::window(), "click", |_: Event| recover());
}

/// Gives the keyboard to the text being typed, or else to the board. An open dialog keeps it.
pub fn to_board() {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    let _ = if UI.text_field.hidden() { &UI.surface } else { &UI.text_field }
        .focus_with_options(&options);
}

/// Takes the keyboard back from a control that has been hidden, disabled or removed.
pub fn recover() {
    let is_gone = |last: &mut Element| {
        !last.is_connected()
            || matches!(last.closest("[hidden], :disabled, dialog:not([open])"), Ok(Some(_)))
    };
    if LAST_FOCUSED.with_borrow_mut(|last| last.take_if(is_gone)).is_some() {
        to_board();
    }
}
