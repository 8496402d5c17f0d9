//! The laser pointer: a trail that everyone sees, and that fades without touching the board.

use super::{Gesture, Next, Sample};
use crate::{Camera, Context, Mark, Paint};
use kurbo::{Line, Point, QuadBez, Shape};
use protocol::board::style::{Brush, Color};
use protocol::board::{Millis, ObjectId, PathPoint};
use protocol::session::InkStyle;
use std::collections::VecDeque;

const FADE_MILLIS: Millis = 900;
/// In pixels.
const WIDTH: f64 = 5.0;
const RED: Color = Color(0xf03e_3eff);

/// This person's own trail.
#[derive(Default)]
pub struct Trail(VecDeque<(Line, Millis)>);

impl Trail {
    /// Returns whether any was left.
    pub fn fade(&mut self, now: Millis) -> bool {
        let had_any = !self.0.is_empty();
        self.0.retain(|(_, drawn)| now.abs_diff(*drawn) < FADE_MILLIS);
        had_any
    }

    pub fn marks(&self, camera: Camera, now: Millis) -> impl Iterator<Item = Mark> {
        self.0.iter().enumerate().map(move |(index, &(line, drawn))| {
            // Each piece bends from the middle of one step to the middle of the next.
            let next = self
                .0
                .get(index + 1)
                .map(|next| next.0)
                .filter(|next| next.p0 == line.p1 && next.p1 != next.p0);
            let points = [line.midpoint(), line.p1, next.map_or(line.p1, |next| next.midpoint())];
            let [from, via, to] = points.map(|point| camera.screen_point(point));
            let age = (now.abs_diff(drawn) as f64 / FADE_MILLIS as f64).min(0.99);
            Mark::line(
                QuadBez::new(from, via, to).to_path(0.1),
                Paint::Guide,
                WIDTH * (1.0 - age * age),
            )
        })
    }
}

struct Pointing {
    id: ObjectId,
    last: Point,
}

pub fn begin(cx: &mut Context, at: Sample) -> Next {
    Box::new(Pointing { id: cx.client.new_id(), last: at.at }).moved(cx, at)
}

impl Gesture for Pointing {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        cx.editor.laser.fade(cx.now);
        let line = Line::new(std::mem::replace(&mut self.last, to.at), to.at);
        cx.editor.laser.0.push_back((line, cx.now));
        let width = cx.pixels(WIDTH).min(1e7) as f32;
        let style = InkStyle { color: RED, width, opacity: 100, brush: Brush::Fixed, laser: true };
        cx.client.ink(self.id, style, &[PathPoint { x: to.at.x, y: to.at.y, pressure: None }]);
        Some(self)
    }

    fn released(self: Box<Self>, cx: &mut Context, _: Sample) -> Next {
        cx.client.end_ink(false);
        None
    }

    fn stopped(self: Box<Self>, cx: &mut Context) {
        cx.client.end_ink(true);
    }

    fn traces(&self) -> bool {
        true
    }
}
