//! A data folder: one SQLite database, with one writer and any number of readers.

mod erasure;
mod indexes;
mod keeping;
mod reader;
mod writer;

pub use keeping::{Listing, back_up, existing};
pub use reader::{IMAGE_CHUNK_BYTES, Reader};
pub use writer::Writer;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const DATABASE: &str = "boards.sqlite";
const LOCK: &str = "lock";
/// "Quad".
const APPLICATION_ID: i32 = 0x5175_6164;
pub const FORMAT_VERSION: i32 = 1;
const DAMAGED: &str = "the database is damaged, and nothing in it was changed. Restore a backup";

/// A data folder that this process alone may write.
pub struct DataFolder {
    path: PathBuf,
    /// `None` for an edge, which has no folder.
    lock: Option<File>,
    /// Past this, the database is as if its disk were full.
    pub max_bytes: Option<u64>,
}

impl DataFolder {
    /// Opens a folder, making it if need be. One that is in use, damaged or newer is left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let cannot_use = || format!("cannot use {} as the data folder", path.display());
        make_folder(path).with_context(cannot_use)?;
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
        Ok(Self { path: path.to_owned(), lock: Some(lock), max_bytes: None })
    }

    /// What an edge has: it reads as empty, and is never written.
    pub fn none() -> Self {
        Self { path: PathBuf::new(), lock: None, max_bytes: None }
    }

    pub fn exists(&self) -> bool {
        self.lock.is_some()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The room left on its disk, where the system says.
    pub fn free_bytes(&self) -> Option<u64> {
        #[cfg(unix)]
        return rustix::fs::statvfs(&self.path).ok().map(|disk| disk.f_bavail * disk.f_frsize);
        #[cfg(not(unix))]
        None
    }

    pub fn reader(&self) -> Result<Reader> {
        if self.exists() { Reader::open(&self.path) } else { Reader::empty() }
    }

    pub fn writer(&self) -> Result<Writer> {
        let connection = connect_to_write(&self.path.join(DATABASE))?;
        if let Some(bytes) = self.max_bytes {
            let page: u64 = connection.pragma_query_value(None, "page_size", |row| row.get(0))?;
            let pages = (bytes / page).clamp(1, u32::MAX.into());
            connection.pragma_update(None, "max_page_count", pages)?;
        }
        Ok(Writer::new(connection))
    }
}

fn make_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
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

/// Calls a database damaged only if SQLite does: it may just be another user's.
fn explained(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    match error.downcast_ref().map(rusqlite::Error::sqlite_error_code) {
        Some(Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) | None => {
            error.context(DAMAGED)
        }
        Some(_) => error,
    }
}

/// Refuses a database that this version must not touch, and says whether it is a new one.
fn check_format(connection: &Connection) -> Result<bool> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0)).map_err(explained);
    let (application, version) = (number("PRAGMA application_id")?, number("PRAGMA user_version")?);
    let is_new = number("SELECT count(*) FROM sqlite_schema")? == 0;
    if !is_new && application != APPLICATION_ID {
        bail!("it is some other program's database");
    }
    if version > FORMAT_VERSION {
        bail!(
            "it is in format {version}, from a newer Quadboard, and this one reads up to \
             {FORMAT_VERSION}\n  Nothing was changed. Upgrade Quadboard."
        );
    }
    Ok(is_new)
}

fn prepare(database: &Path) -> Result<()> {
    let length = |file: &Path| fs::metadata(file).map_or(0, |file| file.len());
    if length(database) == 0 && length(&database.with_extension("sqlite-wal")) > 0 {
        // SQLite would delete the log, which is then all that is left.
        bail!("{DAMAGED}: it is empty or missing, though its write-ahead log is not");
    }
    let mut connection = connect_to_write(database).map_err(explained)?;
    let is_new = check_format(&connection)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction()?;
    if is_new {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    indexes::rebuild_if_missing(&transaction).map_err(explained)?;
    Ok(transaction.commit()?)
}
