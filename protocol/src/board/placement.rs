use super::Register;
use crate::region::{Bounds, COORDINATE_LIMIT};
use crate::wire::{Reader, put_signed};

/// Lengths are stored in 256ths of a unit: an eighth of a pixel at the closest zoom.
const STEPS_PER_UNIT: f64 = 256.0;

const FLIP_X: u8 = 1;
const FLIP_Y: u8 = 2;
const ROTATED: u8 = 4;

/// Where an object is: a box that is flipped, then turned about its centre.
///
/// A [`Path`](super::Path) is stretched to fill the box, so moving or resizing a stroke never
/// rewrites its points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    /// Clockwise, in radians.
    pub angle: f64,
    pub flip_x: bool,
    pub flip_y: bool,
    /// Holds everything that the object paints. This alone decides its cell, because font
    /// metrics differ between machines, and registers can merge to a look that no author saw.
    pub bounds: Bounds,
}

impl Placement {
    /// An upright box whose bounds leave `padding` round it.
    pub fn upright(x: f64, y: f64, width: f64, height: f64, padding: f64) -> Self {
        let bounds = Bounds::around(x, y, x + width, y + height).grown(padding.ceil() as i64);
        Self { x, y, width, height, bounds, ..Self::default() }
    }

    /// The same placement somewhere else.
    pub fn moved(self, dx: f64, dy: f64) -> Self {
        let [left, top, right, bottom] = <[i64; 4]>::from(self.bounds).map(|edge| edge as f64);
        // Rounding to the nearest unit, not outwards, keeps bounds from growing with every move.
        let [x0, y0, x1, y1] = [left + dx, top + dy, right + dx, bottom + dy].map(f64::round);
        Self { x: self.x + dx, y: self.y + dy, bounds: Bounds::around(x0, y0, x1, y1), ..self }
    }

    /// The bounds come first in the value, so finding an object's cell reads no further.
    pub(super) fn decode_bounds(value: &[u8]) -> Option<Bounds> {
        read_bounds(&mut Reader(value))
    }
}

fn read_bounds(from: &mut Reader) -> Option<Bounds> {
    let (left, top) = (from.signed()?, from.signed()?);
    let (right, bottom) = (left.checked_add(from.signed()?)?, top.checked_add(from.signed()?)?);
    Some(Bounds::new(left, top, right, bottom))
}

impl Register for Placement {
    fn encode(&self) -> Vec<u8> {
        let bounds = self.bounds;
        let mut out = Vec::with_capacity(24);
        for number in [bounds.left(), bounds.top(), bounds.width(), bounds.height()] {
            put_signed(&mut out, number);
        }
        let corner = [self.x - bounds.left() as f64, self.y - bounds.top() as f64];
        for length in corner.into_iter().chain([self.width, self.height]) {
            let limit = 2.0 * COORDINATE_LIMIT as f64;
            put_signed(&mut out, (length.clamp(-limit, limit) * STEPS_PER_UNIT).round() as i64);
        }
        let rotated = self.angle != 0.0 && self.angle.is_finite();
        let flags = [(self.flip_x, FLIP_X), (self.flip_y, FLIP_Y), (rotated, ROTATED)];
        out.push(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).sum());
        if rotated {
            out.extend((self.angle as f32).to_be_bytes());
        }
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        let bounds = read_bounds(&mut from)?;
        let mut length = || {
            let length = from.signed()? as f64 / STEPS_PER_UNIT;
            (length.abs() <= 2.0 * COORDINATE_LIMIT as f64).then_some(length)
        };
        let (x, y) = (bounds.left() as f64 + length()?, bounds.top() as f64 + length()?);
        let (width, height) = (length()?.max(0.0), length()?.max(0.0));
        let flags = from.byte()?;
        let angle = if flags & ROTATED == 0 { 0.0 } else { f32::from_be_bytes(from.array()?) };
        let (flip_x, flip_y) = (flags & FLIP_X != 0, flags & FLIP_Y != 0);
        let placement = Self { x, y, width, height, angle: angle.into(), flip_x, flip_y, bounds };
        angle.is_finite().then_some(placement)
    }
}
