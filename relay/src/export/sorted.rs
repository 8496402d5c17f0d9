//! The objects of an export, copied aside in paint order.
//!
//! The store keeps objects by cell, and a board may not fit in memory, so they are sorted in a
//! temporary database. That also ends the store's snapshot early, however slow the painting is.

use crate::storage::Reader;
use anyhow::Result;
use drawing::file::{Source, Visit};
use protocol::board::{BlobId, BoardId, Object, Order, Register};
use protocol::region::Bounds;
use rusqlite::{Connection, params};
use std::io;

pub struct Sorted<'a> {
    database: Connection,
    reader: &'a Reader,
    board: BoardId,
    is_abandoned: &'a dyn Fn() -> bool,
}

pub type Add<'a> = &'a mut dyn FnMut(&Object) -> Result<()>;

impl<'a> Sorted<'a> {
    /// Holds what `gather` adds. Reading it fails once `is_abandoned`.
    pub fn new(
        reader: &'a Reader,
        board: BoardId,
        is_abandoned: &'a dyn Fn() -> bool,
        gather: impl FnOnce(Add) -> Result<()>,
    ) -> Result<Self> {
        // An empty name gives a database that spills to a file of its own, which is never linked.
        let database = Connection::open("")?;
        database.execute_batch(
            "PRAGMA journal_mode = OFF; BEGIN;
             CREATE TABLE gathered (stacking, id, x0, y0, x1, y1, data);",
        )?;
        let mut insert = database.prepare("INSERT INTO gathered VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        gather(&mut |object| {
            if let Some([x0, y0, x1, y1]) = object.bounds().map(<[i64; 4]>::from) {
                let stacking = object.write(Order::TAG).map_or(&[][..], |write| write.value);
                insert.execute(params![
                    stacking,
                    object.id().0,
                    x0,
                    y0,
                    x1,
                    y1,
                    object.as_bytes()
                ])?;
            }
            Ok(())
        })?;
        drop(insert);
        database.execute_batch(
            "CREATE TABLE sorted AS SELECT x0, y0, x1, y1, data FROM gathered ORDER BY stacking, id;
             COMMIT;",
        )?;
        Ok(Self { database, reader, board, is_abandoned })
    }

    fn visit(&self, area: Bounds, visit: Visit) -> Result<()> {
        let mut select = self.database.prepare_cached(
            "SELECT data FROM sorted WHERE x1 >= ? AND y1 >= ? AND x0 <= ? AND y0 <= ? ORDER BY rowid",
        )?;
        let mut rows = select.query(<[i64; 4]>::from(area))?;
        while let Some(row) = rows.next()? {
            anyhow::ensure!(!(self.is_abandoned)(), "nobody is waiting for the export any more");
            visit(&Object::from_stored(row.get_ref(0)?.as_blob()?)?)?;
        }
        Ok(())
    }
}

impl Source for Sorted<'_> {
    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        self.visit(area, visit).map_err(io::Error::other)
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        self.reader.blob(self.board, id).map_err(io::Error::other)
    }
}
