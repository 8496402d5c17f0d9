//! Lines and arrows. A drag makes one of two points. Clicks add a point each, until a double
//! click, Enter, Esc, a click in a shape for an arrow, or one on the first point for a line.

use super::gesture::{BOTH_AXES, Gesture, Next, Sample, made, snapped};
use crate::Tool;
use crate::context::Context;
use crate::pose::{Pose, at_even_angle};
use crate::scene::girth;
use drawing::{connector, hit, kinds};
use kurbo::{Point, Vec2};
use protocol::board::style::Route;
use protocol::board::{Binding, Change, EndBinding, Object, Register, StartBinding};

/// In pixels.
const BINDING_REACH: f64 = 12.0;
const MAX_POINTS: usize = 1000;

struct Drawing {
    blank: Change,
    /// The press that began it, which decides what its start holds on to.
    start: Sample,
    /// The points so far. The pointer is one more.
    points: Vec<Point>,
    end: (Point, Option<Binding>),
}

pub fn begin(cx: &mut Context, tool: Tool, start: Sample) -> Next {
    let first = snapped(cx, start, BOTH_AXES, &[]);
    Some(Box::new(Drawing {
        blank: cx.blank(tool)?,
        start,
        points: vec![first],
        end: (first, None),
    }))
}

/// What an arrow's end would hold on to here, given where its other end is. Mod keeps it free.
pub fn hold_at(cx: &Context, at: Sample, other_end: Option<Point>) -> Option<Binding> {
    let reach = cx.pixels(BINDING_REACH);
    let holds = cx.scene().objects_near(at.at, reach).into_iter().rev().filter_map(|shape| {
        // An arrow that is drawn within a shape isn't pointing at it.
        let within = other_end.is_some_and(|other| hit::interior(shape, other));
        let binding =
            connector::bind(shape, at.at, reach).filter(|_| !within && !at.held.command)?;
        Some((girth(shape), binding))
    });
    holds.min_by_key(|hold| hold.0).map(|hold| hold.1)
}

/// Where the pointer puts a point that follows `previous`.
pub fn aim(cx: &mut Context, to: Sample, previous: Point, moving: &[Object]) -> Point {
    if to.held.shift {
        cx.state.guides.clear();
        return at_even_angle(previous, to.at);
    }
    snapped(cx, to, BOTH_AXES, moving)
}

/// A curve through two points would be straight, and the choice of one would seem to do nothing.
pub fn bowed(line: &Object, mut points: Vec<Point>) -> Vec<Point> {
    if let (Some(Route::Curved), &[from, to]) = (line.get(), &points[..]) {
        points.insert(1, from.midpoint(to) - (to - from).turn_90() * 0.15);
    }
    points
}

/// Adds to `change` what puts `line` through `points`, with these bindings.
pub fn routed(
    cx: &Context,
    line: &Object,
    mut change: Change,
    points: &[Point],
    ends: [Option<Binding>; 2],
) -> Change {
    // Bindings are written even if they stay, which tells a bend from a route that only follows.
    let [had_start, had_end] =
        [StartBinding::TAG, EndBinding::TAG].map(|tag| line.stamp(tag).is_some());
    change = match ends[0] {
        Some(start) => change.set(&StartBinding(start)),
        None if had_start => change.clear::<StartBinding>(),
        None => change,
    };
    change = match ends[1] {
        Some(end) => change.set(&EndBinding(end)),
        None if had_end => change.clear::<EndBinding>(),
        None => change,
    };
    let [start, end] =
        ends.map(|end| end.and_then(|end| Some((end, cx.client.object(end.target)?))));
    let points = connector::route(points, line.get_or_default(), start, end);
    change.then(connector::place(line, &points, &*cx.state.measure))
}

/// Makes a level line or arrow of the usual length.
pub fn place_connector(cx: &mut Context, tool: Tool, centre: Point) {
    let Some(blank) = cx.blank(tool) else { return };
    let (id, half) = (blank.id(), Vec2::new(80.0 * cx.scene().style_scale(), 0.0));
    let points = bowed(&blank.preview(), vec![centre - half, centre + half]);
    let change = routed(cx, &blank.preview(), blank, &points, [None; 2]);
    if cx.commit(vec![change]) {
        made(cx, id);
    }
}

/// A new arrow from the middle of one shape to the middle of another, for committing.
pub fn link(cx: &mut Context, from: &Object, to: &Object) -> Option<Change> {
    let hold = |shape| connector::bind(shape, Pose::of(shape).centre, 0.0);
    let blank = cx.blank(Tool::Arrow)?.set(&StartBinding(hold(from)?)).set(&EndBinding(hold(to)?));
    let centres = bowed(&blank.preview(), [from, to].map(|shape| Pose::of(shape).centre).into());
    Some(blank.clone().then(connector::place(&blank.preview(), &centres, &*cx.state.measure)))
}

impl Drawing {
    fn binds_ends(&self) -> bool {
        self.blank.get().is_some_and(|kind| kinds::traits(kind).binds_ends)
    }

    fn change(&self, cx: &Context, points: &[Point], end: Option<Binding>) -> Change {
        let start = hold_at(cx, self.start, points.get(1).copied()).filter(|_| self.binds_ends());
        let line = self.blank.preview();
        routed(cx, &line, self.blank.clone(), &bowed(&line, points.into()), [start, end])
    }

    fn finish(&self, cx: &mut Context, end: Option<Binding>) {
        if self.points.len() > 1 && cx.commit(vec![self.change(cx, &self.points, end)]) {
            made(cx, self.blank.id());
        }
    }
}

impl Gesture for Drawing {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let (first, last) = (self.points[0], *self.points.last()?);
        let before = if self.points.len() == 1 { self.start.at } else { last };
        let hold = hold_at(cx, to, Some(before)).filter(|_| self.binds_ends());
        let closes =
            !self.binds_ends() && self.points.len() > 2 && first.distance(to.at) < 1.5 * to.reach;
        self.end = (if closes { first } else { aim(cx, to, last, &[]) }, hold);
        if hold.is_some() {
            self.end.0 = to.at;
            cx.state.guides.clear();
        }
        cx.state.hover.target = hold.map(|hold| hold.target);
        if self.points.len() > 1 || first.distance(to.at) > to.reach {
            let points = [&self.points[..], &[self.end.0]].concat();
            cx.draft(vec![self.change(cx, &points, hold)]);
        }
        Some(self)
    }

    fn pressed(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        self.moved(cx, at)
    }

    fn released(mut self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        let (end, hold) = self.end;
        let is_first_press = self.points.len() == 1 && at.dragged;
        if self.points.last()?.distance(end) <= 1.5 * at.reach {
            if self.points.len() == 1 && !at.double {
                return Some(self);
            }
            self.finish(cx, None);
            return None;
        }
        self.points.push(end);
        if is_first_press
            || hold.is_some()
            || end == self.points[0]
            || self.points.len() >= MAX_POINTS
        {
            self.finish(cx, hold);
            return None;
        }
        Some(self)
    }

    fn undone(mut self: Box<Self>, _: &mut Context) -> Next {
        self.points.pop();
        self.end = (*self.points.last()?, None);
        Some(self)
    }

    fn stopped(self: Box<Self>, cx: &mut Context) {
        self.finish(cx, None);
    }
}
