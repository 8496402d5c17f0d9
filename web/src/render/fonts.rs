//! The board's fonts, which the browser measures. Painting says which are wanted; fetching them is
//! the page's job, since only it knows which relay is in use.

use super::canvas::Canvas;
use crate::browser::{dom, time};
use drawing::Measure;
use drawing::text::Typeface;
use js_sys::ArrayBuffer;
use kurbo::Size;
use protocol::board::Millis;
use protocol::board::style::Font;
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FontFace, FontFaceLoadStatus};

/// Text is measured and painted at this size, then scaled, so its width is in proportion at
/// every zoom and no browser's smallest or largest font size applies.
pub(super) const NOMINAL_SIZE: f64 = 64.0;
const FIRST_RETRY: Millis = 500;
const LONGEST_RETRY: Millis = 15_000;

thread_local! {
    static RULER: Canvas = Canvas::new(Size::new(1.0, 1.0), false);
    static ENTRIES: RefCell<[Entry; Typeface::FONTS.len()]> =
        RefCell::new(Typeface::FONTS.map(Entry::new));
}

struct Entry {
    font: Font,
    /// It is `Loading` on its first try alone. Text in a stand-in is no reason to wait.
    status: FontFaceLoadStatus,
    due_at: Option<Millis>,
    tries: u32,
}

impl Entry {
    fn new(font: Font) -> Self {
        Self { font, status: FontFaceLoadStatus::Unloaded, due_at: None, tries: 0 }
    }

    fn change(font: Font, change: impl FnOnce(&mut Self)) {
        ENTRIES.with_borrow_mut(|all| all.iter_mut().find(|entry| entry.font == font).map(change));
    }
}

/// The window gets a `fontchange` event whenever a font has arrived, or failed to.
#[derive(Clone, Copy)]
pub struct Fonts;

impl Fonts {
    /// Makes a font wanted, unless it has been.
    pub fn request(font: Font) {
        Entry::change(font, |entry| {
            if entry.status == FontFaceLoadStatus::Unloaded {
                (entry.status, entry.due_at) = (FontFaceLoadStatus::Loading, Some(0));
            }
        });
    }

    /// Gives fonts a few seconds to arrive.
    pub async fn wait_for(fonts: &[Font]) {
        fonts.iter().copied().for_each(Self::request);
        for _ in 0..60 {
            if Self::count(FontFaceLoadStatus::Loading) == 0 {
                break;
            }
            time::sleep(50).await;
        }
    }

    pub fn count(status: FontFaceLoadStatus) -> usize {
        ENTRIES.with_borrow(|all| all.iter().filter(|entry| entry.status == status).count())
    }

    /// The fonts to fetch now. Each must end in [`Self::finish`].
    pub fn take_wanted(now: Millis, is_connected: bool) -> Vec<Font> {
        let take = |entry: &mut Entry| {
            let may_try = is_connected || entry.tries == 0;
            entry.due_at.take_if(|due_at| may_try && *due_at <= now).map(|_| entry.font)
        };
        ENTRIES.with_borrow_mut(|all| all.iter_mut().filter_map(take).collect())
    }

    /// Without its file, a font is tried again later.
    pub async fn finish(font: Font, file: Option<ArrayBuffer>) {
        let has_arrived = match file {
            Some(file) => install(font, &file).await.is_ok(),
            None => false,
        };
        Entry::change(font, |entry| {
            if has_arrived {
                entry.status = FontFaceLoadStatus::Loaded;
            } else {
                let pause = (FIRST_RETRY << entry.tries.min(8)).min(LONGEST_RETRY);
                (entry.status, entry.due_at) =
                    (FontFaceLoadStatus::Error, Some(time::now() + pause));
                entry.tries += 1;
            }
        });
        dom::dispatch(&dom::window(), "fontchange");
    }

    pub(super) fn select(canvas: &Canvas, font: Font, text: &str) {
        Self::request(font);
        // Our sans has the symbols and letters that the others lack.
        if !text.is_ascii() {
            Self::request(Font::Sans);
        }
        canvas.context.set_font(&format!("{NOMINAL_SIZE}px {}", Typeface::of(font).css_for(text)));
    }
}

impl Measure for Fonts {
    fn width(&self, text: &str, font: Font) -> f64 {
        RULER.with(|ruler| {
            Self::select(ruler, font, text);
            ruler.context.measure_text(text).map_or(0.0, |metrics| metrics.width() / NOMINAL_SIZE)
        })
    }
}

async fn install(font: Font, file: &ArrayBuffer) -> Result<(), JsValue> {
    let face = FontFace::new_with_array_buffer(Typeface::of(font).family, file)?;
    JsFuture::from(face.load()?).await?;
    dom::document().fonts().add(&face)
}
