//! Finds text anywhere on the board. The relay does the looking; offline, what is held will do.
//!
//! While it is open it asks again whenever the board changes. A key that picks a result waits for
//! the answer to what is in the field.

mod mark;
mod needle;
mod results;

use crate::app::{App, Board, Panel, changed, is_letter};
use crate::browser::modules::Instance;
use crate::browser::{dom, elements, leak};
use crate::widgets::popup;
use catalogue::tr;
use client::{Client, Event};
use editor::{Command, Key};
use mark::Mark;
use needle::Needle;
use protocol::board::{Millis, Object, ObjectId, Text};
use protocol::region::Bounds;
use protocol::session::{Answer, Query};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use wasm_bindgen_futures::spawn_local;
use web_sys::KeyboardEvent;

elements! { menu_search, search, search_results, search_text: Input }

const TYPING_PAUSE_MS: Millis = 150;
/// The least time between two searches that changes to the board cause.
const CHANGE_PAUSE_MS: Millis = 1000;
const MAX_RESULTS: usize = 200;

#[derive(Clone, Copy)]
enum Step {
    Next,
    Previous,
}

#[derive(Default)]
struct State {
    needle: Needle,
    /// Whether the list answers that, and was asked for since the panel was opened.
    is_answered: bool,
    was_open: bool,
    /// Whether the relay had the whole board at the last refresh.
    was_current: Option<bool>,
    ask_at: Option<Millis>,
    /// The number of the query that is awaiting its answer.
    asked: Option<u32>,
    found: Vec<ObjectId>,
    chosen: Option<ObjectId>,
    /// A key press that is waiting for the answer.
    step: Option<Step>,
    mark: Option<Mark>,
}

pub struct Search {
    app: App,
    state: &'static RefCell<State>,
}

pub fn mount(app: App) -> Search {
    UI.look_up();
    mark::mount();
    results::mount();
    let state = leak(RefCell::new(State::default()));
    app.on(&UI.search_text, "input", |app, _: web_sys::Event| app.with(|_| ()));
    app.on(&UI.search_text, "focus", |app, _: web_sys::Event| app.with(|_| ()));
    dom::on_click(&UI.menu_search, open);
    app.on(&UI.search_results, "click", move |app, event: web_sys::Event| {
        let id = dom::closest(&event, "button").and_then(|it| it.get_attribute("data-id"));
        if let Some(id) = id.and_then(|id| id.parse().ok()) {
            app.with(|board| state.borrow_mut().go_to(board, id));
        }
    });
    app.on(&UI.search_text, "keydown", move |app, event: KeyboardEvent| {
        let step = match event.key().as_str() {
            _ if event.is_composing() => return,
            "Enter" if event.shift_key() => Step::Previous,
            "Enter" | "ArrowDown" => Step::Next,
            "ArrowUp" => Step::Previous,
            _ => return,
        };
        event.prevent_default();
        app.with(|_| state.borrow_mut().step = Some(step));
    });
    Search { app, state }
}

fn open() {
    popup::open(&UI.search);
    UI.search_text.select();
}

/// After a failure, the next search tries again.
async fn load_finder(app: App, state: &'static RefCell<State>) {
    let finder = Instance::start(&app.read(|board| board.relay_url(""))).await;
    app.with(|board| {
        let state = &mut *state.borrow_mut();
        match finder {
            Ok(finder) => {
                state.needle.finder = Some(finder);
                state.ask_afresh(board.now());
            }
            Err(cause) => results::show(&[], &state.needle, &tr!("search-failed", cause)),
        }
    });
}

impl State {
    fn go_to(&mut self, board: &mut Board, id: ObjectId) {
        self.chosen = Some(id);
        results::show_chosen(self.chosen, true);
        self.mark = board.client.object(id).and_then(|object| Mark::new(object, &self.needle));
        if let Some(mark) = &self.mark {
            let camera = mark.camera(board.editor.camera());
            board.run(Command::GlideTo { centre: camera.centre(), zoom: camera.zoom() });
            board.run(Command::Select(vec![id]));
        }
    }

    fn take_step(&mut self, board: &mut Board, step: Step) {
        let (count, at) =
            (self.found.len(), self.found.iter().position(|&id| Some(id) == self.chosen));
        let index = match (step, at) {
            _ if count == 0 => return,
            (Step::Next, at) => at.map_or(0, |at| (at + 1) % count),
            (Step::Previous, at) => (at.unwrap_or(0) + count - 1) % count,
        };
        self.go_to(board, self.found[index]);
    }

    fn ask_afresh(&mut self, at: Millis) {
        (self.ask_at, self.asked, self.is_answered) = (Some(at), None, false);
    }

    fn list(&mut self, client: &Client, answer: &Answer) {
        let is_current = self.was_current == Some(true);
        let mut found: Vec<&Object> = match answer {
            // The relay knows nothing of what is still on its way there.
            Answer::Objects { ids, .. } => ids
                .iter()
                .filter_map(|&id| client.object(id))
                .chain(client.unsaved_work())
                .collect(),
            _ => client.objects_in(Bounds::EVERYWHERE),
        };
        let mut seen = FxHashSet::default();
        let matches = |text: Text| self.needle.find_in(&text.words()).is_some();
        found.retain(|object| object.get().is_some_and(matches) && seen.insert(object.id()));
        found.sort_by_cached_key(|object| {
            object.bounds().map(|bounds| (bounds.top(), bounds.left()))
        });
        let (count, has_more) = (found.len().min(MAX_RESULTS), found.len() > MAX_RESULTS);
        found.truncate(count);
        let summary = match answer {
            Answer::Objects { .. } if !is_current => tr!("search-relay-behind", count),
            Answer::Objects { complete: true, .. } if !has_more => tr!("search-results", count),
            Answer::Objects { .. } => tr!("search-partial", count),
            _ if client.seat().is_some() => tr!("search-unavailable", count),
            _ => tr!("search-offline", count),
        };
        results::show(&found, &self.needle, &summary);
        results::show_chosen(self.chosen, false);
        self.found = found.into_iter().map(Object::id).collect();
        self.is_answered = true;
    }
}

impl Panel for Search {
    fn refresh(&mut self, board: &mut Board) {
        let (state, now) = (&mut *self.state.borrow_mut(), board.now());
        let is_open = !UI.search.hidden();
        let has_opened = !std::mem::replace(&mut state.was_open, is_open) && is_open;
        let client = &board.client;
        let is_current = client.seat().is_some() && client.facts().is_some_and(|it| it.reconciled);
        // An answer that was partial is asked for again when a whole one can be had.
        let has_caught_up = changed(&mut state.was_current, is_current) && is_current;
        if is_open {
            let typed = UI.search_text.value().trim().to_owned();
            if typed != state.needle.typed {
                state.needle.typed = typed;
                (state.chosen, state.mark, state.step) = (None, None, None);
                state.ask_afresh(now + TYPING_PAUSE_MS);
            } else if has_opened || has_caught_up {
                state.ask_afresh(now);
            }
        }

        let is_urgent = state.needle.typed.is_empty() || state.step.is_some() && !state.is_answered;
        if state.asked.is_none() && state.ask_at.take_if(|at| is_urgent || *at <= now).is_some() {
            if state.needle.typed.is_empty() {
                (state.found, state.is_answered) = (Vec::new(), true);
                results::show(&[], &state.needle, "");
            } else if state.needle.finder.is_none() {
                spawn_local(load_finder(self.app, self.state));
            } else {
                state.asked =
                    Some(board.client.ask(Query::Search { text: UI.search_text.value() }));
            }
        }
        if let Some(step) = state.step.take_if(|_| state.is_answered) {
            state.take_step(board, step);
        }
        state.mark.take_if(|mark| !mark.is_wanted(board));
        mark::show(state.mark.as_ref(), board.editor.camera());
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        let state = &mut *self.state.borrow_mut();
        match event {
            Event::Answer { number, answer } if state.asked == Some(*number) => {
                state.asked = None;
                state.list(&board.client, answer);
            }
            // Ink has no words, and there is a great deal of it.
            Event::Changed { id, .. } if state.was_open && state.asked.is_none() => {
                let has_text =
                    board.client.object(*id).is_some_and(|it| it.get::<Text>().is_some());
                if has_text || state.found.contains(id) {
                    state.ask_at.get_or_insert(board.now() + CHANGE_PAUSE_MS);
                }
            }
            _ => {}
        }
    }

    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        let pressed = if key.modifiers.command { is_letter(key, 'f') } else { key.key == "/" };
        if pressed {
            open();
        }
        pressed
    }
}
