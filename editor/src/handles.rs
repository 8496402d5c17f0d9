//! The handles round a selection: where they are on screen, and which one a pointer is on.

use crate::pose::{Pose, outline_on_screen, turned};
use crate::{Camera, Device};
use drawing::connector;
use drawing::kinds;
use kurbo::{ParamCurve, Point, Vec2};
use protocol::board::Object;
use protocol::board::style::Route;
use std::f64::consts::FRAC_PI_4;

/// Pixels between an object and the box round it.
const PADDING: f64 = 5.0;
/// Pixels from the top of the box to the handle that turns it.
const STALK: f64 = 24.0;
/// A segment shorter than this many pixels has no room for a handle in its middle.
const SHORTEST_BENDABLE: f64 = 48.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    /// A corner or a side, as -1, 0 or 1 half sides from the centre.
    Resize(Vec2),
    Rotate,
    /// One of a connector's points.
    Vertex(usize),
    /// Where a new point would go in before this one.
    Bend(usize),
}

/// All in CSS pixels.
#[derive(Default)]
pub struct Handles {
    /// A lone connector has its points instead of a box.
    pub frame: Option<Pose>,
    pub spots: Vec<(Handle, Point)>,
}

impl Handles {
    pub fn of(objects: &[Object], camera: &Camera) -> Self {
        let mut handles = Self::default();
        let mut padding = PADDING;
        if let [only] = objects
            && kinds::of(only).is_connector
        {
            handles.spots = connector_spots(only, camera);
            if !kinds::of(only).resizes || connector::points(only).len() < 3 {
                return handles;
            }
            padding *= 3.0;
        }
        let Some(pose) = Pose::around(objects) else { return handles };
        let frame = on_screen(pose, camera).grown(padding);
        for (x, y) in [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)] {
            handles.spots.push((Handle::Resize(Vec2::new(x, y)), frame.board(frame.towards(x, y))));
        }
        if objects.iter().all(|object| kinds::of(object).rotates) {
            let above = frame.towards(0.0, -1.0) - Vec2::new(0.0, STALK);
            handles.spots.push((Handle::Rotate, frame.board(above)));
        }
        Self { frame: Some(frame), ..handles }
    }

    pub fn at(&self, point: Point, device: Device) -> Option<Handle> {
        let reach = if device == Device::Touch { 20.0 } else { 9.0 };
        // The inside of a small box must stay free, for moving it.
        let inside = self.frame.is_some_and(|frame| frame.grown(-PADDING).contains(point));
        let spots =
            self.spots.iter().filter(|spot| !inside || !matches!(spot.0, Handle::Resize(_)));
        let nearest = spots.min_by(|a, b| a.1.distance(point).total_cmp(&b.1.distance(point)));
        if let Some((handle, _)) = nearest.filter(|spot| spot.1.distance(point) <= reach) {
            return Some(*handle);
        }
        // Sides begin outside the object, so that its own outline still drags it.
        let frame = self.frame.filter(|frame| frame.grown(reach * 0.6).contains(point))?;
        let (local, inner) = (frame.local(point), frame.grown(-2.0).towards(1.0, 1.0));
        let side = |at: f64, limit: f64| if at.abs() > limit { at.signum() } else { 0.0 };
        let sides = Vec2::new(side(local.x, inner.x), side(local.y, inner.y));
        (sides != Vec2::ZERO).then_some(Handle::Resize(sides))
    }

    pub fn cursor(&self, handle: Handle) -> &'static str {
        match handle {
            Handle::Resize(sides) => {
                let outwards = turned(sides, self.frame.map_or(0.0, |frame| frame.angle));
                let eighth = (outwards.atan2() / FRAC_PI_4).round().rem_euclid(4.0);
                ["ew-resize", "nwse-resize", "ns-resize", "nesw-resize"][eighth as usize]
            }
            Handle::Rotate => "grab",
            Handle::Vertex(_) | Handle::Bend(_) => "pointer",
        }
    }
}

pub fn on_screen(pose: Pose, camera: &Camera) -> Pose {
    Pose { centre: camera.screen_point(pose.centre), size: pose.size * camera.zoom(), ..pose }
}

fn connector_spots(line: &Object, camera: &Camera) -> Vec<(Handle, Point)> {
    let points = connector::points(line);
    let vertices = points.iter().enumerate();
    let vertices = vertices.map(|(index, &at)| (Handle::Vertex(index), camera.screen_point(at)));
    let mut spots: Vec<_> = vertices.collect();
    if line.get() == Some(Route::Elbowed) {
        // Its bends follow from its ends.
        spots.retain(|spot| [0, points.len() - 1].map(Handle::Vertex).contains(&spot.0));
        return spots;
    }
    for (index, span) in outline_on_screen(line, camera).segments().enumerate() {
        if span.start().distance(span.end()) >= SHORTEST_BENDABLE {
            spots.push((Handle::Bend(index + 1), span.eval(0.5)));
        }
    }
    spots
}
