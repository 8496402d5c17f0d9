//! Drags one point of a line or an arrow. An arrow's ends take hold of shapes, and let go of them.

use super::connector::{aim, hold_at, routed};
use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use drawing::connector;
use drawing::kinds;
use kurbo::{Line, ParamCurveNearest};
use protocol::board::{Change, Object, ObjectId};

pub struct Bend {
    pub id: ObjectId,
    pub index: usize,
    /// Whether the point is a new one, which goes in before `index`.
    pub inserts: bool,
}

/// Takes out one of the points between a connector's ends, unless an arrow's label goes there.
/// Returns whether it did.
pub fn remove_point(cx: &mut Context, line: &Object, index: usize) -> bool {
    let mut points = connector::points(line);
    let holds_the_label = kinds::of(line).binds_ends && 2 * index + 1 == points.len();
    if index == 0
        || index + 1 >= points.len()
        || holds_the_label
        || cx.is_taken(std::slice::from_ref(line))
    {
        return false;
    }
    points.remove(index);
    cx.commit(vec![routed(cx, line, Change::new(line.id()), &points, connector::bindings(line))])
}

impl Gesture for Bend {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let line = [cx.client.object(self.id)?.clone()];
        let (mut points, mut ends, index) =
            (connector::points(&line[0]), connector::bindings(&line[0]), self.index);
        if !cx.claim(&line) || index >= points.len() || points.len() < 2 {
            return None;
        }
        if self.inserts {
            points.insert(index, to.at);
        }
        let last = points.len() - 1;
        let was_closed = last > 2 && points[0] == points[last];
        let neighbour = points[if index == 0 { 1 } else { index - 1 }];
        points[index] = aim(cx, to, neighbour, &line);

        let [line] = line;
        if was_closed && (index == 0 || index == last) {
            points[last - index] = points[index];
        } else if index == 0 || index == last {
            let other = points[last - index];
            let hold = hold_at(cx, to, Some(other)).filter(|_| kinds::of(&line).binds_ends);
            ends[usize::from(index == last)] = hold;
            cx.state.hover.target = hold.map(|hold| hold.target);
            if hold.is_some() {
                cx.state.guides.clear();
            } else if last > 2 && other.distance(to.at) < 1.5 * to.reach {
                points[index] = other;
            }
        } else {
            // A point that is put back in line with its neighbours goes.
            let straight = Line::new(neighbour, points[index + 1]);
            if straight.nearest(to.at, 0.0).distance_sq.sqrt() < to.reach / 2.0 {
                points.remove(index);
            }
        }
        cx.draft(vec![routed(cx, &line, Change::new(self.id), &points, ends)]);
        Some(self)
    }
}
