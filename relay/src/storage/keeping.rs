//! What an admin reads from a data folder, whether or not a relay is using it.

use super::{DAMAGED, DATABASE, Reader, check_format, connect};
use anyhow::{Context, Result, bail, ensure};
use protocol::board::{BoardId, Millis};
use protocol::region::Cell;
use protocol::session::hub::{Records, Store, Stored};
use rusqlite::{Connection, OpenFlags};
use serde::Serialize;
use std::fs::{self, File};
use std::path::Path;

#[derive(Serialize)]
pub struct Listing {
    pub board: String,
    pub title: String,
    pub objects: u64,
    /// Of the objects on the board now, which is what `--max-board-size` limits.
    pub object_bytes: u64,
    pub image_bytes: u64,
    /// How many its history holds.
    pub edits: u64,
    pub changed_ms: Millis,
}

/// Opens a folder's database to read, if there is one and this version understands it.
pub fn existing(folder: &Path) -> Result<Connection> {
    let database = folder.join(DATABASE);
    let cannot_read = || format!("cannot read {}", database.display());
    if !database.try_exists().with_context(cannot_read)? {
        bail!(
            "{} is not a data folder: it has no {DATABASE}\n  Name one with --data.",
            folder.display()
        );
    }
    let connection =
        connect(&database, OpenFlags::SQLITE_OPEN_READ_ONLY).with_context(cannot_read)?;
    ensure!(
        !check_format(&connection).with_context(cannot_read)?,
        "{} is empty",
        database.display()
    );
    Ok(connection)
}

impl Reader {
    /// A board's records, unless there is no such board or it has been purged.
    pub fn live_records(&self, board: BoardId) -> Stored<Option<Records>> {
        let records = self.records(board)?.into_iter().map(|record| (record.id(), record));
        Ok(Some(Records(records.collect())).filter(|all| !all.0.is_empty() && !all.is_purged()))
    }

    /// The boards that haven't been purged, largest first.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        let sql = "SELECT id,
            (SELECT coalesce(sum(length(data)), 0) FROM board_blobs JOIN blobs USING (id)
             WHERE board = boards.number),
            (SELECT count(*) FROM log WHERE board = boards.number),
            (SELECT coalesce(max(time), 0) FROM log WHERE board = boards.number)
            FROM boards";
        let rows = self.all(sql, [], |row| {
            Ok((BoardId(row.get(0)?), row.get(1)?, row.get(2)?, row.get(3)?))
        })?;
        let mut listings = Vec::new();
        for (id, image_bytes, edits, changed_ms) in rows {
            if let Some(records) = self.live_records(id)? {
                let whole = self.summary(id, Cell::ROOT)?.subtree;
                let (board, title) = (id.to_string(), records.title());
                let (objects, object_bytes) = (whole.count, whole.bytes);
                listings.push(Listing {
                    board,
                    title,
                    objects,
                    object_bytes,
                    image_bytes,
                    edits,
                    changed_ms,
                });
            }
        }
        listings.sort_by_key(|board| std::cmp::Reverse(board.object_bytes + board.image_bytes));
        Ok(listings)
    }

    /// Whether purged content has yet to be wiped from the files.
    pub fn has_residue(&self) -> Stored<bool> {
        Ok(!self.all("SELECT 1 FROM residue LIMIT 1", [], |_| Ok(()))?.is_empty())
    }
}

/// Makes `destination` a data folder with the boards as they are at one moment, and gives its size.
/// The copy gets its name only once it is checked and on the disk.
pub fn back_up(folder: &Path, destination: &Path) -> Result<u64> {
    let source = existing(folder)?;
    let name = destination.display();
    super::make_folder(destination).with_context(|| format!("cannot make the folder {name}"))?;
    ensure!(
        fs::read_dir(destination)?.next().is_none(),
        "{name} is not empty, and a backup overwrites nothing\n  Name a new folder."
    );
    // SQLite would take a relative name that starts with "file:" for a URI.
    let partial = std::path::absolute(destination)?.join("unfinished-backup");
    let copy = || {
        source
            .execute("VACUUM INTO ?", [partial.to_str().context("its name is not UTF-8")?])
            .map_err(super::explained)?;
        let copy = connect(&partial, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let verdict: String = copy.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(verdict == "ok", "{DAMAGED}: {verdict}");
        drop(copy);
        let file = File::options().append(true).open(&partial)?;
        file.sync_all()?;
        fs::rename(&partial, destination.join(DATABASE))?;
        #[cfg(unix)]
        File::open(destination)?.sync_all()?;
        Ok(file.metadata()?.len())
    };
    let size = copy().inspect_err(|_| drop(fs::remove_file(&partial)));
    size.with_context(|| format!("cannot back up {} into {name}", folder.display()))
}
