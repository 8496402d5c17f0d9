//! The export dialog. The relay makes the file, since it has the parts that this page never loaded.
//!
//! Work that the relay doesn't have is written here instead, so that it can always be got out.

use super::files;
use crate::browser::{self, dom, time};
use crate::page::panels::changed;
use crate::page::{App, Board, Panel, counted};
use crate::render::Fonts;
use drawing::file::{Held, excalidraw};
use protocol::board::{Image, Kind, Object};
use protocol::session::Status;
use protocol::sorting::inserted;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlDialogElement, HtmlInputElement};

/// How long an export waits for this person's last edits to be saved.
const SAVING_WAIT_MS: u32 = 15_000;
const POLL_MS: u32 = 50;

pub struct Export {
    has_stranded_work: Option<bool>,
}

pub fn mount(app: &App) -> Export {
    app.on(&dom::by_id("export"), "open", |app, _: Event| {
        let selected = app.read(|board| !board.editor.selection().is_empty());
        dom::set_shown(&dom::by_id("export-selection"), selected);
        let scope = if selected { "selection" } else { "board" };
        input(&format!("[name=scope][value={scope}]")).set_checked(true);
        dom::set_shown(&dom::by_id("export-problem"), false);
    });
    app.on(&dom::by_id("export-go"), "click", |app, _: Event| spawn_local(export(app.clone())));
    for button in dom::find_all(&dom::body(), ".save-unsaved") {
        app.on(&button, "click", |app, _: Event| spawn_local(save_unsaved_work(app.clone())));
    }
    Export { has_stranded_work: None }
}

fn input(selector: &str) -> HtmlInputElement {
    dom::find(&dom::by_id("export"), selector).unchecked_into()
}

async fn export(app: App) {
    let (button, problem) = (dom::by_id("export-go"), dom::by_id("export-problem"));
    if button.has_attribute("aria-busy") {
        return;
    }
    dom::set_state(&button, "aria-busy", true);
    dom::set_shown(&problem, false);
    let made = make_file(&app).await;
    dom::set_flag(&button, "aria-busy", false);
    match made {
        Ok(notes) => {
            dom::typed::<HtmlDialogElement>("export").close();
            if !notes.is_empty() {
                show_report(
                    "Exported",
                    "Not everything came through as it is on the board.",
                    &notes,
                );
            }
        }
        Err(cause) => {
            dom::set_text(
                &problem,
                &format!("Nothing was exported: {}.", cause.trim_end_matches('.')),
            );
            dom::set_shown(&problem, true);
        }
    }
}

/// Downloads the file, and gives the relay's notes on it.
async fn make_file(app: &App) -> Result<Vec<String>, String> {
    app.with(|Board { editor, client, .. }| editor.finish_typing(client, client.now()));
    for _ in 0..SAVING_WAIT_MS / POLL_MS {
        if app.read(|board| board.client.status() != Status::Saving) {
            break;
        }
        time::sleep(POLL_MS).await;
    }
    if app.read(|board| board.client.unsaved_edits() > 0) {
        return Err("the relay doesn’t have your latest changes. Wait for them to be saved, or \
            choose “Download unsaved changes” in the menu"
            .into());
    }
    let format = input("[name=format]:checked").value();
    let (query, ids) = app.read(|board| request(board, &format));
    let ids =
        browser::blob(ids.as_bytes(), "text/plain").map_err(|error| browser::describe(&error))?;
    let response = app.fetch("POST", &format!("export?{query}"), Some(&ids)).await;
    let response = response.map_err(|failure| failure.message)?;
    let notes = response.header("Quadboard-Notes").unwrap_or_default();
    let notes = js_sys::decode_uri_component(&notes).map(String::from).unwrap_or(notes);
    let file = response.body().map_err(|it| it.message)?;
    browser::download(&file, &format!("{}.{format}", title(app)))
        .map_err(|error| browser::describe(&error))?;
    Ok(notes.lines().map(String::from).collect())
}

/// The query, and the ids of a selection. Ids are URL-safe.
fn request(board: &Board, format: &str) -> (String, String) {
    let (mut query, mut ids) = (format!("format={format}"), Vec::new());
    let is_frame = |id| board.client.object(id).is_some_and(|it| it.get() == Some(Kind::Frame));
    match (input("[name=scope]:checked").value().as_str(), board.editor.selection()) {
        ("view", _) => {
            let view = board.editor.camera().view_bounds();
            query += &format!(
                "&region={},{},{},{}",
                view.left(),
                view.top(),
                view.width(),
                view.height()
            );
        }
        ("selection", &[frame]) if is_frame(frame) => query += &format!("&frame={frame}"),
        ("selection", _) => {
            ids.extend(
                board.editor.copy(&board.client).iter().map(|object| object.id().to_string()),
            );
        }
        _ => {}
    }
    for (option, setting) in [("dark", "&theme=dark"), ("transparent", "&transparent=true")] {
        if input(&format!("[name={option}]")).checked() {
            query += setting;
        }
    }
    (query, ids.join(","))
}

fn title(app: &App) -> String {
    let title = app.read(|board| board.client.facts().map(|facts| facts.title.clone()));
    title.filter(|title| !title.is_empty()).unwrap_or_else(|| "Board".into())
}

/// What is waiting to be sent, and what a relay has refused.
fn stranded_work(board: &Board) -> Vec<Object> {
    let mut objects: Vec<_> = board.client.unsaved_work().cloned().collect();
    let waiting: BTreeSet<_> = inserted(objects.iter().map(Object::id));
    let refused = board.client.refused_work().map(|work| work.0).unwrap_or_default();
    objects.extend(refused.into_iter().filter(|object| !waiting.contains(&object.id())));
    objects
}

async fn save_unsaved_work(app: App) {
    let objects = app.read(stranded_work);
    let shown: FxHashSet<_> =
        objects.iter().filter_map(|it| Some(it.get::<Image>()?.blob)).collect();
    let (mut blobs, mut bytes) = (Vec::new(), Vec::new());
    for id in shown {
        blobs.extend(files::image(&app, id).await);
    }
    let (count, name) = (objects.len() as u64, format!("{} (unsaved changes)", title(&app)));
    let report = excalidraw::write(&Held::new(objects, &blobs), &name, &Fonts, &mut bytes);
    let file = browser::blob(&bytes, "application/json");
    let saved = file.and_then(|file| browser::download(&file, &format!("{name}.excalidraw")));
    let mut notes = report.map(|report| report.notes()).unwrap_or_default();
    notes.extend(
        saved.err().map(|error| format!("The download failed: {}.", browser::describe(&error))),
    );
    let summary = format!(
        "The file holds {}. Import it into any board that you may edit.",
        counted(count, "object")
    );
    show_report("Unsaved changes", &summary, &notes);
}

pub(super) fn show_report(heading: &str, summary: &str, notes: &[String]) {
    dom::set_text(&dom::by_id("report-heading"), heading);
    dom::set_text(&dom::by_id("report-summary"), summary);
    let list = dom::by_id("report-notes");
    dom::clear(&list);
    notes.iter().for_each(|note| dom::set_text(&dom::append(&list, "li", ""), note));
    dom::open_dialog("report");
}

impl Panel for Export {
    fn refresh(&mut self, board: &mut Board) {
        let client = &board.client;
        let is_stuck = client.status() != Status::Saving
            || client.facts().is_some_and(|it| it.trouble.is_some());
        let stranded =
            (is_stuck && client.unsaved_work().next().is_some()) || client.refused_work().is_some();
        if changed(&mut self.has_stranded_work, stranded) {
            for button in dom::find_all(&dom::body(), ".save-unsaved") {
                dom::set_shown(&button, stranded);
            }
        }
    }
}
