//! Thin wrappers round the browser's interfaces. Nothing here knows about boards.

pub mod database;
pub mod dom;
pub mod http;
pub mod socket;
pub mod time;

use wasm_bindgen::{JsCast, JsValue};

/// Bytes from `getRandomValues`, which unlike `crypto.subtle` exists on plain http.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    let filled = dom::window().crypto().and_then(|c| c.get_random_values_with_u8_array(&mut bytes));
    filled.expect("every browser with WebAssembly has getRandomValues");
    bytes
}

/// A value from this origin's local storage, which a browser's settings may forbid.
pub fn recall(name: &str) -> Option<String> {
    dom::window().local_storage().ok()??.get_item(name).ok()?
}

/// Keeps a value for [`recall`]. Where storage is forbidden, it lasts no longer than the page.
pub fn remember(name: &str, value: &str) {
    if let Ok(Some(storage)) = dom::window().local_storage() {
        let _ = storage.set_item(name, value);
    }
}

pub fn blob(bytes: &[u8], media_type: &str) -> Result<web_sys::Blob, JsValue> {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type(media_type);
    let parts = js_sys::Array::of1(&js_sys::Uint8Array::from(bytes));
    web_sys::Blob::new_with_u8_array_sequence_and_options(&parts, &options)
}

/// What a thrown value says of itself.
pub fn describe(error: &JsValue) -> String {
    match error.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => error.as_string().unwrap_or_else(|| "an unknown error".into()),
    }
}
