//! The one connection that changes a database. Each write is on the disk when it returns, and the
//! write-ahead log stays within a bound however long others read.

use super::batch::{self, Written};
use super::database::Database;
use super::erasure::{self, Erasure};
use super::file::{self, DAMAGED_FILE, DATABASE, LOG_FILE, PAGE_BYTES};
use super::rebuild::{Rebuild, Rebuilt};
use super::tables::Tables;
use super::{disk, losses};
use anyhow::{Result, ensure};
use hub::Batch;
use protocol::board::BoardId;
use rusqlite::{Connection, TransactionBehavior};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// SQLite starts the log afresh at this size, unless a reader is in the way.
const USUAL_LOG_BYTES: u64 = 8 << 20;
/// Past this, the writer now and then pauses for short reads to end.
const LONG_LOG_BYTES: u64 = 32 << 20;
/// Past this, long reads are cut short. It leaves room for a large batch under 128 MB.
const LONGEST_LOG_BYTES: u64 = 80 << 20;
const SHORT_PAUSE: Duration = Duration::from_millis(50);
const LONG_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// How much one turn of erasing deletes. On a tight disk it is less.
const SLICE_BYTES: u64 = 256 << 10;
/// A deleted row can change a whole page of an index, and each page goes through the log.
const LOG_BYTES_PER_DELETED_BYTE: u64 = 64;
/// Anyone can purge, and each wipe costs a checkpoint.
const WIPE_INTERVAL: Duration = Duration::from_millis(200);
/// So long a wipe waits for an export, before it cuts that short.
const WIPE_PATIENCE: Duration = Duration::from_secs(60);

pub struct Writer {
    connection: Connection,
    database: Arc<Database>,
    folder: PathBuf,
    max_bytes: Option<u64>,
    /// When to pause for readers next, if the log is long.
    next_pause: Instant,
    next_wipe: Instant,
    /// Since when readers have kept a wipe from happening.
    wipe_blocked: Option<Instant>,
    /// Boards take turns at being erased.
    last_erased: BoardId,
}

pub enum Erasing {
    Finished,
    /// There is more to do, after this long.
    Resume(Duration),
}

fn connect(folder: &Path, max_bytes: Option<u64>) -> Result<Connection> {
    let connection = file::connect_to_write(&folder.join(DATABASE))?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "journal_size_limit", 2 * USUAL_LOG_BYTES)?;
    if let Some(bytes) = max_bytes {
        let pages = (bytes / PAGE_BYTES as u64).clamp(1, u32::MAX.into());
        connection.pragma_update(None, "max_page_count", pages)?;
    }
    Ok(connection)
}

impl Writer {
    pub(super) fn open(
        folder: &Path,
        database: Arc<Database>,
        max_bytes: Option<u64>,
    ) -> Result<Self> {
        Ok(Self {
            connection: connect(folder, max_bytes)?,
            database,
            folder: folder.to_owned(),
            max_bytes,
            next_pause: Instant::now(),
            next_wipe: Instant::now(),
            wipe_blocked: None,
            last_erased: BoardId::default(),
        })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<Written> {
        self.transaction(|tables| batch::write(tables, batch))
    }

    fn transaction<T>(&mut self, write: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        // A log that took all the room could never be moved into the database.
        let log_bytes = USUAL_LOG_BYTES.min(self.free_bytes() / 4);
        let attempt = |connection: &mut Connection| {
            connection.pragma_update(
                None,
                "wal_autocheckpoint",
                log_bytes / PAGE_BYTES as u64 + 1,
            )?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = write(Tables::new(&transaction))?;
            anyhow::Ok(transaction.commit().map(|()| result)?)
        };
        let result = attempt(&mut self.connection);
        self.database.note_commit();
        result.inspect_err(|error| {
            self.database.inspect(error);
            // If the disk is full, the log's file may be all the room there is.
            let _ = file::empty_log(&self.connection, SHORT_PAUSE);
        })
    }

    fn free_bytes(&self) -> u64 {
        disk::free_bytes(&self.folder).unwrap_or(u64::MAX)
    }

    /// Empties the log if readers have made it long. Call it after each write.
    pub fn trim_log(&mut self) {
        let length = disk::length(&self.folder.join(LOG_FILE));
        let is_tight = length > self.free_bytes();
        if length < LONG_LOG_BYTES && !is_tight || Instant::now() < self.next_pause {
            return;
        }
        // A log that can't be emptied is still a sound one, so a failure here only means "later".
        let rest = if length < LONGEST_LOG_BYTES && !is_tight {
            if self.empty_log(SHORT_PAUSE).unwrap_or(false) {
                Duration::ZERO
            } else {
                5 * SHORT_PAUSE
            }
        } else {
            // Saving waits for a reader that a busy machine has held up, or for a backup's slice. But
            // another program's reader can't be cut short, and must not stop all saving.
            let started = Instant::now();
            let mut tries = std::iter::repeat_with(|| self.empty_log_by_force().ok());
            let ended =
                tries.find(|emptied| *emptied != Some(false) || started.elapsed() > LONGEST_PAUSE);
            match ended.flatten() {
                Some(true) => Duration::ZERO,
                Some(false) if self.database.is_being_read() => Duration::ZERO,
                Some(false) | None => 6 * LONGEST_PAUSE,
            }
        };
        self.next_pause = Instant::now() + rest;
    }

    fn empty_log(&self, patience: Duration) -> Result<bool> {
        file::empty_log(&self.connection, patience)
            .inspect_err(|error| self.database.inspect(error))
    }

    fn empty_log_by_force(&self) -> Result<bool> {
        self.database.with_readers_giving_way(|| self.empty_log(LONG_PAUSE))
    }

    /// Takes one short turn at what purges have left to do. `forget` removes whatever is kept of a
    /// board outside the database.
    pub fn erase(&mut self, forget: impl Fn(BoardId) -> Result<()>) -> Result<Erasing> {
        let started = Instant::now();
        let pending = erasure::pending(Tables::new(&self.connection));
        let (wipes, deletions): (Vec<_>, Vec<_>) = pending
            .inspect_err(|error| self.database.inspect(error))?
            .into_iter()
            .partition(|&(_, next)| next == Erasure::Wipe);
        let in_turn = deletions.iter().find(|(board, _)| *board > self.last_erased);
        if !wipes.is_empty() && started >= self.next_wipe {
            let wiped = self.wipe(&Vec::from_iter(wipes.iter().map(|wipe| wipe.0)), forget);
            self.next_wipe = Instant::now() + WIPE_INTERVAL;
            wiped?;
        } else if let Some(&(board, erasure)) = in_turn.or(deletions.first()) {
            self.last_erased = board;
            let budget = SLICE_BYTES.min(self.free_bytes() / LOG_BYTES_PER_DELETED_BYTE).max(1);
            self.transaction(|tables| erasure.advance(tables, board, budget as usize))?;
            self.trim_log();
        } else if wipes.is_empty() {
            return Ok(Erasing::Finished);
        } else {
            return Ok(Erasing::Resume(self.next_wipe - started));
        }
        // It rests for as long as it worked, which leaves the disk to other boards' saves.
        Ok(Erasing::Resume(started.elapsed()))
    }

    fn wipe(&mut self, boards: &[BoardId], forget: impl Fn(BoardId) -> Result<()>) -> Result<()> {
        let is_overdue =
            self.wipe_blocked.get_or_insert_with(Instant::now).elapsed() > WIPE_PATIENCE;
        if !self.empty_log(SHORT_PAUSE)? {
            if !is_overdue {
                return Ok(());
            }
            self.wipe_blocked = None;
            ensure!(self.empty_log_by_force()?, "another program is reading the database");
        }
        self.wipe_blocked = None;
        // Cached pages still have their stale copies, and would put them back in the log.
        self.connection.execute_batch("PRAGMA shrink_memory")?;
        boards.iter().copied().try_for_each(forget)?;
        self.remove_damaged_file()?;
        self.transaction(|tables| {
            boards.iter().try_for_each(|&id| Erasure::Wipe.finish(tables, id))
        })
    }

    pub fn remove_damaged_file(&self) -> Result<()> {
        Ok(disk::remove_if_there(&self.folder.join(DAMAGED_FILE))?)
    }

    /// Stops reporting what is lost. It is still fetched if a keeper that has it appears.
    pub fn accept_losses(&mut self) -> Result<()> {
        self.transaction(|tables| losses::forget(tables, |_| true)).map(drop)
    }

    /// Makes a new database of the rows that verify. Nothing may be written until it is installed.
    pub fn rebuild(&self) -> Result<Rebuilt> {
        ensure!(self.empty_log_by_force()?, "something is still reading the database");
        Rebuild::salvage(&self.folder)
    }

    /// Puts a rebuilt database in use, unless readers are in the way just now.
    pub fn install(&mut self, rebuilt: &Rebuilt) -> Result<bool> {
        let database = self.database.clone();
        let install = || {
            self.connection = Connection::open_in_memory()?;
            let installed = rebuilt.install();
            database.note_commit();
            self.connection = connect(&self.folder, self.max_bytes)?;
            installed.map(|()| database.forget_damage())
        };
        let done = database.with_readers_giving_way(|| database.while_closed(SHORT_PAUSE, install));
        Ok(done.transpose()?.is_some())
    }

    /// Leaves everything in the one file, and marks it as having no log.
    pub fn close(self) -> Result<()> {
        ensure!(self.empty_log_by_force()?, "another program is reading the database");
        // Even if a reader prevents this, the log is empty.
        self.database.with_readers_giving_way(|| {
            let unmark = || self.connection.pragma_update(None, "journal_mode", "DELETE");
            self.connection
                .busy_timeout(SHORT_PAUSE)
                .map(|()| self.database.while_closed(LONG_PAUSE, unmark))
        })?;
        Ok(())
    }
}
