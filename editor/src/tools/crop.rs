//! Moves the edges of what an image shows. The picture stays where it is, and none of it is lost.

use super::gesture::{Gesture, Next, Sample, claim_selection};
use crate::context::Context;
use crate::pose::Pose;
use kurbo::{Point, Rect, Vec2};
use protocol::board::{Change, Image, Object, Placement};

const WHOLE: [f64; 4] = [0.0, 0.0, 1.0, 1.0];
/// The least that is left, as a share of the whole picture's side.
const SLIVER: f64 = 0.01;

pub struct Crop {
    /// Which sides are held: -1, 0 or 1 along each axis.
    pub sides: Vec2,
    pub from: Point,
}

/// The edges of an image along one of its own axes, from the centre of what it shows.
struct Edges {
    shown: [f64; 2],
    whole: [f64; 2],
    is_flipped: bool,
}

impl Edges {
    fn of(image: &Object) -> [Self; 2] {
        let Placement { width, height, flip_x, flip_y, .. } = image.get_or_default();
        let [left, top, across, down] = image.get().map_or(WHOLE, Image::part_shown);
        let along = |length: f64, start: f64, share: f64, is_flipped| {
            let before = if is_flipped { 1.0 - start - share } else { start };
            let low = -length * (0.5 + before / share);
            let shown = [-length / 2.0, length / 2.0];
            Self { shown, whole: [low, low + length / share], is_flipped }
        };
        [along(width, left, across, flip_x), along(height, top, down, flip_y)]
    }

    fn length(&self) -> f64 {
        self.whole[1] - self.whole[0]
    }

    fn drag(&mut self, side: f64, by: f64) {
        let ([low, high], least) = (self.shown, SLIVER * self.length());
        if side < 0.0 {
            self.shown[0] = (low + by).min(high - least).max(self.whole[0]);
        } else if side > 0.0 {
            self.shown[1] = (high + by).max(low + least).min(self.whole[1]);
        }
    }

    /// Where what is shown starts in the picture, and how much of it that is.
    fn shares(&self) -> [f32; 2] {
        let ([low, high], whole) = (self.shown, self.whole);
        let before = if self.is_flipped { whole[1] - high } else { low - whole[0] };
        [before, high - low].map(|part| (part / self.length()) as f32)
    }
}

fn pose_of(image: &Object, [left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> Pose {
    let (pose, area) = (Pose::of(image), Rect::new(left, top, right, bottom));
    Pose { centre: pose.board(area.center().to_vec2()), size: area.size(), ..pose }
}

/// The box that an image would have without its crop.
pub fn uncropped(image: &Object) -> Pose {
    let [across, down] = Edges::of(image);
    pose_of(image, across.whole, down.whole)
}

/// Moves `sides` by so much along the image's own axes.
pub fn cropped(image: &Object, sides: Vec2, by: Vec2) -> Change {
    let [mut across, mut down] = Edges::of(image);
    across.drag(sides.x, by.x);
    down.drag(sides.y, by.y);
    let ([left, width], [top, height]) = (across.shares(), down.shares());
    let crop = Some([left, top, width, height]).filter(|_| width.min(height) < 0.9999);
    let placement = pose_of(image, across.shown, down.shown).applied_to(image.get_or_default());
    let change = Change::new(image.id()).set(&placement);
    match image.get::<Image>() {
        Some(shown) => change.set(&Image { crop, ..shown }),
        None => change,
    }
}

impl Gesture for Crop {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let (objects, frame) = claim_selection(cx)?;
        let by = frame.local(to.at) - frame.local(self.from);
        cx.draft(cx.scene().transformed(&objects, |image| cropped(image, self.sides, by)));
        Some(self)
    }
}
