//! The browser's end of a session. It works the same with no connection, and catches up later.
//!
//! A driver calls [`Client::tick`] with the time before any other call and a few times a second,
//! and afterwards drains [`Client::poll_transmit`] and [`Client::poll_event`].

mod cache;
mod editing;
mod events;
mod followers;
mod gesture;
mod lesson;
mod peers;
mod pending;
mod refused;
mod undo;
mod view;

pub use editing::CommitError;
pub use events::Event;
pub use lesson::{Lesson, Part};
pub use peers::{LiveInk, Peer};
pub use pending::KeptEdit;
pub use view::Holding;

use protocol::board::{BoardId, Key, Millis, Object, ObjectId, PersonId, SessionId, Stamp};
use protocol::region::{Interest, Region};
use protocol::session::{
    Answer, Cause, Facts, LiveUpdate, MAX_NAME_CHARS, Member, Query, Refusal, Seat, ToClient,
    ToRelay, VERSION, tidy,
};
use protocol::wire;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A relay speaks at least every two seconds.
const SILENCE_LIMIT_MS: u64 = 4400;
const MAX_OPEN_QUERIES: usize = 64;
/// So many ids fit one question. Ask about more in several.
pub const MAX_QUERY_IDS: usize = 8192;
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

/// Running totals of what the relay has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub bytes: u64,
    pub messages: u64,
}

enum Connection {
    NotYet,
    Greeting { heard_at: Millis },
    Open { seat: Seat, heard_at: Millis },
    Lost,
    Refused(Refusal),
}

pub struct Client {
    config: Config,
    person: PersonId,
    session: SessionId,
    started: Millis,
    now: Millis,
    /// The relay's clock less ours.
    clock_offset: i64,
    connection: Connection,
    /// Why the last connection ended, if the relay said.
    farewell: Option<Refusal>,
    facts: Option<Facts>,
    /// The other relays, as last listed.
    relays: Vec<String>,
    roster: (u32, Vec<Member>),
    traffic: Traffic,
    outgoing: VecDeque<ToRelay>,
    events: events::Events,
    open_queries: FxHashSet<u32>,
    queries_made: u32,

    interest: Interest,
    watched: FxHashMap<Region, view::Watched>,
    /// The regions that the relay believes we watch.
    joined: BTreeSet<Region>,
    regions_moved: bool,
    viewport_moved: bool,
    viewport_reported_at: Millis,
    cache: cache::Cache,
    /// Objects under a tile that it doesn't show yet, each with the count of `arrivals` then.
    fresh: FxHashMap<ObjectId, u64>,
    arrivals: u64,

    pending: pending::Pending,
    /// Each object that a pending edit touches, with those edits applied.
    overlay: BTreeMap<ObjectId, Object>,
    refused: refused::RefusedWork,
    paused_until: Millis,
    history: undo::History,
    undo_spared_work: bool,
    spared_swap: Option<undo::Swap>,
    ids_made: u64,
    edits_made: u64,
    /// Of the topmost stacking key that this client has made or seen.
    latest_order: (Millis, u32),
    /// The last new stamp given to each object whose edits were refused for theirs, and which try.
    restamped: FxHashMap<ObjectId, (Stamp, u8)>,

    peers: peers::Peers,
    gesture: gesture::Gesture,
    lesson: Lesson,
}

impl Client {
    /// `now` is the device's clock, here and in [`Self::tick`].
    pub fn new(config: Config, now: Millis) -> Self {
        let person = PersonId::of(config.secret);
        Self {
            session: SessionId::of(person, config.seed),
            config: Config { name: tidy(&config.name, MAX_NAME_CHARS), ..config },
            person,
            started: now,
            now,
            clock_offset: 0,
            connection: Connection::NotYet,
            farewell: None,
            facts: None,
            relays: Vec::new(),
            roster: Default::default(),
            traffic: Default::default(),
            outgoing: Default::default(),
            events: Default::default(),
            open_queries: Default::default(),
            queries_made: 0,
            interest: Default::default(),
            watched: Default::default(),
            joined: Default::default(),
            regions_moved: false,
            viewport_moved: false,
            viewport_reported_at: 0,
            cache: Default::default(),
            fresh: Default::default(),
            arrivals: 0,
            pending: Default::default(),
            overlay: Default::default(),
            refused: Default::default(),
            paused_until: 0,
            history: Default::default(),
            undo_spared_work: false,
            spared_swap: None,
            ids_made: 0,
            edits_made: 0,
            latest_order: (0, 0),
            restamped: Default::default(),
            peers: Default::default(),
            gesture: Default::default(),
            lesson: Default::default(),
        }
    }

    /// Sets the time, and acts on whatever has lapsed.
    pub fn tick(&mut self, now: Millis) {
        let previous = std::mem::replace(&mut self.now, now);
        if now / 100 != previous / 100 && self.peers.expire(now) {
            self.events.push(Event::Live);
        }
        if let Connection::Greeting { heard_at } | Connection::Open { heard_at, .. } =
            &mut self.connection
        {
            // If it is we who were held up, the relay's frames are waiting: give them a moment.
            if now.abs_diff(previous) > SILENCE_LIMIT_MS / 2 {
                *heard_at = now.saturating_sub(SILENCE_LIMIT_MS / 2);
            } else if now.abs_diff(*heard_at) > SILENCE_LIMIT_MS {
                self.hang_up();
            }
        }
    }

    /// A socket has opened.
    pub fn handle_connected(&mut self) {
        self.handle_disconnected();
        let Config { board, key, secret, name, .. } = self.config.clone();
        self.outgoing.push_back(ToRelay::Hello { version: VERSION, board, key, secret, name });
        self.connection = Connection::Greeting { heard_at: self.now };
    }

    /// A socket has closed, or failed to open.
    pub fn handle_disconnected(&mut self) {
        if !matches!(self.connection, Connection::Refused(_)) {
            self.connection = Connection::Lost;
        }
        self.outgoing.clear();
        self.pending.send_all_again();
        self.lose_regions();
        (self.peers, self.roster) = Default::default();
        self.events.push(Event::Live);
        for number in std::mem::take(&mut self.open_queries) {
            self.events.push(Event::Answer { number, answer: Answer::Unavailable });
        }
    }

    /// Carries on under another link, as when the owner has replaced their own.
    pub fn change_key(&mut self, key: Key) {
        (self.config.key, self.farewell) = (key, None);
        if matches!(self.connection, Connection::Refused(_)) {
            self.connection = Connection::Lost;
        }
    }

    fn hang_up(&mut self) {
        self.handle_disconnected();
        self.events.push(Event::Disconnect);
    }

    pub fn handle_frame(&mut self, mut frame: &[u8]) {
        self.traffic.bytes += frame.len() as u64;
        while let Connection::Greeting { heard_at } | Connection::Open { heard_at, .. } =
            &mut self.connection
            && !frame.is_empty()
        {
            *heard_at = self.now;
            self.traffic.messages += 1;
            match wire::decode_next(&mut frame) {
                Ok(message) => self.handle_message(message),
                Err(cause) => {
                    self.farewell =
                        Some(Refusal::later(Cause::MalformedReply { error: cause.to_string() }));
                    self.hang_up();
                }
            }
        }
        self.trim_cache();
    }

    fn handle_message(&mut self, message: ToClient) {
        match message {
            ToClient::Welcome { seat, time } => {
                let is_new = self.seat().is_none();
                self.clock_offset = time.wrapping_sub(self.now) as i64;
                self.connection = Connection::Open { seat, heard_at: self.now };
                self.farewell = None;
                if is_new {
                    self.resume_lesson();
                }
            }
            ToClient::Facts { facts } => {
                self.relays.clone_from(&facts.relays);
                let could_write = self.facts.replace(facts).is_some_and(|old| old.may_write);
                if !could_write {
                    self.retry_refused_work();
                }
            }
            ToClient::Elsewhere { relays } => self.relays = relays,
            ToClient::BoardTime { time } => {
                self.latest_order = self.latest_order.max((time.saturating_add(1), 0));
            }
            ToClient::Goodbye { refusal } => {
                if !matches!(refusal, Refusal::Later { .. }) {
                    self.connection = Connection::Refused(refusal.clone());
                }
                self.farewell = Some(refusal);
                self.hang_up();
            }
            ToClient::Objects { objects } => {
                objects.into_iter().for_each(|object| self.put_confirmed(object, true));
            }
            ToClient::Patch { patch } => self.handle_patch(&patch),
            ToClient::Left { id } => self.remove_confirmed(id),
            ToClient::Joined { region, digest, drop } => self.handle_joined(region, digest, drop),
            ToClient::Partial { region } => self.handle_partial(region),
            ToClient::Differs { region } => self.handle_differs(region),
            ToClient::Overview { region, version } => {
                self.set_holding(region, Holding::Overview { version });
            }
            ToClient::Saved { numbers } => numbers.into_iter().for_each(|n| self.handle_saved(n)),
            ToClient::Refused { number, refusal } => self.handle_refused(number, refusal),
            ToClient::Live { seat, update } => {
                if Some(seat) != self.seat()
                    && let Some(update) = LiveUpdate::decode(&update)
                {
                    self.peers.handle(self.now, seat, update);
                    self.events.push(Event::Live);
                }
            }
            ToClient::Gone { seat } => {
                self.peers.remove(seat);
                self.events.push(Event::Live);
            }
            ToClient::Claimed { claim } => {
                self.peers.handle_claim(self.now, claim);
                self.events.push(Event::Live);
            }
            ToClient::Roster { count, sample } => self.roster = (count, sample),
            ToClient::Answer { number, answer } => {
                if self.open_queries.remove(&number) {
                    self.events.push(Event::Answer { number, answer });
                }
            }
            ToClient::Lesson { news } => self.handle_news(news),
            ToClient::Beat | ToClient::Unknown => {}
        }
    }

    /// The next frame to send. While the socket's buffer is full, leave it here: live updates
    /// merge while they wait.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let open = match self.connection {
            Connection::Greeting { .. } => false,
            Connection::Open { .. } => true,
            _ => return None,
        };
        let watch = self.next_watch();
        self.outgoing.extend(watch);
        let mut frame = Vec::new();
        if open {
            self.flush_gesture();
            self.flush_lesson();
        }
        while frame.len() < FRAME_TARGET {
            let may_edit = open && self.now >= self.paused_until;
            let edit = || may_edit.then(|| self.pending.next_to_send()).flatten();
            let Some(message) = self.outgoing.pop_front().or_else(edit) else { break };
            wire::append(&mut frame, &message);
        }
        (!frame.is_empty()).then_some(frame)
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// Asks the relay. Exactly one [`Event::Answer`] follows, with the number returned. The objects
    /// that it names can then be read with [`Self::object`].
    pub fn ask(&mut self, query: Query) -> u32 {
        self.queries_made = self.queries_made.wrapping_add(1);
        let number = self.queries_made;
        let fits = match &query {
            Query::Objects { ids } | Query::Linked { ids } => ids.len() <= MAX_QUERY_IDS,
            Query::Search { text } => text.len() <= MAX_QUERY_IDS,
            _ => true,
        };
        if fits && self.is_connected() && self.open_queries.len() < MAX_OPEN_QUERIES {
            self.open_queries.insert(number);
            self.outgoing.push_back(ToRelay::Ask { number, query });
        } else {
            self.events.push(Event::Answer { number, answer: Answer::Unavailable });
        }
        number
    }

    pub fn rename(&mut self, name: &str) {
        self.config.name = tidy(name, MAX_NAME_CHARS);
        self.send(ToRelay::Rename { name: self.config.name.clone() });
    }

    /// Changes the board's title. Returns false if there is no connection to do it on.
    pub fn retitle(&mut self, title: &str) -> bool {
        self.send(ToRelay::Retitle { title: tidy(title, protocol::session::MAX_TITLE_CHARS) })
    }

    fn send(&mut self, message: ToRelay) -> bool {
        let sendable = self.is_connected() && self.outgoing.len() < 1024;
        self.outgoing.extend(sendable.then_some(message));
        sendable
    }

    fn is_connected(&self) -> bool {
        matches!(self.connection, Connection::Greeting { .. } | Connection::Open { .. })
    }

    pub fn status(&self) -> Status {
        match &self.connection {
            Connection::Refused(refusal) => Status::Refused(refusal.clone()),
            Connection::NotYet => Status::Loading,
            Connection::Greeting { .. } if self.facts.is_none() => Status::Loading,
            Connection::Greeting { .. } | Connection::Lost => Status::Offline,
            Connection::Open { .. } if self.pending.count() > 0 => Status::Saving,
            Connection::Open { .. } if self.refused.count() > 0 => Status::NotSaved,
            Connection::Open { .. } if !self.watched.is_empty() && !self.view_is_loaded() => {
                Status::Loading
            }
            Connection::Open { .. } => Status::Saved,
        }
    }

    /// Why the relay ended the last connection, until another is made.
    pub fn farewell(&self) -> Option<&Refusal> {
        self.farewell.as_ref()
    }

    /// How many edits no relay has saved yet.
    pub fn unsaved_edits(&self) -> usize {
        self.pending.count()
    }

    pub fn unsaved_bytes(&self) -> usize {
        self.pending.bytes()
    }

    /// The latest that a relay said. `None` until one has let this client in.
    pub fn facts(&self) -> Option<&Facts> {
        self.facts.as_ref()
    }

    /// The public URLs of the relays to move to, which even one that refuses this client may list.
    pub fn relays(&self) -> &[String] {
        &self.relays
    }

    /// Until a relay says otherwise, this is true: work done offline is judged when it is sent.
    pub fn may_write(&self) -> bool {
        !matches!(self.connection, Connection::Refused(_))
            && !self.lesson.only_looking
            && self.facts.as_ref().is_none_or(|facts| facts.may_write)
    }

    /// How many have the board open, on any relay, and a sample of them.
    pub fn roster(&self) -> (u32, &[Member]) {
        (self.roster.0, &self.roster.1)
    }

    /// The other people who are at work in the regions that we watch.
    pub fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.peers.by_seat.values()
    }

    pub fn seat(&self) -> Option<Seat> {
        match self.connection {
            Connection::Open { seat, .. } => Some(seat),
            _ => None,
        }
    }

    pub fn person(&self) -> PersonId {
        self.person
    }

    pub fn session(&self) -> SessionId {
        self.session
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// The device's clock at the last [`Self::tick`].
    pub fn now(&self) -> Millis {
        self.now
    }

    /// The time by the relay's clock, which is what stamps use.
    pub fn board_time(&self) -> Millis {
        self.now.saturating_add_signed(self.clock_offset)
    }
}
