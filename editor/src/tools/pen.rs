//! The pen and the highlighter. Others see the ink as it is drawn, and it is committed on lifting.
//!
//! A pen that rests makes its stroke a straight line or a closed shape, unless it then moves on.

use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use crate::pose::at_even_angle;
use crate::scene::Scene;
use crate::straighten::straightened;
use crate::{Overlay, Tool};
use drawing::geometry::point_of;
use kurbo::Point;
use protocol::board::style::{Opacity, StrokeColor, StrokeWidth};
use protocol::board::{Change, MAX_PATH_POINTS, Millis, Path, PathPoint};
use protocol::session::InkStyle;

/// How many pixels a stored point may be from where the pen was.
const TOLERANCE: f64 = 0.1;
/// Samples closer than this many pixels are the hand's tremor.
const LEAST_STEP: f64 = 0.4;
/// Leaves room in one edit even if every step is as long as the window is wide.
const MOST_POINTS: usize = MAX_PATH_POINTS / 2;
/// A pen rests when it stays within this many pixels for this long.
const RESTING: (f64, Millis) = (4.0, 600);

struct Stroke {
    tool: Tool,
    blank: Change,
    points: Vec<PathPoint>,
    tolerance: f64,
    /// Shift makes a straight line from the first point.
    ruled: bool,
    /// The undo step of the earlier pieces of a very long stroke.
    step: Option<u64>,
    /// Where the pen last arrived, and when, until it has rested there.
    arrived: (Point, Option<Millis>),
    /// What the stroke becomes if the pen lifts where it rests.
    ideal: Option<Vec<Point>>,
}

pub fn begin(cx: &mut Context, tool: Tool, at: Sample) -> Next {
    let (blank, tolerance) = (cx.blank(tool)?, cx.pixels(TOLERANCE));
    let mut stroke = Stroke {
        tool,
        blank,
        points: Vec::new(),
        tolerance,
        ruled: at.held.shift,
        step: None,
        arrived: (at.at, None),
        ideal: None,
    };
    stroke.add(cx, PathPoint { x: at.at.x, y: at.at.y, pressure: at.pressure });
    Some(Box::new(stroke))
}

/// Without a pressure, the width would follow the spacing of the points.
fn even(Point { x, y }: Point) -> PathPoint {
    PathPoint { x, y, pressure: Some(0.51) }
}

/// Ink curves through its points, so a gentle corner needs another close by on each side.
fn with_sharp_corners(corners: Vec<Point>) -> Vec<Point> {
    if !(4..=5).contains(&corners.len()) {
        return corners;
    }
    let sides = corners
        .windows(2)
        .flat_map(|side| [0.02, 0.98, 1.0].map(|share| side[0].lerp(side[1], share)));
    corners[..1].iter().copied().chain(sides).collect()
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
        let mut points = match &self.ideal {
            Some(ideal) => ideal.iter().map(|&at| even(at)).collect(),
            None => self.points.clone(),
        };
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
        if self.arrived.0.distance(to.at) > cx.pixels(RESTING.0) {
            (self.arrived, self.ideal) = ((to.at, Some(cx.now)), None);
        }
        if self.ruled {
            let (first, end) = (self.points[0], at_even_angle(point_of(&self.points[0]), to.at));
            self.points = vec![even(point_of(&first)), even(end)];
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

    fn tick(&mut self, cx: &mut Context) -> bool {
        let has_rested = self.arrived.1.take_if(|since| cx.now.abs_diff(*since) >= RESTING.1);
        if has_rested.is_some() && !self.ruled && self.step.is_none() {
            let drawn = Vec::from_iter(self.points.iter().map(point_of));
            self.ideal = straightened(&drawn, cx.pixels(1.0)).map(with_sharp_corners);
        }
        self.arrived.1.is_some()
    }

    fn show(&self, scene: Scene, overlay: &mut Overlay) {
        overlay.objects.push(self.change(scene).preview());
    }

    fn traces(&self) -> bool {
        true
    }
}
