//! The heads at the ends of a line.

use crate::geometry::polyline;
use crate::item::detail;
use kurbo::{BezPath, Circle, ParamCurve, PathSeg, Point, Shape, Vec2};
use protocol::board::style::Arrowhead;

pub struct Head {
    kind: Arrowhead,
    tip: Point,
    /// From the tip back along the line, as long as the head is.
    back: Vec2,
    line_width: f64,
}

impl Head {
    /// The head at the end of `segment`, which has `room` behind it before the line bends.
    pub fn new(kind: Arrowhead, segment: PathSeg, room: f64, line_width: f64) -> Option<Self> {
        let (length, share) = match kind {
            Arrowhead::Arrow => (25.0, 0.5),
            Arrowhead::Diamond | Arrowhead::DiamondOutline => (12.0, 0.25),
            _ => (15.0, 0.5),
        };
        let tip = segment.end();
        let back = (segment.eval(0.7) - tip).normalize();
        let back = back * f64::min(length * detail(line_width), room * share);
        back.is_finite().then_some(Self { kind, tip, back, line_width })
    }

    pub fn is_filled(&self) -> bool {
        matches!(self.kind, Arrowhead::Triangle | Arrowhead::Circle | Arrowhead::Diamond)
    }

    pub fn is_hollow(&self) -> bool {
        use Arrowhead::{CircleOutline, DiamondOutline, TriangleOutline};
        matches!(self.kind, TriangleOutline | CircleOutline | DiamondOutline)
    }

    pub fn path(&self) -> BezPath {
        let Self { tip, back, .. } = *self;
        let barbs = |degrees: f64| {
            let (sin, cos) = degrees.to_radians().sin_cos();
            [-sin, sin].map(|side| tip + back * cos + back.turn_90() * side)
        };
        let mut path = match (self.kind, barbs(20.0), barbs(25.0)) {
            (Arrowhead::Arrow, [left, right], _) => return polyline(&[left, tip, right]),
            (Arrowhead::Bar, ..) => return polyline(&barbs(90.0)),
            (Arrowhead::Triangle | Arrowhead::TriangleOutline, _, [left, right]) => {
                polyline(&[left, tip, right])
            }
            (Arrowhead::Diamond | Arrowhead::DiamondOutline, _, [left, right]) => {
                polyline(&[left, tip, right, tip + back * 2.0])
            }
            (Arrowhead::Circle | Arrowhead::CircleOutline, ..) => {
                let radius = (0.87 * back.hypot() + self.line_width) / 2.0;
                return Circle::new(tip, radius).to_path(radius * 1e-3 + 1e-9);
            }
        };
        path.close_path();
        path
    }
}
