use super::shape::{SHAPE, corner_radius};
use super::traits::Traits;
use crate::geometry::{local_box, rectangle};

pub const RECTANGLE: Traits = Traits {
    name: "rectangle",
    outline: |object, placement| {
        let area = local_box(placement);
        rectangle(area, corner_radius(object, area.size().min_side()))
    },
    ..SHAPE
};
