//! Which one of the page's screens shows: `home`, `board`, `notice` or `broken`.

use super::dialog;
use crate::browser::dom;
use wasm_bindgen::JsCast;
use web_sys::HtmlDialogElement;

pub fn show(name: &str) {
    // An open dialog would leave the new screen inert.
    for dialog in dialog::all_open() {
        dialog.unchecked_into::<HtmlDialogElement>().close();
    }
    dom::set_attribute(&dom::body(), "data-page", name);
}

pub fn is_shown(name: &str) -> bool {
    dom::body().get_attribute("data-page").as_deref() == Some(name)
}
