//! The second thread, for what must not delay the token: transfers, streams and looking up names.

mod link;
mod lookup;
mod stream;
mod tcp;

pub use stream::Stream;

use crate::driver::{Address, Shared};
use crate::{Config, Error, Key, MAX_TRANSFER, MemberId, Problem, lock};
use bytes::Bytes;
use link::{PATIENCE, Request, within};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio::task::JoinHandle;

/// Bytes on their way out, and bytes on their way in.
const BUDGET: usize = 4 * MAX_TRANSFER;
/// Makes the budget bound the number of small transfers too.
const LEAST_COST: usize = 4096;
/// Callers hang up an idle link. The callee waits twice as long, so the two never race.
const IDLE: Duration = Duration::from_secs(30);
/// Connections that have yet to show the key. A new one evicts the oldest, so none can squat.
const MAX_HANDSHAKES: usize = 64;
const MAX_LINKS: usize = 256;
/// Streams that the application has yet to accept. Any more are refused.
const MAX_UNACCEPTED: usize = crate::MAX_MEMBERS;

type Link = link::Link<TcpStream>;

pub struct Transfers {
    jobs: mpsc::UnboundedSender<Job>,
    budget: Arc<Semaphore>,
    station: Arc<Station>,
    runtime: tokio::runtime::Handle,
    unaccepted: Mutex<mpsc::Receiver<Stream>>,
}

struct Job {
    to: MemberId,
    payload: Bytes,
    done: oneshot::Sender<io::Result<()>>,
    _budget: OwnedSemaphorePermit,
}

struct Station {
    shared: Arc<Shared>,
    /// The first is for calling.
    keys: Vec<Key>,
    ip: IpAddr,
    inbound_budget: Semaphore,
    inbound_links: Semaphore,
    bytes_sent: AtomicU64,
    bytes_received: AtomicU64,
}

/// Runs until `driver` closes, and then drops `alive`.
pub fn start(
    config: &Config,
    shared: Arc<Shared>,
    listener: std::net::TcpListener,
    mut driver: watch::Receiver<()>,
    alive: watch::Sender<()>,
) -> io::Result<Transfers> {
    let station = Arc::new(Station {
        shared,
        keys: std::iter::once(&config.key).chain(&config.second_key).cloned().collect(),
        ip: listener.local_addr()?.ip(),
        inbound_budget: Semaphore::new(BUDGET),
        inbound_links: Semaphore::new(MAX_LINKS),
        bytes_sent: AtomicU64::new(0),
        bytes_received: AtomicU64::new(0),
    });
    listener.set_nonblocking(true)?;
    let (jobs, queued) = mpsc::unbounded_channel();
    let (streams, unaccepted) = mpsc::channel(MAX_UNACCEPTED);
    let (peers, worker) = (config.peers.clone(), station.clone());
    let (report, started) = std::sync::mpsc::channel();
    // The runtime lives on its thread alone, since the caller's may be one that must not drop it.
    std::thread::Builder::new().name("transfers".into()).spawn(move || {
        let prepared = tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(
            |runtime| Ok((runtime.block_on(async { TcpListener::from_std(listener) })?, runtime)),
        );
        let (listener, runtime) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return drop(report.send(Err(error))),
        };
        _ = report.send(Ok(runtime.handle().clone()));
        runtime.spawn(lookup::run(worker.shared.clone(), worker.ip, peers));
        runtime.spawn(worker.clone().listen(listener, streams));
        runtime.spawn(worker.dispatch(queued));
        _ = runtime.block_on(driver.changed());
        runtime.shutdown_background();
        drop(alive);
    })?;
    let runtime = started.recv().map_err(io::Error::other)??;
    let budget = Arc::new(Semaphore::new(BUDGET));
    Ok(Transfers { jobs, budget, station, runtime, unaccepted: Mutex::new(unaccepted) })
}

impl Transfers {
    pub async fn send(&self, to: MemberId, payload: Bytes) -> Result<(), Error> {
        Error::check_length("transfer", payload.len(), MAX_TRANSFER)?;
        let budget = self.budget.clone().acquire_many_owned(payload.len().max(LEAST_COST) as u32);
        let _budget = budget.await.map_err(|_| Error::Stopped)?;
        let (done, outcome) = oneshot::channel();
        self.jobs.send(Job { to, payload, done, _budget }).map_err(|_| Error::Stopped)?;
        outcome
            .await
            .map_err(|_| Error::Stopped)?
            .map_err(|cause| Error::Transfer { member: to, cause })
    }

    pub fn offer(&self, to: MemberId, payload: Bytes) -> Result<(), Error> {
        Error::check_length("transfer", payload.len(), MAX_TRANSFER)?;
        let cost = payload.len().max(LEAST_COST) as u32;
        if let Ok(_budget) = self.budget.clone().try_acquire_many_owned(cost) {
            _ = self.jobs.send(Job { to, payload, done: oneshot::channel().0, _budget });
        }
        Ok(())
    }

    pub async fn open_stream(&self, to: MemberId) -> Result<Stream, Error> {
        let station = self.station.clone();
        let opened = self.runtime.spawn(async move {
            let mut link = station.call(to).await?;
            link.request_stream().await.map_err(|error| {
                io::Error::new(error.kind(), "it took no stream, and may be of an older version")
            })?;
            let (stream, carry) = Stream::over(link, to);
            tokio::spawn(carry);
            Ok(stream)
        });
        let opened = opened.await.map_err(|_| Error::Stopped)?;
        opened.map_err(|cause| Error::Transfer { member: to, cause })
    }

    pub async fn accept_stream(&self) -> Option<Stream> {
        self.unaccepted.lock().await.recv().await
    }

    pub fn bytes_sent_and_received(&self) -> (u64, u64) {
        (self.station.bytes_sent.load(Relaxed), self.station.bytes_received.load(Relaxed))
    }
}

impl Station {
    /// Gives each member a queue and a task, so that a dead one delays no other.
    async fn dispatch(self: Arc<Self>, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut queues = BTreeMap::<MemberId, mpsc::UnboundedSender<Job>>::new();
        while let Some(job) = jobs.recv().await {
            queues.retain(|_, queue| !queue.is_closed());
            let queue = queues.entry(job.to).or_insert_with(|| {
                let (queue, jobs) = mpsc::unbounded_channel();
                tokio::spawn(self.clone().serve_queue(jobs));
                queue
            });
            _ = queue.send(job);
        }
    }

    async fn serve_queue(self: Arc<Self>, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut link = None;
        while let Ok(Some(job)) = tokio::time::timeout(IDLE, jobs.recv()).await {
            let outcome = self.deliver(&mut link, job.to, job.payload).await;
            if let Err(error) = &outcome {
                link = None;
                // Those queued behind it would each wait as long, only to fail the same way.
                while let Ok(next) = jobs.try_recv() {
                    _ = next.done.send(Err(io::Error::new(error.kind(), error.to_string())));
                }
            }
            _ = job.done.send(outcome);
        }
    }

    async fn deliver(
        &self,
        link: &mut Option<Link>,
        to: MemberId,
        payload: Bytes,
    ) -> io::Result<()> {
        if to == self.shared.me {
            self.shared.events.push_transfer(to, payload).await;
            return Ok(());
        }
        let open = match link.take().filter(|link| !tcp::is_closed(link.socket())) {
            Some(open) => open,
            None => self.call(to).await?,
        };
        link.insert(open).send(&payload).await?;
        self.bytes_sent.fetch_add(payload.len() as u64, Relaxed);
        Ok(())
    }

    async fn call(&self, to: MemberId) -> io::Result<Link> {
        let contact = lock(&self.shared.addresses).get(&to).copied();
        let unknown = || io::Error::new(io::ErrorKind::NotFound, "no such member is in reach");
        let Address { address, narrow } = contact.ok_or_else(unknown)?;
        let socket = tcp::connect(self.ip, address, narrow).await.inspect_err(|error| {
            if lock(&self.shared.status).members.iter().any(|member| member.id == to) {
                self.shared.warnings.raise(Problem::BlockedPort, Some(address), || {
                    format!(
                        "cannot connect to {address} over TCP: {error}. If it is running, check \
                         that its firewall allows that port for TCP as well as UDP."
                    )
                });
            }
        })?;
        Link::call(socket, &self.keys[0], self.shared.me, to).await
    }

    async fn listen(self: Arc<Self>, listener: TcpListener, streams: mpsc::Sender<Stream>) {
        let mut handshakes = VecDeque::<JoinHandle<()>>::new();
        loop {
            let Ok((socket, _)) = listener.accept().await else {
                // Out of file descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            handshakes.retain(|handshake| !handshake.is_finished());
            if handshakes.len() == MAX_HANDSHAKES {
                handshakes.pop_front().inspect(|oldest| oldest.abort());
            }
            let (station, streams) = (self.clone(), streams.clone());
            handshakes.push_back(tokio::spawn(async move {
                // A recorded handshake can be played again, but no record after it can.
                let prove = async {
                    tcp::tune(&socket)?;
                    let (mut link, caller) =
                        Link::answer(socket, &station.keys, station.shared.me).await?;
                    Ok((link.next_request(PATIENCE).await?, link, caller))
                };
                if let Ok((request, link, caller)) = within(PATIENCE, prove).await {
                    tokio::spawn(station.serve_link(link, caller, request, streams));
                }
            }));
        }
    }

    async fn serve_link(
        self: Arc<Self>,
        mut link: Link,
        caller: MemberId,
        mut request: Request,
        streams: mpsc::Sender<Stream>,
    ) -> io::Result<()> {
        let _link = self.inbound_links.try_acquire().map_err(io::Error::other)?;
        while let Request::Transfer { length } = request {
            let budget = self.inbound_budget.acquire_many(length as u32).await;
            let payload = link.receive(length).await?;
            self.bytes_received.fetch_add(length as u64, Relaxed);
            self.shared.events.push_transfer(caller, payload).await;
            drop(budget);
            link.acknowledge().await?;
            request = link.next_request(2 * IDLE).await?;
        }
        let place = streams.try_reserve().map_err(io::Error::other)?;
        link.acknowledge().await?;
        let (stream, carry) = Stream::over(link, caller);
        place.send(stream);
        carry.await
    }
}
