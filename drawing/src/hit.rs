//! Whether a pointer, an eraser, a box or a lasso touches an object. All points are on the board.
//!
//! A shape without a fill or a label is only its outline, so what lies within it can be reached.
//! Each test looks at the stored bounds first, which makes a miss cheap.

use crate::geometry::{self, crossing, distance, encloses};
use crate::kinds::{self, Body};
use crate::text::{Estimate, TextBox};
use kurbo::{Affine, Line, Point, Rect, Shape, Vec2};
use protocol::board::style::StrokeWidth;
use protocol::board::{Object, Placement, Text};

/// Whether the object is within `tolerance` of a point.
pub fn point(object: &Object, at: Point, tolerance: f64) -> bool {
    segment(object, at, at, tolerance)
}

/// Whether the object is within `tolerance` of the line between two points.
pub fn segment(object: &Object, from: Point, to: Point, tolerance: f64) -> bool {
    let area = Rect::from_points(from, to).inflate(tolerance, tolerance);
    Figure::near(object, area)
        .is_some_and(|figure| figure.touches(Line::new(from, to) - figure.origin, tolerance))
}

/// Whether a point is within the object's outline, filled or not.
pub fn interior(object: &Object, at: Point) -> bool {
    Figure::near(object, Rect::from_points(at, at))
        .is_some_and(|figure| figure.is_closed && encloses(&figure.edges, at - figure.origin))
}

/// Whether all of the object is in a box.
pub fn inside_box(object: &Object, area: Rect) -> bool {
    Figure::near(object, area.abs()).is_some_and(|figure| {
        let area = area.abs() - figure.origin;
        figure.edges.iter().all(|edge| area.contains_rect(edge.bounding_box()))
    })
}

/// Whether all of the object is in a loop, which closes by itself.
pub fn inside_lasso(object: &Object, lasso: &[Point]) -> bool {
    with_lasso(object, lasso, |figure, rope| {
        let is_held = |edge: &Line| rope.iter().all(|&part| crossing(*edge, part).is_none());
        encloses(rope, figure.edges[0].p0) && figure.edges.iter().all(is_held)
    })
}

/// Whether any of the object is in a loop, which closes by itself.
pub fn touches_lasso(object: &Object, lasso: &[Point]) -> bool {
    with_lasso(object, lasso, |figure, rope| {
        encloses(rope, figure.edges[0].p0) || rope.iter().any(|&part| figure.touches(part, 0.0))
    })
}

fn with_lasso(object: &Object, lasso: &[Point], test: impl Fn(&Figure, &[Line]) -> bool) -> bool {
    let area = geometry::hull(lasso.iter().copied());
    area.and_then(|area| Figure::near(object, area)).is_some_and(|figure| {
        let parts = lasso.iter().zip(lasso.iter().cycle().skip(1));
        test(&figure, &parts.map(|(&a, &b)| Line::new(a, b) - figure.origin).collect::<Vec<_>>())
    })
}

/// An object as straight edges, turned, and measured from its origin.
struct Figure {
    origin: Vec2,
    /// Never empty.
    edges: Vec<Line>,
    /// How far paint reaches from the edges.
    reach: f64,
    is_closed: bool,
    is_solid: bool,
    /// The edges of text that lies outside the outline.
    caption: Vec<Line>,
}

impl Figure {
    fn near(object: &Object, area: Rect) -> Option<Self> {
        let placement = object.get::<Placement>()?;
        if !geometry::rect_of(placement.bounds).overlaps(area) {
            return None;
        }
        let (traits, origin) = (kinds::of(object), geometry::origin(&placement).to_vec2());
        let outline = geometry::turn(&placement) * (traits.outline)(object, &placement);
        let (edges, body) = (geometry::edges(&outline), (traits.body)(object, &placement));
        let (is_closed, is_solid) =
            (body != Body::Open, matches!(body, Body::Filled | Body::Sheet));
        let StrokeWidth(width) = object.get_or_default();
        let reach = if body == Body::Sheet { 0.0 } else { f64::from(width) / 2.0 };

        let has_text = object.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
        let caption = (has_text && !is_solid).then(|| TextBox::of(object, &Estimate)).flatten();
        let caption = caption.map_or_else(Vec::new, |text| {
            let turn = Affine::translate(-origin) * text.to_board;
            geometry::edges(&(turn * geometry::rectangle(text.block(), 0.0)))
        });
        (!edges.is_empty()).then_some(Self { origin, edges, reach, is_closed, is_solid, caption })
    }

    fn touches(&self, line: Line, tolerance: f64) -> bool {
        let is_close = |&edge: &Line| {
            let ends = [(line.p0, edge), (line.p1, edge), (edge.p0, line), (edge.p1, line)];
            crossing(line, edge).is_some()
                || ends.into_iter().any(|(end, to)| distance(end, to) <= tolerance + self.reach)
        };
        (self.is_solid && encloses(&self.edges, line.p0))
            || encloses(&self.caption, line.p0)
            || self.edges.iter().chain(&self.caption).any(is_close)
    }
}
