//! What the app asks of a panel.

use super::board::Board;
use client::Event;
use editor::{Key, Request};

/// A part of the page round the board. Its methods get the board, so they must not call
/// `App::with`; its listeners, added with `App::on`, may.
pub trait Panel {
    /// Called after every change and every frame, and a few times a second. Keep it cheap.
    fn refresh(&mut self, _board: &mut Board) {}

    /// Called once a frame, for a panel with a canvas of its own.
    fn paint(&mut self, _board: &mut Board) {}

    fn handle_event(&mut self, _board: &mut Board, _event: &Event) {}

    fn handle_request(&mut self, _board: &mut Board, _request: &Request) {}

    /// Gets the keys that the editor had no use for. Returns whether it used this one.
    fn handle_key(&mut self, _board: &mut Board, _key: &Key) -> bool {
        false
    }
}

/// Stores a value, and says whether it differs from the last. Panels redraw only when one does.
pub fn changed<T: PartialEq>(last: &mut Option<T>, value: T) -> bool {
    let differs = last.as_ref() != Some(&value);
    *last = Some(value);
    differs
}

/// Whether a key is this letter: by the layout where that is Latin, else by its place.
pub fn is_letter(key: &Key, letter: char) -> bool {
    match key.key.is_ascii() {
        true => key.key.eq_ignore_ascii_case(&letter.to_string()),
        false => key.code == format!("Key{}", letter.to_ascii_uppercase()),
    }
}
