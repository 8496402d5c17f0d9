//! Asks before something that others would feel, or that can't be undone.

use crate::app::App;
use crate::browser::dom;
use crate::widgets::dialog;
use std::cell::Cell;
use std::rc::Rc;

type Action = Box<dyn FnOnce(&App)>;

#[derive(Clone, Default)]
pub struct Confirm(Rc<Cell<Option<Action>>>);

pub fn mount(app: &App) -> Confirm {
    let confirm = Confirm::default();
    let pending = confirm.0.clone();
    app.on(&dom::by_id("confirm-yes"), "click", move |app, _: web_sys::Event| {
        if let Some(action) = pending.take() {
            action(app);
        }
    });
    confirm
}

impl Confirm {
    pub fn ask(&self, heading: &str, effect: &str, verb: &str, then: impl FnOnce(&App) + 'static) {
        dom::set_text(&dom::by_id("confirm-heading"), heading);
        dom::set_text(&dom::by_id("confirm-effect"), effect);
        dom::set_text(&dom::by_id("confirm-yes"), verb);
        self.0.set(Some(Box::new(then)));
        dialog::open("confirm");
    }
}
