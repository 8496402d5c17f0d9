//! The buttons and keys that format the text being typed. They only type marks into the field.

use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements};
use editor::{Format, Replacement, key_in_list};
use std::ops::Range;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlDocument, KeyboardEvent};

elements! { format_bar, text_field: TextArea }

/// With its button's name, and the key that goes with Ctrl: its letter or place, and whether Shift does.
const FORMATS: [(Format, &str, &str, bool); 9] = [
    (Format::Bold, "bold", "B", false),
    (Format::Italic, "italic", "I", false),
    (Format::Strike, "strike", "X", true),
    (Format::Heading, "heading", "H", true),
    (Format::Bullets, "bullets", "Digit8", true),
    (Format::Numbers, "numbers", "Digit7", true),
    (Format::Link, "link", "K", false),
    (Format::Code, "code", "E", false),
    (Format::Formula, "formula", "M", false),
];

pub struct FormatBar;

pub fn mount(app: App) -> FormatBar {
    UI.look_up();
    dom::on(&UI.format_bar, "click", |event: Event| {
        let name = dom::closest(&event, "button").and_then(|it| it.get_attribute("data-format"));
        if let Some((format, ..)) = FORMATS.iter().find(|row| Some(row.1) == name.as_deref()) {
            toggle(*format);
        }
    });
    app.on(&UI.text_field, "keydown", |_, event: KeyboardEvent| {
        if is_formatting() && !event.is_composing() && !event.alt_key() && handle_key(&event) {
            event.prevent_default();
        }
    });
    FormatBar
}

/// Whether the field is open on a text that can be formatted.
pub fn is_formatting() -> bool {
    !UI.format_bar.hidden()
}

fn handle_key(event: &KeyboardEvent) -> bool {
    let (key, code) = (event.key(), event.code());
    if event.ctrl_key() || event.meta_key() {
        // A Mac's Ctrl B and Ctrl E move the caret, and its Cmd M hides the window.
        let is_command = event.meta_key() || !dom::is_apple() || code == "KeyM";
        let is_key = |name: &str| match key.is_ascii() {
            _ if name.len() > 1 => code == name,
            true => key.eq_ignore_ascii_case(name),
            false => code.strip_prefix("Key") == Some(name),
        };
        let row =
            FORMATS.iter().find(|row| is_command && is_key(row.2) && row.3 == event.shift_key());
        return row.map(|row| toggle(row.0)).is_some();
    }
    if event.shift_key() || !["Enter", " "].contains(&key.as_str()) {
        return false;
    }
    let (text, selection) = field();
    let replacement = key_in_list(&text, selection.end, &key).filter(|_| selection.is_empty());
    replacement.map(|it| replace(&text, it)).is_some()
}

fn toggle(format: Format) {
    let (text, selection) = field();
    replace(&text, format.toggle(&text, selection));
}

/// The field's text, and its selection in bytes.
fn field() -> (String, Range<usize>) {
    let text = UI.text_field.value();
    let in_bytes = |place: Result<Option<u32>, _>| {
        let mut left = place.ok().flatten().unwrap_or(0) as usize;
        let is_reached = |&(_, letter): &(usize, char)| {
            let before = left;
            left = left.saturating_sub(letter.len_utf16());
            before == 0
        };
        text.char_indices().find(is_reached).map_or(text.len(), |(at, _)| at)
    };
    let selection =
        in_bytes(UI.text_field.selection_start())..in_bytes(UI.text_field.selection_end());
    (text, selection)
}

fn select(text: &str, at: Range<usize>) {
    let units = |at: usize| text.get(..at).unwrap_or(text).encode_utf16().count() as u32;
    let _ = UI.text_field.set_selection_range(units(at.start), units(at.end));
}

fn replace(text: &str, Replacement { at, with, selection }: Replacement) {
    let _ = UI.text_field.focus();
    select(text, at);
    // Unlike setting the value, this can be undone in the field.
    let command = if with.is_empty() { "delete" } else { "insertText" };
    let document = dom::document().unchecked_into::<HtmlDocument>();
    let _ = document.exec_command_with_show_ui_and_value(command, false, &with);
    select(&UI.text_field.value(), selection);
}

impl Panel for FormatBar {
    fn refresh(&mut self, board: &mut Board) {
        dom::set_shown(&UI.format_bar, board.editor.is_typing_markup());
    }
}
