//! Turned boxes, and other small geometry that the tools share.

use crate::Camera;
use drawing::geometry::{self, extent};
use kurbo::{BezPath, Point, Rect, Size, Vec2};
use protocol::board::{Object, Placement};
use std::f64::consts::PI;

/// Shift turns things in steps of this.
pub const ANGLE_STEP: f64 = PI / 12.0;

/// A box turned clockwise about its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub centre: Point,
    pub size: Size,
    pub angle: f64,
}

impl Pose {
    pub fn of(object: &Object) -> Self {
        let Placement { x, y, width, height, angle, .. } = object.get_or_default();
        let centre = Point::new(x + width / 2.0, y + height / 2.0);
        Self { centre, size: Size::new(width, height), angle }
    }

    pub fn upright(rect: Rect) -> Self {
        Self { centre: rect.center(), size: rect.size(), angle: 0.0 }
    }

    /// One object's own box, or the upright box round several.
    pub fn around(objects: &[Object]) -> Option<Self> {
        match objects {
            [only] => Some(Self::of(only)),
            _ => extent_of_all(objects).map(Self::upright),
        }
    }

    /// A board point as seen from the centre, along the box's own axes.
    pub fn local(&self, point: Point) -> Vec2 {
        turned(point - self.centre, -self.angle)
    }

    pub fn board(&self, local: Vec2) -> Point {
        self.centre + turned(local, self.angle)
    }

    /// The local point that is `x` and `y` half sides from the centre.
    pub fn towards(&self, x: f64, y: f64) -> Vec2 {
        Vec2::new(x * self.size.width / 2.0, y * self.size.height / 2.0)
    }

    pub fn corners(&self) -> [Point; 4] {
        [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| self.board(self.towards(x, y)))
    }

    pub fn contains(&self, point: Point) -> bool {
        let local = self.local(point);
        local.x.abs() <= self.size.width / 2.0 && local.y.abs() <= self.size.height / 2.0
    }

    pub fn grown(self, by: f64) -> Self {
        Self { size: self.size + Size::new(2.0 * by, 2.0 * by), ..self }
    }

    /// `placement` moved into this box. Its bounds are left for the caller to refresh.
    pub fn applied_to(&self, placement: Placement) -> Placement {
        let Size { width, height } = self.size;
        let angle = self.angle.rem_euclid(2.0 * PI);
        // Turns that add up to a whole one must leave a shape exactly upright.
        let angle = if angle.min(2.0 * PI - angle) < 1e-5 { 0.0 } else { angle };
        let (x, y) = (self.centre.x - width / 2.0, self.centre.y - height / 2.0);
        Placement { x, y, width, height, angle, ..placement }
    }
}

pub fn turned(vector: Vec2, angle: f64) -> Vec2 {
    let (sin, cos) = angle.sin_cos();
    Vec2::new(vector.x * cos - vector.y * sin, vector.x * sin + vector.y * cos)
}

/// `to`, moved onto the nearest of the evenly spaced rays from `from`.
pub fn at_even_angle(from: Point, to: Point) -> Point {
    let ray = Vec2::from_angle(((to - from).atan2() / ANGLE_STEP).round() * ANGLE_STEP);
    from + ray * ray.dot(to - from)
}

pub fn extent_of_all(objects: &[Object]) -> Option<Rect> {
    objects.iter().map(extent).reduce(|a, b| a.union(b))
}

/// An object's outline, or a stroke's centre line, in CSS pixels.
pub fn outline_on_screen(object: &Object, camera: &Camera) -> BezPath {
    let placement = object.get_or_default();
    let corner = camera.screen_point(geometry::origin(&placement)).to_vec2();
    let to_screen = geometry::turn(&placement).then_scale(camera.zoom()).then_translate(corner);
    to_screen * drawing::kinds::outline(object, &placement)
}
