//! Short messages above the toolbar.

use crate::browser::{dom, elements, time};
use catalogue::tr;

elements! { toasts }

const MAX_NOTICES: usize = 3;
/// More than fit the window can be scrolled to.
const MAX_PROBLEMS: usize = 32;

/// Says something, for about as long as it takes to read.
pub fn toast(message: &str) {
    pass(show(message, "passing", MAX_NOTICES), message);
}

/// Says what this person may do now, in place of what was last said about that.
pub fn toast_rights(message: &str) {
    pass(show(message, "rights", 1), message);
}

fn pass(toast: web_sys::HtmlElement, message: &str) {
    time::after(3000 + 50 * message.len() as u32, move || toast.remove());
}

/// Says what went wrong, until it is dismissed.
pub fn toast_problem(message: &str) {
    show(message, "problem", MAX_PROBLEMS);
}

pub fn mount() {
    UI.look_up();
    dom::on(&UI.toasts, "click", |event| {
        dom::closest(&event, ".toast").inspect(|toast| toast.remove());
    });
}

/// A message gives way only to others of its own kind.
fn show(message: &str, kind: &str, most: usize) -> web_sys::HtmlElement {
    let mut kept = 1;
    for shown in dom::find_all(&UI.toasts, &format!(".{kind}")).into_iter().rev() {
        match kept >= most || shown.text_content().as_deref() == Some(message) {
            true => shown.remove(),
            false => kept += 1,
        }
    }
    let toast = dom::append(&UI.toasts, "div", &format!("toast {kind}"));
    dom::set_text(&dom::append(&toast, "span", ""), message);
    let dismiss = dom::append(&toast, "button", "");
    dom::set_attribute(&dismiss, "aria-label", &tr!("dismiss"));
    dom::set_icon(&dismiss, "close");
    UI.toasts.set_scroll_top(UI.toasts.scroll_height());
    toast
}
