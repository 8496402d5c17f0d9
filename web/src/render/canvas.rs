//! A canvas with its context, and the few operations on it that everything else is made of.

use crate::browser::dom;
use kurbo::{Affine, BezPath, PathEl, Rect, Size};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

pub struct Canvas {
    pub element: HtmlCanvasElement,
    pub context: CanvasRenderingContext2d,
}

impl Canvas {
    /// An opaque canvas is quicker to copy and to put on screen.
    pub fn of(element: HtmlCanvasElement, opaque: bool) -> Self {
        let options = js_sys::Object::new();
        let _ = js_sys::Reflect::set(&options, &"alpha".into(), &(!opaque).into());
        let context = element.get_context_with_context_options("2d", &options).ok().flatten();
        Self { context: context.expect("a canvas has a 2D context").unchecked_into(), element }
    }

    /// One that isn't on the page.
    pub fn new(size: Size, opaque: bool) -> Self {
        let canvas = Self::of(dom::create("canvas"), opaque);
        canvas.resize(size);
        canvas
    }

    pub fn size(&self) -> Size {
        Size::new(self.element.width().into(), self.element.height().into())
    }

    /// Blanks the canvas, if that is a new size.
    pub fn resize(&self, size: Size) {
        if size != self.size() {
            self.element.set_width(size.width as u32);
            self.element.set_height(size.height as u32);
        }
    }

    pub fn set_transform(&self, transform: Affine) {
        let [a, b, c, d, e, f] = transform.as_coeffs();
        let _ = self.context.set_transform(a, b, c, d, e, f);
    }

    pub fn clear(&self) {
        self.set_transform(Affine::IDENTITY);
        self.context.clear_rect(0.0, 0.0, self.size().width, self.size().height);
    }

    pub fn fill_rect(&self, rect: Rect, color: &str) {
        self.context.set_fill_style_str(color);
        self.context.fill_rect(rect.x0, rect.y0, rect.width(), rect.height());
    }

    pub fn fill(&self, path: &BezPath, color: &str) {
        self.trace(path);
        self.context.set_fill_style_str(color);
        self.context.fill();
    }

    pub fn stroke(&self, path: &BezPath, color: &str, width: f64, dash: Option<[f64; 2]>) {
        self.trace(path);
        self.context.set_stroke_style_str(color);
        self.context.set_line_width(width);
        self.context.set_line_cap("round");
        self.context.set_line_join("round");
        let dash: js_sys::Array = dash.into_iter().flatten().map(JsValue::from).collect();
        let _ = self.context.set_line_dash(&dash);
        self.context.stroke();
    }

    /// Whatever `paint` paints shows only within a path.
    pub fn clipped(&self, path: &BezPath, paint: impl FnOnce()) {
        self.context.save();
        self.trace(path);
        self.context.clip();
        paint();
        self.context.restore();
    }

    /// Makes pictures that are drawn much smaller look smooth, at some cost in time.
    pub fn smooth_finely(&self) {
        let _ =
            js_sys::Reflect::set(&self.context, &"imageSmoothingQuality".into(), &"high".into());
    }

    /// Stretches a part of another canvas over a part of this one.
    pub fn copy(&self, source: &Self, from: Rect, to: Rect) {
        let _ = self
            .context
            .draw_image_with_html_canvas_element_and_sw_and_sh_and_dx_and_dy_and_dw_and_dh(
                &source.element,
                from.x0,
                from.y0,
                from.width(),
                from.height(),
                to.x0,
                to.y0,
                to.width(),
                to.height(),
            );
    }

    fn trace(&self, path: &BezPath) {
        let context = &self.context;
        context.begin_path();
        for element in path.elements() {
            match *element {
                PathEl::MoveTo(to) => context.move_to(to.x, to.y),
                PathEl::LineTo(to) => context.line_to(to.x, to.y),
                PathEl::QuadTo(by, to) => context.quadratic_curve_to(by.x, by.y, to.x, to.y),
                PathEl::CurveTo(a, b, to) => {
                    context.bezier_curve_to(a.x, a.y, b.x, b.y, to.x, to.y)
                }
                PathEl::ClosePath => context.close_path(),
            }
        }
    }
}

/// Safari keeps a canvas's memory long after the element is garbage, unless it is shrunk.
impl Drop for Canvas {
    fn drop(&mut self) {
        self.resize(Size::ZERO);
    }
}
