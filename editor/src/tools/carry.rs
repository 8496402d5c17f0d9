//! Drags the selection. Shift keeps it to one axis, and Alt drags a copy.

use super::gesture::{BOTH_AXES, Gesture, Next, Sample};

use crate::context::Context;
use crate::pose::extent_of_all;
use crate::transform;
use drawing::kinds;
use kurbo::{Point, Vec2};
use protocol::board::{Change, ObjectId};

pub struct Carry {
    pub from: Point,
    /// Names the copies, so that they keep their ids from frame to frame.
    pub seed: ObjectId,
}

impl Gesture for Carry {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let objects = cx.scene().movable();
        if to.held.alt {
            cx.client.claim(&[]);
        } else if !cx.claim(&objects) {
            return None;
        }
        let (mut by, mut free) = (to.at - self.from, BOTH_AXES);
        if to.held.shift {
            free = if by.x.abs() > by.y.abs() { Vec2::new(1.0, 0.0) } else { Vec2::new(0.0, 1.0) };
            by = Vec2::new(by.x * free.x, by.y * free.y);
        }
        let area = extent_of_all(&cx.scene().editable())? + by;
        // Handwriting has no edges worth lining up.
        let regular = objects.iter().any(|object| !kinds::of(object).is_ink);
        let staying = if to.held.alt { &[] } else { &objects[..] };
        let snapper =
            regular.then(|| cx.scene().snapper(to.held, area.center(), staying)).flatten();
        let snap = snapper.map(|snapper| snapper.snap(area, free)).unwrap_or_default();
        by += snap.offset;
        cx.state.guides = snap.guides;
        cx.draft(match to.held.alt {
            true => transform::copies(&objects, self.seed, by, &*cx.state.measure),
            false => cx.scene().transformed(&objects, |object| transform::moved(object, by)),
        });
        Some(self)
    }

    fn released(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        let ids: Vec<_> = cx.state.draft.iter().map(Change::id).collect();
        if cx.commit_draft() && at.held.alt {
            cx.select(ids);
        }
        None
    }
}
