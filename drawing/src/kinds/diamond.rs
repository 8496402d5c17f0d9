use super::shape::{SHAPE, corner_radius};
use super::traits::{LabelBox, Traits};
use crate::geometry::local_box;
use kurbo::{BezPath, Point, Rect, Size};
use protocol::board::{Object, Placement};

pub const DIAMOND: Traits = Traits { name: "diamond", label_box, outline, ..SHAPE };

/// It gets wider and lower, rather than break a word.
fn label_box(widest_word: &dyn Fn() -> f64) -> LabelBox {
    let across = widest_word().max(0.5);
    LabelBox { size: Size::new(across, 1.0 - across), drop: 0.0 }
}

fn outline(object: &Object, placement: &Placement) -> BezPath {
    let area = local_box(placement);
    // Each tip is rounded from `across` to its side and `down` below or above it.
    let [across, down] =
        [area.width(), area.height()].map(|side| corner_radius(object, side / 2.0));
    let (Rect { x0, y0, x1, y1 }, Point { x, y }) = (area, area.center());
    let tips = [(x1, y, 1., 1.), (x, y1, -1., 1.), (x0, y, -1., -1.), (x, y0, 1., -1.)];
    let mut path = BezPath::new();
    path.move_to((x + across, y0 + down));
    for (x, y, dx, dy) in tips {
        path.line_to((x - dx * across, y - dy * down));
        if across > 0.0 {
            path.curve_to((x, y), (x, y), (x - dy * across, y + dx * down));
        }
    }
    path.close_path();
    path
}
