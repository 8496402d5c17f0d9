//! The menu on a right click, a long press or the menu key.

use super::commands;
use crate::app::{App, Board, Panel};
use crate::browser::dom;
use crate::widgets::{layout, popup};
use editor::Request;
use kurbo::Point;
use web_sys::{Event, HtmlElement, KeyboardEvent};

/// Pixels kept between the menu and the window's edge.
const MARGIN: f64 = 8.0;

pub struct ContextMenu;

pub fn mount(app: &App) -> ContextMenu {
    let menu = dom::by_id("context-menu");
    dom::on(&dom::window(), "wheel", |event: Event| {
        if dom::closest(&event, "#context-menu").is_none() {
            close();
        }
    });
    dom::on(&menu, "contextmenu", |event: Event| event.prevent_default());
    dom::on(&menu, "keydown", |event: KeyboardEvent| {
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
    dom::set_shown(&dom::by_id("menu-cut"), board.editor.can_cut(&board.client));
    dom::set_class(&menu, "on-nothing", board.editor.selection().is_empty());
    popup::open("context-menu");
    let window = layout::visible();
    let place = |side, at: f64, size: i32, start: f64, end: f64| {
        let at = (at + 2.0).min(end - f64::from(size) - MARGIN).max(start + MARGIN);
        dom::set_style(&menu, side, &format!("{at}px"));
    };
    place("left", at.x, menu.offset_width(), window.x0, window.x1);
    place("top", at.y, menu.offset_height(), window.y0, window.y1);
}

fn close() {
    if popup::is_open("context-menu") {
        popup::close("context-menu");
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
