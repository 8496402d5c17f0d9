//! The text tool. A click types there, or in what is there; a drag sets a width to wrap at.

use super::gesture::{Gesture, Next, Sample};
use crate::context::{Context, Deferred};
use crate::pose::Pose;
use crate::scene::Scene;
use crate::selection::is_locked;
use crate::{Mark, Overlay, Paint, Tool, cells};
use drawing::kinds;
use drawing::text::TextStyle;
use kurbo::{Point, Rect, Shape};
use protocol::board::style::FixedWidth;
use protocol::board::{Object, Placement};

/// A narrower drag, in pixels, was meant as a click.
const LEAST_WIDTH: f64 = 32.0;

struct Column(Point, Point);

pub fn begin(at: Sample) -> Next {
    Some(Box::new(Column(at.at, at.at)))
}

/// Types in the object at a point, in the hollow shape whose middle it is near, or on the board.
pub fn write_at(cx: &mut Context, at: Point, reach: f64) {
    let in_its_middle = |shape: &&Object| {
        let pose = Pose::of(shape);
        let is_small = pose.size.min_side() <= cx.pixels(200.0);
        is_small || pose.centre.distance(at) < cx.pixels(60.0)
    };
    let scene = cx.scene();
    let target =
        scene.object_at(at, reach).or_else(|| scene.shape_around(at).filter(in_its_middle));
    let target = target.cloned();
    if target.as_ref().is_some_and(|object| cells::type_at(cx, object, at)) {
        return;
    }
    let takes_text = |object: &Object| !is_locked(object) && kinds::of(object).takes_typing();
    match target.filter(takes_text).map(|object| object.id()) {
        Some(id) => cx.defer(Deferred::TypeIn { id, step: None }),
        None => write_new(cx, at, None),
    }
}

fn write_new(cx: &mut Context, at: Point, width: Option<f64>) {
    let Some(mut blank) = cx.blank(Tool::Text) else { return };
    let style = TextStyle::of(&blank.preview());
    let line = style.size * style.line_height;
    let top = if width.is_some() { at.y } else { at.y - line / 2.0 };
    if width.is_some() {
        blank = blank.set(&FixedWidth);
    }
    let placement = Placement::upright(at.x, top, width.unwrap_or(0.0), line, 0.0);
    cx.defer(Deferred::TypeNew(blank.set(&placement)));
}

impl Gesture for Column {
    fn moved(self: Box<Self>, _: &mut Context, to: Sample) -> Next {
        Some(Box::new(Self(self.0, to.at)))
    }

    fn released(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        let area = Rect::from_points(self.0, self.1);
        if area.width() >= cx.pixels(LEAST_WIDTH) {
            write_new(cx, area.origin(), Some(area.width()));
        } else {
            write_at(cx, self.0, at.reach);
        }
        None
    }

    fn show(&self, scene: Scene, overlay: &mut Overlay) {
        let [from, to] = [self.0, self.1].map(|corner| scene.camera.screen_point(corner));
        let outline = Rect::from_points(from, to).to_path(0.1);
        overlay.marks.push(Mark::line(outline, Paint::Accent, 1.0).dashed());
    }
}
