//! A gesture, the small state machine that a press begins, and the steps that several share.

use crate::context::Context;
use crate::pose::Pose;
use crate::scene::Scene;
use crate::{Device, Modifiers, Overlay};
use drawing::geometry::bounds_of;
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::{Object, ObjectId};
use protocol::session::Query;

/// Under an overview tile, objects are fetched this many pixels round the pointer.
const FETCH_RADIUS: f64 = 24.0;

pub const BOTH_AXES: Vec2 = Vec2::new(1.0, 1.0);

/// Where a pointer is, and how it got there.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub at: Point,
    pub screen: Point,
    pub device: Device,
    pub pressure: Option<f32>,
    pub held: Modifiers,
    /// How far from something, in board units, still counts as on it.
    pub reach: f64,
    /// Whether this press has travelled too far to be a click.
    pub dragged: bool,
    /// Whether this press is the second of a double click.
    pub double: bool,
}

/// The gesture that goes on, if any.
pub type Next = Option<Box<dyn Gesture>>;

pub trait Gesture {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next;

    /// The gesture has already been moved to where it is released.
    fn released(self: Box<Self>, cx: &mut Context, _: Sample) -> Next {
        cx.commit_draft();
        None
    }

    /// Only a gesture that outlives a release is pressed again.
    fn pressed(self: Box<Self>, _: &mut Context, _: Sample) -> Next {
        None
    }

    /// By Esc, a second finger or a command. The draft is dropped afterwards.
    fn stopped(self: Box<Self>, _: &mut Context) {}

    /// By Undo, which takes back its latest part, or all of it.
    fn undone(self: Box<Self>, cx: &mut Context) -> Next {
        self.stopped(cx);
        None
    }

    /// Called in each frame while its pointer is down. Returns whether it is waiting on the clock.
    fn tick(&mut self, _: &mut Context) -> bool {
        false
    }

    /// Adds whatever the draft doesn't show.
    fn show(&self, _: Scene, _: &mut Overlay) {}

    /// Whether the pointer's whole path matters, and not only where it is.
    fn traces(&self) -> bool {
        false
    }
}

/// Fetches the objects that a tile stands for, as the pointer reaches for them.
pub fn fetch_around(cx: &mut Context, at: Point) {
    let side = 2.0 * cx.pixels(FETCH_RADIUS);
    let (area, hover) = (Rect::from_center_size(at, Size::new(side, side)), &cx.state.hover);
    let covered = hover.fetched.is_some_and(|fetched| fetched.inset(-side / 4.0).contains(at));
    if hover.fetching || covered || !cx.scene().lacks(area.intersect(cx.camera().view())) {
        return;
    }
    (cx.state.hover.fetched, cx.state.hover.fetching) = (Some(area), true);
    cx.ask(Query::Within { area: bounds_of(area) }, |cx, _| {
        cx.state.hover.fetching = false;
        cx.state.hover.is_stale = true;
    });
}

/// The pointer's place, snapped along the axes where `free` isn't zero. Shows the guides.
pub fn snapped(cx: &mut Context, to: Sample, free: Vec2, moving: &[Object]) -> Point {
    let snapper = cx.scene().snapper(to.held, to.at, moving);
    let snap = snapper.map(|it| it.snap(Rect::from_points(to.at, to.at), free)).unwrap_or_default();
    cx.state.guides = snap.guides;
    to.at + snap.offset
}

/// After a tool has made an object: selects it, unless the person keeps the tool in hand.
pub fn made(cx: &mut Context, id: ObjectId) {
    if !cx.state.settings.keep_tool {
        cx.pick_up([id]);
    }
}

/// What is selected and the box round it, unless someone else is working on any of it.
pub fn claim_selection(cx: &mut Context) -> Option<(Vec<Object>, Pose)> {
    let objects = cx.scene().editable();
    let pose = Pose::around(&objects)?;
    cx.claim(&objects).then_some((objects, pose))
}
