//! The page's typesetter, which is a module that is fetched when the first formula is written.
//!
//! Nothing waits for it. Words are saved at once, and their formulas get outlines when it arrives.

use crate::app::{App, Board, Panel};
use crate::browser::modules::Instance;
use crate::widgets::toast::toast;
use catalogue::tr;
use drawing::text::formula::{self, Formula, Outlines};
use drawing::text::{Fault, Typesetter};
use modules::latex::Latex;
use protocol::board::Millis;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

const RETRY_MILLIS: Millis = 5000;
const MAX_FAULTS: usize = 256;

#[derive(Default)]
struct State {
    instance: Option<Instance<Latex>>,
    is_wanted: bool,
    /// So that a bad formula isn't tried again at every key.
    faults: FxHashMap<u64, Fault>,
    next_try: Millis,
    has_failed: bool,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

pub struct Module;

impl Typesetter for Module {
    fn typeset(&self, latex: &str, is_display: bool) -> Option<Result<Formula, Fault>> {
        STATE.with_borrow_mut(|state| {
            let key = formula::key(latex, is_display);
            if let Some(fault) = state.faults.get(&key) {
                return Some(Err(fault.clone()));
            }
            state.is_wanted = true;
            let (message, at) = match state.instance.as_ref()?.ask((latex.into(), is_display)) {
                Ok(Ok(bytes)) => match Outlines::read(&bytes).into_values().next() {
                    Some(formula) => return Some(Ok(formula)),
                    None => (tr!("formula-too-large"), 0..latex.len()),
                },
                Ok(Err(fault)) => fault,
                Err(cause) => {
                    // One that has stopped can't be asked again.
                    state.instance = None;
                    (tr!("formula-not-set", cause), 0..latex.len())
                }
            };
            if state.faults.len() >= MAX_FAULTS {
                state.faults.clear();
            }
            Some(Err(state.faults.entry(key).or_insert(Fault { message, at }).clone()))
        })
    }
}

/// Starts the module unless it is running. An error is a clause that says why it isn't.
pub async fn start(relay: &str) -> Result<(), String> {
    if STATE.with_borrow(|state| state.instance.is_none()) {
        let instance = Instance::start(relay).await?;
        STATE.with_borrow_mut(|state| state.instance = Some(instance));
    }
    Ok(())
}

pub struct Loader {
    app: App,
    /// `None` until the editor has been given the typesetter.
    was_running: Option<bool>,
}

pub fn mount(app: App) -> Loader {
    Loader { app, was_running: None }
}

impl Panel for Loader {
    fn refresh(&mut self, board: &mut Board) {
        let (now, app) = (board.now(), self.app);
        let is_running = STATE.with_borrow(|state| state.instance.is_some());
        let was_running = self.was_running.replace(is_running);
        if was_running.is_none() {
            board.editor.set_typesetter(Rc::new(Module));
        } else if is_running && was_running == Some(false) {
            spawn_local(async move {
                app.with(|Board { editor, client, .. }| {
                    editor.outline_formulas(client, client.now())
                });
            });
        }
        if !is_running && STATE.with_borrow(|state| state.is_wanted && now >= state.next_try) {
            STATE.with_borrow_mut(|state| state.next_try = Millis::MAX);
            spawn_local(load(app, board.relay_url("")));
        }
    }
}

async fn load(app: App, relay: String) {
    let failure = start(&relay).await.err();
    let now = app.with(|board| board.now());
    STATE.with_borrow_mut(|state| {
        state.next_try = if failure.is_some() { now + RETRY_MILLIS } else { 0 };
        let had_failed = std::mem::replace(&mut state.has_failed, failure.is_some());
        if let Some(cause) = failure.filter(|_| !had_failed) {
            toast(&tr!("formulas-wait", cause));
        }
    });
}
