//! The export dialog. The relay makes the file, since it has the parts that this page never loaded.
//!
//! An export goes on when the dialog is closed, and then says in a toast if it fails.

use crate::app::{App, Board, Panel};
use crate::browser::http::Transfer;
use crate::browser::{self, dom, elements, leak, time};
use crate::widgets::report::show_report;
use crate::widgets::toast::{toast, toast_problem};
use catalogue::tr;
use drawing::geometry::rect_of;
use drawing::kinds;
use protocol::board::{Millis, Object};
use std::cell::RefCell;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlInputElement};

elements! {
    export: Dialog, export_cancel, export_go, export_problem, export_selection, export_stage,
    export_working,
}

/// A PNG's pixels to each of the window's, and the least to each unit of the board.
const SHARPNESS: f64 = 2.0;
/// Zooming in makes a selection's PNG no larger than this.
const SELECTION_PIXELS: f64 = 4096.0;

#[derive(Clone)]
struct Job {
    transfer: Transfer,
    started: Millis,
}

#[derive(Clone, Copy)]
pub struct Export(&'static RefCell<Option<Job>>);

pub fn mount(app: App) -> Export {
    UI.look_up();
    let export = Export(leak(RefCell::default()));
    app.on(&UI.export, "open", move |app, _: Event| {
        if export.0.borrow().is_some() {
            return;
        }
        let selected = app.read(|board| !board.editor.selection().is_empty());
        dom::set_shown(&UI.export_selection, selected);
        let scope = if selected { "selection" } else { "board" };
        input(&format!("[name=scope][value={scope}]")).set_checked(true);
        dom::set_shown(&UI.export_problem, false);
    });
    dom::on(&UI.export, "close", move |_: Event| {
        if export.0.borrow().as_ref().is_some_and(|job| !job.transfer.is_cancelled()) {
            toast(&tr!("export-continues"));
        }
    });
    app.on(&UI.export_go, "click", move |app, _: Event| {
        spawn_local(export.run(app));
    });
    dom::on_click(&UI.export_cancel, move || {
        export.0.borrow().as_ref().inspect(|job| job.transfer.cancel());
    });
    export
}

fn input(selector: &str) -> HtmlInputElement {
    dom::find(&UI.export, selector).unchecked_into()
}

fn show_working(working: bool) {
    dom::set_shown(&UI.export_working, working);
    for choices in dom::find_all(&UI.export, "fieldset, #export-options input") {
        dom::set_flag(&choices, "disabled", working);
    }
    // It stays in its place, so that a second click can't land on Cancel.
    dom::set_state(&UI.export_go, "aria-busy", working);
}

impl Export {
    async fn run(self, app: App) {
        if self.0.borrow().is_some() {
            return;
        }
        let transfer = Transfer::default();
        self.0.replace(Some(Job { transfer: transfer.clone(), started: time::now() }));
        dom::set_shown(&UI.export_problem, false);
        show_working(true);
        let made = make_file(app, &transfer).await;
        self.0.take();
        show_working(false);
        match made {
            Err(_) if transfer.is_cancelled() => drop(UI.export_go.focus()),
            Err(cause) => {
                let message = tr!("export-failed", cause = cause.trim_end_matches('.'));
                dom::set_message(&UI.export_problem, Some(&message));
                if !UI.export.open() {
                    toast_problem(&message);
                }
            }
            Ok(notes) if notes.is_empty() => UI.export.close(),
            // By now the person may be typing, and a dialog would take their keys.
            Ok(notes) if !UI.export.open() => {
                toast_problem(&format!("{}\n{}", tr!("export-partial"), notes.join("\n")));
            }
            Ok(notes) => {
                UI.export.close();
                show_report(&tr!("exported"), &tr!("export-differs"), &notes);
            }
        }
    }
}

/// Downloads the file, and gives the relay's notes on it.
async fn make_file(app: App, transfer: &Transfer) -> Result<Vec<String>, String> {
    app.with(|Board { editor, client, .. }| editor.finish_typing(client, client.now()));
    let format = input("[name=format]:checked").value();
    let (query, ids) = app.read(|board| request(board, &format));
    if !app.until_saved(transfer).await {
        return Err(tr!("export-unsaved"));
    }
    let ids =
        browser::blob(ids.as_bytes(), "text/plain").map_err(|error| browser::describe(&error))?;
    let request = app.api().board_request("POST", &format!("export?{query}")).with_body(Some(&ids));
    let response = app.api().send(request.repeatable().long_job().watched_by(transfer)).await;
    let response = response.map_err(|failure| failure.message)?;
    let notes = response.header("Quadboard-Notes").unwrap_or_default();
    let notes = js_sys::decode_uri_component(&notes).map(String::from).unwrap_or(notes);
    let file = response.body().map_err(|failure| failure.message)?;
    browser::download(&file, &format!("{}.{format}", app.read(Board::file_name)))
        .map_err(|error| browser::describe(&error))?;
    let mut notes: Vec<_> = notes.lines().map(String::from).collect();
    if app.read(|board| board.client.refused_edits() > 0) {
        notes.push(tr!("export-lacks-refused"));
    }
    Ok(notes)
}

/// The query, and the ids of a selection. Ids are URL-safe.
fn request(board: &Board, format: &str) -> (String, String) {
    let (mut query, mut ids) = (format!("format={format}"), Vec::new());
    let is_frame = |id| board.client.object(id).is_some_and(|it| kinds::of(it).holds_others);
    let scope = input("[name=scope]:checked").value();
    let scale = scale(board, &scope);
    if format == "png" && scale > SHARPNESS {
        query += &format!("&scale={scale}");
    }
    match (scope.as_str(), board.editor.selection()) {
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

/// Enough for a PNG to be as sharp as what is on screen.
fn scale(board: &Board, scope: &str) -> f64 {
    let on_screen = SHARPNESS * board.editor.camera().zoom();
    let scale = match scope {
        "view" => on_screen,
        "selection" => {
            let objects = board.editor.copy(&board.client);
            let area =
                objects.iter().filter_map(Object::bounds).map(rect_of).reduce(|a, b| a.union(b));
            area.map_or(SHARPNESS, |area| on_screen.min(SELECTION_PIXELS / area.size().max_side()))
        }
        _ => SHARPNESS,
    };
    scale.max(SHARPNESS)
}

impl Panel for Export {
    fn refresh(&mut self, board: &mut Board) {
        let Some(Job { transfer, started }) = self.0.borrow().clone() else { return };
        let words = match transfer.share_received() {
            _ if board.client.seat().is_none() => tr!("export-waiting"),
            Some(share) => tr!("export-downloading", percent = (100.0 * share).round() as u32),
            None if board.client.unsaved_edits() > 0 => tr!("export-saving"),
            None => tr!("export-making", seconds = board.now().abs_diff(started) / 1000),
        };
        dom::set_text(&UI.export_stage, &words);
    }
}
