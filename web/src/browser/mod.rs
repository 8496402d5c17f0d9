//! Thin wrappers round the browser's interfaces. Nothing here knows about boards.

mod blobs;
pub mod database;
pub mod dom;
pub mod downloads;
pub mod elements;
pub mod http;
pub mod location;
pub mod modules;
pub mod socket;
pub mod storage;
pub mod time;

pub use blobs::{blob, bytes_of, decode_image, download};
pub(crate) use elements::elements;

use catalogue::tr;
use wasm_bindgen::{JsCast, JsValue};

/// Keeps a value for as long as the page lives. Listeners and tasks do too, so they can share it by
/// copying the reference. It is for what is made once, at start.
pub fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// Bytes from `getRandomValues`, which unlike `crypto.subtle` exists on plain http.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    let filled = dom::window().crypto().and_then(|c| c.get_random_values_with_u8_array(&mut bytes));
    filled.expect("every browser with WebAssembly has getRandomValues");
    bytes
}

/// What a thrown value says of itself.
pub fn describe(error: &JsValue) -> String {
    match error.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => error.as_string().unwrap_or_else(|| tr!("unknown-error")),
    }
}
