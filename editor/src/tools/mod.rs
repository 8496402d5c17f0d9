//! The tools. A press begins a [`Gesture`], a small state machine that ends by committing once.

mod bend;
mod carry;
mod connector;
mod crop;
mod eraser;
mod laser;
mod marquee;
mod pen;
mod resize;
mod rotate;
mod select;
mod shape;
mod text;

pub(super) use connector::{bowed, link, place_connector};
pub(super) use crop::{cropped, uncropped};
pub(super) use eraser::{eraser_ring, put_back_ink};
pub(super) use laser::Trail;
pub(super) use select::select_for_menu;
pub(super) use shape::place_shape;
pub(super) use text::write_at;

use super::{Context, Device, Editor, Modifiers, Overlay, Tool};
use client::Client;
use drawing::geometry::bounds_of;
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::{Object, ObjectId};
use protocol::session::Query;

/// Under an overview tile, objects are fetched this many pixels round the pointer.
const FETCH_RADIUS: f64 = 24.0;

/// Where a pointer is, and how it got there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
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
pub(super) type Next = Option<Box<dyn Gesture>>;

pub(super) trait Gesture {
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

    /// Adds whatever the draft doesn't show.
    fn show(&self, _: &Editor, _: &Client, _: &mut Overlay) {}

    /// Whether the pointer's whole path matters, and not only where it is.
    fn traces(&self) -> bool {
        false
    }
}

/// What a press would take hold of.
pub(super) struct Hover {
    pub cursor: &'static str,
    /// The object that a click would select, or a connector would bind to.
    pub target: Option<ObjectId>,
    fetched: Option<Rect>,
    fetching: bool,
}

impl Default for Hover {
    fn default() -> Self {
        Self { cursor: "crosshair", target: None, fetched: None, fetching: false }
    }
}

pub(super) fn begin(cx: &mut Context, tool: Tool, at: Sample) -> Next {
    cx.editor.hover.target = None;
    match tool {
        Tool::Select | Tool::Lasso => select::begin(cx, at),
        Tool::Pen | Tool::Highlighter => pen::begin(cx, tool, at),
        Tool::Eraser => eraser::begin(cx, at),

        Tool::Arrow | Tool::Line => connector::begin(cx, tool, at),
        Tool::Text => text::begin(at),
        Tool::Laser => laser::begin(cx, at),
        _ if tool.usual_size().is_some() => shape::begin(cx, tool, at),
        _ => None,
    }
}

pub(super) fn hover(cx: &mut Context, at: Option<Sample>) {
    let tool = cx.editor.tool;
    let selects = matches!(tool, Tool::Select | Tool::Lasso);
    let (cursor, target) = match (tool, at) {
        _ if tool == Tool::Hand || !cx.client.may_write() => ("grab", None),
        (_, Some(at)) if selects => select::hover(cx, at),
        _ if selects => ("default", None),
        (Tool::Arrow, Some(at)) => {
            ("crosshair", connector::hold_at(cx, at, None).map(|it| it.target))
        }
        (Tool::Text, _) => ("text", None),
        _ => ("crosshair", None),
    };
    (cx.editor.hover.cursor, cx.editor.hover.target) = (cursor, target);
    if let Some(at) = at.filter(|_| selects || matches!(tool, Tool::Eraser | Tool::Arrow)) {
        fetch_around(cx, at.at);
    }
}

/// Fetches the objects that a tile stands for, as the pointer reaches for them.
fn fetch_around(cx: &mut Context, at: Point) {
    let side = 2.0 * cx.pixels(FETCH_RADIUS);
    let (area, hover) = (Rect::from_center_size(at, Size::new(side, side)), &cx.editor.hover);
    let covered = hover.fetched.is_some_and(|fetched| fetched.inset(-side / 4.0).contains(at));
    if hover.fetching || covered || !cx.lacks(area.intersect(cx.editor.camera.view())) {
        return;
    }
    (cx.editor.hover.fetched, cx.editor.hover.fetching) = (Some(area), true);
    cx.ask(Query::Within { area: bounds_of(area) }, |cx, _| {
        cx.editor.hover.fetching = false;
        cx.editor.pointers.mark_moved();
    });
}

/// The pointer's place, snapped along the axes where `free` isn't zero. Shows the guides.
fn snapped(cx: &mut Context, to: Sample, free: Vec2, moving: &[Object]) -> Point {
    let snapper = cx.snapper(to.held, to.at, moving);
    let snap = snapper.map(|it| it.snap(Rect::from_points(to.at, to.at), free)).unwrap_or_default();
    cx.editor.guides = snap.guides;
    to.at + snap.offset
}

const BOTH_AXES: Vec2 = Vec2::new(1.0, 1.0);

/// After a tool has made an object: selects it, unless the person keeps the tool in hand.
fn made(cx: &mut Context, id: ObjectId) {
    if !cx.editor.settings.keep_tool {
        cx.pick_up([id]);
    }
}
