//! Shows cached squares as elements of their own while the view moves.
//!
//! The browser's compositor then moves them. Copying them to one canvas in every frame would take
//! most of that frame on a machine with no graphics card.

use super::canvas::Canvas;
use crate::browser::{dom, elements};
use crate::raster::{Lens, SIDE, Square};
use web_sys::HtmlCanvasElement;

elements! { sliding_layer }

pub struct Sliding {
    /// What they stand in for.
    screen: HtmlCanvasElement,
    /// With each one's place in the stack. `None` while the screen shows.
    shown: Option<Vec<(HtmlCanvasElement, usize)>>,
}

impl Sliding {
    pub fn over(screen: &Canvas) -> Self {
        UI.look_up();
        Self { screen: screen.element.clone(), shown: None }
    }

    pub fn is_shown(&self) -> bool {
        self.shown.is_some()
    }

    /// `squares` go from the bottom up, and those of one scale come together.
    pub fn show(&mut self, lens: Lens, squares: &[(Square, &Canvas)], paper: &str, smooth: bool) {
        if self.shown.is_none() {
            dom::set_style(&self.screen, "visibility", "hidden");
            dom::set_style(&UI.sliding_layer, "background", paper);
            dom::set_shown(&UI.sliding_layer, true);
        }
        dom::set_class(&UI.sliding_layer, "rough", !smooth);
        let (mut before, mut shown) = (self.shown.take().unwrap_or_default(), Vec::new());
        let levels = squares.chunk_by(|a, b| a.0.scale() == b.0.scale()).enumerate();
        for (level, &(square, Canvas { element, .. })) in
            levels.flat_map(|(level, squares)| squares.iter().map(move |it| (level, it)))
        {
            let (style, place) = (element.style(), before.iter().position(|it| it.0 == *element));
            match place.map(|place| before.remove(place).1) {
                Some(old) if old == level => {}
                old => {
                    let _ = style.set_property("z-index", &level.to_string());
                    if old.is_none() {
                        let _ = UI.sliding_layer.append_child(element);
                    }
                }
            }
            // Whole pixels, so that neighbours meet without a seam.
            let to = lens.rect(square.area()).round().scale_from_origin(1.0 / lens.density);
            let (across, down, x, y) = (to.width() / SIDE, to.height() / SIDE, to.x0, to.y0);
            let _ =
                style.set_property("transform", &format!("matrix({across},0,0,{down},{x},{y})"));
            shown.push((element.clone(), level));
        }
        before.iter().for_each(|(element, _)| element.remove());
        self.shown = Some(shown);
    }

    /// Says whether they were shown, and so whether the screen is out of date.
    pub fn hide(&mut self) -> bool {
        let was_shown = self.shown.take().is_some();
        if was_shown {
            dom::set_shown(&UI.sliding_layer, false);
            dom::clear(&UI.sliding_layer);
            dom::set_style(&self.screen, "visibility", "visible");
        }
        was_shown
    }
}
