//! The X-ray: shows that a browser is sent only the cells that it looks at, and what that saves.
//!
//! While it is closed it asks the relay nothing.

mod cells;
mod figures;
mod relays;

use super::map::Outline;
use crate::app::{App, Board, Panel, changed, is_letter};
use crate::browser::{dom, elements, leak};
use cells::Cells;
use client::Event;
use editor::{Key, Modifiers};
use figures::Figures;
use protocol::session::Query;
use std::cell::Cell;

elements! { close_xray, menu_xray, toggle_xray, xray, xray_layer: Canvas }

pub struct Xray {
    wanted: &'static Cell<bool>,
    shown: Option<bool>,
    outline: Outline,
    open: Option<(Cells, Figures)>,
}

pub fn mount(app: App) -> Xray {
    UI.look_up();
    cells::mount();
    figures::mount();
    relays::mount();
    let wanted = leak(Cell::new(false));
    for button in [&UI.toggle_xray, &UI.menu_xray, &UI.close_xray] {
        app.on_click(button, move |_| wanted.set(!wanted.get()));
    }
    Xray { wanted, shown: Some(false), outline: Outline::default(), open: None }
}

impl Panel for Xray {
    fn refresh(&mut self, board: &mut Board) {
        let wanted = self.wanted.get();
        if changed(&mut self.shown, wanted) {
            dom::set_shown(&UI.xray, wanted);
            dom::set_shown(&UI.xray_layer, wanted);
            dom::set_state(&UI.toggle_xray, "aria-pressed", wanted);
            self.open = wanted.then(|| (Cells::new(), Figures::default()));
        }
        if let Some((_, figures)) = &mut self.open {
            self.outline.keep_fresh(&mut board.client);
            if figures.update(board) {
                relays::update(board);
                if board.client.facts().is_some_and(|facts| !facts.relays.is_empty()) {
                    board.client.ask(Query::Holders);
                }
                board.request_frame();
            }
        }
    }

    fn paint(&mut self, board: &mut Board) {
        if let Some((cells, _)) = &mut self.open {
            cells.paint(board, &self.outline);
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        self.outline.handle_event(board.now(), event);
        if let Some((cells, figures)) = &mut self.open {
            cells.handle_event(event);
            figures.handle_event(board, event);
        }
    }

    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        let pressed = is_letter(key, 'x') && key.modifiers == Modifiers::default();
        self.wanted.set(self.wanted.get() != pressed);
        pressed
    }
}
