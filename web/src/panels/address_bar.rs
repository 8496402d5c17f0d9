//! Keeps the address bar on the camera's place, and fit to be seen and copied.
//!
//! An owner's holds only the view key, as does anyone's who is presenting. Until a relay has said
//! what a key is, the address bar doesn't hold it at all.

use crate::app::{App, Board, Panel};
use crate::browser::location::{address, is_projector};
use crate::browser::{dom, leak};
use crate::device::arrival::Source;
use crate::device::stored_keys::StoredKeys;
use client::Status;
use protocol::board::{Key, Millis};
use protocol::session::{Address, Refusal, Role, View};
use std::cell::RefCell;

/// The place is rewritten once the camera has been still this long. Browsers limit the rate.
const REST_MS: Millis = 400;

struct State {
    /// What to show before a relay has answered.
    at_first: (Source, Option<Key>),
    /// Where the camera was at the last refresh.
    view: View,
    moved_at: Option<Millis>,
    /// The place to put in the address.
    at: Option<View>,
    /// What the address bar and its history entry hold.
    written: Option<(Source, Option<Key>, Option<View>)>,
    /// The address bar holds another link, which is being loaded.
    is_leaving: bool,
}

pub struct AddressBar(&'static RefCell<State>);

pub fn mount(app: App) -> AddressBar {
    let (link, view) = app.read(|board| (board.link.clone(), board.place()));
    let stored = StoredKeys(link.board);
    let shown = Address::parse(&address()).and_then(|address| address.key);
    let at_first = match Source::current() {
        source if source.keys(stored).is_some() => (source, shown),
        _ if stored.any_owner().is_some_and(|ring| ring.current == link.key) => {
            (Source::Owner, None)
        }
        _ if stored.set_hidden(link.key) => (Source::Hidden, None),
        // With nowhere else to keep it, a reload would lose the key.
        _ => (Source::Address, shown),
    };
    if shown.is_some() && at_first.1.is_none() {
        // Unlike rewriting the entry, this also takes the visit off Chromium's list of history.
        let bare = format!("{}#", address().split('#').next().unwrap_or_default());
        let _ = dom::window().location().replace(&bare);
    }
    let state =
        State { at_first, view, moved_at: None, at: link.at, written: None, is_leaving: false };
    let state = leak(RefCell::new(state));
    // Pasting a link to this board, or going back to one, loads nothing by itself.
    app.on(&dom::window(), "popstate", move |app, _: web_sys::Event| {
        app.with(|board| {
            let state = &mut *state.borrow_mut();
            let marked = Source::current().keys(stored).map(|ring| ring.current);
            match Address::parse(&address()).filter(|to| marked.or(to.key) == Some(board.link.key))
            {
                Some(to) => {
                    (state.at, state.written, state.is_leaving) = (to.at, None, false);
                    board.go_to(to.at);
                }
                None => {
                    // Unmarked, a pasted link would pass for the entry before it, reloaded.
                    Source::current().mark(None);
                    state.is_leaving = dom::window().location().reload().is_ok();
                }
            }
        });
    });
    AddressBar(state)
}

impl State {
    /// Where the page's key is to be found, and the key that may be seen.
    fn shown(&self, board: &Board) -> (Source, Option<Key>) {
        let own = (Source::Address, Some(board.link.key));
        let Some(facts) = board.client.facts() else {
            // None of these is said to an owner, and whoever hears one will want the link later.
            return match board.client.status() {
                Status::Refused(Refusal::DoorClosed | Refusal::Full | Refusal::Removed) => own,
                _ => self.at_first,
            };
        };
        match facts.role {
            Role::Owner => (Source::Owner, facts.links.view),
            Role::Edit if board.client.lesson().presenting || is_projector() => {
                (Source::Hidden, facts.links.view)
            }
            Role::Edit | Role::View => own,
        }
    }
}

impl Panel for AddressBar {
    fn refresh(&mut self, board: &mut Board) {
        let (state, now) = (&mut *self.0.borrow_mut(), board.now());
        let view = board.place();
        if std::mem::replace(&mut state.view, view) != view {
            state.moved_at = Some(now);
        } else if state.moved_at.take_if(|at| now.abs_diff(*at) >= REST_MS).is_some() {
            state.at = Some(view);
        }
        let (source, key) = state.shown(board);
        // Were it the very view link, a browser would take pasting that link for a reload.
        if source != Source::Address && key.is_some() && !board.finding_content {
            state.at.get_or_insert(view);
        }
        if state.is_leaving || state.written == Some((source, key, state.at)) {
            return;
        }

        let stored = StoredKeys(board.link.board);
        match source {
            Source::Hidden => drop(stored.set_hidden(board.link.key)),
            Source::Address | Source::Owner => stored.forget_hidden(),
        }
        let mut here = Address { key, at: state.at, ..board.link.clone().into() }.to_string();
        // The query stays, since it says whether this is a projector.
        let query = dom::window().location().search().unwrap_or_default();
        here.insert_str(here.find('#').unwrap_or(here.len()), &query);
        if source.mark(Some(&here)) {
            state.written = Some((source, key, state.at));
        }
    }
}
