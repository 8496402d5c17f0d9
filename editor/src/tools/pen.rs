//! The pen and the highlighter. Others see the ink as it is drawn, and it is committed on lifting.

use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use crate::pose::at_even_angle;
use crate::scene::Scene;
use crate::{Overlay, Tool};
use drawing::geometry::point_of;
use protocol::board::style::{Opacity, StrokeColor, StrokeWidth};
use protocol::board::{Change, MAX_PATH_POINTS, Path, PathPoint};
use protocol::session::InkStyle;

/// How many pixels a stored point may be from where the pen was.
const TOLERANCE: f64 = 0.1;
/// Samples closer than this many pixels are the hand's tremor.
const LEAST_STEP: f64 = 0.4;
/// Leaves room in one edit even if every step is as long as the window is wide.
const MOST_POINTS: usize = MAX_PATH_POINTS / 2;

struct Stroke {
    tool: Tool,
    blank: Change,
    points: Vec<PathPoint>,
    tolerance: f64,
    /// Shift makes a straight line from the first point.
    ruled: bool,
    /// The undo step of the earlier pieces of a very long stroke.
    step: Option<u64>,
}

pub fn begin(cx: &mut Context, tool: Tool, at: Sample) -> Next {
    let (blank, tolerance) = (cx.blank(tool)?, cx.pixels(TOLERANCE));
    let mut stroke =
        Stroke { tool, blank, points: Vec::new(), tolerance, ruled: at.held.shift, step: None };
    stroke.add(cx, PathPoint { x: at.at.x, y: at.at.y, pressure: at.pressure });
    Some(Box::new(stroke))
}

impl Stroke {
    fn add(&mut self, cx: &mut Context, point: PathPoint) {
        self.points.push(point);
        if !self.ruled {
            let blank = self.blank.preview();
            let style = InkStyle {
                color: blank.get_or_default::<StrokeColor>().0,
                width: blank.get_or_default::<StrokeWidth>().0,
                opacity: blank.get_or_default::<Opacity>().0,
                brush: blank.get_or_default(),
                laser: false,
            };
            cx.client.ink(blank.id(), style, &[point]);
        }
    }

    fn change(&self, scene: Scene) -> Change {
        let mut points = self.points.clone();
        // A pen that measures no pressure reports a half throughout.
        if points.iter().all(|point| point.pressure == Some(0.5)) {
            points.iter_mut().for_each(|point| point.pressure = None);
        }
        let (path, placement) = Path::place(&points, self.tolerance, 0.0);
        drawing::fitted(None, self.blank.clone().set(&path).set(&placement), scene.measure)
    }

    fn commit(&mut self, cx: &mut Context) {
        let made = cx.commit_after(self.step, vec![self.change(cx.scene())]);
        self.step = made.then_some(cx.state.undo_step.number);
        cx.client.end_ink(!made);
    }
}

impl Gesture for Stroke {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let last = *self.points.last()?;
        if self.ruled {
            let (first, end) = (self.points[0], at_even_angle(point_of(&self.points[0]), to.at));
            let even = |x, y| PathPoint { x, y, pressure: Some(0.51) };
            self.points = vec![even(first.x, first.y), even(end.x, end.y)];
            cx.client.preview(&[self.change(cx.scene())]);
        } else if point_of(&last).distance(to.at) >= cx.pixels(LEAST_STEP) {
            if self.points.len() >= MOST_POINTS {
                self.commit(cx);
                (self.blank, self.points) = (cx.blank(self.tool)?, Vec::new());
                self.add(cx, last);
            }
            self.add(cx, PathPoint { x: to.at.x, y: to.at.y, pressure: to.pressure });
        } else if to.pressure > last.pressure {
            // A dot is a pen pressing harder without moving.
            self.points.last_mut()?.pressure = to.pressure;
        }
        Some(self)
    }

    fn released(mut self: Box<Self>, cx: &mut Context, _: Sample) -> Next {
        self.commit(cx);
        None
    }

    fn stopped(self: Box<Self>, cx: &mut Context) {
        cx.client.end_ink(true);
    }

    fn show(&self, scene: Scene, overlay: &mut Overlay) {
        overlay.objects.push(self.change(scene).preview());
    }

    fn traces(&self) -> bool {
        true
    }
}
