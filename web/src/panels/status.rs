//! Says whether the board is loading, saved, saving or offline, and what became of one's work.

use super::moved::{self, Moved};
use super::notice;
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::refusals;
use crate::render;
use catalogue::tr;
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
    /// What `data-state` holds.
    state: Option<&'static str>,
    /// When it last changed.
    since: Millis,
    /// When the state was last "saved".
    saved_at: Millis,
    /// The state that the words name, which lags behind a brief one.
    said: Option<&'static str>,
    note: Option<Option<Note>>,
    /// The unsent count on the notice page, and whether the device has that work.
    refused_with: Option<(usize, bool)>,
    moved: Moved,
}

pub fn mount(app: App) -> StatusPanel {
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
        let state = match board.editor.status(&board.client) {
            Status::Saved if board.has_unsaved_title || board.files_being_read > 0 => "saving",
            Status::Saved if board.outbox.has_read_device && !board.is_loading() => "saved",
            Status::Saved | Status::Loading => "loading",
            Status::Saving => "saving",
            Status::NotSaved => "unsaved",
            Status::Offline => "offline",
            Status::Refused(refusal) => {
                let unsent = board.client.unsaved_edits() + board.client.refused_edits();
                let is_kept = board.outbox.records.trouble(board.now()).is_none();
                if changed(&mut self.refused_with, (unsent, is_kept)) {
                    notice::show_refusal(&board.link, &refusal, unsent as u64, is_kept);
                }
                "offline"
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
            dom::set_text(&dom::find(&UI.status, "span"), &word_for(state));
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

fn word_for(state: &str) -> String {
    match state {
        "saving" => tr!("status-saving"),
        "saved" => tr!("status-saved"),
        "loading" => tr!("status-loading"),
        "unsaved" => tr!("status-not-saved"),
        _ => tr!("status-offline"),
    }
}

fn explain_refused(board: &Board) -> Option<String> {
    let count = Some(board.client.refused_edits()).filter(|&count| count > 0)?;
    Some(match board.outbox.records.trouble(board.now()) {
        None => tr!("refused-kept", count),
        Some(cause) => tr!("refused-only-here", count, cause),
    })
}

/// What is wrong at the relay, and what that means for the board on screen.
fn relay_trouble(client: &Client) -> Option<String> {
    let facts = client.facts()?;
    let is_hatched = || client.status() == Status::Saved && render::gaps(client).next().is_some();
    let effect = match &facts.trouble {
        Some(_) if is_hatched() => Some(tr!("hatched-incomplete")),
        _ if !facts.reconciled => Some(tr!("board-behind")),
        _ => None,
    };
    match (refusals::explain_trouble(facts), effect) {
        (Some(cause), Some(effect)) => {
            Some(tr!("cause-and-effect", cause = cause.trim_end_matches('.'), effect))
        }
        (cause, effect) => cause.or(effect),
    }
}

fn explain(board: &Board, state: &str) -> Option<String> {
    let client = &board.client;
    let cause = match state {
        "offline" => client.farewell().map_or(tr!("status-offline"), refusals::explain),
        "saving" if client.facts()?.trouble.is_some() => relay_trouble(client)?,
        _ => return relay_trouble(client),
    };
    let (count, is_offline) = (client.unsaved_edits(), state == "offline");
    let mut effect = match board.outbox.records.trouble(board.now()) {
        _ if count == 0 && board.has_unsaved_title => match is_offline {
            true => tr!("title-waits-offline"),
            false => tr!("title-waits"),
        },
        _ if count == 0 && client.may_write() => tr!("keep-drawing"),
        _ if count == 0 => tr!("trying-to-reconnect"),
        None if is_offline => tr!("work-waits-offline", count),
        None => tr!("work-waits", count),
        Some(cause) => tr!("work-only-here", count, cause),
    };
    if is_offline && board.renderer.shows_unloaded() {
        effect = [effect, tr!("hatched-not-loaded")].join(" ");
    }
    Some(tr!("cause-and-effect", cause = cause.trim_end_matches('.'), effect))
}
