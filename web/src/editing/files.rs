//! Pictures and drawings that come in by paste, drop or picker. A file is known by its content.

use crate::browser::{self, dom};
use crate::editor::Landing;
use crate::page::{App, Board, toast, toast_problem};
use crate::render::Canvas;
use drawing::file::{self, Blob, Imported, MAX_IMAGE_BYTES, excalidraw, media_type};
use js_sys::Uint8Array;
use kurbo::{Point, Size};
use protocol::board::BlobId;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{DragEvent, Event, File, FileList, HtmlImageElement, HtmlInputElement, Url};

const MAX_FILES: usize = 100;
/// For an SVG that states no size.
const USUAL_SIZE: Size = Size::new(300.0, 300.0);
const WEBP_QUALITY: f64 = 0.95;

pub fn mount(app: &App) {
    dom::on_click("menu-import", || dom::by_id("drawing-picker").click());
    for id in ["image-picker", "drawing-picker"] {
        app.on(&dom::by_id(id), "change", move |app, _: Event| {
            let picker: HtmlInputElement = dom::typed(id);
            let centre = app.read(|board| board.editor.camera().screen_centre());
            spawn_local(add(app.clone(), listed(picker.files()), Some(centre)));
            // Or choosing the same file again would be no change.
            picker.set_value("");
            super::refocus();
        });
    }
    let page = dom::by_id("board-page");
    dom::on(&page, "dragover", |event: Event| event.prevent_default());
    app.on(&page, "drop", |app, event: DragEvent| {
        let Some(data) = event.data_transfer() else { return };
        let (files, at) = (listed(data.files()), Some(dom::client_point(&event)));
        if !files.is_empty() {
            spawn_local(add(app.clone(), files, at));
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

pub(super) fn listed(files: Option<FileList>) -> Vec<File> {
    files.map_or(Vec::new(), |files| {
        (0..files.length()).filter_map(|index| files.get(index)).collect()
    })
}

async fn bytes_of(file: &web_sys::Blob) -> Result<Vec<u8>, JsValue> {
    Ok(Uint8Array::new(&JsFuture::from(file.array_buffer()).await?).to_vec())
}

/// One of the board's pictures, if it can be had.
pub(super) async fn image(app: &App, id: BlobId) -> Option<Blob> {
    Some(Blob { id, bytes: bytes_of(&app.image_file(id).await.ok()?).await.ok()? })
}

/// Adds each file at a point of the window, or else at the pointer, or says why not.
pub(super) async fn add(app: App, files: Vec<File>, at: Option<Point>) {
    if !may_add(&app) {
        return;
    }
    if files.len() > MAX_FILES {
        return toast_problem(&format!(
            "That is {} files. Add {MAX_FILES} at a time at most.",
            files.len()
        ));
    }
    let mut images = Vec::new();
    for file in files {
        match add_one(&app, &file, at).await {
            Ok(image) => images.extend(image),
            Err(cause) => {
                toast_problem(&format!("{} {cause}. Nothing of it was added.", file.name()))
            }
        }
    }
    if !images.is_empty() {
        app.with(|Board { editor, client, .. }| {
            editor.add_images(client, client.now(), &images, at)
        });
    }
}

fn may_add(app: &App) -> bool {
    let may_write = app.read(|board| board.client.may_write());
    if !may_write {
        toast("You may view this board, but not change it.");
    }
    may_write
}

/// Imports a drawing, or stores a picture and gives that. An error reads on from the file's name.
async fn add_one(
    app: &App,
    file: &File,
    at: Option<Point>,
) -> Result<Option<(BlobId, Size)>, String> {
    let within = |limit: usize, what: &str| match file.size() as usize {
        size if size <= limit => Ok(()),
        size => Err(format!(
            "is {} MiB, and the limit for {what} is {} MiB",
            size.div_ceil(1 << 20),
            limit >> 20
        )),
    };
    within(excalidraw::MAX_BYTES, "a file opened in the page")?;
    let bytes = bytes_of(file)
        .await
        .map_err(|error| format!("can’t be read: {}", browser::describe(&error)))?;
    // A drawing may well have an SVG picture, or the word for one, near its start.
    let is_drawing = file.name().ends_with(".quadboard")
        || bytes.iter().take(8).any(|&byte| byte == b'{') && !file.type_().starts_with("image/");
    let Some(media_type) = media_type(&bytes).filter(|_| !is_drawing) else {
        if file.type_().starts_with("image/") {
            return Err("is not a PNG, JPEG, GIF, WebP, AVIF, BMP or SVG picture".into());
        }
        import(app, &file.name(), &bytes, Landing::Clear(at))?;
        return Ok(None);
    };
    within(MAX_IMAGE_BYTES, "a picture")?;
    let prepared = prepared(Blob::added(bytes).bytes, media_type).await;
    let (bytes, size) =
        prepared.map_err(|_| "is damaged, or is a kind of picture that this browser can’t show")?;
    if bytes.len() > MAX_IMAGE_BYTES {
        return Err("is too large a picture".into());
    }
    Ok(Some((app.add_image(&bytes, file::media_type(&bytes).unwrap_or_default()), size)))
}

/// The file to store, and its size as it is shown: a photograph may say that it lies on its side.
async fn prepared(mut bytes: Vec<u8>, media_type: &str) -> Result<(Vec<u8>, Size), JsValue> {
    let image = HtmlImageElement::new()?;
    let url = Url::create_object_url_with_blob(&browser::blob(&bytes, media_type)?)?;
    image.set_src(&url);
    let decoded = JsFuture::from(image.decode()).await;
    Url::revoke_object_url(&url)?;
    decoded?;
    let size = Size::new(image.natural_width().into(), image.natural_height().into());
    // The relay can't decode an AVIF, so it could neither crop one for viewers nor put it in a PDF.
    if media_type == "image/avif" {
        let canvas = Canvas::new(size, false);
        let context = &canvas.context;
        context.draw_image_with_html_image_element_and_dw_and_dh(
            &image,
            0.,
            0.,
            size.width,
            size.height,
        )?;
        let url = canvas
            .element
            .to_data_url_with_type_and_encoder_options("image/webp", &WEBP_QUALITY.into())?;
        bytes = file::bytes_in_data_url(&url).ok_or(JsValue::NULL)?;
    }
    Ok((bytes, if size.is_zero_area() { USUAL_SIZE } else { size }))
}

pub(super) fn paste_drawing(app: &App, text: &str) {
    if may_add(app)
        && let Err(cause) = import(app, "The clipboard", text.as_bytes(), Landing::Pointer)
    {
        toast_problem(&format!("The clipboard {cause}. Nothing of it was added."));
    }
}

fn import(app: &App, name: &str, bytes: &[u8], landing: Landing) -> Result<(), String> {
    let time = app.read(|board| board.client.board_time());
    let read = file::read(bytes, &browser::random::<16>(), time);
    let Imported { changes, blobs, title, report } = read.map_err(|error| error.to_string())?;
    if changes.is_empty() {
        return Err("is a drawing with nothing in it".into());
    }
    for Blob { bytes, .. } in &blobs {
        app.add_image(bytes, media_type(bytes).unwrap_or("application/octet-stream"));
    }
    let added = app.with(|Board { editor, client, .. }| {
        let untitled = client.facts().is_some_and(|facts| facts.title.is_empty());
        if let Some(title) = title.filter(|_| untitled) {
            client.retitle(&title);
        }
        editor.import(client, client.now(), changes, landing)
    });
    let notes = report.notes();
    if added && !notes.is_empty() {
        super::export::show_report(
            &format!("Imported {name}"),
            &format!("It has {report}."),
            &notes,
        );
    } else if added && landing != Landing::Pointer {
        toast(&format!("Imported {report} from {name}."));
    }
    Ok(())
}
