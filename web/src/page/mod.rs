//! The page: picks what to show from the address, and joins the editor, the session and the
//! renderer to the browser.
//!
//! To add a panel, write its markup in `web/markup/` and its styles in `web/styles/`, implement
//! [`Panel`], and list it in `panels::mount`.

mod app;
mod connection;
mod device;
mod home;
mod input;
mod keys;
mod media;
mod notice;
mod outbox;
pub mod panels;
pub mod person;
mod report;
mod requests;
mod theme;
mod toast;

pub use app::{App, Board, Panel};
pub use home::links_in;
pub use panels::unsaved::board_of_download;
pub use report::show_report;
pub use toast::{toast, toast_problem, toast_rights};

use crate::browser::dom;
use device::Device;
use keys::{Arrival, Source};
use protocol::session::Link;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        show_page("broken");
    }));
    dom::draw_icons(&dom::body());
    dom::wire_dialogs_and_menus();
    theme::mount();
    toast::mount();
    notice::mount();
    keys::forget_if_reopened();

    wasm_bindgen_futures::spawn_local(async {
        keys::handover::receive().await;
        let (address, device) = (address(), Device::new());
        let names_a_board =
            address.strip_prefix(&home_url()).is_some_and(|path| path.starts_with("b/"));
        match (Arrival::at(&address, &device).await, address.parse::<Link>()) {
            (Some(arrival), _) => drop(App::open(arrival, device)),
            (None, Err(cause)) if names_a_board => notice::show_broken_link(&cause.0),
            (None, _) => home::show(device).await,
        }
    });
}

/// Loads this board again, with the owner link that the tab or the device keeps.
fn open_as_owner() {
    Source::Owner.mark(None);
    let _ = dom::window().location().reload();
}

/// Whether the address has `?projector` before its `#`.
pub fn is_projector() -> bool {
    let query = dom::window().location().search().unwrap_or_default();
    query.split(['?', '&']).any(|field| field == "projector")
}

fn address() -> String {
    dom::window().location().href().unwrap_or_default()
}

/// Where the relay that served this page has its home page. It ends with a slash.
fn home_url() -> String {
    let base = dom::document().base_uri().ok().flatten().unwrap_or_default();
    web_sys::Url::new_with_base("./", &base).map_or(base, |url| url.href())
}

fn show_page(name: &str) {
    // An open dialog would leave the new page inert.
    for dialog in dom::find_all(&dom::body(), "dialog[open]") {
        dialog.unchecked_into::<web_sys::HtmlDialogElement>().close();
    }
    dom::set_attribute(&dom::body(), "data-page", name);
}

/// A count with its noun, such as "1 change" or "1,200 changes".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
