//! The thread that changes the database. It writes the hub's batches, and between them erases what
//! was purged. When damage is found it writes nothing more until it has rebuilt the database.

use crate::relay::{Job, Relay};
use crate::repairing::Repairer;
use crate::storage::{Database, Erasing, Writer};
use anyhow::Result;
use hub::{Batch, BatchNumber};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// A commit costs about as much for one edit as for twenty, so a busy relay lets them gather.
const COMMIT_INTERVAL: Duration = Duration::from_millis(25);
const RETRY: Duration = Duration::from_millis(500);
/// A rebuild that fails, or that damage follows at once, is repeated only after this many times as long.
const MEND_REST_FACTOR: u32 = 10;
/// How many times to wait for readers to let go of a damaged database.
const INSTALL_ATTEMPTS: u32 = 600;

pub struct Saver {
    relay: Arc<Relay>,
    repairer: Arc<Repairer>,
    database: Arc<Database>,
    writer: Writer,
    /// With when to try it.
    batch: Option<(Arc<Batch>, Instant)>,
    is_failing: bool,
    /// Batches up to this one were meant for a database that has been replaced.
    obsolete_batch: BatchNumber,
    erase_at: Option<Instant>,
    mend_at: Instant,
}

impl Saver {
    pub fn new(relay: Arc<Relay>, repairer: Arc<Repairer>, writer: Writer) -> Self {
        let (database, now) = (relay.folder.database.clone(), Instant::now());
        let mut saver = Self {
            relay,
            repairer,
            database,
            writer,
            batch: None,
            is_failing: false,
            obsolete_batch: BatchNumber(0),
            // The last run of the relay may have left some.
            erase_at: Some(now),
            mend_at: now,
        };
        saver.review_losses();
        saver.log_losses();
        saver
    }

    pub fn run(mut self, jobs: &mpsc::Receiver<Job>) {
        loop {
            let due = match self.database.damage() {
                Some(_) => Some(self.mend_at),
                None => self.batch.iter().map(|(_, at)| *at).chain(self.erase_at).min(),
            };
            let patience =
                due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match jobs.recv_timeout(patience) {
                Ok(Job::Write(batch)) if batch.number > self.obsolete_batch => {
                    self.batch = Some((batch, Instant::now()));
                }
                Ok(Job::Write(_) | Job::Mend) | Err(mpsc::RecvTimeoutError::Timeout) => {}
                Ok(Job::AcceptLosses(reply)) => drop(reply.send(self.accept_losses())),
                Ok(Job::Close(reply)) => return drop(reply.send(self.writer.close())),
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
            }
            self.do_what_is_due();
        }
    }

    fn do_what_is_due(&mut self) {
        if let Some(cause) = self.database.damage() {
            if Instant::now() >= self.mend_at {
                self.mend(&cause);
            }
        } else if let Some((batch, _)) = self.batch.take_if(|(_, at)| *at <= Instant::now()) {
            self.write(batch);
        } else {
            self.erase_if_due();
        }
    }

    fn write(&mut self, batch: Arc<Batch>) {
        let started = Instant::now();
        let written = match self.writer.write(&batch) {
            Ok(written) => written,
            Err(error) => {
                self.batch = Some((batch, Instant::now() + RETRY));
                if self.database.damage().is_none() {
                    if !std::mem::replace(&mut self.is_failing, true) {
                        tracing::error!("cannot save, and will keep trying: {error}");
                    }
                    self.relay.with(|hub| hub.handle_write_failure(&error.to_string()));
                }
                return;
            }
        };
        if std::mem::take(&mut self.is_failing) {
            tracing::info!("saving works again");
        }
        self.relay.tiles.handle_saved(&batch);
        self.repairer.handle_saved(&batch);
        if written.has_refetched {
            self.review_losses();
        }
        self.relay.handle_durable(batch.number);
        self.writer.trim_log();
        if written.has_purged {
            self.erase_at.get_or_insert(started);
            self.review_losses();
        }
        self.erase_if_due();
        std::thread::sleep(COMMIT_INTERVAL.saturating_sub(started.elapsed()));
        self.relay.handle_writer_ready();
    }

    fn erase_if_due(&mut self) {
        if self.erase_at.take_if(|at| *at <= Instant::now()).is_none() {
            return;
        }
        let erased = self.writer.erase(|board| {
            crate::pdf::forget(board);
            crate::glimpse::forget(board);
            Ok(self.relay.tiles.forget(board)?)
        });
        let trouble = erased.as_ref().err().map(|error| format!("{error:#}"));
        let earlier = std::mem::replace(&mut self.relay.health().erasure_trouble, trouble.clone());
        if let (None, Some(cause)) = (earlier, trouble) {
            tracing::warn!("purged content is still on the disk, until a later try: {cause}");
        }
        self.erase_at = match erased {
            Ok(Erasing::Finished) => None,
            Ok(Erasing::Resume(pause)) => Some(Instant::now() + pause),
            Err(_) => Some(Instant::now() + RETRY),
        };
    }

    fn mend(&mut self, cause: &str) {
        let (started, is_first_try) = (Instant::now(), self.relay.health().mend_trouble.is_none());
        if is_first_try {
            tracing::error!(
                "the database is damaged, and will be rebuilt from what is sound: {cause}"
            );
        }
        self.relay.handle_damage();
        let trouble = self.rebuild().err().map(|error| format!("{error:#}"));
        match &trouble {
            Some(why) if is_first_try => {
                tracing::error!("cannot mend it, and will keep trying: {why}")
            }
            Some(_) => {}
            None => {
                tracing::info!("the database has been rebuilt");
                self.log_losses();
            }
        }
        self.relay.health().mend_trouble = trouble;
        self.relay.handle_damage();
        self.mend_at = Instant::now() + RETRY.max(started.elapsed() * MEND_REST_FACTOR);
    }

    fn rebuild(&mut self) -> Result<()> {
        let rebuilt = self.writer.rebuild()?;
        for _ in 0..INSTALL_ATTEMPTS {
            if let Some(latest_batch) = self.relay.reopen(|| self.writer.install(&rebuilt))? {
                (self.batch, self.is_failing, self.obsolete_batch) = (None, false, latest_batch);
                self.erase_at = Some(Instant::now());
                return Ok(());
            }
            std::thread::sleep(COMMIT_INTERVAL * 2);
        }
        anyhow::bail!("something is still reading the database")
    }

    fn accept_losses(&mut self) -> Result<()> {
        anyhow::ensure!(self.database.damage().is_none(), "the database has yet to be mended");
        self.writer.accept_losses()?;
        self.review_losses();
        Ok(())
    }

    fn review_losses(&mut self) {
        let Ok(losses) = self.database.reader().losses() else { return };
        if losses.is_empty()
            && let Err(error) = self.writer.remove_damaged_file()
        {
            tracing::warn!("cannot remove the damaged database: {error}");
        }
        let is_whole = losses.is_empty();
        if !std::mem::replace(&mut self.relay.health().losses, losses).is_empty() && is_whole {
            tracing::info!("nothing is listed as lost any more");
        }
    }

    fn log_losses(&self) {
        for loss in self.relay.health().losses.clone() {
            tracing::error!("lost to damage, unless another keeper has it: {loss}");
        }
    }
}
