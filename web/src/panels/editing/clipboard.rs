//! Cut, copy and paste. The clipboard holds Excalidraw's text, so either program pastes the other's.
//!
//! It is reached through events, because plain http has no `navigator.clipboard`.

use super::files::{self, Prefer, Reader};
use super::{documents, format_bar};
use crate::app::{App, Board, Panel, media};
use crate::browser::{dom, elements, leak};
use crate::render::Fonts;
use crate::widgets::toast::{toast, toast_problem};
use crate::widgets::{dialog, focus};
use catalogue::tr;
use drawing::file::{Blob, excalidraw};
use drawing::pages::{PageId, as_picture};
use editor::Request;
use kurbo::Point;
use modules::document::Written;
use protocol::board::{BlobId, Change, Image, Object, ObjectId, Text, markup};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ClipboardEvent, DataTransfer, Event, HtmlDocument};

elements! {
    menu_copy, menu_cut, menu_paste, paste_add, paste_dialog: Dialog, paste_field: TextArea,
    selection_menu,
}

/// Past this, a copy leaves pictures out, and they paste only in this tab.
const MAX_IMAGE_BYTES: usize = 64 << 20;
const MAX_IMAGES: usize = 64;

#[derive(Default)]
struct State {
    /// The last copy, and the very objects that its text stands for.
    copied: Option<(String, Vec<Object>)>,
    /// Whether that is surely still on the clipboard: nothing else has had the focus, or been copied.
    is_fresh: bool,
    /// Where a right click or a long press opened the menu, which is where its Paste goes.
    menu_at: Option<Point>,
    /// The selection's pictures. A copy can't wait for them, so they are fetched beforehand.
    images: FxHashMap<BlobId, Option<Blob>>,
}

pub struct Clipboard {
    app: App,
    state: &'static RefCell<State>,
    selection: Vec<ObjectId>,
}

pub fn mount(app: App) -> Clipboard {
    UI.look_up();
    let state = leak(RefCell::new(State::default()));
    for (name, button) in [("copy", &UI.menu_copy), ("cut", &UI.menu_cut)] {
        app.on(&dom::document(), name, move |app, event: ClipboardEvent| {
            state.borrow_mut().is_fresh = false;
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
        dom::on_click(button, move || {
            let _ = dom::document().unchecked_into::<HtmlDocument>().exec_command(name);
        });
    }
    dom::on(&dom::window(), "blur", move |_: Event| state.borrow_mut().is_fresh = false);
    app.on(&dom::document(), "paste", move |app, event: ClipboardEvent| {
        let Some(data) = event.clipboard_data() else { return };
        if dom::closest(&event, "#paste-dialog").is_some() {
            let at = close_dialog(state);
            paste_data(app, state, &data, at);
        } else if is_for_the_board(&event) {
            paste_data(app, state, &data, None);
        } else if let Some(html) = formatted(&data).filter(|_| is_for_markup(&event)) {
            spawn_local(type_html(app, html, data.get_data("text/plain").unwrap_or_default()));
        } else if !paste_words(app, state, data.get_data("text/plain").unwrap_or_default()) {
            return;
        }
        event.prevent_default();
    });
    // An Android keyboard's clipboard types its text, and sends no paste event.
    app.on(&UI.paste_add, "click", move |app, _: Event| {
        let at = close_dialog(state);
        paste(app, state, &UI.paste_field.value(), at);
    });
    app.on(&UI.menu_paste, "click", move |app, _: Event| {
        spawn_local(paste_from_menu(app, state));
    });
    dom::on_click(&UI.selection_menu, move || state.borrow_mut().menu_at = None);
    Clipboard { app, state, selection: Vec::new() }
}

fn is_for_the_board(event: &Event) -> bool {
    let fields = "textarea, dialog, input:not([type=radio], [type=range], [type=color])";
    dom::closest(event, fields).is_none() && dialog::all_open().is_empty()
}

fn is_for_markup(event: &Event) -> bool {
    dom::closest(event, "#text-field").is_some() && format_bar::is_formatting()
}

/// The clipboard's HTML, if that says more than its plain text.
fn formatted(data: &DataTransfer) -> Option<String> {
    let (html, text) = (data.get_data("text/html").ok()?, data.get_data("text/plain").ok()?);
    // A copied address may come as a link, but is wanted as itself.
    let is_address = markup::is_address(&text) && !text.trim().contains(char::is_whitespace);
    (!is_address && !is_drawing(&text) && documents::has_structure(&html, &text)).then_some(html)
}

/// Types pasted HTML as marks. If the field has closed meanwhile, the words go on the board.
async fn type_html(app: App, html: String, text: String) {
    let relay = app.read(|board| board.relay_url(""));
    let open = || app.read(|board| Some(board.editor.text_field(&board.client)?.id));
    let pasted_in = open();
    let read = documents::read(&relay, &tr!("the-clipboard"), Written::Html(html)).await;
    let source = read.map_or(text, |document| documents::source(&document));
    if format_bar::is_formatting() && open() == pasted_in {
        focus::to_board();
        let document = dom::document().unchecked_into::<HtmlDocument>();
        let _ = document.exec_command_with_show_ui_and_value("insertText", false, &source);
    } else {
        app.with(|Board { editor, client, .. }| {
            editor.paste_text(client, client.now(), &source, None)
        });
    }
}

/// Returns whether anything was copied.
fn copy(app: App, state: &mut State, event: &ClipboardEvent) -> bool {
    let objects = app.read(|board| board.editor.copy(&board.client));
    let Some(data) = event.clipboard_data().filter(|_| !objects.is_empty()) else { return false };
    let blobs: Vec<_> = state.images.values().flatten().cloned().collect();
    // A table by itself is more use to a spreadsheet, and another tab makes a table of that too.
    let text = drawing::table::pasted::text_of(&objects)
        .unwrap_or_else(|| excalidraw::clipboard(objects.iter().cloned(), &blobs, &Fonts));
    event.prevent_default();
    let stored = data.set_data("text/plain", &text).is_ok();
    (state.copied, state.is_fresh) = (Some((text, objects)), true);
    stored
}

fn is_drawing(text: &str) -> bool {
    let head: String = text.chars().take(200).filter(|c| !c.is_whitespace()).collect();
    head.starts_with(r#"{"type":"excalidraw"#)
}

/// The objects that this tab copied, if this is their text.
fn own_copy(state: &RefCell<State>, text: &str) -> Option<Vec<Object>> {
    // Windows hands text back with other line ends.
    let is_own = |copied: &&(String, _)| copied.0.lines().eq(text.lines());
    state.borrow().copied.as_ref().filter(is_own).map(|copied| copied.1.clone())
}

/// Types the words of copied objects into the focused field. Returns whether the text was objects.
fn paste_words(app: App, state: &RefCell<State>, text: String) -> bool {
    if let Some(objects) = own_copy(state, &text) {
        type_words(objects);
    } else if is_drawing(&text) {
        let field = dom::document().active_element();
        spawn_local(async move {
            match app.read(Reader::on).read(&tr!("the-clipboard"), text.into()).await {
                Ok(_) if dom::document().active_element() != field => {}
                Ok(drawing) => type_words(drawing.changes.iter().map(Change::preview).collect()),
                Err(problem) => toast_problem(&problem),
            }
        });
    } else {
        return false;
    }
    true
}

fn type_words(mut objects: Vec<Object>) {
    objects
        .sort_by_cached_key(|object| object.bounds().map(|bounds| (bounds.top(), bounds.left())));
    let typed = if format_bar::is_formatting() { Text::source } else { Text::words };
    let texts = objects.iter().filter_map(|object| Some(typed(&object.get()?)));
    let words = texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
    if words.is_empty() {
        toast(&tr!("paste-has-no-words"));
    } else {
        // Unlike setting the value, this can be undone in the field.
        let document = dom::document().unchecked_into::<HtmlDocument>();
        let _ = document.exec_command_with_show_ui_and_value("insertText", false, &words);
    }
}

/// A spreadsheet gives its cells as text and as a picture. A copied picture or file may come with
/// text too, but that is only its address or its name.
fn paste_data(app: App, state: &RefCell<State>, data: &DataTransfer, at: Option<Point>) {
    let (files, text) =
        (files::listed(data.files()), data.get_data("text/plain").unwrap_or_default());
    let names_a_file = |line: &str| {
        let is_address =
            ["http://", "https://", "file:", "data:", "blob:"].iter().any(|s| line.starts_with(s));
        line.is_empty() || is_address || files.iter().any(|file| line.ends_with(&file.name()))
    };
    let has_cells = data.get_data("text/html").is_ok_and(|html| html.contains("<table"));
    let has_words =
        !text.lines().map(str::trim).all(names_a_file) || has_cells && !text.trim().is_empty();
    if files.iter().all(|file| has_words && file.type_().starts_with("image/")) {
        match formatted(data) {
            Some(html) => spawn_local(files::paste_html(app, html, text, at)),
            None => paste(app, state, &text, at),
        }
    } else {
        spawn_local(files::add(app, files, at, Prefer::Drawing));
    }
}

fn paste(app: App, state: &RefCell<State>, text: &str, at: Option<Point>) {
    if let Some(objects) = own_copy(state, text) {
        app.with(|Board { editor, client, .. }| editor.paste(client, client.now(), &objects, at));
    } else if is_drawing(text) {
        spawn_local(files::paste_drawing(app, text.into(), at));
    } else {
        app.with(|Board { editor, client, .. }| editor.paste_text(client, client.now(), text, at));
    }
}

/// Where a page may not read the clipboard, it asks for a paste into a field, which a phone can do.
async fn paste_from_menu(app: App, state: &'static RefCell<State>) {
    let centre = app.read(|board| board.editor.camera().screen_centre());
    let at = Some(*state.borrow_mut().menu_at.get_or_insert(centre));
    let navigator = dom::window().navigator();
    let mut text = None;
    if dom::has(&navigator, "clipboard") && dom::has(&navigator.clipboard(), "readText") {
        let read = JsFuture::from(navigator.clipboard().read_text()).await;
        text = read.ok().and_then(|text| text.as_string());
    }
    let text = text.or_else(|| {
        let state = state.borrow();
        state.copied.as_ref().filter(|_| state.is_fresh).map(|copied| copied.0.clone())
    });
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        return paste(app, state, &text, at);
    }
    UI.paste_field.set_value("");
    dialog::open(&UI.paste_dialog);
}

/// Gives the place that it asked for.
fn close_dialog(state: &RefCell<State>) -> Option<Point> {
    UI.paste_dialog.close();
    state.borrow().menu_at
}

impl Panel for Clipboard {
    fn handle_request(&mut self, _: &mut Board, request: &Request) {
        if let Request::ContextMenu(at) = request {
            self.state.borrow_mut().menu_at = Some(*at);
        }
    }

    fn refresh(&mut self, board: &mut Board) {
        if board.editor.is_busy() || self.selection == board.editor.selection() {
            return;
        }
        self.selection = board.editor.selection().to_vec();
        let objects = board.editor.copy(&board.client);
        let picture =
            |it: &Object| Some((as_picture(it).get::<Image>()?.blob, PageId::shown_by(it)));
        let shown: FxHashMap<_, _> = objects.iter().filter_map(picture).collect();
        let images = &mut self.state.borrow_mut().images;
        images.retain(|id, _| shown.contains_key(id));
        for (id, page) in shown.into_iter().take(MAX_IMAGES) {
            images.entry(id).or_insert_with(|| {
                spawn_local(fetch_image(self.app, self.state, id, page));
                None
            });
        }
    }
}

async fn fetch_image(app: App, state: &'static RefCell<State>, id: BlobId, page: Option<PageId>) {
    let blob = match page {
        Some(page) => media::page_blob(&app.api(), page).await,
        None => media::image_blob(&app.api(), id).await,
    };
    let Some(blob) = blob else { return };
    let images = &mut state.borrow_mut().images;
    let held: usize = images.values().flatten().map(|blob| blob.bytes.len()).sum();
    if let Some(place) = images.get_mut(&id).filter(|_| held + blob.bytes.len() <= MAX_IMAGE_BYTES)
    {
        *place = Some(blob);
    }
}
