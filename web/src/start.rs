//! Picks what to show from the address, and mounts it.

use crate::app::App;
use crate::browser::location::{address, home_url};
use crate::device::arrival::{self, Arrival};
use crate::device::database::Device;
use crate::device::handover;
use crate::home;
use crate::panels::{self, notice};
use crate::widgets::toast::toast;
use crate::widgets::{self, focus, screen};
use catalogue::tr;
use protocol::session::Link;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        screen::show("broken");
    }));
    widgets::mount();
    notice::mount();
    arrival::forget_if_reopened();
    spawn_local(async {
        handover::receive().await;
        let (address, device) = (address(), Device::new());
        let names_a_board =
            address.strip_prefix(&home_url()).is_some_and(|path| path.starts_with("b/"));
        match (Arrival::at(&address, device).await, address.parse::<Link>()) {
            (Some(arrival), _) => drop(open_board(arrival, device)),
            (None, Err(cause)) if names_a_board => notice::show_broken_link(&cause.0),
            (None, _) => home::show(device, open_board).await,
        }
    });
}

fn open_board(Arrival { link, ring, has_lapsed }: Arrival, device: Device) -> App {
    screen::show("board");
    let app = App::new(link, ring, device);
    app.start(panels::mount(app, device));
    focus::to_board();
    if has_lapsed {
        toast(&tr!("key-forgotten"));
    }
    app
}
