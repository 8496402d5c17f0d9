//! Cut, copy and paste. The clipboard holds Excalidraw's text, so either program pastes the other's.
//!
//! It is reached through events, because plain http has no `navigator.clipboard`.

use super::{files, is_apple};
use crate::browser::dom;
use crate::page::{App, Board, Panel, toast};
use crate::render::Fonts;
use drawing::file::{Blob, excalidraw};
use protocol::board::{BlobId, Image, Object, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ClipboardEvent, Event, HtmlDocument};

/// Past this, a copy leaves pictures out, and they paste only in this tab.
const MAX_IMAGE_BYTES: usize = 64 << 20;
const MAX_IMAGES: usize = 64;

#[derive(Default)]
struct State {
    /// The last copy, and the very objects that its text stands for.
    copied: Option<(String, Vec<Object>)>,
    /// The selection's pictures. A copy can't wait for them, so they are fetched beforehand.
    images: FxHashMap<BlobId, Option<Blob>>,
}

pub struct Clipboard {
    app: App,
    state: Rc<RefCell<State>>,
    selection: Vec<ObjectId>,
}

pub fn mount(app: &App) -> Clipboard {
    let shared = Rc::new(RefCell::new(State::default()));
    for name in ["copy", "cut"] {
        let state = shared.clone();
        app.on(&dom::document(), name, move |app, event: ClipboardEvent| {
            if is_for_the_board(&event)
                && copy(app, &mut state.borrow_mut(), &event)
                && name == "cut"
            {
                app.with(|Board { editor, client, .. }| editor.cut(client, client.now()));
            }
        });
        // Safari offers these only for selected text, unless told that the page has a use for them.
        dom::on(&dom::document(), &format!("before{name}"), |event: Event| {
            if is_for_the_board(&event) {
                event.prevent_default();
            }
        });
        dom::on_click(&format!("menu-{name}"), move || {
            let _ = dom::document().unchecked_into::<HtmlDocument>().exec_command(name);
        });
    }

    let state = shared.clone();
    app.on(&dom::document(), "paste", move |app, event: ClipboardEvent| {
        let Some(data) = event.clipboard_data().filter(|_| is_for_the_board(&event)) else {
            return;
        };
        event.prevent_default();
        match files::listed(data.files()) {
            files if files.is_empty() => {
                paste(app, &state, &data.get_data("text/plain").unwrap_or_default())
            }
            files => spawn_local(files::add(app.clone(), files, None)),
        }
    });
    let state = shared.clone();
    app.on(&dom::by_id("menu-paste"), "click", move |app, _: Event| {
        spawn_local(paste_from_menu(app.clone(), state.clone()));
    });
    Clipboard { app: app.clone(), state: shared, selection: Vec::new() }
}

fn is_for_the_board(event: &Event) -> bool {
    let fields = "textarea, dialog, input:not([type=radio], [type=range], [type=color])";
    dom::closest(event, fields).is_none() && dom::find_all(&dom::body(), "dialog[open]").is_empty()
}

/// Returns whether anything was copied.
fn copy(app: &App, state: &mut State, event: &ClipboardEvent) -> bool {
    let objects = app.read(|board| board.editor.copy(&board.client));
    let Some(data) = event.clipboard_data().filter(|_| !objects.is_empty()) else { return false };
    let blobs: Vec<_> = state.images.values().flatten().cloned().collect();
    let text = excalidraw::clipboard(objects.iter().cloned(), &blobs, &Fonts);
    event.prevent_default();
    let stored = data.set_data("text/plain", &text).is_ok();
    state.copied = Some((text, objects));
    stored
}

fn paste(app: &App, state: &RefCell<State>, text: &str) {
    // Windows hands text back with other line ends.
    let is_own = |copied: &&(String, _)| copied.0.lines().eq(text.lines());
    let own = state.borrow().copied.as_ref().filter(is_own).map(|copied| copied.1.clone());
    let head: String = text.chars().take(200).filter(|c| !c.is_whitespace()).collect();
    if let Some(objects) = own {
        app.with(|Board { editor, client, .. }| editor.paste(client, client.now(), &objects, None));
    } else if head.starts_with(r#"{"type":"excalidraw"#) {
        files::paste_drawing(app, text);
    } else {
        app.with(|Board { editor, client, .. }| {
            editor.paste_text(client, client.now(), text, None)
        });
    }
}

async fn paste_from_menu(app: App, state: Rc<RefCell<State>>) {
    let navigator = dom::window().navigator();
    let mut text = None;
    if dom::has(&navigator, "clipboard") {
        text = JsFuture::from(navigator.clipboard().read_text())
            .await
            .ok()
            .and_then(|it| it.as_string());
    } else if let Some((copied, _)) = &state.borrow().copied {
        text = Some(copied.clone());
    }
    match text.filter(|text| !text.is_empty()) {
        Some(text) => paste(&app, &state, &text),
        None => toast(&format!(
            "Press {} V to paste. The browser won’t let a menu do it.",
            if is_apple() { "⌘" } else { "Ctrl" }
        )),
    }
}

impl Panel for Clipboard {
    fn refresh(&mut self, board: &mut Board) {
        if board.editor.is_busy() || self.selection == board.editor.selection() {
            return;
        }
        self.selection = board.editor.selection().to_vec();
        let objects = board.editor.copy(&board.client);
        let shown: FxHashSet<_> =
            objects.iter().filter_map(|it| Some(it.get::<Image>()?.blob)).collect();
        let images = &mut self.state.borrow_mut().images;
        images.retain(|id, _| shown.contains(id));
        for id in shown.into_iter().take(MAX_IMAGES) {
            images.entry(id).or_insert_with(|| {
                spawn_local(fetch_image(self.app.clone(), self.state.clone(), id));
                None
            });
        }
    }
}

async fn fetch_image(app: App, state: Rc<RefCell<State>>, id: BlobId) {
    let Some(blob) = files::image(&app, id).await else { return };
    let images = &mut state.borrow_mut().images;
    let held: usize = images.values().flatten().map(|blob| blob.bytes.len()).sum();
    if let Some(place) = images.get_mut(&id).filter(|_| held + blob.bytes.len() <= MAX_IMAGE_BYTES)
    {
        *place = Some(blob);
    }
}
