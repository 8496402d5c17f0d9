//! Replacing a link that has leaked, from the share dialog.
//!
//! The board's own word that its links have changed is what counts, since an answer can be lost.

use super::confirm::Confirm;
use crate::app::{App, Board, Panel};
use crate::browser::{dom, elements, time};
use crate::widgets::toast::toast_problem;
use protocol::session::Links;
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

elements! { share: Dialog, share_replace, share_replaced, share_roles }

/// Long enough to reconnect, and so to hear of a replacement whose answer was lost.
const NEWS_MS: u32 = 2000;

fn effect_of_replacing(role: &str) -> &'static str {
    match role {
        "view" => {
            "Every view link stops working at once, and everyone who came in by one is shown out, \
             projector views too. Give the new one to those who should stay."
        }
        "edit" => {
            "It stops working at once, and so does the view link that editors could pass on. \
             Everyone who came in by either is shown out."
        }
        _ => {
            "The edit and view links are replaced too, because an owner can read them. Everyone \
             else is shown out at once, and the owner link that you saved stops working."
        }
    }
}

fn outcome(before: Links, after: Links) -> &'static str {
    match [before.owner != after.owner, before.edit != after.edit, before.view != after.view] {
        [true, ..] => "All three links are new. Save the owner link in place of the old one.",
        [_, true, true] => {
            "The edit and view links are both new. Give them to those who should stay."
        }
        [_, true, false] => "The edit link is new. Your view link still works.",
        _ => "The view link is new. Give it to those who should stay.",
    }
}

/// Whether a replacement has been asked for, and not heard of yet.
type Asked = Rc<Cell<bool>>;

pub struct Replacing {
    links: Option<Links>,
    asked: Asked,
}

pub fn mount(confirm: &Confirm) -> Replacing {
    UI.look_up();
    let (confirm, asked) = (confirm.clone(), Asked::default());
    let asking = asked.clone();
    dom::on_click(&UI.share_replace, move || {
        let chosen = dom::find(&UI.share_roles, ":checked").get_attribute("value");
        let (role, asked) = (chosen.unwrap_or_default(), asking.clone());
        let heading = format!("Replace the {role} link?");
        confirm.ask(&heading, effect_of_replacing(&role), "Replace link", move |app| {
            spawn_local(replace(app.clone(), role, asked));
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
            true => format!("The link was not replaced: {failure}"),
            false => format!(
                "The link may not have been replaced: {}. Once you are connected, Share has the \
                 links that work.",
                failure.message.trim_end_matches('.')
            ),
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
                dom::set_message(&UI.share_replaced, Some(outcome(before, links)));
            }
            if UI.share.has_attribute("open") {
                dom::dispatch(&UI.share, "change");
            }
        }
    }
}
