//! The page's own address.

use super::dom;

pub fn address() -> String {
    dom::window().location().href().unwrap_or_default()
}

/// Where the relay that served this page has its home page. It ends with a slash.
pub fn home_url() -> String {
    let base = dom::document().base_uri().ok().flatten().unwrap_or_default();
    web_sys::Url::new_with_base("./", &base).map_or(base, |url| url.href())
}

/// Whether the address has `?projector` before its `#`.
pub fn is_projector() -> bool {
    let query = dom::window().location().search().unwrap_or_default();
    query.split(['?', '&']).any(|field| field == "projector")
}

pub fn reload() {
    let _ = dom::window().location().reload();
}
