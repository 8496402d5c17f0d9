//! The hand-drawn look: each line is drawn twice, a little off each time.
//!
//! The wobble follows the method of Rough.js, with its random series and its constants, so that a
//! drawing from Excalidraw looks here as it did there, and ours there as it does here.

use crate::geometry::{self, spline};
use crate::item::detail;
use kurbo::{BezPath, CubicBez, Line, ParamCurve, PathEl, PathSeg, Point, Rect, Size, Vec2};
use protocol::board::style::{Dash, Roughness, Seed, StrokeWidth};
use protocol::board::{Object, Placement};
use std::f64::consts::{FRAC_PI_2, TAU};

/// How far a point strays at a roughness of one.
const STRAY: f64 = 2.0;
/// The usual size from which a shape takes the full wobble.
pub const ROOMY: Size = Size::new(50.0, 20.0);

pub struct Hand {
    seed: u32,
    state: u32,
    roughness: f64,
    /// Dashes drawn twice would fill each other's gaps.
    twice: bool,
    /// Whether lines meet exactly at their ends.
    joined: bool,
}

pub fn seed(object: &Object) -> u32 {
    let [a, b, c, d] = object.id().tail();
    object.get::<Seed>().map_or(u32::from_be_bytes([a, b, c, d]) >> 1, |seed| seed.0).max(1)
}

impl Hand {
    /// An object whose long and short sides are under `roomy` wobbles less.
    pub fn of(object: &Object, placement: &Placement, roomy: Size) -> Self {
        let level = object.get_or_default::<Roughness>().0.min(3);
        let size = geometry::local_box(placement).size();
        let is_roomy = size.min_side() >= roomy.height && size.max_side() >= roomy.width;
        let restraint = match size.max_side() {
            _ if is_roomy => 1.0,
            ..10.0 => 3.0,
            _ => 2.0,
        };
        let fineness = detail(object.get_or_default::<StrokeWidth>().0.into()).min(1.0);
        Self {
            seed: seed(object),
            state: seed(object),
            roughness: f64::from(level) / restraint * fineness,
            twice: object.get_or_default::<Dash>() == Dash::Solid,
            joined: level < 2,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.roughness == 0.0
    }

    /// As [`Self::follow`], for a path with round corners, where a gap between segments would show.
    pub fn follow_joined(&mut self, exact: &BezPath) -> BezPath {
        self.joined = true;
        self.follow(exact)
    }

    /// Draws each segment of a path in turn.
    pub fn follow(&mut self, exact: &BezPath) -> BezPath {
        if self.is_exact() {
            return exact.clone();
        }
        let mut passes = [Vec::new(), Vec::new()];
        for segment in exact.segments() {
            for (pass, drawn) in passes.iter_mut().enumerate().take(1 + usize::from(self.twice)) {
                drawn.push(PathSeg::Cubic(match segment {
                    PathSeg::Line(line) => self.line(line, if pass == 0 { 1.0 } else { 0.5 }),
                    _ => self.bend(segment.to_cubic(), STRAY + 0.3 * pass as f64),
                }));
            }
        }
        let drawn = passes.into_iter().flatten();
        if self.twice {
            return BezPath::from_path_segments(drawn);
        }
        // Dashes start afresh on each segment, so no corner falls in a gap.
        drawn.flat_map(|segment| [PathEl::MoveTo(segment.start()), segment.as_path_el()]).collect()
    }

    /// Draws the lines of a hatched fill, each once and with a lighter touch.
    pub fn shade(&mut self, lines: &[Line]) -> BezPath {
        if self.is_exact() {
            return BezPath::from_path_segments(lines.iter().map(|&line| line.into()));
        }
        BezPath::from_path_segments(lines.iter().map(|&line| self.line(line, 0.6).into()))
    }

    fn random(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(48271);
        f64::from(self.state & 0x7fff_ffff) / 2f64.powi(31)
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.roughness * (low + self.random() * (high - low))
    }

    fn stray(&mut self, reach: f64) -> Vec2 {
        Vec2::new(self.between(-reach, reach), self.between(-reach, reach))
    }

    fn line(&mut self, Line { p0, p1 }: Line, looseness: f64) -> CubicBez {
        let (span, length) = (p1 - p0, p0.distance(p1));
        let care = (1.233_334 - 0.001_666_8 * length).max(0.4);
        let care = if length < 200.0 { 1.0 } else { care };
        let reach = STRAY.min(length / 10.0) * looseness * care;
        let early = 0.2 + 0.2 * self.random();
        let sag = Vec2::new(span.y, -span.x) * care / 100.0;
        let bow = Vec2::new(self.between(-sag.x, sag.x), self.between(-sag.y, sag.y));
        let start = if self.joined { p0 } else { p0 + self.stray(reach) };
        let [a, b] = [early, 2.0 * early].map(|share| p0 + span * share + bow + self.stray(reach));
        CubicBez::new(start, a, b, if self.joined { p1 } else { p1 + self.stray(reach) })
    }

    fn bend(&mut self, exact: CubicBez, reach: f64) -> CubicBez {
        CubicBez { p1: exact.p1 + self.stray(reach), p2: exact.p2 + self.stray(reach), ..exact }
    }

    pub fn curve(&mut self, points: &[Point]) -> BezPath {
        let [first, .., last] = points else { return geometry::polyline(points) };
        let guides = [&[*first], points, &[*last]].concat();
        let pass = |hand: &mut Self, reach: f64| {
            spline(&guides.iter().map(|&point| point + hand.stray(reach)).collect::<Vec<_>>())
        };
        let mut path = pass(self, 1.0 + 0.2 * self.roughness);
        if self.twice {
            self.state = self.seed.wrapping_add(1);
            path.extend(pass(self, 1.5 + 0.33 * self.roughness));
        }
        path
    }

    pub fn ellipse(&mut self, area: Rect) -> BezPath {
        let radii = area.size().to_vec2() / 2.0;
        let girth = TAU * (radii.hypot2() / 2.0).sqrt();
        let step = TAU / (9.0 * (girth / 200.0).sqrt()).clamp(9.0, 400.0).ceil();
        // Rough.js spends two numbers on radii, which Excalidraw then keeps exact.
        self.stray(0.0);
        let longest_overlap = self.between(0.4, 1.0);
        let overlap = step * self.between(0.1, longest_overlap);
        let mut path = self.lap(area, step, 1.0, overlap);
        if self.twice {
            path.extend(self.lap(area, step, 1.5, 0.0));
        }
        path
    }

    /// Once round an ellipse, from near its top, and `overlap` radians more.
    fn lap(&mut self, area: Rect, step: f64, reach: f64, overlap: f64) -> BezPath {
        let start = self.between(-0.5, 0.5) - FRAC_PI_2;
        let round = (0..(TAU / step).round() as u32).map(|index| (f64::from(index) * step, 1.0));
        let finish = [(overlap / 2.0, 1.0), (overlap, 0.98), (overlap / 2.0, 0.9)];
        let guides = [(-step, 0.9)].into_iter().chain(round).chain(finish).map(|(angle, share)| {
            let Vec2 { x, y } = Vec2::from_angle(start + angle) * share / 2.0;
            area.center() + Vec2::new(x * area.width(), y * area.height()) + self.stray(reach)
        });
        spline(&guides.collect::<Vec<_>>())
    }
}
