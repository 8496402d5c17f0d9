//! A data folder: one SQLite database, with one writer and any number of readers.

mod erasure;
mod indexes;
mod reader;
mod writer;

pub use reader::Reader;
pub use writer::Writer;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const DATABASE: &str = "boards.sqlite";
const LOCK: &str = "lock";
/// "Quad".
const APPLICATION_ID: i32 = 0x5175_6164;
pub const FORMAT_VERSION: i32 = 1;

/// A data folder that this process alone may write.
pub struct DataFolder {
    path: PathBuf,
    /// `None` for an edge, which has no folder.
    lock: Option<File>,
}

impl DataFolder {
    /// Opens a folder, making it if need be. One that is in use, damaged or newer is left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let cannot_use = || format!("cannot use {} as the data folder", path.display());
        builder.recursive(true).create(path).with_context(cannot_use)?;
        let lock = File::options().create(true).append(true).open(path.join(LOCK));
        let lock = lock.with_context(cannot_use)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(
                "another relay is using the data folder {}\n  Stop it, or give this one its own \
                 folder with --data.",
                path.display()
            ),
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_use),
        }
        let database = path.join(DATABASE);
        prepare(&database).with_context(|| format!("cannot open {}", database.display()))?;
        Ok(Self { path: path.to_owned(), lock: Some(lock) })
    }

    /// What an edge has: it reads as empty, and is never written.
    pub fn none() -> Self {
        Self { path: PathBuf::new(), lock: None }
    }

    pub fn exists(&self) -> bool {
        self.lock.is_some()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn reader(&self) -> Result<Reader> {
        if self.exists() { Reader::open(&self.path) } else { Reader::empty() }
    }

    pub fn writer(&self) -> Result<Writer> {
        Ok(Writer::new(connect_to_write(&self.path.join(DATABASE))?))
    }
}

fn connect(database: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection =
        Connection::open_with_flags(database, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(48);
    Ok(connection)
}

fn connect_to_write(database: &Path) -> rusqlite::Result<Connection> {
    let connection =
        connect(database, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
    // Anything less than FULL can lose a commit when the power goes.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16000;
         PRAGMA journal_size_limit = 67108864; PRAGMA wal_autocheckpoint = 4000;",
    )?;
    Ok(connection)
}

fn prepare(database: &Path) -> Result<()> {
    const DAMAGED: &str =
        "the database is damaged, and nothing in it was changed. Restore a backup";
    let mut connection = connect_to_write(database).context(DAMAGED)?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let (application, version) = (pragma("application_id")?, pragma("user_version")?);
    let tables = connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0));
    let is_new = tables.context(DAMAGED).map(|tables: i64| tables == 0)?;
    if !is_new && application != APPLICATION_ID {
        bail!("it is some other program's database");
    }
    if version > FORMAT_VERSION {
        bail!(
            "it is in format {version}, from a newer Quadboard, and this one reads up to \
             {FORMAT_VERSION}\n  Nothing was changed. Upgrade Quadboard."
        );
    }

    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction()?;
    if is_new {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    indexes::rebuild_if_missing(&transaction).context(DAMAGED)?;
    Ok(transaction.commit()?)
}
