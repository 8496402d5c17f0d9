//! The font files, and text as their glyphs.
//!
//! A character comes from the chosen font, or else our others, or else a font of this machine.

use crate::picture::TextRun;
use crate::text::{Measure, Typeface};
use kurbo::{Affine, BezPath, Vec2};
use protocol::board::style::Font;
use resvg::usvg::fontdb;
use rustybuzz::ttf_parser::{self, GlyphId, OutlineBuilder};
use rustybuzz::{Direction, Face, UnicodeBuffer};
use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_segmentation::UnicodeSegmentation;

/// In the order of [`Typeface::FONTS`].
const WEB_FILES: [&[u8]; 4] = [
    include_bytes!("../../../fonts/handwriting.woff2"),
    include_bytes!("../../../fonts/sans.woff2"),
    include_bytes!("../../../fonts/mono.woff2"),
    include_bytes!("../../../fonts/virgil.woff2"),
];
const FILES: [&[u8]; 4] = [
    include_bytes!("../../../fonts/handwriting.ttf"),
    include_bytes!("../../../fonts/sans.ttf"),
    include_bytes!("../../../fonts/mono.ttf"),
    include_bytes!("../../../fonts/virgil.ttf"),
];

/// A machine's font stays in memory once it is used.
const MAX_BORROWED: usize = 8;
const MAX_SEARCHES: usize = 4096;

static OURS: LazyLock<[Face; 4]> =
    LazyLock::new(|| FILES.map(|file| Face::from_slice(file, 0).expect("our fonts are sound")));

static INSTALLED: LazyLock<Arc<fontdb::Database>> = LazyLock::new(|| {
    let mut all = fontdb::Database::new();
    for file in FILES {
        all.load_font_source(fontdb::Source::Binary(Arc::new(file)));
    }
    all.load_system_fonts();
    all.set_serif_family("Inter");
    all.set_sans_serif_family("Inter");
    all.set_cursive_family("Playpen Sans");
    all.set_monospace_family("JetBrains Mono");
    Arc::new(all)
});

/// The WOFF2 file that the page asks for as `fonts/NAME`.
pub fn web_file(name: &str) -> Option<&'static [u8]> {
    let index = Typeface::FONTS.iter().position(|&font| Typeface::of(font).file == name)?;
    Some(WEB_FILES[index])
}

pub(super) fn installed() -> Arc<fontdb::Database> {
    INSTALLED.clone()
}

/// Measures with the font files.
pub struct FontFiles;

impl Measure for FontFiles {
    fn width(&self, text: &str, font: Font) -> f64 {
        shape(text, font, false).iter().map(|glyph| glyph.advance).sum()
    }
}

/// Lengths are at a font size of one, and y grows downwards.
pub(super) struct Glyph<'a> {
    face: &'static Face<'static>,
    id: GlyphId,
    pub offset: Vec2,
    pub advance: f64,
    /// The characters that it stands for.
    pub text: &'a str,
}

impl Glyph<'_> {
    /// Tells glyphs apart.
    pub fn key(&self) -> (usize, u16) {
        (std::ptr::from_ref(self.face).addr(), self.id.0)
    }

    pub fn is_missing(&self) -> bool {
        self.id.0 == 0
    }

    pub fn outline(&self) -> BezPath {
        let mut pen = Pen(BezPath::new());
        self.face.outline_glyph(self.id, &mut pen);
        let unit = 1.0 / f64::from(self.face.units_per_em());
        Affine::scale_non_uniform(unit, -unit) * pen.0
    }
}

impl TextRun {
    /// From the coordinates of its glyphs to those of its picture.
    pub(super) fn transform(&self) -> Affine {
        Affine::scale_non_uniform(self.size * self.stretch, self.size)
            .then_translate(self.at.to_vec2())
    }

    pub(super) fn glyphs(&self) -> Vec<Glyph<'_>> {
        shape(&self.text, self.font, self.right_to_left)
    }

    /// The characters that no font here can draw.
    pub fn undrawn(&self) -> Vec<char> {
        let glyphs = if self.text.is_ascii() { Vec::new() } else { self.glyphs() };
        glyphs
            .iter()
            .filter(|glyph| glyph.is_missing())
            .filter_map(|g| g.text.chars().next())
            .collect()
    }
}

/// The glyphs of one line, from left to right.
fn shape(text: &str, font: Font, right_to_left: bool) -> Vec<Glyph<'_>> {
    let mut glyphs = Vec::with_capacity(text.len());
    if text.is_empty() {
        return glyphs;
    }
    let base = if right_to_left { Level::rtl() } else { Level::ltr() };
    let (levels, runs) = ParagraphBidiInfo::new(text, Some(base)).visual_runs(0..text.len());
    let mut pen = 0.0;
    for run in runs {
        let is_leftward = levels[run.start].is_rtl();
        let mut pieces = by_face(&text[run], font);
        if is_leftward {
            pieces.reverse();
        }
        for (face, piece) in pieces {
            let mut buffer = UnicodeBuffer::new();
            buffer.push_str(piece);
            buffer.set_direction(if is_leftward {
                Direction::RightToLeft
            } else {
                Direction::LeftToRight
            });
            let shaped = rustybuzz::shape(face, &[], buffer);
            let mut starts: Vec<_> =
                shaped.glyph_infos().iter().map(|g| g.cluster as usize).collect();
            starts.push(piece.len());
            starts.sort_unstable();
            let unit = 1.0 / f64::from(face.units_per_em());
            let mut last_start = None;
            for (info, place) in shaped.glyph_infos().iter().zip(shaped.glyph_positions()) {
                let start = info.cluster as usize;
                let end = starts[starts.partition_point(|&other| other <= start)];
                let is_first = last_start.replace(start) != Some(start);
                let nudge = Vec2::new(place.x_offset.into(), (-place.y_offset).into()) * unit;
                let advance = f64::from(place.x_advance) * unit;
                glyphs.push(Glyph {
                    face,
                    id: GlyphId(info.glyph_id as u16),
                    offset: Vec2::new(pen, 0.0) + nudge,
                    advance,
                    text: if is_first { &piece[start..end] } else { "" },
                });
                pen += advance;
            }
        }
    }
    glyphs
}

/// Cuts text wherever the font that has its characters changes.
fn by_face(text: &str, font: Font) -> Vec<(&'static Face<'static>, &str)> {
    let chosen = &OURS[Typeface::FONTS.iter().position(|&other| other == font).unwrap_or(0)];
    let mut pieces: Vec<(&Face, std::ops::Range<usize>)> = Vec::new();
    for (at, cluster) in text.grapheme_indices(true) {
        let base = cluster.chars().next().unwrap_or(' ');
        let ours = [chosen].into_iter().chain(&*OURS).find(|face| face.glyph_index(base).is_some());
        let face = ours.or_else(|| borrowed(base)).unwrap_or(&OURS[1]);
        match pieces.last_mut() {
            Some((last, range)) if std::ptr::eq(*last, face) => range.end = at + cluster.len(),
            _ => pieces.push((face, at..at + cluster.len())),
        }
    }
    pieces.into_iter().map(|(face, range)| (face, &text[range])).collect()
}

/// One of this machine's fonts that has an outline for a character.
fn borrowed(character: char) -> Option<&'static Face<'static>> {
    type Found = (Vec<&'static Face<'static>>, HashSet<char>);
    static FOUND: LazyLock<Mutex<Found>> = LazyLock::new(Mutex::default);
    let draws = |face: &ttf_parser::Face| {
        face.glyph_index(character).and_then(|id| face.glyph_bounding_box(id)).is_some()
    };
    let (faces, searched) = &mut *FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(face) = faces.iter().find(|face| draws(face)) {
        return Some(face);
    }
    if faces.len() >= MAX_BORROWED || searched.len() >= MAX_SEARCHES || !searched.insert(character)
    {
        return None;
    }
    let is_regular = |info: &&fontdb::FaceInfo| {
        info.style == fontdb::Style::Normal && info.weight == fontdb::Weight::NORMAL
    };
    let (file, index) = INSTALLED.faces().filter(is_regular).find_map(|info| {
        INSTALLED.with_face_data(info.id, |file, index| {
            draws(&ttf_parser::Face::parse(file, index).ok()?).then(|| (file.to_vec(), index))
        })?
    })?;
    faces.push(Box::leak(Box::new(Face::from_slice(file.leak(), index)?)));
    faces.last().copied()
}

struct Pen(BezPath);

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to((x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to((x, y));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to((x1, y1), (x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.curve_to((x1, y1), (x2, y2), (x, y));
    }

    fn close(&mut self) {
        self.0.close_path();
    }
}
