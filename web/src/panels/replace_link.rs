//! Replacing a link that has leaked, from the share dialog.
//!
//! The board's own word that its links have changed is what counts, since an answer can be lost.

use super::confirm::Confirm;
use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements, leak, time};
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use protocol::session::Links;
use std::cell::Cell;
use wasm_bindgen_futures::spawn_local;

elements! { share: Dialog, share_replace, share_replaced, share_roles }

/// Long enough to reconnect, and so to hear of a replacement whose answer was lost.
const NEWS_MS: u32 = 2000;

/// The question, and what saying yes does.
fn question(role: &str) -> (String, String) {
    match role {
        "view" => (tr!("replace-view-question"), tr!("replace-view-effect")),
        "edit" => (tr!("replace-edit-question"), tr!("replace-edit-effect")),
        _ => (tr!("replace-owner-question"), tr!("replace-owner-effect")),
    }
}

fn outcome(before: Links, after: Links) -> String {
    match [before.owner != after.owner, before.edit != after.edit, before.view != after.view] {
        [true, ..] => tr!("replaced-all"),
        [_, true, true] => {
            tr!("replaced-edit-and-view")
        }
        [_, true, false] => tr!("replaced-edit"),
        _ => tr!("replaced-view"),
    }
}

/// Whether a replacement has been asked for, and not heard of yet.
type Asked = &'static Cell<bool>;

pub struct Replacing {
    links: Option<Links>,
    asked: Asked,
}

pub fn mount(confirm: Confirm) -> Replacing {
    UI.look_up();
    let asked: Asked = leak(Cell::default());
    dom::on_click(&UI.share_replace, move || {
        let chosen = dom::find(&UI.share_roles, ":checked").get_attribute("value");
        let role = chosen.unwrap_or_default();
        let (heading, effect) = question(&role);
        confirm.ask(&heading, &effect, &tr!("replace-link"), move |app| {
            spawn_local(replace(app, role, asked));
        });
    });
    dom::on(&UI.share, "open", |_: web_sys::Event| dom::set_message(&UI.share_replaced, None));
    Replacing { links: None, asked }
}

async fn replace(app: App, role: String, asked: Asked) {
    dom::set_message(&UI.share_replaced, None);
    asked.set(true);
    let request = match role.as_str() {
        "owner" => {
            format!(r#"{{"rotate":"owner","owner":"{}"}}"#, app.with(|b| b.keys.choose_next()))
        }
        role => format!(r#"{{"rotate":"{role}"}}"#),
    };
    let Err(failure) = app.api().post_json("links", &request).await else { return };
    time::sleep(NEWS_MS).await;
    if asked.get() {
        UI.share.close();
        toast_problem(&match failure.is_final() && app.read(|b| b.client.seat().is_some()) {
            true => tr!("replace-failed", cause = failure.message),
            false => tr!("replace-unanswered", cause = failure.message.trim_end_matches('.')),
        });
    }
}

impl Panel for Replacing {
    fn refresh(&mut self, board: &mut Board) {
        let Some(links) = board.client.facts().map(|facts| facts.links) else { return };
        let before = self.links.replace(links);
        if before != Some(links) {
            dom::set_shown(&UI.share_replace, board.is_owner());
            if let Some(before) = before.filter(|_| self.asked.take()) {
                dom::set_message(&UI.share_replaced, Some(&outcome(before, links)));
            }
            if UI.share.has_attribute("open") {
                dom::dispatch(&UI.share, "change");
            }
        }
    }
}
