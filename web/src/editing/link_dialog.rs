//! Asks for the address that the selected object links to.

use crate::browser::dom;
use crate::editor::{Command, address_from};
use crate::page::App;
use web_sys::{Event, HtmlDialogElement, HtmlInputElement};

fn field() -> HtmlInputElement {
    dom::typed("link-address")
}

fn show_problem(problem: &str) {
    let callout = dom::by_id("link-problem");
    dom::set_text(&callout, problem);
    dom::set_shown(&callout, !problem.is_empty());
}

pub fn mount(app: &App) {
    app.on(&dom::by_id("link-form"), "submit", |app, event: Event| {
        event.prevent_default();
        match address_from(&field().value()) {
            Ok(address) => {
                dom::typed::<HtmlDialogElement>("link-dialog").close();
                app.run(Command::SetLink(address));
            }
            Err(problem) => show_problem(problem),
        }
    });
}

pub fn open(address: &str) {
    field().set_value(address);
    show_problem("");
    dom::open_dialog("link-dialog");
    field().select();
}
