//! Turns the selection about its centre. Shift turns it in steps, and it clicks into right angles.

use super::gesture::{Gesture, Next, Sample, claim_selection};
use crate::context::Context;
use crate::pose::{ANGLE_STEP, Pose};
use crate::transform;
use kurbo::Point;
use std::f64::consts::FRAC_PI_2;

/// In radians.
const RIGHT_ANGLE_PULL: f64 = 0.035;

pub struct Rotate {
    pub from: Point,
}

impl Gesture for Rotate {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let (objects, Pose { centre, angle: was, .. }) = claim_selection(cx)?;
        let mut angle = was + (to.at - centre).atan2() - (self.from - centre).atan2();
        let nearest = |step: f64| (angle / step).round() * step;
        if to.held.shift {
            angle = nearest(ANGLE_STEP);
        } else if (nearest(FRAC_PI_2) - angle).abs() < RIGHT_ANGLE_PULL {
            angle = nearest(FRAC_PI_2);
        }
        cx.draft(
            cx.scene()
                .transformed(&objects, |object| transform::rotated(object, centre, angle - was)),
        );
        Some(self)
    }
}
