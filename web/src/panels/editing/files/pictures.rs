//! Makes a picture fit to store. One that the relay or other browsers would show differently, or
//! not at all, is redrawn in a form that all of them know.

use crate::browser;
use crate::render::Canvas;
use catalogue::tr;
use drawing::file::{self, Blob, MAX_IMAGE_BYTES, metadata};
use kurbo::Size;
use wasm_bindgen::JsValue;
use web_sys::{HtmlImageElement, Url};

/// For an SVG that states no size.
const USUAL_SIZE: Size = Size::new(300.0, 300.0);
const QUALITY: f64 = 0.92;
/// iOS leaves a larger canvas blank.
const MAX_CANVAS_PIXELS: f64 = 4096.0 * 4096.0;
const HEIC: &str = "image/heic";

pub struct Picture {
    pub bytes: Vec<u8>,
    /// As it is shown: a photograph may say that it lies on its side.
    pub size: Size,
}

/// The media type of a picture, by its content or else by what the browser says.
pub fn kind_of(bytes: &[u8], declared: &str) -> Option<String> {
    const HEIC_BRANDS: [&[u8]; 4] = [b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1"];
    let is_heic = bytes.get(4..12).is_some_and(|brand| HEIC_BRANDS.contains(&brand));
    let declared = Some(declared).filter(|declared| declared.starts_with("image/"));
    file::media_type(bytes).or(is_heic.then_some(HEIC)).or(declared).map(Into::into)
}

pub async fn prepare(name: &str, bytes: Vec<u8>, kind: &str) -> Result<Picture, String> {
    let is_known = file::media_type(&bytes).is_some();
    let redrawn_as = match kind {
        // The relay can't decode an AVIF, so it could neither crop one for viewers nor print it.
        "image/avif" => Some("image/webp"),
        HEIC => Some("image/jpeg"),
        _ if !is_known || metadata::is_turned_png(&bytes) => Some("image/png"),
        _ => None,
    };
    let bytes = if redrawn_as.is_some() { bytes } else { Blob::added(bytes).bytes };
    let image = decode(&bytes, kind).await.map_err(|_| match kind {
        HEIC => tr!("picture-heic", name),
        _ if is_known => tr!("picture-damaged", name),
        _ => tr!("picture-unknown", name),
    })?;
    let size = Size::new(image.natural_width().into(), image.natural_height().into());
    let size = if size.is_zero_area() { USUAL_SIZE } else { size };
    let bytes = match redrawn_as {
        Some(kind) => {
            Blob::added(redraw(&image, size, kind).ok_or(tr!("picture-unconvertible", name))?).bytes
        }
        None => bytes,
    };
    (bytes.len() <= MAX_IMAGE_BYTES)
        .then_some(Picture { bytes, size })
        .ok_or(tr!("picture-too-large", name))
}

async fn decode(bytes: &[u8], kind: &str) -> Result<HtmlImageElement, JsValue> {
    browser::decode_image(&Url::create_object_url_with_blob(&browser::blob(bytes, kind)?)?).await
}

/// A browser that can't write this kind writes a PNG.
fn redraw(image: &HtmlImageElement, size: Size, kind: &str) -> Option<Vec<u8>> {
    let size = (size * (MAX_CANVAS_PIXELS / size.area()).sqrt().min(1.0)).floor();
    let Canvas { element, context, .. } = &Canvas::new(size, false);
    if kind == "image/jpeg" {
        // What is clear would turn black.
        context.set_fill_style_str("#fff");
        context.fill_rect(0.0, 0.0, size.width, size.height);
    }
    let Size { width, height } = size;
    context.draw_image_with_html_image_element_and_dw_and_dh(image, 0., 0., width, height).ok()?;
    let url = element.to_data_url_with_type_and_encoder_options(kind, &QUALITY.into()).ok()?;
    file::bytes_in_data_url(&url)
}
