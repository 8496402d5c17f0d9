//! What other people are doing right now: cursors, ink under the pen, drags and claims.

use protocol::board::{Change, MAX_PATH_POINTS, Millis, ObjectId, PathPoint, PersonId};
use protocol::session::{CLAIM_LAPSE_MS, Claim, InkStyle, LiveUpdate, MAX_NAME_CHARS, Seat, tidy};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const MAX_PEERS: usize = 2000;
const MAX_STROKES_EACH: usize = 16;
/// Someone in mid-gesture repeats themselves twice a second, so this long means that they left.
const GESTURE_LAPSE_MS: u64 = 4000;
const CURSOR_LAPSE_MS: u64 = 30_000;
/// Finished ink waits this long for its object, which may come by a slower way.
const ENDED_INK_MS: u64 = 2000;

#[derive(Clone, Debug, Default)]
pub struct Peer {
    pub seat: Seat,
    /// With `name`, unknown for a moment after someone comes into view.
    pub person: Option<PersonId>,
    pub name: String,
    pub cursor: Option<(f64, f64)>,
    pub ink: Vec<LiveInk>,
    /// Apply with `Object::with`, or with `Change::preview` if the object isn't made yet.
    pub previews: Vec<Change>,
    /// By this device's clock.
    pub heard_at: Millis,
}

/// A stroke that isn't an object yet.
#[derive(Clone, Debug)]
pub struct LiveInk {
    pub stroke: [u8; 4],
    pub style: InkStyle,
    pub ended_at: Option<Millis>,
    points: Vec<PathPoint>,
    /// Each point's place in the stroke. We hear nothing of the parts outside our regions.
    numbers: Vec<u32>,
}

impl LiveInk {
    /// The unbroken stretches of it that we have.
    pub fn runs(&self) -> impl Iterator<Item = &[PathPoint]> {
        let mut rest = &self.points[..];
        let stretches = self.numbers.chunk_by(|a, b| a + 1 == *b);
        stretches.filter_map(move |stretch| rest.split_off(..stretch.len()))
    }

    fn add(&mut self, first: u32, points: Vec<PathPoint>) {
        for (number, point) in (first..u32::MAX).zip(points) {
            if self.points.len() >= 2 * MAX_PATH_POINTS {
                self.points.drain(..MAX_PATH_POINTS);
                self.numbers.drain(..MAX_PATH_POINTS);
            }
            if let Err(place) = self.numbers.binary_search(&number) {
                self.numbers.insert(place, number);
                self.points.insert(place, point);
            }
        }
    }
}

#[derive(Default)]
pub struct Peers {
    pub by_seat: FxHashMap<Seat, Peer>,
    claims: FxHashMap<Seat, (Claim, Millis)>,
    /// Strokes whose objects came lately. Their last live points may still be on the way.
    arrived: VecDeque<[u8; 4]>,
}

impl Peers {
    pub fn handle(&mut self, now: Millis, seat: Seat, update: LiveUpdate) {
        if self.by_seat.len() >= MAX_PEERS && !self.by_seat.contains_key(&seat) {
            return;
        }
        let peer = self.by_seat.entry(seat).or_insert_with(|| Peer { seat, ..Peer::default() });
        peer.heard_at = now;
        match update {
            LiveUpdate::Ink { stroke, style, first, points } => {
                peer.cursor = points.last().map(|tip| (tip.x, tip.y)).or(peer.cursor);
                if let Some(ink) = peer.ink.iter_mut().find(|ink| ink.stroke == stroke) {
                    return ink.add(first, points);
                }
                if self.arrived.contains(&stroke) {
                    return;
                }
                peer.ink.drain(..peer.ink.len().saturating_sub(MAX_STROKES_EACH - 1));
                // A person has one pen, so this also ends any stroke whose end we missed.
                peer.ink.iter_mut().for_each(|ink| ink.ended_at = ink.ended_at.or(Some(now)));
                let (ended_at, numbers) = (None, Vec::new());
                let mut ink = LiveInk { stroke, style, ended_at, points: Vec::new(), numbers };
                ink.add(first, points);
                peer.ink.push(ink);
            }
            LiveUpdate::InkEnd { stroke, cancelled: true } => {
                peer.ink.retain(|ink| ink.stroke != stroke);
            }
            LiveUpdate::InkEnd { stroke, .. } => {
                let ink = peer.ink.iter_mut().filter(|ink| ink.stroke == stroke);
                ink.for_each(|ink| ink.ended_at = Some(now));
            }
            LiveUpdate::Cursor { x, y } => peer.cursor = Some((x, y)),
            LiveUpdate::Preview { changes } => peer.previews = changes,
            LiveUpdate::Name { person, name } => {
                (peer.person, peer.name) = (Some(person), tidy(&name, MAX_NAME_CHARS));
            }
        }
    }

    pub fn stroke_arrived(&mut self, id: ObjectId) {
        let stroke = LiveUpdate::stroke_of(id);
        if self.arrived.len() >= 256 {
            self.arrived.pop_front();
        }
        self.arrived.push_back(stroke);
        for peer in self.by_seat.values_mut() {
            peer.ink.retain(|ink| ink.stroke != stroke);
        }
    }

    pub fn handle_claim(&mut self, now: Millis, claim: Claim) {
        // Whoever held these before has lost them.
        for (other, _) in self.claims.values_mut() {
            other.objects.retain(|id| !claim.objects.contains(id));
        }
        if claim.objects.is_empty() {
            self.claims.remove(&claim.seat);
        } else if self.claims.len() < MAX_PEERS {
            self.claims.insert(claim.seat, (claim, now));
        }
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims.values().map(|(claim, _)| claim)
    }

    pub fn remove(&mut self, seat: Seat) {
        self.by_seat.remove(&seat);
        self.claims.remove(&seat);
    }

    /// Drops what has lapsed. Returns whether there was any.
    pub fn expire(&mut self, now: Millis) -> bool {
        let before = self.count();
        self.claims.retain(|_, (_, heard_at)| now.abs_diff(*heard_at) < CLAIM_LAPSE_MS);
        self.by_seat.retain(|_, peer| {
            let silence = now.abs_diff(peer.heard_at);
            let has_left =
                silence >= GESTURE_LAPSE_MS && peer.ink.iter().any(|it| it.ended_at.is_none());
            peer.ink.retain(|ink| match ink.ended_at {
                Some(ended_at) => now.abs_diff(ended_at) < ENDED_INK_MS,
                None => silence < GESTURE_LAPSE_MS,
            });
            if silence >= GESTURE_LAPSE_MS {
                peer.previews.clear();
            }
            silence < CURSOR_LAPSE_MS && !has_left
        });
        self.count() != before
    }

    fn count(&self) -> usize {
        let each = self.by_seat.values().map(|peer| 1 + peer.ink.len() + peer.previews.len());
        self.claims.len() + each.sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn someone_who_falls_silent_in_mid_stroke_leaves_no_cursor() {
        let mut peers = Peers::default();
        let points = vec![PathPoint { x: 1.0, y: 2.0, pressure: None }];
        let ink = LiveUpdate::Ink { stroke: [1; 4], style: InkStyle::default(), first: 0, points };
        peers.handle(0, Seat(1), ink);
        peers.handle(0, Seat(2), LiveUpdate::Cursor { x: 1.0, y: 2.0 });
        assert!(peers.expire(GESTURE_LAPSE_MS));
        assert_eq!(Vec::from_iter(peers.by_seat.keys()), [&Seat(2)]);
    }
}
