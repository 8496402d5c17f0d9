//! Keeps a socket open to some relay of the cluster, for as long as one will have us.
//!
//! The page moves its socket rather than navigating, because its unsent work belongs to its origin.

use crate::browser;
use crate::browser::socket::{Socket, SocketEvent};
use crate::reconnect::Reconnect;
use client::{Client, Status};
use protocol::board::Millis;
use protocol::session::Refusal;

/// A machine that is switched off answers nothing, and the browser would wait minutes for it.
const DIAL_TIMEOUT_MS: Millis = 4000;
/// With more than this waiting in the socket, live updates merge in the client instead.
const MAX_BACKLOG: usize = 64 * 1024;

enum State {
    Waiting { until: Millis },
    Dialling { socket: Socket, since: Millis },
    Greeting(Socket),
    Admitted(Socket),
}

pub struct Connection {
    reconnect: Reconnect,
    state: State,
    /// The cluster's addresses, as last given to `reconnect`.
    known_relays: Vec<String>,
    /// The last relay to let the page in, or at first the one that served it.
    relay: String,
    /// How often a relay has let the page in.
    admissions: u32,
    /// Since when there has been no relay, if there was one.
    lost_at: Option<Millis>,
    /// Grows when a try times out, so that a very slow link gets through in the end.
    dial_timeout: Millis,
}

impl Connection {
    pub fn new(home: String) -> Self {
        Self {
            reconnect: Reconnect::new(home.clone(), browser::random::<1>()[0]),
            state: State::Waiting { until: 0 },
            known_relays: Vec::new(),
            relay: home,
            admissions: 0,
            lost_at: None,
            dial_timeout: DIAL_TIMEOUT_MS,
        }
    }

    pub fn relay(&self) -> &str {
        &self.relay
    }

    pub fn admissions(&self) -> u32 {
        self.admissions
    }

    pub fn lost_at(&self) -> Option<Millis> {
        self.lost_at
    }

    /// Cuts a wait short, as when the network is back or the tab is looked at again.
    pub fn retry_now(&mut self) {
        if let State::Waiting { until } = &mut self.state {
            *until = 0;
        }
    }

    /// Gives up on the socket, and plans the next.
    pub fn close(&mut self, client: &mut Client) {
        if !matches!(self.state, State::Waiting { .. }) {
            if matches!(self.state, State::Admitted(_)) {
                self.lost_at = Some(client.now());
            }
            self.learn_relays(client);
            let pause = match client.farewell() {
                Some(Refusal::Later { .. }) => self.reconnect.turned_away(),
                _ => self.reconnect.failed(),
            };
            self.state = State::Waiting { until: client.now() + pause };
            client.handle_disconnected();
        }
    }

    fn learn_relays(&mut self, client: &Client) {
        if client.relays() != self.known_relays {
            self.known_relays = client.relays().to_vec();
            self.reconnect.learn(self.known_relays.iter().map(String::as_str));
        }
    }

    /// Acts on the time, and sends what the client has to say. A new socket gets `listener`.
    pub fn drive(&mut self, client: &mut Client, listener: impl Fn(SocketEvent) + 'static) {
        let now = client.now();
        self.state = match std::mem::replace(&mut self.state, State::Waiting { until: 0 }) {
            // The second test is for a clock that has been set back.
            State::Waiting { until } if until <= now || until > now + DIAL_TIMEOUT_MS => {
                self.dial(client, listener)
            }
            State::Dialling { socket, .. } if socket.is_open() => {
                client.handle_connected();
                State::Greeting(socket)
            }
            State::Dialling { since, .. } if now.abs_diff(since) > self.dial_timeout => {
                self.dial_timeout = (self.dial_timeout + 1000).min(3 * DIAL_TIMEOUT_MS);
                client.handle_disconnected();
                State::Waiting { until: now + self.reconnect.failed() }
            }
            State::Greeting(socket) if client.seat().is_some() => {
                self.reconnect.succeeded();
                self.reconnect.relay().clone_into(&mut self.relay);
                (self.admissions, self.lost_at) = (self.admissions + 1, None);
                self.dial_timeout = DIAL_TIMEOUT_MS;
                State::Admitted(socket)
            }
            unchanged => unchanged,
        };

        self.learn_relays(client);
        if let State::Greeting(socket) | State::Admitted(socket) = &self.state {
            while socket.backlog() < MAX_BACKLOG
                && let Some(frame) = client.poll_transmit()
            {
                socket.send(&frame);
            }
        }
    }

    fn dial(&mut self, client: &mut Client, listener: impl Fn(SocketEvent) + 'static) -> State {
        if matches!(client.status(), Status::Refused(_)) {
            return State::Waiting { until: client.now() + DIAL_TIMEOUT_MS };
        }
        let url = format!("{}ws", self.reconnect.relay().replacen("http", "ws", 1));
        match Socket::open(&url, listener) {
            Some(socket) => State::Dialling { socket, since: client.now() },
            None => {
                client.handle_disconnected();
                State::Waiting { until: client.now() + self.reconnect.failed() }
            }
        }
    }
}
