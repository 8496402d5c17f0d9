//! The work that purges leave, in slices of bounded size.
//!
//! First the rows go. SQLite zeroes each as it is deleted, and [`wiping`](super::wiping) zeroes the
//! stale copies, so what then remains is in the write-ahead log, which the writer empties. The queue
//! is a table, so a crash in between forgets nothing.

use super::images::Image;
use super::log;
use super::row::{
    CELLS, CHUNKS, ERASURES, IMAGES, LINKS, LOG, OBJECTS, Row, SUPERSEDED, TEXTS, Table, values,
    verify,
};
use super::tables::{GO_ON, STOP, Tables, borrowed, owned};
use anyhow::Result;
use hub::{EntryNumber, Holdings, Origin, holdings};
use protocol::board::{BlobId, BoardId};
use rusqlite::types::Value;
use std::collections::BTreeMap;

/// So many queued erasures are looked at in one go.
const MAX_LISTED: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    /// Delete the rows under the number that a purged board had.
    Board { retired: u64 },
    /// Delete an image's chunks, unless some board has it.
    Image(BlobId),
    /// Remove old bytes from the files, once the board's other erasures are done.
    Wipe,
}

impl Erasure {
    pub(super) fn from_row(row: Row) -> Self {
        match (row.number(1), row.optional_id(2)) {
            (0, None) => Self::Wipe,
            (0, Some(image)) => Self::Image(BlobId(image)),
            (retired, _) => Self::Board { retired },
        }
    }

    fn with_row<T>(&self, board: BoardId, act: impl FnOnce(Row) -> T) -> T {
        let (retired, image) = match self {
            Self::Board { retired } => (*retired, &[][..]),
            Self::Image(image) => (0, &image.0[..]),
            Self::Wipe => (0, &[][..]),
        };
        act(Row::new(ERASURES, values![board.0, retired, image]))
    }

    pub(super) fn queue(self, tables: Tables, board: BoardId) -> Result<()> {
        self.with_row(board, |row| tables.insert(row)).map(drop)
    }

    pub(super) fn finish(self, tables: Tables, board: BoardId) -> Result<()> {
        self.with_row(board, |row| tables.delete(ERASURES, row.key())).map(drop)
    }

    /// Deletes about `budget` bytes of rows, and leaves the queue if those were the last.
    pub(super) fn advance(self, tables: Tables, board: BoardId, budget: usize) -> Result<()> {
        let mut slice = Slice { tables, budget };
        let is_done = match self {
            Self::Board { retired } => slice.delete_board(board, retired)?,
            Self::Image(id) => Image::is_on_any_board(tables, id)? || slice.delete_image(id)?,
            Self::Wipe => false,
        };
        if is_done { self.finish(tables, board) } else { Ok(()) }
    }
}

/// Boards with erasures queued, and the next for each: [`Erasure::Wipe`] only when no other is left.
pub(super) fn pending(tables: Tables) -> Result<BTreeMap<BoardId, Erasure>> {
    let (mut next, mut listed) = (BTreeMap::new(), 0);
    // A board's wipe has the least key, so in this order it comes last.
    let order = "ORDER BY board_id DESC, retired DESC, image DESC";
    tables.select(ERASURES, order, &[], |row| {
        next.entry(BoardId(row.id(0))).or_insert(Erasure::from_row(row));
        listed += 1;
        if listed < MAX_LISTED { GO_ON } else { STOP }
    })?;
    Ok(next)
}

struct Slice<'a> {
    tables: Tables<'a>,
    budget: usize,
}

impl Slice<'_> {
    /// Says whether the board's last row has gone.
    fn delete_board(&mut self, id: BoardId, retired: u64) -> Result<bool> {
        let (tables, mut gaps) = (self.tables, Holdings::new());
        for table in [OBJECTS, SUPERSEDED, TEXTS, LINKS, CELLS, IMAGES, LOG] {
            let is_done =
                self.delete(table, "WHERE board = ?", Value::Integer(retired as i64), |row| {
                    verify!(
                        row.board() == Some(retired),
                        "the table {} is out of order",
                        table.name
                    );
                    match table {
                        IMAGES => Erasure::Image(Image::from_row(row).id).queue(tables, id)?,
                        LOG => {
                            holdings::note(
                                &mut gaps,
                                Origin(row.number(0)),
                                EntryNumber(row.number(1)),
                            );
                        }
                        _ => {}
                    }
                    Ok(())
                })?;
            for (origin, numbers) in holdings::ranges(&std::mem::take(&mut gaps)) {
                log::put_gap(tables, origin, numbers)?;
            }
            if !is_done {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn delete_image(&mut self, id: BlobId) -> Result<bool> {
        self.delete(CHUNKS, "WHERE image = ?", Value::Blob(id.0.into()), |row| {
            verify!(row.id(0) == id.0, "the table chunks is out of order");
            Ok(())
        })
    }

    /// Deletes rows until the budget is spent, and says whether none is left.
    fn delete(
        &mut self,
        table: &'static Table,
        clause: &str,
        parameter: Value,
        mut note: impl FnMut(Row) -> Result<()>,
    ) -> Result<bool> {
        let mut keys = Vec::new();
        let is_done = self.tables.select(table, clause, &[(&parameter).into()], |row| {
            if self.budget == 0 {
                return STOP;
            }
            note(row)?;
            self.budget = self.budget.saturating_sub(row.size());
            keys.push(owned(row.key())?);
            GO_ON
        })?;
        for key in keys {
            let deleted = self.tables.delete(table, &borrowed(&key))?;
            verify!(deleted == 1, "a row of the table {} can't be found by its key", table.name);
        }
        Ok(is_done)
    }
}
