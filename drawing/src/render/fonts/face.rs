//! One font, ours or the machine's, and the look of its glyphs.

use super::cache::Cache;
use super::{FILES, installed};
use crate::text::Typeface;
use image::{ImageFormat, RgbaImage};
use kurbo::{Affine, BezPath, Rect};
use protocol::board::style::Font;
use rustybuzz::Face;
use rustybuzz::ttf_parser::{self, GlyphId, OutlineBuilder, RasterImageFormat};
use std::sync::{Arc, LazyLock};

pub static OURS: LazyLock<[Face; 4]> =
    LazyLock::new(|| FILES.map(|file| Face::from_slice(file, 0).expect("our fonts are sound")));
static FORMS: LazyLock<Cache<(FaceId, u16), Form>> = LazyLock::new(Cache::new);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaceId {
    Ours(usize),
    Installed(usize),
}

/// Lengths are at a font size of one, and y grows downwards.
#[derive(Default)]
pub struct Form {
    pub outline: BezPath,
    /// A colour emoji has this instead.
    pub bitmap: Option<Bitmap>,
}

pub struct Bitmap {
    pub pixels: RgbaImage,
    pub area: Rect,
}

impl FaceId {
    pub fn of(font: Font) -> Self {
        Self::Ours(Typeface::FONTS.iter().position(|&other| other == font).unwrap_or(0))
    }

    pub fn has(self, character: char) -> bool {
        match self {
            Self::Ours(index) => OURS[index].glyph_index(character).is_some(),
            Self::Installed(index) => installed::all()[index].has(character),
        }
    }

    pub fn form(self, id: u16) -> Arc<Form> {
        FORMS.get((self, id), || {
            let read = |face: &ttf_parser::Face| Form::of(face, GlyphId(id));
            let form = match self {
                Self::Ours(index) => read(&OURS[index]),
                Self::Installed(index) => {
                    installed::all()[index].open(|face| read(&face)).unwrap_or_default()
                }
            };
            let pixels = form.bitmap.as_ref().map_or(0, |bitmap| bitmap.pixels.len());
            let bytes = size_of_val(form.outline.elements()) + pixels;
            (form, bytes)
        })
    }
}

impl Form {
    fn of(face: &ttf_parser::Face, id: GlyphId) -> Self {
        if let bitmap @ Some(_) = Bitmap::of(face, id) {
            return Self { outline: BezPath::new(), bitmap };
        }
        let mut pen = Pen(BezPath::new());
        face.outline_glyph(id, &mut pen);
        let unit = 1.0 / f64::from(face.units_per_em());
        Self { outline: Affine::scale_non_uniform(unit, -unit) * pen.0, bitmap: None }
    }
}

impl Bitmap {
    fn of(face: &ttf_parser::Face, id: GlyphId) -> Option<Self> {
        let image = face.glyph_raster_image(id, u16::MAX);
        let image =
            image.filter(|it| it.format == RasterImageFormat::PNG && it.pixels_per_em > 0)?;
        let pixels = image::load_from_memory_with_format(image.data, ImageFormat::Png).ok()?;
        let (left, bottom) = (f64::from(image.x), -f64::from(image.y));
        let (width, height) = (f64::from(pixels.width()), f64::from(pixels.height()));
        let area = Rect::new(left, bottom - height, left + width, bottom);
        let area = area.scale_from_origin(1.0 / f64::from(image.pixels_per_em));
        Some(Self { pixels: pixels.into_rgba8(), area })
    }

    /// From shares of it to the coordinates of its glyph.
    pub fn place(&self) -> Affine {
        Affine::scale_non_uniform(self.area.width(), self.area.height())
            .then_translate(self.area.origin().to_vec2())
    }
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
