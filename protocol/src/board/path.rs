//! The points of a stroke, line or arrow: quantised, then stored as differences.
//!
//! The value is a codec byte, a byte for the grid, then each point as varint differences of x, y
//! and, in codec 2, pressure.

use super::{Placement, Register};
use crate::region::COORDINATE_LIMIT;
use crate::wire::{Reader, put_signed};

/// So many always fit one edit at a pen's speeds. A longer stroke is made in pieces.
pub const MAX_PATH_POINTS: usize = 6000;

const PLAIN: u8 = 1;
const WITH_PRESSURE: u8 = 2;
const PRESSURE_STEPS: f32 = 63.0;

/// The finest grid is 2^-8 of a unit, as for placements.
const FINEST: i8 = 8;
const COARSEST: i8 = -16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathPoint {
    pub x: f64,
    pub y: f64,
    /// From 0 to 1, if the device measured it.
    pub pressure: Option<f32>,
}

/// Points whose least x and least y are zero. A placement says where they are on the board.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    points: Vec<PathPoint>,
    /// The grid has 2^precision steps to a unit.
    precision: i8,
}

impl Path {
    /// Makes a path from points on the board, moving none by more than `tolerance`, and the
    /// upright placement that puts it there. The placement's bounds leave `padding` round it.
    pub fn place(points: &[PathPoint], tolerance: f64, padding: f64) -> (Self, Placement) {
        // Rounding moves a point by at most 0.71 of a step.
        let precision = ((0.71 / tolerance).log2().ceil() as i8).clamp(COARSEST, FINEST);
        let steps = 2f64.powi(precision.into());
        let limit = COORDINATE_LIMIT as f64;
        let snap = |at: f64| ((at.clamp(-limit, limit) * steps).round() as i64) as f64 / steps;
        let least = |axis: fn(&PathPoint) -> f64| {
            points.iter().map(|point| snap(axis(point))).reduce(f64::min).unwrap_or(0.0)
        };
        let (left, top) = (least(|point| point.x), least(|point| point.y));
        let measured = points.iter().any(|point| point.pressure.is_some());
        let points = points.iter().map(|point| PathPoint {
            x: snap(point.x) - left,
            y: snap(point.y) - top,
            pressure: measured.then(|| pressure_step(point) as f32 / PRESSURE_STEPS),
        });
        let path = Self { points: points.collect(), precision };
        let (width, height) = path.size();
        let placement = Placement::upright(left, top, width, height, padding);
        (path, placement)
    }

    /// The points before any placement.
    pub fn points(&self) -> &[PathPoint] {
        &self.points
    }

    pub fn size(&self) -> (f64, f64) {
        self.points.iter().fold((0.0, 0.0), |(w, h), point| (point.x.max(w), point.y.max(h)))
    }

    /// The points stretched and flipped to fill a placement's box, from its unrotated top left.
    pub fn stretched(&self, placement: &Placement) -> Vec<PathPoint> {
        let (width, height) = self.size();
        let fit = |at: f64, natural: f64, wanted: f64, flip: bool| {
            let share = if natural > 0.0 { at / natural } else { 0.5 };
            wanted * if flip { 1.0 - share } else { share }
        };
        let fitted = self.points.iter().map(|point| PathPoint {
            x: fit(point.x, width, placement.width, placement.flip_x),
            y: fit(point.y, height, placement.height, placement.flip_y),
            pressure: point.pressure,
        });
        fitted.collect()
    }

    /// The points where a placement puts them on the board.
    pub fn on_board(&self, placement: &Placement) -> Vec<PathPoint> {
        let (sin, cos) = placement.angle.sin_cos();
        let (half_width, half_height) = (placement.width / 2.0, placement.height / 2.0);
        let mut points = self.stretched(placement);
        for point in &mut points {
            let (dx, dy) = (point.x - half_width, point.y - half_height);
            point.x = placement.x + half_width + dx * cos - dy * sin;
            point.y = placement.y + half_height + dx * sin + dy * cos;
        }
        points
    }
}

fn pressure_step(point: &PathPoint) -> i64 {
    (point.pressure.unwrap_or(0.5).clamp(0.0, 1.0) * PRESSURE_STEPS).round() as i64
}

impl Register for Path {
    fn encode(&self) -> Vec<u8> {
        let measured = self.points.iter().any(|point| point.pressure.is_some());
        let mut out = vec![if measured { WITH_PRESSURE } else { PLAIN }, self.precision as u8];
        let steps = 2f64.powi(self.precision.into());
        let mut last = [0; 3];
        for point in &self.points {
            let next = [(point.x * steps) as i64, (point.y * steps) as i64, pressure_step(point)];
            for axis in 0..2 + usize::from(measured) {
                put_signed(&mut out, next[axis].wrapping_sub(last[axis]));
            }
            last = next;
        }
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        let (codec, precision) = (from.byte()?, from.byte()? as i8);
        if !matches!((codec, precision), (PLAIN | WITH_PRESSURE, COARSEST..=FINEST)) {
            return None;
        }
        let step = 2f64.powi((-precision).into());
        let measured = codec == WITH_PRESSURE;
        let mut points = Vec::with_capacity(value.len() / 2);
        let mut at = [0i64; 3];
        while !from.0.is_empty() {
            for axis in &mut at[..2 + usize::from(measured)] {
                *axis = axis.checked_add(from.signed()?).filter(|&at| at >= 0)?;
            }
            let pressure = measured.then(|| (at[2] as f32 / PRESSURE_STEPS).min(1.0));
            points.push(PathPoint { x: at[0] as f64 * step, y: at[1] as f64 * step, pressure });
        }
        Some(Self { points, precision })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_come_back_within_the_tolerance_near_and_far_from_the_origin() {
        let mut rng = fastrand::Rng::with_seed(5);
        for (origin, tolerance) in [(0.0, 0.1), (1e9, 0.1), (-3e10, 0.01), (500.0, 40.0)] {
            let mut point = || PathPoint {
                x: origin + rng.f64() * 900.0,
                y: origin - rng.f64() * 90.0,
                pressure: Some(rng.f32()),
            };
            let drawn: Vec<_> = (0..50).map(|_| point()).collect();
            let (path, placement) = Path::place(&drawn, tolerance, 1.0);
            let placement = Placement::decode(&placement.encode()).unwrap();
            let read = Path::decode(&path.encode()).unwrap().on_board(&placement);
            assert_eq!(read.len(), drawn.len());
            for (a, b) in drawn.iter().zip(read) {
                assert!((a.x - b.x).hypot(a.y - b.y) <= tolerance, "{a:?} became {b:?}");
                assert!((a.pressure.unwrap() - b.pressure.unwrap()).abs() < 0.01);
            }
        }
    }
}
