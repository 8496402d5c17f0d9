//! Reads a database of format 1 into a rebuild.
//!
//! Its rows have no checksums, and must not be given any that would bless earlier damage. What it
//! does have is checked: each cell's digest, each image's hash, and the log against the values.

use super::rebuild::Rebuild;
use super::row::{BOARD_IDS, ERASURES, HOLDINGS, IMAGES, LOG, Row, SUPERSEDED, damage_in};
use super::settling::Runs;
use super::{images, log};
use anyhow::Result;
use hub::{CellSummary, Origin, holdings};
use protocol::board::{BlobId, Object, ObjectId};
use protocol::wire;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

/// Looking for a flipped bit hashes an object once for each of its bits. This is some seconds' work.
const MAX_HASHED_BYTES: usize = 1 << 34;

pub fn copy(old: &Connection, rebuild: &mut Rebuild) -> Result<()> {
    let _snapshot = old.unchecked_transaction()?;
    for (table, select, key) in [
        (BOARD_IDS, "id, number FROM boards", "number"),
        (SUPERSEDED, "* FROM superseded", "board, id, tag, time, session, step"),
        (HOLDINGS, "* FROM holdings", "origin"),
        (IMAGES, "board, id, 0, 0 FROM board_blobs", "board, id"),
        (ERASURES, "board, 0, x'' FROM residue", "board"),
    ] {
        each(old, select, key, |values| rebuild.add(Row::new(table, values)))?;
    }
    each(old, "id, data FROM blobs", "rowid", |values| {
        // Under its true hash, an altered image is one that no board has.
        let content = values[1].as_blob().unwrap_or_default();
        images::put_chunks(rebuild.tables(), BlobId::of(content), content)
    })?;
    copy_log(old, rebuild)?;

    let mut cell = CellOfObjects::default();
    each(old, "board, cell, data FROM objects", "board, cell, id", |values| {
        let number = |column: usize| values[column].as_i64().unwrap_or_default() as u64;
        // What is not on the board has no digest, and needn't be gathered.
        if (cell.board, cell.number) != (number(0), number(1)) || cell.number == 0 {
            let next = CellOfObjects { board: number(0), number: number(1), objects: Vec::new() };
            std::mem::replace(&mut cell, next).copy(old, rebuild)?;
        }
        cell.objects.push(values[2].as_blob().unwrap_or_default().to_vec());
        Ok(())
    })?;
    cell.copy(old, rebuild)
}

/// Visits a table's rows, and says whether that was all of them. If SQLite meets damage, it visits
/// those beyond it from the other end.
fn each(
    old: &Connection,
    select: &str,
    key: &str,
    mut visit: impl FnMut(&[ValueRef]) -> Result<()>,
) -> Result<bool> {
    for (order, is_first) in [(key.to_owned(), true), (key.replace(',', " DESC,") + " DESC", false)]
    {
        let mut read = || {
            let mut statement = old.prepare(&format!("SELECT {select} ORDER BY {order}"))?;
            let columns = statement.column_count();
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                visit(
                    &(0..columns)
                        .map(|column| row.get_ref(column))
                        .collect::<Result<Vec<_>, _>>()?,
                )?;
            }
            anyhow::Ok(())
        };
        match read() {
            Ok(()) => return Ok(is_first),
            Err(error) if damage_in(&error).is_some() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}

/// Format 1 kept no account of purged entries, so any that a sound log lacks was purged.
fn copy_log(old: &Connection, rebuild: &mut Rebuild) -> Result<()> {
    let mut logged = Runs::default();
    let is_whole = each(old, "* FROM log", "rowid", |values| {
        let row = Row::new(LOG, values);
        logged.add(Origin(row.number(0)), row.number(1)..row.number(1).saturating_add(1));
        rebuild.add(row)
    })?;
    if is_whole {
        let gaps = holdings::lacking(rebuild.claimed(), &logged.into_holdings());
        for (origin, numbers) in holdings::ranges(&gaps) {
            log::put_gap(rebuild.tables(), origin, numbers)?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct CellOfObjects {
    board: u64,
    number: u64,
    objects: Vec<Vec<u8>>,
}

impl CellOfObjects {
    fn copy(mut self, old: &Connection, rebuild: &mut Rebuild) -> Result<()> {
        let found = self.objects.iter().map(|bytes| xxh3_64(bytes)).fold(0, u64::wrapping_add);
        let error = self.digest(old).map_or(0, |digest| digest.wrapping_sub(found));
        let is_doubtful = error != 0 && !self.undo_flipped_bit(error);
        // One that is no longer an object is lost, which the log will show.
        for object in self.objects.iter().flat_map(|bytes| Object::from_bytes(bytes)) {
            rebuild.add_object(self.board, &object)?;
        }
        let ids =
            self.objects.iter().filter_map(|bytes| bytes.first_chunk().copied().map(ObjectId));
        ids.filter(|_| is_doubtful).try_for_each(|id| rebuild.doubt(self.board, id))
    }

    /// There is none if the admin has dropped the index. Where objects are missing, it says nothing
    /// of the others.
    fn digest(&self, old: &Connection) -> Option<u64> {
        let mut find =
            old.prepare_cached("SELECT summary FROM cells WHERE board = ? AND cell = ?").ok()?;
        let key = params![self.board as i64, self.number as i64];
        let summary: CellSummary =
            wire::decode(&find.query_row(key, |row| row.get::<_, Vec<u8>>(0)).ok()?).ok()?;
        (summary.own.count == self.objects.len() as u64).then_some(summary.own.digest)
    }

    /// The digest doesn't say which object is wrong, but only one flip can account for its `error`.
    fn undo_flipped_bit(&mut self, error: u64) -> bool {
        if self.objects.iter().map(|bytes| 8 * bytes.len().pow(2)).sum::<usize>() > MAX_HASHED_BYTES
        {
            return false;
        }
        self.objects.iter_mut().any(|bytes| {
            let right = xxh3_64(bytes).wrapping_add(error);
            (0..8 * bytes.len()).any(|bit| {
                bytes[bit / 8] ^= 1 << (bit % 8);
                let is_right = xxh3_64(bytes) == right;
                bytes[bit / 8] ^= u8::from(!is_right) << (bit % 8);
                is_right
            })
        })
    }
}
