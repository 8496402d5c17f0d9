//! The second thread, for what must not delay the token: bulk transfers, and looking up names.

mod link;

use crate::driver::Shared;
use crate::{Config, Error, Key, MAX_TRANSFER, MemberId, Problem, address, lock};
use bytes::Bytes;
use link::{Link, PATIENCE, within};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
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
const LOOK_UP_EVERY: Duration = Duration::from_secs(5);

pub struct Transfers {
    jobs: mpsc::UnboundedSender<Job>,
    budget: Arc<Semaphore>,
    station: Arc<Station>,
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
        _ = report.send(Ok(()));
        runtime.spawn(worker.clone().look_up(peers));
        runtime.spawn(worker.clone().listen(listener));
        runtime.spawn(worker.dispatch(queued));
        _ = runtime.block_on(driver.changed());
        runtime.shutdown_background();
        drop(alive);
    })?;
    started.recv().map_err(io::Error::other)??;
    Ok(Transfers { jobs, budget: Arc::new(Semaphore::new(BUDGET)), station })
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
        let open = match link.take().filter(|link| !link.is_closed()) {
            Some(open) => open,
            None => self.call(to).await?,
        };
        link.insert(open).send(&payload).await?;
        self.bytes_sent.fetch_add(payload.len() as u64, Relaxed);
        Ok(())
    }

    async fn call(&self, to: MemberId) -> io::Result<Link> {
        let address = lock(&self.shared.addresses).get(&to).copied();
        let unknown = || io::Error::new(io::ErrorKind::NotFound, "no such member is in reach");
        let address = address.ok_or_else(unknown)?;
        let stream = Link::connect(self.ip, address).await.inspect_err(|error| {
            if lock(&self.shared.status).members.iter().any(|member| member.id == to) {
                self.shared.warnings.raise(Problem::BlockedPort, Some(address), || {
                    format!(
                        "cannot connect to {address} over TCP: {error}. If it is running, check \
                         that its firewall allows that port for TCP as well as UDP."
                    )
                });
            }
        })?;
        Link::call(stream, &self.keys[0], self.shared.me, to).await
    }

    async fn listen(self: Arc<Self>, listener: TcpListener) {
        let mut handshakes = VecDeque::<JoinHandle<()>>::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of file descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            handshakes.retain(|handshake| !handshake.is_finished());
            if handshakes.len() == MAX_HANDSHAKES {
                handshakes.pop_front().inspect(|oldest| oldest.abort());
            }
            let station = self.clone();
            handshakes.push_back(tokio::spawn(async move {
                // A recorded handshake can be played again, but no record after it can.
                let prove = async {
                    let (mut link, caller) =
                        Link::answer(stream, &station.keys, station.shared.me).await?;
                    Ok((link.next_length(PATIENCE).await?, link, caller))
                };
                if let Ok((length, link, caller)) = within(PATIENCE, prove).await {
                    tokio::spawn(station.serve_link(link, caller, length));
                }
            }));
        }
    }

    async fn serve_link(
        self: Arc<Self>,
        mut link: Link,
        caller: MemberId,
        mut length: usize,
    ) -> io::Result<()> {
        let _link = self.inbound_links.try_acquire().map_err(io::Error::other)?;
        loop {
            let budget = self.inbound_budget.acquire_many(length as u32).await;
            let payload = link.receive(length).await?;
            self.bytes_received.fetch_add(length as u64, Relaxed);
            self.shared.events.push_transfer(caller, payload).await;
            drop(budget);
            link.acknowledge().await?;
            length = link.next_length(2 * IDLE).await?;
        }
    }

    /// Keeps the driver's list of configured peers fresh.
    async fn look_up(self: Arc<Self>, peers: Vec<String>) {
        let mut peers: Vec<_> =
            peers.iter().filter_map(|it| address::split_peer(it).ok()).collect();
        // Plain addresses first, so that they never wait for a name server.
        peers.sort_by_key(|(host, _)| host.parse::<IpAddr>().is_err());
        let mut found = vec![Vec::<SocketAddr>::new(); peers.len()];
        for round in (0u64..).take_while(|_| !peers.is_empty()) {
            for (index, (host, port)) in peers.iter().enumerate() {
                if !found[index].is_empty() && !round.is_multiple_of(12) {
                    continue;
                }
                match self.resolve(host, *port).await {
                    Ok(addresses) => found[index] = addresses,
                    Err(error) => {
                        self.shared.warnings.raise(Problem::PeerUnreachable, None, || {
                            format!("cannot look up peer {host}: {error}. It will be tried again.")
                        })
                    }
                }
                *lock(&self.shared.resolved) = Some(found.concat());
                _ = self.shared.waker.wake();
            }
            tokio::time::sleep(LOOK_UP_EVERY).await;
        }
    }

    async fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let all = tokio::net::lookup_host((host, port)).await?;
        let usable: Vec<_> = all.filter(|address| address.is_ipv4() == self.ip.is_ipv4()).collect();
        if usable.is_empty() {
            return Err(io::Error::other(format!(
                "it has no address of the same family as {}",
                self.ip
            )));
        }
        Ok(usable)
    }
}
