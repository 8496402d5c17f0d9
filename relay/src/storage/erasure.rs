//! What a purge does to the disk: first its rows go, and then the bytes that they leave behind.
//!
//! SQLite keeps old bytes in free pages, in the gaps within pages and in its write-ahead log. Only
//! rewriting the file is sure to drop them all. `residue` lists the boards that wait for that, so a
//! crash in between forgets nothing.

use protocol::board::{BlobId, BoardId, Object, Purged, Register};
use protocol::session::hub::purge::{BLANK, CONTENT_TAGS, PurgedImage, purges_board};
use protocol::session::hub::{BOARD_RECORD, Batch};
use rusqlite::{Connection, OptionalExtension, Result, params};
use std::collections::{BTreeMap, BTreeSet};

type Numbers = BTreeMap<BoardId, i64>;

/// The boards that a batch is the first to purge. Ask before its objects are written.
pub fn doomed_boards(db: &Connection, batch: &Batch, boards: &Numbers) -> Result<Vec<BoardId>> {
    let mut doomed = Vec::new();
    for (&board, &number) in boards {
        if batch.objects.get(&(board, BOARD_RECORD)).is_some_and(purges_board)
            && !stored(db, number, BOARD_RECORD.0)?.as_ref().is_some_and(purges_board)
        {
            doomed.push(board);
        }
    }
    Ok(doomed)
}

fn stored(db: &Connection, board: i64, id: [u8; 16]) -> Result<Option<Object>> {
    let mut find = db.prepare_cached("SELECT data FROM objects WHERE board = ? AND id = ?")?;
    let data = find.query_row(params![board, id], |row| row.get::<_, Vec<u8>>(0)).optional()?;
    Ok(data.and_then(|data| Object::from_stored(&data).ok()))
}

/// Deletes every row of a board but the record that says it was purged.
pub fn erase_board(db: &Connection, board: i64) -> Result<()> {
    db.execute(
        "DELETE FROM blobs WHERE id IN (SELECT id FROM board_blobs WHERE board = ?1)
         AND id NOT IN (SELECT id FROM board_blobs WHERE board != ?1)",
        [board],
    )?;
    db.execute("DELETE FROM objects WHERE board = ? AND id != ?", params![board, BOARD_RECORD.0])?;
    for table in ["superseded", "log", "board_blobs", "cells", "links", "texts"] {
        db.execute(&format!("DELETE FROM {table} WHERE board = ?"), [board])?;
    }
    Ok(())
}

/// Deletes what a written batch purged, and says whether that was anything.
pub fn erase_content(db: &Connection, batch: &Batch, boards: &Numbers) -> Result<bool> {
    let mut touched = BTreeSet::new();
    let mut images = BTreeSet::new();
    for (&(board, id), object) in &batch.objects {
        if object.write(Purged::TAG).is_some() {
            db.prepare_cached("DELETE FROM superseded WHERE board = ? AND id = ?")?
                .execute(params![boards[&board], id.0])?;
            touched.insert(board);
        } else if id.is_record() {
            images.extend(object.get::<PurgedImage>().map(|image| (board, image.0)));
        }
    }
    // A keeper that was away may bring an upload that has been purged since.
    let uploads = batch.entries.iter().filter_map(|entry| Some((entry, entry.blob.as_ref()?)));
    images.extend(uploads.map(|(entry, data)| (entry.board, BlobId::of(data))));
    for (board, blob) in images {
        if erase_image(db, boards[&board], blob)? {
            touched.insert(board);
        }
    }
    for &(board, origin, number) in &batch.purged_uploads {
        let sql = "DELETE FROM log WHERE origin = ? AND number = ? RETURNING board, blob";
        let upload = db.query_row(sql, params![origin.0 as i64, number], |row| {
            Ok((row.get(0)?, BlobId(row.get(1)?)))
        });
        if let Some((number, blob)) = upload.optional()? {
            drop_unless_uploaded(db, number, blob)?;
            touched.insert(board);
        }
    }
    let is_blanked = |lost: &Object| {
        lost.writes().any(|write| write.value == BLANK && CONTENT_TAGS.contains(&write.tag))
    };
    touched.extend(batch.superseded.iter().filter(|(_, lost)| is_blanked(lost)).map(|lost| lost.0));

    for board in &touched {
        db.execute("INSERT OR IGNORE INTO residue VALUES (?)", [board.0])?;
    }
    Ok(!touched.is_empty())
}

fn erase_image(db: &Connection, board: i64, blob: BlobId) -> Result<bool> {
    let record = stored(db, board, PurgedImage::record(blob).0)?;
    let Some(stamp) = record.and_then(|record| record.stamp(PurgedImage::TAG)) else {
        return Ok(false);
    };
    let until = params![board, blob.0, stamp.time as i64];
    let erased = db.execute(&format!("DELETE {UPLOADS} AND time <= ?3"), until)?;
    drop_unless_uploaded(db, board, blob).map(|()| erased > 0)
}

const UPLOADS: &str = "FROM log WHERE board = ?1 AND person IS NULL AND blob = ?2";

fn drop_unless_uploaded(db: &Connection, board: i64, blob: BlobId) -> Result<()> {
    db.execute(
        &format!(
            "DELETE FROM board_blobs WHERE board = ?1 AND id = ?2 AND NOT EXISTS (SELECT 1 {UPLOADS})"
        ),
        params![board, blob.0],
    )?;
    db.execute(
        "DELETE FROM blobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM board_blobs WHERE id = ?1)",
        [blob.0],
    )?;
    Ok(())
}

pub fn boards_with_residue(db: &Connection) -> Result<Vec<BoardId>> {
    let mut all = db.prepare_cached("SELECT board FROM residue")?;
    all.query_map([], |row| row.get(0).map(BoardId))?.collect()
}

/// Empties the write-ahead log, unless a reader still needs it.
pub fn truncate_log(db: &Connection) -> anyhow::Result<()> {
    let busy: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    anyhow::ensure!(!busy, "an export or a backup is still reading the old content");
    Ok(())
}
