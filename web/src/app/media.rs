//! Fetches the fonts, images and overview tiles that painting has asked for.

use super::api::Api;
use super::board::Board;
use crate::browser::http::{Failure, Request};
use crate::browser::{self, dom};
use crate::render::{Fetched, Fonts, TileRequest};
use drawing::file::{self, media_type};
use drawing::pages::{PageId, PagePiece};
use drawing::text::Typeface;
use drawing::{Part, Theme};
use js_sys::ArrayBuffer;
use protocol::board::BlobId;
use protocol::board::style::Font;
use protocol::region::Bounds;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlImageElement, ImageBitmap, Url};

/// The status of a tile that the relay has yet to draw for the first time.
const BUILDING: u16 = 503;

/// One of the board's pictures, if it can be had.
pub async fn image_blob(api: &Api, id: BlobId) -> Option<file::Blob> {
    let (file, _) = image_file(api, id).await.ok()?;
    Some(file::Blob { id, bytes: browser::bytes_of(&file).await.ok()? })
}

/// An image's file: from this device if it is waiting to be sent, else from the relay.
/// With the parts that the file holds: for a view link, the rest is blank.
async fn image_file(api: &Api, id: BlobId) -> Result<(Blob, Vec<Part>), Failure> {
    if let Some(file) = api.read(|board| board.outbox.uploads.file(id)) {
        return Ok((file, vec![Part::WHOLE]));
    }
    let response = api.fetch("GET", &format!("blobs/{id}"), None).await?;
    let parts = match response.header("Quadboard-Shown") {
        Some(listed) => listed.split(' ').filter_map(Part::parse).collect(),
        None => vec![Part::WHOLE],
    };
    Ok((response.body()?, parts))
}

pub(super) async fn load_font(api: Api, font: Font) {
    Fonts::finish(font, font_file(&api, font).await.ok()).await
}

async fn font_file(api: &Api, font: Font) -> Result<ArrayBuffer, Failure> {
    let request = Request::new("GET", &format!("fonts/{}", Typeface::of(font).file));
    let file = api.send(request).await?.body()?;
    Ok(JsFuture::from(file.array_buffer()).await?.unchecked_into())
}

pub(super) fn show_image(board: &mut Board, id: BlobId, loaded: Result<Fetched, Failure>) {
    let Board { renderer, client, .. } = board;
    match loaded {
        Ok(fetched) => {
            renderer.images.arrived(id, fetched, client.now());
            renderer.repaint(Bounds::EVERYWHERE);
        }
        Err(_) => renderer.images.failed(id, client.now()),
    }
}

/// An image element runs no script and loads nothing else, even for an SVG.
pub(super) async fn load_image(api: Api, id: BlobId) -> Result<Fetched, Failure> {
    let (file, parts) = image_file(&api, id).await?;
    let bytes = browser::bytes_of(&file).await?;
    // The relay names no type, and browsers won't recognise an SVG unaided. From a blob's address,
    // one with HTML in it would also stop the page from reading its own canvas.
    let url = match media_type(&bytes) {
        Some("image/svg+xml") => file::Blob::data_url(&bytes).unwrap_or_default(),
        kind => {
            Url::create_object_url_with_blob(&browser::blob(&bytes, kind.unwrap_or_default())?)?
        }
    };
    let element = browser::decode_image(&url).await?;
    Ok(Fetched { element, bytes: bytes.len(), parts })
}

/// The picture that stands in for a PDF's page on the clipboard, if it can be had.
pub async fn page_blob(api: &Api, page: PageId) -> Option<file::Blob> {
    let path = PagePiece::whole(page, PagePiece::LAST_WHOLE_LEVEL).path();
    let bytes = api.fetch("GET", &path, None).await.ok()?.bytes().await.ok()?;
    Some(file::Blob { id: page.picture_id(), bytes })
}

/// With the length of its file.
pub(super) async fn load_page(api: Api, piece: PagePiece) -> Option<(HtmlImageElement, usize)> {
    let file = api.fetch("GET", &piece.path(), None).await.ok()?.body().ok()?;
    let url = Url::create_object_url_with_blob(&file).ok()?;
    Some((browser::decode_image(&url).await.ok()?, file.size() as usize))
}

pub(super) fn show_tile(board: &mut Board, request: TileRequest, loaded: Result<Tile, Failure>) {
    let Board { renderer, client, .. } = board;
    match loaded {
        Ok(tile) if tile.theme == renderer.theme() => {
            renderer.overviews.arrived(
                request,
                tile.bitmap,
                (tile.stale, tile.bytes),
                client.now(),
            );
            renderer.repaint(request.region.cell.reach());
        }
        Err(failure) if failure.status != Some(BUILDING) => {
            renderer.overviews.failed(request, client.now());
        }
        _ => renderer.overviews.postpone(request, client.now()),
    }
}

pub(super) struct Tile {
    theme: Theme,
    bitmap: Option<ImageBitmap>,
    stale: bool,
    bytes: u64,
}

pub(super) async fn load_tile(
    api: Api,
    request: TileRequest,
    theme: Theme,
) -> Result<Tile, Failure> {
    let TileRequest { region, version, budget, .. } = request;
    let (cell, deep) = (u64::from(region.cell), region.deep);
    let name = if theme == Theme::Dark { "dark" } else { "light" };
    let path = format!("tiles/{cell}?deep={deep}&v={version}&theme={name}&budget={budget}");
    let response = api.fetch("GET", &path, None).await?;
    let stale = response.header("Quadboard-Stale").is_some();
    let file = response.body()?;
    let mut bitmap = None;
    if file.size() > 0.0 {
        let decoded = JsFuture::from(dom::window().create_image_bitmap_with_blob(&file)?).await?;
        bitmap = Some(decoded.unchecked_into());
    }
    Ok(Tile { theme, bitmap, stale, bytes: file.size() as u64 })
}
