use super::shape::{self, SHAPE};
use super::traits::{LabelBox, Subject, Traits};
use crate::geometry::local_box;
use crate::item::Item;
use crate::paint::Paint;
use crate::paint::sketch::{Hand, ROOMY};
use kurbo::{BezPath, Ellipse, Shape, Size};
use protocol::board::{Object, Placement};
use std::f64::consts::FRAC_1_SQRT_2;

pub const ELLIPSE: Traits = Traits {
    name: "ellipse",
    properties: |object| shape::properties(object, &[]),
    label_box,
    outline,
    look,
    ..SHAPE
};

/// It gets wider and lower, rather than break a word.
fn label_box(widest_word: &dyn Fn() -> f64) -> LabelBox {
    let across = widest_word().max(FRAC_1_SQRT_2);
    LabelBox { size: Size::new(across, (1.0 - across * across).sqrt()), drop: 0.0 }
}

fn outline(_: &Object, placement: &Placement) -> BezPath {
    let area = local_box(placement);
    let mut path = Ellipse::from_rect(area).to_path(area.size().max_side() * 1e-5 + 1e-9);
    path.close_path();
    path
}

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let (exact, mut hand) = (outline(object, placement), Hand::of(object, placement, ROOMY));
    let line = if hand.is_exact() { exact.clone() } else { hand.ellipse(local_box(placement)) };
    Paint::of(object).fill_and_stroke(&exact, line, &mut hand)
}
