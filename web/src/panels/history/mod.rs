//! The owner's way back: a slider through the board's past, who changed it, and purging.
//!
//! Nothing is undone without a question that names whose work goes.

mod contributors;
mod past;

use super::confirm::Confirm;
use crate::app::{App, Board, Panel};
use crate::browser::http::Failure;
use crate::browser::{dom, elements, leak, time};
use crate::widgets::toast::{toast, toast_problem};
use crate::widgets::{click_guard, focus};
use catalogue::tr;
use client::Event;
use contributors::written;
use past::Past;
use protocol::board::Millis;
use protocol::session::history::{Purge, Rewind, Rewound, Timeline};
use std::cell::RefCell;
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlElement;

elements! {
    close_history, confirm: Dialog, contributors, contributors_heading, history, history_failure,
    history_note, history_retry, history_slider: Input, history_time, open_history, purge_board,
    purge_deleted, restore,
}

/// While others write, the list is read again this long after the last reading.
const REREAD_MS: Millis = 2000;

#[derive(Default)]
struct State {
    is_open: bool,
    timeline: Option<Timeline>,
    /// Why the last reading failed.
    failure: Option<String>,
    /// How many readings have begun. Only the latest is shown.
    readings: u64,
    /// `None` while a reading is under way.
    read_at: Option<Millis>,
    /// Someone else has written since the last reading began.
    is_stale: bool,
    /// A change is being prepared or made, and no other is taken.
    is_busy: bool,
}

/// What the panel's listeners and tasks share.
#[derive(Clone, Copy)]
struct Controls {
    app: App,
    confirm: Confirm,
    state: &'static RefCell<State>,
}

pub struct History {
    controls: Controls,
    past: Past,
}

pub fn mount(app: App, confirm: Confirm) -> History {
    UI.look_up();
    contributors::mount();
    let controls = Controls { app, confirm, state: leak(Default::default()) };
    let on = |target: &HtmlElement, name, act: fn(Controls, web_sys::Event)| {
        app.on(target, name, move |_, event| act(controls, event));
    };
    on(&UI.open_history, "click", |controls, _| {
        controls.set_open(true);
        let _ = UI.history_slider.focus();
        controls.read_in_background();
    });
    on(&UI.close_history, "click", |controls, _| {
        controls.set_open(false);
        focus::to_board();
    });
    on(&UI.history_retry, "click", |controls, _| controls.read_in_background());
    on(&UI.history_slider, "input", |controls, _| controls.redraw());
    on(&UI.restore, "click", |controls, _| {
        let to = controls.state.borrow().moment();
        if let Some(to) = to.filter(|_| controls.is_free()) {
            spawn_local(controls.restore(to, None));
        }
    });
    on(&UI.contributors, "click", |controls, event| _ = controls.ask_to_take_back(&event));
    on(&UI.purge_deleted, "click", |controls, _| {
        controls.ask_to_purge(
            Purge::Deleted,
            &tr!("purge-question"),
            &tr!("purge-effect"),
            &tr!("purge-confirm"),
        );
    });
    on(&UI.purge_board, "click", |controls, _| {
        controls.ask_to_purge(
            Purge::Board,
            &tr!("delete-board-question"),
            &tr!("delete-board-effect"),
            &tr!("delete-board-confirm"),
        );
    });
    History { controls, past: Past::new(app) }
}

fn garbled(_: serde_json::Error) -> Failure {
    Failure::unanswered(tr!("request-garbled"))
}

impl State {
    /// Where the slider is, unless that is the present.
    fn moment(&self) -> Option<Millis> {
        let (_, earlier) = self.timeline.as_ref()?.moments.split_last()?;
        earlier.get(UI.history_slider.value_as_number() as usize).copied()
    }

    /// Leaves the slider's moment and the list's rows where they are. New rows go at the end.
    fn update(&mut self, mut new: Timeline) {
        let place = self.moment().map(|at| {
            new.moments.binary_search(&at).unwrap_or_else(|place| {
                new.moments.insert(place, at);
                place
            })
        });
        if let Some(old) = &self.timeline {
            let row = |id: &str| old.authors.iter().position(|author| author.id == id);
            new.authors.sort_by_cached_key(|author| row(&author.id).unwrap_or(usize::MAX));
        }
        let end = new.moments.len().saturating_sub(1);
        UI.history_slider.set_max(&end.to_string());
        UI.history_slider.set_value(&place.unwrap_or(end).to_string());
        self.timeline = Some(new);
    }

    fn draw(&self) {
        let at = self.moment();
        let when = at.map_or(tr!("history-now"), written);
        dom::set_text(&UI.history_time, &when);
        dom::set_attribute(&UI.history_slider, "aria-valuetext", &when);
        dom::set_flag(&UI.restore, "disabled", at.is_none());
        dom::set_state(&UI.history, "aria-busy", self.is_busy);
        let authors = self.timeline.as_ref().map(|timeline| contributors::since(timeline, at));
        let heading = match (&authors, at) {
            (None, _) if self.failure.is_some() => tr!("history-changes"),
            (None, _) => tr!("history-loading"),
            (Some(authors), _) if authors.is_empty() => tr!("history-empty"),
            (_, Some(_)) => tr!("history-since", when),
            (_, None) => tr!("history-all"),
        };
        dom::set_text(&UI.contributors_heading, &heading);
        contributors::draw(&authors.unwrap_or_default(), at.is_none());
        dom::set_message(&UI.history_failure, self.failure.as_deref());
    }
}

impl Controls {
    fn redraw(&self) {
        self.state.borrow().draw();
        self.app.with(|_| ());
    }

    fn is_free(&self) -> bool {
        !self.state.borrow().is_busy
    }

    fn set_busy(&self, is_busy: bool) {
        self.state.borrow_mut().is_busy = is_busy;
        self.redraw();
    }

    fn set_open(&self, is_open: bool) {
        let State { readings, is_busy, .. } = *self.state.borrow();
        self.state.replace(State { is_open, is_busy, readings: readings + 1, ..State::default() });
        UI.history_slider.set_max("0");
        dom::set_class(&dom::body(), "in-history", is_open);
        dom::set_shown(&UI.history, is_open);
        self.app.with(|board| board.client.look_only(is_open));
        self.redraw();
    }

    fn read_in_background(&self) {
        self.state.borrow_mut().read_at = None;
        let controls = *self;
        spawn_local(async move { _ = controls.read(false).await });
    }

    /// Fetches the timeline, shows it and gives it. `afresh` goes to its end, the latest row first.
    async fn read(&self, afresh: bool) -> Result<Timeline, Failure> {
        let reading = {
            let state = &mut *self.state.borrow_mut();
            (state.readings, state.read_at, state.is_stale) = (state.readings + 1, None, false);
            state.readings
        };
        let fetch = async {
            let json = self.app.api().fetch("GET", "history", None).await?.bytes().await?;
            serde_json::from_slice::<Timeline>(&json).map_err(garbled)
        };
        let fetched = fetch.await;
        {
            let state = &mut *self.state.borrow_mut();
            if state.is_open && state.readings == reading {
                state.timeline.take_if(|_| afresh);
                (state.read_at, state.failure) = (Some(time::now()), None);
                match &fetched {
                    Ok(timeline) => state.update(timeline.clone()),
                    Err(failure) => {
                        state.failure = Some(tr!("history-failed", cause = failure.message))
                    }
                }
            }
        }
        self.redraw();
        fetched
    }

    /// Asks, and asks again if anyone but those `agreed` to has written meanwhile.
    async fn restore(self, to: Millis, agreed: Option<Vec<String>>) {
        self.set_busy(true);
        let timeline = self.read(false).await;
        self.set_busy(false);
        let timeline = match timeline {
            Ok(timeline) => timeline,
            Err(failure) => return toast_problem(&tr!("restore-failed", cause = failure.message)),
        };
        let undone = contributors::since(&timeline, Some(to));
        let ids = Vec::from_iter(undone.iter().map(|(author, _)| author.id.clone()));
        let heading = match agreed {
            Some(agreed) if ids.iter().all(|id| agreed.contains(id)) => {
                return self.rewind(Rewind::Restore { to }).await;
            }
            Some(_) => {
                // The question is back under the pointer, with other words.
                click_guard::pause(&UI.confirm);
                tr!("restore-question-again")
            }
            None if self.state.borrow().is_open => tr!("restore-question", time = written(to)),
            None => return,
        };
        let effect = contributors::effect_of_restoring(&undone);
        self.confirm.ask(&heading, &effect, &tr!("restore"), move |_| {
            spawn_local(Box::pin(self.restore(to, Some(ids))));
        });
    }

    fn ask_to_take_back(self, event: &web_sys::Event) -> Option<()> {
        let row = dom::closest(event, "button").and(dom::closest(event, "li"))?;
        let id = row.get_attribute("data-person").filter(|_| self.is_free())?;
        let (name, after) =
            (dom::find(&row, ".name").text_content()?, self.state.borrow().moment());
        let is_rewind = row.class_list().contains("rewinding");
        let (heading, verb) = match is_rewind {
            true => (tr!("undo-question", name), tr!("undo")),
            false => (tr!("take-back-question", name), tr!("take-back")),
        };
        let effect = match after.map(written) {
            _ if is_rewind => tr!("undo-effect"),
            Some(time) => tr!("take-back-effect-since", time),
            None => tr!("take-back-effect"),
        };
        self.confirm.ask(&heading, &effect, &verb, move |_| {
            spawn_local(self.rewind(Rewind::TakeBack { id, after }));
        });
        Some(())
    }

    fn ask_to_purge(self, what: Purge, heading: &str, effect: &str, verb: &str) {
        if self.is_free() {
            self.confirm.ask(heading, effect, verb, move |_| spawn_local(self.purge(what)));
        }
    }

    async fn change(
        &self,
        path: &str,
        json: serde_json::Result<String>,
    ) -> Result<String, Failure> {
        let json = json.map_err(garbled)?;
        self.set_busy(true);
        let answer = self.app.api().post_json(path, &json).await;
        // The caller reads afresh, and no reading in the background may overtake that.
        self.state.borrow_mut().read_at = None;
        self.set_busy(false);
        let _ = UI.history_slider.focus();
        answer
    }

    async fn rewind(self, rewind: Rewind) {
        let answer = self.change("history", serde_json::to_string(&rewind)).await;
        match answer.and_then(|json| serde_json::from_str(&json).map_err(garbled)) {
            Ok(Rewound { objects: 0, .. }) => toast(&tr!("rewind-needless")),
            Ok(Rewound { objects, .. }) => toast(&tr!("rewind-done", count = objects)),
            Err(Failure { status: Some(_), message: cause, .. }) => {
                toast_problem(&tr!("rewind-failed", cause))
            }
            // With no answer, there is no knowing whether the relay went on.
            Err(failure) => toast_problem(&tr!("rewind-unanswered", cause = failure.message)),
        }
        _ = self.read(true).await;
    }

    async fn purge(self, what: Purge) {
        match self.change("purge", serde_json::to_string(&what)).await {
            // The relay ends the session, and the page says why.
            Ok(_) if what == Purge::Board => return,
            Ok(_) => toast(&tr!("purge-done")),
            Err(Failure { status: Some(_), message: cause, .. }) => {
                toast_problem(&tr!("purge-failed", cause))
            }
            Err(failure) => toast_problem(&tr!("purge-unanswered", cause = failure.message)),
        }
        _ = self.read(true).await;
    }
}

impl Panel for History {
    fn refresh(&mut self, board: &mut Board) {
        let (at, is_due) = {
            let state = self.controls.state.borrow();
            let has_rested = state.read_at.is_some_and(|at| board.now().abs_diff(at) >= REREAD_MS);
            (state.moment(), state.is_stale && has_rested && !state.is_busy)
        };
        // A longer timeline would move the slider's thumb while it is held.
        if is_due && !UI.history_slider.matches(":active").unwrap_or(false) {
            self.controls.read_in_background();
        }
        let note = self.past.show(board, at);
        dom::set_text(&UI.history_note, &note.unwrap_or_default());
    }

    fn paint(&mut self, board: &mut Board) {
        self.past.paint(board);
    }

    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        if let Event::Changed { remote: true, .. } = event {
            self.controls.state.borrow_mut().is_stale = true;
        }
    }
}
