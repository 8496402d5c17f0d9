//! Notices that the socket is on another relay than the one that served the page.
//!
//! That matters only while the first doesn't answer, since a reload would go there. So it is asked
//! now and then, and until it answers the person is offered this board at the other's address.

use crate::app::{App, Board};
use crate::browser::http::Request;
use crate::browser::location::{home_url, is_projector};
use crate::browser::{dom, elements, leak, time};
use crate::device::handover::Handover;
use crate::widgets::toast::{toast, toast_problem};
use catalogue::tr;
use protocol::session::{Address, Role};
use std::cell::Cell;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, Url};

elements! { main_menu, moved_dismiss, moved_link }

const PROBE_MS: u32 = 2000;
const PROBE_INTERVAL_MS: u32 = 4000;

pub struct Moved {
    app: App,
    home: String,
    relay: String,
    shared: &'static Shared,
}

#[derive(Default)]
struct Shared {
    /// Counts changes of relay, so that a probe can tell that it is out of date.
    moves: Cell<u32>,
    /// Whether the first relay has been asked since the last move.
    has_probed: Cell<bool>,
    is_dismissed: Cell<bool>,
}

pub fn mount(app: App) -> Moved {
    UI.look_up();
    let shared = leak(Shared::default());
    app.on_click(&UI.moved_dismiss, move |_| shared.is_dismissed.set(true));
    app.on(&UI.moved_link, "click", |app, event: Event| {
        event.prevent_default();
        if !app.read(Board::handover).is_some_and(|handover| handover.open()) {
            toast_problem(&tr!("tab-blocked"));
        }
    });
    Moved { app, home: home_url(), relay: home_url(), shared }
}

fn host(base: &str) -> String {
    Url::new(base).map_or_else(|_| base.into(), |url| url.host())
}

impl Moved {
    /// What to tell the person, if anything.
    pub fn refresh(&mut self, board: &mut Board) -> Option<String> {
        if self.relay != board.connection.relay() {
            self.relay = board.relay_url("");
            board.home_answers = false;
            self.shared.moves.set(self.shared.moves.get() + 1);
            self.shared.has_probed.set(false);
            self.shared.is_dismissed.set(false);
            show_home_link(board);
            if self.relay != self.home {
                spawn_local(probe(self.app, self.shared));
            }
        }
        if !self.shared.has_probed.get() || board.home_answers || self.shared.is_dismissed.get() {
            return None;
        }
        // This is what is copied, or shown on hovering. A click hands over the person's own key.
        let Handover { address, .. } = board.handover()?;
        let is_open =
            board.client.facts()?.role != Role::Owner && !board.client.lesson().presenting;
        let key = if is_open { Some(board.link.key) } else { address.key };
        let address = Address { key, at: None, ..address };
        dom::set_attribute(&UI.moved_link, "href", &address.to_string());
        Some(tr!("moved-note", home = host(&self.home), relay = host(&self.relay)))
    }
}

fn show_home_link(board: &Board) {
    let link = dom::find(&UI.main_menu, "a[href]");
    dom::set_attribute(&link, "href", &board.page_base());
}

/// Goes on until the next move.
async fn probe(app: App, shared: &'static Shared) {
    let (moves, home, request) = (shared.moves.get(), home_url(), Request::new("GET", "logo.svg"));
    while shared.moves.get() == moves {
        let answers =
            time::within(PROBE_MS, request.send_to(&home)).await.is_some_and(|r| r.is_ok());
        if shared.moves.get() != moves {
            return;
        }
        app.with(|board| {
            board.home_answers = answers;
            show_home_link(board);
            // Nobody is at a projector to dismiss a note.
            if !shared.has_probed.replace(true) && (answers || is_projector()) {
                shared.is_dismissed.set(is_projector());
                toast(&tr!("moved-toast", relay = host(&board.relay_url(""))));
            }
        });
        time::sleep(PROBE_INTERVAL_MS).await;
    }
}
