//! Opening a data folder: one that is in use, newer or unreadable is left as it is.

use super::database::Database;
use super::file::{self, DATABASE, Format, explained};
use super::rebuild::{self, Rebuild};
use super::row::damage_in;
use super::tables::Tables;
use super::{Reader, Writer, disk, format_1, log};
use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LOCK: &str = "lock";

/// A data folder that this process alone may write.
pub struct DataFolder {
    path: PathBuf,
    /// `None` for an edge, which has no folder.
    lock: Option<File>,
    pub database: Arc<Database>,
    /// Past this, the database is as if its disk were full.
    pub max_bytes: Option<u64>,
}

impl DataFolder {
    /// Opens a folder, making it or bringing it up to the current format if need be.
    pub fn open(path: &Path) -> Result<Self> {
        let cannot_use = || format!("cannot use {} as the data folder", path.display());
        disk::make_private_folder(path).with_context(cannot_use)?;
        disk::check_is_local(path).with_context(cannot_use)?;
        // Windows can't lock a file that is open only for appending.
        let lock = disk::open_private(&path.join(LOCK)).with_context(cannot_use)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(
                "another relay is using the data folder {}\n  Stop it, or give this one its own \
                 folder with --data.",
                path.display()
            ),
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_use),
        }
        disk::make_private(path).with_context(cannot_use)?;
        let file = path.join(DATABASE);
        prepare(path)
            .map_err(explained)
            .with_context(|| format!("cannot open {}", file.display()))?;
        let database = Database::new(Some(file));
        Ok(Self { path: path.to_owned(), lock: Some(lock), database, max_bytes: None })
    }

    /// What an edge has: it reads as empty, and is never written.
    pub fn none() -> Self {
        Self { path: PathBuf::new(), lock: None, database: Database::new(None), max_bytes: None }
    }

    pub fn exists(&self) -> bool {
        self.lock.is_some()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The room left on its disk, where the system says.
    pub fn free_bytes(&self) -> Option<u64> {
        disk::free_bytes(&self.path)
    }

    /// How much more the database can hold: its free pages, and what the disk and the limit allow.
    pub fn room(&self) -> Result<u64> {
        let (pages, free_pages): (u64, u64) = self.reader()?.tables(|tables| {
            let sql = "SELECT * FROM pragma_page_count, pragma_freelist_count";
            Ok(tables.connection.query_row(sql, [], |row| row.try_into())?)
        })?;
        let page = file::PAGE_BYTES as u64;
        let allowed = self.max_bytes.map(|most| most.saturating_sub(pages * page));
        let growth = self.free_bytes().into_iter().chain(allowed).min().unwrap_or(u64::MAX);
        Ok(growth.saturating_add(free_pages * page))
    }

    pub fn reader(&self) -> Result<Reader> {
        Ok(Reader::new(self.database.clone()))
    }

    pub fn writer(&self) -> Result<Writer> {
        Writer::open(&self.path, self.database.clone(), self.max_bytes)
    }
}

fn prepare(folder: &Path) -> Result<()> {
    rebuild::remove_unfinished(folder)?;
    if file::has_stale_log(folder)? {
        tracing::warn!("{DATABASE} has been replaced, so the log of the earlier one is removed");
        file::remove_log(folder)?;
    }
    let database = folder.join(DATABASE);
    if disk::length(&database) == 0 {
        disk::open_private(&database)?;
    }
    let mut connection = match file::connect_to_write(&database).map_err(anyhow::Error::from) {
        Ok(connection) => connection,
        Err(error) => match damage_in(&error).zip(file::connect_despite_the_schema(&database)?) {
            Some((cause, connection)) => return salvage(folder, connection, &cause),
            None => return Err(error),
        },
    };
    match file::format_of(&connection)? {
        Format::Empty => {
            connection.pragma_update(None, "page_size", file::PAGE_BYTES)?;
            let transaction = connection.transaction()?;
            file::create_tables(&transaction)?;
            Ok(transaction.commit()?)
        }
        Format::One => {
            tracing::info!("bringing the database up to the current format");
            let upgrade = || {
                let mut rebuild = Rebuild::beside_the_database(folder)?;
                format_1::copy(&connection, &mut rebuild)?;
                rebuild.finish()
            };
            let rebuilt = upgrade()
                .context("cannot bring it up to the current format, and nothing was changed")?;
            empty_log(&connection)?;
            drop(connection);
            rebuilt.install()
        }
        Format::Current => {
            verify_essentials(&connection).or_else(|error| match damage_in(&error) {
                Some(cause) => salvage(folder, connection, &cause),
                None => Err(error),
            })
        }
    }
}

fn salvage(folder: &Path, connection: Connection, cause: &str) -> Result<()> {
    tracing::warn!("rebuilding the database: {cause}");
    empty_log(&connection)?;
    drop(connection);
    let rebuilt = Rebuild::salvage(folder);
    rebuilt
        .with_context(|| format!("the database is damaged ({cause}), and can't be rebuilt"))?
        .install()
}

fn empty_log(connection: &Connection) -> Result<()> {
    let is_empty = file::empty_log(connection, file::LOCK_TIMEOUT)?;
    ensure!(is_empty, "another program is reading it\n  Start again when that has finished.");
    Ok(())
}

/// What a relay can't start without. Other damage is mended while it runs.
fn verify_essentials(connection: &Connection) -> Result<()> {
    file::verify_schema(connection)?;
    log::holdings(Tables::new(connection)).map(drop)
}

/// Connects to a folder's database to read, whether or not a relay is using it.
pub(super) fn connect_to_existing(folder: &Path) -> Result<(Connection, Format)> {
    let database = folder.join(DATABASE);
    let cannot_read = || format!("cannot read {}", database.display());
    ensure!(
        database.try_exists().with_context(cannot_read)?,
        "{} is not a data folder: it has no {DATABASE}\n  Name one with --data.",
        folder.display()
    );
    let connect = || {
        ensure!(
            !file::has_stale_log(folder)?,
            "it has been replaced, and the log of the earlier one is still beside it\n  Start the \
             relay once, which removes that."
        );
        let connection = file::connect_to_read(&database)?;
        let format = file::format_of(&connection)?;
        ensure!(format != Format::Empty, "it is empty");
        Ok((connection, format))
    };
    connect().map_err(explained).with_context(cannot_read)
}

/// Fails unless a folder has a database that this version understands.
pub fn existing(folder: &Path) -> Result<()> {
    connect_to_existing(folder).map(drop)
}

/// Reads a folder, whether or not a relay is using it, and leaves it as it is.
pub fn read_folder<T>(folder: &Path, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
    let reader_of = |folder: &Path| Reader::new(Database::new(Some(folder.join(DATABASE))));
    let (source, format) = connect_to_existing(folder)?;
    if format != Format::One {
        return read(&reader_of(folder));
    }
    let copy = tempfile::tempdir()?;
    let mut rebuild = Rebuild::new(copy.path())?;
    format_1::copy(&source, &mut rebuild)?;
    rebuild.finish()?.install()?;
    read(&reader_of(copy.path()))
}
