//! Moving, copying, stretching and turning objects. Each gives a change to the object's own box, and
//! `consequences` works out what follows from it.

use crate::pose::{Pose, turned};
use drawing::kinds::{self, Label};
use drawing::rules::sorted_ids;
use drawing::{Measure, repair};
use kurbo::{Point, Size, Vec2};
use protocol::board::style::{FixedWidth, FontSize};
use protocol::board::{
    Binding, Change, EndBinding, Locked, Object, ObjectId, OwnerLocked, Placement, StartBinding,
    Target, Text, ZOrder,
};

pub fn moved(object: &Object, by: Vec2) -> Change {
    Change::new(object.id()).set(&object.get_or_default::<Placement>().moved(by.x, by.y))
}

pub fn rotated(object: &Object, about: Point, angle: f64) -> Change {
    let pose = Pose::of(object);
    let centre = about + turned(pose.centre - about, angle);
    let pose = Pose { centre, angle: pose.angle + angle, ..pose };
    Change::new(object.id()).set(&pose.applied_to(object.get_or_default()))
}

/// Scales along the axes of `frame`. A negative factor mirrors.
pub struct Stretch {
    pub frame: Pose,
    /// The point that stays still, from the frame's centre.
    pub anchor: Vec2,
    pub factor: Vec2,
    /// Whether labels grow with their shapes, as they do when a whole diagram is scaled.
    pub scales_labels: bool,
}

impl Stretch {
    pub fn apply(&self, object: &Object) -> Change {
        let (pose, factor) = (Pose::of(object), self.factor);
        let offset = self.frame.local(pose.centre) - self.anchor;
        let offset = Vec2::new(offset.x * factor.x, offset.y * factor.y);
        let tilt = pose.angle - self.frame.angle;
        let (across, down) = (factor.x.abs(), factor.y.abs());
        let on_its_side = tilt.sin().abs() > tilt.cos().abs();
        let (across, down) = if on_its_side { (down, across) } else { (across, down) };
        let stretched = Pose {
            centre: self.frame.board(self.anchor + offset),
            size: Size::new(pose.size.width * across, pose.size.height * down),
            angle: self.frame.angle + if factor.x * factor.y < 0.0 { -tilt } else { tilt },
        };
        let mut placement = stretched.applied_to(object.get_or_default());
        let kind = kinds::of(object);
        if kind.mirrors {
            placement.flip_x ^= factor.x < 0.0;
            placement.flip_y ^= factor.y < 0.0;
        }

        let mut change = Change::new(object.id()).set(&placement);
        if factor.x < 0.0 || factor.y < 0.0 {
            change = self.mirror_bindings(object, change);
        }
        let even = (across - down).abs() < 1e-9;
        let worded = object.get::<Text>().is_some() && kind.label != Label::Title || kind.is_table;
        if even && across != 1.0 && worded && (self.scales_labels || kind.label == Label::Free) {
            let size = object.get_or_default::<FontSize>().0 * across as f32;
            change.set(&FontSize(size.clamp(0.01, 1e7)))
        } else if kind.label == Label::Free && !even && across != 1.0 {
            change.set(&FixedWidth)
        } else {
            change
        }
    }

    fn mirror_bindings(&self, connector: &Object, mut change: Change) -> Change {
        let mirror = |binding: Binding| {
            let across = |share: f32, factor: f64| if factor < 0.0 { 1.0 - share } else { share };
            let [x, y] = binding.anchor;
            Binding { anchor: [across(x, self.factor.x), across(y, self.factor.y)], ..binding }
        };
        if let Some(StartBinding(start)) = connector.get() {
            change = change.set(&StartBinding(mirror(start)));
        }
        if let Some(EndBinding(end)) = connector.get() {
            change = change.set(&EndBinding(mirror(end)));
        }
        change
    }
}

/// Whether stretching `object` unevenly along the axes of `frame` would have to skew it.
pub fn is_askew(object: &Object, frame: &Pose) -> bool {
    (2.0 * (Pose::of(object).angle - frame.angle)).sin().abs() > 1e-3
}

/// New objects like `objects`, moved `by`. They are grouped, framed and bound to each other as the
/// originals are, and to nothing else. The same `seed` gives the same ids.
pub fn copies(objects: &[Object], seed: ObjectId, by: Vec2, measure: &dyn Measure) -> Vec<Change> {
    let originals = sorted_ids(objects);
    let renamed = |id: ObjectId| id.renamed(&seed.0);
    let remap = |target| match target {
        Target::Group(id) => Some(renamed(id)),
        Target::Object(id) => originals.binary_search(&id).is_ok().then(|| renamed(id)),
        _ => None,
    };
    let copy = |object: &Object| {
        // The original may be waiting for a repair, which its copy would never get.
        let mended = repair::mended_box(object, measure).map(|change| object.with(&change));
        let object = mended.as_ref().unwrap_or(object);
        let shifted = object.with(&moved(object, by));
        Change::copy_of(&shifted, renamed(object.id()))
            .without::<ZOrder>()
            .without::<Locked>()
            .without::<OwnerLocked>()
            .remapped(&remap)
    };
    objects.iter().map(copy).collect()
}
