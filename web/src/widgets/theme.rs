//! Light or dark: the person's choice, or else the system's.

use crate::browser::storage::Storage;
use crate::browser::{dom, elements};
use drawing::Theme;
use web_sys::{Event, HtmlInputElement, MediaQueryList};

elements! { theme }

const SETTING: &str = "quadboard.theme";

/// Applies the theme, and sends the window a `themechange` event whenever it changes.
pub fn mount() {
    UI.look_up();
    let chosen = Storage::Device.get(SETTING).unwrap_or_else(|| "system".into());
    for option in dom::find_all(&UI.theme, "input") {
        dom::set_flag(&option, "checked", option.get_attribute("value").as_ref() == Some(&chosen));
    }
    apply();

    dom::on(&UI.theme, "change", |_: Event| {
        Storage::Device.set(SETTING, &choice());
        apply();
    });
    if let Some(system) = system_preference() {
        dom::on(&system, "change", |_: Event| apply());
    }
}

pub fn current() -> Theme {
    if is_dark() { Theme::Dark } else { Theme::Light }
}

fn is_dark() -> bool {
    match choice().as_str() {
        "system" => system_preference().is_some_and(|dark| dark.matches()),
        chosen => chosen == "dark",
    }
}

fn choice() -> String {
    let checked = dom::find_all(&UI.theme, ":checked").pop();
    checked.map_or("system".into(), |option| {
        wasm_bindgen::JsCast::unchecked_into::<HtmlInputElement>(option).value()
    })
}

fn system_preference() -> Option<MediaQueryList> {
    dom::window().match_media("(prefers-color-scheme: dark)").ok()?
}

fn apply() {
    if let Some(root) = dom::document().document_element() {
        dom::set_attribute(&root, "data-theme", if is_dark() { "dark" } else { "light" });
    }
    dom::dispatch(&dom::window(), "themechange");
}
