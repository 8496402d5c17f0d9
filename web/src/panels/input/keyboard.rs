//! Decides who a key is for: the focused control, the text being typed, or the board.
//!
//! While the editor has a text open, no key is a command, wherever the focus has got to.

use crate::app::App;
use crate::browser::dom;
use crate::widgets::{dialog, focus};
use editor::{Input, Key, Modifiers};
use wasm_bindgen::JsCast;
use web_sys::{Event, KeyboardEvent};

pub(super) fn mount(app: App) {
    // Autofill sends key events that aren't a keyboard's.
    app.on(&dom::window(), "keydown", |app, event: Event| {
        if let Some(event) = event.dyn_ref() {
            key_down(app, event);
        }
    });
    app.on(&dom::window(), "keyup", |app, event: Event| {
        if let Some(event) = event.dyn_ref() {
            app.input([Input::KeyUp(key(event))]);
        }
    });
}

fn key_down(app: App, event: &KeyboardEvent) {
    let is_in_dialog = || !dialog::all_open().is_empty();
    let is_in = |selector| dom::closest(event, selector).is_some();
    if event.default_prevented() || is_in(focus::TAKES_ALL_KEYS) || is_in_dialog() {
        return;
    }
    let key = key(event);
    let is_on_control = is_in("body > *") && !is_in("#surface");
    if app.read(|board| board.editor.text_field(&board.client).is_some()) {
        // The browser then does with the key what it would have done in the field.
        return focus::to_board();
    }
    if is_on_control && key.key == "Escape" {
        return focus::to_board();
    }
    // A list takes letters too, to find an entry.
    let works_the_control = matches!(key.key.as_str(), "Tab" | "Enter" | " ")
        || key.key.starts_with("Arrow")
        || (is_in("select") && key.key != "F6");
    if is_on_control && works_the_control {
        return;
    }
    if !is_on_control && !is_in("#surface") {
        // Nothing has the focus, and Tab should find the first control as on any page.
        if key.key == "Tab" {
            return;
        }
        focus::to_board();
    }
    if app.input([Input::KeyDown(key.clone())]) || app.shortcut(&key) {
        event.prevent_default();
    }
}

fn key(event: &KeyboardEvent) -> Key {
    let (alt, control) = (event.alt_key(), event.ctrl_key());
    // AltGr types a key's third sign. Windows may report it as Ctrl and Alt, and Firefox on a Mac
    // calls Option AltGr.
    let alt_graph = event.get_modifier_state("AltGraph") && !dom::is_apple();
    let command = event.meta_key() || (control && !(alt_graph && alt));
    let modifiers = Modifiers { shift: event.shift_key(), alt: alt && !alt_graph, command };
    // The place of a third sign means nothing: AltGr and E is a euro, and not the eraser.
    let code = if alt_graph { String::new() } else { event.code() };
    Key { key: event.key(), code, modifiers }
}
