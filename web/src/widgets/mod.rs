//! What every screen is built from: dialogs, popups, toasts, the focus and the theme.

pub mod avatar;
pub mod click_guard;
pub mod dialog;
pub mod focus;
pub mod layout;
mod markup;
pub mod popup;
pub mod report;
pub mod screen;
pub mod theme;
pub mod toast;

use crate::browser::dom;

pub fn mount() {
    markup::fill(&dom::body());
    dom::draw_icons(&dom::body());
    focus::mount();
    layout::mount();
    popup::mount();
    report::mount();
    dialog::mount();
    theme::mount();
    toast::mount();
}
