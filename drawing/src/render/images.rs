//! The parts of images that a canvas paints, no larger than they are shown.

use super::cut::{Cut, Cutter, Fetch, MAX_SIDE, Piece, shrunk};
use super::fonts::Bitmap;
use crate::file::pdfs::Pdfs;
use image::RgbaImage;
use kurbo::Affine;
use resvg::tiny_skia::{ColorU8, IntSize, Pixmap};
use std::collections::HashMap;
use std::io;

const MAX_CACHED_BYTES: usize = 24 << 20;

/// Decodes images on demand, and keeps a few.
pub struct Images<'a> {
    fetch: Fetch<'a>,
    pdfs: &'a dyn Pdfs,
    cutter: Cutter,
    decoded: HashMap<(Cut, u32), Option<Paintable>>,
}

pub(super) struct Paintable {
    pub pixmap: Pixmap,
    /// From its pixels to shares of the whole picture.
    pub place: Affine,
    pub is_simplified: bool,
}

impl<'a> Images<'a> {
    pub fn new(fetch: Fetch<'a>, pdfs: &'a dyn Pdfs) -> Self {
        Self { fetch, pdfs, cutter: Cutter::default(), decoded: HashMap::new() }
    }

    /// A cut for showing about `side` pixels across, unless the image is missing or unreadable.
    pub(super) fn get(&mut self, cut: Cut, side: f64) -> io::Result<Option<&Paintable>> {
        // A PDF's page is sharpest when it is drawn at just the size that it is shown.
        let key = match (cut.page, (side.round() as u32).clamp(1, MAX_SIDE)) {
            (Some(_), exact) => (cut, exact),
            (None, _) => (cut, (side as u32).clamp(1, MAX_SIDE).next_power_of_two()),
        };
        if !self.decoded.contains_key(&key) {
            let held = self.decoded.values();
            let sizes = held.map(|held| held.as_ref().map_or(0, |it| it.pixmap.data().len()));
            if sizes.map(|size| size + 4096).sum::<usize>() > MAX_CACHED_BYTES {
                self.decoded.clear();
            }
            let piece = self.cutter.cut(cut, key.1, self.fetch, self.pdfs)?;
            self.decoded.insert(key, piece.and_then(Paintable::of));
        }
        Ok(self.decoded[&key].as_ref())
    }
}

impl Paintable {
    fn of(Piece { pixels, place, is_simplified, .. }: Piece) -> Option<Self> {
        Some(Self { is_simplified, ..Self::new(pixels, place)? })
    }

    /// At most `side` pixels across, and placed in the coordinates of its glyph.
    pub fn of_emoji(bitmap: &Bitmap, side: f64) -> Option<Self> {
        Self::new(shrunk(&bitmap.pixels, side), bitmap.place())
    }

    fn new(mut pixels: RgbaImage, place: Affine) -> Option<Self> {
        let (width, height) = pixels.dimensions();
        for pixel in pixels.pixels_mut().filter(|pixel| pixel[3] < 255) {
            let color = ColorU8::from_rgba(pixel[0], pixel[1], pixel[2], pixel[3]).premultiply();
            pixel.0 = [color.red(), color.green(), color.blue(), color.alpha()];
        }
        let pixmap = Pixmap::from_vec(pixels.into_raw(), IntSize::from_wh(width, height)?)?;
        let place = place.pre_scale_non_uniform(1.0 / f64::from(width), 1.0 / f64::from(height));
        Some(Self { pixmap, place, is_simplified: false })
    }
}
