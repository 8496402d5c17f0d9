//! Shows cached squares as elements of their own while the view moves.
//!
//! The browser's compositor then moves them. Copying them to one canvas in every frame would take
//! most of that frame on a machine with no graphics card.

use super::canvas::Canvas;
use crate::browser::{dom, elements};
use crate::raster::{Lens, SIDE, Square};
use web_sys::{HtmlCanvasElement, ShadowRoot, ShadowRootInit, ShadowRootMode};

elements! { sliding_layer }

const STYLE: &str = "position: absolute; transform-origin: 0 0; will-change: transform";

pub struct Sliding {
    /// In the page itself, each square that came or went would have every `:has()` checked again.
    root: ShadowRoot,
    /// What they stand in for.
    screen: HtmlCanvasElement,
    /// With each one's place in the stack. `None` while the screen shows.
    shown: Option<Vec<(HtmlCanvasElement, usize)>>,
}

impl Sliding {
    pub fn over(screen: &Canvas) -> Self {
        UI.look_up();
        let root = UI.sliding_layer.attach_shadow(&ShadowRootInit::new(ShadowRootMode::Open));
        Self {
            root: root.expect("a div can have one"),
            screen: screen.element.clone(),
            shown: None,
        }
    }

    pub fn is_shown(&self) -> bool {
        self.shown.is_some()
    }

    /// `squares` go from the bottom up, and those of one scale come together.
    pub fn show(&mut self, lens: Lens, squares: &[(Square, &Canvas)], paper: &str, smooth: bool) {
        if self.shown.is_none() {
            dom::set_style(&self.screen, "display", "none");
            dom::set_style(&UI.sliding_layer, "background", paper);
            dom::set_style(&UI.sliding_layer, "display", "block");
        }
        let rendering = if smooth { "auto" } else { "pixelated" };
        dom::set_style(&UI.sliding_layer, "image-rendering", rendering);
        let (mut before, mut shown) = (self.shown.take().unwrap_or_default(), Vec::new());
        let levels = squares.chunk_by(|a, b| a.0.scale() == b.0.scale()).enumerate();
        for (level, &(square, Canvas { element, .. })) in
            levels.flat_map(|(level, squares)| squares.iter().map(move |it| (level, it)))
        {
            let (style, place) = (element.style(), before.iter().position(|it| it.0 == *element));
            let old_level = place.map(|place| before.remove(place).1);
            if old_level != Some(level) {
                style.set_css_text(&format!("{STYLE}; z-index: {level}"));
            }
            if old_level.is_none() {
                let _ = self.root.append_child(element);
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
            dom::set_style(&UI.sliding_layer, "display", "none");
            self.root.set_text_content(None);
            dom::set_style(&self.screen, "display", "block");
        }
        was_shown
    }
}
