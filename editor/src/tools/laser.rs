//! The laser pointer: a trail that everyone sees, and that fades without touching the board.

use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use crate::trail::Trail;
use kurbo::{Line, Point};
use protocol::board::style::{Brush, Color};
use protocol::board::{ObjectId, PathPoint};
use protocol::session::InkStyle;

const RED: Color = Color(0xf03e_3eff);

struct Pointing {
    id: ObjectId,
    last: Point,
}

pub fn begin(cx: &mut Context, at: Sample) -> Next {
    Box::new(Pointing { id: cx.client.new_id(), last: at.at }).moved(cx, at)
}

impl Gesture for Pointing {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let line = Line::new(std::mem::replace(&mut self.last, to.at), to.at);
        cx.state.laser.extend(line, cx.now);
        let width = cx.pixels(Trail::WIDTH).min(1e7) as f32;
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
