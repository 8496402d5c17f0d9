//! A named area that holds what lies in it.

use super::traits::{Body, Label, Subject, Traits};
use crate::geometry::{local_box, rectangle};
use crate::item::{FRAME_COLOR, Item};
use crate::paint::Paint;

pub const FRAME: Traits = Traits {
    name: "frame",
    rotates: false,
    holds_others: true,
    label: Label::Title,
    starts_with_label: true,
    look,
    body: |_, _| Body::Hollow,
    ..Traits::BOX
};

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let area = local_box(placement);
    let paint = Paint { color: FRAME_COLOR, ..Paint::of(object) }.solid();
    let rim = rectangle(area, (4.0 * paint.width).min(area.size().min_side() / 2.0));
    paint.stroke(rim).into_iter().collect()
}
