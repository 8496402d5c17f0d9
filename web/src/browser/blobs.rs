//! Bytes as files, and files as bytes.

use super::{dom, time};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlImageElement, Url};

/// The browser needs the file for as long as it takes to save it.
const DOWNLOAD_MS: u32 = 120_000;

pub fn blob(bytes: &[u8], media_type: &str) -> Result<Blob, JsValue> {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type(media_type);
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    Blob::new_with_u8_array_sequence_and_options(&parts, &options)
}

pub async fn bytes_of(file: &Blob) -> Result<Vec<u8>, JsValue> {
    let buffer = JsFuture::from(file.array_buffer()).await?;
    Ok(js_sys::Uint8Array::new(&buffer).to_vec())
}

pub fn download(file: &Blob, name: &str) -> Result<(), JsValue> {
    let (link, url) =
        (dom::create::<HtmlAnchorElement>("a"), Url::create_object_url_with_blob(file)?);
    link.set_href(&url);
    link.set_download(name);
    link.click();
    time::after(DOWNLOAD_MS, move || drop(Url::revoke_object_url(&url)));
    Ok(())
}

/// Loads the picture at a data URL or an object URL, and then revokes the URL.
pub async fn decode_image(url: &str) -> Result<HtmlImageElement, JsValue> {
    let image = HtmlImageElement::new()?;
    image.set_src(url);
    let decoded = JsFuture::from(image.decode()).await;
    Url::revoke_object_url(url)?;
    decoded.map(|_| image)
}
