//! Asks before something that others would feel, or that can't be undone.

use crate::app::App;
use crate::browser::{dom, elements, leak};
use crate::widgets::dialog;
use std::cell::Cell;

elements! { confirm: Dialog, confirm_effect, confirm_heading, confirm_yes }

type Action = Box<dyn FnOnce(App)>;

#[derive(Clone, Copy)]
pub struct Confirm(&'static Cell<Option<Action>>);

pub fn mount(app: App) -> Confirm {
    UI.look_up();
    let pending = leak(Cell::new(None::<Action>));
    app.on(&UI.confirm_yes, "click", move |app, _: web_sys::Event| {
        if let Some(action) = pending.take() {
            action(app);
        }
    });
    Confirm(pending)
}

impl Confirm {
    pub fn ask(&self, heading: &str, effect: &str, verb: &str, then: impl FnOnce(App) + 'static) {
        dom::set_text(&UI.confirm_heading, heading);
        dom::set_text(&UI.confirm_effect, effect);
        dom::set_text(&UI.confirm_yes, verb);
        self.0.set(Some(Box::new(then)));
        dialog::open(&UI.confirm);
    }
}
