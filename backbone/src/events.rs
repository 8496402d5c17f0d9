//! The bounded queue from the backbone's threads to the application.

use crate::{Delivery, GroupView, MemberId, View, lock};
use bytes::Bytes;
use protocol::group;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use tokio::sync::Notify;

/// Ordered events wait in the ring, and live ones are dropped, beyond this many bytes of each.
const LANE_LIMIT: usize = 1 << 20;
const TRANSFER_LIMIT: usize = 16 << 20;

/// Something that happened on the backbone.
///
/// The first four kinds come in the ring's order; see [`protocol::group`]. The rest come as they
/// arrive, and may be from a member that isn't in the view yet, or no longer is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The next message, in a group that this member is in.
    Message(Delivery),
    /// A group's members changed. This comes for every group, joined or not.
    Group(GroupView),
    /// The view is ending, and these members go on together. Messages between here and the next
    /// view, safe ones too, are known to have reached only them.
    Transition(Vec<MemberId>),
    /// The ring's members changed. The changes to groups follow. The first event is a view of this
    /// member alone.
    View(View),
    /// What a member gave to [`send_live`](crate::Backbone::send_live).
    Live {
        /// Who sent it.
        sender: MemberId,
        /// What was sent.
        payload: Bytes,
    },
    /// What a member gave to [`transfer`](crate::Backbone::transfer).
    Transfer {
        /// Who sent it.
        sender: MemberId,
        /// What was sent.
        payload: Bytes,
    },
    /// A member of the ring, this one included, has become known or changed its description.
    Profile {
        /// Who it is.
        member: MemberId,
        /// Its [`Config::name`](crate::Config::name).
        name: String,
        /// Its [`Config::about`](crate::Config::about).
        about: Bytes,
    },
}

impl Event {
    pub(crate) fn from_group(event: group::Event) -> Option<Self> {
        Some(match event {
            group::Event::Message(delivery) => Self::Message(delivery),
            group::Event::Group(view) => Self::Group(view),
            group::Event::Transition(members) => Self::Transition(members),
            group::Event::View(view) => Self::View(view),
            _ => return None,
        })
    }

    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Message(Delivery { payload, .. })
                | Self::Live { payload, .. }
                | Self::Transfer { payload, .. }
                | Self::Profile { about: payload, .. } => payload.len(),
                Self::Group(_) | Self::Transition(_) | Self::View(_) => 0,
            }
    }
}

/// A member's events.
///
/// Read them promptly. A few megabytes of unread messages make all senders on the ring wait, and
/// after five seconds of that the member withdraws until they have been read. Dropping this
/// discards all events.
pub struct Events {
    queue: Arc<EventQueue>,
    taken: VecDeque<Event>,
}

impl Events {
    pub(crate) fn new(queue: Arc<EventQueue>) -> Self {
        Self { queue, taken: VecDeque::new() }
    }

    /// Waits for the next event. Gives `None` after the last, once the backbone has stopped.
    /// Dropping the future loses nothing.
    pub async fn recv(&mut self) -> Option<Event> {
        loop {
            if self.taken.is_empty() && !self.queue.take_all(&mut self.taken) {
                return None;
            }
            if let Some(event) = self.taken.pop_front() {
                return Some(event);
            }
            self.queue.readable.notified().await;
        }
    }

    /// The next event, if there is one now.
    pub fn try_recv(&mut self) -> Option<Event> {
        if self.taken.is_empty() {
            self.queue.take_all(&mut self.taken);
        }
        self.taken.pop_front()
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        lock(&self.queue.state).abandoned = true;
        self.queue.take_all(&mut VecDeque::new());
    }
}

pub struct EventQueue {
    state: Mutex<State>,
    readable: Notify,
    emptied: Notify,
    driver: Arc<mio::Waker>,
}

#[derive(Default)]
struct State {
    events: VecDeque<Event>,
    ordered_bytes: usize,
    live_bytes: usize,
    transfer_bytes: usize,
    closed: bool,
    abandoned: bool,
}

impl EventQueue {
    pub fn new(driver: Arc<mio::Waker>) -> Self {
        Self { state: Mutex::default(), readable: Notify::new(), emptied: Notify::new(), driver }
    }

    /// Returns whether there is, or may yet be, an event.
    fn take_all(&self, into: &mut VecDeque<Event>) -> bool {
        let mut state = lock(&self.state);
        std::mem::swap(&mut state.events, into);
        let driver_waits = std::mem::take(&mut state.ordered_bytes) >= LANE_LIMIT;
        let transfers_wait = std::mem::take(&mut state.transfer_bytes) >= TRANSFER_LIMIT;
        state.live_bytes = 0;
        let open = !state.closed;
        drop(state);
        if driver_waits {
            _ = self.driver.wake();
        }
        if transfers_wait {
            self.emptied.notify_waiters();
        }
        open || !into.is_empty()
    }

    /// Takes ordered events while there is room, and the live ones that fit. Returns how many of
    /// those did not. The reader isn't woken until [`Self::announce`].
    pub fn fill(&self, mut ordered: impl FnMut() -> Option<Event>, live: &mut Vec<Event>) -> u64 {
        let mut state = lock(&self.state);
        while state.ordered_bytes < LANE_LIMIT
            && let Some(event) = ordered()
        {
            if !state.abandoned {
                state.ordered_bytes += event.weight();
                state.events.push_back(event);
            }
        }
        let mut dropped = 0;
        for event in live.drain(..) {
            if state.live_bytes < LANE_LIMIT && !state.abandoned {
                state.live_bytes += event.weight();
                state.events.push_back(event);
            } else {
                dropped += 1;
            }
        }
        dropped
    }

    pub fn announce(&self) {
        if !lock(&self.state).events.is_empty() {
            self.readable.notify_one();
        }
    }

    pub async fn push_transfer(&self, sender: MemberId, payload: Bytes) {
        loop {
            let emptied = self.emptied.notified();
            {
                let mut state = lock(&self.state);
                if state.abandoned {
                    return;
                }
                if state.transfer_bytes < TRANSFER_LIMIT {
                    let event = Event::Transfer { sender, payload };
                    state.transfer_bytes += event.weight();
                    state.events.push_back(event);
                    break;
                }
            }
            emptied.await;
        }
        self.readable.notify_one();
    }

    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.readable.notify_one();
    }
}
