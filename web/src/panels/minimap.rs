//! The whole board at a glance, with everyone on it. Pressing or dragging on it goes there.

use super::map::{Map, Outline};
use crate::app::{App, Board, Panel, changed, is_letter};
use crate::browser::storage::Storage;
use crate::browser::{dom, elements, leak};
use crate::render::color_of;
use client::Event;
use drawing::geometry::rect_of;
use editor::{Camera, Command, Key, Modifiers, Paint};
use kurbo::Vec2;
use std::cell::Cell;
use web_sys::PointerEvent;

elements! {  menu_minimap, minimap, minimap_canvas: Canvas, toggle_minimap }

const SETTING: &str = "quadboard.minimap";

/// What the listeners and the panel both need.
#[derive(Default)]
struct Shared {
    open: Cell<bool>,
    /// The map holds still under a drag, or it would run away from the pointer.
    dragging: Cell<bool>,
    camera: Cell<Option<Camera>>,
}

pub struct Minimap {
    shared: &'static Shared,
    shown: Option<bool>,
    map: Map,
    outline: Outline,
}

pub fn mount(app: App) -> Minimap {
    UI.look_up();
    let shared = leak(Shared::default());
    shared.open.set(Storage::Device.get(SETTING).as_deref() == Some("open"));
    for button in [&UI.toggle_minimap, &UI.menu_minimap] {
        app.on_click(button, move |_| shared.toggle());
    }
    for name in ["pointerdown", "pointermove", "lostpointercapture"] {
        app.on(&UI.minimap_canvas, name, move |app, event| shared.drag(app, &event));
    }
    Minimap { shared, shown: None, map: Map::new(&UI.minimap_canvas), outline: Outline::default() }
}

impl Shared {
    fn toggle(&self) {
        self.open.set(!self.open.get());
        Storage::Device.set(SETTING, if self.open.get() { "open" } else { "closed" });
    }

    fn drag(&self, app: App, event: &PointerEvent) {
        match event.type_().as_str() {
            "pointerdown" => {
                self.dragging.set(UI.minimap_canvas.set_pointer_capture(event.pointer_id()).is_ok())
            }
            "lostpointercapture" => app.with(|_| self.dragging.set(false)),
            _ => {}
        }
        if let Some(map) = self.camera.get().filter(|_| self.dragging.get()) {
            let edges = UI.minimap_canvas.get_bounding_client_rect();
            let centre =
                map.board_point(dom::client_point(event) - Vec2::new(edges.x(), edges.y()));
            app.with(|board| {
                let zoom = board.editor.camera().zoom();
                board.run(Command::JumpTo { centre, zoom });
            });
        }
    }
}

impl Panel for Minimap {
    fn refresh(&mut self, board: &mut Board) {
        let open = self.shared.open.get();
        if changed(&mut self.shown, open) {
            dom::set_shown(&UI.minimap, open);
            dom::set_state(&UI.toggle_minimap, "aria-pressed", open);
        }
        if open {
            self.outline.keep_fresh(&mut board.client);
        }
    }

    fn paint(&mut self, board: &mut Board) {
        if self.shown != Some(true) {
            return;
        }
        let (map, theme) = (&mut self.map, board.renderer.theme());
        map.begin(theme);
        if !self.shared.dragging.get() {
            let view = board.editor.camera().view();
            let all = self.outline.bounds.map_or(view, |content| rect_of(content).union(view));
            map.look_at(all.inflate(0.08 * all.width(), 0.08 * all.height()));
            self.shared.camera.set(Some(map.camera));
        }
        map.draw_content(&self.outline, 0.7);
        map.draw_people(&board.client);
        map.draw_window(board, color_of(Paint::Accent, theme));
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        self.outline.handle_event(board.now(), event);
    }

    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        let pressed = is_letter(key, 'm') && key.modifiers == Modifiers::default();
        if pressed {
            self.shared.toggle();
        }
        pressed
    }
}
