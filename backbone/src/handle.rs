use crate::driver::{Driver, Shared};
use crate::transfer::{self, Transfers};
use crate::{
    Config, Error, Events, MAX_ABOUT, MAX_LIVE, MemberId, Order, Status, Stream, address,
    interface, lock, socket,
};
use bytes::Bytes;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use tokio::sync::watch;

/// A running member of a cluster. Clones share it, and it leaves gracefully when the last is dropped.
#[derive(Clone)]
pub struct Backbone(Arc<Owner>);

struct Owner {
    shared: Arc<Shared>,
    transfers: Transfers,
    address: SocketAddr,
    lan_address: Option<IpAddr>,
    /// Closes once both threads have let go of their sockets.
    running: watch::Receiver<()>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shared.mailbox.stop();
    }
}

impl Backbone {
    /// Opens the sockets and starts the threads. The member begins as a ring of one, and merges
    /// with the others as it finds them.
    pub fn start(config: Config) -> Result<(Self, Events), Error> {
        config.check()?;
        let binding = address::choose(&config)?;
        let (sockets, listener) = socket::open(&config, &binding)?;
        let address = sockets.address;
        let lan = || binding.interface.or_else(|| interface::for_lan(config.multicast_group));
        let bound = Some(address.ip()).filter(|ip| !ip.is_unspecified());
        let lan_address = bound.or_else(|| lan().map(IpAddr::from));
        let driver = Driver::new(&config, sockets).map_err(Error::start("watch the sockets"))?;
        let shared = driver.shared();
        let (alive, running) = watch::channel(());
        let (driver_alive, driver_running) = watch::channel(());
        let transfers = transfer::start(&config, shared.clone(), listener, driver_running, alive)
            .map_err(Error::start("start the transfer thread"))?;
        let run = move || {
            driver.run();
            drop(driver_alive);
        };
        let thread = std::thread::Builder::new().name("ring".into()).spawn(run);
        thread.map_err(Error::start("start the ring's thread"))?;
        let events = Events::new(shared.events.clone());
        Ok((Self(Arc::new(Owner { shared, transfers, address, lan_address, running })), events))
    }

    /// This member's id, which is new for each start.
    pub fn id(&self) -> MemberId {
        self.0.shared.me
    }

    /// The address that it listens on, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// The address that other hosts are likeliest to reach this one at: the one that it listens
    /// on or, if it listens on all, that of the interface that leads to the LAN.
    pub fn lan_address(&self) -> Option<IpAddr> {
        self.0.lan_address
    }

    /// Asks to join a group, named by up to 255 bytes. An [`Event::Group`](crate::Event::Group)
    /// marks the place from which its messages are delivered. Joining twice changes nothing.
    ///
    /// Joins, leaves and sends take effect in the order in which they were made.
    pub fn join(&self, group: impl AsRef<[u8]>) -> Result<(), Error> {
        self.0.shared.mailbox.join(group.as_ref())
    }

    /// Asks to leave a group. Its messages are delivered until a view without this member.
    pub fn leave(&self, group: impl AsRef<[u8]>) {
        self.0.shared.mailbox.leave(group.as_ref());
    }

    /// Queues a message of up to [`MAX_MESSAGE`](crate::MAX_MESSAGE) bytes for a group that this
    /// member has joined, waiting while the queue is full. Every member of the group delivers it,
    /// this one too. If the future is dropped early, nothing is sent.
    ///
    /// Keep reading events while this waits: the queue may be full because they are unread.
    pub async fn send(
        &self,
        group: impl AsRef<[u8]>,
        payload: impl Into<Bytes>,
        order: Order,
    ) -> Result<(), Error> {
        self.0.shared.mailbox.send(group.as_ref(), payload.into(), order).await
    }

    /// As [`send`](Self::send), but gives [`Error::Full`] rather than wait.
    pub fn try_send(
        &self,
        group: impl AsRef<[u8]>,
        payload: impl Into<Bytes>,
        order: Order,
    ) -> Result<(), Error> {
        self.0.shared.mailbox.try_send(group.as_ref(), payload.into(), order)
    }

    /// Sends up to [`MAX_LIVE`] bytes to these members at once, off the ring. It may be lost or
    /// overtaken, but never arrives twice. It goes by unicast to a few and by multicast to many,
    /// and only those named deliver it.
    pub fn send_live(&self, to: &[MemberId], payload: impl Into<Bytes>) -> Result<(), Error> {
        let payload = payload.into();
        Error::check_length("live message", payload.len(), MAX_LIVE)?;
        let mut to = to.to_vec();
        to.sort_unstable();
        to.dedup();
        self.0.shared.mailbox.send_live(to, payload)
    }

    /// Sends up to [`MAX_TRANSFER`](crate::MAX_TRANSFER) bytes to one member, off the ring, and
    /// waits until they are in its queue of events. It fails after ten seconds without progress.
    ///
    /// Transfers to one member arrive in the order in which their futures were first polled.
    pub async fn transfer(&self, to: MemberId, payload: impl Into<Bytes>) -> Result<(), Error> {
        self.0.transfers.send(to, payload.into()).await
    }

    /// Opens a stream to another member, which takes it with [`accept_stream`](Self::accept_stream).
    /// It waits behind no transfer, and holds none up.
    pub async fn open_stream(&self, to: MemberId) -> Result<Stream, Error> {
        self.0.transfers.open_stream(to).await
    }

    /// Waits for a stream that another member has opened. Gives `None` once the backbone has
    /// stopped. While 32 are waiting to be accepted, further ones are refused.
    pub async fn accept_stream(&self) -> Option<Stream> {
        self.0.transfers.accept_stream().await
    }

    /// Begins a transfer if there is room, and never tells how it went.
    pub(crate) fn offer_transfer(&self, to: MemberId, payload: Bytes) -> Result<(), Error> {
        self.0.transfers.offer(to, payload)
    }

    /// Replaces [`Config::about`]. Every member gets an [`Event::Profile`](crate::Event::Profile).
    pub fn set_about(&self, about: impl Into<Bytes>) -> Result<(), Error> {
        let about = about.into();
        Error::check_length("member's description", about.len(), MAX_ABOUT)?;
        self.0.shared.mailbox.set_about(about)
    }

    /// The members, routes, counters and warnings as they are now.
    pub fn status(&self) -> Status {
        let mut status = lock(&self.0.shared.status).clone();
        status.warnings = self.0.shared.warnings.current();
        (status.counters.transfer_bytes_sent, status.counters.transfer_bytes_received) =
            self.0.transfers.bytes_sent_and_received();
        status
    }

    /// Leaves the cluster, for all clones. Queued messages get up to three seconds to reach every
    /// member. The others are then told, so that they go on without a pause.
    pub async fn shutdown(&self) {
        self.0.shared.mailbox.stop();
        _ = self.0.running.clone().changed().await;
    }
}

impl std::fmt::Debug for Backbone {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Backbone({} at {})", self.id(), self.address())
    }
}
