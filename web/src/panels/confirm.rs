//! Asks before something that others would feel, or that can't be undone.

use crate::app::App;
use crate::browser::{dom, elements};
use crate::widgets::dialog;
use std::cell::Cell;
use std::rc::Rc;

elements! { confirm: Dialog, confirm_effect, confirm_heading, confirm_yes }

type Action = Box<dyn FnOnce(&App)>;

#[derive(Clone, Default)]
pub struct Confirm(Rc<Cell<Option<Action>>>);

pub fn mount(app: &App) -> Confirm {
    UI.look_up();
    let confirm = Confirm::default();
    let pending = confirm.0.clone();
    app.on(&UI.confirm_yes, "click", move |app, _: web_sys::Event| {
        if let Some(action) = pending.take() {
            action(app);
        }
    });
    confirm
}

impl Confirm {
    pub fn ask(&self, heading: &str, effect: &str, verb: &str, then: impl FnOnce(&App) + 'static) {
        dom::set_text(&UI.confirm_heading, heading);
        dom::set_text(&UI.confirm_effect, effect);
        dom::set_text(&UI.confirm_yes, verb);
        self.0.set(Some(Box::new(then)));
        dialog::open(&UI.confirm);
    }
}
