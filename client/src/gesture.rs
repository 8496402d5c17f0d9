//! Tells others what this person is doing right now. Updates are gathered between frames, and
//! each goes to the cell that holds both where it is and where it was.

use crate::connection::Connection;
use crate::view::View;
use protocol::board::{Change, Millis, ObjectId, PathPoint, PersonId};
use protocol::region::{Bounds, Cell};
use protocol::session::{InkStyle, LiveUpdate, MAX_CLAIMED, MAX_LIVE_BYTES, ToRelay};
use serde_bytes::ByteBuf;

const CURSOR_INTERVAL_MS: u64 = 30;
const REPEAT_MS: u64 = 500;
const NAME_REPEAT_MS: u64 = 2000;
const CLAIM_REPEAT_MS: u64 = 1000;
const POINTS_PER_UPDATE: usize = 256;
/// If the link is too slow to take more than this, the finished stroke will have to do.
const MAX_QUEUED: usize = 64;

#[derive(Default)]
pub struct Gesture {
    pub cursor: Option<(f64, f64)>,
    cursor_moved: bool,
    /// Where the others last saw it, and when.
    cursor_sent: Option<(Bounds, Millis)>,
    ink: Option<Ink>,
    /// A drag as it stands, and the area that it covers.
    preview: Option<(Vec<Change>, Bounds)>,
    preview_moved: bool,
    preview_sent: Option<(Bounds, Millis)>,
    /// Where and when this person last said their name.
    named: Option<(Cell, Millis)>,
    /// With where it is, and when it was last sent.
    claim: Option<(Vec<ObjectId>, Cell, Millis)>,
    queued: Vec<(LiveUpdate, Bounds)>,
}

struct Ink {
    stroke: [u8; 4],
    style: InkStyle,
    /// How many points have been sent.
    sent: u32,
    unsent: Vec<PathPoint>,
    bounds: Option<Bounds>,
}

fn spot(x: f64, y: f64) -> Bounds {
    Bounds::around(x, y, x, y)
}

impl Gesture {
    fn flush_ink(&mut self) {
        let Some(ink) = &mut self.ink else { return };
        for points in std::mem::take(&mut ink.unsent).chunks(POINTS_PER_UPDATE) {
            let spots = points.iter().map(|point| spot(point.x, point.y));
            let bounds = spots.reduce(Bounds::union).expect("chunks are never empty");
            ink.bounds = Some(ink.bounds.map_or(bounds, |all| all.union(bounds)));
            let Ink { stroke, style, sent: first, .. } = *ink;
            ink.sent = first.saturating_add(points.len() as u32);
            if self.queued.len() < MAX_QUEUED {
                let points = points.to_vec();
                self.queued.push((LiveUpdate::Ink { stroke, style, first, points }, bounds));
            }
            // The tip of the ink is the cursor.
            self.cursor_moved = false;
        }
    }

    fn queue_due(&mut self, now: Millis) {
        if self.ink.as_ref().is_some_and(|ink| !ink.unsent.is_empty()) {
            self.flush_ink();
            self.cursor_sent = self.cursor.map(|(x, y)| (spot(x, y), now));
        }
        let age = |sent: Option<(Bounds, Millis)>| sent.map_or(u64::MAX, |s| now.abs_diff(s.1));
        let and_last = |bounds: Bounds, sent: Option<(Bounds, Millis)>| {
            sent.map_or(bounds, |(last, _)| last.union(bounds))
        };
        let due = |moved, sent| age(sent) >= if moved { CURSOR_INTERVAL_MS } else { REPEAT_MS };

        if let Some((x, y)) = self.cursor
            && (self.cursor_moved || self.ink.is_some())
            && due(self.cursor_moved, self.cursor_sent)
        {
            self.queued.push((LiveUpdate::Cursor { x, y }, and_last(spot(x, y), self.cursor_sent)));
            (self.cursor_moved, self.cursor_sent) = (false, Some((spot(x, y), now)));
        }
        match &self.preview {
            Some((changes, bounds)) if due(self.preview_moved, self.preview_sent) => {
                let update = LiveUpdate::Preview { changes: changes.clone() };
                self.queued.push((update, and_last(*bounds, self.preview_sent)));
                (self.preview_moved, self.preview_sent) = (false, Some((*bounds, now)));
            }
            Some(_) => {}
            None => {
                let ended = LiveUpdate::Preview { changes: Vec::new() };
                self.queued.extend(self.preview_sent.take().map(|(bounds, _)| (ended, bounds)));
            }
        }
    }

    pub fn point_at(&mut self, x: f64, y: f64) {
        (self.cursor, self.cursor_moved) = (Some((x, y)), true);
    }

    pub fn ink(&mut self, id: ObjectId, style: InkStyle, new_points: &[PathPoint]) {
        let stroke = LiveUpdate::stroke_of(id);
        if self.ink.as_ref().is_some_and(|ink| ink.stroke != stroke) {
            self.end_ink(false);
        }
        let new = || Ink { stroke, style, sent: 0, unsent: Vec::new(), bounds: None };
        let ink = self.ink.get_or_insert_with(new);
        ink.unsent.extend(new_points);
        if ink.unsent.len() >= POINTS_PER_UPDATE {
            self.flush_ink();
        }
        self.cursor = new_points.last().map(|tip| (tip.x, tip.y)).or(self.cursor);
    }

    pub fn end_ink(&mut self, cancelled: bool) {
        self.flush_ink();
        if let Some(Ink { stroke, bounds: Some(bounds), .. }) = self.ink.take()
            && self.queued.len() <= MAX_QUEUED
        {
            self.queued.push((LiveUpdate::InkEnd { stroke, cancelled }, bounds));
        }
    }

    pub fn preview(&mut self, view: &View, changes: &[Change]) {
        let (mut fitting, mut room, mut bounds) = (Vec::new(), MAX_LIVE_BYTES - 16, None);
        for change in changes {
            let alone = change.preview();
            let Some(left) = room.checked_sub(alone.as_bytes().len() + 3) else { break };
            room = left;
            let held = view.object(change.id());
            let after = held.map_or(alone, |held| held.with(change));
            let boxes = [bounds, held.and_then(|held| held.bounds()), after.bounds()];
            bounds = boxes.into_iter().flatten().reduce(Bounds::union);
            fitting.push(change.clone());
        }
        self.preview = bounds.map(|bounds| (fitting, bounds));
        self.preview_moved = true;
    }

    pub fn claim(&mut self, view: &View, ids: &[ObjectId]) {
        let ids = &ids[..ids.len().min(MAX_CLAIMED)];
        if self.claim.as_ref().map_or(ids.is_empty(), |(held, ..)| held == ids) {
            return;
        }
        let boxes = ids.iter().filter_map(|&id| view.object(id)?.bounds());
        let cell = boxes.reduce(Bounds::union).map(Cell::of);
        let cell = cell.or(self.claim.as_ref().map(|claim| claim.1));
        self.claim = cell.map(|cell| (ids.to_vec(), cell, 0));
    }

    /// Sends what is due. Someone who may not write has no `name`, and what is due is dropped.
    pub fn flush(&mut self, connection: &mut Connection, name: Option<(PersonId, &str)>) {
        let Connection { now, ref mut outgoing, .. } = *connection;
        self.queue_due(now);
        let updates = std::mem::take(&mut self.queued);
        let Some((person, name)) = name else { return };
        for (update, bounds) in updates {
            let cell = Cell::of(bounds);
            let known_there = |(last, at)| last == cell && now.abs_diff(at) < NAME_REPEAT_MS;
            if !matches!(update, LiveUpdate::Preview { .. } | LiveUpdate::InkEnd { .. })
                && !self.named.is_some_and(known_there)
            {
                self.named = Some((cell, now));
                let name = LiveUpdate::Name { person, name: name.to_owned() };
                outgoing.push_back(live(&name, cell));
            }
            outgoing.push_back(live(&update, cell));
        }
        if let Some((objects, cell, sent_at)) = &mut self.claim
            && now.abs_diff(*sent_at) >= CLAIM_REPEAT_MS
        {
            *sent_at = now;
            outgoing.push_back(ToRelay::Claim { cell: *cell, objects: objects.clone() });
            self.claim.take_if(|(objects, ..)| objects.is_empty());
        }
    }
}

fn live(update: &LiveUpdate, cell: Cell) -> ToRelay {
    ToRelay::Live { lane: update.lane(), cell, update: ByteBuf::from(update.encode()) }
}
