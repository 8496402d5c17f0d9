//! A page's words and their boxes, in the order that they are drawn.

use crate::pdf::messages::Summary;
use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use kurbo::{Affine, BezPath, Point, Rect};

/// Together they fit one edit. A dense page of a paper has a third of that.
const MAX_TEXT_BYTES: usize = 30_000;
const MAX_WORDS: usize = 4000;

/// In a glyph's own units.
const EM: f64 = 1000.0;
/// A wider gap between two letters is a space, and a greater rise or fall is another line.
const SPACE: f64 = 0.15 * EM;
const LINE: f64 = 0.7 * EM;

const LIGATURES: [(char, &str); 5] =
    [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

pub fn summary<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Summary {
    let (width, height) = page.render_dimensions();
    let area = Rect::new(0.0, 0.0, width.into(), height.into());
    let (upright, settings) =
        (page.initial_transform(true).to_kurbo(), InterpreterSettings::default());
    let mut words = Words { area, ..Words::default() };
    interpret_page(
        page,
        &mut Context::new(upright, area, cache, page.xref(), settings),
        &mut words,
    );
    let shares =
        |own: &Rect| [own.x0 / area.x1, own.y0 / area.y1, own.x1 / area.x1, own.y1 / area.y1];
    let boxes = words.boxes.iter().map(|own| shares(own).map(|share| share as f32)).collect();
    Summary { size: [width, height].map(|side| side.min(1e6)), text: words.text, boxes }
}

#[derive(Default)]
struct Words {
    area: Rect,
    text: String,
    boxes: Vec<Rect>,
    /// Where the last letter began and ended.
    last: Option<(Point, Point)>,
    is_after_space: bool,
    /// Where in the text the last word begins.
    word_start: usize,
}

impl Words {
    fn add(&mut self, letters: &str, advance: f64, place: Affine) {
        let own = place.transform_rect_bbox(Rect::new(0.0, -0.25 * EM, advance, 0.85 * EM));
        let (start, end) = (place * Point::ZERO, place * Point::new(advance, 0.0));
        let is_full =
            self.text.len() + letters.len() > MAX_TEXT_BYTES || self.boxes.len() >= MAX_WORDS;
        // Slides hide what is yet to appear by moving it off the page. Fake bold is drawn twice.
        let is_repeat = self.last == Some((start, end)) && start != end;
        if is_full || is_repeat || !self.area.contains(own.center()) {
            return;
        }
        let behind = self.last.replace((start, end)).map(|last| place.inverse() * last.1);
        let behind = behind.unwrap_or_default();
        self.is_after_space |= behind.x < -SPACE || behind.x > EM || behind.y.abs() > LINE;
        let mut added = 0;
        for letter in letters.chars() {
            if letter.is_whitespace() || letter.is_control() {
                self.is_after_space = true;
                continue;
            }
            match (std::mem::take(&mut self.is_after_space), self.boxes.last_mut()) {
                (false, Some(word)) => *word = word.union(own),
                (true, Some(_)) => {
                    self.text.push(if behind.y.abs() > LINE { '\n' } else { ' ' });
                    self.boxes.push(own);
                    (self.word_start, added) = (self.text.len(), 0);
                }
                (_, None) => self.boxes.push(own),
            }
            match LIGATURES.iter().find(|ligature| ligature.0 == letter) {
                Some((_, parts)) => self.text.push_str(parts),
                // Letters are drawn from the left, so Hebrew and Arabic words come backwards.
                None if ('\u{590}'..='\u{8ff}').contains(&letter) => {
                    self.text.insert(self.word_start + added, letter);
                    added += letter.len_utf8();
                }
                None => self.text.push(letter),
            }
        }
    }
}

impl<'a> Device<'a> for Words {
    /// Invisible text counts too: it is how a scan has its words.
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let (advance, place) =
                (advance.map_or(EM / 2.0, f64::from), props.transform * glyph.transform());
            match glyph.as_unicode() {
                Some(BfString::Char(letter)) => {
                    self.add(letter.encode_utf8(&mut [0; 4]), advance, place)
                }
                Some(BfString::String(letters)) => self.add(&letters, advance, place),
                None => {}
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
