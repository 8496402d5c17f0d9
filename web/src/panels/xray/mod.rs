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
use relays::Relays;
use std::cell::Cell;

elements! {
    close_xray, menu_xray, toggle_xray, xray, xray_details, xray_layer: Canvas, xray_unfold,
}

/// Unfolding the details scrolls so many pixels of them into view: the ring and its caption.
const RING_HEIGHT: i32 = 150;

pub struct Xray {
    /// Whether it should be open.
    pub wanted: &'static Cell<bool>,
    shown: Option<bool>,
    outline: Outline,
    figures: Figures,
    relays: &'static Relays,
    cells: Option<Cells>,
}

pub fn mount(app: App) -> Xray {
    UI.look_up();
    cells::mount();
    let wanted = leak(Cell::new(false));
    for button in [&UI.toggle_xray, &UI.menu_xray, &UI.close_xray] {
        app.on_click(button, move |_| wanted.set(!wanted.get()));
    }
    app.on_click(&UI.xray_unfold, |_| {
        let unfolds = !is_unfolded();
        dom::set_shown(&UI.xray_details, unfolds);
        dom::set_class(&UI.xray, "unfolded", unfolds);
        dom::set_state(&UI.xray_unfold, "aria-expanded", unfolds);
        UI.xray
            .set_scroll_top(UI.xray_details.offset_top() + RING_HEIGHT - UI.xray.client_height());
    });
    let (figures, relays) = (figures::mount(), relays::mount());
    Xray { wanted, shown: Some(false), outline: Outline::default(), figures, relays, cells: None }
}

fn is_unfolded() -> bool {
    !UI.xray_details.hidden()
}

impl Panel for Xray {
    fn refresh(&mut self, board: &mut Board) {
        let wanted = self.wanted.get();
        if changed(&mut self.shown, wanted) {
            dom::set_shown(&UI.xray, wanted);
            dom::set_shown(&UI.xray_layer, wanted);
            dom::set_state(&UI.toggle_xray, "aria-pressed", wanted);
            self.cells = wanted.then(Cells::new);
            self.relays.forget();
        }
        if wanted {
            self.outline.keep_fresh(&mut board.client);
            if self.figures.update(board) {
                self.relays.update(board);
                if is_unfolded() && board.client.facts().is_some_and(|it| !it.relays.is_empty()) {
                    board.client.ask(Query::Holders);
                }
                board.request_frame();
            }
        }
    }

    fn paint(&mut self, board: &mut Board) {
        if let Some(cells) = &mut self.cells {
            cells.paint(board, &self.outline, is_unfolded());
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        self.outline.handle_event(board.now(), event);
        if let Some(cells) = &mut self.cells {
            cells.handle_event(event);
            self.figures.handle_event(board, event);
        }
    }

    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        let pressed = is_letter(key, 'x') && key.modifiers == Modifiers::default();
        self.wanted.set(self.wanted.get() != pressed);
        pressed
    }
}
