//! Fetches the images and overview tiles that painting has asked for.

use super::{App, Board};
use crate::browser::dom;
use crate::browser::http::{self, Failure};
use crate::render::{Canvas, TileRequest};
use drawing::Theme;
use kurbo::Size;
use protocol::board::BlobId;
use protocol::board::style::Color;
use protocol::region::Bounds;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, HtmlImageElement, ImageBitmap, ImageData, Response, Url};

impl App {
    /// Asks the relay in use for something of this board's, such as `export?format=svg`.
    pub async fn fetch(
        &self,
        method: &str,
        path: &str,
        body: Option<&Blob>,
    ) -> Result<Response, Failure> {
        let (url, key) = self.read(|board| {
            let url = board.relay_url(&format!("api/boards/{}/{path}", board.link.board));
            (url, board.link.key.to_string())
        });
        http::request(method, &url, Some(&key), body).await
    }

    /// An image's file: from this device if it is waiting to be sent, else from the relay.
    pub async fn image_file(&self, id: BlobId) -> Result<Blob, Failure> {
        match self.read(|board| board.outbox.image(id)) {
            Some(file) => Ok(file),
            None => http::blob(&self.fetch("GET", &format!("blobs/{id}"), None).await?).await,
        }
    }
}

pub(super) fn fetch_wanted(app: &App, board: &mut Board) {
    for id in board.renderer.images.take_wanted(board.client.now()) {
        spawn_local(show_image(app.clone(), id));
    }
    for request in board.renderer.overviews.take_wanted(&board.client) {
        spawn_local(show_tile(app.clone(), request, board.renderer.theme()));
    }
}

async fn show_image(app: App, id: BlobId) {
    let loaded = load_image(&app, id).await;
    app.with(|Board { renderer, client, .. }| match loaded {
        Ok((element, bytes)) => {
            renderer.images.arrived(id, element, bytes);
            renderer.repaint(Bounds::EVERYWHERE);
        }
        Err(_) => renderer.images.failed(id, client.now()),
    });
}

/// An image element runs no script and loads nothing else, even for an SVG.
async fn load_image(app: &App, id: BlobId) -> Result<(HtmlImageElement, usize), Failure> {
    let file = app.image_file(id).await?;
    let (element, url) = (HtmlImageElement::new()?, Url::create_object_url_with_blob(&file)?);
    element.set_src(&url);
    let decoded = JsFuture::from(element.decode()).await;
    Url::revoke_object_url(&url)?;
    decoded?;
    Ok((element, file.size() as usize))
}

async fn show_tile(app: App, request: TileRequest, theme: Theme) {
    let loaded = load_tile(&app, request, theme).await;
    app.with(|Board { renderer, client, .. }| match loaded {
        Ok(tile) if theme == renderer.theme() => {
            renderer.overviews.received += tile.bytes;
            renderer.overviews.arrived(request, tile.bitmap, tile.stale, client.now());
            renderer.repaint(request.region.cell.reach());
        }
        _ => renderer.overviews.failed(request, client.now()),
    });
}

struct LoadedTile {
    bitmap: Option<ImageBitmap>,
    stale: bool,
    bytes: u64,
}

async fn load_tile(app: &App, request: TileRequest, theme: Theme) -> Result<LoadedTile, Failure> {
    let TileRequest { region, version } = request;
    let path = format!("tiles/{}?deep={}&v={version}", u64::from(region.cell), region.deep);
    let response = app.fetch("GET", &path, None).await?;
    let stale = response.headers().has("Quadboard-Stale")?;
    let file = http::blob(&response).await?;
    let mut bitmap = None;
    if file.size() > 0.0 {
        let light = JsFuture::from(dom::window().create_image_bitmap_with_blob(&file)?).await?;
        bitmap = Some(in_theme(light.unchecked_into(), theme).await?);
    }
    Ok(LoadedTile { bitmap, stale, bytes: file.size() as u64 })
}

/// Recolours a tile just as its objects would be, which no filter of the browser's does.
async fn in_theme(light: ImageBitmap, theme: Theme) -> Result<ImageBitmap, JsValue> {
    if theme == Theme::Light {
        return Ok(light);
    }
    let (columns, size) = (light.width(), Size::new(light.width().into(), light.height().into()));
    let canvas = Canvas::new(size, false);
    canvas.context.draw_image_with_image_bitmap(&light, 0.0, 0.0)?;
    light.close();
    let mut pixels = canvas.context.get_image_data(0.0, 0.0, size.width, size.height)?.data();
    for pixel in pixels.as_chunks_mut::<4>().0.iter_mut().filter(|[.., alpha]| *alpha > 0) {
        *pixel = theme.color(Color(u32::from_be_bytes(*pixel))).rgba();
    }
    let recoloured = ImageData::new_with_u8_clamped_array(Clamped(&pixels), columns)?;
    let bitmap = dom::window().create_image_bitmap_with_image_data(&recoloured)?;
    Ok(JsFuture::from(bitmap).await?.unchecked_into())
}
