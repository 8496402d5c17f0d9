//! Drives the hub: gives it the time, writes its batches to the disk and its frames to the sockets.
//!
//! All of that but the disk runs on one thread, so the lock here is never contended for long. Work
//! that could take a while belongs in [`Relay::read`].

use crate::clock::now;
use crate::outlet::Sockets;
use crate::random;
use crate::storage::{DataFolder, Loss, Reader};
use crate::tiles::Tiles;
use anyhow::{Context, Result};
use bytesize::ByteSize;
use hub::{Batch, BatchNumber, Limits, Origin, TICK_MS, Ticket};
use protocol::session::{Cause, Refusal};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::{Duration, Instant};
use tokio::sync::{Notify, Semaphore, oneshot, watch};

pub type Hub = hub::Hub<Reader>;

/// How many sockets are written before the relay looks for new input, which the rest then carry.
const SLICE: usize = 96;
/// A round of writes to many sockets isn't repeated at once: fewer, fuller writes cost less.
const ROUND_TIME_PER_SOCKET: Duration = Duration::from_micros(25);
const LONGEST_ROUND_PAUSE: Duration = Duration::from_millis(12);
const SAVE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_READERS: usize = 8;

pub struct Core {
    pub hub: Hub,
    pub sockets: Sockets,
    /// The requests that wait for their writes to be saved.
    waiting: HashMap<Ticket, oneshot::Sender<()>>,
    /// It pauses between commits, and the next batch grows meanwhile.
    writer_is_resting: bool,
}

/// What the writer is asked to do.
pub enum Job {
    Write(Arc<Batch>),
    /// Damage has been found.
    Mend,
    AcceptLosses(oneshot::Sender<Result<()>>),
    Close(oneshot::Sender<Result<()>>),
}

/// What the writer has to report of the disk.
#[derive(Clone, Default)]
pub struct Health {
    /// How many times the database was rebuilt since the relay started.
    pub mends: u64,
    /// Why a damaged database can't be rebuilt.
    pub mend_trouble: Option<String>,
    /// Why purged content can't be erased.
    pub erasure_trouble: Option<String>,
    pub losses: Vec<Loss>,
}

pub struct Relay {
    pub name: String,
    pub folder: DataFolder,
    pub tiles: Arc<Tiles>,
    core: Mutex<Core>,
    /// The hub may have something for the sockets.
    needs_sweep: Notify,
    /// The hub may have something for the backbone.
    pub swept: Notify,
    /// It holds one batch at most, since the hub waits for each to be durable.
    jobs: mpsc::Sender<Job>,
    /// The latest batch that is on the disk.
    durable: watch::Sender<BatchNumber>,
    health: Mutex<Health>,
    reader_permits: Arc<Semaphore>,
}

impl Relay {
    /// Gives the relay, and the jobs for its writer. Nothing runs until `start` has spawned it.
    pub fn new(
        name: String,
        folder: DataFolder,
        limits: Limits,
    ) -> Result<(Self, mpsc::Receiver<Job>)> {
        let start = if folder.exists() { Hub::keeper } else { Hub::edge };
        let hub = start(folder.reader()?, Origin(random::number()), limits, now())?;
        let (jobs, for_the_writer) = mpsc::channel();
        let core = Core {
            hub,
            sockets: Sockets::default(),
            waiting: HashMap::new(),
            writer_is_resting: false,
        };
        let relay = Self {
            name,
            tiles: Tiles::new(&folder),
            folder,
            core: Mutex::new(core),
            needs_sweep: Notify::new(),
            swept: Notify::new(),
            jobs,
            durable: watch::Sender::default(),
            health: Mutex::default(),
            reader_permits: Arc::new(Semaphore::new(MAX_READERS)),
        };
        Ok((relay, for_the_writer))
    }

    pub fn is_edge(&self) -> bool {
        !self.folder.exists()
    }

    /// Why it can't save just now.
    pub fn trouble(&self) -> Option<Cause> {
        self.lock().hub.boards().trouble().cloned()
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
            // Once the database is closed, nothing more is saved or said to be.
            let _ = self.jobs.send(Job::Write(batch));
        }
        while let Some(ticket) = core.hub.poll_saved() {
            core.waiting.remove(&ticket).map(|waiter| waiter.send(()));
        }
        self.needs_sweep.notify_one();
        result
    }

    /// Has the hub write something, and waits until it is saved.
    pub async fn save(
        &self,
        write: impl FnOnce(&mut Hub) -> Result<Ticket, Refusal>,
    ) -> Result<(), Refusal> {
        let (waiter, saved) = oneshot::channel();
        self.with_core(|core| {
            if let Some(trouble) = core.hub.boards().trouble() {
                return Err(Refusal::later(trouble.clone()));
            }
            write(&mut core.hub).map(|ticket| drop(core.waiting.insert(ticket, waiter)))
        })?;
        match tokio::time::timeout(SAVE_TIMEOUT, saved).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(self.not_saved()),
        }
    }

    /// As [`Self::save`], for what takes access away, which a full disk must not prevent. It holds at
    /// once, and is saved when there is room. Gives the reason if that is not yet.
    pub async fn enforce(
        &self,
        write: impl FnOnce(&mut Hub) -> Result<Ticket, Refusal>,
    ) -> Result<Option<String>, Refusal> {
        match self.trouble() {
            Some(cause) => self.with(write).map(|_| Some(cause.to_string())),
            None => self.save(write).await.map(|()| None),
        }
    }

    /// Waits until readers see every edit that the hub has taken so far.
    pub async fn flushed(&self) -> Result<(), Refusal> {
        let (latest, mut durable) =
            (self.lock().hub.boards().latest_batch(), self.durable.subscribe());
        let flushed = durable.wait_for(|&durable| durable >= latest);
        let in_time = tokio::time::timeout(SAVE_TIMEOUT, flushed).await.is_ok();
        if in_time { Ok(()) } else { Err(self.not_saved()) }
    }

    /// Refuses work that needs more of the disk than is free.
    pub async fn check_room(self: &Arc<Self>, needed: u64) -> Result<()> {
        let relay = self.clone();
        let room = self.read(move |_| relay.folder.room()).await?;
        if room < needed {
            let [needed, room] = [needed, room].map(|bytes| ByteSize(bytes).to_string());
            return Err(Refusal::denied(Cause::DiskTooFull { needed, room }).into());
        }
        Ok(())
    }

    pub fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().expect("a panic ends the process")
    }

    /// Stops reporting what damage has destroyed.
    pub async fn accept_losses(&self) -> Result<()> {
        self.job(Job::AcceptLosses).await
    }

    /// Leaves everything that is saved in the one database file. Nothing is saved afterwards.
    pub async fn close(&self) -> Result<()> {
        if self.is_edge() { Ok(()) } else { self.job(Job::Close).await }
    }

    async fn job(&self, job: fn(oneshot::Sender<Result<()>>) -> Job) -> Result<()> {
        let (reply, replied) = oneshot::channel();
        let _ = self.jobs.send(job(reply));
        let replied = tokio::time::timeout(SAVE_TIMEOUT, replied).await;
        replied.context("the disk is busy")?.context("the database is closed")?
    }

    /// The writer has saved a batch, and rests until [`Self::handle_writer_ready`].
    pub fn handle_durable(&self, batch: BatchNumber) {
        self.with_core(|core| {
            core.hub.handle_durable(batch);
            core.writer_is_resting = true;
        });
        self.durable.send_replace(batch);
    }

    pub fn handle_writer_ready(&self) {
        self.with_core(|core| core.writer_is_resting = false);
    }

    /// A read can't tell the hub of damage itself, since it may be the hub that is reading.
    pub async fn watch_for_damage(self: Arc<Self>) {
        let mut damage = self.folder.database.watch_damage();
        loop {
            if damage.borrow_and_update().is_some() {
                self.handle_damage();
                let _ = self.jobs.send(Job::Mend);
            }
            if damage.changed().await.is_err() {
                return;
            }
        }
    }

    /// Tells the hub if the database is damaged just now.
    pub fn handle_damage(&self) {
        let why_not_saving = match &self.health().mend_trouble {
            Some(trouble) => format!("its database is damaged, and {trouble}"),
            None => "it is mending its database".to_owned(),
        };
        self.with(|hub| {
            if let Some(cause) = self.folder.database.damage() {
                hub.handle_damage(&cause);
                hub.handle_write_failure(&why_not_saving);
            }
        });
    }

    /// If `install` puts a rebuilt database in place, this starts the hub afresh on it before
    /// anything else can happen, and gives the number of the last batch that was for the old one.
    pub fn reopen(&self, install: impl FnOnce() -> Result<bool>) -> Result<Option<BatchNumber>> {
        self.with_core(|core| {
            if !install()? {
                return Ok(None);
            }
            let reader = self.folder.reader()?;
            let losses = reader.losses().unwrap_or_default();
            // The hub's state is that of the old database, so it must write nothing to the new.
            let reopened = core.hub.reopen(reader, Origin(random::number()));
            reopened.inspect_err(|error| self.folder.database.report_damage(error.to_string()))?;
            core.waiting.clear();
            let mut health = self.health();
            (health.mends, health.losses) = (health.mends + 1, losses);
            self.durable.send_replace(core.hub.boards().latest_batch());
            Ok(Some(core.hub.boards().latest_batch()))
        })
    }

    fn not_saved(&self) -> Refusal {
        Refusal::later(self.trouble().unwrap_or(Cause::SlowToSave))
    }

    /// Reads the disk on another thread.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (relay, permit) = (self.clone(), self.reader_permits.clone().acquire_owned().await?);
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            read(&relay.folder.reader()?)
        });
        task.await?
    }

    /// A quiet relay sends at once. A loaded one goes round its sockets, and each write carries
    /// everything that has gathered for that socket by then.
    pub async fn sweep(self: Arc<Self>) {
        let mut next_round = Vec::new();
        loop {
            if next_round.is_empty() {
                self.needs_sweep.notified().await;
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

    pub async fn tick(self: Arc<Self>) {
        loop {
            tokio::time::sleep(Duration::from_millis(TICK_MS)).await;
            self.with(Hub::tick);
        }
    }
}
