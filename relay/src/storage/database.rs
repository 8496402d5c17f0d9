//! What the readers and the writer of one database share: a pool of connections, and the news that
//! it is damaged.
//!
//! A connection is lent only for the length of one read. So there are moments when none is in use,
//! and at such a moment the file can be replaced.

use super::Reader;
use super::file::{SCHEMA, connect_to_read};
use super::row::damage_in;
use anyhow::{Context, Result};
use rusqlite::Connection;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::watch;

const MAX_IDLE: usize = 12;
/// A read that is younger than this is never cut short.
const SHORT_READ: Duration = Duration::from_secs(1);

pub struct Database {
    /// `None` for an edge's, which is empty.
    file: Option<PathBuf>,
    pool: Mutex<Pool>,
    returned: Condvar,
    readers_must_give_way: AtomicBool,
    commits: AtomicU64,
    damage: watch::Sender<Option<String>>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    lent: usize,
}

/// A connection that sees the database as it stood at its first read.
pub(super) struct Snapshot {
    database: Arc<Database>,
    /// `None` only while it is being dropped.
    connection: Option<Connection>,
    started: Instant,
}

impl Database {
    pub(super) fn new(file: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            file,
            pool: Mutex::default(),
            returned: Condvar::new(),
            readers_must_give_way: AtomicBool::new(false),
            commits: AtomicU64::new(0),
            damage: watch::Sender::new(None),
        })
    }

    pub fn reader(self: &Arc<Self>) -> Reader {
        Reader::new(self.clone())
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().expect("a panic ends the process")
    }

    fn connect(&self) -> Result<Connection> {
        match &self.file {
            Some(file) => {
                connect_to_read(file).with_context(|| format!("cannot read {}", file.display()))
            }
            None => {
                let connection = Connection::open_in_memory()?;
                connection.execute_batch(SCHEMA)?;
                Ok(connection)
            }
        }
    }

    pub(super) fn snapshot(self: &Arc<Self>) -> Result<Snapshot> {
        let mut pool = self.pool();
        let connection = Some(pool.idle.pop().map_or_else(|| self.connect(), Ok)?);
        pool.lent += 1;
        drop(pool);
        let snapshot = Snapshot { database: self.clone(), connection, started: Instant::now() };
        snapshot.connection().prepare_cached("BEGIN")?.execute([])?;
        Ok(snapshot)
    }

    /// Rises after each change that this process makes.
    pub(super) fn commits(&self) -> u64 {
        self.commits.load(Ordering::Acquire)
    }

    pub(super) fn note_commit(&self) {
        self.commits.fetch_add(1, Ordering::Release);
    }

    pub(super) fn is_being_read(&self) -> bool {
        self.pool().lent > 0
    }

    /// Runs `act` while long reads are made to fail.
    pub(super) fn with_readers_giving_way<T>(&self, act: impl FnOnce() -> T) -> T {
        self.readers_must_give_way.store(true, Ordering::Relaxed);
        let result = act();
        self.readers_must_give_way.store(false, Ordering::Relaxed);
        result
    }

    /// Runs `act` with every reader's connection closed, if all are returned within `patience`.
    pub(super) fn while_closed<T>(&self, patience: Duration, act: impl FnOnce() -> T) -> Option<T> {
        let waited = self.returned.wait_timeout_while(self.pool(), patience, |pool| pool.lent > 0);
        let mut pool = waited.expect("a panic ends the process").0;
        (pool.lent == 0).then(|| {
            pool.idle.clear();
            act()
        })
    }

    /// Why the database is known to be damaged, from when that is found until it is mended.
    pub fn damage(&self) -> Option<String> {
        self.damage.borrow().clone()
    }

    pub fn watch_damage(&self) -> watch::Receiver<Option<String>> {
        self.damage.subscribe()
    }

    /// Notes an error if it means damage. Every failed read and write comes here.
    pub(super) fn inspect(&self, error: &anyhow::Error) {
        if let Some(cause) = damage_in(error) {
            self.report_damage(cause);
        }
    }

    pub fn report_damage(&self, cause: String) {
        self.damage.send_if_modified(|known| {
            let is_news = known.is_none();
            known.get_or_insert(cause);
            is_news
        });
    }

    pub(super) fn forget_damage(&self) {
        self.damage.send_replace(None);
    }
}

impl Snapshot {
    pub fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("it has not been dropped")
    }

    pub fn must_give_way(&self) -> bool {
        self.database.readers_must_give_way.load(Ordering::Relaxed)
            && self.started.elapsed() > SHORT_READ
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let has_ended = |connection: &Connection| {
            connection.prepare_cached("ROLLBACK").and_then(|mut end| end.execute([])).is_ok()
        };
        let connection = self.connection.take().filter(has_ended);
        let mut pool = self.database.pool();
        pool.idle.extend(connection);
        pool.idle.truncate(MAX_IDLE);
        pool.lent -= 1;
        if pool.lent == 0 {
            self.database.returned.notify_all();
        }
    }
}
