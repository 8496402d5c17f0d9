//! Passes pointers on to the editor, and holds back a press that may not be meant for it.

use crate::app::App;
use crate::browser::{dom, elements, leak};
use crate::widgets::{focus, popup};
use editor::{Button, Device, Input, Modifiers, Pointer, Tool};
use std::cell::Cell;
use wasm_bindgen::JsCast;
use web_sys::{Event, MouseEvent, PointerEvent};

elements! { surface, text_field: TextArea }

/// How many pixels a press may wander and still be a tap.
const TAP_SLOP: f64 = 9.0;

/// A press that the editor hasn't heard of. If a second finger joins it, the two are a pinch.
#[derive(Clone, Copy)]
enum Withheld {
    /// It closed a menu or the palette, and reaches the tool only if it goes on to drag.
    Dismissal(Pointer),
    /// A finger on the text being typed, where it places the caret.
    OnText(Pointer),
}

impl Withheld {
    fn pointer(self) -> Pointer {
        let (Self::Dismissal(pointer) | Self::OnText(pointer)) = self;
        pointer
    }
}

#[derive(Default)]
struct Presses(Cell<Option<Withheld>>);

impl Presses {
    /// `withhold` says why this press should wait, if it should.
    fn down(&self, event: &PointerEvent, withhold: Option<Withheld>) -> Vec<Input> {
        let is_finger = |pointer: &Pointer| pointer.device == Device::Touch;
        let pointer = pointer(event, event);
        // A primary pointer is alone, even if the last one's release went unheard.
        let first = self.0.take().filter(|_| !event.is_primary()).map(Withheld::pointer);
        match first.filter(|first| is_finger(first) && is_finger(&pointer)) {
            // The middle button moves the view whatever the tool, and leaves the text open.
            Some(first) => [first, pointer]
                .map(|finger| Input::PointerDown(Pointer { button: Button::Middle, ..finger }))
                .into(),
            None if withhold.is_some() => {
                self.0.set(withhold);
                Vec::new()
            }
            None => vec![Input::PointerDown(pointer)],
        }
    }

    /// The press that this move shows to have been a drag.
    fn moved(&self, pointer: Pointer) -> Option<Input> {
        match self.0.get().filter(|withheld| withheld.pointer().id == pointer.id)? {
            Withheld::Dismissal(press) if press.at.distance(pointer.at) > TAP_SLOP => {
                self.0.set(None);
                return Some(Input::PointerDown(press));
            }
            Withheld::Dismissal(_) => {}
            Withheld::OnText(_) => self.0.set(Some(Withheld::OnText(pointer))),
        }
        None
    }

    fn ended(&self, id: i32) {
        self.0.set(self.0.get().filter(|withheld| withheld.pointer().id != id));
    }
}

pub(super) fn mount(app: App) {
    UI.look_up();
    let presses = leak(Presses::default());
    app.on(&UI.surface, "pointerdown", move |app, event: PointerEvent| {
        let press = pointer(&event, &event);
        // Selecting leaves no mark, and a long press must still open the menu.
        let marks = app.read(|board| board.editor.tool() != Tool::Select);
        let withhold = (marks && popup::is_dismissal(&event)).then_some(Withheld::Dismissal(press));
        let _ = UI.surface.set_pointer_capture(event.pointer_id());
        // Focusing first, and cancelling the browser's own, lets a tool hand the focus to a field.
        focus::to_board();
        event.prevent_default();
        app.input(presses.down(&event, withhold));
    });
    dom::on(&UI.surface, "mousedown", |event: Event| event.prevent_default());
    app.on(&UI.surface, "pointerleave", |app, _: Event| {
        app.input([Input::PointerLeave]);
    });
    app.on(&UI.text_field, "pointerdown", move |app, event: PointerEvent| {
        let press = pointer(&event, &event);
        if press.device == Device::Touch {
            app.input(presses.down(&event, Some(Withheld::OnText(press))));
        }
    });

    for target in [&UI.surface, &*UI.text_field] {
        app.on(target, "pointermove", move |app, event: PointerEvent| {
            let press = presses.moved(pointer(&event, &event));
            let moves = samples(&event).into_iter().map(|sample| pointer(&event, &sample));
            app.input(press.into_iter().chain(moves.map(Input::PointerMove)));
        });
        app.on(target, "pointerup", move |app, event: PointerEvent| {
            presses.ended(event.pointer_id());
            app.input([Input::PointerUp(pointer(&event, &event))]);
        });
        app.on(target, "pointercancel", move |app, event: PointerEvent| {
            presses.ended(event.pointer_id());
            app.input([Input::PointerCancel(event.pointer_id())]);
        });
    }
}

/// Every position since the last event. On plain http the browser gives only the last.
fn samples(event: &PointerEvent) -> Vec<PointerEvent> {
    let coalesced = dom::has(event, "getCoalescedEvents").then(|| event.get_coalesced_events());
    match coalesced.filter(|samples| samples.length() > 0) {
        Some(samples) => samples.iter().map(JsCast::unchecked_into).collect(),
        None => vec![event.clone()],
    }
}

/// Some browsers fill in only the position and pressure of a coalesced sample.
fn pointer(event: &PointerEvent, sample: &PointerEvent) -> Pointer {
    Pointer {
        id: event.pointer_id(),
        device: Device::named(&event.pointer_type()),
        at: dom::client_point(sample),
        pressure: sample.pressure(),
        button: Button::numbered(event.button()),
        modifiers: modifiers(event),
    }
}

pub fn modifiers(event: &MouseEvent) -> Modifiers {
    let command = event.ctrl_key() || event.meta_key();
    Modifiers { shift: event.shift_key(), alt: event.alt_key(), command }
}
