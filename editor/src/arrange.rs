//! Commands that rearrange the selection: delete, group, lock, restack, flip, align and distribute.

use super::pose::{Pose, extent_of_all};
use super::selection::is_locked;
use super::transform::{self, Stretch};
use super::{Axis, Context, Editor, Restack, Side};
use catalogue::tr;
use client::Client;
use drawing::connector::targets;
use drawing::rules::sorted_ids;
use kurbo::{Rect, Vec2};
use protocol::board::{Change, Groups, Locked, Object, ParentFrame, ZOrder};

/// As deep as the register can hold.
const MAX_GROUP_DEPTH: usize = 64;

impl Axis {
    fn span(self, area: Rect) -> (f64, f64) {
        if self == Self::Horizontal { (area.x0, area.x1) } else { (area.y0, area.y1) }
    }

    fn step(self, length: f64) -> Vec2 {
        if self == Self::Horizontal { Vec2::new(length, 0.0) } else { Vec2::new(0.0, length) }
    }
}

impl Editor {
    /// The groups and lone objects that lining up moves, each with its box. A bound connector isn't
    /// one, since it goes where its shapes do, and nor is what a selected frame holds.
    pub(super) fn blocks(&self, client: &Client) -> Vec<(Rect, Vec<Object>)> {
        let mut objects = self.editable(client);
        let ids = sorted_ids(&objects);
        objects.retain(|object| {
            let framed =
                object.get().is_some_and(|ParentFrame(frame)| ids.binary_search(&frame).is_ok());
            !framed && (targets(object) == [None; 2] || self.selection.group_of(object).is_some())
        });
        let units = self.selection.units(&objects).into_iter();
        units.filter_map(|unit| Some((extent_of_all(&unit)?, unit))).collect()
    }
}

impl Context<'_> {
    /// Changes each of `objects`, unless someone else is working on one.
    pub fn change_each(&mut self, objects: &[Object], how: impl FnMut(&Object) -> Change) {
        if !self.is_taken(objects) {
            self.commit(objects.iter().map(how).collect());
        }
    }

    pub fn delete(&mut self, objects: &[Object]) {
        self.change_each(objects, |object| Change::delete(object.id()));
        self.prune_selection();
    }

    pub fn group(&mut self) {
        let (objects, group, within) =
            (self.editable(), self.client.new_id(), self.editor.selection.within);
        if objects.iter().any(|object| object.get_or_default::<Groups>().0.len() >= MAX_GROUP_DEPTH)
        {
            return self.notice(tr!("groups-too-deep", most = MAX_GROUP_DEPTH));
        }
        self.change_each(&objects, |object| {
            let mut groups = object.get_or_default::<Groups>().0;
            let place = groups.iter().position(|&outer| Some(outer) == within);
            groups.insert(place.unwrap_or(groups.len()), group);
            Change::new(object.id()).set(&Groups(groups))
        });
    }

    pub fn ungroup(&mut self) {
        let selection = &self.editor.selection;
        let ungrouped = |object: &Object| {
            let (group, Groups(mut groups)) = (selection.group_of(object)?, object.get()?);
            groups.retain(|&other| other != group);
            let change = Change::new(object.id());
            Some(if groups.is_empty() {
                change.clear::<Groups>()
            } else {
                change.set(&Groups(groups))
            })
        };
        let changes = self.editable().iter().filter_map(ungrouped).collect();
        self.commit(changes);
    }

    pub fn toggle_lock(&mut self) {
        let objects = self.selected();
        let unlocks = objects.iter().any(is_locked);
        self.change_each(&objects, |object| match unlocks {
            true => Change::new(object.id()).clear::<Locked>(),
            false => Change::new(object.id()).set(&Locked),
        });
    }

    pub fn restack(&mut self, way: Restack) {
        let objects = self.editable();
        let orders: Vec<_> = match way {
            Restack::ToFront => objects.iter().map(|_| self.client.next_order()).collect(),
            Restack::ToBack => {
                let time = self.client.board_time();
                (0..objects.len() as u32).rev().map(|index| ZOrder::bottom(time, index)).collect()
            }
            Restack::Forward | Restack::Backward => match self.gap_beyond(&objects, way) {
                Some((low, high)) => spread(&low, &high, objects.len()),
                None => return,
            },
        };
        let changes =
            objects.iter().zip(orders).map(|(it, order)| Change::new(it.id()).set(&order));
        self.commit(changes.collect());
    }

    /// The keys on either side of the place just past the next object that overlaps `objects`.
    fn gap_beyond(&mut self, objects: &[Object], way: Restack) -> Option<(ZOrder, ZOrder)> {
        let order = |object: &Object| object.get_or_default::<ZOrder>();
        let (top, bottom) = (self.client.next_order(), ZOrder::bottom(self.client.board_time(), 0));
        let others = self.objects_in(extent_of_all(objects)?).into_iter();
        let others = others.filter(|other| !self.editor.selection.has(other.id())).map(order);
        let mut others: Vec<_> = others.collect();
        others.dedup();
        // With nothing left beyond a group, it still passes what lies between its members.
        let (lowest, highest) = (order(objects.first()?), order(objects.last()?));
        if way == Restack::Forward {
            let mut above = others.iter().filter(|other| **other >= highest).cloned();
            let low = above.next().or(others.last().filter(|other| **other >= lowest).cloned())?;
            Some((low, above.next().unwrap_or(top)))
        } else {
            let mut below = others.iter().rev().filter(|other| **other <= lowest).cloned();
            let high =
                below.next().or(others.first().filter(|other| **other <= highest).cloned())?;
            Some((below.next().unwrap_or(bottom), high))
        }
    }

    pub fn flip(&mut self, axis: Axis) {
        let objects = self.movable();
        let Some(frame) = extent_of_all(&objects).map(Pose::upright) else { return };
        let factor = Vec2::new(1.0, 1.0) - axis.step(2.0);
        let mirror = Stretch { frame, anchor: Vec2::ZERO, factor, scales_labels: false };
        if !self.is_taken(&objects) {
            self.commit(self.transformed(&objects, |object| mirror.apply(object)));
        }
    }

    pub fn align(&mut self, axis: Axis, side: Side) {
        let blocks = self.editor.blocks(self.client);
        let Some(all) = blocks.iter().map(|block| block.0).reduce(|a, b| a.union(b)) else {
            return;
        };
        let line = |area| match (side, axis.span(area)) {
            (Side::Start, (start, _)) => start,
            (Side::Middle, (start, end)) => start.midpoint(end),
            (Side::End, (_, end)) => end,
        };
        self.shift(
            blocks.into_iter().map(|(area, unit)| (axis.step(line(all) - line(area)), unit)),
        );
    }

    /// Evens out the gaps between the first block and the last.
    pub fn distribute(&mut self, axis: Axis) {
        let mut blocks = self.editor.blocks(self.client);
        let middle = |area| axis.span(area).0 + axis.span(area).1;
        blocks.sort_by(|a, b| middle(a.0).total_cmp(&middle(b.0)));
        let [first, _, .., last] = &blocks[..] else { return };
        let length = |area| axis.span(area).1 - axis.span(area).0;
        let (mut next, end) = (axis.span(first.0).0, axis.span(last.0).1);
        let taken: f64 = blocks.iter().map(|block| length(block.0)).sum();
        let gap = (end - next - taken) / (blocks.len() - 1) as f64;
        self.shift(blocks.into_iter().map(|(area, unit)| {
            let by = axis.step(next - axis.span(area).0);
            next += length(area) + gap;
            (by, unit)
        }));
    }

    fn shift(&mut self, moves: impl Iterator<Item = (Vec2, Vec<Object>)>) {
        let mut changes = Vec::new();
        for (by, unit) in moves.filter(|(by, _)| by.hypot() > 1e-3) {
            let unit = self.editor.with_contents(self.client, unit);
            if self.is_taken(&unit) {
                return;
            }
            changes.extend(unit.iter().map(|object| transform::moved(object, by)));
        }
        self.commit(changes);
    }
}

/// So many rising keys between two others. Halving keeps them short.
fn spread(low: &ZOrder, high: &ZOrder, count: usize) -> Vec<ZOrder> {
    if count == 0 {
        return Vec::new();
    }
    let middle = ZOrder::between(low, high);
    let (below, above) = (spread(low, &middle, count / 2), spread(&middle, high, (count - 1) / 2));
    [below, vec![middle], above].concat()
}
