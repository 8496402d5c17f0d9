//! Routes what a driver hands in to the part that owns it, and the parts' effects to each other.
//!
//! A driver sets the time, hands in frames and news of the disk and the transport, and calls
//! [`Hub::sweep`] after them and [`Hub::tick`] a few times a second. Then it takes what there is for
//! the sockets, the disk and the transport.

use crate::access::{Access, Caller};
use crate::boards::{Boards, Draft, Ticket};
use crate::cluster::Cluster;
use crate::connection::ConnectionId;
use crate::context::Context;
use crate::effect::Effect;
use crate::hold::Hold;
use crate::holdings::Origin;
use crate::lessons::Lessons;
use crate::limits::Limits;
use crate::messages::PeerMessage;
use crate::outbox::Transmit;
use crate::records::{BOARD_RECORD, Keys, Settings, grant_of, title_change};
use crate::replication::Replication;
use crate::rooms::{Request, Rooms};
use crate::session::Session;
use crate::stats::Stats;
use crate::store::{Author, Batch, BatchNumber, Store, Stored};
use crate::time::Now;
use crate::transport::{Full, Transport, ViewName};
use bytes::Bytes;
use protocol::board::{
    BoardId, Change, Key, Millis, Object, Paper, PersonId, Purged, Register, derive,
};
use protocol::ring::MemberId;
use protocol::session::{
    Cause, EditNumber, Links, MAX_NAME_CHARS, Member, Refusal, Role, Seat, ToClient, ToRelay,
    VERSION, tidy,
};
use protocol::wire;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Hub<S> {
    cx: Context,
    access: Access,
    lessons: Lessons,
    rooms: Rooms,
    replication: Replication,
    boards: Boards<S>,
    /// Set while the relay is behind.
    hold: Option<Hold>,
    connections_made: u64,
}

/// Starting, time, and how things stand.
impl<S: Store> Hub<S> {
    /// `origin` must be random, and new at every start.
    pub fn keeper(store: S, origin: Origin, limits: Limits, now: Millis) -> Stored<Self> {
        Ok(Self::new(Boards::keeper_of(store, origin)?, limits, now))
    }

    /// An edge writes nothing to its store, which must be empty.
    pub fn edge(store: S, origin: Origin, limits: Limits, now: Millis) -> Stored<Self> {
        Ok(Self::new(Boards::edge_of(store, origin)?, limits, now))
    }

    fn new(boards: Boards<S>, limits: Limits, wall: Millis) -> Self {
        let cluster = Cluster::new(boards.journal.origin, boards.is_edge());
        let (outboxes, effects, stats, lessons, rooms, replication) = Default::default();
        let cx = Context { now: Now { wall, ticks: 0 }, limits, cluster, outboxes, effects, stats };
        let access = Access::new();
        let mut hub = Self {
            cx,
            access,
            lessons,
            rooms,
            replication,
            boards,
            hold: None,
            connections_made: 0,
        };
        hub.settle();
        hub
    }

    pub fn set_time(&mut self, wall: Millis) {
        self.cx.now.wall = wall;
    }

    pub fn tick(&mut self) {
        self.cx.now.ticks += 1;
        self.lessons.tick(&mut self.cx, &mut self.boards);
        self.run_effects();
        self.rooms.tick(&mut self.cx, &mut self.boards, &self.lessons);
        self.cx.outboxes.beat(self.cx.now.wall);
        self.cx.cluster.tick(self.cx.now);
        if self.cx.cluster.queue.needs_introduction() {
            self.introduce();
        }
        self.replication.tick(&mut self.cx, &mut self.boards);
        self.boards.tick(&mut self.cx, || self.rooms.regions_needed());
        self.settle();
    }

    /// Passes on what has gathered, and gives the connections that now have something to take. Take
    /// from each until there is nothing: only then is it listed again.
    pub fn sweep(&mut self) -> Vec<ConnectionId> {
        self.rooms.sweep(&mut self.cx);
        for id in std::mem::take(&mut self.cx.outboxes.overflowed) {
            self.end_session(id, true);
        }
        self.lessons.flush(&mut self.cx);
        self.boards.flush(&mut self.cx);
        self.cx.cluster.flush();
        self.run_effects();
        std::mem::take(&mut self.cx.outboxes.ready)
    }

    pub fn boards(&self) -> &Boards<S> {
        &self.boards
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cx.cluster
    }

    pub fn stats(&self) -> Stats {
        Stats {
            browsers: self.rooms.sessions().len(),
            boards_open: self.rooms.rooms().len(),
            cells_held: self.rooms.rooms().map(|room| room.subscriptions.regions().len()).sum(),
            queued_bytes: self.cx.outboxes.total_bytes,
            unsaved_edits: self.boards.journal.unsaved.len(),
            objects_in_memory: self.boards.ledger.held_objects().len(),
            sent_bytes: self.cx.outboxes.sent_bytes,
            dropped_live_bytes: self.cx.outboxes.dropped_live_bytes,
            slow_readers_closed: self.cx.outboxes.overflows,
            ..self.cx.stats
        }
    }

    /// How many of the regions that are watched here have each list of holders, leader first.
    pub fn custody(&self) -> BTreeMap<Vec<String>, usize> {
        let mut custody = BTreeMap::new();
        for room in self.rooms.rooms() {
            for region in room.subscriptions.regions() {
                *custody.entry(self.cx.cluster.holders_of(room.board, region)).or_default() += 1;
            }
        }
        custody
    }
}

/// What follows from any input.
impl<S: Store> Hub<S> {
    /// Every way in ends with this, so a link that is revoked has lost its sessions by then.
    fn run_effects(&mut self) {
        while let Some(effect) = self.cx.effects.pop_front() {
            let Self { cx, rooms, boards, .. } = self;
            match effect {
                Effect::Changed { board, changes } => {
                    let Some(room) = rooms.room(board) else { continue };
                    let has_records = changes.iter().any(|change| change.after.id().is_record());
                    room.show(cx, boards, changes);
                    if has_records {
                        room.sessions.clone().into_iter().for_each(|id| self.review(id));
                    }
                }
                Effect::Logged { board, bytes } => {
                    if let Some(room) = rooms.room(board) {
                        room.roster.count_message(bytes);
                    }
                }
                Effect::Region { board, region, news } => {
                    if let Some(room) = rooms.room(board) {
                        room.handle_region_news(cx, boards, region, news);
                    }
                }
                Effect::Answered { id, number, objects, answer } => {
                    if let Some(room) =
                        rooms.session(id).map(|it| it.board).and_then(|it| rooms.room(it))
                    {
                        room.send_answer(cx, boards, id, number, (objects, answer));
                    }
                }
                Effect::AttendanceChanged { board } => {
                    if let Some(room) = rooms.room(board) {
                        room.roster.changed_elsewhere = true;
                    }
                }
                Effect::Fetched => rooms.handle_fetched(cx),
                Effect::TroubleChanged => self.review_all(),
                Effect::Close { id, refusal } => self.close(id, refusal),
            }
        }
    }

    /// Every way in that can change the relay's standing ends with this. While it is behind, sessions
    /// are held for a moment, and then sent to another relay.
    fn settle(&mut self) {
        self.run_effects();
        let progress = self.replication.progress(&self.cx.cluster.peers, self.boards.holdings());
        if let Err(refusal) = self.boards.update_standing(&mut self.cx.cluster, progress).check() {
            self.cx.outboxes.hold();
            let hold = self.hold.get_or_insert_with(|| Hold::new(self.cx.now));
            if hold.has_lapsed(self.cx.now) {
                let waiting = hold.take_frames().into_iter().map(|(id, _)| id);
                for id in Vec::from_iter(waiting.chain(self.rooms.sessions())) {
                    self.send_elsewhere(id, refusal.clone());
                }
            }
            return;
        }
        self.cx.outboxes.resume();
        if self
            .access
            .set_relay_facts(self.cx.cluster.peers.public_urls(), self.boards.is_current())
        {
            self.review_all();
        }
        for (id, frame) in self.hold.take().into_iter().flat_map(|mut hold| hold.take_frames()) {
            self.handle_frame(id, &frame);
        }
    }

    /// Works out afresh what a session may do, and tells it.
    fn review(&mut self, id: ConnectionId) {
        let Some(session) = self.rooms.session(id) else { return };
        let Ok(records) = self.boards.ledger.records(session.board) else { return };
        match self.access.facts(&records, session, self.boards.trouble()) {
            Ok(facts) => {
                let may_write = facts.may_write;
                self.cx.outboxes.send(id, &ToClient::Facts { facts });
                self.lessons.of(session.board).review(&mut self.cx, Settings(&records), session);
                self.rooms.set_may_write(&mut self.cx, id, may_write);
            }
            Err(refusal) => self.close(id, refusal),
        }
    }

    fn review_all(&mut self) {
        Vec::from_iter(self.rooms.sessions()).into_iter().for_each(|id| self.review(id));
    }
}

/// Browsers.
impl<S: Store> Hub<S> {
    pub fn connect(&mut self) -> ConnectionId {
        self.connections_made += 1;
        let id = ConnectionId(self.connections_made);
        self.cx.outboxes.open(id, self.cx.now.wall);
        id
    }

    /// The socket has gone.
    pub fn disconnect(&mut self, id: ConnectionId) {
        self.end_session(id, true);
        self.cx.outboxes.remove(id);
    }

    /// Ends a session, and says why.
    pub fn close(&mut self, id: ConnectionId, refusal: Refusal) {
        let may_return = matches!(refusal, Refusal::Later { .. });
        self.cx.outboxes.close(id, refusal);
        self.end_session(id, may_return);
    }

    pub fn close_all(&mut self, refusal: &Refusal) {
        Vec::from_iter(self.rooms.sessions())
            .into_iter()
            .for_each(|id| self.close(id, refusal.clone()));
    }

    /// Names the relays that can take a session, since a first visit knows of none.
    fn send_elsewhere(&mut self, id: ConnectionId, refusal: Refusal) {
        let relays = ToClient::Elsewhere { relays: self.cx.cluster.peers.public_urls() };
        self.cx.outboxes.close_after(id, Some(&relays), refusal);
        self.end_session(id, true);
    }

    /// It has no effects, so it may be called from among them.
    fn end_session(&mut self, id: ConnectionId, may_return: bool) {
        if let Some(session) = self.rooms.leave(&mut self.cx, id) {
            self.lessons.of(session.board).leave(&mut self.cx, &session, may_return);
        }
    }

    pub fn is_admitted(&self, id: ConnectionId) -> bool {
        self.rooms.session(id).is_some()
    }

    /// Whether the hub has finished with a connection, though it may have frames left to take.
    pub fn is_closing(&self, id: ConnectionId) -> bool {
        self.cx.outboxes.is_closing(id)
    }

    /// Whether to leave a connection's frames unread until it has taken its own. An overloaded relay
    /// then slows its writers down, and need not close its readers.
    pub fn is_backed_up(&self, id: ConnectionId) -> bool {
        self.cx.outboxes.is_backed_up(id)
    }

    /// Reads the regions and answers that a session waits for, until it has a frame's worth. This
    /// may go to the disk. Call it whenever the socket has room, before [`Self::poll_transmit`].
    pub fn respond(&mut self, id: ConnectionId) {
        if let Err(error) = self.rooms.respond(&mut self.cx, &mut self.boards, id) {
            self.close(id, error.into());
        }
    }

    /// Takes a frame that is ready, and reads nothing.
    pub fn poll_transmit(&mut self, id: ConnectionId) -> Transmit {
        self.cx.outboxes.poll_transmit(id, self.cx.now.wall)
    }

    pub fn handle_frame(&mut self, id: ConnectionId, mut frame: &[u8]) {
        if let Err(refusal) = self.boards.standing().check() {
            if !self.hold.as_mut().is_some_and(|hold| hold.keep(self.cx.now, id, frame)) {
                self.send_elsewhere(id, refusal);
            }
            return;
        }
        while !frame.is_empty() && !self.is_closing(id) {
            let handled = match wire::decode_next(&mut frame) {
                Ok(message) => self.handle_message(id, message),
                Err(error) => Err(Refusal::denied(Cause::Malformed { error: error.to_string() })),
            };
            if let Err(refusal) = handled {
                self.close(id, refusal);
            }
            self.run_effects();
        }
    }

    /// An error ends the session.
    fn handle_message(&mut self, id: ConnectionId, message: ToRelay) -> Result<(), Refusal> {
        let Self { cx, lessons, rooms, boards, .. } = self;
        match message {
            ToRelay::Hello { .. } if rooms.session(id).is_some() => {
                return Err(Refusal::denied(Cause::SecondHello));
            }
            ToRelay::Hello { version: VERSION, board, key, secret, name } => {
                self.admit(id, board, key, PersonId::of(secret), &name)?;
            }
            ToRelay::Hello { .. } => return Err(Refusal::Version { relay: VERSION }),
            _ if rooms.session(id).is_none() => return Err(Refusal::denied(Cause::NoHello)),
            ToRelay::Watch { viewport, join, leave } => {
                rooms.watch(cx, id, viewport, join, leave)?
            }
            ToRelay::Have { region, fingerprints } => {
                rooms.request(cx, id, Request::Compare { region, fingerprints })?;
            }
            ToRelay::Ask { number, query } => {
                rooms.request(cx, id, Request::Answer { number, query })?
            }
            ToRelay::Live { lane, cell, update } => rooms.handle_live(cx, id, lane, cell, update),
            ToRelay::Claim { cell, objects } => rooms.handle_claim(cx, id, cell, objects),
            ToRelay::Edit { number, seed, objects } => self.handle_edit(id, number, seed, objects),
            ToRelay::Retitle { title } => {
                if let Err(refusal) = self.retitle(id, &title) {
                    self.cx.outboxes.decline(id, refusal);
                }
            }
            ToRelay::SetPaper { paper } => {
                if let Err(refusal) = self.set_paper(id, paper) {
                    self.cx.outboxes.decline(id, refusal);
                }
            }
            ToRelay::Rename { name } => {
                rooms.rename(id, tidy(&name, MAX_NAME_CHARS));
                if let Some(session) = rooms.session(id) {
                    lessons.of(session.board).rename(cx, boards, session);
                }
            }
            ToRelay::Lesson { request } => {
                if rooms.charge_broadcast(cx, id)
                    && let Some(session) = rooms.session(id)
                    && let Err(refusal) =
                        lessons.of(session.board).handle_request(cx, boards, session, request)
                {
                    cx.outboxes.decline(id, refusal);
                }
            }
            ToRelay::Unknown => {}
        }
        Ok(())
    }

    fn admit(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        key: Key,
        person: PersonId,
        name: &str,
    ) -> Result<(), Refusal> {
        let role = self.authorize(board, Caller { key, person: Some(person) })?;
        let (origin, now) = (self.boards.journal.origin, self.cx.now.wall);
        let seat = derive("quadboard seat", &[&origin.0.to_be_bytes(), &id.0.to_be_bytes()]);
        let (seat, name) = (Seat(u32::from_be_bytes(seat)), tidy(name, MAX_NAME_CHARS));
        let member = Member { seat, person, name, role, viewport: Default::default() };
        let session = Session { id, board, key, link: grant_of(key), member, may_write: false };
        self.rooms.join(&mut self.cx, &mut self.boards, session)?;

        self.cx.outboxes.send(id, &ToClient::Welcome { seat, time: now });
        let time = self.board_time(board);
        if time > now {
            self.cx.outboxes.send(id, &ToClient::BoardTime { time });
        }
        self.review(id);
        self.rooms.send_roster(&mut self.cx, id);
        if let Some(session) = self.rooms.session(id) {
            self.lessons.of(board).join(&mut self.cx, &mut self.boards, session);
        }
        Ok(())
    }

    fn handle_edit(
        &mut self,
        id: ConnectionId,
        number: EditNumber,
        seed: u64,
        patches: Vec<Object>,
    ) {
        let (cx, Some(session)) = (&mut self.cx, self.rooms.session(id)) else { return };
        let logged = match session.may_write {
            true => self.boards.edit(cx, session, number, seed, patches),
            false => Err(Refusal::ReadOnly),
        };
        if let Err(refusal) = logged {
            cx.stats.refused_edits += 1;
            if refusal == Refusal::Stamp {
                // Its clock or ours may have been set since it last heard the time.
                cx.outboxes
                    .send(id, &ToClient::Welcome { seat: session.member.seat, time: cx.now.wall });
            }
            cx.outboxes.send(id, &ToClient::Refused { number, refusal });
        }
    }

    fn set_paper(&mut self, id: ConnectionId, paper: Paper) -> Result<(), Refusal> {
        let is_within_rate = self.rooms.charge_broadcast(&self.cx, id);
        let Some(session) = self.rooms.session(id).filter(|_| is_within_rate) else {
            return Ok(());
        };
        if session.member.role == Role::View || !session.may_write {
            return Err(Refusal::denied(Cause::PaperNeedsEditLink));
        }
        let change = Change::new(BOARD_RECORD).set(&paper);
        let draft = self.boards.draft(self.cx.now, session.board, vec![change])?;
        self.boards.write_unawaited(&mut self.cx, draft)
    }

    fn retitle(&mut self, id: ConnectionId, title: &str) -> Result<(), Refusal> {
        let Some(session) = self.rooms.session(id) else { return Ok(()) };
        if session.member.role == Role::View {
            return Err(Refusal::denied(Cause::TitleNeedsEditLink));
        } else if !session.may_write {
            return Err(Refusal::denied(Cause::TitleIsReadOnly));
        }
        let draft = self.boards.draft(self.cx.now, session.board, vec![title_change(title)]);
        let written = draft
            .map_err(Refusal::from)
            .and_then(|it| self.boards.write_unawaited(&mut self.cx, it));
        written.map_err(|error| Refusal::later(Cause::TitleNotSaved { error: error.to_string() }))
    }
}

/// Requests over HTTP. Each [`Ticket`] comes back from [`Self::poll_saved`].
impl<S: Store> Hub<S> {
    pub fn authorize(&mut self, board: BoardId, caller: Caller) -> Result<Role, Refusal> {
        self.access.authorize(&self.cx, &self.boards, self.lessons.attendance(board), board, caller)
    }

    /// Whether a caller, who must be let in, may also change the board just now.
    pub fn may_write(&mut self, board: BoardId, caller: Caller) -> Result<bool, Refusal> {
        let role = self.authorize(board, caller)?;
        Ok(Settings(&*self.boards.ledger.records(board)?).may_write(caller.person, role))
    }

    pub fn title(&self, board: BoardId) -> Result<String, Refusal> {
        Ok(self.boards.ledger.records(board)?.title())
    }

    pub fn links(&self, board: BoardId, key: Key) -> Result<Links, Refusal> {
        Ok(self.boards.ledger.records(board)?.links(key))
    }

    /// The relay's clock, unless the board has already seen a later time.
    pub fn board_time(&mut self, board: BoardId) -> Millis {
        self.boards.time(self.cx.now, board)
    }

    /// The id and the keys must be random.
    pub fn create_board(
        &mut self,
        board: BoardId,
        keys: Keys,
        title: &str,
    ) -> Result<Ticket, Refusal> {
        self.write(board, keys.grants().into_iter().chain([title_change(title)]).collect())
    }

    /// Gives a board whose owner has lost their link a new set. Every earlier owner link stops
    /// working, since someone may find it; the class keeps its links.
    pub fn recover(&mut self, board: BoardId, keys: Keys) -> Result<Ticket, Refusal> {
        let records = self.boards.ledger.records(board)?;
        if records.0.is_empty() || records.is_purged() {
            return Err(Refusal::WrongKey);
        }
        self.write(board, records.recovery(keys))
    }

    /// Replaces a role's links, and those that their holders could read. `key` is the owner's, and
    /// `fresh` are random.
    pub fn rotate(
        &mut self,
        board: BoardId,
        key: Key,
        fresh: Keys,
        role: Role,
    ) -> Result<Ticket, Refusal> {
        if self.authorize(board, Caller { key, person: None })? != Role::Owner {
            return Err(Refusal::denied(Cause::NeedsOwnerToReplaceLink));
        }
        self.write(board, self.boards.ledger.records(board)?.rotation(key, fresh, role)?)
    }

    /// Ends a board's sessions and erases all of it, on every relay. The caller has checked access.
    pub fn purge_board(&mut self, board: BoardId) -> Result<Ticket, Refusal> {
        if self.boards.ledger.records(board)?.0.is_empty() {
            return Err(Refusal::WrongKey);
        }
        self.write(board, vec![Change::new(BOARD_RECORD).set(&Purged)])
    }

    /// Makes changes in the relay's own name, to records or to any other object.
    pub fn write(&mut self, board: BoardId, changes: Vec<Change>) -> Result<Ticket, Refusal> {
        let draft = self.boards.draft(self.cx.now, board, changes)?;
        self.boards.write(&mut self.cx, draft).inspect(|_| self.run_effects())
    }

    /// Makes an edit of patches that were worked out from the store. An object that has been brought
    /// back since then is not purged.
    pub fn rewrite(
        &mut self,
        board: BoardId,
        author: Author,
        patches: Vec<Object>,
    ) -> Result<Ticket, Refusal> {
        let mut draft = Draft { board, author: Some(author), patches: Vec::new(), blob: None };
        for patch in patches {
            let purges = patch.write(Purged::TAG).is_some();
            if !purges
                || self.boards.object(board, patch.id())?.is_none_or(|it| it.cell().is_none())
            {
                draft.patches.push(patch);
            }
        }
        self.boards.write(&mut self.cx, draft).inspect(|_| self.run_effects())
    }

    /// Logs a patch that puts right what a merge has left awry. Nobody waits for it.
    pub fn repair(&mut self, board: BoardId, patch: Object) -> Result<(), Refusal> {
        let draft = Draft::of_patches(board, vec![patch]);
        self.boards.write_unawaited(&mut self.cx, draft).map(|()| self.run_effects())
    }

    /// Whether a caller may add an image of this size just now.
    pub fn authorize_upload(
        &mut self,
        board: BoardId,
        caller: Caller,
        bytes: u64,
    ) -> Result<(), Refusal> {
        if !self.may_write(board, caller)? {
            return Err(Refusal::ReadOnly);
        }
        self.boards.check_room_for_image(&self.cx, board, bytes)
    }

    pub fn put_image(
        &mut self,
        board: BoardId,
        caller: Caller,
        image: Bytes,
    ) -> Result<Ticket, Refusal> {
        if !self.may_write(board, caller)? {
            return Err(Refusal::ReadOnly);
        }
        let ticket = self.boards.put_image(&mut self.cx, board, image, caller.person.is_some());
        ticket.inspect(|_| self.run_effects())
    }

    /// Whether an image that isn't in the store may yet be on its way there.
    pub fn may_lack_images(&self) -> bool {
        !self.boards.is_current()
            || self.replication.has_been_reminded()
            || self.boards.ledger.unwritten_entries().any(|entry| entry.blob.is_some())
    }

    pub fn poll_saved(&mut self) -> Option<Ticket> {
        self.boards.journal.saved_tickets.pop()
    }
}

/// The disk.
impl<S: Store> Hub<S> {
    /// What to write next. There is nothing while the last batch isn't durable, so batches grow
    /// with the disk's delay.
    pub fn poll_batch(&mut self) -> Option<Arc<Batch>> {
        self.boards.poll_batch()
    }

    pub fn handle_durable(&mut self, number: BatchNumber) {
        if let Some(batch) = self.boards.handle_durable(&mut self.cx, number) {
            self.replication.handle_durable(&mut self.cx, &self.boards, &batch);
        }
        self.settle();
    }

    /// The batch could not be written. The driver keeps trying.
    pub fn handle_write_failure(&mut self, cause: &str) {
        self.boards.handle_write_failure(&mut self.cx, cause.to_owned());
        self.replication.supply(&mut self.cx, &self.boards);
        self.settle();
    }

    /// The driver has found damage in the store. This lasts until [`Self::reopen`].
    pub fn handle_damage(&mut self, cause: &str) {
        self.boards.handle_damage(cause);
        self.settle();
    }

    /// The store was rebuilt, and may hold less than it did. As after a restart, sessions end,
    /// browsers send their unsaved work again, and what is missing is fetched from other keepers.
    pub fn reopen(&mut self, store: S, origin: Origin) -> Stored<()> {
        self.boards.reopen(store, origin)?;
        self.close_all(&Refusal::later(Cause::Mended));
        self.rooms = Rooms::default();
        self.cx.cluster.start_over(origin);
        self.introduce();
        self.replication.start_over(&mut self.cx, &self.boards);
        self.settle();
        Ok(())
    }
}

/// Other relays. [`Transport`] says what the driver owes.
impl<S: Store> Hub<S> {
    /// Says that this relay belongs to a cluster, whether or not the others can be reached.
    pub fn join_cluster(&mut self, name: String, public_url: Option<String>) {
        self.cx.cluster.join(name, public_url);
        self.settle();
    }

    /// Says that this relay's page was loaded from an address, so that the others will take it in.
    pub fn note_alias(&mut self, url: &str) {
        self.cx.cluster.add_alias(url);
    }

    /// `others` are the members of the new view, apart from this relay.
    pub fn handle_view(&mut self, view: ViewName, others: &[MemberId]) {
        self.replication.handle_view(&self.cx.cluster.peers, others);
        self.cx.cluster.handle_view(view, others);
        self.introduce();
        self.replication.handle_peers_changed(&mut self.cx, &mut self.boards);
        self.settle();
    }

    /// Tells the view all that the others keep about this relay.
    fn introduce(&mut self) {
        self.cx.cluster.queue.overflowed = false;
        self.cx.cluster.introduce(self.boards.holdings());
        self.rooms.introduce(&mut self.cx.cluster, &self.boards);
        self.lessons.introduce(&mut self.cx);
    }

    /// `from` is `None` for this relay's own broadcasts.
    pub fn handle_peer(&mut self, from: Option<MemberId>, bytes: &[u8]) {
        let Ok(message) = wire::decode(bytes) else { return };
        let Self { cx, lessons, rooms, replication, boards, .. } = self;
        let is_in_view = from.is_none_or(|from| cx.cluster.peers.contains(from));
        match (message, from) {
            (PeerMessage::Claim { board, cell, claim }, _) => {
                rooms.settle_claim(cx, board, cell, claim)
            }
            (entries @ PeerMessage::Entries { .. }, Some(from)) => {
                replication.handle_peer(cx, boards, from, entries)
            }
            _ if !is_in_view => {}
            (PeerMessage::Watching { changes }, _) => {
                for (board, region, on) in changes {
                    cx.cluster.interest.set_watcher(from, board, region, on);
                    if let Some(from) = from.filter(|_| on) {
                        rooms.share_ink(&mut cx.cluster, from, board, region);
                    }
                }
            }
            (_, None) => {}
            (PeerMessage::Live { board, updates, exclusions }, _) => {
                return rooms.handle_remote_live(cx, boards, board, updates, exclusions);
            }
            (PeerMessage::Presence { board, presence }, Some(from)) => {
                cx.cluster.handle_presence(from, board, presence);
                cx.effects.push_back(Effect::AttendanceChanged { board });
            }
            (PeerMessage::Lesson { message }, Some(from)) => {
                lessons.handle_message(cx, from, message)
            }
            (PeerMessage::Edge { message }, Some(from)) => {
                boards.handle_edge_message(cx, from, message)
            }
            (message, Some(from)) => replication.handle_peer(cx, boards, from, message),
        }
        self.settle();
    }

    /// Says how a [`Transport::supply`] ended.
    pub fn handle_supply_sent(&mut self, to: MemberId, succeeded: bool) {
        self.replication.handle_supply_sent(&mut self.cx, &self.boards, to, succeeded);
    }

    /// Hands over what waits for other relays. After [`Full`], call it again soon.
    pub fn transmit(&mut self, transport: &mut impl Transport) -> Result<(), Full> {
        self.cx.cluster.queue.transmit(transport)
    }

    /// Has an edge start to hand over what no keeper has. See [`Self::entries_only_here`].
    pub fn begin_hand_over(&mut self) {
        if self.boards.is_edge() {
            self.replication.begin_hand_over(self.cx.now);
        }
    }

    /// How many edits would be on no relay if this edge stopped now.
    pub fn entries_only_here(&self) -> usize {
        let retained = self.boards.ledger.retained().iter().filter(|_| self.boards.is_edge());
        retained.filter(|it| !self.replication.is_handed_over(it)).count()
    }
}
