//! Routes what the driver hands in, and what the relay says, to the part that owns it.

use crate::author::{Author, When, one_for_each_object};
use crate::connection::{Connection, State, Traffic};
use crate::events::Event;
use crate::followers;
use crate::gesture::Gesture;
use crate::lesson::{Lesson, Part};
use crate::outbox::Outbox;
use crate::peers::{Peer, Peers};
use crate::pending::KeptEdit;
use crate::undo::{self, Direction, Swap};
use crate::view::{Holding, View};
use protocol::board::{
    BlobId, BoardId, Change, Key, Millis, Object, ObjectId, OwnerLocked, Paper, PathPoint,
    PersonId, Piece, SessionId, Stamp, Write, ZOrder,
};
use protocol::region::{Bounds, Cell, Region};
use protocol::session::lesson::{LessonCommand, OnSlide};
use protocol::session::{
    Cause, Claim, EditNumber, Facts, InkStyle, LiveUpdate, MAX_NAME_CHARS, MAX_TITLE_CHARS, Member,
    Query, Refusal, Role, Seat, ToClient, ToRelay, VERSION, tidy,
};
use protocol::wire::{self, Malformed};

/// A frame is closed once it is this long.
const FRAME_TARGET: usize = 16 * 1024;

#[derive(Clone, Debug)]
pub struct Config {
    pub board: BoardId,
    pub key: Key,
    /// Random, and kept on the device: it is what makes this the same person next time.
    pub secret: Key,
    /// Random, and new for every client: tabs share a device's storage.
    pub seed: u64,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// Making the first connection, or fetching what is in view.
    Loading,
    Saved,
    Saving,
    /// All that can be sent is saved, but there is [refused work](Client::refused_work).
    NotSaved,
    Offline,
    /// The relay turned this client away, and trying again won't help.
    Refused(Refusal),
}

/// Why changes were not made. None of them was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    #[error("You may view this board, but not change it.")]
    ReadOnly,
    #[error("That is too large to add: {}.", .0.0)]
    TooLarge(Malformed),
    #[error("Too much work is waiting to be saved. Reconnect before you add more.")]
    Full,
}

pub struct Client {
    config: Config,
    person: PersonId,
    ids_made: u64,
    connection: Connection,
    view: View,
    author: Author,
    outbox: Outbox,
    peers: Peers,
    /// Whether an [`Event::Live`] is due.
    peers_changed: bool,
    gesture: Gesture,
    lesson: Lesson,
}

/// The connection.
impl Client {
    /// `now` is the device's clock, here and in [`Self::tick`].
    pub fn new(config: Config, now: Millis) -> Self {
        let (person, mut connection) = (PersonId::of(config.secret), Connection::default());
        connection.tick(now);
        Self {
            person,
            ids_made: 0,
            connection,
            view: View::default(),
            author: Author::new(SessionId::of(person, config.seed)),
            outbox: Outbox::new(person, config.seed, now),
            peers: Peers::default(),
            peers_changed: false,
            gesture: Gesture::default(),
            lesson: Lesson::default(),
            config: Config { name: tidy(&config.name, MAX_NAME_CHARS), ..config },
        }
    }

    /// Sets the time, and acts on whatever has lapsed.
    pub fn tick(&mut self, now: Millis) {
        self.peers_changed |= now / 100 != self.now() / 100 && self.peers.expire(now);
        if self.connection.tick(now) {
            self.hang_up();
        }
    }

    /// A socket has opened.
    pub fn handle_connected(&mut self) {
        self.handle_disconnected();
        let Config { board, key, secret, name, .. } = self.config.clone();
        self.connection.open(ToRelay::Hello { version: VERSION, board, key, secret, name });
    }

    /// A socket has closed, or failed to open.
    pub fn handle_disconnected(&mut self) {
        self.connection.close();
        self.outbox.pending.send_all_again();
        self.view.lose_regions();
        (self.peers, self.peers_changed) = (Peers::default(), true);
    }

    /// Carries on under another link, as when the owner has replaced their own.
    pub fn change_key(&mut self, key: Key) {
        self.config.key = key;
        self.connection.forget_refusal();
    }

    fn hang_up(&mut self) {
        self.handle_disconnected();
        self.connection.events.push_back(Event::Disconnect);
    }

    pub fn handle_frame(&mut self, mut frame: &[u8]) {
        self.connection.traffic.bytes += frame.len() as u64;
        while self.connection.is_up() && !frame.is_empty() {
            self.connection.heard_at = self.now();
            self.connection.traffic.messages += 1;
            self.handle_message(wire::decode_next(&mut frame).unwrap_or_else(|error| {
                let cause = Cause::MalformedReply { error: error.to_string() };
                ToClient::Goodbye { refusal: Refusal::later(cause) }
            }));
            for (id, is_here) in self.view.comings_and_goings.drain(..) {
                self.author.history.note_presence(id, is_here);
                if is_here {
                    self.peers.stroke_arrived(id);
                }
            }
        }
        self.view.trim_cache();
    }

    fn handle_message(&mut self, message: ToClient) {
        let Self { connection, view, outbox, peers, lesson, .. } = self;
        match message {
            ToClient::Welcome { seat, time } => {
                let is_new = connection.seat().is_none();
                connection.handle_welcome(seat, time);
                if is_new {
                    lesson.resume(connection, view.viewport());
                }
            }
            ToClient::Facts { facts } => {
                connection.relays.clone_from(&facts.relays);
                if !connection.facts.replace(facts).is_some_and(|old| old.may_write) {
                    self.retry_refused_work();
                }
            }
            ToClient::Goodbye { refusal } => {
                connection.handle_goodbye(refusal);
                self.hang_up();
            }
            ToClient::Elsewhere { relays } => connection.relays = relays,
            ToClient::Roster { count, sample } => connection.roster = (count, sample),
            ToClient::Answer { number, answer } => connection.handle_answer(number, answer),

            ToClient::BoardTime { time } => view.note_board_time(time),
            ToClient::Objects { objects } => {
                objects.into_iter().for_each(|object| view.put_confirmed(object, true));
            }
            ToClient::Patch { patch } => view.handle_patch(connection, &patch),
            ToClient::Left { id } => view.remove_confirmed(id),
            ToClient::Joined { region, digest, drop } => {
                view.handle_joined(connection, region, digest, drop)
            }
            ToClient::Partial { region } => view.handle_partial(region),
            ToClient::Differs { region } => view.handle_differs(connection, region),
            ToClient::Overview { region, version } => {
                view.set_holding(region, Holding::Overview { version })
            }

            ToClient::Saved { numbers } => {
                numbers.into_iter().for_each(|it| outbox.handle_saved(view, it))
            }
            ToClient::Refused { number, refusal } => self.handle_refused(number, refusal),

            ToClient::Live { seat, update } => {
                if Some(seat) != connection.seat()
                    && let Some(update) = LiveUpdate::decode(&update)
                {
                    peers.handle(connection.now, seat, update);
                    self.peers_changed = true;
                }
            }
            ToClient::Gone { seat } => {
                peers.remove(seat);
                self.peers_changed = true;
            }
            ToClient::Claimed { claim } => {
                peers.handle_claim(connection.now, claim);
                self.peers_changed = true;
            }
            ToClient::Lesson { news } => lesson.handle_news(connection, news),
            ToClient::Beat | ToClient::Unknown => {}
        }
    }

    /// The next frame to send. While the socket's buffer is full, leave it here: live updates
    /// merge while they wait.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        if !self.connection.is_up() {
            return None;
        }
        let (now, is_open, may_write) = (self.now(), self.seat().is_some(), self.may_write());
        self.connection.outgoing.extend(self.view.next_watch(now));
        if is_open {
            let name = may_write.then_some((self.person, &*self.config.name));
            self.gesture.flush(&mut self.connection, name);
            self.lesson.flush(&mut self.connection, self.view.viewport());
        }
        let mut frame = Vec::new();
        while frame.len() < FRAME_TARGET {
            let edit = || is_open.then(|| self.outbox.next_to_send(now)).flatten();
            let Some(message) = self.connection.outgoing.pop_front().or_else(edit) else { break };
            wire::append(&mut frame, &message);
        }
        (!frame.is_empty()).then_some(frame)
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        let next = self.view.repaints.pop().or_else(|| self.outbox.events.pop_front());
        let next = next.or_else(|| self.connection.events.pop_front());
        next.or_else(|| std::mem::take(&mut self.peers_changed).then_some(Event::Live))
    }

    /// Asks the relay. Exactly one [`Event::Answer`] follows, with the number returned. The objects
    /// that it names can then be read with [`Self::object`].
    pub fn ask(&mut self, query: Query) -> u32 {
        self.connection.ask(query)
    }

    pub fn rename(&mut self, name: &str) {
        self.config.name = tidy(name, MAX_NAME_CHARS);
        self.connection.send(ToRelay::Rename { name: self.config.name.clone() });
    }

    /// Changes the board's title. Returns false if there is no connection to do it on.
    pub fn retitle(&mut self, title: &str) -> bool {
        self.connection.send(ToRelay::Retitle { title: tidy(title, MAX_TITLE_CHARS) })
    }

    /// Changes the board's paper. Returns false if there is no connection to do it on.
    pub fn set_paper(&mut self, paper: Paper) -> bool {
        self.connection.send(ToRelay::SetPaper { paper })
    }

    pub fn paper(&self) -> Paper {
        self.facts().and_then(|facts| facts.paper).unwrap_or_default()
    }

    pub fn is_owner(&self) -> bool {
        self.facts().is_some_and(|facts| facts.role == Role::Owner)
    }

    pub fn status(&self) -> Status {
        match &self.connection.state {
            State::Refused(refusal) => Status::Refused(refusal.clone()),
            State::NotYet => Status::Loading,
            State::Greeting if self.facts().is_none() => Status::Loading,
            State::Greeting | State::Lost => Status::Offline,
            State::Open(_) if self.unsaved_edits() > 0 => Status::Saving,
            State::Open(_) if self.refused_edits() > 0 => Status::NotSaved,
            State::Open(_) if self.view.is_loading() => Status::Loading,
            State::Open(_) => Status::Saved,
        }
    }

    /// Why the relay ended the last connection, until another is made.
    pub fn farewell(&self) -> Option<&Refusal> {
        self.connection.farewell.as_ref()
    }

    /// The latest that a relay said. `None` until one has let this client in.
    pub fn facts(&self) -> Option<&Facts> {
        self.connection.facts.as_ref()
    }

    /// The public URLs of the relays to move to, which even one that refuses this client may list.
    pub fn relays(&self) -> &[String] {
        &self.connection.relays
    }

    /// How many have the board open, on any relay, and a sample of them.
    pub fn roster(&self) -> (u32, &[Member]) {
        (self.connection.roster.0, &self.connection.roster.1)
    }

    pub fn traffic(&self) -> Traffic {
        self.connection.traffic
    }

    /// The device's clock at the last [`Self::tick`].
    pub fn now(&self) -> Millis {
        self.connection.now
    }

    /// Until a relay says otherwise, this is true: work done offline is judged when it is sent.
    pub fn may_write(&self) -> bool {
        !matches!(self.connection.state, State::Refused(_))
            && !self.lesson.only_looking
            && self.connection.may_write() != Some(false)
    }

    pub fn seat(&self) -> Option<Seat> {
        self.connection.seat()
    }

    /// The time by the relay's clock, which is what stamps use.
    pub fn board_time(&self) -> Millis {
        self.connection.board_time()
    }

    pub fn person(&self) -> PersonId {
        self.person
    }

    pub fn session(&self) -> SessionId {
        self.author.session
    }

    pub fn config(&self) -> &Config {
        &self.config
    }
}

/// What is in view.
impl Client {
    /// Says what is on screen. Call it on every pan and zoom: it is cheap.
    pub fn look_at(&mut self, viewport: Bounds) {
        self.view.look_at(viewport);
    }

    pub fn viewport(&self) -> Bounds {
        self.view.viewport()
    }

    /// The regions being watched.
    pub fn regions(&self) -> impl Iterator<Item = (Region, Holding)> {
        self.view.regions()
    }

    /// Whether the relay has answered for every region that reaches the viewport.
    pub fn view_is_loaded(&self) -> bool {
        self.view.is_loaded()
    }

    /// An object that is on the board, with this client's pending edits applied.
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.view.object(id)
    }

    /// The objects whose boxes touch an area, bottom first. Under a tile, those are the ones that
    /// have changed or been asked for since the tile was drawn.
    pub fn objects_in(&self, area: Bounds) -> Vec<&Object> {
        self.view.objects_in(area)
    }

    /// Whether [`Self::objects_in`] gives everything in an area. If not, ask the relay.
    pub fn holds_all_in(&self, area: Bounds) -> bool {
        self.view.holds_all_in(area)
    }

    /// Says that a region's tile of this version is on screen, so that the objects which came
    /// before it need no longer be painted over it.
    pub fn tile_drawn(&mut self, region: Region, version: u64) {
        self.view.tile_drawn(region, version);
    }

    /// Whether a tile stands for this cell's objects.
    pub fn is_tiled(&self, cell: Cell) -> bool {
        self.view.is_tiled(cell)
    }

    /// The cells that this client holds objects of, watched or not, with how many.
    pub fn cached_cells(&self) -> impl Iterator<Item = (Cell, usize)> {
        self.view.cache.cells()
    }

    pub fn cached_bytes(&self) -> usize {
        self.view.cache.bytes()
    }
}

/// Changing the board.
impl Client {
    pub fn new_id(&mut self) -> ObjectId {
        self.ids_made += 1;
        let seed = [&self.config.secret.0[..], &self.config.seed.to_be_bytes()].concat();
        ObjectId::nth(&seed, self.ids_made)
    }

    /// A stacking key above everything so far, whatever the clocks that made the others said.
    pub fn next_order(&mut self) -> ZOrder {
        self.view.next_order(self.connection.board_time())
    }

    /// Makes changes, as one undo step. New objects without an `ZOrder` go on top, in turn.
    pub fn commit(&mut self, changes: Vec<Change>) -> Result<(), CommitError> {
        self.commit_as(changes, true)
    }

    /// Makes changes as part of the latest undo step, as while typing.
    pub fn amend(&mut self, changes: Vec<Change>) -> Result<(), CommitError> {
        self.commit_as(changes, !self.can_undo())
    }

    fn commit_as(&mut self, changes: Vec<Change>, new_step: bool) -> Result<(), CommitError> {
        self.check_writable()?;
        let changes = one_for_each_object(changes);
        changes.iter().try_for_each(Change::check_size).map_err(CommitError::TooLarge)?;
        if !changes.is_empty() {
            self.author.history.begin_work(new_step);
            self.record_and_queue(When::Now, changes);
        }
        Ok(())
    }

    /// Adds what follows from the undo or redo that was just made, such as a connector's new route.
    /// It is taken back with that, and beats nothing that anyone has done meanwhile.
    pub fn follow_up(&mut self, mut changes: Vec<Change>) {
        changes.retain(|change| change.check_size().is_ok());
        self.record_and_queue(When::Backdated, one_for_each_object(changes));
    }

    /// Whether an owner has locked an object against this person.
    pub fn is_guarded(&self, id: ObjectId) -> bool {
        let is_locked = |object: &Object| object.get::<OwnerLocked>().is_some();
        !self.is_owner() && self.view.version_shown(id).is_some_and(is_locked)
    }

    /// Leaves out what only an owner may do, since a relay would refuse the rest of the edit with it.
    fn allowed(&self, mut changes: Vec<Change>) -> Vec<Change> {
        if self.is_owner() {
            return changes;
        }
        changes.retain(|change| !self.is_guarded(change.id()));
        changes.into_iter().map(Change::without::<OwnerLocked>).collect()
    }

    fn record_and_queue(&mut self, when: When, changes: Vec<Change>) {
        let changes = self.allowed(changes);
        let patches =
            self.author.record(&mut self.view, self.connection.board_time(), when, changes);
        self.outbox.queue(&mut self.view, patches);
    }

    pub fn check_writable(&self) -> Result<(), CommitError> {
        match () {
            () if !self.may_write() => Err(CommitError::ReadOnly),
            () if self.outbox.pending.is_full() => Err(CommitError::Full),
            () => Ok(()),
        }
    }

    /// Shows an object as it was last seen, so that the next commit can change it, though someone
    /// has deleted it or taken it out of view.
    pub fn recall(&mut self, object: &Object) {
        // No later change could be stamped above a preview.
        let writes = object.writes().map(|write| match write.stamp {
            Stamp::PREVIEW => Write { stamp: Stamp::default(), ..write },
            _ => write,
        });
        let object = &Object::from_writes(object.id(), writes);
        let held = self.view.version_shown(object.id());
        let merged = held.map_or_else(|| object.clone(), |held| held.merge(object).object);
        self.view.set_overlay(object.id(), Some(merged));
    }

    /// Keeps changes that were under way when [`Self::check_writable`] began to fail. They are sent
    /// when that is allowed, and are no part of any undo step.
    pub fn set_aside(&mut self, changes: Vec<Change>) {
        let changes = self.allowed(changes);
        let (view, now) = (&mut self.view, self.connection.board_time());
        let changes = one_for_each_object(changes).into_iter();
        let patches = Vec::from_iter(changes.map(|it| self.author.stamp(view, now, When::Now, it)));
        match self.connection.may_write() {
            Some(false) => self.outbox.set_aside(view, &patches),
            Some(true) | None => self.outbox.queue(view, patches),
        }
    }

    pub fn can_undo(&self) -> bool {
        self.author.history.can(Direction::Undo)
    }

    pub fn can_redo(&self) -> bool {
        self.author.history.can(Direction::Redo)
    }

    /// Takes back this person's latest step, and gives the objects that it touched.
    pub fn undo(&mut self) -> Vec<ObjectId> {
        self.revert(Direction::Undo)
    }

    pub fn redo(&mut self) -> Vec<ObjectId> {
        self.revert(Direction::Redo)
    }

    /// Whether the latest undo or redo left something on the board because of someone else's work.
    pub fn undo_spared_work(&self) -> bool {
        self.author.spared_work
    }

    /// The swap that the latest undo couldn't take back, because what it gave has changed since.
    pub fn take_spared_swap(&mut self) -> Option<Swap> {
        self.author.spared_swap.take()
    }

    /// Makes changes in place of the undo that was just spared. A redo takes them back.
    pub fn undo_by(&mut self, mut changes: Vec<Change>) {
        changes.retain(|change| change.check_size().is_ok());
        self.author.spared_work = false;
        if !changes.is_empty() {
            self.author.history.begin_undo();
            self.record_and_queue(When::Now, changes);
        }
    }

    /// Drops the undo history, which a program that only adds has no use for.
    pub fn forget_history(&mut self) {
        self.author.history = Default::default();
    }

    fn revert(&mut self, direction: Direction) -> Vec<ObjectId> {
        if !self.may_write() {
            return Vec::new();
        }
        let (mut patches, followed) =
            self.author.revert(&mut self.view, self.connection.board_time(), direction);
        patches.retain(|patch| !self.is_guarded(patch.id()));
        let mut ids = Vec::from_iter(patches.iter().map(Object::id));
        let undeleted =
            if direction == Direction::Undo { undo::undeleted(&patches) } else { Vec::new() };
        self.outbox.queue(&mut self.view, patches);
        let mut put_back = followers::put_back(&self.view, self.session(), &followed);
        // A piece of a stroke has missed the erasures since it went, and must not be merged with them.
        let is_piece =
            |id: &ObjectId| self.object(*id).is_some_and(|it| it.get::<Piece>().is_some());
        put_back.extend(
            undeleted.into_iter().filter(is_piece).map(|id| Change::new(id).clear::<Piece>()),
        );
        ids.extend(Vec::from_iter(put_back.iter().map(Change::id).filter(|id| !ids.contains(id))));
        self.follow_up(put_back);
        ids
    }
}

/// Work that isn't saved.
impl Client {
    /// Takes up an edit that an earlier page load left in the device's storage.
    pub fn restore(&mut self, kept: &KeptEdit) -> Result<(), Malformed> {
        self.outbox.restore(&mut self.view, self.connection.may_write() == Some(true), kept)
    }

    /// How many edits no relay has saved yet.
    pub fn unsaved_edits(&self) -> usize {
        self.outbox.pending.count()
    }

    pub fn unsaved_bytes(&self) -> usize {
        self.outbox.pending.bytes()
    }

    /// The objects that edits not yet saved have touched, as they are shown.
    pub fn unsaved_work(&self) -> impl Iterator<Item = &Object> {
        self.view.overlay.values().filter(|object| object.cell().is_some())
    }

    /// Holds back edits that show this image, until [`Self::blob_saved`].
    pub fn await_blob(&mut self, blob: BlobId) {
        self.outbox.pending.uploading.insert(blob);
    }

    pub fn blob_saved(&mut self, blob: BlobId) {
        self.outbox.pending.uploading.remove(&blob);
    }

    /// A relay won't take this image, so the edits that wait for it become refused work. When they
    /// are retried they wait for it again.
    pub fn blob_refused(&mut self, blob: BlobId, cause: &str) {
        for number in self.outbox.pending.showing(blob) {
            self.handle_refused(number, Refusal::Denied { cause: cause.to_owned(), code: None });
        }
    }

    pub fn is_waiting_for_blob(&self, blob: BlobId) -> bool {
        !self.outbox.pending.showing(blob).is_empty()
    }

    /// The work that relays refused, as whole objects to export, and the latest cause.
    pub fn refused_work(&self) -> Option<(Vec<Object>, &Refusal)> {
        Some((self.outbox.refused.objects(self.person), self.outbox.refused.latest_cause()?))
    }

    pub fn refused_edits(&self) -> usize {
        self.outbox.refused.count()
    }

    fn handle_refused(&mut self, number: EditNumber, refusal: Refusal) {
        // No undo may build on stamps that will never be on the board.
        if self.outbox.handle_refused(&mut self.view, &self.connection, number, refusal) {
            self.forget_history();
        }
    }

    /// Sends refused work again, if a relay has said that this client may write. That also happens
    /// by itself, whenever the right returns.
    pub fn retry_refused_work(&mut self) {
        if self.connection.may_write() == Some(true) {
            self.outbox.retry_refused(&mut self.view);
        }
    }

    pub fn discard_refused_work(&mut self) {
        self.outbox.discard_refused();
    }
}

/// What people are doing right now.
impl Client {
    /// Moves this person's cursor, in board units.
    pub fn point_at(&mut self, x: f64, y: f64) {
        self.gesture.point_at(x, y);
    }

    /// Adds points to the stroke under the pen, which will be committed with this id.
    pub fn ink(&mut self, id: ObjectId, style: InkStyle, new_points: &[PathPoint]) {
        self.gesture.ink(id, style, new_points);
    }

    /// Lifts the pen. Others drop cancelled ink at once, and other ink when its object arrives.
    pub fn end_ink(&mut self, cancelled: bool) {
        self.gesture.end_ink(cancelled);
    }

    /// Shows others a drag as it stands, or as much of it as fits one update. With no changes, it
    /// ends the drag.
    pub fn preview(&mut self, changes: &[Change]) {
        self.gesture.preview(&self.view, changes);
    }

    /// Asks for these objects, in place of any earlier ones, until the next call. Go ahead at once,
    /// and give way if [`Self::claimed_by`] names someone.
    pub fn claim(&mut self, ids: &[ObjectId]) {
        self.gesture.claim(&self.view, ids);
    }

    /// The claim that someone else holds on an object.
    pub fn claimed_by(&self, id: ObjectId) -> Option<&Claim> {
        self.claims().find(|claim| claim.objects.contains(&id))
    }

    /// Other people's claims on objects near here.
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.peers.claims().filter(|claim| Some(claim.seat) != self.seat())
    }

    /// The other people who are at work in the regions that we watch.
    pub fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.peers.by_seat.values()
    }

    /// Whether someone's pointer is within `reach` board units of this person's. Their movements
    /// should then be shown as they come, since the two may be after the same thing.
    pub fn is_near(&self, peer: &Peer, reach: f64) -> bool {
        let pointers = self.gesture.cursor.zip(peer.cursor);
        pointers.is_some_and(|(own, theirs)| (own.0 - theirs.0).hypot(own.1 - theirs.1) <= reach)
    }
}

/// The lesson.
impl Client {
    pub fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    /// Returns false if there is no connection to do it on.
    pub fn command(&mut self, command: LessonCommand) -> bool {
        self.lesson.command(&mut self.connection, command)
    }

    pub fn raise_hand(&mut self, raised: bool) {
        self.lesson.raise_hand(&mut self.connection, raised);
    }

    pub fn follow(&mut self, seat: Option<Seat>) {
        self.lesson.follow(&mut self.connection, seat);
    }

    pub fn press_buzzer(&mut self) {
        self.lesson.press_buzzer(&mut self.connection);
    }

    pub fn present(&mut self, on: bool) {
        self.lesson.present(&mut self.connection, self.view.viewport(), on);
    }

    /// Has followers fit this area, such as a slide, rather than this client's whole window.
    pub fn focus_on(&mut self, area: Option<Bounds>) {
        self.lesson.focus = area;
    }

    /// Says which slide the window is on. Followers are told, and the next one's regions are watched.
    pub fn stand_on(&mut self, slide: Option<OnSlide>) {
        self.lesson.slide = slide;
        self.view.look_ahead(slide.and_then(|slide| slide.next));
    }

    /// Makes [`Self::may_write`] false, as for a projector or while looking at the past.
    pub fn look_only(&mut self, on: bool) {
        self.lesson.only_looking = on;
    }

    /// Starts the game clock afresh, the first time that the question is painted.
    pub fn question_is_on_screen(&mut self) {
        self.lesson.question_is_on_screen(self.connection.now);
    }

    /// What to keep over a reload, for [`Self::take_up_part`].
    pub fn part(&self) -> Part {
        self.lesson.part()
    }

    /// Carries on from before a reload. Call it before the first connection.
    pub fn take_up_part(&mut self, part: Part) {
        self.lesson.take_up_part(part);
    }
}
