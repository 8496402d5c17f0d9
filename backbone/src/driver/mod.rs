//! The ring's thread: moves datagrams, requests and events between the sockets, the protocol and
//! the application. Nothing on it waits for anything but `poll`.

mod receive;
mod report;
mod send;

use crate::events::EventQueue;
use crate::frame::Profile;
use crate::live::Live;
use crate::mailbox::Mailbox;
use crate::peers::Peers;
use crate::pieces::Pieces;
use crate::routes::Leg;
use crate::seal::Sealer;
use crate::socket::{Reader, Sockets, Writer};
use crate::warnings::Warnings;
use crate::{Config, Event, MemberId, Status, interface, lock};
use mio::{Interest, Poll, Token, Waker};
use protocol::group::Groups;
use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const UNICAST: Token = Token(0);
const MULTICAST: Token = Token(1);
const WAKER: Token = Token(2);

/// How long queued messages may hold up a shutdown.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);
/// Reads of one socket before timers and the application get a turn.
const READS_PER_TURN: usize = 64;

/// What the threads and the handles share.
pub struct Shared {
    pub me: MemberId,
    pub mailbox: Mailbox,
    pub events: Arc<EventQueue>,
    pub warnings: Warnings,
    pub status: Mutex<Status>,
    pub addresses: Mutex<BTreeMap<MemberId, Address>>,
    /// The configured peers, when they have just been looked up.
    pub resolved: Mutex<Option<Vec<SocketAddr>>>,
    pub waker: Arc<Waker>,
}

/// Where to call a member.
#[derive(Clone, Copy)]
pub struct Address {
    pub address: SocketAddr,
    /// Whether the path there drops long datagrams.
    pub narrow: bool,
}

pub struct Driver {
    shared: Arc<Shared>,
    poll: Poll,
    started: Instant,
    groups: Groups,
    peers: Peers,
    writer: Writer,
    live: Live,
    pieces: Pieces,
    arrived_live: Vec<Event>,
    own_addresses: Vec<IpAddr>,
    /// The last set of members that the ring multicast to, and how to reach them.
    plan: Option<(Arc<[MemberId]>, Vec<Leg>)>,
    /// Whether any peer is on this host, and so needs multicast looped back.
    shares_host: bool,
    /// The version of each ring member's profile that the application has been told.
    reported_profiles: BTreeMap<MemberId, u64>,
    profiles_pending: bool,
    stop_by: Option<Duration>,
}

impl Driver {
    pub fn new(config: &Config, mut sockets: Sockets) -> io::Result<Self> {
        let (me, poll) = (crate::new_id(), Poll::new()?);
        poll.registry().register(&mut sockets.unicast.socket, UNICAST, Interest::READABLE)?;
        if let Some(multicast) = &mut sockets.multicast {
            poll.registry().register(&mut multicast.socket, MULTICAST, Interest::READABLE)?;
        }
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        let groups = Groups::new(me, config.ring.clone(), Duration::ZERO);
        let shared = Arc::new(Shared {
            me,
            mailbox: Mailbox::new(waker.clone()),
            events: Arc::new(EventQueue::new(waker.clone())),
            warnings: Warnings::default(),
            status: Mutex::new(Status {
                view: groups.ring().view(),
                members: Vec::new(),
                ring: groups.statistics(),
                counters: Default::default(),
                warnings: Vec::new(),
            }),
            addresses: Mutex::default(),
            resolved: Mutex::default(),
            waker,
        });
        let profile =
            Profile { version: 0, name: config.name.clone(), about: config.about.clone() };
        let mut driver = Self {
            peers: Peers::new(me, profile, sockets.multicast.is_some(), shared.warnings.clone()),
            writer: Writer::new(sockets, Sealer::new(me, config)),
            shared,
            poll,
            started: Instant::now(),
            groups,
            live: Live::default(),
            pieces: Pieces::default(),
            arrived_live: Vec::new(),
            own_addresses: interface::own_addresses(),
            plan: None,
            shares_host: false,
            reported_profiles: BTreeMap::new(),
            profiles_pending: true,
            stop_by: None,
        };
        driver.report();
        Ok(driver)
    }

    pub fn shared(&self) -> Arc<Shared> {
        self.shared.clone()
    }

    pub fn run(mut self) {
        let mut ready = mio::Events::with_capacity(4);
        let mut reader = Reader::new();
        // Readiness is reported once, so it is remembered until the socket has been emptied.
        let (mut unicast, mut multicast) = (true, true);
        loop {
            // Multicast first, since the token should find the messages that were sent before it.
            multicast = multicast && self.read(&mut reader, true);
            unicast = unicast && self.read(&mut reader, false);
            if !self.turn() {
                return;
            }
            let due = self.groups.poll_timeout().unwrap_or(Duration::MAX).min(self.peers.tick_at());
            let due = if unicast || multicast { Duration::ZERO } else { due };
            match self.poll.poll(&mut ready, Some(due.saturating_sub(self.started.elapsed()))) {
                Ok(()) => {
                    unicast |= ready.iter().any(|event| event.token() == UNICAST);
                    multicast |= ready.iter().any(|event| event.token() == MULTICAST);
                }
                // The process was stopped and continued, and much may have arrived meanwhile.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    (unicast, multicast) = (true, true);
                }
                Err(error) => return tracing::error!("the backbone cannot go on: {error}"),
            }
        }
    }

    /// Returns whether more may be waiting.
    fn read(&mut self, reader: &mut Reader, by_multicast: bool) -> bool {
        (0..READS_PER_TURN).all(|_| {
            let sockets = &self.writer.sockets;
            let socket =
                if by_multicast { sockets.multicast.as_ref() } else { Some(&sockets.unicast) };
            let Some(socket) = socket else { return false };
            let more = reader.read(socket);
            let now = self.started.elapsed();
            for (source, datagram) in reader.datagrams() {
                self.receive(now, source, datagram, by_multicast);
            }
            more
        })
    }

    /// Does everything but read. Returns whether to go on.
    fn turn(&mut self) -> bool {
        let now = self.started.elapsed();
        let mail = self.shared.mailbox.collect(&mut self.groups);
        self.writer.counters.live_dropped += mail.live_dropped;
        if let Some(about) = mail.about {
            self.peers.set_about(now, about);
        }
        if let Some(addresses) = lock(&self.shared.resolved).take()
            && self.peers.contacts.configure(now, addresses)
        {
            self.peers.spread_news(now);
        }
        if now >= self.peers.tick_at() {
            self.peers.tick(now, self.groups.ring().members());
            self.meet_neighbours(now);
        }
        if self.groups.poll_timeout().is_some_and(|due| due <= now) {
            self.groups.handle_timeout(now);
        }
        let flushed = !mail.backlog && self.groups.ring().is_flushed();
        let stop_by = mail.stopping.then(|| *self.stop_by.get_or_insert(now + FLUSH_TIMEOUT));
        let stops = stop_by.is_some_and(|stop_by| flushed || now > stop_by);
        if stops {
            self.groups.leave_ring(now);
        }
        mail.live.into_iter().for_each(|(to, payload)| self.send_live(to, payload));
        self.send_queued(now);
        self.report();
        if mail.backlog && self.groups.ring().has_room() {
            _ = self.shared.waker.wake();
        }
        !stops
    }
}

/// Runs after a panic too, so that the application doesn't wait for ever.
impl Drop for Driver {
    fn drop(&mut self) {
        self.shared.mailbox.stop();
        self.shared.events.close();
    }
}
