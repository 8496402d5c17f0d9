//! Pictures and drawings that come in by paste, drop or picker. A file is known by its content.

pub mod pdf;
mod pictures;

use super::documents;
use crate::app::{App, Board};
use crate::browser::location::home_url;
use crate::browser::modules::Instance;
use crate::browser::{self, dom, elements, time};
use crate::panels::unsaved::board_of_download;
use crate::widgets::focus;
use crate::widgets::report::show_report;
use crate::widgets::toast::{toast, toast_problem};
use catalogue::tr;
use drawing::file::{self, MAX_IMAGE_BYTES, excalidraw, media_type};
use editor::Landing;
use kurbo::Point;
use modules::document::Written;
use modules::import::{self, Drawing, Import, Report};
use pictures::Picture;
use protocol::board::{BoardId, Millis};
use protocol::session::Role;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DragEvent, Event, File, FileList};

elements! { board_page, drawing_picker: Input, image_picker: Input, menu_import }

const MAX_FILES: usize = 100;
/// How long files for a new board wait for it to load.
const LOADING_MS: u32 = 5000;
const POLL_MS: u32 = 50;

/// What to make of a picture that has a drawing inside it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prefer {
    Drawing,
    Picture,
}

enum Content {
    Picture(Picture),
    /// The relay reads it, once the person has chosen its pages.
    Pdf,
    /// With the board that it holds unsaved changes to, if it does.
    Drawing(Drawing, Option<BoardId>),
}

pub fn mount(app: App) {
    UI.look_up();
    dom::on_click(&UI.menu_import, || UI.drawing_picker.click());
    for (picker, prefer) in
        [(&UI.image_picker, Prefer::Picture), (&UI.drawing_picker, Prefer::Drawing)]
    {
        app.on(picker, "change", move |app, _: Event| {
            let centre = app.read(|board| board.editor.camera().screen_centre());
            spawn_local(add(app, listed(picker.files()), Some(centre), prefer));
            // Or choosing the same file again would be no change.
            picker.set_value("");
            focus::to_board();
        });
    }
    dom::on(&UI.board_page, "dragover", |event: Event| event.prevent_default());
    app.on(&UI.board_page, "drop", |app, event: DragEvent| {
        let Some(data) = event.data_transfer() else { return };
        let (files, at) = (listed(data.files()), Some(dom::client_point(&event)));
        if !files.is_empty() {
            spawn_local(add(app, files, at, Prefer::Drawing));
        } else if dom::closest(&event, "#surface").is_some() {
            let text = data.get_data("text/plain").unwrap_or_default();
            app.with(|Board { editor, client, .. }| {
                editor.paste_text(client, client.now(), &text, at)
            });
        } else {
            return;
        }
        event.prevent_default();
    });
}

pub fn listed(files: Option<FileList>) -> Vec<File> {
    files.map_or(Vec::new(), |files| {
        (0..files.length()).filter_map(|index| files.get(index)).collect()
    })
}

fn check_count(files: &[File]) -> Result<(), String> {
    match files.len() {
        ..=MAX_FILES => Ok(()),
        count => Err(tr!("too-many-files", count, most = MAX_FILES)),
    }
}

/// Says why not, unless at least one of these files could be added to a board.
pub async fn check_any(files: &[File]) -> Result<(), String> {
    check_count(files)?;
    let mut problems = Vec::new();
    for file in files {
        match read(file, &Reader::at_home(), Prefer::Drawing).await {
            Ok(_) => return Ok(()),
            Err(problem) => problems.push(problem),
        }
    }
    Err(problems.join(" "))
}

/// Adds files to a board that has only just been opened.
pub async fn add_when_ready(app: App, files: Vec<File>) {
    app.with(|board| board.files_being_read += 1);
    for _ in 0..LOADING_MS / POLL_MS {
        if app.read(|board| board.client.facts().is_some() && !board.is_loading()) {
            break;
        }
        time::sleep(POLL_MS).await;
    }
    let centre = app.read(|board| board.editor.camera().screen_centre());
    add(app, files, Some(centre), Prefer::Drawing).await;
    app.with(|board| board.files_being_read -= 1);
}

/// Adds each file at a point of the window, or else at the pointer, or says why not.
pub(super) async fn add(app: App, files: Vec<File>, at: Option<Point>, prefer: Prefer) {
    if !may_add(app) {
        return;
    }
    if let Err(problem) = check_count(&files) {
        return toast_problem(&problem);
    }
    app.with(|board| board.files_being_read += 1);
    let (mut images, mut drawings, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for file in &files {
        let (board, reader) = app.read(|it| (it.link.board, Reader::on(it)));
        let added = read(file, &reader, prefer).await.and_then(|content| match content {
            Content::Picture(Picture { bytes, size }) => {
                let kind = media_type(&bytes).unwrap_or_default();
                images.push((app.with(|board| board.add_image(&bytes, kind)), size));
                Ok(())
            }
            Content::Pdf => {
                pdf::offer(app, file.clone());
                Ok(())
            }
            Content::Drawing(drawing, from) => {
                let landing =
                    if from == Some(board) { Landing::InPlace } else { Landing::Clear(at) };
                drawings.push((file.name(), import(app, &file.name(), drawing, landing)?));
                Ok(())
            }
        });
        problems.extend(added.err().map(|problem| tr!("file-not-added", problem)));
    }
    app.with(|Board { editor, client, files_being_read, .. }| {
        *files_being_read -= 1;
        if !images.is_empty() {
            editor.add_images(client, client.now(), &images, at);
        }
    });
    tell(files.len(), &drawings, problems);
}

/// Says once what became of all the files, so that no message takes another's place.
fn tell(count: usize, drawings: &[(String, Report)], mut problems: Vec<String>) {
    let added = count - problems.len();
    let noted = drawings
        .iter()
        .flat_map(|(name, report)| report.notes.iter().map(move |note| format!("{name}: {note}")));
    match (count, drawings) {
        (1, []) => problems.iter().for_each(|problem| toast_problem(problem)),
        (1, [(name, report)]) if report.notes.is_empty() => {
            toast(&tr!("imported-from", contents = report.contents, name));
        }
        (1, [(name, report)]) => report_on(&tr!("imported-file", name), report),
        _ => {
            problems.extend(noted);
            if !problems.is_empty() {
                let heading = tr!("files-added", added, count);
                show_report(&heading, &tr!("import-differs"), &problems);
            } else if !drawings.is_empty() {
                toast(&tr!("imported-files", count));
            }
        }
    }
}

fn report_on(heading: &str, report: &Report) {
    show_report(heading, &tr!("imported-contents", contents = report.contents), &report.notes);
}

fn may_add(app: App) -> bool {
    let may_write = app.read(|board| board.client.may_write());
    if !may_write {
        let role = app.read(|it| it.client.facts().filter(|it| !it.may_write).map(|it| it.role));
        toast(&match role {
            Some(Role::View) => tr!("may-only-view"),
            Some(Role::Edit | Role::Owner) => tr!("may-not-write-now"),
            None => tr!("refusal-read-only"),
        });
    }
    may_write
}

async fn read(file: &File, reader: &Reader, prefer: Prefer) -> Result<Content, String> {
    if pdf::is_one(file).await? {
        return Ok(Content::Pdf);
    }
    let (name, size) = (file.name(), file.size() as usize);
    let mib = size.div_ceil(1 << 20);
    if size > excalidraw::MAX_BYTES {
        return Err(tr!("file-too-large", name, mib, limit = excalidraw::MAX_BYTES >> 20));
    }
    let unreadable = |error| tr!("file-unreadable", name, cause = browser::describe(&error));
    let bytes = browser::bytes_of(file).await.map_err(unreadable)?;
    if file::document::is_markdown(&name, &bytes) {
        let document =
            documents::read(&reader.relay, &name, Written::Markdown(bytes.into())).await?;
        return Ok(Content::Drawing(
            documents::lay_out(&reader.relay, &document, reader.now).await,
            None,
        ));
    }
    // A drawing may well have an SVG picture, or the word for one, near its start.
    let is_drawing = name.ends_with(".quadboard")
        || file::delimited::is_named(&name)
        || bytes.iter().take(8).any(|&byte| byte == b'{') && !file.type_().starts_with("image/")
        || prefer == Prefer::Drawing && file::holds_drawing(&bytes);
    if let Some(kind) = pictures::kind_of(&bytes, &file.type_()).filter(|_| !is_drawing) {
        if size > MAX_IMAGE_BYTES {
            return Err(tr!("picture-over-limit", name, mib, limit = MAX_IMAGE_BYTES >> 20));
        }
        return Ok(Content::Picture(pictures::prepare(&name, bytes, &kind).await?));
    }
    let from = board_of_download(&bytes);
    let mut drawing = reader.read(&name, bytes).await?;
    // "Notes (unsaved changes)" is no title for a board.
    drawing.title.take_if(|_| from.is_some());
    Ok(Content::Drawing(drawing, from))
}

/// What reading a drawing needs to know of the place that it is for.
pub(super) struct Reader {
    relay: String,
    now: Millis,
}

impl Reader {
    pub fn on(board: &Board) -> Self {
        Self { relay: board.relay_url(""), now: board.client.board_time() }
    }

    fn at_home() -> Self {
        Self { relay: home_url(), now: time::now() }
    }

    pub async fn read(&self, name: &str, bytes: Vec<u8>) -> Result<Drawing, String> {
        let file =
            import::File { name: name.into(), bytes, seed: browser::random(), now: self.now };
        let answer = Instance::<Import>::start(&self.relay).await.and_then(|it| it.ask(file));
        answer.map_err(|cause| tr!("file-unreadable", name, cause))?
    }
}

/// Adds Excalidraw's clipboard text at a point of the window, or else at the pointer.
pub(super) async fn paste_drawing(app: App, text: String, at: Option<Point>) {
    if !may_add(app) {
        return;
    }
    let (name, landing) = (tr!("the-clipboard"), at.map_or(Landing::Pointer, Landing::At));
    app.with(|board| board.files_being_read += 1);
    let drawing = app.read(Reader::on).read(&name, text.into()).await;
    match drawing.and_then(|drawing| import(app, &name, drawing, landing)) {
        Ok(report) if report.notes.is_empty() => {}
        Ok(report) => report_on(&tr!("imported-clipboard"), &report),
        Err(problem) => toast_problem(&tr!("file-not-added", problem)),
    }
    app.with(|board| board.files_being_read -= 1);
}

/// Adds pasted HTML as formatted text or, if that can't be read, the plain text that came with it.
pub(super) async fn paste_html(app: App, html: String, text: String, at: Option<Point>) {
    if !may_add(app) {
        return;
    }
    let (name, landing) = (tr!("the-clipboard"), at.map_or(Landing::Pointer, Landing::At));
    let Reader { relay, now } = app.read(Reader::on);
    app.with(|board| board.files_being_read += 1);
    match documents::read(&relay, &name, Written::Html(html)).await {
        // One text takes the current style and size, as typed words do.
        Ok(document) if matches!(document.blocks[..], [file::document::Block::Text(_)]) => {
            let source = documents::source(&document);
            app.with(|Board { editor, client, .. }| {
                editor.paste_text(client, client.now(), &source, at)
            });
            document.notes.iter().for_each(|note| toast(note));
        }
        Ok(document) => {
            match import(app, &name, documents::lay_out(&relay, &document, now).await, landing) {
                Ok(report) => report.notes.iter().take(1).for_each(|note| toast(note)),
                Err(problem) => toast_problem(&tr!("file-not-added", problem)),
            }
        }
        Err(problem) => {
            app.with(|Board { editor, client, .. }| {
                editor.paste_text(client, client.now(), &text, at)
            });
            toast(&tr!("pasted-without-formatting", problem));
        }
    }
    app.with(|board| board.files_being_read -= 1);
}

fn import(app: App, name: &str, drawing: Drawing, landing: Landing) -> Result<Report, String> {
    let Drawing { changes, images, title, paper, report } = drawing;
    for bytes in &images {
        let kind = media_type(bytes).unwrap_or("application/octet-stream");
        app.with(|board| board.add_image(bytes, kind));
    }
    let added = app.with(|Board { editor, client, .. }| {
        let may_name = client.facts().is_some_and(|it| it.title.is_empty() && it.may_retitle());
        if let Some(title) = title.filter(|_| may_name) {
            client.retitle(&title);
        }
        let may_paper = client.facts().is_some_and(|it| it.paper.is_none() && it.may_retitle());
        if let Some(paper) = paper.filter(|_| may_paper) {
            client.set_paper(paper);
        }
        editor.import(client, client.now(), changes, landing)
    });
    added.then_some(report).ok_or_else(|| tr!("drawing-not-placed", name))
}
