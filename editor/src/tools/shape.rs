//! Shapes, notes and frames. A drag sets the size, and a click the usual one.

use super::gesture::{BOTH_AXES, Gesture, Next, Sample, made, snapped};
use crate::Tool;
use crate::context::{Context, Deferred};
use catalogue::tr;
use drawing::kinds;
use kurbo::{Point, Rect, Vec2};
use protocol::board::{Change, Object, Placement, Text};
use protocol::region::Bounds;

struct Outline {
    tool: Tool,
    blank: Change,
    corner: Point,
}

pub fn begin(cx: &mut Context, tool: Tool, at: Sample) -> Next {
    let corner = snapped(cx, at, BOTH_AXES, &[]);
    Some(Box::new(Outline { tool, blank: blank(cx, tool)?, corner }))
}

/// Makes a shape of the usual size.
pub fn place_shape(cx: &mut Context, tool: Tool, centre: Point) {
    let Some(size) = tool.usual_size() else { return };
    let Some(blank) = blank(cx, tool) else { return };
    let mut area = Rect::from_center_size(centre, size * cx.scene().style_scale());
    if let Some(snapper) = cx.scene().snapper(Default::default(), centre, &[]) {
        area = area + snapper.snap(area, BOTH_AXES).offset;
    }
    let change = placed(cx, blank, area);
    finish(cx, tool, change);
}

fn blank(cx: &mut Context, tool: Tool) -> Option<Change> {
    let blank = cx.blank(tool)?;
    if tool != Tool::Frame {
        return Some(blank);
    }
    let name = |number: u32| tr!("frame-name", number = number.to_string());
    let number = |frame: &Object| {
        let content = frame.get::<Text>()?.content;
        let number = content.trim_matches(|it: char| !it.is_ascii_digit()).parse::<u16>().ok()?;
        (name(number.into()) == content).then_some(number)
    };
    let frames = cx.client.objects_in(Bounds::EVERYWHERE).into_iter();
    let last = frames.filter(|object| kinds::of(object).holds_others).filter_map(number).max();
    Some(blank.set(&Text::new(name(u32::from(last.unwrap_or(0)) + 1))))
}

fn placed(cx: &Context, blank: Change, area: Rect) -> Change {
    let least = cx.pixels(1.0);
    let (width, height) = (area.width().max(least), area.height().max(least));
    cx.scene().fitted(None, blank.set(&Placement::upright(area.x0, area.y0, width, height, 0.0)))
}

fn finish(cx: &mut Context, tool: Tool, change: Change) {
    let id = change.id();
    if cx.commit(vec![change]) {
        made(cx, id);
        if tool == Tool::Note {
            cx.defer(Deferred::TypeIn { id, step: Some(cx.state.undo_step.number) });
        }
    }
}

impl Gesture for Outline {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        if to.dragged {
            let mut span = snapped(cx, to, BOTH_AXES, &[]) - self.corner;
            if to.held.shift {
                let side = span.x.abs().max(span.y.abs());
                span = Vec2::new(side.copysign(span.x), side.copysign(span.y));
                cx.state.guides.clear();
            }
            let start = if to.held.alt { self.corner - span } else { self.corner };
            let area = Rect::from_points(start, self.corner + span);
            cx.draft(vec![placed(cx, self.blank.clone(), area)]);
        }
        Some(self)
    }

    fn released(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        match cx.state.draft.pop() {
            Some(change) => finish(cx, self.tool, change),
            None => place_shape(cx, self.tool, at.at),
        }
        None
    }
}
