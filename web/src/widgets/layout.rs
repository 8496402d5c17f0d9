//! The parts of the window that neither a control nor an on-screen keyboard covers.
//!
//! Everything is in CSS pixels from the board's top left corner. These functions read the layout,
//! so call them when something has changed and not in every frame.

use crate::browser::{dom, elements};
use kurbo::{Rect, Size};
use web_sys::Element;

elements! { board_page, surface }

pub fn mount() {
    UI.look_up();
}

/// Kept free round each control and along the window's edges.
const MARGIN: f64 = 6.0;

pub fn rect_of(element: &Element) -> Rect {
    let [edges, board] = [element, &UI.surface].map(|element| element.get_bounding_client_rect());
    let corner = (edges.left() - board.left(), edges.top() - board.top());
    Rect::from_origin_size(corner, (edges.width(), edges.height()))
}

pub fn board_size() -> Size {
    rect_of(&UI.surface).size()
}

/// An on-screen keyboard leaves the window its size, and shrinks only this.
pub fn visible() -> Rect {
    let window = rect_of(&UI.surface);
    dom::window().visual_viewport().map_or(window, |view| {
        let corner = (view.offset_left(), view.offset_top());
        Rect::from_origin_size(corner, (view.width(), view.height())).intersect(window)
    })
}

/// Every largest rectangle that is visible and has no control in it. They overlap one another.
pub fn free_areas() -> Vec<Rect> {
    let mut areas = vec![visible().inset(-MARGIN)];
    for island in dom::find_all(&UI.board_page, ".island, #buzzer") {
        let covered = rect_of(&island);
        if covered.is_zero_area() {
            continue;
        }
        let parts: Vec<_> =
            areas.iter().flat_map(|&it| around(it, covered.inset(MARGIN))).collect();
        areas.clear();
        for part in parts {
            if !areas.iter().any(|area| area.contains_rect(part)) {
                areas.retain(|&area| !part.contains_rect(area));
                areas.push(part);
            }
        }
    }
    areas
}

/// The free area in which something of this shape can be shown largest.
pub fn largest_for(size: Size) -> Rect {
    let scale = |area: &Rect| (area.width() / size.width).min(area.height() / size.height);
    free_areas().into_iter().max_by(|a, b| scale(a).total_cmp(&scale(b))).unwrap_or_else(visible)
}

/// What is left of `area` on each side of `covered`.
fn around(area: Rect, covered: Rect) -> Vec<Rect> {
    if area.intersect(covered).is_zero_area() {
        return vec![area];
    }
    let sides = [
        Rect { x1: covered.x0, ..area },
        Rect { x0: covered.x1, ..area },
        Rect { y1: covered.y0, ..area },
        Rect { y0: covered.y1, ..area },
    ];
    sides.into_iter().filter(|side| side.width() > 0.0 && side.height() > 0.0).collect()
}
