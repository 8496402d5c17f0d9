//! The parts of images that a canvas paints, no larger than they are shown.

use super::cut::{Cut, Cutter, Fetch, Piece};
use kurbo::Affine;
use resvg::tiny_skia::{ColorU8, Pixmap};
use std::collections::HashMap;
use std::io;

pub(super) const MAX_SIDE: u32 = 2048;
const MAX_CACHED_BYTES: usize = 24 << 20;

/// Decodes images on demand, and keeps a few.
pub struct Images<'a> {
    fetch: Fetch<'a>,
    cutter: Cutter,
    decoded: HashMap<(Cut, u32), Option<Paintable>>,
}

pub(super) struct Paintable {
    pub pixmap: Pixmap,
    /// From its pixels to shares of the whole picture.
    pub place: Affine,
}

impl<'a> Images<'a> {
    pub fn new(fetch: Fetch<'a>) -> Self {
        Self { fetch, cutter: Cutter::default(), decoded: HashMap::new() }
    }

    /// A cut for showing about `side` pixels across, unless the image is missing or unreadable.
    pub(super) fn get(&mut self, cut: Cut, side: f64) -> io::Result<Option<&Paintable>> {
        let key = (cut, (side as u32).clamp(1, MAX_SIDE).next_power_of_two());
        if !self.decoded.contains_key(&key) {
            let held = self.decoded.values();
            let sizes = held.map(|held| held.as_ref().map_or(0, |it| it.pixmap.data().len()));
            if sizes.map(|size| size + 4096).sum::<usize>() > MAX_CACHED_BYTES {
                self.decoded.clear();
            }
            let piece = self.cutter.cut(cut, key.1, self.fetch)?;
            self.decoded.insert(key, piece.and_then(Paintable::of));
        }
        Ok(self.decoded[&key].as_ref())
    }
}

impl Paintable {
    fn of(Piece { pixels, place, .. }: Piece) -> Option<Self> {
        let (width, height) = pixels.dimensions();
        let mut pixmap = Pixmap::new(width, height)?;
        for (to, from) in pixmap.pixels_mut().iter_mut().zip(pixels.pixels()) {
            *to = ColorU8::from_rgba(from[0], from[1], from[2], from[3]).premultiply();
        }
        let place = place.pre_scale_non_uniform(1.0 / f64::from(width), 1.0 / f64::from(height));
        Some(Self { pixmap, place })
    }
}
