//! Helps an owner not to lose their link, without ever putting it on screen.
//!
//! A card asks the maker to save it, asks whoever opened it whether the device may keep it, or
//! offers the way back to someone who has it but came by a weaker link. Share has the same controls.

use super::share;
use crate::app::{App, Board, Panel, changed};
use crate::browser::{self, dom, elements, leak};
use crate::device::arrival::open_as_owner;
use crate::device::stored_keys::StoredKeys;
use crate::widgets::focus;
use crate::widgets::toast::{toast, toast_problem};
use catalogue::tr;
use protocol::board::Key;
use protocol::session::{Link, Role};
use std::cell::Cell;
use web_sys::{Event, HtmlElement};

elements! {
    owner_card, owner_copied: Input, owner_copy, owner_dismiss, owner_download, owner_keep,
    owner_keeping, owner_return, owner_returning, owner_saving, share: Dialog, share_download,
    share_keep: Input, share_link: Input,
}

#[derive(Clone, Copy, PartialEq)]
enum Card {
    Save,
    Keep,
    Return,
}

pub struct OwnerLink {
    /// The role and the key that the card was chosen for.
    chosen_for: Option<Option<(Role, Option<Key>)>>,
    card: &'static Cell<Option<Card>>,
}

pub fn mount(app: App) -> OwnerLink {
    UI.look_up();
    let card = leak(Cell::new(None));
    let on = |target: &HtmlElement, event, act: fn(&Board, StoredKeys, Option<Card>)| {
        app.on(target, event, move |app, _: Event| {
            app.read(|board| {
                act(board, StoredKeys(board.link.board), card.get());
                card.set(choose(board).filter(|&card| card != Card::Return));
                show(board, card.get());
            });
        });
    };
    on(&UI.owner_copy, "click", |board, stored, _| {
        UI.owner_copied.set_value(&owner_link(board));
        if share::copy_from(&UI.owner_copied) {
            stored.set_unsaved(false);
            toast(&tr!("owner-link-copied"));
        } else {
            toast_problem(&tr!("copying-forbidden"));
        }
        UI.owner_copied.set_value("");
        focus::to_board();
    });
    for button in [&UI.owner_download, &UI.share_download] {
        on(button, "click", |board, stored, _| match download(board) {
            Ok(()) => stored.set_unsaved(false),
            Err(error) => toast_problem(&tr!("download-failed", cause = browser::describe(&error))),
        });
    }
    on(&UI.share_link, "copy", |board, stored, _| {
        let is_owners = |link: Link| link.key == board.link.key && board.is_owner();
        if UI.share_link.value().parse().is_ok_and(is_owners) {
            stored.set_unsaved(false);
        }
    });
    on(&UI.owner_keep, "click", |board, _, _| keep(board, true));
    on(&UI.share_keep, "change", |board, stored, _| {
        keep(board, UI.share_keep.checked());
        stored.decline();
    });
    on(&UI.owner_dismiss, "click", |_, stored, card| match card {
        Some(Card::Save) => stored.set_unsaved(false),
        Some(Card::Keep) => stored.decline(),
        Some(Card::Return) | None => {}
    });
    dom::on_click(&UI.owner_return, open_as_owner);
    app.on(&UI.share, "open", |app, _: Event| app.read(show_whether_kept));
    // Closing this tab would lose a new owner link for good.
    app.on(&dom::window(), "beforeunload", |app, event: Event| {
        if app.read(|board| choose(board) == Some(Card::Save) && !board.keys.is_kept()) {
            event.prevent_default();
        }
    });
    OwnerLink { chosen_for: None, card }
}

fn owner_link(board: &Board) -> String {
    Link { at: None, ..board.link.clone() }.to_string()
}

fn choose(board: &Board) -> Option<Card> {
    let stored = StoredKeys(board.link.board);
    match board.client.facts()?.role {
        Role::Owner if stored.is_unsaved() => Some(Card::Save),
        Role::Owner => (!board.keys.is_kept() && !stored.is_declined()).then_some(Card::Keep),
        Role::Edit | Role::View => stored.any_owner().map(|_| Card::Return),
    }
}

fn show(board: &Board, card: Option<Card>) {
    dom::set_shown(&UI.owner_card, card.is_some());
    for (element, part) in [
        (&UI.owner_saving, Card::Save),
        (&UI.owner_keeping, Card::Keep),
        (&UI.owner_returning, Card::Return),
    ] {
        dom::set_shown(element, card == Some(part));
    }
    show_whether_kept(board);
}

fn show_whether_kept(board: &Board) {
    UI.share_keep.set_checked(board.keys.is_kept());
}

fn keep(board: &Board, kept: bool) {
    if !board.keys.set_kept(kept) {
        toast_problem(&tr!("storage-forbidden"));
    }
}

/// The link is the first line, so a command can take the file as `@FILE`.
fn download(board: &Board) -> Result<(), wasm_bindgen::JsValue> {
    let title = board.title().unwrap_or_else(|| tr!("untitled-board"));
    let warning = tr!("owner-file-text", title);
    let text = format!("{}\n\n{warning}\n", owner_link(board));
    let file = browser::blob(text.as_bytes(), "text/plain;charset=utf-8")?;
    browser::download(&file, &(tr!("owner-file-name", title) + ".txt"))
}

impl Panel for OwnerLink {
    fn refresh(&mut self, board: &mut Board) {
        let access = board.client.facts().map(|facts| (facts.role, facts.links.owner));
        if changed(&mut self.chosen_for, access) {
            self.card.set(choose(board));
            show(board, self.card.get());
        }
    }
}
