//! The controls round the board, one to a file.

mod address_bar;
mod cursors;
mod map;
mod minimap;
mod moved;
mod navigation;
mod new_board;
mod owner_link;
mod people;
mod recent;
mod search;
mod share;
mod status;
mod title;
mod toolbar;
pub(super) mod unsaved;
mod xray;

pub(super) use navigation::view_of;

use super::device::Device;
use super::{App, Panel};
use editor::Key;

pub(super) fn mount(app: &App, device: &Device) -> Vec<Box<dyn Panel>> {
    share::mount(app);
    new_board::mount(app, device);
    let mut panels: Vec<Box<dyn Panel>> = vec![
        Box::new(navigation::mount(app)),
        Box::new(address_bar::mount(app)),
        Box::new(owner_link::mount(app)),
        Box::new(toolbar::mount(app)),
        Box::new(title::mount(app)),
        Box::new(unsaved::mount(app)),
        Box::new(status::mount(app)),
        Box::new(people::mount(app)),
        Box::new(cursors::mount()),
        Box::new(minimap::mount(app)),
        Box::new(search::mount(app)),
        Box::new(xray::mount(app)),
        Box::new(recent::mount(app, device)),
    ];
    panels.extend(crate::editing::mount(app));
    panels.extend(crate::lecture::mount(app));
    panels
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
