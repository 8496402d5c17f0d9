//! The eraser. It takes whole objects, or rubs parts out of strokes and leaves everything else.
//!
//! A sweep that starts on a picture, a note or a filled shape spares it: it is after what has been
//! written on top.

use super::gesture::{Gesture, Next, Sample, fetch_around};
use crate::context::Context;
use drawing::kinds::{self, Label};

use crate::scene::Scene;
use crate::selection::is_locked;
use crate::{Mark, Overlay, Paint};
use drawing::geometry::{bounds_of, hull};
use drawing::hit;
use drawing::pieces::{self, Span};
use kurbo::{Circle, Line, Point, Rect, Shape};
use protocol::board::style::{Opacity, StrokeWidth};
use protocol::board::{Change, Object, ObjectId, ZOrder};
use protocol::session::Query;
use rustc_hash::{FxHashMap, FxHashSet};

/// In pixels.
const ERASER_RADIUS: f64 = 8.0;
const MARKED_OPACITY: u8 = 20;
/// A sweep over objects that aren't held is asked about in at most so many stretches.
const MAX_QUESTIONS: usize = 16;
const ALL_OF_IT: Span = [0.0, 1.0];

struct Sweep {
    trail: Vec<Point>,
    radius: f64,
    rubs_parts: bool,
    spared: FxHashSet<ObjectId>,
    /// What has been rubbed out of each object that has been touched.
    gaps: FxHashMap<ObjectId, Vec<Span>>,
}

pub fn begin(cx: &mut Context, at: Sample) -> Next {
    let is_surface = |object: &&Object| {
        let kind = kinds::of(object);
        !kind.is_ink
            && kind.label != Label::Free
            && hit::interior(object, at.at)
            && hit::point(object, at.at, 0.0)
    };
    let under = cx.scene().objects_near(at.at, 0.0).into_iter();
    let sweep = Sweep {
        trail: vec![at.at],
        radius: cx.pixels(ERASER_RADIUS),
        rubs_parts: cx.state.styles.erase_parts,
        spared: under.filter(is_surface).map(Object::id).collect(),
        gaps: FxHashMap::default(),
    };
    Box::new(sweep).moved(cx, at)
}

/// Shows the eraser's reach at a point of the window.
pub fn eraser_ring(at: Point) -> Mark {
    Mark::line(Circle::new(at, ERASER_RADIUS).to_path(0.1), Paint::Muted, 1.0)
}

impl Sweep {
    fn rub(&mut self, cx: &Context, along: Line) {
        let area = Rect::from_points(along.p0, along.p1).inflate(self.radius, self.radius);
        for object in cx.scene().objects_in(area) {
            let id = object.id();
            let safe = self.spared.contains(&id)
                || is_locked(object)
                || cx.client.claimed_by(id).is_some();
            if safe || !hit::segment(object, along.p0, along.p1, self.radius) {
                continue;
            }
            if !self.rubs_parts {
                self.gaps.insert(id, vec![ALL_OF_IT]);
            } else if kinds::of(object).is_ink {
                let reach = self.radius + f64::from(object.get_or_default::<StrokeWidth>().0) / 2.0;
                pieces::rub(object, along, reach, self.gaps.entry(id).or_default());
            }
        }
    }

    /// The strokes that take the place of what is left of `object`.
    fn pieces(&self, scene: Scene, object: &Object, seed: ObjectId) -> Vec<Change> {
        let gaps = self.gaps.get(&object.id()).map_or(&[][..], |gaps| gaps);
        pieces::pieces(object, gaps, &seed.0, scene.measure)
    }

    fn commit(&self, cx: &mut Context, step: Option<u64>) -> bool {
        let (seed, mut changes) = (cx.client.new_id(), Vec::new());
        for object in self.gaps.keys().filter_map(|&id| cx.client.object(id)) {
            changes.push(Change::delete(object.id()));
            changes.extend(self.pieces(cx.scene(), object, seed));
        }
        cx.commit_after(step, changes)
    }

    /// Goes over the trail again once the objects that a tile stood for have come.
    fn finish_under_tiles(self, cx: &mut Context, step: Option<u64>) {
        let lines: Vec<_> = self.trail.windows(2).map(|ends| Line::new(ends[0], ends[1])).collect();
        let areas =
            lines.chunks(lines.len().div_ceil(MAX_QUESTIONS).max(1)).filter_map(|stretch| {
                let area = hull(stretch.iter().flat_map(|line| [line.p0, line.p1]))?;
                Some(area.inset(self.radius).intersect(cx.camera().view()))
            });
        let mut areas: Vec<_> = areas.filter(|&area| cx.scene().lacks(area)).collect();
        let Some(last) = areas.pop() else { return };
        for area in areas {
            cx.ask(Query::Within { area: bounds_of(area) }, |_, _| {});
        }
        // Answers come in order, so the last one finds all the objects held.
        let begun = cx.client.next_order();
        cx.fetch(Query::Within { area: bounds_of(last) }, move |cx, _, _| {
            let mut sweep = self;
            // One that was erased and is back has been undone, or has words that nobody had seen.
            sweep.spared.extend(std::mem::take(&mut sweep.gaps).into_keys());
            lines.into_iter().for_each(|line| sweep.rub(cx, line));
            let is_older = |object: &Object| object.get_or_default::<ZOrder>() < begun;
            sweep.gaps.retain(|&id, _| cx.client.object(id).is_some_and(is_older));
            sweep.commit(cx, step);
        });
    }
}

impl Gesture for Sweep {
    fn moved(mut self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        // A quick flick leaves samples far apart, so the line between them is what rubs.
        self.rub(cx, Line::new(*self.trail.last()?, to.at));
        self.trail.push(to.at);
        fetch_around(cx, to.at);
        Some(self)
    }

    fn released(mut self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        if !at.dragged && self.gaps.is_empty() && !self.rubs_parts {
            let tapped = cx.scene().object_at(at.at, self.radius).cloned();
            if let Some(tapped) = tapped
                && !is_locked(&tapped)
                && !cx.is_taken(std::slice::from_ref(&tapped))
            {
                self.gaps.insert(tapped.id(), vec![ALL_OF_IT]);
            }
        }
        let step = self.commit(cx, None).then_some(cx.state.undo_step.number);
        self.finish_under_tiles(cx, step);
        None
    }

    fn show(&self, scene: Scene, overlay: &mut Overlay) {
        overlay
            .marks
            .extend(self.trail.last().map(|&at| eraser_ring(scene.camera.screen_point(at))));
        for object in self.gaps.keys().filter_map(|&id| scene.client.object(id)) {
            overlay.hidden.push(object.id());
            if self.rubs_parts {
                let pieces = self.pieces(scene, object, ObjectId::default());
                overlay.objects.extend(pieces.iter().map(Change::preview));
            } else {
                let faded = Change::new(object.id()).set(&Opacity(MARKED_OPACITY));
                overlay.objects.push(object.with(&faded));
            }
        }
    }

    fn traces(&self) -> bool {
        true
    }
}
