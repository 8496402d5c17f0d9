//! What closed shapes share: a line and a fill that follow the outline, and a label inside it.

use super::traits::{Body, Label, Property, Subject, Traits, is_filled, visible_line_color};
use crate::item::Item;
use crate::paint::Paint;
use crate::paint::sketch::{Hand, ROOMY};
use crate::theme::legible_on;
use kurbo::Size;
use protocol::board::style::{Color, CornerRadius, Corners, FillColor, FillStyle};
use protocol::board::{Object, Placement, Text};

/// A shape with corners, which may be round.
pub const SHAPE: Traits = Traits {
    properties: |object| properties(object, &[Property::Corners]),
    is_shape: true,
    label: Label::Inside,
    label_color,
    look,
    body,
    ..Traits::BOX
};

pub fn properties(object: &Object, own: &[Property]) -> Vec<Property> {
    let label: &[_] = if object.get::<Text>().is_some() { &Property::OF_LABELS } else { &[] };
    [&Property::OF_LINES, Property::of_fill(object), own, label].concat()
}

/// Of a corner beside a side of this length.
pub fn corner_radius(object: &Object, side: f64) -> f64 {
    match object.get_or_default() {
        Corners::Sharp => 0.0,
        Corners::Round => (side / 4.0).min(object.get_or_default::<CornerRadius>().0.into()),
    }
}

fn look(&Subject { object, placement, traits, .. }: &Subject) -> Vec<Item> {
    let exact = (traits.outline)(object, placement);
    let is_round = object.get() == Some(Corners::Round);
    let mut hand = Hand::of(object, placement, if is_round { Size::new(0.0, 15.0) } else { ROOMY });
    let line = if is_round { hand.follow_joined(&exact) } else { hand.follow(&exact) };
    Paint::of(object).fill_and_stroke(&exact, line, &mut hand)
}

fn body(object: &Object, _: &Placement) -> Body {
    let has_label = object.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
    if is_filled(object) || has_label { Body::Filled } else { Body::Hollow }
}

fn label_color(object: &Object) -> Color {
    let color = visible_line_color(object);
    match (object.get(), object.get_or_default()) {
        (Some(FillColor(fill)), FillStyle::Solid) => legible_on(fill, color),
        _ => color,
    }
}
