//! The database as files: their names, their format, and how one takes another's place.

pub use super::wiping::PAGE_BYTES;

use super::disk::{length, remove_if_there, sync_folder};
use super::row::{Damage, damage_in, verify};
use super::wiping;
use anyhow::{Result, anyhow, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

pub const DATABASE: &str = "boards.sqlite";
pub const LOG_FILE: &str = "boards.sqlite-wal";
const LOG_INDEX_FILE: &str = "boards.sqlite-shm";
/// The database from before a rebuild, kept for as long as something in it is lost.
pub const DAMAGED_FILE: &str = "damaged.sqlite";

pub const SCHEMA: &str = include_str!("schema.sql");
/// "Quad".
const APPLICATION_ID: i32 = 0x5175_6164;
const FORMAT_VERSION: i32 = 2;

pub const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Empty,
    One,
    Current,
}

fn connect(file: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    // SQLite would take a relative name that starts with "file:" for a URI.
    let (file, flags) = (Path::new(".").join(file), flags | OpenFlags::SQLITE_OPEN_NO_MUTEX);
    let connection = Connection::open_with_flags_and_vfs(file, flags, wiping::vfs())?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    // Otherwise SQLite plans some statements anew whenever their parameters change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(96);
    Ok(connection)
}

pub fn connect_to_read(file: &Path) -> rusqlite::Result<Connection> {
    connect(file, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

pub fn connect_to_write(file: &Path) -> rusqlite::Result<Connection> {
    let connection = connect(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Anything less than FULL can lose a commit when the power goes.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16000;
         PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;",
    )?;
    Ok(connection)
}

/// Connects to a database of the current format whose schema SQLite can't read, if that is all that
/// is known to be wrong. A file that was cut short is better restored than salvaged.
pub fn connect_despite_the_schema(file: &Path) -> Result<Option<Connection>> {
    let connection = connect(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0)).ok();
    // These read only the header, but fail if the file is shorter than that says.
    let is_ours = number("PRAGMA application_id") == Some(APPLICATION_ID)
        && number("PRAGMA user_version") == Some(FORMAT_VERSION);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    Ok(is_ours.then_some(connection))
}

/// Gives an empty database its tables. Call it within a transaction.
pub fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(SCHEMA)?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", FORMAT_VERSION)
}

/// Says what to do about a database that can't be opened because of damage.
pub fn explained(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    match damage_in(&error) {
        Some(cause) => anyhow!(
            "the database is damaged ({cause}), and nothing in it was changed\n  Restore a backup. \
             If the cluster has another keeper, move this folder aside and start again to copy from it."
        ),
        None => error,
    }
}

/// Refuses a database that this version must not touch.
pub fn format_of(connection: &Connection) -> Result<Format> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0));
    let (application, version) = (number("PRAGMA application_id")?, number("PRAGMA user_version")?);
    if number("SELECT count(*) FROM sqlite_schema")? == 0 && (application, version) == (0, 0) {
        return Ok(Format::Empty);
    }
    ensure!(application == APPLICATION_ID, "it is some other program's database, or is damaged");
    ensure!(
        version <= FORMAT_VERSION,
        "it is in format {version}, from a newer Quadboard, and this one reads up to \
         {FORMAT_VERSION}\n  Nothing was changed. Upgrade Quadboard."
    );
    verify!(version > 0, "it names no format");
    Ok(if version == 1 { Format::One } else { Format::Current })
}

/// Verifies that every table and index is there, as schema.sql has it.
pub fn verify_schema(connection: &Connection) -> Result<()> {
    let definitions = |connection: &Connection| -> rusqlite::Result<BTreeSet<Vec<u8>>> {
        let mut all =
            connection.prepare("SELECT CAST(sql AS BLOB) FROM sqlite_schema WHERE sql NOT NULL")?;
        all.query_map([], |row| row.get(0))?.collect()
    };
    let model = Connection::open_in_memory()?;
    model.execute_batch(SCHEMA)?;
    let is_whole = definitions(&model)?.is_subset(&definitions(connection)?);
    verify!(is_whole, "a table or an index is missing or altered");
    Ok(())
}

/// Whether a folder's write-ahead log belongs to a database that has been replaced since. Backups,
/// and the file of a relay that stopped cleanly, say in their header that they have no log.
///
/// Call it before connecting: closing the file would release this process's locks on it.
pub fn has_stale_log(folder: &Path) -> Result<bool> {
    if length(&folder.join(LOG_FILE)) == 0 {
        return Ok(false);
    }
    if length(&folder.join(DATABASE)) == 0 {
        // SQLite would delete the log, which is then all that is left.
        return Err(
            Damage("it is empty or missing, though its write-ahead log is not".into()).into()
        );
    }
    let mut header = Vec::new();
    File::open(folder.join(DATABASE))?.take(20).read_to_end(&mut header)?;
    Ok(header.get(18..) == Some(&[1, 1]))
}

pub fn remove_log(folder: &Path) -> std::io::Result<()> {
    [LOG_FILE, LOG_INDEX_FILE].iter().try_for_each(|name| remove_if_there(&folder.join(name)))
}

/// Moves the write-ahead log into the database and empties it, unless a reader keeps it for longer
/// than `patience`.
pub fn empty_log(connection: &Connection, patience: Duration) -> Result<bool> {
    connection.busy_timeout(patience)?;
    let is_busy =
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(LOCK_TIMEOUT)?;
    Ok(!is_busy?)
}

/// Puts a finished file in the database's place. The log must be empty and every connection closed,
/// so a crash at any point leaves one whole database or the other.
pub fn replace(folder: &Path, finished: &Path, keeps_the_old: bool) -> Result<()> {
    let (database, aside) = (folder.join(DATABASE), folder.join(DAMAGED_FILE));
    if keeps_the_old {
        remove_if_there(&aside)?;
        match fs::hard_link(&database, &aside) {
            Ok(()) => tracing::info!("the damaged database is kept as {}", aside.display()),
            Err(error) => tracing::warn!("cannot keep the damaged database: {error}"),
        }
    }
    remove_log(folder)?;
    sync_folder(folder)?;
    fs::rename(finished, database)?;
    Ok(sync_folder(folder)?)
}
