//! The objects of an export, copied aside in paint order and with no key to their board.
//!
//! The store keeps objects by cell, and a board may not fit in memory, so they are sorted in a
//! temporary database. The store is then left alone, however slow the painting is.

use super::keyless::without_keys;
use crate::pdf;
use crate::storage::Reader;
use crate::transfer::Folder;
use anyhow::Result;
use drawing::file::{Source, Visit, pdfs::Pdfs};
use hub::Store;
use protocol::board::style::Opacity;
use protocol::board::{BlobId, BoardId, Change, Object, ObjectId, Paper, Register, Text, ZOrder};
use protocol::region::{Bounds, Region};
use rusqlite::{Connection, params};
use std::io;
use tempfile::{NamedTempFile, TempPath};

const BYTES_BETWEEN_CHECKS: usize = 256 * 1024;

pub struct Gathered {
    database: Connection,
    /// Only where an open file must keep its name.
    _name: Option<TempPath>,
    folder: Folder,
    board: BoardId,
    left_out: Option<ObjectId>,
    unchecked_bytes: usize,
}

impl Gathered {
    pub fn new(folder: Folder, board: BoardId, left_out: Option<ObjectId>) -> Result<Self> {
        let name = folder.make(|folder| NamedTempFile::new_in(folder))?.into_temp_path();
        let database = Connection::open(&name)?;
        // An index does the sorting, since `ORDER BY` would spill into the temporary folder.
        database.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -8000; BEGIN;
             CREATE TABLE objects (cell, stacking, id, x0, y0, x1, y1, data);
             CREATE INDEX by_cell ON objects (cell);
             CREATE UNIQUE INDEX by_id ON objects (id);
             CREATE INDEX in_order ON objects (stacking, id, x0, y0, x1, y1);",
        )?;
        let _name = (!cfg!(unix)).then_some(name);
        Ok(Self { database, _name, folder, board, left_out, unchecked_bytes: 0 })
    }

    /// It replaces any earlier copy. One that isn't on the board is passed over.
    pub fn add(&mut self, object: Object) -> Result<()> {
        let Some((cell, bounds)) = object.cell().zip(object.bounds()) else { return Ok(()) };
        let object = match (Some(object.id()) == self.left_out, object.get::<Paper>()) {
            (false, _) => object,
            (true, None) => return Ok(()),
            // Of a frame that is left out, only the paper shows.
            (true, Some(_)) => {
                object.with(&Change::new(object.id()).set(&Opacity(0)).clear::<Text>())
            }
        };
        let object = without_keys(&object, self.board).map(|it| object.with(&it)).unwrap_or(object);
        let (cell, id, [x0, y0, x1, y1]) = (u64::from(cell), object.id().0, bounds.into());
        let stacking = object.write(ZOrder::TAG).map_or(&[][..], |write| write.value);
        self.database
            .prepare_cached("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(params![cell, stacking, id, x0, y0, x1, y1, object.as_bytes()])?;
        self.unchecked_bytes += object.as_bytes().len();
        if self.unchecked_bytes > BYTES_BETWEEN_CHECKS {
            self.unchecked_bytes = 0;
            self.folder.check_room()?;
        }
        Ok(())
    }

    pub fn forget(&mut self, region: Region) -> Result<()> {
        let (first, last) = region.cells().into_inner();
        let sql = "DELETE FROM objects WHERE cell BETWEEN ? AND ?";
        self.database.prepare_cached(sql)?.execute([first, last].map(u64::from))?;
        Ok(())
    }
}

pub struct Sorted<'a> {
    pub objects: Gathered,
    pub reader: &'a Reader,
    pub pdfs: pdf::Stored<'a>,
    pub paper: Paper,
    /// Reading fails once it says so.
    pub is_abandoned: &'a dyn Fn() -> bool,
}

impl Sorted<'_> {
    fn visit(&self, area: Bounds, visit: Visit) -> Result<()> {
        let mut select = self.objects.database.prepare_cached(
            "SELECT data FROM objects INDEXED BY in_order
             WHERE x1 >= ? AND y1 >= ? AND x0 <= ? AND y0 <= ? ORDER BY stacking, id",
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
    fn paper(&self) -> Paper {
        self.paper
    }

    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        self.visit(area, visit).map_err(|error| error.downcast().unwrap_or_else(io::Error::other))
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        let image = self.reader.image(self.objects.board, id).map_err(io::Error::other)?;
        Ok(image.map(Vec::from))
    }

    fn pdfs(&self) -> &dyn Pdfs {
        &self.pdfs
    }
}
