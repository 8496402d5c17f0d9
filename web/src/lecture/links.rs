//! Replacing a link that has leaked, from the share dialog.

use super::confirm::Confirm;
use super::{is_owner, post};
use crate::browser::dom;
use crate::page::panels::changed;
use crate::page::{App, Board, Panel, toast_problem};
use protocol::session::Links;

#[derive(Default)]
pub struct Replacing(Option<Option<Links>>);

pub fn mount(confirm: &Confirm) -> Replacing {
    let confirm = confirm.clone();
    dom::on_click("share-replace", move || {
        let chosen = dom::find(&dom::by_id("share-roles"), ":checked").get_attribute("value");
        let role = chosen.unwrap_or_default();
        confirm.ask(
            &format!("Replace the {role} link?"),
            "It stops working at once, and everyone who came in by it is shown out. Give the new \
             one to those who should stay.",
            "Replace link",
            |app| wasm_bindgen_futures::spawn_local(replace(app.clone(), role)),
        );
    });
    Replacing::default()
}

async fn replace(app: App, role: String) {
    if let Err(failure) = post(&app, "links", &format!(r#"{{"rotate":"{role}"}}"#)).await {
        dom::typed::<web_sys::HtmlDialogElement>("share").close();
        toast_problem(&format!("The link was not replaced: {failure}"));
    }
}

impl Panel for Replacing {
    fn refresh(&mut self, board: &mut Board) {
        if changed(&mut self.0, board.client.facts().map(|facts| facts.links)) {
            dom::set_shown(&dom::by_id("share-replace"), is_owner(board));
            if dom::by_id("share").has_attribute("open") {
                dom::dispatch(&dom::by_id("share"), "change");
            }
        }
    }
}
