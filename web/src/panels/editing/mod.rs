//! The parts of the page that editing needs: the style panel, menus, the text field, the clipboard,
//! and files in and out. What they do to the board is the `editor`'s business.

mod caret;
mod choices;
mod clipboard;
mod commands;
mod context_menu;
mod documents;
mod export;
pub mod files;
mod format_bar;
mod link_dialog;
mod pens;
mod preview;
mod style_panel;
mod table_bar;
mod text_field;
mod typesetter;

use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements};
use crate::widgets::dialog;
use editor::Request;

elements! { announcer, help: Dialog, image_picker: Input }

pub fn mount(app: App) -> Vec<Box<dyn Panel>> {
    UI.look_up();
    files::mount(app);
    link_dialog::mount(app);
    vec![
        Box::new(commands::mount(app)),
        Box::new(pens::mount(app)),
        Box::new(style_panel::mount(app)),
        Box::new(context_menu::mount(app)),
        Box::new(format_bar::mount(app)),
        Box::new(preview::mount()),
        Box::new(table_bar::mount(app)),
        Box::new(text_field::mount(app)),
        Box::new(typesetter::mount(app)),
        Box::new(clipboard::mount(app)),
        Box::new(export::mount(app)),
        Box::new(files::pdf::mount(app)),
        Box::new(Requests),
    ]
}

/// Serves those of the editor's requests that need no state.
struct Requests;

impl Panel for Requests {
    fn handle_request(&mut self, _: &mut Board, request: &Request) {
        match request {
            Request::Announce(words) => dom::set_text(&UI.announcer, words),
            Request::Help => dialog::open(&UI.help),
            Request::PickImage => UI.image_picker.click(),
            Request::OpenLink(address) => {
                let features = "noopener,noreferrer";
                let _ = dom::window()
                    .open_with_url_and_target_and_features(address, "_blank", features);
            }
            Request::EditLink(address) => link_dialog::open(address),
            Request::Notice(_) | Request::ContextMenu(_) => {}
        }
    }
}
