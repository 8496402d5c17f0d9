//! The exact lines of objects, before any width, wobble or paint.
//!
//! "Local" coordinates start at the top left of a placement's box before it is turned.

use kurbo::{Affine, BezPath, CubicBez, Line, PathEl, Point, Rect, Size};
use protocol::board::style::Route;
use protocol::board::{Object, Path, PathPoint, Placement};
use protocol::region::Bounds;

const ELBOW_RADIUS: f64 = 16.0;

/// A line whose ends are this close encloses an area, which takes the fill colour.
const LOOP_GAP: f64 = 8.0;

pub fn origin(placement: &Placement) -> Point {
    Point::new(placement.x, placement.y)
}

/// The placement's box in local coordinates.
pub fn local_box(placement: &Placement) -> Rect {
    Size::new(placement.width, placement.height).to_rect()
}

pub fn turn(placement: &Placement) -> Affine {
    if placement.angle == 0.0 {
        return Affine::IDENTITY;
    }
    Affine::rotate_about(placement.angle, local_box(placement).center())
}

pub fn to_board(placement: &Placement) -> Affine {
    turn(placement).then_translate(origin(placement).to_vec2())
}

pub fn to_local(placement: &Placement, on_board: Point) -> Point {
    turn(placement).inverse() * (on_board - origin(placement)).to_point()
}

/// The upright box on the board round a placement's turned box.
pub fn upright_box(placement: &Placement) -> Rect {
    to_board(placement).transform_rect_bbox(local_box(placement))
}

pub fn rect_of(bounds: Bounds) -> Rect {
    let [left, top, right, bottom] = <[i64; 4]>::from(bounds).map(|edge| edge as f64);
    Rect::new(left, top, right, bottom)
}

pub fn bounds_of(rect: Rect) -> Bounds {
    Bounds::around(rect.x0, rect.y0, rect.x1, rect.y1)
}

pub fn point_of(point: &PathPoint) -> Point {
    Point::new(point.x, point.y)
}

pub fn path_point(point: Point) -> PathPoint {
    PathPoint { x: point.x, y: point.y, pressure: None }
}

/// The points of a stroke, line or arrow, in local coordinates.
pub fn local_points(object: &Object, placement: &Placement) -> Vec<Point> {
    object.get_or_default::<Path>().stretched(placement).iter().map(point_of).collect()
}

/// The upright box round an object's geometry, without its line's width.
pub fn extent(object: &Object) -> Rect {
    let placement = object.get_or_default::<Placement>();
    let path = (placement.angle != 0.0).then(|| object.get::<Path>()).flatten();
    let points = path.map(|path| path.on_board(&placement)).unwrap_or_default();
    hull(points.iter().map(point_of)).unwrap_or_else(|| upright_box(&placement))
}

pub fn hull(points: impl IntoIterator<Item = Point>) -> Option<Rect> {
    points.into_iter().map(|point| Rect::from_points(point, point)).reduce(|a, b| a.union(b))
}

/// Whether a stroke or line comes back to where it began.
pub fn is_loop(points: &[Point]) -> bool {
    matches!(points, [first, _, .., last] if first.distance(*last) <= LOOP_GAP)
}

pub fn through(points: &[Point], route: Route) -> BezPath {
    match (route, points) {
        (Route::Curved, [first, _, .., last]) => spline(&[&[*first], points, &[*last]].concat()),
        (Route::Elbowed, [_, _, _, ..]) => elbows(points),
        _ => polyline(points),
    }
}

pub fn polyline(points: &[Point]) -> BezPath {
    let mut path = BezPath::with_capacity(points.len() + 1);
    if let [first, rest @ ..] = points {
        path.move_to(*first);
        // A lone point becomes a line of no length, which round caps paint as a dot.
        path.extend(if rest.is_empty() { points } else { rest }.iter().map(|&p| PathEl::LineTo(p)));
    }
    path
}

/// A Catmull-Rom curve through all but the first and last points, which only steer it.
pub(crate) fn spline(points: &[Point]) -> BezPath {
    let spans = points.windows(4).map(|p| {
        CubicBez::new(p[1], p[1] + (p[2] - p[0]) / 6.0, p[2] - (p[3] - p[1]) / 6.0, p[2]).into()
    });
    BezPath::from_path_segments(spans)
}

fn elbows(points: &[Point]) -> BezPath {
    let mut path = BezPath::new();
    path.move_to(points[0]);
    for bend in points.windows(3) {
        let (before, after) = (bend[0].distance(bend[1]), bend[1].distance(bend[2]));
        let radius = ELBOW_RADIUS.min(before / 2.0).min(after / 2.0);
        if radius > 0.0 {
            path.line_to(bend[1].lerp(bend[0], radius / before));
            path.quad_to(bend[1], bend[1].lerp(bend[2], radius / after));
        } else {
            path.line_to(bend[1]);
        }
    }
    path.line_to(points[points.len() - 1]);
    path
}

pub(crate) fn rectangle(area: Rect, radius: f64) -> BezPath {
    let Rect { x0, y0, x1, y1 } = area;
    let corners = [(x1, y0, 1., 0.), (x1, y1, 0., 1.), (x0, y1, -1., 0.), (x0, y0, 0., -1.)];
    let mut path = BezPath::new();
    path.move_to((x0 + radius, y0));
    for (x, y, dx, dy) in corners {
        path.line_to((x - dx * radius, y - dy * radius));
        if radius > 0.0 {
            path.quad_to((x, y), (x - dy * radius, y + dx * radius));
        }
    }
    path.close_path();
    path
}

/// A path as straight edges, so many that no eye or pointer can tell.
pub(crate) fn edges(path: &BezPath) -> Vec<Line> {
    let tolerance = path.control_box().size().max_side() * 2e-4 + 1e-6;
    let mut edges = Vec::with_capacity(path.elements().len());
    let (mut start, mut at) = (Point::ZERO, Point::ZERO);
    kurbo::flatten(path, tolerance, |element| {
        let to = element.end_point().unwrap_or(start);
        match element {
            PathEl::MoveTo(_) => start = to,
            _ => edges.push(Line::new(at, to)),
        }
        at = to;
    });
    edges
}

/// How far along `line`, as a share of it, `edge` crosses it.
pub(crate) fn crossing(line: Line, edge: Line) -> Option<f64> {
    let (along, across, apart) = (line.p1 - line.p0, edge.p1 - edge.p0, edge.p0 - line.p0);
    let area = along.cross(across);
    let (share, on_edge) = (apart.cross(across) / area, apart.cross(along) / area);
    // The slack keeps a line through a vertex from slipping between the two edges that meet there.
    let within = -1e-9..=1.0 + 1e-9;
    (within.contains(&share) && within.contains(&on_edge)).then_some(share)
}

pub(crate) fn distance(point: Point, edge: Line) -> f64 {
    let along = edge.p1 - edge.p0;
    let share = (point - edge.p0).dot(along) / along.hypot2().max(f64::MIN_POSITIVE);
    point.distance(edge.p0 + along * share.clamp(0.0, 1.0))
}

/// Whether a point is within edges, by the non-zero rule. An open run of them is closed first.
pub(crate) fn encloses(edges: &[Line], point: Point) -> bool {
    let closing = edges.last().zip(edges.first()).map(|(last, first)| Line::new(last.p1, first.p0));
    let windings = edges.iter().copied().chain(closing).map(|edge| {
        let side = (edge.p1 - edge.p0).cross(point - edge.p0);
        match (edge.p0.y <= point.y, edge.p1.y <= point.y) {
            (true, false) if side > 0.0 => 1,
            (false, true) if side < 0.0 => -1,
            _ => 0,
        }
    });
    windings.sum::<i32>() != 0
}
