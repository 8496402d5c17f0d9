//! Says whether the board is loading, saved, saving or offline, and what became of one's work.

use super::moved::{self, Moved};
use super::{notice, unsaved};
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::render;
use crate::words::counted;
use client::{Client, Status};
use protocol::board::Millis;

elements! { board_page, connection_note, status }

/// A state shorter than this changes only `data-state`. Words that flickered with every stroke
/// would distract, and a screen reader would read each one out.
const WORTH_SAYING_MS: Millis = 400;
/// A quick reconnection needs no explanation.
const WORTH_EXPLAINING_MS: Millis = 1200;

/// Pixels between the note and what is below it.
const NOTE_GAP: i32 = 8;

/// The words under the top bar, and the name of the controls beside them.
#[derive(Clone, PartialEq)]
struct Note(String, &'static str);

pub struct StatusPanel {
    state: Option<&'static str>,
    since: Millis,
    saved_at: Millis,
    said: Option<&'static str>,
    note: Option<Option<Note>>,
    refused_with: Option<(usize, bool)>,
    moved: Moved,
}

pub fn mount(app: &App) -> StatusPanel {
    UI.look_up();

    dom::on(&dom::window(), "resize", |_: web_sys::Event| make_room_for_note());
    app.on(&dom::window(), "beforeunload", |app, event: web_sys::Event| {
        app.with(|Board { editor, client, .. }| editor.save_typing(client, client.now()));
        if app.read(has_work_only_in_memory) {
            event.prevent_default();
            // Before version 119, Chrome asks only if this is set.
            let _ = js_sys::Reflect::set(&event, &"returnValue".into(), &true.into());
        }
    });
    let moved = moved::mount(app);
    StatusPanel {
        state: None,
        since: 0,
        saved_at: 0,
        said: None,
        note: None,
        refused_with: None,
        moved,
    }
}

fn has_work_only_in_memory(board: &Board) -> bool {
    board.outbox.records.any_only_in_memory()
        || board.has_unsaved_title
        || board.files_being_read > 0
}

fn make_room_for_note() {
    let height = UI.connection_note.offset_height();
    let room = if height > 0 { height + NOTE_GAP } else { 0 };
    dom::set_style(&UI.board_page, "--note-height", &format!("{room}px"));
}

impl Panel for StatusPanel {
    fn refresh(&mut self, board: &mut Board) {
        let (state, word) = match board.editor.status(&board.client) {
            Status::Saved if board.has_unsaved_title || board.files_being_read > 0 => {
                ("saving", "Saving")
            }
            Status::Saved if board.outbox.has_read_device && !board.is_loading() => {
                ("saved", "Saved")
            }
            Status::Saved | Status::Loading => ("loading", "Loading"),
            Status::Saving => ("saving", "Saving"),
            Status::NotSaved => ("unsaved", "Not saved"),
            Status::Offline => ("offline", "Offline"),
            Status::Refused(refusal) => {
                let unsent = board.client.unsaved_edits() + board.client.refused_edits();
                let is_kept = board.outbox.records.trouble(board.now()).is_none();
                if changed(&mut self.refused_with, (unsent, is_kept)) {
                    notice::show_refusal(&board.link, &refusal, unsent as u64, is_kept);
                }
                ("offline", "Offline")
            }
        };
        if changed(&mut self.state, state) {
            dom::set_attribute(&UI.status, "data-state", state);
            self.since = board.now();
        }
        let lasted = board.now().abs_diff(self.since);
        let is_bad = |state| matches!(state, "offline" | "unsaved");
        let is_news = state == "saved" || is_bad(state) || self.said.is_some_and(is_bad);
        if state == "saved" {
            self.saved_at = board.now();
        }
        // Short states that follow one another must not leave "Saved" standing.
        let is_overdue =
            self.said == Some("saved") && board.now().abs_diff(self.saved_at) >= WORTH_SAYING_MS;
        if (is_news || is_overdue || lasted >= WORTH_SAYING_MS) && changed(&mut self.said, state) {
            dom::set_icon(&UI.status, if state == "unsaved" { "warning" } else { state });
            dom::set_attribute(&UI.status, "data-says", state);
            dom::set_text(&dom::find(&UI.status, "span"), word);
        }

        let moved = self.moved.refresh(board).map(|words| Note(words, "moved"));
        let worth_explaining = lasted >= WORTH_EXPLAINING_MS || state != "offline";
        let trouble = worth_explaining.then(|| explain(board, state)).flatten();
        let trouble = trouble.map(|words| Note(words, "none"));
        let refused = explain_refused(board).map(|words| Note(words, "refused"));
        let note = if state == "offline" { trouble.or(refused) } else { refused.or(trouble) };
        let note = note.or(moved);
        if changed(&mut self.note, note.clone()) {
            dom::set_shown(&UI.connection_note, note.is_some());
            let Note(words, controls) = note.unwrap_or(Note(String::new(), "none"));
            dom::set_text(&dom::find(&UI.connection_note, "span"), &words);
            dom::set_attribute(&UI.connection_note, "data-controls", controls);
            dom::set_icon(
                &UI.connection_note,
                if controls == "none" { "offline" } else { "warning" },
            );
            make_room_for_note();
        }
    }
}

fn explain_refused(board: &Board) -> Option<String> {
    let count = Some(board.client.refused_edits()).filter(|&count| count > 0)?;
    let place = match board.outbox.records.trouble(board.now()) {
        None => "Your work is kept on this device.".into(),
        Some(cause) => format!("Keep this tab open: your work is only here ({cause})."),
    };
    Some(format!("{}. {place}", unsaved::headline(count)))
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
    let work = match board.outbox.records.trouble(board.now()) {
        _ if unsent == 0 && board.has_unsaved_title => {
            format!("Keep this tab open: the new title will be sent {when}.")
        }
        _ if unsent == 0 && client.may_write() => "You can keep drawing while we reconnect.".into(),
        _ if unsent == 0 => "Trying to reconnect.".into(),
        None => format!("{changes} kept on this device and will be sent {when}."),
        Some(cause) => format!("Keep this tab open: {changes} only here ({cause})."),
    };
    let is_hatched = state == "offline" && board.renderer.shows_unloaded();
    let hatching = if is_hatched { " The hatched parts aren’t loaded." } else { "" };
    Some(format!("{}. {work}{hatching}", cause.trim_end_matches('.')))
}
