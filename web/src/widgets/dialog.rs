//! Modal dialogs, one at a time.

use super::{focus, popup};
use crate::browser::dom;
use crate::browser::elements::named_by;
use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlElement, MouseEvent};

/// Opens a dialog, and sends it an `open` event first so that it can fill itself in.
pub fn open(dialog: &HtmlDialogElement) {
    popup::close_any();
    // A closing dialog gives the focus back to whatever had it.
    focus::to_board();
    dom::dispatch(dialog, "open");
    let _ = dialog.show_modal();
}

/// Makes `data-opens` and `data-closes` buttons work, and closes a dialog on a click beside it.
pub fn mount() {
    let opened_by = named_by("data-opens");
    dom::on(&dom::body(), "click", move |event: MouseEvent| {
        if let Some(dialog) = opened_by(&event) {
            open(&dialog);
        } else if let Some(dialog) = dom::closest(&event, "dialog")
            && dom::closest(&event, "[data-closes]").is_some()
        {
            dialog.unchecked_into::<HtmlDialogElement>().close();
        }
    });
    // On the press, since a drag that selects text may well end outside.
    dom::on(&dom::body(), "pointerdown", |event: MouseEvent| {
        let Some(dialog) = event.target().and_then(|t| t.dyn_into::<HtmlDialogElement>().ok())
        else {
            return;
        };
        let edges = dialog.get_bounding_client_rect();
        let inside = kurbo::Rect::new(edges.left(), edges.top(), edges.right(), edges.bottom());
        if !inside.contains(dom::client_point(&event)) {
            dialog.close();
        }
    });
}

pub fn all_open() -> Vec<HtmlElement> {
    dom::find_all(&dom::body(), "dialog[open]")
}
