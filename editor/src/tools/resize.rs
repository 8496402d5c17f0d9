//! Drags a corner or a side of the selection's box. Shift keeps its proportions, or frees them where
//! they are kept anyway, and Alt keeps its centre.

use super::gesture::{Gesture, Next, Sample, claim_selection, snapped};
use crate::context::Context;
use crate::pose::Pose;
use crate::transform::{Stretch, is_askew};
use drawing::kinds::{self, Label};
use kurbo::{Point, Vec2};
use protocol::board::Object;

pub struct Resize {
    /// Which sides are held: -1, 0 or 1 along each axis.
    pub sides: Vec2,
    pub from: Point,
}

impl Resize {
    fn keeps_proportions(&self, objects: &[Object], frame: &Pose, shift: bool) -> bool {
        let by_corner = self.sides.x != 0.0 && self.sides.y != 0.0;
        match objects {
            [only] if kinds::of(only).label == Label::Free => self.sides.y != 0.0,
            [only] => shift != (by_corner && kinds::of(only).keeps_proportions),
            _ => objects.iter().any(|object| is_askew(object, frame)) || shift != by_corner,
        }
    }
}

impl Gesture for Resize {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let (objects, frame) = claim_selection(cx)?;
        let even = self.keeps_proportions(&objects, &frame, to.held.shift);
        let held = frame.towards(self.sides.x, self.sides.y);
        let anchor = if to.held.alt { Vec2::ZERO } else { -held };

        let mut at = frame.board(held) + (to.at - self.from);
        cx.state.guides.clear();
        if frame.angle == 0.0 && !even {
            at = snapped(cx, Sample { at, ..to }, self.sides, &objects);
        }
        let (was, is) = (held - anchor, frame.local(at) - anchor);
        let least = cx.pixels(2.0);
        let ratio = |is: f64, was: f64| match was == 0.0 {
            true => 1.0,
            false => is.abs().max(least).copysign(is) / was,
        };
        let mut factor = Vec2::new(ratio(is.x, was.x), ratio(is.y, was.y));
        if even && was != Vec2::ZERO {
            let reach = Vec2::new(factor.x.abs() * was.x, factor.y.abs() * was.y);
            let scale = reach.dot(was) / was.hypot2();
            factor = Vec2::new(scale.copysign(factor.x), scale.copysign(factor.y));
        }
        let scales_labels = objects.len() > 1 || kinds::of(&objects[0]).scales_label;
        let stretch = Stretch { frame, anchor, factor, scales_labels };
        cx.draft(cx.scene().transformed(&objects, |object| stretch.apply(object)));
        Some(self)
    }
}
