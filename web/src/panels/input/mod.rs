//! Turns the browser's pointer, wheel and key events into the editor's input.

mod keyboard;
mod pointers;

use crate::app::App;
use crate::browser::{dom, elements};
use crate::widgets::layout;
use editor::{Input, Wheel};
use kurbo::Vec2;
use web_sys::{Event, MouseEvent, WheelEvent};

elements! { board_page, surface }

pub fn mount(app: App) {
    UI.look_up();
    pointers::mount(app);
    keyboard::mount(app);

    app.on(&UI.board_page, "wheel", |app, event: WheelEvent| {
        // Panels scroll by themselves, but a pinch over one must not zoom the whole page.
        if dom::closest(&event, "#surface, #text-field").is_some() || event.ctrl_key() {
            event.prevent_default();
            // Firefox reports lines only to a script that asks for the mode before the deltas.
            let delta = Vec2::new(event.delta_x(), event.delta_y());
            let (at, modifiers) = (dom::client_point(&event), pointers::modifiers(&event));
            app.input([Input::Wheel(Wheel { at, delta, mode: event.delta_mode(), modifiers })]);
        }
    });
    app.on(&UI.surface, "contextmenu", |app, event: MouseEvent| {
        event.prevent_default();
        app.input([Input::ContextMenu(dom::client_point(&event))]);
    });
    // On iOS, Scribble swallows quick strokes and Safari zooms the page unless these are cancelled.
    dom::on(&UI.surface, "touchstart", |event: Event| event.prevent_default());
    dom::on(&UI.board_page, "gesturestart", |event: Event| event.prevent_default());
    app.on(&dom::window(), "blur", |app, _: Event| {
        app.input([Input::Blur]);
    });
    app.on(&dom::window(), "resize", |app, _: Event| {
        app.input([Input::Resize(layout::board_size())]);
    });
}
