//! Keeps lines and arrows attached to the shapes that they are bound to.
//!
//! Whoever moves a shape also rewrites the stored path of its connectors. So a connector paints
//! from its own registers alone, and is right for a viewer who holds only one of its ends.

mod elbow;

use crate::fit::fitted;
use crate::geometry::{self, crossing, distance, encloses, local_box};
use crate::kinds;
use crate::text::Measure;
use kurbo::{Line, Point, Rect, Vec2};
use protocol::board::style::{Route, StrokeWidth};
use protocol::board::{
    Binding, Change, EndBinding, Object, ObjectId, Path, Placement, StartBinding,
};

/// How far a stored point may be from where it was put.
const TOLERANCE: f64 = 0.02;
/// How much further than its gap an end may be from its shape, and still touch it.
const SLACK: f64 = 1.0;

/// Whether a connector can hold on to an object.
pub fn is_bindable(object: &Object) -> bool {
    kinds::of(object).is_bindable
}

/// The binding for an end that is dropped at `at`, if that is in `target` or within `reach` of it.
///
/// Near the centre or the middle of a side, it snaps there. A frame binds by its border alone.
pub fn bind(target: &Object, at: Point, reach: f64) -> Option<Binding> {
    let traits = kinds::of(target);
    let placement = target.get::<Placement>().filter(|_| traits.is_bindable)?;
    let (own, at) = (local_box(&placement), geometry::to_local(&placement, at));
    let edges = geometry::edges(&kinds::outline(target, &placement));
    let is_inside = encloses(&edges, at) && !traits.holds_others;
    if !is_inside && edges.iter().all(|&edge| distance(at, edge) > reach) {
        return None;
    }
    let share = |at: f64, of: f64| if of > 0.0 { (at / of).clamp(0.0, 1.0) as f32 } else { 0.5 };
    let mut anchor = [share(at.x, own.width()), share(at.y, own.height())];
    let side = own.size().min_side();
    let spots = traits.ports.map(|spot| (spot, reach.min(side / 4.0)));
    for (spot, pull) in spots.into_iter().chain([([0.5, 0.5], side / 4.0)]) {
        if at.distance(anchor_in(own, spot)) <= pull {
            anchor = spot;
        }
    }
    let line_width = target.get_or_default::<StrokeWidth>().0;
    let gap = (2.5 * line_width).max(5.0).min(side as f32 / 4.0) + line_width / 2.0;
    Some(Binding { target: target.id(), anchor, gap: Some(gap) })
}

pub fn bindings(connector: &Object) -> [Option<Binding>; 2] {
    [connector.get().map(|StartBinding(start)| start), connector.get().map(|EndBinding(end)| end)]
}

/// The shapes that a connector's start and end are bound to.
pub fn targets(connector: &Object) -> [Option<ObjectId>; 2] {
    bindings(connector).map(|binding| Some(binding?.target))
}

/// Whether each end touches the shape that is given for it.
pub fn is_attached(connector: &Object, start: Option<&Object>, end: Option<&Object>) -> bool {
    let points = points(connector);
    let ends = [(points.first(), start), (points.last(), end)].into_iter();
    ends.zip(bindings(connector)).all(|((at, shape), binding)| {
        let hold = binding.zip(shape).and_then(Hold::new);
        hold.zip(at).is_none_or(|(hold, &at)| hold.is_touched_at(at))
    })
}

/// The points of a line or arrow on the board.
pub fn points(connector: &Object) -> Vec<Point> {
    let placement = connector.get_or_default::<Placement>();
    connector.get_or_default::<Path>().on_board(&placement).iter().map(geometry::point_of).collect()
}

/// The change that puts a connector through `points`: its path, and its placement with bounds.
pub fn place(connector: &Object, points: &[Point], measure: &dyn Measure) -> Change {
    let points: Vec<_> = points.iter().copied().map(geometry::path_point).collect();
    let (path, placement) = Path::place(&points, TOLERANCE, 0.0);
    fitted(Some(connector), Change::new(connector.id()).set(&path).set(&placement), measure)
}

/// The change that attaches a connector to its shapes where they now are, unless it is attached.
///
/// `start` and `end` are the objects that its bindings name. An end whose shape is `None`, because
/// it is unbound or isn't held, stays where it is. Call it also after a change of [`Route`].
pub fn reroute(
    connector: &Object,
    start: Option<&Object>,
    end: Option<&Object>,
    measure: &dyn Measure,
) -> Option<Change> {
    let before = points(connector);
    let [from, to] = bindings(connector);
    let after = route(&before, connector.get_or_default(), from.zip(start), to.zip(end));
    let is_as_before = |after: &[Point]| {
        before.len() == after.len()
            && before.iter().zip(after).all(|(a, b)| a.distance(*b) <= 3.0 * TOLERANCE)
    };
    // Storing a route drops the points that lie in line, which may make it the same after all.
    let change = (!is_as_before(&after)).then(|| place(connector, &after, measure))?;
    (!is_as_before(&points(&connector.with(&change)))).then_some(change)
}

/// `points` with each bound end moved to its shape. An elbowed route gets new bends as well.
pub fn route(
    points: &[Point],
    route: Route,
    start: Option<(Binding, &Object)>,
    end: Option<(Binding, &Object)>,
) -> Vec<Point> {
    let [first, bends @ .., last] = points else { return points.to_vec() };
    let (start, end) = (start.and_then(Hold::new), end.and_then(Hold::new));
    let from = start.as_ref().map_or(*first, Hold::aim);
    let to = end.as_ref().map_or(*last, Hold::aim);
    if route == Route::Elbowed {
        let port = |hold: Option<Hold>, at, other| match hold {
            Some(hold) => hold.port(other),
            None => elbow::Port { at, heading: None, shape: None },
        };
        return elbow::route(port(start, from, to), port(end, to, from));
    }
    let meet = |hold: Option<Hold>, aim, next| hold.map_or(aim, |hold| hold.meet_from(next));
    let first = meet(start, from, *bends.first().unwrap_or(&to));
    let last = meet(end, to, *bends.last().unwrap_or(&from));
    // Between shapes that overlap, ends on the outlines would make the arrow point backwards.
    if bends.is_empty() && (last - first).dot(to - from) <= 0.0 {
        return vec![from, to];
    }
    [&[first], bends, &[last]].concat()
}

pub(crate) fn anchor_in(own: Rect, [x, y]: [f32; 2]) -> Point {
    Point::new(f64::from(x) * own.width(), f64::from(y) * own.height())
}

/// One end's hold on its shape.
struct Hold {
    binding: Binding,
    placement: Placement,
    /// In local coordinates.
    edges: Vec<Line>,
}

impl Hold {
    fn new((binding, shape): (Binding, &Object)) -> Option<Self> {
        shape.bounds()?;
        let placement = shape.get()?;
        Some(Self {
            binding,
            placement,
            edges: geometry::edges(&kinds::outline(shape, &placement)),
        })
    }

    fn anchor(&self) -> Point {
        anchor_in(local_box(&self.placement), self.binding.anchor)
    }

    fn aim(&self) -> Point {
        geometry::to_board(&self.placement) * self.anchor()
    }

    fn is_touched_at(&self, end: Point) -> bool {
        let at = geometry::to_local(&self.placement, end);
        let is_by_the_outline = |gap: f32| {
            let reach = if encloses(&self.edges, at) { SLACK } else { f64::from(gap) + SLACK };
            self.edges.iter().any(|&edge| distance(at, edge) <= reach)
        };
        at.distance(self.anchor()) <= SLACK || self.binding.gap.is_some_and(is_by_the_outline)
    }

    /// Where a line from `outside` to the anchor stops.
    fn meet_from(&self, outside: Point) -> Point {
        let (from, anchor) = (geometry::to_local(&self.placement, outside), self.anchor());
        let heading = (anchor - from).normalize();
        let Some(gap) = self.binding.gap.map(f64::from).filter(|_| heading.is_finite()) else {
            return self.aim();
        };
        // An anchor just off the outline still ends at the same gap as one within it.
        let ray = Line::new(from, anchor + heading * 2.0 * gap);
        let entry = self.edges.iter().filter_map(|&edge| crossing(ray, edge)).reduce(f64::min);
        match entry.filter(|_| !encloses(&self.edges, from)) {
            Some(share) => {
                let reached = from + heading * (share * ray.length() - gap).max(0.0);
                geometry::to_board(&self.placement) * reached
            }
            None => self.aim(),
        }
    }

    /// Where an elbowed connector leaves: by the anchor's side or, from the centre, facing `other`.
    fn port(&self, other: Point) -> elbow::Port {
        let (shape, aim) = (geometry::upright_box(&self.placement), self.aim());
        let lean = |to: Point| {
            let Vec2 { x, y } = to - shape.center();
            Vec2::new(x / shape.width().max(1e-6), y / shape.height().max(1e-6))
        };
        let lean = if lean(aim).hypot() < 0.1 { lean(other) } else { lean(aim) };
        let heading = if lean.x.abs() >= lean.y.abs() {
            Vec2::new(lean.x.signum(), 0.0)
        } else {
            Vec2::new(0.0, lean.y.signum())
        };
        let gap = self.binding.gap.map_or(0.0, f64::from);
        let at = self.meet_from(aim + heading * (2.0 * shape.size().max_side() + 2.0 * gap));
        elbow::Port { at, heading: Some(heading), shape: Some(shape) }
    }
}
