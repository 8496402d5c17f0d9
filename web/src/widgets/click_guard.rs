//! Keeps a press from landing on a control that has only just come under the pointer.
//!
//! A lesson's controls act on other people, and change as soon as they are used or someone else does
//! something. So a double click on one counts once, and one whose meaning has just changed waits.

use crate::browser::{dom, leak, time};
use kurbo::Point;
use std::cell::Cell;
use web_sys::{Element, Event, HtmlElement, MouseEvent};

/// Stepping through slides is left out: that is meant to be done quickly.
const GUARDED: &str = ":is(#hands-bar, #pen-bar, #following-bar, #lesson-actions, #roll, #buzzer, \
    #history, #confirm) button, #stop-presenting, #lower-hands";
/// The usual limit of a double click, and about as long as it takes to notice a change.
const SETTLE_MS: u32 = 500;
/// A finger's second tap is this near to its first.
const REPEAT_PIXELS: f64 = 24.0;
/// Holds the time at which a button's latest pause began.
const PAUSED: &str = "data-paused";

pub fn mount() {
    let last_press = Cell::new(None::<(Point, f64)>);
    let is_ignored = leak(Cell::new(false));
    intercept("pointerdown", move |event| {
        let (at, time) = (dom::client_point(event), event.time_stamp());
        let is_repeat = last_press.get().is_some_and(|(last_at, last_time)| {
            at.distance(last_at) < REPEAT_PIXELS && time - last_time < f64::from(SETTLE_MS)
        });
        if !is_repeat {
            last_press.set(dom::closest(event, GUARDED).map(|_| (at, time)));
        }
        is_ignored.set(is_repeat || is_paused(event));
        is_ignored.get()
    });
    for name in ["mousedown", "click", "dblclick"] {
        // A click by the keyboard has no count, and no press before it.
        intercept(name, move |event| is_ignored.get() && event.detail() > 0 || is_paused(event));
    }
}

fn is_paused(event: &Event) -> bool {
    dom::closest(event, &format!("[{PAUSED}]")).is_some()
}

/// Hears events before anything else in the page, and ends those that `ends` picks.
fn intercept(name: &str, ends: impl Fn(&MouseEvent) -> bool + 'static) {
    dom::on_capture(&dom::window(), name, move |event: MouseEvent| {
        if ends(&event) {
            event.stop_immediate_propagation();
            event.prevent_default();
        }
    });
}

/// Has the buttons in something that has just moved, or become about someone else, wait a moment.
pub fn pause(within: &Element) {
    pause_buttons(dom::find_all(within, "button"));
}

pub fn pause_buttons(buttons: Vec<HtmlElement>) {
    let began = time::precise().to_string();
    for button in &buttons {
        dom::set_attribute(button, PAUSED, &began);
        dom::set_state(button, "aria-disabled", true);
    }
    time::after(SETTLE_MS, move || {
        for button in buttons.iter().filter(|b| b.get_attribute(PAUSED).as_ref() == Some(&began)) {
            dom::set_flag(button, PAUSED, false);
            dom::set_flag(button, "aria-disabled", false);
        }
    });
}

/// Says whom a row or a bar is about. If that was someone else, its buttons wait.
pub fn assign(element: &Element, person: &str) {
    if element.get_attribute("data-person").is_some_and(|before| before != person) {
        pause(element);
    }
    dom::set_attribute(element, "data-person", person);
}
