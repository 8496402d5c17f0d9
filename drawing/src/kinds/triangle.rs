//! A triangle with two equal sides. It points up, or down when it is flipped.

use super::shape::{SHAPE, corner_radius};
use super::traits::{LabelBox, Traits};
use kurbo::{BezPath, Point, Size};
use protocol::board::{Object, Placement};

pub const TRIANGLE: Traits = Traits {
    name: "triangle",
    mirrors: true,
    ports: [[0.5, 0.0], [0.75, 0.5], [0.5, 1.0], [0.25, 0.5]],
    label_box,
    outline,
    ..SHAPE
};

/// It stands on the base, and gets wider and lower rather than break a word.
fn label_box(widest_word: &dyn Fn() -> f64) -> LabelBox {
    let across = widest_word().max(0.5);
    LabelBox { size: Size::new(across, 1.0 - across), drop: across / 2.0 }
}

fn outline(object: &Object, &Placement { width, height, flip_y, .. }: &Placement) -> BezPath {
    let (tip, base) = if flip_y { (height, 0.0) } else { (0.0, height) };
    let corners = [(width / 2.0, tip), (width, base), (0.0, base)].map(Point::from);
    let radius = corner_radius(object, width.min(height) / 2.0);
    let towards = |from: Point, to: Point| {
        if radius > 0.0 { from.lerp(to, radius / from.distance(to)) } else { from }
    };
    let mut path = BezPath::new();
    path.move_to(towards(corners[0], corners[1]));
    for [before, corner, after] in
        [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(|at| at.map(|i| corners[i]))
    {
        path.line_to(towards(corner, before));
        if radius > 0.0 {
            path.curve_to(corner, corner, towards(corner, after));
        }
    }
    path.close_path();
    path
}
