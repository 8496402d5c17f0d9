//! Turns a line of text into placed glyphs. Lengths are at a font size of one, and y grows downwards.

use super::cache::Cache;
use super::face::{FaceId, Form, OURS};
use super::{installed, runs};
use kurbo::Vec2;
use protocol::board::style::Font;
use rustybuzz::{Direction, Face, UnicodeBuffer};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use unicode_bidi::{Level, ParagraphBidiInfo};

/// Runs in the machine's fonts, whose files must be opened to shape them.
static SHAPED: LazyLock<Cache<(FaceId, Direction, String), Vec<Shaped>>> =
    LazyLock::new(Cache::new);

pub struct Glyph<'a> {
    /// Its font, and its number there.
    pub key: (FaceId, u16),
    pub offset: Vec2,
    pub advance: f64,
    /// The characters that it stands for.
    pub text: &'a str,
}

impl Glyph<'_> {
    pub fn is_missing(&self) -> bool {
        self.key.1 == 0
    }

    pub fn form(&self) -> Arc<Form> {
        self.key.0.form(self.key.1)
    }
}

struct Shaped {
    id: u16,
    nudge: Vec2,
    advance: f64,
    /// Within its run. It is empty for all but a cluster's first glyph.
    text: Range<usize>,
}

/// The glyphs of one line, from left to right.
pub fn shape(text: &str, font: Font, right_to_left: bool) -> Vec<Glyph<'_>> {
    let mut glyphs = Vec::with_capacity(text.len());
    if text.is_empty() {
        return glyphs;
    }
    let base = if right_to_left { Level::rtl() } else { Level::ltr() };
    let (levels, stretches) = ParagraphBidiInfo::new(text, Some(base)).visual_runs(0..text.len());
    let mut pen = 0.0;
    for stretch in stretches {
        let mut direction = Direction::LeftToRight;
        let mut runs = runs::by_face(&text[stretch.clone()], font);
        if levels[stretch.start].is_rtl() {
            direction = Direction::RightToLeft;
            runs.reverse();
        }
        for (face, range) in runs {
            let run = &text[stretch.clone()][range];
            for Shaped { id, nudge, advance, text } in shape_run(face, run, direction).iter() {
                let (offset, text) = (Vec2::new(pen, 0.0) + *nudge, &run[text.clone()]);
                glyphs.push(Glyph { key: (face, *id), offset, advance: *advance, text });
                pen += advance;
            }
        }
    }
    glyphs
}

fn shape_run(face: FaceId, run: &str, direction: Direction) -> Arc<Vec<Shaped>> {
    match face {
        FaceId::Ours(index) => Arc::new(shape_in(&OURS[index], run, direction)),
        FaceId::Installed(index) => SHAPED.get((face, direction, run.to_owned()), || {
            let file = &installed::all()[index];
            let shaped = file.open(|face| shape_in(&Face::from_face(face), run, direction));
            // A font that has been removed since gives the glyph for a missing character.
            let shaped = shaped.unwrap_or_else(|| {
                vec![Shaped { id: 0, nudge: Vec2::ZERO, advance: 1.0, text: 0..run.len() }]
            });
            let bytes = size_of_val(&shaped[..]) + run.len();
            (shaped, bytes)
        }),
    }
}

fn shape_in(face: &Face, run: &str, direction: Direction) -> Vec<Shaped> {
    let mut buffer = UnicodeBuffer::new();
    buffer.push_str(run);
    buffer.set_direction(direction);
    let shaped = rustybuzz::shape(face, &[], buffer);
    let mut starts: Vec<_> = shaped.glyph_infos().iter().map(|g| g.cluster as usize).collect();
    starts.push(run.len());
    starts.sort_unstable();
    let (unit, mut last_start) = (1.0 / f64::from(face.units_per_em()), None);
    let glyphs = shaped.glyph_infos().iter().zip(shaped.glyph_positions()).map(|(info, place)| {
        let start = info.cluster as usize;
        let end = starts[starts.partition_point(|&other| other <= start)];
        let is_first = last_start.replace(start) != Some(start);
        Shaped {
            id: info.glyph_id as u16,
            nudge: Vec2::new(place.x_offset.into(), (-place.y_offset).into()) * unit,
            advance: f64::from(place.x_advance) * unit,
            text: start..if is_first { end } else { start },
        }
    });
    glyphs.collect()
}
