//! The menu on a right click, a long press or the menu key.

use super::{commands, refocus};
use crate::browser::dom;
use crate::editor::Request;
use crate::page::{App, Board, Panel};
use kurbo::Point;
use web_sys::{Event, HtmlElement, KeyboardEvent};

/// Pixels kept between the menu and the window's edge.
const MARGIN: f64 = 8.0;

pub struct ContextMenu;

/// The menu closes itself, because a browser's own rule would take the release of the very click
/// that opened it for a click beside it.
pub fn mount(app: &App) -> ContextMenu {
    let menu = dom::by_id("context-menu");
    dom::on(&dom::window(), "pointerdown", |event: Event| {
        if dom::closest(&event, "#context-menu").is_none() {
            close();
        }
    });
    dom::on(&dom::window(), "wheel", |event: Event| {
        if dom::closest(&event, "#context-menu").is_none() {
            close();
        }
    });
    dom::on(&menu, "click", |_: Event| close());
    dom::on(&menu, "contextmenu", |event: Event| event.prevent_default());
    dom::on(&menu, "keydown", |event: KeyboardEvent| {
        let items = items();
        let current = items.iter().position(|item| item.matches(":focus") == Ok(true));
        let next = match event.key().as_str() {
            "Escape" | "Tab" => None,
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
    app.on_click("selection-menu", |board| {
        let button = dom::by_id("selection-menu").get_bounding_client_rect();
        open(board, Point::new(button.left(), button.top()));
    });
    ContextMenu
}

fn items() -> Vec<HtmlElement> {
    let mut items = dom::find_all(&dom::by_id("context-menu"), "button");
    items.retain(|item| item.offset_height() > 0);
    items
}

fn open(board: &Board, at: Point) {
    let menu = dom::by_id("context-menu");
    commands::show_available(&menu, board);
    dom::set_class(&menu, "on-nothing", board.editor.selection().is_empty());
    let _ = menu.show_popover();
    let window = board.editor.camera().size();
    let place = |at: f64, size: i32, room: f64| at.min(room - f64::from(size) - MARGIN).max(MARGIN);
    dom::set_style(
        &menu,
        "left",
        &format!("{}px", place(at.x + 2.0, menu.offset_width(), window.width)),
    );
    dom::set_style(
        &menu,
        "top",
        &format!("{}px", place(at.y + 2.0, menu.offset_height(), window.height)),
    );
    let _ = menu.focus();
}

fn close() {
    let menu = dom::by_id("context-menu");
    if menu.matches(":popover-open") == Ok(true) {
        let _ = menu.hide_popover();
        refocus();
    }
}

impl Panel for ContextMenu {
    fn refresh(&mut self, _: &mut Board) {}

    fn handle_request(&mut self, board: &mut Board, request: &Request) {
        if let Request::ContextMenu(at) = request {
            open(board, *at);
        }
    }
}
