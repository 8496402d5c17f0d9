//! The menu on a right click, a long press or the menu key.

use super::commands;
use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements};
use crate::widgets::{layout, popup};
use editor::Request;
use kurbo::Point;
use web_sys::{Event, HtmlElement, KeyboardEvent};

elements! { context_menu, menu_cut, selection_menu }

/// Pixels kept between the menu and the window's edge.
const MARGIN: f64 = 8.0;

pub struct ContextMenu;

pub fn mount(app: App) -> ContextMenu {
    UI.look_up();
    dom::on(&dom::window(), "wheel", |event: Event| {
        if dom::closest(&event, "#context-menu").is_none() {
            close();
        }
    });
    dom::on(&UI.context_menu, "contextmenu", |event: Event| event.prevent_default());
    dom::on(&UI.context_menu, "keydown", |event: KeyboardEvent| {
        let items = items();
        let current = items.iter().position(|item| item.matches(":focus") == Ok(true));
        let next = match event.key().as_str() {
            "Tab" => None,
            "ArrowDown" => items.get(current.map_or(0, |index| index + 1)).or(items.first()),
            "ArrowUp" => {
                current.and_then(|index| items.get(index.checked_sub(1)?)).or(items.last())
            }
            "Home" => items.first(),
            "End" => items.last(),
            _ => return,
        };
        event.prevent_default();
        match next {
            Some(item) => drop(item.focus()),
            None => close(),
        }
    });
    app.on_click(&UI.selection_menu, |board| {
        let button = UI.selection_menu.get_bounding_client_rect();
        open(board, Point::new(button.left(), button.top()));
    });
    ContextMenu
}

fn items() -> Vec<HtmlElement> {
    let mut items = dom::find_all(&UI.context_menu, "button");
    items.retain(|item| item.offset_height() > 0);
    items
}

fn open(board: &Board, at: Point) {
    commands::show_available(&UI.context_menu, board);
    dom::set_shown(&UI.menu_cut, board.editor.can_cut(&board.client));
    dom::set_class(&UI.context_menu, "on-nothing", board.editor.selection().is_empty());
    popup::open(&UI.context_menu);
    let window = layout::visible();
    let place = |side, at: f64, size: i32, start: f64, end: f64| {
        let at = (at + 2.0).min(end - f64::from(size) - MARGIN).max(start + MARGIN);
        dom::set_style(&UI.context_menu, side, &format!("{at}px"));
    };
    place("left", at.x, UI.context_menu.offset_width(), window.x0, window.x1);
    place("top", at.y, UI.context_menu.offset_height(), window.y0, window.y1);
}

fn close() {
    if !UI.context_menu.hidden() {
        popup::close(&UI.context_menu);
    }
}

impl Panel for ContextMenu {
    fn handle_request(&mut self, board: &mut Board, request: &Request) {
        if let Request::ContextMenu(at) = request {
            open(board, *at);
        }
    }
}
