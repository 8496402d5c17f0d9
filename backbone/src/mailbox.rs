//! The bounded queues from the application to the ring's thread.

use crate::{Error, GroupName, MAX_MESSAGE, MemberId, Order, lock};
use bytes::Bytes;
use protocol::group::{Groups, MAX_GROUPS, MAX_NAME};
use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::sync::Notify;

const SEND_LIMIT: usize = 1 << 20;
/// Joins and leaves can't wait for room, so they have more: enough to join and leave every group.
const JOIN_LIMIT: usize = SEND_LIMIT + 2 * MAX_GROUPS * size_of::<Request>();
const LIVE_LIMIT: usize = 1 << 20;

pub struct Mailbox {
    state: Mutex<State>,
    room: Notify,
    driver: Arc<mio::Waker>,
}

#[derive(Default)]
struct State {
    requests: VecDeque<Request>,
    request_bytes: usize,
    joined: HashSet<GroupName>,
    mail: Mail,
    live_bytes: usize,
    /// The driver will look here again without being woken.
    noticed: bool,
}

enum Request {
    Join(GroupName),
    Leave(GroupName),
    Send(GroupName, Bytes, Order),
}

/// Everything but the ordered requests.
#[derive(Default)]
pub struct Mail {
    pub live: Vec<(Vec<MemberId>, Bytes)>,
    pub live_dropped: u64,
    pub about: Option<Bytes>,
    pub stopping: bool,
    /// Whether ordered requests remain, for want of room on the ring.
    pub backlog: bool,
}

impl Request {
    fn weight(&self) -> usize {
        size_of::<Self>() + if let Self::Send(_, payload, _) = self { payload.len() } else { 0 }
    }
}

impl Mailbox {
    pub fn new(driver: Arc<mio::Waker>) -> Self {
        Self { state: Mutex::default(), room: Notify::new(), driver }
    }

    fn open(&self) -> Result<MutexGuard<'_, State>, Error> {
        Some(lock(&self.state)).filter(|state| !state.mail.stopping).ok_or(Error::Stopped)
    }

    fn post(&self, mut state: MutexGuard<State>, request: Request) {
        state.request_bytes += request.weight();
        state.requests.push_back(request);
        self.wake(state);
    }

    fn wake(&self, mut state: MutexGuard<State>) {
        if !std::mem::replace(&mut state.noticed, true) {
            drop(state);
            _ = self.driver.wake();
        }
    }

    pub fn join(&self, group: &[u8]) -> Result<(), Error> {
        Error::check_length("group name", group.len(), MAX_NAME)?;
        let mut state = self.open()?;
        if state.joined.contains(group) {
            return Ok(());
        } else if state.joined.len() == MAX_GROUPS {
            return Err(Error::TooManyGroups);
        } else if state.request_bytes > JOIN_LIMIT {
            return Err(Error::Full);
        }
        let group = GroupName::new(group);
        state.joined.insert(group.clone());
        self.post(state, Request::Join(group));
        Ok(())
    }

    /// Each leave follows a join, so the limit on joins bounds these too.
    pub fn leave(&self, group: &[u8]) {
        if let Ok(mut state) = self.open()
            && let Some(group) = state.joined.take(group)
        {
            self.post(state, Request::Leave(group));
        }
    }

    /// Takes the payload unless the queue is full.
    fn offer(&self, group: &[u8], payload: &mut Bytes, order: Order) -> Result<(), Error> {
        Error::check_length("message", payload.len(), MAX_MESSAGE)?;
        let state = self.open()?;
        let group = state.joined.get(group).ok_or(Error::NotJoined)?.clone();
        if state.request_bytes > SEND_LIMIT {
            return Err(Error::Full);
        }
        self.post(state, Request::Send(group, std::mem::take(payload), order));
        Ok(())
    }

    pub fn try_send(&self, group: &[u8], mut payload: Bytes, order: Order) -> Result<(), Error> {
        self.offer(group, &mut payload, order)
    }

    pub async fn send(&self, group: &[u8], mut payload: Bytes, order: Order) -> Result<(), Error> {
        loop {
            let room = self.room.notified();
            match self.offer(group, &mut payload, order) {
                Err(Error::Full) => room.await,
                result => return result,
            }
        }
    }

    pub fn send_live(&self, to: Vec<MemberId>, payload: Bytes) -> Result<(), Error> {
        let mut state = self.open()?;
        if state.live_bytes > LIVE_LIMIT {
            state.mail.live_dropped += 1;
        } else {
            state.live_bytes += size_of::<Request>() + size_of_val(&to[..]) + payload.len();
            state.mail.live.push((to, payload));
            self.wake(state);
        }
        Ok(())
    }

    pub fn set_about(&self, about: Bytes) -> Result<(), Error> {
        let mut state = self.open()?;
        state.mail.about = Some(about);
        self.wake(state);
        Ok(())
    }

    pub fn stop(&self) {
        if let Ok(mut state) = self.open() {
            state.mail.stopping = true;
            state.noticed = false;
            self.wake(state);
            self.room.notify_waiters();
        }
    }

    /// Moves as many requests to the ring as it has room for, and returns the rest of the mail.
    pub fn collect(&self, groups: &mut Groups) -> Mail {
        let mut state = lock(&self.state);
        let was_full = state.request_bytes > SEND_LIMIT;
        while groups.ring().has_room()
            && let Some(request) = state.requests.pop_front()
        {
            state.request_bytes -= request.weight();
            let accepted = match request {
                Request::Join(group) => groups.join(group),
                Request::Leave(group) => groups.leave(group),
                Request::Send(group, payload, order) => groups.send(group, &payload, order),
            };
            debug_assert_eq!(accepted, Ok(()), "the same rules were checked when it was posted");
        }
        (state.noticed, state.live_bytes) = (false, 0);
        let next = Mail { stopping: state.mail.stopping, ..Mail::default() };
        let backlog = !state.requests.is_empty();
        let mail = Mail { backlog, ..std::mem::replace(&mut state.mail, next) };
        let has_room = state.request_bytes <= SEND_LIMIT;
        drop(state);
        if was_full && has_room {
            self.room.notify_waiters();
        }
        mail
    }
}
