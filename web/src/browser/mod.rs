//! Thin wrappers round the browser's interfaces. Nothing here knows about boards.

pub mod database;
pub mod dom;
pub mod focus;
pub mod http;
pub mod popup;
pub mod room;
pub mod socket;
pub mod storage;
pub mod time;

use storage::Storage;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, Url};

/// The browser needs the file for as long as it takes to save it.
const DOWNLOAD_MS: u32 = 120_000;

/// Bytes from `getRandomValues`, which unlike `crypto.subtle` exists on plain http.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    let filled = dom::window().crypto().and_then(|c| c.get_random_values_with_u8_array(&mut bytes));
    filled.expect("every browser with WebAssembly has getRandomValues");
    bytes
}

/// A value from this origin's local storage, which a browser's settings may forbid.
pub fn recall(name: &str) -> Option<String> {
    Storage::Device.get(name)
}

/// Keeps a value for [`recall`]. Where storage is forbidden, it lasts no longer than the page.
pub fn remember(name: &str, value: &str) {
    Storage::Device.set(name, value);
}

pub fn blob(bytes: &[u8], media_type: &str) -> Result<Blob, JsValue> {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type(media_type);
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    Blob::new_with_u8_array_sequence_and_options(&parts, &options)
}

pub async fn bytes_of(file: &Blob) -> Result<Vec<u8>, JsValue> {
    let buffer = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await?;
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

/// What a thrown value says of itself.
pub fn describe(error: &JsValue) -> String {
    match error.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => error.as_string().unwrap_or_else(|| "an unknown error".into()),
    }
}
