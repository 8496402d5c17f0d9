//! Short messages above the toolbar.

use crate::browser::{dom, time};

const MAX_TOASTS: u32 = 3;

/// Says something, for about as long as it takes to read.
pub fn toast(message: &str) {
    let toast = show(message, "toast");
    time::after(3000 + 50 * message.len() as u32, move || toast.remove());
}

/// Says what went wrong, until it is dismissed.
pub fn toast_problem(message: &str) {
    show(message, "toast problem");
}

pub(super) fn mount() {
    dom::on(&dom::by_id("toasts"), "click", |event| {
        dom::closest(&event, ".toast").inspect(|toast| toast.remove());
    });
}

fn show(message: &str, class: &str) -> web_sys::HtmlElement {
    let toasts = dom::by_id("toasts");
    for shown in dom::find_all(&toasts, ".toast") {
        let repeated = shown.text_content().as_deref() == Some(message);
        if repeated || toasts.child_element_count() >= MAX_TOASTS {
            shown.remove();
        }
    }
    let toast = dom::append(&toasts, "div", class);
    dom::set_text(&dom::append(&toast, "span", ""), message);
    let dismiss = dom::append(&toast, "button", "");
    dom::set_attribute(&dismiss, "aria-label", "Dismiss");
    dom::set_icon(&dismiss, "close");
    toast
}
