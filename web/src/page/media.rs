//! Fetches the fonts, images and overview tiles that painting has asked for.

use super::{App, Board};
use crate::browser::http::{Failure, Request};
use crate::browser::{self, dom};
use crate::render::{Fetched, Fonts, TileRequest};
use drawing::file::{self, media_type};
use drawing::text::Typeface;
use drawing::{Part, Theme};
use js_sys::ArrayBuffer;
use protocol::board::BlobId;
use protocol::board::style::Font;
use protocol::region::Bounds;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, HtmlImageElement, ImageBitmap, Url};

/// The status of a tile that the relay has yet to draw for the first time.
const BUILDING: u16 = 503;

impl App {
    /// An image's file: from this device if it is waiting to be sent, else from the relay.
    pub async fn image_file(&self, id: BlobId) -> Result<Blob, Failure> {
        Ok(self.image_and_parts(id).await?.0)
    }

    /// With the parts that the file holds: for a view link, the rest is blank.
    async fn image_and_parts(&self, id: BlobId) -> Result<(Blob, Vec<Part>), Failure> {
        if let Some(file) = self.read(|board| board.outbox.image(id)) {
            return Ok((file, vec![Part::WHOLE]));
        }
        let response = self.fetch("GET", &format!("blobs/{id}"), None).await?;
        let parts = match response.header("Quadboard-Shown") {
            Some(listed) => listed.split(' ').filter_map(Part::parse).collect(),
            None => vec![Part::WHOLE],
        };
        Ok((response.body()?, parts))
    }
}

pub(super) fn fetch_wanted(app: &App, board: &mut Board) {
    for font in Fonts::take_wanted(board.client.now(), board.client.seat().is_some()) {
        let app = app.clone();
        spawn_local(async move { Fonts::finish(font, font_file(&app, font).await.ok()).await });
    }
    for id in board.renderer.images.take_wanted(board.client.now()) {
        spawn_local(show_image(app.clone(), id));
    }
    for request in board.renderer.overviews.take_wanted(&board.client) {
        spawn_local(show_tile(app.clone(), request, board.renderer.theme()));
    }
}

async fn font_file(app: &App, font: Font) -> Result<ArrayBuffer, Failure> {
    let request = Request::new("GET", &format!("fonts/{}", Typeface::of(font).file));
    let file = app.send(request).await?.body()?;
    Ok(JsFuture::from(file.array_buffer()).await?.unchecked_into())
}

async fn show_image(app: App, id: BlobId) {
    let loaded = load_image(&app, id).await;
    app.with(|Board { renderer, client, .. }| match loaded {
        Ok(fetched) => {
            renderer.images.arrived(id, fetched, client.now());
            renderer.repaint(Bounds::EVERYWHERE);
        }
        Err(_) => renderer.images.failed(id, client.now()),
    });
}

/// An image element runs no script and loads nothing else, even for an SVG.
async fn load_image(app: &App, id: BlobId) -> Result<Fetched, Failure> {
    let (file, parts) = app.image_and_parts(id).await?;
    let bytes = js_sys::Uint8Array::new(&JsFuture::from(file.array_buffer()).await?).to_vec();
    // The relay names no type, and browsers won't recognise an SVG unaided. From a blob's address,
    // one with HTML in it would also stop the page from reading its own canvas.
    let url = match media_type(&bytes) {
        Some("image/svg+xml") => file::Blob::data_url(&bytes).unwrap_or_default(),
        kind => {
            Url::create_object_url_with_blob(&browser::blob(&bytes, kind.unwrap_or_default())?)?
        }
    };
    let element = HtmlImageElement::new()?;
    element.set_src(&url);
    let decoded = JsFuture::from(element.decode()).await;
    Url::revoke_object_url(&url)?;
    decoded?;
    Ok(Fetched { element, bytes: bytes.len(), parts })
}

async fn show_tile(app: App, request: TileRequest, theme: Theme) {
    let loaded = load_tile(&app, request, theme).await;
    app.with(|Board { renderer, client, .. }| match loaded {
        Ok(tile) if theme == renderer.theme() => {
            renderer.overviews.received += tile.bytes;
            renderer.overviews.arrived(request, tile.bitmap, tile.stale, client.now());
            renderer.repaint(request.region.cell.reach());
        }
        Err(failure) if failure.status != Some(BUILDING) => {
            renderer.overviews.failed(request, client.now());
        }
        _ => renderer.overviews.postpone(request, client.now()),
    });
}

struct LoadedTile {
    bitmap: Option<ImageBitmap>,
    stale: bool,
    bytes: u64,
}

async fn load_tile(app: &App, request: TileRequest, theme: Theme) -> Result<LoadedTile, Failure> {
    let TileRequest { region, version, budget } = request;
    let (cell, deep) = (u64::from(region.cell), region.deep);
    let theme = if theme == Theme::Dark { "dark" } else { "light" };
    let path = format!("tiles/{cell}?deep={deep}&v={version}&theme={theme}&budget={budget}");
    let response = app.fetch("GET", &path, None).await?;
    let stale = response.header("Quadboard-Stale").is_some();
    let file = response.body()?;
    let mut bitmap = None;
    if file.size() > 0.0 {
        let decoded = JsFuture::from(dom::window().create_image_bitmap_with_blob(&file)?).await?;
        bitmap = Some(decoded.unchecked_into());
    }
    Ok(LoadedTile { bitmap, stale, bytes: file.size() as u64 })
}
