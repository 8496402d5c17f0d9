//! Replies to one session's requests. This is where a session makes the relay read its disk.
//!
//! A session that joins a region gets its state and then every later edit, with no gap: both happen
//! in one step, when the connection has room for them.

use super::requests::{Request, Requests};
use super::room::{Room, objects_messages};
use super::snapshots::Snapshots;
use super::subscriptions::Mode;
use crate::boards::{Boards, Question};
use crate::context::Context;
use crate::limits::{MAX_REGION_BYTES, VIEW_BYTES};
use crate::session::Session;
use crate::store::{Store, Stored};
use protocol::region::Region;
use protocol::session::{Answer, Query, ToClient};
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// In the margin round a view, so that a dense spot just off screen can't break a view's bound.
const MARGIN_REGION_BYTES: u64 = 64 * 1024;
/// A region this small costs no more than its tile would.
const SMALL_REGION_BYTES: u64 = 3 * 1024;
/// Under tiles, for the large objects of the cells above them, whose own tiles would be blurred.
const LARGE_OBJECTS_BYTES: u64 = 96 * 1024;
/// Where so many watch a region, more are likely to ask for it.
const CROWD: usize = 4;

/// Why a session's next request must wait, though its connection has room.
pub enum Blocked {
    /// For an edge to fetch something.
    Fetching,
    /// For the next tick, since it has asked too much.
    Throttled,
}

pub struct Responder<'a, S> {
    pub cx: &'a mut Context,
    pub boards: &'a mut Boards<S>,
    pub snapshots: &'a mut Snapshots,
    pub room: &'a mut Room,
    pub session: &'a Session,
    pub requests: &'a mut Requests,
}

impl<S: Store> Responder<'_, S> {
    /// Replies until the connection has enough to go on with.
    pub fn run(mut self) -> Stored<Option<Blocked>> {
        while !self.requests.queue.is_empty() && self.cx.outboxes.wants_more(self.session.id) {
            if self.boards.is_edge() && !self.fetch() {
                return Ok(Some(Blocked::Fetching));
            }
            match self.requests.pop(self.cx.now) {
                None => return Ok(Some(Blocked::Throttled)),
                Some(Request::Plan { join }) => self.plan(join)?,
                Some(Request::Join { region, whole: false, .. }) => self.send_tile(region)?,
                Some(Request::Join { region, digest, whole: true }) => self.join(region, digest)?,
                Some(Request::Compare { region, fingerprints }) => {
                    self.send_differences(region, fingerprints)?;
                }
                Some(Request::Answer { number, query }) => self.answer(number, query)?,
            }
        }
        Ok(None)
    }

    /// Sends for whatever the requests need, and says whether the first has all that it does.
    fn fetch(&mut self) -> bool {
        let (board, mut is_ready) = (self.session.board, true);
        if let Some(Request::Plan { .. }) = self.requests.queue.front() {
            for (region, _) in self.room.subscriptions.of_session(self.session.id) {
                is_ready &= self.boards.fetch_size(board, region);
            }
        }
        for (place, request) in self.requests.queue.iter().enumerate() {
            if let Some(region) = request.objects_needed() {
                is_ready &= self.boards.fetch_objects(self.cx, board, region) || place > 0;
            }
        }
        is_ready
    }

    fn plan(&mut self, mut join: Vec<(Region, u64)>) -> Stored<()> {
        let Session { id, board, .. } = *self.session;
        let in_view = |region: Region| region.cell.reach().intersects(self.session.member.viewport);
        let (mut view_bytes, mut tiled) = (0, Vec::new());
        for (region, mode) in self.room.subscriptions.of_session(id).filter(|it| in_view(it.0)) {
            view_bytes += self.boards.size_of(board, region)?.bytes;
            tiled.extend((mode == Mode::Tiled).then_some(region));
        }
        let fits = view_bytes <= VIEW_BYTES;
        let (mut spare, mut joins) = (LARGE_OBJECTS_BYTES, Vec::new());
        join.retain(|&(region, _)| self.room.subscriptions.has(id, region));
        for (region, digest) in join {
            let budget = match (fits, in_view(region)) {
                (true, true) => VIEW_BYTES,
                (true, false) => MARGIN_REGION_BYTES,
                (false, _) if region.deep => SMALL_REGION_BYTES,
                (false, _) => spare,
            };
            let bytes = self.boards.size_of(board, region)?.bytes;
            let whole = bytes <= budget;
            spare -= if whole && !fits && !region.deep { bytes } else { 0 };
            joins.push(Request::Join { region, digest, whole });
        }
        joins.into_iter().rev().for_each(|join| self.requests.queue.push_front(join));
        // The view has moved to where there is room for what was a tile.
        for region in tiled.into_iter().filter(|_| fits) {
            self.cx.outboxes.send(id, &ToClient::Differs { region });
        }
        Ok(())
    }

    fn join(&mut self, region: Region, digest: u64) -> Stored<()> {
        let Session { id, board, .. } = *self.session;
        let ours = self.boards.ledger.summary(board, region)?.digest;
        if !self.boards.is_complete(board, region) || digest == 0 && ours != 0 {
            self.send_differences(region, Vec::new())?;
        } else if digest == ours {
            self.finish_join(region, digest, Vec::new());
        } else {
            self.cx.outboxes.send(id, &ToClient::Differs { region });
        }
        Ok(())
    }

    fn send_differences(&mut self, region: Region, fingerprints: Vec<u64>) -> Stored<()> {
        let Session { id, board, .. } = *self.session;
        if self.boards.size_of(board, region)?.bytes > MAX_REGION_BYTES {
            return self.send_tile(region);
        }
        let summary = self.boards.ledger.summary(board, region)?;
        let from_nothing = fingerprints.is_empty();
        let mut unmatched = BTreeSet::from_iter(fingerprints);
        let viewers = self.room.subscriptions.viewers(region).map_or(0, |it| it.whole.len());
        let is_shared = from_nothing && summary.count > 0 && viewers >= CROWD;
        let shared = is_shared.then_some((board, region, summary.digest));
        let messages = match shared.and_then(|subject| self.snapshots.take(subject)) {
            Some(messages) => messages,
            None if summary.count == 0 => Vec::new(),
            None => {
                let mut objects = Vec::new();
                self.boards.ledger.scan(board, region, &mut |object| {
                    if from_nothing || !unmatched.remove(&object.fingerprint()) {
                        objects.push(object);
                    }
                    ControlFlow::Continue(())
                })?;
                objects_messages(objects)
            }
        };
        messages.iter().for_each(|message| self.cx.outboxes.send_bytes(id, message));
        if let Some(subject) = shared {
            self.snapshots.keep(subject, messages, self.cx.now.wall);
        }
        self.finish_join(region, summary.digest, unmatched.into_iter().collect());
        Ok(())
    }

    fn finish_join(&mut self, region: Region, digest: u64, drop: Vec<u64>) {
        let message = match self.boards.is_complete(self.session.board, region) {
            true => ToClient::Joined { region, digest, drop },
            false => ToClient::Partial { region },
        };
        self.cx.outboxes.send(self.session.id, &message);
        self.room.subscribe(self.cx, self.session.id, region, Mode::Whole);
    }

    fn send_tile(&mut self, region: Region) -> Stored<()> {
        let version = self.boards.size_of(self.session.board, region)?.digest;
        self.room.send_tile(self.cx, self.session.id, region, version);
        Ok(())
    }

    fn answer(&mut self, number: u32, query: Query) -> Stored<()> {
        let Session { id, board, .. } = *self.session;
        let answer = if query == Query::Holders {
            let holders = |(region, _)| (region, self.cx.cluster.holders_of(board, region));
            let regions = self.room.subscriptions.of_session(id).map(holders).collect();
            Some((Vec::new(), Answer::Holders { regions }))
        } else {
            self.boards.ask(Question { id, board, number }, query)?
        };
        if let Some(answer) = answer {
            self.room.send_answer(self.cx, self.boards, id, number, answer);
        }
        Ok(())
    }
}
