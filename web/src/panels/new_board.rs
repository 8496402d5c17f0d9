//! The menu's New board, which works whichever relay is left.

use crate::app::{App, Board};
use crate::browser::http::Failure;
use crate::browser::location::home_url;
use crate::browser::{dom, elements, leak};
use crate::device::database::Device;
use crate::device::handover::Handover;
use crate::device::new_board::{NewBoard, request_for_board};
use crate::widgets::dialog;
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use std::cell::Cell;
use wasm_bindgen_futures::spawn_local;

elements! { menu_new_board, new_board_open, new_board_ready: Dialog }

/// A board whose tab the browser wouldn't open without another click.
type Unopened = &'static Cell<Option<Handover>>;

pub(super) fn mount(app: App, device: Device) {
    UI.look_up();
    let unopened: Unopened = leak(Cell::default());
    dom::on_click(&UI.new_board_open, move || {
        unopened.take().as_ref().map(Handover::open);
    });
    app.on(&UI.menu_new_board, "click", move |app, _: web_sys::Event| {
        spawn_local(async move {
            dom::set_flag(&UI.menu_new_board, "disabled", true);
            let made = make(app, device, unopened).await;
            dom::set_flag(&UI.menu_new_board, "disabled", false);
            match made {
                // The home page can ask for the key.
                Err(failure) if failure.status == Some(401) => {
                    let _ = dom::window().location().assign(&app.read(Board::page_base));
                }
                Err(failure) => toast_problem(&tr!("no-board-made", cause = failure.message)),
                Ok(()) => {}
            }
        });
    });
}

async fn make(app: App, device: Device, unopened: Unopened) -> Result<(), Failure> {
    let answer = app.api().send(request_for_board("", "")?).await?;
    let made = NewBoard::keep(&answer, "", device).await?;
    let base = app.read(Board::page_base);
    if base == home_url() {
        return Ok(made.go()?);
    }
    let handover = made.handover(&base);
    if !handover.open() {
        unopened.set(Some(handover));
        dialog::open(&UI.new_board_ready);
    }
    Ok(())
}
