//! Lines and arrows: their heads, and the gaps that a label or a hollow head cuts in them.

use super::{Paint, detail, sketch::Hand};
use crate::geometry::{self, polyline};
use crate::picture::Item;
use kurbo::{BezPath, Circle, ParamCurve, PathSeg, Point, Rect, Shape, Vec2};
use protocol::board::style::{Arrowhead, EndHead, StartHead};
use protocol::board::{Kind, Object, Placement};

/// The items are already turned, because the label stays upright.
pub fn items(object: &Object, placement: &Placement, label: Option<Rect>) -> Vec<Item> {
    let (paint, turn) = (Paint::of(object), geometry::turn(placement));
    let exact = geometry::outline(object, placement);
    let mut hand = Hand::of(object, placement);
    let mut shaft = turn * hand.trace(object, placement, &exact);
    let points = geometry::local_points(object, placement);

    let mut items = Vec::new();
    if object.get() == Some(Kind::Line) && geometry::is_loop(&points) {
        items.extend(paint.fill(&(turn * &exact), &mut hand));
    }
    // A head sits on the line as it was drawn, so the two meet however that wobbles.
    let drawn: Vec<PathSeg> = shaft.segments().collect();

    let mut heads = Vec::new();
    if let (Some(StartHead(head)), Some(end), [a, b, ..]) = (object.get(), drawn.first(), &*points)
    {
        heads.extend(Head::new(head, end.reverse(), a.distance(*b), paint.width));
    }
    if let (Some(EndHead(head)), Some(end), [.., a, b]) = (object.get(), drawn.last(), &*points) {
        heads.extend(Head::new(head, *end, a.distance(*b), paint.width));
    }

    let label = label.map(|label| geometry::rectangle(label, 0.0));
    for hole in heads.iter().filter(|head| head.is_hollow()).map(Head::path).chain(label) {
        shaft = outside(&shaft, &hole);
    }
    items.extend(paint.stroke(shaft));
    for head in heads {
        if matches!(head.kind, Arrowhead::Triangle | Arrowhead::Circle | Arrowhead::Diamond) {
            items.push(Item::Fill { path: head.path(), color: paint.color });
        }
        items.extend(paint.solid().stroke(head.path()));
    }
    items
}

struct Head {
    kind: Arrowhead,
    tip: Point,
    /// From the tip back along the line, as long as the head is.
    back: Vec2,
    line_width: f64,
}

impl Head {
    /// The head at the end of `segment`, which has `room` behind it before the line bends.
    fn new(kind: Arrowhead, segment: PathSeg, room: f64, line_width: f64) -> Option<Self> {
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

    fn is_hollow(&self) -> bool {
        use Arrowhead::{CircleOutline, DiamondOutline, TriangleOutline};
        matches!(self.kind, TriangleOutline | CircleOutline | DiamondOutline)
    }

    fn path(&self) -> BezPath {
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

/// The parts of `path` that are not within `hole`.
fn outside(path: &BezPath, hole: &BezPath) -> BezPath {
    let rim = geometry::edges(hole);
    let reach = hole.bounding_box();
    let mut kept = Vec::new();
    for segment in path.segments() {
        if !Shape::bounding_box(&segment).overlaps(reach) {
            kept.push(segment);
            continue;
        }
        let crossings = rim.iter().flat_map(|&edge| segment.intersect_line(edge));
        let mut cuts: Vec<f64> = crossings.map(|at| at.segment_t).chain([0.0, 1.0]).collect();
        cuts.sort_by(f64::total_cmp);
        let pieces = cuts.windows(2).filter(|cut| cut[1] - cut[0] > 1e-6);
        let pieces = pieces.map(|cut| segment.subsegment(cut[0]..cut[1]));
        kept.extend(pieces.filter(|piece| !geometry::encloses(&rim, piece.eval(0.5))));
    }
    BezPath::from_path_segments(kept.into_iter())
}
