//! Selects everything, or what a box or a lasso surrounds. A lasso also takes the strokes that it touches.

use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use catalogue::tr;
use drawing::{kinds, table};
use protocol::region::Bounds;

use crate::scene::Scene;
use crate::selection::is_locked;
use crate::{Mark, Overlay, Paint};
use drawing::geometry::{bounds_of, hull, polyline};
use drawing::hit;
use kurbo::{Point, Rect, Shape};
use protocol::board::{Object, ObjectId};
use protocol::session::Query;

/// A lasso's points are at least this many pixels apart.
const LASSO_STEP: f64 = 6.0;

pub struct Marquee {
    /// A box's two corners, or a lasso's loop.
    pub points: Vec<Point>,
    pub is_lasso: bool,
    /// What was selected before, and stays so.
    pub kept: Vec<ObjectId>,
}

impl Marquee {
    fn area(&self) -> Rect {
        hull(self.points.iter().copied()).unwrap_or_default()
    }

    fn catch(&self, cx: &Context) -> Vec<ObjectId> {
        let area = self.area();
        let is_caught = |object: &&Object| match self.is_lasso {
            _ if is_locked(object) => false,
            true if kinds::of(object).is_ink => hit::touches_lasso(object, &self.points),
            true => hit::inside_lasso(object, &self.points),
            false => hit::inside_box(object, area),
        };
        let caught = cx.scene().objects_in(area).into_iter().filter(is_caught).map(Object::id);
        cx.scene().with_groups(caught.chain(self.kept.iter().copied()))
    }
}

impl Gesture for Marquee {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        if !self.is_lasso {
            self.points.truncate(1);
        } else if self.points.last()?.distance(to.at) < cx.pixels(LASSO_STEP) {
            return Some(self);
        }
        self.points.push(to.at);
        cx.state.selection.ids = self.catch(cx);
        Some(self)
    }

    fn released(self: Box<Self>, cx: &mut Context, _: Sample) -> Next {
        cx.select(self.catch(cx));
        if cx.scene().lacks(self.area()) {
            let so_far = cx.state.selection.ids.clone();
            cx.fetch(Query::Within { area: bounds_of(self.area()) }, move |cx, _, complete| {
                if cx.state.selection.ids == so_far {
                    cx.select(self.catch(cx));
                    admit_partial_selection(cx, complete);
                }
            });
        }
        None
    }

    fn stopped(self: Box<Self>, cx: &mut Context) {
        cx.select(self.kept);
    }

    fn show(&self, scene: Scene, overlay: &mut Overlay) {
        let points: Vec<_> = self.points.iter().map(|&at| scene.camera.screen_point(at)).collect();
        let path = match self.is_lasso {
            true => polyline(&points),
            false => hull(points).unwrap_or_default().to_path(0.1),
        };
        let mark = Mark::line(path, Paint::Accent, 1.0).filled(Paint::AccentWash);
        overlay.marks.push(Mark { dashed: self.is_lasso, ..mark });
    }
}

pub fn select_all(cx: &mut Context) {
    let unlocked = |objects: Vec<&Object>| -> Vec<_> {
        // A cell would bring in its table, even a locked one.
        let is_free = |object: &&Object| !is_locked(object) && table::slot(object).is_none();
        objects.into_iter().filter(is_free).map(Object::id).collect()
    };
    cx.state.selection.within = None;
    cx.pick_up(unlocked(cx.client.objects_in(Bounds::EVERYWHERE)));
    let so_far = cx.state.selection.ids.clone();
    cx.fetch(Query::Within { area: Bounds::EVERYWHERE }, move |cx, ids, complete| {
        if cx.state.selection.ids == so_far {
            let fetched = unlocked(ids.iter().filter_map(|&id| cx.client.object(id)).collect());
            cx.select(fetched.into_iter().chain(so_far));
            admit_partial_selection(cx, complete);
        }
    });
}

fn admit_partial_selection(cx: &mut Context, complete: bool) {
    if !complete {
        let count = cx.state.selection.ids.len();
        cx.notice(tr!("selection-partial", count));
    }
}
