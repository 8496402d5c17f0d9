//! Drives the hub: gives it the time, writes its batches to the disk and its frames to the sockets.
//!
//! All of that but the disk runs on one thread, so the lock here is never contended for long. Work
//! that could take a while belongs in [`Relay::read`].

use crate::cluster::Cluster;
use crate::outlet::Sockets;
use crate::random;
use crate::scrubbing::Scrubber;
use crate::storage::{DataFolder, Reader, Writer};
use crate::tiles::Tiles;
use anyhow::Result;
use protocol::board::{BoardId, Millis};
use protocol::session::Refusal;
use protocol::session::hub::{self, Batch, Limits, Origin, TICK_MS, Ticket};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::{Notify, Semaphore, oneshot, watch};

pub type Hub = hub::Hub<Reader>;

/// How many sockets are written before the relay looks for new input, which the rest then carry.
const SLICE: usize = 96;
/// A round of writes to many sockets isn't repeated at once: fewer, fuller writes cost less.
const ROUND_TIME_PER_SOCKET: Duration = Duration::from_micros(25);
const LONGEST_ROUND_PAUSE: Duration = Duration::from_millis(12);
/// A commit costs about as much for one edit as for twenty, so a busy relay lets them gather.
const COMMIT_INTERVAL: Duration = Duration::from_millis(25);
const WRITE_RETRY: Duration = Duration::from_millis(500);
const SAVE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_READERS: usize = 8;

pub struct Core {
    pub hub: Hub,
    pub sockets: Sockets,
    waiting: HashMap<Ticket, oneshot::Sender<()>>,
    writer_is_resting: bool,
}

pub struct Relay {
    pub name: String,
    pub folder: DataFolder,
    pub tiles: Arc<Tiles>,
    core: Mutex<Core>,
    /// The hub may have something for the sockets.
    stirred: Notify,
    /// The hub may have something for the backbone.
    pub swept: Notify,
    /// It holds one at most, since the hub waits for each batch to be durable.
    batches: mpsc::Sender<Arc<Batch>>,
    durable: watch::Sender<u64>,
    idle_readers: Mutex<Vec<Reader>>,
    reader_permits: Arc<Semaphore>,
    cluster: OnceLock<Weak<Cluster>>,
}

pub fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Millis)
}

impl Relay {
    pub fn start(name: String, folder: DataFolder, limits: Limits) -> Result<Arc<Self>> {
        let writer = folder.exists().then(|| folder.writer()).transpose()?;
        let mut hub = Hub::new(folder.reader()?, Origin(random::number()), limits, now())?;
        if writer.is_none() {
            hub.become_edge();
        }
        let (batches, to_write) = mpsc::channel();
        let relay = Arc::new(Self {
            name,
            tiles: Tiles::new(folder.path()),
            folder,
            core: Mutex::new(Core {
                hub,
                sockets: Sockets::default(),
                waiting: HashMap::new(),
                writer_is_resting: false,
            }),
            stirred: Notify::new(),
            swept: Notify::new(),
            batches,
            durable: watch::Sender::new(0),
            idle_readers: Mutex::default(),
            reader_permits: Arc::new(Semaphore::new(MAX_READERS)),
            cluster: OnceLock::new(),
        });
        if let Some(writer) = writer {
            let weak = Arc::downgrade(&relay);
            let thread = std::thread::Builder::new().name("writer".into());
            thread.spawn(move || write_batches(writer, &to_write, &weak))?;
        }
        tokio::spawn(tokio::task::unconstrained(relay.clone().sweep()));
        tokio::spawn(relay.clone().tick());
        Ok(relay)
    }

    pub fn is_edge(&self) -> bool {
        !self.folder.exists()
    }

    /// For a caller that leaves the hub nothing new to do. Others use [`Self::with`].
    pub fn lock(&self) -> MutexGuard<'_, Core> {
        self.core.lock().expect("a panic ends the process")
    }

    /// Does something with the hub, and then sees to whatever came of it.
    pub fn with<T>(&self, act: impl FnOnce(&mut Hub) -> T) -> T {
        self.with_core(|core| act(&mut core.hub))
    }

    pub fn with_core<T>(&self, act: impl FnOnce(&mut Core) -> T) -> T {
        let mut core = self.lock();
        core.hub.set_time(now());
        let result = act(&mut core);
        if !core.writer_is_resting
            && let Some(batch) = core.hub.poll_batch()
        {
            self.batches.send(batch).expect("the writer lives as long as the relay");
        }
        while let Some(ticket) = core.hub.poll_saved() {
            core.waiting.remove(&ticket).map(|waiter| waiter.send(()));
        }
        self.stirred.notify_one();
        result
    }

    /// Has the hub write something, and waits until it is saved.
    pub async fn save(
        &self,
        write: impl FnOnce(&mut Hub) -> Result<Ticket, Refusal>,
    ) -> Result<(), Refusal> {
        let (waiter, saved) = oneshot::channel();
        self.with_core(|core| {
            if let Some(trouble) = core.hub.trouble() {
                return Err(Refusal::later(trouble));
            }
            write(&mut core.hub).map(|ticket| drop(core.waiting.insert(ticket, waiter)))
        })?;
        match tokio::time::timeout(SAVE_TIMEOUT, saved).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(self.not_saved()),
        }
    }

    /// Waits until readers see every edit that the hub has taken so far.
    pub async fn flushed(&self) -> Result<(), Refusal> {
        let (latest, mut durable) = (self.lock().hub.latest_batch(), self.durable.subscribe());
        let flushed = durable.wait_for(|&durable| durable >= latest);
        let in_time = tokio::time::timeout(SAVE_TIMEOUT, flushed).await.is_ok();
        if in_time { Ok(()) } else { Err(self.not_saved()) }
    }

    /// Lets [`Self::erased`] ask the other keepers.
    #[allow(dead_code)]
    pub fn set_cluster(&self, cluster: &Arc<Cluster>) {
        let _ = self.cluster.set(Arc::downgrade(cluster));
    }

    /// Waits until what was purged from a board is in no file.
    pub async fn erased(self: &Arc<Self>, _board: BoardId) -> Result<()> {
        self.flushed().await?;
        for _ in 0..2400 {
            if !self.read(|reader| Ok(reader.has_residue()?)).await? {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        anyhow::bail!("it can't be read any more, but its bytes are still on the disk")
    }

    fn not_saved(&self) -> Refusal {
        Refusal::later(self.lock().hub.trouble().unwrap_or("The relay is slow to save."))
    }

    /// Reads the disk on another thread.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (relay, permit) = (self.clone(), self.reader_permits.clone().acquire_owned().await?);
        let task = tokio::task::spawn_blocking(move || {
            let idle = || relay.idle_readers.lock().expect("a panic ends the process");
            let reader = idle().pop().map_or_else(|| relay.folder.reader(), Ok)?;
            let result = read(&reader);
            idle().push(reader);
            drop(permit);
            result
        });
        task.await?
    }

    /// A quiet relay sends at once. A loaded one goes round its sockets, and each write carries
    /// everything that has gathered for that socket by then.
    async fn sweep(self: Arc<Self>) {
        let mut next_round = Vec::new();
        loop {
            if next_round.is_empty() {
                self.stirred.notified().await;
            }
            let started = Instant::now();
            next_round.extend(self.lock().hub.sweep());
            self.swept.notify_one();
            let round = std::mem::take(&mut next_round);
            for (index, slice) in round.chunks(SLICE).enumerate() {
                if index > 0 {
                    tokio::task::yield_now().await;
                    next_round.extend(self.lock().hub.sweep());
                    self.swept.notify_one();
                }
                let Core { hub, sockets, .. } = &mut *self.lock();
                sockets.write(hub, slice);
            }
            let shortest = (ROUND_TIME_PER_SOCKET * round.len() as u32).min(LONGEST_ROUND_PAUSE);
            // The timer's grain is a millisecond.
            if shortest > started.elapsed() + Duration::from_millis(1) {
                tokio::time::sleep_until((started + shortest).into()).await;
            } else {
                tokio::task::yield_now().await;
            }
        }
    }

    async fn tick(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_millis(TICK_MS)).await;
            self.with(Hub::tick);
        }
    }
}

fn write_batches(mut writer: Writer, batches: &mpsc::Receiver<Arc<Batch>>, relay: &Weak<Relay>) {
    let mut scrubber = Scrubber::new();
    loop {
        scrubber.run_if_due(&mut writer, |board| match relay.upgrade() {
            Some(relay) => Ok(relay.tiles.forget(board)?),
            None => anyhow::bail!("the relay is stopping"),
        });
        let batch = match batches.recv_timeout(scrubber.patience()) {
            Ok(batch) => batch,
            Err(mpsc::RecvTimeoutError::Timeout) => continue,
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
        };
        let (started, mut failing) = (Instant::now(), false);
        while let Err(error) =
            writer.write(&batch).map(|purged| purged.then(|| scrubber.note_purge()))
        {
            let Some(relay) = relay.upgrade() else { return };
            if !std::mem::replace(&mut failing, true) {
                tracing::error!("cannot save, and will keep trying: {error}");
            }
            relay.with(|hub| hub.handle_write_failure(&error.to_string()));
            std::thread::sleep(WRITE_RETRY);
        }
        if failing {
            tracing::info!("saving works again");
        }
        let Some(relay) = relay.upgrade() else { return };
        relay.with_core(|core| {
            core.hub.handle_durable(batch.number);
            core.writer_is_resting = true;
        });
        relay.durable.send_replace(batch.number);
        relay.tiles.handle_saved(&batch);
        std::thread::sleep(COMMIT_INTERVAL.saturating_sub(started.elapsed()));
        relay.with_core(|core| core.writer_is_resting = false);
    }
}
