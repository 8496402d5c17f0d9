//! What a person can do with work that the relay doesn't have: download it and, if it was refused,
//! send it again or discard it.
//!
//! The file is written here, not by a relay, so that it can always be had.

use crate::app::{App, Board, Panel, changed, media};
use crate::browser::{self, dom, elements, storage};
use crate::device::stored_keys::StoredKeys;
use crate::refusals;
use crate::render::Fonts;
use crate::widgets::report::show_report;
use catalogue::tr;
use client::Status;
use drawing::file::{Blob, Held, excalidraw};
use protocol::board::{BoardId, Image, Object};
use rustc_hash::FxHashSet;
use wasm_bindgen_futures::spawn_local;
use web_sys::Event;

elements! {
    refused: Dialog, refused_advice, refused_cause, refused_choices, refused_close, refused_confirm,
    refused_discard, refused_download, refused_heading, refused_keep, refused_question,
    refused_retry,
}

/// The last field of a download, which names the board that it is from. Excalidraw ignores it.
const BOARD_FIELD: &str = r#","quadboardUnsavedChangesTo":""#;

#[derive(Default)]
pub struct Unsaved {
    /// Whether there is work that can't reach a relay just now.
    is_stranded: Option<bool>,
    /// How many edits are refused, and whether they may be sent.
    refused: Option<(usize, bool)>,
    has_asked_to_persist: bool,
}

pub fn mount(app: App) -> Unsaved {
    UI.look_up();
    for button in dom::find_all(&dom::body(), ".save-unsaved") {
        app.on(&button, "click", |app, _: Event| spawn_local(download(app)));
    }
    dom::on(&UI.refused, "open", |_: Event| ask_to_discard(false));
    dom::on_click(&UI.refused_discard, || ask_to_discard(true));
    dom::on_click(&UI.refused_keep, || ask_to_discard(false));
    app.on_click(&UI.refused_retry, |board| board.client.retry_refused_work());
    app.on_click(&UI.refused_confirm, |board| board.outbox.discard_refused_work(&mut board.client));
    Unsaved::default()
}

/// Keep takes the place of Discard, so a double click loses nothing.
fn ask_to_discard(asking: bool) {
    dom::set_shown(&UI.refused_choices, !asking);
    dom::set_shown(&UI.refused_question, asking);
    let _ = if asking { &UI.refused_keep } else { &UI.refused_close }.focus();
}

fn describe(board: &Board, count: usize, may_send: bool) {
    let Some((objects, cause)) = board.client.refused_work() else {
        return UI.refused.close();
    };
    let advice = match may_send {
        true => tr!("refused-may-send"),
        false => tr!("refused-may-not-send"),
    };
    dom::set_text(&UI.refused_heading, &tr!("refused-count", count));
    dom::set_text(&UI.refused_cause, &refusals::explain(cause));
    dom::set_text(&UI.refused_advice, &advice);
    dom::set_flag(&UI.refused_retry, "disabled", !may_send);
    // Deleting is work too, but leaves nothing to put in a file.
    dom::set_flag(&UI.refused_download, "disabled", objects.is_empty());
}

impl Panel for Unsaved {
    fn refresh(&mut self, board: &mut Board) {
        let client = &board.client;
        let is_stuck = client.status() != Status::Saving
            || client.facts().is_some_and(|facts| facts.trouble.is_some());
        let is_stranded =
            is_stuck && client.unsaved_work().next().is_some() || client.refused_edits() > 0;
        if changed(&mut self.is_stranded, is_stranded) {
            for button in dom::find_all(&dom::body(), ".save-unsaved") {
                dom::set_shown(&button, is_stranded);
            }
            // Firefox asks the person, so this waits until the device holds the only copy of something.
            let holds_only_copy = is_stranded || StoredKeys(board.link.board).is_unsaved();
            if holds_only_copy && !std::mem::replace(&mut self.has_asked_to_persist, true) {
                storage::ask_to_persist();
            }
        }
        let may_send = client.facts().is_some_and(|facts| facts.may_write);
        if changed(&mut self.refused, (client.refused_edits(), may_send)) {
            describe(board, client.refused_edits(), may_send);
        }
    }
}

/// What is waiting to be sent, and what a relay has refused.
fn stranded_work(board: &Board) -> Vec<Object> {
    let mut objects: Vec<_> = board.client.unsaved_work().cloned().collect();
    let waiting: FxHashSet<_> = objects.iter().map(Object::id).collect();
    let refused = board.client.refused_work().map(|work| work.0).unwrap_or_default();
    objects.extend(refused.into_iter().filter(|object| !waiting.contains(&object.id())));
    objects
}

async fn download(app: App) {
    app.with(|Board { editor, client, .. }| editor.save_typing(client, client.now()));
    let (objects, board, title) = app.read(|it| (stranded_work(it), it.link.board, it.file_name()));
    let shown: FxHashSet<_> =
        objects.iter().filter_map(|it| Some(it.get::<Image>()?.blob)).collect();
    let (mut blobs, mut bytes) = (Vec::<Blob>::new(), Vec::new());
    for id in shown {
        blobs.extend(media::image_blob(&app.api(), id).await);
    }
    let (count, name) = (objects.len() as u64, tr!("unsaved-file-name", title));
    let report = excalidraw::write(&Held::new(objects, &blobs), &name, &Fonts, &mut bytes);
    if let Some(end) = bytes.iter().rposition(|&byte| byte == b'}') {
        bytes.truncate(end);
        bytes.extend(format!("{BOARD_FIELD}{board}\"}}").bytes());
    }
    let file = browser::blob(&bytes, "application/json");
    let saved = file.and_then(|file| browser::download(&file, &format!("{name}.excalidraw")));
    let mut notes = report.map(|report| report.notes()).unwrap_or_default();
    notes
        .extend(saved.err().map(|error| tr!("download-failed", cause = browser::describe(&error))));
    let summary = tr!("unsaved-file-summary", count);
    show_report(&tr!("unsaved-changes"), &summary, &notes);
}

/// The board that a file holds unsaved changes to, if it is such a download.
pub fn board_of_download(file: &[u8]) -> Option<BoardId> {
    let end = String::from_utf8_lossy(&file[file.len().saturating_sub(100)..]);
    end.split_once(BOARD_FIELD)?.1.split('"').next()?.parse().ok()
}
