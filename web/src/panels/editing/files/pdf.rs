//! The dialog that makes slides of a PDF. The relay reads the file, so this needs a connection.
//!
//! Closing the dialog cancels, and the board is unchanged until the last step, which is one undo.

use crate::app::{App, Board, Panel};
use crate::browser::http::{Failure, Transfer};
use crate::browser::{self, dom, elements, time};
use crate::widgets::dialog;
use crate::widgets::toast::{toast, toast_problem};
use catalogue::tr;
use client::Event;
use drawing::deck::{self, Placed, Surroundings};
use drawing::pages::{MAX_PDF_BYTES, is_pdf};
use editor::Command;
use protocol::board::{Change, Millis, Object};
use protocol::session::{Answer, Cause, Query, Refusal};
use protocol::wire;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, File};

elements! {
    pdf: Dialog, pdf_add, pdf_form, pdf_name, pdf_pages: Input, pdf_password: Input,
    pdf_password_field, pdf_problem, pdf_replace, pdf_replace_advice, pdf_stage, pdf_working,
}

/// A file up to this size is sent as the dialog opens, to learn its pages and whether it is locked.
const LOOKED_AT_BYTES: f64 = 8e6;
const HEAD_BYTES: i32 = 1024;
const POLL_MS: u32 = 10;
/// How long to wait for a connection at the last step, which may take a failover.
const CONNECTION_WAIT_MS: u32 = 15_000;

#[derive(Default)]
struct State {
    /// The first is in the dialog.
    files: VecDeque<File>,
    /// Whatever is being sent or read for that one.
    transfer: Transfer,
    /// When the import itself began, if it has.
    started: Option<Millis>,
    /// By the number of each question. The objects are copied as soon as an answer names them.
    answers: BTreeMap<u32, Option<(Answer, Vec<Object>)>>,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

pub struct PdfDialog;

pub fn mount(app: App) -> PdfDialog {
    UI.look_up();
    app.on(&UI.pdf_form, "submit", |app, event: web_sys::Event| {
        event.prevent_default();
        spawn_local(import(app, false));
    });
    app.on(&UI.pdf_replace, "click", |app, _: web_sys::Event| spawn_local(import(app, true)));
    app.on(&UI.pdf, "close", |app, _: web_sys::Event| {
        UI.pdf_password.set_value("");
        STATE.with_borrow_mut(|state| {
            state.transfer.cancel();
            state.files.pop_front();
        });
        show_first(app);
    });
    PdfDialog
}

/// Whether a file is a PDF, by its start or its name. One that is too large is an error.
pub async fn is_one(file: &File) -> Result<bool, String> {
    let (name, size) = (file.name(), file.size() as usize);
    let head = match file.slice_with_i32_and_i32(0, HEAD_BYTES) {
        Ok(head) => browser::bytes_of(&head).await.unwrap_or_default(),
        Err(_) => Vec::new(),
    };
    let is_one = is_pdf(&head) || name.ends_with(".pdf");
    match is_one && size > MAX_PDF_BYTES {
        true => Err(tr!(
            "file-too-large",
            name,
            mib = size.div_ceil(1 << 20),
            limit = MAX_PDF_BYTES >> 20
        )),
        false => Ok(is_one),
    }
}

/// Asks about this file, after any that came before it.
pub fn offer(app: App, file: File) {
    let is_first = STATE.with_borrow_mut(|state| {
        state.files.push_back(file);
        state.files.len() == 1
    });
    if is_first {
        show_first(app);
    }
}

/// Gives the file that is in the dialog, and cancels what was being done with it.
fn begin(started: Option<Millis>) -> Option<(File, Transfer)> {
    set_working(started);
    dom::set_shown(&UI.pdf_problem, false);
    STATE.with_borrow_mut(|state| {
        std::mem::take(&mut state.transfer).cancel();
        Some((state.files.front()?.clone(), state.transfer.clone()))
    })
}

fn set_working(started: Option<Millis>) {
    STATE.with_borrow_mut(|state| state.started = started);
    dom::set_shown(&UI.pdf_working, started.is_some());
    for button in [&UI.pdf_add, &UI.pdf_replace] {
        dom::set_state(button, "aria-busy", started.is_some());
    }
}

fn show_first(app: App) {
    let Some((file, transfer)) = begin(None) else { return };
    dom::set_text(&UI.pdf_name, &file.name());
    UI.pdf_pages.set_value("");
    for part in [&UI.pdf_password_field, &UI.pdf_replace, &UI.pdf_replace_advice] {
        dom::set_shown(part, false);
    }
    dialog::open(&UI.pdf);
    spawn_local(async move {
        let has_deck = ask(app, Query::Pages).await.is_some_and(|(_, pages)| !pages.is_empty());
        for part in [&UI.pdf_replace, &UI.pdf_replace_advice] {
            dom::set_shown(part, has_deck);
        }
        if file.size() > LOOKED_AT_BYTES {
            return;
        }
        match send(app, &file, "count_only=true", &transfer).await {
            _ if transfer.is_cancelled() => {}
            Ok((count, _)) => {
                dom::set_text(&UI.pdf_name, &tr!("pdf-name-and-pages", name = file.name(), count));
            }
            Err(failure) => show_problem(&failure),
        }
    });
}

fn show_problem(failure: &Failure) {
    let cause = match &failure.refusal {
        Some(Refusal::Denied { code, .. }) => code.as_ref(),
        _ => None,
    };
    dom::set_message(&UI.pdf_problem, Some(&failure.message));
    let field = match cause {
        Some(Cause::PdfNeedsPassword | Cause::PdfWrongPassword) => {
            dom::set_shown(&UI.pdf_password_field, true);
            &UI.pdf_password
        }
        Some(Cause::PdfBadPages { .. } | Cause::PdfTooManyPages { .. }) => &UI.pdf_pages,
        _ => return,
    };
    let _ = field.focus();
    field.select();
}

/// Gives the file's count of pages, and the pages that the relay has stored.
async fn send(
    app: App,
    file: &File,
    query: &str,
    transfer: &Transfer,
) -> Result<(u32, Vec<Change>), Failure> {
    let password = UI.pdf_password.value();
    let path = format!("pdf?{query}&password_bytes={}", password.len());
    let body = Blob::new_with_blob_sequence(&js_sys::Array::of2(&password.into(), file))?;
    let request = app.api().board_request("POST", &path).with_body(Some(&body));
    let response = app.api().send(request.repeatable().long_job().watched_by(transfer)).await?;
    wire::decode(&response.bytes().await?).map_err(|cause| Failure::unanswered(cause.to_string()))
}

/// `None` if no relay answered.
async fn ask(app: App, query: Query) -> Option<(Answer, Vec<Object>)> {
    for _ in 0..CONNECTION_WAIT_MS / POLL_MS {
        if app.read(|board| board.client.seat().is_some()) {
            break;
        }
        time::sleep(POLL_MS).await;
    }
    let number = app.with(|board| {
        let number = board.client.ask(query);
        STATE.with_borrow_mut(|state| state.answers.insert(number, None));
        number
    });
    while STATE.with_borrow(|state| matches!(state.answers.get(&number), Some(None))) {
        time::sleep(POLL_MS).await;
    }
    STATE
        .with_borrow_mut(|state| state.answers.remove(&number))?
        .filter(|it| it.0 != Answer::Unavailable)
}

async fn import(app: App, replaces: bool) {
    if STATE.with_borrow(|state| state.started.is_some()) {
        return;
    }
    let Some((file, transfer)) = begin(Some(time::now())) else { return };
    app.with(|board| board.files_being_read += 1);
    let pages = String::from(js_sys::encode_uri_component(&UI.pdf_pages.value()));
    let placed = match send(app, &file, &format!("pages={pages}"), &transfer).await {
        Ok((_, pages)) => place(app, &pages, replaces).await.map_err(Failure::unanswered),
        Err(failure) => Err(failure),
    };
    if !transfer.is_cancelled() {
        set_working(None);
        match placed {
            Ok(placed) => {
                UI.pdf.close();
                app.with(|board| land(board, placed, &file.name()));
            }
            Err(failure) => show_problem(&failure),
        }
    }
    app.with(|board| board.files_being_read -= 1);
}

async fn place(app: App, new: &[Change], replaces: bool) -> Result<Placed, String> {
    let (
        Some((Answer::Extent { bounds, .. }, _)),
        Some((Answer::Objects { ids, complete }, pages)),
    ) = (ask(app, Query::Extent).await, ask(app, Query::Pages).await)
    else {
        return Err(tr!("pdf-not-listed"));
    };
    let (extent, seed) = app.with(|Board { client, .. }| {
        let unsaved = client.unsaved_work().filter_map(Object::bounds);
        (unsaved.chain(bounds).reduce(|a, b| a.union(b)), client.new_id())
    });
    let frames = match replaces {
        true => ask(app, Query::Frames).await.ok_or_else(|| tr!("pdf-not-listed"))?.1,
        false => Vec::new(),
    };
    let around = Surroundings { extent, pages: &pages, frames: &frames };
    match replaces {
        false => Ok(deck::add(new, &around, seed)),
        true if complete && pages.len() == ids.len() => {
            deck::replace(new, &around, seed).ok_or_else(|| tr!("pdf-no-deck"))
        }
        true => Err(tr!("pdf-too-many-to-replace")),
    }
}

fn land(board: &mut Board, placed: Placed, name: &str) {
    let (Placed { changes, first, added, replaced, blanked, is_unlike }, now) =
        (placed, board.now());
    if changes.iter().any(|it| board.client.is_guarded(it.id())) {
        return toast_problem(&tr!("pdf-deck-locked"));
    }
    if !board.editor.place_deck(&mut board.client, now, changes) {
        return toast_problem(&tr!("drawing-not-placed", name));
    }
    if board.client.facts().is_some_and(|it| it.title.is_empty() && it.may_retitle()) {
        board.client.retitle(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    }
    // Whoever corrects a deck is usually looking at the slide that was wrong.
    if let Some(first) = first.filter(|_| replaced == 0) {
        let camera = board.editor.camera().fitted(first, 1.0);
        board.run(Command::JumpTo { centre: camera.centre(), zoom: camera.zoom() });
    }
    let sentences = [
        (replaced > 0).then(|| tr!("pdf-replaced", count = replaced)),
        (added > 0).then(|| tr!("pdf-added", count = added, name)),
        (blanked > 0).then(|| tr!("pdf-blanked", count = blanked)),
        is_unlike.then(|| tr!("pdf-unlike")),
    ];
    toast(&Vec::from_iter(sentences.into_iter().flatten()).join(" "));
}

impl Panel for PdfDialog {
    fn refresh(&mut self, board: &mut Board) {
        let progress = STATE.with_borrow(|it| Some((it.started?, it.transfer.share_sent())));
        let Some((started, share)) = progress else { return };
        let words = match share {
            _ if board.client.seat().is_none() => tr!("pdf-waiting"),
            ..1.0 => tr!("pdf-sending", percent = (100.0 * share) as u32),
            _ => tr!("pdf-reading", seconds = board.now().abs_diff(started) / 1000),
        };
        dom::set_text(&UI.pdf_stage, &words);
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        let Event::Answer { number, answer } = event else { return };
        STATE.with_borrow_mut(|state| {
            if let Some(awaited) = state.answers.get_mut(number) {
                let ids = if let Answer::Objects { ids, .. } = answer { &ids[..] } else { &[] };
                let objects = ids.iter().filter_map(|&id| board.client.object(id).cloned());
                *awaited = Some((answer.clone(), objects.collect()));
            }
        });
    }
}
