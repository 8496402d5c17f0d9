//! The board's title. What is typed counts as unsaved until the relay gives it back.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use crate::widgets::focus;
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use client::Event;
use protocol::board::Millis;
use std::cell::RefCell;
use web_sys::KeyboardEvent;

elements! { board_heading, board_title: Input }

const TYPING_PAUSE_MS: Millis = 600;
/// A relay that has not given a title back by then has taken someone else's.
const ANSWER_MS: Millis = 10_000;

struct Wanted {
    title: String,
    send_at: Millis,
    /// On which admission it was sent, and when.
    sent: Option<(u32, Millis)>,
}

pub struct Title {
    wanted: &'static RefCell<Option<Wanted>>,
    shown: Option<String>,
    may_change: Option<bool>,
}

pub fn mount(app: App) -> Title {
    UI.look_up();
    UI.board_title.set_read_only(true);
    let wanted = leak(RefCell::new(None));
    for (event, pause) in [("input", TYPING_PAUSE_MS), ("change", 0)] {
        app.on(&UI.board_title, event, move |app, _: web_sys::Event| {
            let title = UI.board_title.value().replace(char::is_control, "").trim().to_owned();
            app.with(|board| {
                wanted.replace(Some(Wanted { title, send_at: board.now() + pause, sent: None }));
            });
        });
    }
    // Esc goes back to the title as it was before this typing.
    dom::on(&UI.board_title, "focus", move |_: web_sys::Event| {
        UI.board_title.set_default_value(&UI.board_title.value())
    });
    dom::on(&UI.board_title, "keydown", move |event: KeyboardEvent| {
        if !event.is_composing() && matches!(event.key().as_str(), "Enter" | "Escape") {
            if event.key() == "Escape" && UI.board_title.value() != UI.board_title.default_value() {
                UI.board_title.set_value(&UI.board_title.default_value());
                dom::dispatch(&UI.board_title, "change");
            }
            event.prevent_default();
            focus::to_board();
        }
    });
    Title { wanted, shown: None, may_change: None }
}

impl Title {
    /// Sends the wanted title when it is due, and lets go of it when it is saved or can't be.
    fn save(&self, board: &mut Board, saved: &str, may_change: bool) {
        let mut slot = self.wanted.borrow_mut();
        let Some(wanted) = slot.as_mut() else { return };
        let (now, admission) = (board.now(), board.admissions());
        let is_connected = board.client.seat().is_some();
        let cause = match wanted.sent.filter(|sent| sent.0 == admission && is_connected) {
            // An earlier title may still be on its way, so even the saved one is sent.
            Some(_) if wanted.title == saved => return *slot = None,
            None if wanted.title == saved && !(is_connected && may_change) => return *slot = None,
            _ if !may_change => tr!("title-forbidden"),
            Some((_, at)) if now.abs_diff(at) > ANSWER_MS => tr!("title-superseded"),
            None if is_connected && now >= wanted.send_at => {
                wanted.sent = board.client.retitle(&wanted.title).then_some((admission, now));
                return;
            }
            _ => return,
        };
        toast_problem(&tr!("title-not-saved", title = wanted.title, cause));
        UI.board_title.set_value(saved);
        *slot = None;
    }
}

impl Panel for Title {
    fn refresh(&mut self, board: &mut Board) {
        let Some(facts) = board.client.facts() else { return };
        let (title, may_change) = (facts.title.clone(), facts.may_retitle());
        if changed(&mut self.may_change, may_change) {
            UI.board_title.set_read_only(!may_change);
        }
        self.save(board, &title, may_change);
        board.has_unsaved_title = self.wanted.borrow().is_some();
        // A space that was just typed at the end must stay.
        if !board.has_unsaved_title && UI.board_title.value().trim() != title.trim() {
            UI.board_title.set_value(&title);
        }
        if changed(&mut self.shown, title.clone()) {
            let name = if title.is_empty() { tr!("untitled-board") } else { title };
            dom::document().set_title(&tr!("tab-title", name));
            dom::set_text(&UI.board_heading, &name);
        }
    }

    /// The relay's cause is shown with all else that it declines.
    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        if let Event::Declined(_) = event {
            self.wanted.borrow_mut().take_if(|wanted| wanted.sent.is_some());
        }
    }
}
