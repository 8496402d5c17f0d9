//! Writes the hub's batches, each in one transaction that is on the disk when it returns.

use super::{erasure, indexes};
use protocol::board::{BlobId, BoardId, Object, Write};
use protocol::session::hub::purge::purges_board;
use protocol::session::hub::{Batch, Entry};
use protocol::wire;
use rusqlite::{Connection, OptionalExtension, Result, TransactionBehavior, params};
use std::collections::{BTreeMap, btree_map};

pub struct Writer(Connection);

impl Writer {
    pub(super) fn new(connection: Connection) -> Self {
        Self(connection)
    }

    /// Returns whether the batch purged anything, which calls for [`Self::scrub`].
    pub fn write(&mut self, batch: &Batch) -> Result<bool> {
        let db = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut boards = BTreeMap::new();
        for entry in &batch.entries {
            if let btree_map::Entry::Vacant(vacant) = boards.entry(entry.board) {
                vacant.insert(board_number(&db, entry.board)?);
            }
            put_entry(&db, boards[&entry.board], entry)?;
        }
        let doomed = erasure::doomed_boards(&db, batch, &boards)?;
        for (board, lost) in &batch.superseded {
            put_superseded(&db, boards[board], lost)?;
        }
        for ((board, _), object) in &batch.objects {
            put_object(&db, boards[board], object)?;
        }
        for ((board, cell), summary) in &batch.summaries {
            indexes::put_summary(&db, boards[board], *cell, summary)?;
        }
        for (origin, numbers) in &batch.holdings {
            db.prepare_cached("INSERT OR REPLACE INTO holdings VALUES (?, ?)")?
                .execute(params![origin.0 as i64, wire::encode(numbers)])?;
        }
        let purged = erasure::erase_content(&db, batch, &boards)?;
        for board in doomed {
            erasure::erase_board(&db, boards[&board])?;
            // The purge itself stays in the log, for keepers that are away.
            let is_purge = |e: &&Entry| e.board == board && e.patches.iter().any(purges_board);
            for entry in batch.entries.iter().filter(is_purge) {
                put_entry(&db, boards[&board], entry)?;
            }
        }
        db.commit().map(|()| purged)
    }

    /// Wipes what purges have left in the database's files, if they left any, and has `forget` do
    /// the same for whatever else is kept of those boards.
    pub fn scrub(&mut self, forget: impl Fn(BoardId) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let boards = erasure::boards_with_residue(&self.0)?;
        if !boards.is_empty() {
            boards.into_iter().try_for_each(forget)?;
            // If a reader is in the way, it is cheaper to find that out first.
            erasure::truncate_log(&self.0)?;
            self.0.execute("VACUUM", [])?;
            erasure::truncate_log(&self.0)?;
            self.0.execute("DELETE FROM residue", [])?;
        }
        Ok(())
    }
}

fn board_number(db: &Connection, board: BoardId) -> Result<i64> {
    let mut find = db.prepare_cached("SELECT number FROM boards WHERE id = ?")?;
    if let Some(number) = find.query_row([board.0], |row| row.get(0)).optional()? {
        return Ok(number);
    }
    db.execute("INSERT INTO boards (id) VALUES (?)", [board.0])?;
    Ok(db.last_insert_rowid())
}

fn put_entry(db: &Connection, board: i64, entry: &Entry) -> Result<()> {
    let without_values = |patch: &Object| {
        Object::from_writes(patch.id(), patch.writes().map(|write| Write { value: &[], ..write }))
    };
    let skeleton: Vec<_> = entry.patches.iter().map(without_values).collect();
    let blob = entry.blob.as_ref().map(|data| (BlobId::of(data).0, &data[..]));
    if let Some((id, data)) = blob {
        db.prepare_cached("INSERT OR IGNORE INTO blobs VALUES (?, ?)")?
            .execute(params![id, data])?;
        db.prepare_cached("INSERT OR IGNORE INTO board_blobs VALUES (?, ?)")?
            .execute(params![board, id])?;
    }
    let author = entry.author.as_ref();
    db.prepare_cached("INSERT OR IGNORE INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            entry.origin.0 as i64,
            entry.number as i64,
            board,
            entry.time as i64,
            author.map(|author| author.person.0),
            author.map(|author| author.link.0),
            author.map(|author| &author.name),
            wire::encode(&skeleton),
            blob.map(|(id, _)| id),
        ],
    )?;
    Ok(())
}

fn put_superseded(db: &Connection, board: i64, lost: &Object) -> Result<()> {
    // Two values under one stamp can only come from a faulty client. The greater is the one that counts.
    let mut insert = db.prepare_cached(
        "INSERT INTO superseded VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET value = max(value, excluded.value)",
    )?;
    for Write { tag, stamp, value } in lost.writes() {
        let (id, time) = (lost.id().0, stamp.time as i64);
        insert.execute(params![board, id, tag, time, stamp.session.0, stamp.step, value])?;
    }
    Ok(())
}

fn put_object(db: &Connection, board: i64, object: &Object) -> Result<()> {
    let cell = object.cell().map_or(0, u64::from);
    let row = params![board, cell, object.id().0, object.as_bytes()];
    // Most objects are new, and need no more than this.
    if db.prepare_cached("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?)")?.execute(row)? == 0 {
        db.prepare_cached("REPLACE INTO objects VALUES (?, ?, ?, ?)")?.execute(row)?;
        indexes::remove_object(db, board, object)?;
    }
    if cell == 0 { Ok(()) } else { indexes::add_object(db, board, object) }
}
