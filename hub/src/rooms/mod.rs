//! The sessions on this relay, and a room for each board that they have open.
//!
//! Each session is sent what happens in the regions that it watches, and nothing else. This part
//! reads boards and lessons but changes neither, and leaves who may come in to `access`.

mod claims;
mod live;
mod requests;
mod responder;
mod room;
mod roster;
mod snapshots;
mod subscriptions;

pub use requests::Request;

use crate::boards::{Boards, Needed};
use crate::cluster::Cluster;
use crate::connection::{ConnectionId, ConnectionMap};
use crate::context::Context;
use crate::lessons::{Attendance, Lessons};
use crate::limits::RateLimit;
use crate::messages::Routed;
use crate::session::Session;
use crate::store::{Store, Stored};
use protocol::board::{BoardId, ObjectId};
use protocol::region::{Bounds, Cell, MAX_REGIONS, Region};
use protocol::ring::MemberId;
use protocol::session::{Cause, Claim, Lane, MAX_CLAIMED, MAX_LIVE_BYTES, Refusal, Seat};
use requests::Requests;
use responder::{Blocked, Responder};
use room::Room;
use serde_bytes::ByteBuf;
use snapshots::Snapshots;
use std::collections::{BTreeMap, BTreeSet};
use subscriptions::Mode;

/// What costs every relay or the whole crowd is charged as a live update of this size.
const BROADCAST_COST: usize = 4096;

struct Connected {
    session: Session,
    requests: Requests,
    /// For live updates, claims and requests in a lesson.
    rate_limit: RateLimit,
}

#[derive(Default)]
pub struct Rooms {
    connected: ConnectionMap<Connected>,
    by_board: BTreeMap<BoardId, Room>,
    /// The rooms that have live updates to send.
    with_live: BTreeSet<BoardId>,
    snapshots: Snapshots,
    /// Sessions whose next request waits for the next tick, and for an edge to fetch something.
    throttled: BTreeSet<ConnectionId>,
    fetching: BTreeSet<ConnectionId>,
}

impl Rooms {
    pub fn session(&self, id: ConnectionId) -> Option<&Session> {
        Some(&self.connected.get(&id)?.session)
    }

    pub fn sessions(&self) -> impl ExactSizeIterator<Item = ConnectionId> {
        self.connected.keys().copied()
    }

    pub fn rooms(&self) -> impl ExactSizeIterator<Item = &Room> {
        self.by_board.values()
    }

    pub fn room(&mut self, board: BoardId) -> Option<&mut Room> {
        self.by_board.get_mut(&board)
    }

    fn with_room(&mut self, id: ConnectionId) -> Option<(&mut Connected, &mut Room)> {
        let connected = self.connected.get_mut(&id)?;
        let room = self.by_board.get_mut(&connected.session.board)?;
        Some((connected, room))
    }

    pub fn join(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        session: Session,
    ) -> Stored<()> {
        let Session { id, board, .. } = session;
        boards.ledger.open(board)?;
        let room = self.by_board.entry(board).or_insert_with(|| {
            boards.share_exclusions(&mut cx.cluster, board);
            Room::new(board)
        });
        room.sessions.insert(id);
        room.roster.changed_here = true;
        let rate_limit = RateLimit::new(cx.limits.live_bytes_per_second);
        self.connected.insert(id, Connected { session, requests: Requests::new(), rate_limit });
        Ok(())
    }

    pub fn send_roster(&mut self, cx: &mut Context, id: ConnectionId) {
        if let Some((_, room)) = self.with_room(id) {
            cx.outboxes.send_live(id, &room.roster.message);
        }
    }

    pub fn leave(&mut self, cx: &mut Context, id: ConnectionId) -> Option<Session> {
        let Connected { session, .. } = self.connected.remove(&id)?;
        if let Some(room) = self.room(session.board) {
            room.subscriptions.leave_all(&mut cx.cluster, id);
            room.sessions.remove(&id);
            room.roster.changed_here = true;
        }
        self.clear_traces(cx, session.board, session.member.seat);
        Some(session)
    }

    pub fn set_may_write(&mut self, cx: &mut Context, id: ConnectionId, may_write: bool) {
        let Some(Connected { session, .. }) = self.connected.get_mut(&id) else { return };
        session.may_write = may_write;
        if !may_write {
            let (board, seat) = (session.board, session.member.seat);
            self.clear_traces(cx, board, seat);
        }
    }

    /// Takes away a seat's claim, its cursor and its unfinished ink.
    fn clear_traces(&mut self, cx: &mut Context, board: BoardId, seat: Seat) {
        let Some(room) = self.by_board.get_mut(&board) else { return };
        if let Some(farewell) = room.live.farewell(seat) {
            room.send_live(cx, None, farewell);
            self.with_live.insert(board);
        }
        if let Some(cell) = room.claims.cell_of(seat) {
            self.submit_claim(
                cx,
                board,
                cell,
                Claim { seat, name: String::new(), objects: Vec::new() },
            );
        }
    }

    pub fn rename(&mut self, id: ConnectionId, name: String) {
        if let Some((connected, room)) = self.with_room(id) {
            connected.session.member.name = name;
            room.roster.changed_here = true;
        }
    }

    /// Charges a session for a request in a lesson, and says whether it is within its limit.
    pub fn charge_broadcast(&mut self, cx: &Context, id: ConnectionId) -> bool {
        self.connected.get_mut(&id).is_some_and(|it| it.rate_limit.spend(cx.now, BROADCAST_COST))
    }

    pub fn watch(
        &mut self,
        cx: &mut Context,
        id: ConnectionId,
        viewport: Bounds,
        join: Vec<(Region, u64)>,
        leave: Vec<Region>,
    ) -> Result<(), Refusal> {
        let Some((Connected { session, requests, .. }, room)) = self.with_room(id) else {
            return Ok(());
        };
        if join.len().max(leave.len()) > MAX_REGIONS {
            return Err(Refusal::denied(Cause::TooManyRegions));
        }
        let watched = &mut room.subscriptions;
        for region in leave.into_iter().chain(join.iter().map(|(region, _)| *region)) {
            watched.leave(&mut cx.cluster, id, region);
        }
        requests.queue.retain(|it| it.region().is_none_or(|region| watched.has(id, region)));
        for &(region, _) in &join {
            watched.set(&mut cx.cluster, id, region, Mode::Joining);
        }
        if watched.of_session(id).count() > MAX_REGIONS {
            return Err(Refusal::denied(Cause::TooManyRegions));
        }
        session.member.viewport = viewport;
        room.roster.moved(session.member.seat);
        self.request(cx, id, Request::Plan { join })
    }

    pub fn request(
        &mut self,
        cx: &mut Context,
        id: ConnectionId,
        request: Request,
    ) -> Result<(), Refusal> {
        if let Some((connected, room)) = self.with_room(id)
            && request.region().is_none_or(|region| room.subscriptions.has(id, region))
        {
            connected.requests.push(request)?;
            cx.outboxes.announce(id);
        }
        Ok(())
    }

    pub fn respond(
        &mut self,
        cx: &mut Context,
        boards: &mut Boards<impl Store>,
        id: ConnectionId,
    ) -> Stored<()> {
        let connected = self.connected.get_mut(&id).filter(|it| !it.requests.queue.is_empty());
        let Some(Connected { session, requests, .. }) = connected else { return Ok(()) };
        let Some(room) = self.by_board.get_mut(&session.board) else { return Ok(()) };
        let snapshots = &mut self.snapshots;
        match (Responder { cx, boards, snapshots, room, session, requests }).run()? {
            Some(Blocked::Fetching) => _ = self.fetching.insert(id),
            Some(Blocked::Throttled) => _ = self.throttled.insert(id),
            None => {}
        }
        Ok(())
    }

    /// Lets the sessions that were waiting for an edge to fetch something try again.
    pub fn handle_fetched(&mut self, cx: &mut Context) {
        std::mem::take(&mut self.fetching).into_iter().for_each(|id| cx.outboxes.announce(id));
    }

    pub fn regions_needed(&self) -> Needed {
        let mut needed = Needed::new();
        for (&id, Connected { session, requests, .. }) in &self.connected {
            let asked =
                requests.queue.iter().filter_map(Request::region).map(|it| (it, Mode::Whole));
            for (region, mode) in
                self.by_board[&session.board].subscriptions.of_session(id).chain(asked)
            {
                *needed.entry((session.board, region)).or_default() |= mode != Mode::Tiled;
            }
        }
        needed
    }

    pub fn handle_live(
        &mut self,
        cx: &mut Context,
        id: ConnectionId,
        lane: Lane,
        cell: Cell,
        update: ByteBuf,
    ) {
        let Some((Connected { session, rate_limit, .. }, room)) = self.with_room(id) else {
            return;
        };
        let update = Routed { seat: session.member.seat, lane, cell, update };
        let fits = (1..=MAX_LIVE_BYTES).contains(&update.update.len());
        if session.may_write && fits && rate_limit.spend(cx.now, update.size()) {
            cx.stats.live_updates += 1;
            room.send_live(cx, Some(id), update);
            let board = room.board;
            self.with_live.insert(board);
        }
    }

    /// `exclusions` is the digest of the sender's.
    pub fn handle_remote_live(
        &mut self,
        cx: &mut Context,
        boards: &Boards<impl Store>,
        board: BoardId,
        mut updates: Vec<Routed>,
        exclusions: Option<u64>,
    ) {
        let Some(Room { live, subscriptions, .. }) = self.by_board.get_mut(&board) else { return };
        // These come directly, so they may have overtaken the news that someone here is shut out.
        if exclusions.is_some() && exclusions != boards.exclusions_digest(board) {
            updates.retain(Routed::is_farewell);
        }
        cx.stats.remote_live_updates += updates.len() as u64;
        updates.into_iter().for_each(|update| live.receive(cx.now, subscriptions, None, update));
        self.with_live.insert(board);
    }

    /// Sends the ink that is under pens in a region to a relay that has begun to watch it.
    pub fn share_ink(&self, cluster: &mut Cluster, to: MemberId, board: BoardId, region: Region) {
        for ink in self.by_board.get(&board).into_iter().flat_map(|room| room.live.ink_in(region)) {
            cluster.interest.send_live(vec![to], board, ink);
        }
    }

    pub fn handle_claim(
        &mut self,
        cx: &mut Context,
        id: ConnectionId,
        cell: Cell,
        mut objects: Vec<ObjectId>,
    ) {
        let Some(Connected { session, rate_limit, .. }) = self.connected.get_mut(&id) else {
            return;
        };
        objects.truncate(MAX_CLAIMED);
        if session.may_write && rate_limit.spend(cx.now, BROADCAST_COST + size_of_val(&objects[..]))
        {
            let claim =
                Claim { seat: session.member.seat, name: session.member.name.clone(), objects };
            let board = session.board;
            self.submit_claim(cx, board, cell, claim);
        }
    }

    fn submit_claim(&mut self, cx: &mut Context, board: BoardId, cell: Cell, claim: Claim) {
        if !cx.cluster.share_claim(board, cell, &claim) {
            self.settle_claim(cx, board, cell, claim);
        }
    }

    pub fn settle_claim(&mut self, cx: &mut Context, board: BoardId, cell: Cell, claim: Claim) {
        if let Some(room) = self.by_board.get_mut(&board) {
            room.settle_claim(cx, cell, claim, |id| self.connected[&id].session.may_write);
        }
    }

    /// Tells a new view all that the other relays keep of these rooms.
    pub fn introduce(&mut self, cluster: &mut Cluster, boards: &Boards<impl Store>) {
        for (&board, room) in &mut self.by_board {
            boards.share_exclusions(cluster, board);
            room.subscriptions
                .regions()
                .for_each(|region| cluster.set_watching(board, region, true));
            room.roster.changed_here = true;
        }
    }

    pub fn sweep(&mut self, cx: &mut Context) {
        self.with_live.retain(|board| {
            let room = self.by_board.get_mut(board);
            room.is_some_and(|room| room.live.sweep(cx.now, &room.subscriptions, &mut cx.outboxes))
        });
    }

    pub fn tick(&mut self, cx: &mut Context, boards: &mut Boards<impl Store>, lessons: &Lessons) {
        std::mem::take(&mut self.throttled).into_iter().for_each(|id| cx.outboxes.announce(id));
        self.snapshots.expire(cx.now.wall);
        let nobody = Attendance::default();
        self.by_board.retain(|&board, room| {
            room.tick(cx, boards);
            let sessions = room.sessions.iter().map(|id| &self.connected[id].session);
            room.roster.update(cx, board, sessions, lessons.attendance(board).unwrap_or(&nobody));
            // An empty room stays until the other relays have been told.
            let stays = !room.sessions.is_empty() || room.roster.changed_here;
            if !stays {
                boards.ledger.close(board);
            }
            stays
        });
    }
}
