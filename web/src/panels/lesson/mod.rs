//! The panels for running a lesson. They only ask: it is the relay that decides.

mod buzzer;
mod pen;
mod presenting;
mod projector;
mod resume;
mod roll;

use super::confirm::Confirm;
use crate::app::{App, Panel};
use crate::browser::{dom, elements};

elements! { lesson_bars }

pub fn mount(app: App, confirm: Confirm) -> Vec<Box<dyn Panel>> {
    UI.look_up();
    // After a click, the keys should still work the board.
    dom::on(&UI.lesson_bars, "mousedown", |event: web_sys::Event| {
        event.prevent_default();
    });
    let is_projector = projector::mount(app);
    vec![
        Box::new(presenting::mount(app, is_projector)),
        Box::new(pen::mount(app)),
        Box::new(roll::mount(app, confirm)),
        Box::new(buzzer::mount(app, is_projector)),
    ]
}
