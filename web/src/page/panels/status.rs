//! Says whether the board is loading, saved, saving or offline, and what became of one's work.

use super::changed;
use crate::browser::dom;
use crate::page::{App, Board, Panel, counted, notice, toast_problem};
use crate::render;
use protocol::board::Millis;
use protocol::session::{Client, Event, Status};

/// A state shorter than this changes only `data-state`. Words that flickered with every stroke
/// would distract, and a screen reader would read each one out.
const WORTH_SAYING_MS: Millis = 400;
/// A quick reconnection needs no explanation.
const WORTH_EXPLAINING_MS: Millis = 1200;

#[derive(Default)]
pub struct StatusPanel {
    state: Option<&'static str>,
    since: Millis,
    said: Option<&'static str>,
    note: Option<Option<String>>,
    refused_with: Option<usize>,
}

pub fn mount(app: &App) -> StatusPanel {
    app.on(&dom::window(), "beforeunload", |app, event: web_sys::Event| {
        if app.read(|board| board.client.unsaved_edits() > 0 && board.outbox.failure.is_some()) {
            event.prevent_default();
        }
    });
    StatusPanel::default()
}

impl Panel for StatusPanel {
    fn refresh(&mut self, board: &mut Board) {
        let (state, word) = match board.editor.status(&board.client) {
            Status::Saved if !board.is_loading() => ("saved", "Saved"),
            Status::Saved | Status::Loading => ("loading", "Loading"),
            Status::Saving => ("saving", "Saving"),
            Status::NotSaved => ("offline", "Not saved"),
            Status::Offline => ("offline", "Offline"),
            Status::Refused(refusal) => {
                let unsent = board.client.unsaved_edits();
                if changed(&mut self.refused_with, unsent) {
                    notice::show_refusal(&board.link, &refusal, unsent as u64);
                }
                ("offline", "Offline")
            }
        };
        if changed(&mut self.state, state) {
            dom::set_attribute(&dom::by_id("status"), "data-state", state);
            self.since = board.now();
        }
        let lasted = board.now().abs_diff(self.since);
        let is_news = matches!(state, "saved" | "offline") || self.said == Some("offline");
        if (is_news || lasted >= WORTH_SAYING_MS) && changed(&mut self.said, state) {
            let status = dom::by_id("status");
            dom::set_icon(&status, state);
            dom::set_attribute(&status, "data-says", state);
            dom::set_text(&dom::find(&status, "span"), word);
        }

        let worth_explaining = lasted >= WORTH_EXPLAINING_MS || state != "offline";
        let note = worth_explaining.then(|| explain(board, state)).flatten();
        if changed(&mut self.note, note.clone()) {
            let element = dom::by_id("connection-note");
            dom::set_shown(&element, note.is_some());
            dom::set_text(&dom::find(&element, "span"), &note.unwrap_or_default());
        }
    }

    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        if let Event::Refused(refusal) = event {
            toast_problem(&format!(
                "A change was not saved, and is kept on this device. {refusal}"
            ));
        }
    }
}

/// What is wrong at the relay, and what that means for the board on screen.
fn relay_trouble(client: &Client) -> Option<String> {
    let facts = client.facts()?;
    let is_hatched = || client.status() == Status::Saved && render::gaps(client).next().is_some();
    let effect = match &facts.trouble {
        Some(_) if is_hatched() => Some("The hatched parts of the board may be incomplete."),
        _ if !facts.reconciled => Some("This board may be missing changes."),
        _ => None,
    };
    match (&facts.trouble, effect) {
        (Some(cause), Some(effect)) => Some(format!("{}. {effect}", cause.trim_end_matches('.'))),
        (cause, effect) => cause.clone().or(effect.map(Into::into)),
    }
}

fn explain(board: &Board, state: &str) -> Option<String> {
    let client = &board.client;
    let cause = match state {
        "offline" => client.farewell().map_or("Offline".into(), ToString::to_string),
        "saving" if client.facts()?.trouble.is_some() => relay_trouble(client)?,
        _ => return relay_trouble(client),
    };
    let unsent = client.unsaved_edits() as u64;
    let changes = counted(unsent, "change") + if unsent == 1 { " is" } else { " are" };
    let when = if state == "offline" { "when you reconnect" } else { "as soon as possible" };
    let work = match &board.outbox.failure {
        _ if unsent == 0 && client.may_write() => "You can keep drawing while we reconnect.".into(),
        _ if unsent == 0 => "Trying to reconnect.".into(),
        None => format!("{changes} kept on this device and will be sent {when}."),
        Some(cause) => format!("Keep this tab open: {changes} only here ({cause})."),
    };
    Some(format!("{}. {work}", cause.trim_end_matches('.')))
}
