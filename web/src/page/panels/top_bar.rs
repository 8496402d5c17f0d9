//! The board's title and the main menu.

use super::changed;
use crate::browser::dom;
use crate::page::{App, Board, Panel, home, home_url, toast, toast_problem};
use web_sys::{Event, HtmlInputElement, KeyboardEvent};

pub struct TopBar {
    field: HtmlInputElement,
    title: Option<String>,
    may_write: Option<bool>,
}

pub fn mount(app: &App) -> TopBar {
    let field: HtmlInputElement = dom::typed("board-title");
    let typed = field.clone();
    app.on(&field, "change", move |app, _: Event| {
        if !app.with(|board| board.client.retitle(&typed.value())) {
            toast("The title can’t be changed while you are offline.");
            typed.set_value(&typed.default_value());
        }
    });
    let typed = field.clone();
    dom::on(&field, "keydown", move |event: KeyboardEvent| {
        if !event.is_composing() && matches!(event.key().as_str(), "Enter" | "Escape") {
            if event.key() == "Escape" {
                typed.set_value(&typed.default_value());
            }
            event.prevent_default();
            let _ = dom::by_id("surface").focus();
        }
    });
    dom::on_click("menu-new-board", || wasm_bindgen_futures::spawn_local(new_board()));
    TopBar { field, title: None, may_write: None }
}

async fn new_board() {
    match home::open_new_board("", "").await {
        // The home page can ask for the key.
        Err(failure) if failure.status == Some(401) => {
            let _ = dom::window().location().assign(&home_url());
        }
        Err(failure) => toast_problem(&format!("No board was made: {failure}")),
        Ok(()) => {}
    }
}

impl Panel for TopBar {
    fn refresh(&mut self, board: &mut Board) {
        let Some(facts) = board.client.facts() else { return };
        if changed(&mut self.may_write, facts.may_write) {
            self.field.set_read_only(!facts.may_write);
        }
        if changed(&mut self.title, facts.title.clone()) {
            let name = if facts.title.is_empty() { "Untitled board" } else { &facts.title };
            dom::document().set_title(&format!("{name} · Quadboard"));
            dom::set_text(&dom::by_id("board-heading"), name);
            self.field.set_default_value(&facts.title);
            if !self.field.matches(":focus").unwrap_or(false) {
                self.field.set_value(&facts.title);
            }
        }
    }
}
