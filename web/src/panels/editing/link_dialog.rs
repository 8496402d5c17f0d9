//! Asks for the address that the selected object links to.
//!
//! Everyone on this board can read it, so a key to another board is looked at first: an owner's is
//! never stored, and one that may be more than a view key only after a warning.

use crate::app::App;
use crate::browser::{dom, elements, http, leak, time};
use crate::device::new_board::links_in;
use crate::widgets::dialog;
use catalogue::tr;
use editor::{Command, address_from};
use protocol::board::Key;
use protocol::session::{Address, Links};
use std::cell::RefCell;
use wasm_bindgen_futures::spawn_local;
use web_sys::Event;

elements! { link_address: Input, link_dialog: Dialog, link_form, link_problem }

const LOOKUP_MS: u32 = 3000;

/// The address that the person has been warned about.
type Warned = &'static RefCell<String>;

fn show_problem(problem: &str) {
    dom::set_message(&UI.link_problem, Some(problem).filter(|it| !it.is_empty()));
}

pub fn mount(app: App) {
    UI.look_up();
    let warned: Warned = leak(RefCell::default());
    dom::on(&UI.link_dialog, "open", move |_: Event| drop(warned.take()));
    app.on(&UI.link_form, "submit", move |app, event: Event| {
        event.prevent_default();
        let address = match address_from(&UI.link_address.value()) {
            Ok(address) => address,
            Err(problem) => return show_problem(&problem),
        };
        let other = Address::parse(&address).filter(|to| app.read(|b| b.link.board != to.board));
        match other.and_then(|other| Some((other.key?, other))) {
            Some((key, other)) if *warned.borrow() != address => {
                UI.link_address.set_value(&address);
                spawn_local(check(app, other, key, warned));
            }
            _ => save(app, address),
        }
    });
}

fn save(app: App, address: String) {
    UI.link_dialog.close();
    app.run(Command::SetLink(address));
}

async fn check(app: App, other: Address, key: Key, warned: Warned) {
    let typed = UI.link_address.value();
    let is_asked = {
        let typed = typed.clone();
        move || UI.link_dialog.has_attribute("open") && UI.link_address.value() == typed
    };
    let warn = move |warning: String| {
        warned.replace(UI.link_address.value());
        show_problem(&warning);
    };
    let is_still_asked = is_asked.clone();
    time::after(LOOKUP_MS, move || {
        if is_still_asked() && UI.link_problem.hidden() {
            warn(tr!("link-is-unknown"));
        }
    });

    show_problem("");
    let links = look_up(app, &other, key).await.unwrap_or_default();
    match links {
        _ if !is_asked() => {}
        Links { view: Some(view), .. } if view == key => save(app, typed),
        Links { owner: Some(_), view, .. } => {
            UI.link_address.set_value(&Address { key: view, ..other }.to_string());
            warn(tr!("link-was-owners"));
        }
        Links { edit: Some(_), .. } => warn(tr!("link-is-editors")),
        _ => warn(tr!("link-is-unknown")),
    }
}

/// Only the relay in use can be asked, and it knows only its own cluster's boards.
async fn look_up(app: App, other: &Address, key: Key) -> Option<Links> {
    let secret = app.read(|board| board.client.config().secret);
    let request = http::Request::new("GET", &format!("api/boards/{}/links", other.board));
    let response = app.api().send(request.with_key(Some(format!("{key}.{secret}")))).await.ok()?;
    Some(links_in(&response.text().await.ok()?)?.1)
}

pub fn open(address: &str) {
    UI.link_address.set_value(address);
    show_problem("");
    dialog::open(&UI.link_dialog);
    UI.link_address.select();
}
