//! The line to a relay: whether there is one, what the relay has said of itself, and what waits to be
//! sent. Nothing that waits here outlives the socket.

use crate::events::Event;
use protocol::board::Millis;
use protocol::session::lesson::Request;
use protocol::session::{Answer, Facts, Member, Query, Refusal, Seat, ToRelay};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// A relay speaks at least every two seconds.
const SILENCE_LIMIT_MS: u64 = 4400;
const MAX_OPEN_QUERIES: usize = 64;
/// So many ids fit one question. Ask about more in several.
pub const MAX_QUERY_IDS: usize = 8192;
const MAX_OUTGOING: usize = 1024;

/// Running totals of what the relay has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub bytes: u64,
    pub messages: u64,
}

#[derive(Default)]
pub enum State {
    #[default]
    NotYet,
    /// The socket is open, and the relay has yet to let this client in.
    Greeting,
    Open(Seat),
    Lost,
    Refused(Refusal),
}

#[derive(Default)]
pub struct Connection {
    pub state: State,
    /// The device's clock, and the relay's less that.
    pub now: Millis,
    clock_offset: i64,
    pub heard_at: Millis,
    /// Why the last connection ended, if the relay said.
    pub farewell: Option<Refusal>,
    /// These two outlive the socket, so that the page can work offline and fail over.
    pub facts: Option<Facts>,
    pub relays: Vec<String>,
    /// How many have the board open, and a sample of them.
    pub roster: (u32, Vec<Member>),
    pub traffic: Traffic,
    pub outgoing: VecDeque<ToRelay>,
    pub events: VecDeque<Event>,
    open_queries: FxHashSet<u32>,
    queries_made: u32,
}

impl Connection {
    pub fn is_up(&self) -> bool {
        matches!(self.state, State::Greeting | State::Open(_))
    }

    pub fn seat(&self) -> Option<Seat> {
        if let State::Open(seat) = self.state { Some(seat) } else { None }
    }

    /// Whether a relay has said so. `None` until one has let this client in.
    pub fn may_write(&self) -> Option<bool> {
        self.facts.as_ref().map(|facts| facts.may_write)
    }

    /// The time by the relay's clock.
    pub fn board_time(&self) -> Millis {
        self.now.saturating_add_signed(self.clock_offset)
    }

    /// Sets the time, and says whether the relay has been silent for too long.
    pub fn tick(&mut self, now: Millis) -> bool {
        // If it is we who were held up, the relay's frames are waiting: give them a moment.
        if now.abs_diff(std::mem::replace(&mut self.now, now)) > SILENCE_LIMIT_MS / 2 {
            self.heard_at = now.saturating_sub(SILENCE_LIMIT_MS / 2);
        }
        self.is_up() && now.abs_diff(self.heard_at) > SILENCE_LIMIT_MS
    }

    pub fn open(&mut self, hello: ToRelay) {
        self.outgoing.push_back(hello);
        (self.state, self.heard_at) = (State::Greeting, self.now);
    }

    pub fn handle_welcome(&mut self, seat: Seat, time: Millis) {
        self.clock_offset = time.wrapping_sub(self.now) as i64;
        (self.state, self.farewell) = (State::Open(seat), None);
    }

    pub fn handle_goodbye(&mut self, refusal: Refusal) {
        if !matches!(refusal, Refusal::Later { .. }) {
            self.state = State::Refused(refusal.clone());
        }
        self.farewell = Some(refusal);
    }

    pub fn close(&mut self) {
        if !matches!(self.state, State::Refused(_)) {
            self.state = State::Lost;
        }
        (self.outgoing, self.roster) = Default::default();
        for number in std::mem::take(&mut self.open_queries) {
            self.events.push_back(Event::Answer { number, answer: Answer::Unavailable });
        }
    }

    /// Lets another link be tried.
    pub fn forget_refusal(&mut self) {
        self.farewell = None;
        if matches!(self.state, State::Refused(_)) {
            self.state = State::Lost;
        }
    }

    /// Returns false if there is no connection, or no room.
    pub fn send(&mut self, message: ToRelay) -> bool {
        let can_send = self.is_up() && self.outgoing.len() < MAX_OUTGOING;
        self.outgoing.extend(can_send.then_some(message));
        can_send
    }

    pub fn request(&mut self, request: Request) -> bool {
        self.seat().is_some() && self.send(ToRelay::Lesson { request })
    }

    pub fn ask(&mut self, query: Query) -> u32 {
        self.queries_made = self.queries_made.wrapping_add(1);
        let number = self.queries_made;
        let fits = match &query {
            Query::Objects { ids } | Query::Linked { ids } => ids.len() <= MAX_QUERY_IDS,
            Query::Search { text } => text.len() <= MAX_QUERY_IDS,
            _ => true,
        };
        if fits && self.is_up() && self.open_queries.len() < MAX_OPEN_QUERIES {
            self.open_queries.insert(number);
            self.outgoing.push_back(ToRelay::Ask { number, query });
        } else {
            self.events.push_back(Event::Answer { number, answer: Answer::Unavailable });
        }
        number
    }

    pub fn handle_answer(&mut self, number: u32, answer: Answer) {
        if self.open_queries.remove(&number) {
            self.events.push_back(Event::Answer { number, answer });
        }
    }
}
