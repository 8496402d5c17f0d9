//! The board's fonts: fetched when first needed, and measured by the browser.

use super::Canvas;
use crate::browser::dom;
use drawing::Measure;
use drawing::text::Typeface;
use kurbo::Size;
use protocol::board::style::Font;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{FontFace, FontFaceLoadStatus};

/// Text is measured and painted at this size, then scaled, so its width is in proportion at
/// every zoom and no browser's smallest or largest font size applies.
pub(super) const NOMINAL_SIZE: f64 = 64.0;

thread_local! {
    static RULER: Canvas = Canvas::new(Size::new(1.0, 1.0), false);
    static FACES: [FontFace; Typeface::FONTS.len()] = Typeface::FONTS.map(declare);
}

/// The window gets a `fontchange` event whenever a font has arrived, or failed to.
#[derive(Clone, Copy)]
pub struct Fonts;

impl Fonts {
    /// Starts fetching a font, unless that has been done.
    pub fn request(font: Font) {
        let index = Typeface::FONTS.iter().position(|&known| known == font).unwrap_or(0);
        let face = FACES.with(|faces| faces[index].clone());
        if face.status() == FontFaceLoadStatus::Unloaded
            && let Ok(loading) = face.load()
        {
            spawn_local(async move {
                // Without it, text is in the system's font, which is no reason to stop.
                let _ = JsFuture::from(loading).await;
                dom::dispatch(&dom::window(), "fontchange");
            });
        }
    }

    pub fn count(status: FontFaceLoadStatus) -> usize {
        FACES.with(|faces| faces.iter().filter(|face| face.status() == status).count())
    }

    pub(super) fn select(canvas: &Canvas, font: Font) {
        Self::request(font);
        canvas.context.set_font(&format!("{NOMINAL_SIZE}px {}", Typeface::of(font).css));
    }
}

impl Measure for Fonts {
    fn width(&self, text: &str, font: Font) -> f64 {
        RULER.with(|ruler| {
            Self::select(ruler, font);
            ruler.context.measure_text(text).map_or(0.0, |metrics| metrics.width() / NOMINAL_SIZE)
        })
    }
}

fn declare(font: Font) -> FontFace {
    let Typeface { family, file, .. } = Typeface::of(font);
    let face = FontFace::new_with_str(family, &format!("url(fonts/{file})"));
    let face = face.expect("a valid font source");
    face.set_display("swap");
    let _ = dom::document().fonts().add(&face);
    face
}
