//! The relay's end of every session, and its part in a cluster.
//!
//! A driver sets the time, hands in frames and the disk's and the backbone's news, and calls
//! [`Hub::sweep`] after them and [`Hub::tick`] a few times a second. Then it drains the `poll_`
//! methods.

mod admission;
mod claims;
mod cluster;
mod connection;
mod edge;
mod edits;
mod holdings;
mod images;
mod ledger;
mod lesson;
mod live;
mod outbox;
pub mod purge;
mod queries;
mod records;
mod room;
mod roster;
mod snapshots;
mod standing;
mod store;
mod text_conflict;
mod watch;

pub use admission::Caller;
pub use cluster::{MemberId, Outgoing, ViewName};
pub use connection::{ConnectionId, ConnectionMap};
pub use edge::FeedPosition;
pub use edits::Ticket;
pub use holdings::{Holdings, Origin, Sequences};
pub use records::{BOARD_RECORD, Keys, Records, Revoked, grant_of};
pub use standing::Standing;
pub use store::{
    ALL_FRAMES, Author, Batch, CellSummary, Entry, Store, StoreError, Stored, Summary, Visit,
    image_target, index_targets,
};

use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::session::{MAX_NAME_CHARS, Refusal, ToRelay, VERSION, tidy};
use protocol::wire;
use std::collections::{BTreeMap, BTreeSet};
use watch::Chore;

/// How often a driver calls [`Hub::tick`].
pub const TICK_MS: u64 = 250;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of the objects on one board. Past it, they can be changed and deleted, but not added.
    pub board_bytes: u64,
    /// For each session, not each address: a whole class can sit behind one.
    pub live_bytes_per_second: usize,
    /// Of what waits in memory for the disk. Past it, edits wait in the browsers.
    pub backlog_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { board_bytes: 16 << 30, live_bytes_per_second: 512 * 1024, backlog_bytes: 96 << 20 }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub browsers: usize,
    pub boards_open: usize,
    /// The regions that anyone here watches.
    pub cells_held: usize,
    pub queued_bytes: usize,
    pub unsaved_edits: usize,
    /// On a keeper, those on their way to the disk. On an edge, all that it holds.
    pub objects_in_memory: usize,
    /// The rest are running totals.
    pub edits: u64,
    pub refused_edits: u64,
    pub live_updates: u64,
    pub batches: u64,
    pub sent_bytes: u64,
    pub dropped_live_bytes: u64,
    pub slow_readers_closed: u64,
    pub caught_up_entries: u64,
    pub remote_live_updates: u64,
    pub bytes_fed_to_edges: u64,
    pub regions_copied_from_edges: u64,
}

pub enum Transmit {
    Frame(Vec<u8>),
    Nothing,
    /// Everything has been taken, the goodbye included.
    Close,
}

pub struct Hub<S> {
    origin: Origin,
    limits: Limits,
    /// The wall clock, which can be wrong and can jump.
    now: Millis,
    /// Calls of [`Self::tick`]. What must not end early when the clock jumps is timed by these.
    ticks: u64,
    ledger: ledger::Ledger<S>,
    connections_made: u64,
    outboxes: outbox::Outboxes,
    guests: ConnectionMap<room::Guest>,
    rooms: BTreeMap<BoardId, room::Room>,
    rooms_with_live: BTreeSet<BoardId>,
    snapshots: snapshots::Snapshots,
    /// Guests whose next question waits until they have rested.
    throttled: BTreeSet<ConnectionId>,
    /// Grants that were asked for and not found, and when first.
    doubts: BTreeMap<ObjectId, Millis>,
    entries_made: u64,
    /// The wall clock when the latest entry was made.
    logged_at: Millis,
    tickets_made: u64,
    unsaved: Vec<edits::Unsaved>,
    unsaved_bytes: usize,
    saved_tickets: Vec<Ticket>,
    rescues: Vec<edits::Rescue>,
    trouble: Option<String>,
    damage: Option<String>,
    standing: Standing,
    /// Set while the relay is behind.
    hold: Option<standing::Hold>,
    /// The other relays' URLs and whether this one was current, as guests were last told.
    facts_told: (Vec<String>, bool),
    cluster: cluster::Cluster,
    lessons: lesson::Lessons,
    /// What an edge has in place of a disk.
    edge: Option<Box<edge::Edge>>,
    /// The edges that this keeper serves.
    feeds: edge::Feeds,
    counters: Stats,
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::later(format!("The relay cannot read its data: {}.", error.0))
    }
}

impl<S: Store> Hub<S> {
    /// `origin` must be random, and new at every start.
    pub fn new(store: S, origin: Origin, limits: Limits, now: Millis) -> Stored<Self> {
        Ok(Self {
            origin,
            limits,
            now,
            ticks: 0,
            ledger: ledger::Ledger::new(store, origin)?,
            connections_made: 0,
            outboxes: Default::default(),
            guests: Default::default(),
            rooms: Default::default(),
            rooms_with_live: Default::default(),
            snapshots: Default::default(),
            throttled: Default::default(),
            doubts: Default::default(),
            entries_made: 0,
            logged_at: 0,
            tickets_made: 0,
            unsaved: Vec::new(),
            unsaved_bytes: 0,
            saved_tickets: Vec::new(),
            rescues: Vec::new(),
            trouble: None,
            damage: None,
            standing: Standing::Current,
            hold: None,
            facts_told: (Vec::new(), true),
            cluster: Default::default(),
            lessons: Default::default(),
            edge: None,
            feeds: Default::default(),
            counters: Default::default(),
        })
    }

    /// The store was rebuilt, and may hold less than it did. As after a restart, sessions end,
    /// browsers send their unsaved work again, and what is missing is fetched from other keepers.
    pub fn reopen(&mut self, store: S, origin: Origin) -> Stored<()> {
        let mut ledger = ledger::Ledger::new(store, origin)?;
        ledger.gathering.number = self.ledger.gathering.number + 1;
        self.dismiss_everyone(&Refusal::later("The relay has just mended its data."));
        (self.ledger, self.origin, self.entries_made) = (ledger, origin, 0);
        (self.unsaved, self.unsaved_bytes, self.rescues) = Default::default();
        (self.trouble, self.damage) = (None, None);
        (self.rooms, self.snapshots, self.feeds) = Default::default();
        self.cluster.start_over(origin);
        self.introduce();
        self.pull();
        self.review_standing();
        Ok(())
    }

    pub fn set_time(&mut self, now: Millis) {
        self.now = now;
    }

    pub fn connect(&mut self) -> ConnectionId {
        self.connections_made += 1;
        let id = ConnectionId(self.connections_made);
        self.outboxes.open(id, self.now);
        id
    }

    pub fn disconnect(&mut self, id: ConnectionId) {
        self.unseat(id);
        self.outboxes.remove(id);
    }

    pub fn is_admitted(&self, id: ConnectionId) -> bool {
        self.guests.contains_key(&id)
    }

    /// Whether the hub has finished with a connection, though it may have frames left to take.
    pub fn is_closing(&self, id: ConnectionId) -> bool {
        self.outboxes.is_closing(id)
    }

    /// Whether to leave a connection's frames unread until it has taken its own. An overloaded relay
    /// then slows its writers down, and need not close its readers.
    pub fn is_backed_up(&self, id: ConnectionId) -> bool {
        self.outboxes.is_backed_up(id)
    }

    pub fn handle_frame(&mut self, id: ConnectionId, mut frame: &[u8]) {
        if let Err(refusal) = self.standing.check() {
            if !self.hold.as_mut().is_some_and(|hold| hold.keep(self.ticks, id, frame)) {
                self.send_elsewhere(id, refusal);
            }
            return;
        }
        while !frame.is_empty() && !self.outboxes.is_closing(id) {
            let handled = match wire::decode_next(&mut frame) {
                Ok(message) => self.handle_message(id, message),
                Err(cause) => Err(Refusal::denied(format!("The page sent {cause}."))),
            };
            if let Err(refusal) = handled {
                self.dismiss(id, refusal);
            }
        }
    }

    fn handle_message(&mut self, id: ConnectionId, message: ToRelay) -> Result<(), Refusal> {
        let Some(guest) = self.guests.get_mut(&id) else {
            return match message {
                ToRelay::Hello { version: VERSION, board, key, secret, name } => {
                    self.admit(id, board, key, secret, &name)
                }
                ToRelay::Hello { .. } => Err(Refusal::Version { relay: VERSION }),
                _ => Err(Refusal::denied("The page spoke before it said hello.")),
            };
        };
        match message {
            ToRelay::Hello { .. } => return Err(Refusal::denied("The page said hello twice.")),
            ToRelay::Watch { viewport, join, leave } => {
                self.handle_watch(id, viewport, join, leave)?
            }
            ToRelay::Have { region, fingerprints } => {
                self.add_chore(id, Chore::Compare { region, fingerprints })?;
            }
            ToRelay::Ask { number, query } => {
                self.add_chore(id, Chore::Answer { number, query })?
            }
            ToRelay::Edit { number, seed, objects } => self.handle_edit(id, number, seed, objects),
            ToRelay::Live { lane, cell, update } => self.handle_live(id, lane, cell, update),
            ToRelay::Claim { cell, objects } => self.handle_claim(id, cell, objects),
            ToRelay::Rename { name } => {
                guest.member.name = tidy(&name, MAX_NAME_CHARS);
                self.rooms.get_mut(&guest.board).expect("a guest's room is open").roster.changed();
                self.rename_in_lesson(id);
            }
            ToRelay::Retitle { title } => self.retitle(id, &title),
            ToRelay::Lesson { request } => self.handle_lesson(id, request),
            ToRelay::Unknown => {}
        }
        Ok(())
    }

    /// Passes on the live updates that have gathered, and gives the connections that now have
    /// something to take. Take from each until there is nothing: only then is it listed again.
    pub fn sweep(&mut self) -> Vec<ConnectionId> {
        self.sweep_live();
        std::mem::take(&mut self.outboxes.overflowed).into_iter().for_each(|id| self.unseat(id));
        self.share_seats();
        self.flush_feeds();
        self.flush_upstream();
        self.cluster.flush();
        std::mem::take(&mut self.outboxes.ready)
    }

    pub fn tick(&mut self) {
        self.ticks += 1;
        self.ledger.awaited_images.tick();
        self.log_rescues();
        for room in self.rooms.values_mut() {
            room.speakers.expire(self.now);
            room.claims.expire(self.now);
        }
        std::mem::take(&mut self.throttled).into_iter().for_each(|id| self.outboxes.announce(id));
        self.snapshots.expire(self.now);
        self.announce_redrawn_tiles();
        self.tick_lessons();
        self.update_rosters();
        self.outboxes.beat(self.now);
        self.tick_cluster();
        self.tick_edge();
        self.review_standing();
    }

    pub fn poll_transmit(&mut self, id: ConnectionId) -> Transmit {
        if let Err(error) = self.do_chores(id) {
            self.dismiss(id, error.into());
        }
        match self.outboxes.take_frame(id, self.now) {
            Some(frame) => Transmit::Frame(frame),
            None if self.outboxes.is_closing(id) => Transmit::Close,
            None => Transmit::Nothing,
        }
    }

    /// Ends every session, as a relay does before it stops.
    pub fn dismiss_everyone(&mut self, refusal: &Refusal) {
        for id in self.guests.keys().copied().collect::<Vec<_>>() {
            self.dismiss(id, refusal.clone());
        }
    }

    /// An object as it is now, saved or not.
    pub fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        self.ledger.object(board, id)
    }

    /// Why the relay can't save just now.
    pub fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    pub fn stats(&self) -> Stats {
        Stats {
            browsers: self.guests.len(),
            boards_open: self.rooms.len(),
            cells_held: self.rooms.values().map(|room| room.channels.len()).sum(),
            queued_bytes: self.outboxes.total_bytes,
            unsaved_edits: self.unsaved.len(),
            objects_in_memory: self.ledger.gathering.objects.len(),
            sent_bytes: self.outboxes.sent_bytes,
            dropped_live_bytes: self.outboxes.dropped_live_bytes,
            slow_readers_closed: self.outboxes.overflows,
            ..self.counters
        }
    }
}
