//! Turns the browser's pointer, wheel and key events into the editor's input.

use super::App;
use crate::browser::dom;
use crate::editor::{Button, Device, Input, Key, Modifiers, Pointer, Wheel};
use kurbo::{Size, Vec2};
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlElement, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};

pub(super) fn mount(app: &App) {
    let surface = dom::by_id("surface");
    listen_to_pointers(app, &surface);
    listen_to_keys(app);

    app.on(&dom::by_id("board-page"), "wheel", |app, event: WheelEvent| {
        // Panels scroll by themselves, but a pinch over one must not zoom the whole page.
        if dom::closest(&event, "#surface, #text-field").is_some() || event.ctrl_key() {
            event.prevent_default();
            // Firefox reports lines only to a script that asks for the mode before the deltas.
            let delta = Vec2::new(event.delta_x(), event.delta_y());
            let (at, modifiers) = (dom::client_point(&event), modifiers(&event));
            app.input([Input::Wheel(Wheel { at, delta, mode: event.delta_mode(), modifiers })]);
        }
    });
    app.on(&surface, "contextmenu", |app, event: MouseEvent| {
        event.prevent_default();
        app.input([Input::ContextMenu(dom::client_point(&event))]);
    });
    // On iOS, Scribble swallows quick strokes and Safari zooms the page unless these are cancelled.
    for name in ["touchstart", "gesturestart"] {
        dom::on(&surface, name, |event: Event| event.prevent_default());
    }
    app.on(&dom::window(), "blur", |app, _: Event| {
        app.input([Input::Blur]);
    });
    app.on(&dom::window(), "resize", |app, _: Event| {
        app.input([Input::Resize(surface_size())]);
    });
}

pub(super) fn surface_size() -> Size {
    let edges = dom::by_id("surface").get_bounding_client_rect();
    Size::new(edges.width(), edges.height())
}

fn listen_to_pointers(app: &App, surface: &HtmlElement) {
    let captor = surface.clone();
    app.on(surface, "pointerdown", move |app, event: PointerEvent| {
        // The press that closes a menu shouldn't leave a dot on the board.
        if let Some(menu) = dom::find_all(&dom::body(), ".menu:popover-open").pop() {
            let _ = menu.hide_popover();
            return;
        }
        let _ = captor.set_pointer_capture(event.pointer_id());
        // Focusing first, and cancelling the browser's own, lets a tool hand the focus to a field.
        let _ = captor.focus();
        event.prevent_default();
        app.input([Input::PointerDown(pointer(&event, &event))]);
    });
    dom::on(surface, "mousedown", |event: Event| event.prevent_default());
    app.on(surface, "pointermove", |app, event: PointerEvent| {
        app.input(samples(&event).iter().map(|sample| Input::PointerMove(pointer(&event, sample))));
    });
    app.on(surface, "pointerup", |app, event: PointerEvent| {
        app.input([Input::PointerUp(pointer(&event, &event))]);
    });
    app.on(surface, "pointercancel", |app, event: PointerEvent| {
        app.input([Input::PointerCancel(event.pointer_id())]);
    });
    app.on(surface, "pointerleave", |app, _: Event| {
        app.input([Input::PointerLeave]);
    });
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

fn modifiers(event: &MouseEvent) -> Modifiers {
    let command = event.ctrl_key() || event.meta_key();
    Modifiers { shift: event.shift_key(), alt: event.alt_key(), command }
}

fn listen_to_keys(app: &App) {
    app.on(&dom::window(), "keydown", |app, event: KeyboardEvent| {
        if is_for_the_board(&event) {
            let key = key(&event);
            if app.input([Input::KeyDown(key.clone())]) || app.shortcut(&key) {
                event.prevent_default();
            }
        }
    });
    app.on(&dom::window(), "keyup", |app, event: Event| {
        // Autofill sends key events that aren't a keyboard's.
        if let Some(event) = event.dyn_ref() {
            app.input([Input::KeyUp(key(event))]);
        }
    });
}

/// Shortcuts work wherever the focus is, except for keys that the focused control needs.
fn is_for_the_board(event: &KeyboardEvent) -> bool {
    const TAKES_ALL_KEYS: &str = "textarea, select, dialog, [popover], \
        input:not([type=radio], [type=checkbox], [type=range], [type=color])";
    if event.default_prevented() || dom::closest(event, TAKES_ALL_KEYS).is_some() {
        return false;
    }
    let key = event.key();
    let works_a_control = matches!(key.as_str(), "Tab" | "Enter" | " ") || key.starts_with("Arrow");
    let closes_a_menu = || !dom::find_all(&dom::body(), ".menu:popover-open").is_empty();
    match key.as_str() {
        "Escape" => !closes_a_menu(),
        _ => !works_a_control || dom::closest(event, "#surface").is_some(),
    }
}

fn key(event: &KeyboardEvent) -> Key {
    let command = event.ctrl_key() || event.meta_key();
    let modifiers = Modifiers { shift: event.shift_key(), alt: event.alt_key(), command };
    Key { key: event.key(), code: event.code(), modifiers }
}
