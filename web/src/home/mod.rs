//! The home page: a new board, and those that this browser has opened.

mod list;

mod sending;

use crate::app::App;
use crate::browser::http::Failure;
use crate::browser::location::{address, home_url};
use crate::browser::{dom, elements, leak, time};
use crate::device::arrival::Arrival;
use crate::device::database::Device;
use crate::device::new_board::{NewBoard, request_for_board};
use crate::panels::editing::files;
use crate::widgets::screen;
use catalogue::tr;
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DragEvent, Event, File};

elements! { create_key: Input, create_key_field, new_board, new_board_error, new_title: Input }

/// The list changes the layout, so it is worth a short wait.
const LIST_WAIT_MS: u32 = 1000;

/// Turns this page into a board's.
type OpenBoard = fn(Arrival, Device) -> App;

#[derive(Clone, Copy)]
struct Home {
    device: Device,
    open_board: OpenBoard,
    /// Files for the next board, which wait here while the relay asks for its key.
    dropped: &'static RefCell<Vec<File>>,
}

pub async fn show(device: Device, open_board: OpenBoard) {
    UI.look_up();
    let home = Home { device, open_board, dropped: leak(Default::default()) };
    dom::on(&UI.new_board, "submit", move |event: Event| {
        event.prevent_default();
        spawn_local(home.submit());
    });
    dom::on(&dom::window(), "dragover", |event: Event| {
        if screen::is_shown("home") {
            event.prevent_default();
        }
    });
    dom::on(&dom::window(), "drop", move |event: DragEvent| {
        let files = files::listed(event.data_transfer().and_then(|data| data.files()));
        if screen::is_shown("home") && !files.is_empty() {
            event.prevent_default();
            spawn_local(home.take_drop(files));
        }
    });
    time::within(LIST_WAIT_MS, list::mount(device)).await;
    screen::show("home");
}

fn say(problem: &str) {
    dom::set_text(&UI.new_board_error, problem);
}

impl Home {
    async fn take_drop(self, dropped: Vec<File>) {
        match files::check_any(&dropped).await {
            Ok(()) => {
                self.dropped.replace(dropped);
                self.submit().await;
            }
            Err(cause) => say(&tr!("no-board-made", cause)),
        }
    }

    async fn submit(self) {
        let button = dom::find(&UI.new_board, "button");
        if button.has_attribute("disabled") {
            return;
        }
        dom::set_flag(&button, "disabled", true);
        let title = UI.new_title.value();
        let made = self.open_new_board(&title, UI.create_key.value().trim()).await;
        dom::set_flag(&button, "disabled", false);

        let Err(failure) = made else { return };
        say(&tr!("no-board-made", cause = failure.message));
        if failure.status != Some(401) {
            return self.dropped.borrow_mut().clear();
        }
        dom::set_shown(&UI.create_key_field, true);
        let _ = UI.create_key.focus();
        if UI.create_key.value().is_empty() {
            say("");
        }
    }

    async fn open_new_board(&self, title: &str, create_key: &str) -> Result<(), Failure> {
        let answer = request_for_board(title, create_key)?.send_to(&home_url()).await?;
        let made = NewBoard::keep(&answer, title, self.device).await?;
        let dropped = self.dropped.take();
        if dropped.is_empty() {
            return Ok(made.go()?);
        }
        // Files don't outlive a page, so this one becomes the board's. Its base is relative.
        let root = dom::document().document_element().ok_or(JsValue::NULL)?;
        dom::set_attribute(&dom::find(&root, "base"), "href", &home_url());
        let history = dom::window().history()?;
        history.push_state_with_url(&JsValue::NULL, "", Some(&made.address().to_string()))?;
        let arrival = Arrival::at(&address(), self.device).await.ok_or(JsValue::NULL)?;
        files::add_when_ready((self.open_board)(arrival, self.device), dropped).await;
        Ok(())
    }
}
