//! Reads a data folder. Each thread has a reader of its own, and none of them blocks the writer.

use super::{DATABASE, connect};
use anyhow::{Context, Result};
use protocol::board::{
    BlobId, BoardId, Millis, Object, ObjectId, PersonId, Purged, Register, Stamp, Tag, Write,
};
use protocol::region::{Cell, Region};
use protocol::session::hub::{
    Author, CellSummary, Entry, Holdings, Origin, Store, StoreError, Stored, Visit,
};
use protocol::wire;
use rusqlite::{Connection, OpenFlags, Params, Row, params};
use std::ops::{ControlFlow, Range};
use std::path::Path;

pub const IMAGE_CHUNK_BYTES: usize = 64 * 1024;

pub struct Reader(Connection);

/// The number of the board whose id is the first parameter.
macro_rules! board {
    () => {
        "board = (SELECT number FROM boards WHERE id = ?1)"
    };
}

fn object_in(row: &Row) -> Result<Object> {
    Ok(Object::from_stored(row.get_ref(0)?.as_blob()?)?)
}

fn id_in(row: &Row) -> Result<ObjectId> {
    Ok(ObjectId(row.get(0)?))
}

impl Reader {
    pub fn open(folder: &Path) -> Result<Self> {
        let database = folder.join(DATABASE);
        let connection = connect(&database, OpenFlags::SQLITE_OPEN_READ_ONLY);
        connection.map(Self).with_context(|| format!("cannot read {}", database.display()))
    }

    pub(super) fn empty() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection
            .execute_batch(concat!(include_str!("schema.sql"), include_str!("indexes.sql")))?;
        Ok(Self(connection))
    }

    /// Runs `read` on the database as it stands now, whatever is written meanwhile.
    pub fn snapshot<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _transaction = self.0.unchecked_transaction()?;
        read(self)
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.0
    }

    pub(crate) fn each<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl Fn(&Row) -> Result<T>,
        visit: Visit<T>,
    ) -> Stored<()> {
        let run = || {
            let mut statement = self.0.prepare_cached(sql)?;
            let mut rows = statement.query(parameters)?;
            while let Some(row) = rows.next()?
                && visit(read(row)?).is_continue()
            {}
            anyhow::Ok(())
        };
        run().map_err(|error| {
            tracing::error!("cannot read the database: {error:#}");
            StoreError(error.to_string())
        })
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Stored<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, parameters, read, &mut |item| {
            all.push(item);
            ControlFlow::Continue(())
        })?;
        Ok(all)
    }

    /// An image, if it was added to this board.
    pub fn blob(&self, board: BoardId, id: BlobId) -> Stored<Option<Vec<u8>>> {
        let sql = concat!(
            "SELECT data FROM board_blobs JOIN blobs USING (id) WHERE ",
            board!(),
            " AND id = ?2"
        );
        Ok(self.all(sql, params![board.0, id.0], |row| Ok(row.get(0)?))?.pop())
    }

    /// The length of an image, if it was added to this board.
    pub fn image_size(&self, board: BoardId, id: BlobId) -> Stored<Option<u64>> {
        let sql = concat!(
            "SELECT length(data) FROM board_blobs JOIN blobs USING (id) WHERE ",
            board!(),
            " AND id = ?2"
        );
        Ok(self.all(sql, params![board.0, id.0], |row| Ok(row.get(0)?))?.pop())
    }

    /// One piece of an image, of [`IMAGE_CHUNK_BYTES`] unless it is the last.
    pub fn image_chunk(&self, board: BoardId, id: BlobId, index: u64) -> Stored<Option<Vec<u8>>> {
        let sql = concat!(
            "SELECT substr(data, ?3 * ?4 + 1, ?4) FROM board_blobs JOIN blobs USING (id) WHERE ",
            board!(),
            " AND id = ?2"
        );
        let key = params![board.0, id.0, index, IMAGE_CHUNK_BYTES];
        Ok(self.all(sql, key, |row| Ok(row.get(0)?))?.pop())
    }

    /// A sentence for those who use a board, if it has lost anything. Format 1 records no losses.
    pub fn losses_of(&self, _board: BoardId) -> Stored<Option<String>> {
        Ok(None)
    }

    /// The value that a write had before it was overwritten.
    pub fn superseded_value(
        &self,
        board: BoardId,
        id: ObjectId,
        tag: Tag,
        stamp: Stamp,
    ) -> Stored<Option<Vec<u8>>> {
        let sql = concat!(
            "SELECT value FROM superseded WHERE ",
            board!(),
            " AND id = ?2 AND tag = ?3 AND time = ?4 AND session = ?5 AND step = ?6"
        );
        let key = params![board.0, id.0, tag, stamp.time as i64, stamp.session.0, stamp.step];
        Ok(self.all(sql, key, |row| Ok(row.get(0)?))?.pop())
    }

    /// Puts the values back into a patch from the log.
    pub fn flesh_out(&self, board: BoardId, skeleton: &Object) -> Result<Object> {
        let id = skeleton.id();
        let current = self.object(board, id)?.context("the log names an object that is missing")?;
        if current.write(Purged::TAG).is_some() {
            return Ok(current);
        }
        let mut values = Vec::new();
        for Write { tag, stamp, .. } in skeleton.writes() {
            values.push(match current.write(tag).filter(|write| write.stamp == stamp) {
                Some(write) => write.value.to_vec(),
                None => self
                    .superseded_value(board, id, tag, stamp)?
                    .context("the log names a value that is missing")?,
            });
        }
        let writes = skeleton.writes().zip(&values).map(|(write, value)| Write { value, ..write });
        Ok(Object::from_writes(id, writes))
    }

    /// A hash of every object, deleted ones too, and every image. It reads them all.
    pub fn state_digest(&self) -> Result<u64> {
        let mut digest = 0u64;
        let hash = |row: &Row| {
            let seed = xxhash_rust::xxh3::xxh3_64(row.get_ref(0)?.as_blob()?);
            Ok(xxhash_rust::xxh3::xxh3_64_with_seed(row.get_ref(1)?.as_blob()?, seed))
        };
        let sql = "SELECT boards.id, data FROM objects JOIN boards ON number = board UNION ALL
                   SELECT boards.id, board_blobs.id FROM board_blobs JOIN boards ON number = board";
        self.each(sql, [], hash, &mut |hash| {
            digest = digest.wrapping_add(hash);
            ControlFlow::Continue(())
        })?;
        Ok(digest)
    }

    fn entry_in(&self, origin: Origin, row: &Row) -> Result<Entry> {
        let board = BoardId(row.get(1)?);
        let author = match row.get::<_, Option<_>>(3)? {
            Some(person) => Some(Author {
                person: PersonId(person),
                link: ObjectId(row.get(4)?),
                name: row.get(5)?,
            }),
            None => None,
        };
        let skeletons: Vec<Object> = wire::decode(row.get_ref(6)?.as_blob()?)?;
        let patches = skeletons.iter().map(|skeleton| self.flesh_out(board, skeleton));
        let blob = row.get::<_, Option<_>>(7)?.map(|id| self.blob(board, BlobId(id)));
        Ok(Entry {
            origin,
            number: row.get::<_, i64>(0)? as u64,
            board,
            time: row.get::<_, i64>(2)? as u64,
            author,
            patches: patches.collect::<Result<_>>()?,
            blob: blob.transpose()?.flatten().map(Into::into),
        })
    }
}

impl Store for Reader {
    fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        let sql = concat!("SELECT data FROM objects WHERE ", board!(), " AND id = ?2");
        Ok(self.all(sql, params![board.0, id.0], object_in)?.pop())
    }

    fn records(&self, board: BoardId) -> Stored<Vec<Object>> {
        let sql =
            concat!("SELECT data FROM objects WHERE ", board!(), " AND cell = 0 AND id < x'01'");
        self.all(sql, [board.0], object_in)
    }

    fn boards(&self) -> Stored<Vec<BoardId>> {
        self.boards_after(None, usize::MAX)
    }

    fn boards_after(&self, after: Option<BoardId>, most: usize) -> Stored<Vec<BoardId>> {
        let after = after.as_ref().map_or(&[][..], |id| &id.0);
        let sql = "SELECT id FROM boards WHERE id > ? ORDER BY id LIMIT ?";
        self.all(sql, params![after, most as i64], |row| Ok(BoardId(row.get(0)?)))
    }

    fn latest_time(&self, board: BoardId) -> Stored<Millis> {
        let sql = concat!("SELECT coalesce(max(time), 0) FROM log WHERE ", board!());
        Ok(self.all(sql, [board.0], |row| Ok(row.get(0)?))?.pop().unwrap_or(0))
    }

    fn image(&self, board: BoardId, id: BlobId) -> Stored<Option<bytes::Bytes>> {
        Ok(self.blob(board, id)?.map(Into::into))
    }

    fn image_bytes(&self, board: BoardId) -> Stored<u64> {
        let sql = concat!(
            "SELECT coalesce(sum(length(data)), 0) FROM board_blobs JOIN blobs USING (id) WHERE ",
            board!()
        );
        Ok(self.all(sql, [board.0], |row| Ok(row.get(0)?))?.pop().unwrap_or(0))
    }

    fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()> {
        let sql =
            concat!("SELECT data FROM objects WHERE ", board!(), " AND cell BETWEEN ?2 AND ?3");
        let (first, last) = region.cells().into_inner();
        self.each(sql, params![board.0, u64::from(first), u64::from(last)], object_in, visit)
    }

    fn summary(&self, board: BoardId, cell: Cell) -> Stored<CellSummary> {
        let sql = concat!("SELECT summary FROM cells WHERE ", board!(), " AND cell = ?2");
        let read = |row: &Row| Ok(wire::decode(row.get_ref(0)?.as_blob()?)?);
        Ok(self.all(sql, params![board.0, u64::from(cell)], read)?.pop().unwrap_or_default())
    }

    fn linked(&self, board: BoardId, target: ObjectId, visit: Visit<ObjectId>) -> Stored<()> {
        let sql = concat!(
            "SELECT id FROM links INDEXED BY links_by_target WHERE ",
            board!(),
            " AND target = ?2"
        );
        self.each(sql, params![board.0, target.0], id_in, visit)
    }

    fn search(&self, board: BoardId, needle: &str, visit: Visit<ObjectId>) -> Stored<()> {
        let sql = concat!("SELECT id FROM texts WHERE ", board!(), " AND instr(text, ?2)");
        self.each(sql, params![board.0, needle], id_in, visit)
    }

    fn was_superseded(&self, board: BoardId, id: ObjectId, write: Write) -> Stored<bool> {
        Ok(self.superseded_value(board, id, write.tag, write.stamp)?.is_some())
    }

    fn holdings(&self) -> Stored<Holdings> {
        let read = |row: &Row| {
            Ok((Origin(row.get::<_, i64>(0)? as u64), wire::decode(row.get_ref(1)?.as_blob()?)?))
        };
        Ok(self.all("SELECT origin, numbers FROM holdings", [], read)?.into_iter().collect())
    }

    fn entries(&self, origin: Origin, numbers: Range<u64>, visit: Visit<Entry>) -> Stored<()> {
        let sql = "SELECT log.number, boards.id, time, person, link, name, skeleton, blob
                   FROM log JOIN boards ON boards.number = board
                   WHERE origin = ? AND log.number >= ? AND log.number < ? ORDER BY log.number";
        let range = params![origin.0 as i64, numbers.start as i64, numbers.end as i64];
        self.each(sql, range, |row| self.entry_in(origin, row), visit)
    }
}
