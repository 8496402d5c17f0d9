//! One stored board's objects, their overwritten values and the indexes that follow from them.
//!
//! A read that claims to give all of something compares what it found with a stored sum, so rows
//! that have gone missing are damage too.

use super::row::{
    BOARD_IDS, BOARDS, CELLS, Damage, ERASURES, IMAGES, LINKS, LOG, OBJECTS, Row, SUPERSEDED,
    TEXTS, Table, values, verify,
};
use super::tables::{Flow, GO_ON, STOP, Tables, Values, borrowed, owned};
use anyhow::Result;
use hub::{CellSummary, Summary, Visit, index_targets};
use protocol::board::{BoardId, Millis, Object, ObjectId, SessionId, Stamp, Tag, Text, Write};
use protocol::region::{Cell, Region};
use protocol::wire;

/// The cell number of what is not on the board.
pub(super) const UNPLACED: u64 = 0;

/// A row of `boards`. Whoever changes the board's rows through it then calls [`Self::save`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Board {
    pub(super) number: u64,
    pub id: BoardId,
    records: u64,
    superseded: u64,
    pub(super) log: u64,
    texts: u64,
    pub edits: u64,
    pub latest_time: Millis,
    pub image_bytes: u64,
}

pub(super) fn object_in(row: Row) -> Result<Object> {
    Ok(Object::from_stored(row.bytes(3))?)
}

pub(super) fn write_in(row: Row<'_>) -> (ObjectId, Write<'_>) {
    let (time, session, step) = (row.number(3), SessionId(row.id(4)), row.number(5) as u32);
    let stamp = Stamp { time, session, step };
    (ObjectId(row.id(1)), Write { tag: row.number(2) as Tag, stamp, value: row.bytes(6) })
}

fn searchable(object: &Object) -> Option<String> {
    let text = object.get::<Text>().filter(|text| !text.content.is_empty())?;
    Some(Text::searchable(&text.words()))
}

impl Board {
    /// The board that a row belongs to, or `None` if that was purged and the row waits to be deleted.
    pub(super) fn of_row(tables: Tables, row: Row) -> Result<Option<Self>> {
        let number = row.board().unwrap_or_default();
        let board = Self::numbered(tables, number)?;
        if board.is_none() {
            let is_retired =
                !tables.select(ERASURES, "WHERE retired = ?", values![number], |_| STOP)?;
            verify!(is_retired, "a row of the table {} belongs to no board", row.table.name);
        }
        Ok(board)
    }

    pub(super) fn empty(number: u64, id: BoardId) -> Self {
        Self { number, id, ..Self::default() }
    }

    /// A board with no rows, under a number that no board has had.
    pub(super) fn create(tables: Tables, id: BoardId) -> Result<Self> {
        let mut last = 0;
        tables.select(BOARDS, "ORDER BY number DESC", &[], |row| {
            last = row.number(0);
            STOP
        })?;
        let board = Self::empty(last + 1, id);
        // If damage hid the last boards, this one would inherit another's rows.
        verify!(
            !tables.has(OBJECTS, values![board.number])?,
            "a row of the table boards is missing"
        );
        board.register(tables).map(|()| board)
    }

    pub(super) fn register(&self, tables: Tables) -> Result<()> {
        tables.replace(Row::new(BOARD_IDS, values![self.id.0, self.number]))?;
        self.save(tables)
    }

    pub(super) fn save(&self, tables: Tables) -> Result<()> {
        let Self { number, id, records, superseded, log, texts, edits, latest_time, image_bytes } =
            self;
        tables.replace(Row::new(
            BOARDS,
            values![number, id.0, records, superseded, log, texts, edits, latest_time, image_bytes],
        ))
    }

    pub(super) fn from_row(row: Row) -> Self {
        Self {
            number: row.number(0),
            id: BoardId(row.id(1)),
            records: row.number(2),
            superseded: row.number(3),
            log: row.number(4),
            texts: row.number(5),
            edits: row.number(6),
            latest_time: row.number(7),
            image_bytes: row.number(8),
        }
    }

    pub fn find(tables: Tables, id: BoardId) -> Result<Option<Self>> {
        let Some(number) = tables.get_surely(BOARD_IDS, values![id.0], |row| Ok(row.number(1)))?
        else {
            return Ok(None);
        };
        let board = Self::numbered(tables, number)?.filter(|board| board.id == id);
        verify!(board.is_some(), "a row of the table boards is missing");
        Ok(board)
    }

    pub(super) fn numbered(tables: Tables, number: u64) -> Result<Option<Self>> {
        tables.get(BOARDS, values![number], |row| Ok(Self::from_row(row)))
    }

    /// Keeps the sums right for a row that comes (`1`) or goes (`-1`).
    pub(super) fn tally(&mut self, row: Row, sign: i64) {
        let add = |sum: &mut u64, amount: i64| *sum = sum.wrapping_add_signed(sign * amount);
        match row.table {
            OBJECTS if ObjectId(row.id(2)).is_record() => add(&mut self.records, row.checksum),
            SUPERSEDED => add(&mut self.superseded, row.checksum),
            TEXTS => add(&mut self.texts, row.checksum),
            IMAGES => add(&mut self.image_bytes, row.number(2) as i64),
            LOG => {
                add(&mut self.log, row.checksum);
                add(&mut self.edits, 1);
                self.latest_time = self.latest_time.max(row.number(3));
            }
            _ => {}
        }
    }

    /// Says whether the row is new.
    pub(super) fn insert(&mut self, tables: Tables, row: Row) -> Result<bool> {
        let is_new = tables.insert(row)?;
        if is_new {
            self.tally(row, 1);
        }
        Ok(is_new)
    }

    /// Deletes the rows whose key starts with `prefix`.
    pub(super) fn delete(
        &mut self,
        tables: Tables,
        table: &'static Table,
        prefix: Values,
    ) -> Result<()> {
        let mut keys = Vec::new();
        tables.each(table, prefix, |row| {
            self.tally(row, -1);
            keys.push(owned(row.key())?);
            GO_ON
        })?;
        keys.iter().try_for_each(|key| tables.delete(table, &borrowed(key)).map(drop))
    }

    pub fn object(&self, tables: Tables, id: ObjectId) -> Result<Option<Object>> {
        let (clause, mut found) = ("INDEXED BY objects_by_id WHERE board = ? AND id = ?", None);
        tables.select(OBJECTS, clause, values![self.number, id.0], |row| {
            let is_it = row.board() == Some(self.number) && row.id(2) == id.0;
            verify!(is_it, "the index objects_by_id is out of order");
            found = Some(object_in(row)?);
            STOP
        })?;
        Ok(found)
    }

    /// Verifies the index entries around the place where an object was not found.
    pub(super) fn verify_absent(&self, tables: Tables, id: ObjectId) -> Result<()> {
        let first = |clause: &str| {
            let sql = format!(
                "SELECT board, cell, id FROM objects INDEXED BY objects_by_id WHERE {clause}"
            );
            let mut entries = tables.connection.prepare_cached(&sql)?;
            let mut entries = entries.query(rusqlite::params![self.number, id.0])?;
            let Some(entry) = entries.next()? else { return anyhow::Ok(None) };
            let key = [entry.get_ref(0)?, entry.get_ref(1)?, entry.get_ref(2)?];
            let named = tables.get(OBJECTS, &key, |row| Ok((row.number(0), row.id(2))))?;
            verify!(
                named.is_some_and(|named| named != (self.number, id.0)),
                "the index objects_by_id is wrong"
            );
            Ok(named.filter(|named| named.0 == self.number))
        };
        // SQLite steps over an entry that it can't read when asked in one way, and stops at it in the other.
        for (side, order) in [("<", " DESC"), (">=", "")] {
            let passing =
                first(&format!("(board, id) {side} (?, ?) ORDER BY board{order}, id{order}"))?;
            let stopping = first(&format!("board = ? AND id {side} ? ORDER BY id{order}"))?;
            verify!(passing == stopping, "the index objects_by_id has an entry that can't be read");
        }
        Ok(())
    }

    /// An object that the log names.
    pub fn logged_object(&self, tables: Tables, id: ObjectId) -> Result<Object> {
        let missing = || Damage(format!("an object of board {} is missing", self.id));
        Ok(self.object(tables, id)?.ok_or_else(missing)?)
    }

    pub(super) fn records(&self, tables: Tables) -> Result<Vec<Object>> {
        let (mut records, mut found) = (Vec::new(), Self::default());
        tables.each(OBJECTS, values![self.number, UNPLACED], |row| {
            if !ObjectId(row.id(2)).is_record() {
                return STOP;
            }
            found.tally(row, 1);
            records.push(object_in(row)?);
            GO_ON
        })?;
        verify!(found.records == self.records, "a record of board {} is missing", self.id);
        Ok(records)
    }

    /// Deleted and partly known objects, and the records.
    pub fn each_unplaced(
        &self,
        tables: Tables,
        mut visit: impl FnMut(Object) -> Flow,
    ) -> Result<()> {
        tables.each(OBJECTS, values![self.number, UNPLACED], |row| visit(object_in(row)?)).map(drop)
    }

    pub fn scan(&self, tables: Tables, region: Region, visit: Visit<Object>) -> Result<()> {
        let (first, last) = region.cells().into_inner();
        let (first, last, mut found) = (u64::from(first), u64::from(last), Summary::default());
        let clause = "WHERE board = ? AND cell BETWEEN ? AND ? ORDER BY cell, id";
        let ended = tables.select(OBJECTS, clause, values![self.number, first, last], |row| {
            let belongs =
                row.board() == Some(self.number) && (first..=last).contains(&row.number(1));
            verify!(belongs, "the table objects is out of order");
            let object = object_in(row)?;
            found.add(Summary::of(&object));
            Ok(visit(object))
        })?;
        let is_whole = !ended || found == self.summary(tables, region.cell)?.of_region(region);
        verify!(is_whole, "the objects of a cell of board {} don't match its digest", self.id);
        Ok(())
    }

    pub(super) fn summary(&self, tables: Tables, cell: Cell) -> Result<CellSummary> {
        let read = |row: Row| Ok(wire::decode(row.bytes(2))?);
        Ok(tables
            .get_surely(CELLS, values![self.number, u64::from(cell)], read)?
            .unwrap_or_default())
    }

    pub(super) fn linked(
        &self,
        tables: Tables,
        target: ObjectId,
        visit: Visit<ObjectId>,
    ) -> Result<()> {
        let prefix = values![self.number, target.0];
        tables.each(LINKS, prefix, |row| Ok(visit(ObjectId(row.id(2)))))?;
        tables.verify_neighbours(LINKS, prefix)
    }

    pub(super) fn search(
        &self,
        tables: Tables,
        needle: &str,
        visit: Visit<ObjectId>,
    ) -> Result<()> {
        let mut found = Self::default();
        let ended = tables.each(TEXTS, values![self.number], |row| {
            found.tally(row, 1);
            let matches = String::from_utf8_lossy(row.bytes(2)).contains(needle);
            if matches { Ok(visit(ObjectId(row.id(1)))) } else { GO_ON }
        })?;
        verify!(!ended || found.texts == self.texts, "a text of board {} is missing", self.id);
        Ok(())
    }

    /// The value that a write had before it was overwritten.
    pub(super) fn superseded_value(
        &self,
        tables: Tables,
        id: ObjectId,
        Write { tag, stamp, .. }: Write,
    ) -> Result<Option<Vec<u8>>> {
        let (tag, step) = (u64::from(tag), u64::from(stamp.step));
        let key = values![self.number, id.0, tag, stamp.time, stamp.session.0, step];
        tables.get(SUPERSEDED, key, |row| Ok(row.bytes(6).to_vec()))
    }

    /// The overwritten values of one register, the latest first.
    pub fn each_earlier_value(
        &self,
        tables: Tables,
        (id, tag): (ObjectId, Tag),
        mut visit: impl FnMut(Write) -> Flow,
    ) -> Result<()> {
        let clause = "WHERE board = ? AND id = ? AND tag = ?
                      ORDER BY time DESC, session DESC, step DESC";
        let tag = u64::from(tag);
        let prefix = values![self.number, id.0, tag];
        let visit = |row: Row| {
            verify!(row.values.starts_with(prefix), "the table superseded is out of order");
            visit(write_in(row).1)
        };
        tables.select(SUPERSEDED, clause, prefix, visit).map(drop)
    }

    /// Every overwritten value.
    pub fn each_superseded(
        &self,
        tables: Tables,
        mut visit: impl FnMut(ObjectId, Write) -> Result<()>,
    ) -> Result<()> {
        let mut found = Self::default();
        tables.each(SUPERSEDED, values![self.number], |row| {
            found.tally(row, 1);
            let (id, write) = write_in(row);
            visit(id, write).and(GO_ON)
        })?;
        verify!(
            found.superseded == self.superseded,
            "some of the history of board {} is missing",
            self.id
        );
        Ok(())
    }

    pub(super) fn put_superseded(
        &mut self,
        tables: Tables,
        id: ObjectId,
        write: Write,
    ) -> Result<()> {
        let Write { tag, stamp, value } = write;
        let (number, tag, step) = (self.number, u64::from(tag), u64::from(stamp.step));
        let values = values![number, id.0, tag, stamp.time, stamp.session.0, step, value];
        let row = Row::new(SUPERSEDED, values);
        // Of two values under one stamp the greater counts, which is how a purge blanks one.
        if !self.insert(tables, row)?
            && self.superseded_value(tables, id, write)?.is_some_and(|held| *held < *value)
        {
            self.delete(tables, SUPERSEDED, row.key())?;
            self.insert(tables, row)?;
        }
        Ok(())
    }

    pub(super) fn put_object(&mut self, tables: Tables, object: &Object) -> Result<()> {
        let cell_of = |object: &Object| object.cell().map_or(UNPLACED, u64::from);
        let (number, id, cell, data) =
            (self.number, object.id(), cell_of(object), object.as_bytes());
        let values = values![number, cell, id.0, data];
        let row = Row::new(OBJECTS, values);
        // Most objects are new, and need no more than this.
        if !self.insert(tables, row)? {
            let old = self.logged_object(tables, id)?;
            self.tally(Row::new(OBJECTS, values![number, cell_of(&old), id.0, old.as_bytes()]), -1);
            self.each_index_row(&old, |board, row| {
                board.tally(row, -1);
                tables.delete(row.table, row.key()).map(drop)
            })?;
            tables.replace(row)?;
            self.tally(row, 1);
        }
        self.each_index_row(object, |board, row| board.insert(tables, row).map(drop))
    }

    /// The rows of `links` and `texts` that follow from an object.
    pub(super) fn each_index_row(
        &mut self,
        object: &Object,
        mut visit: impl FnMut(&mut Self, Row) -> Result<()>,
    ) -> Result<()> {
        if object.cell().is_none() {
            return Ok(());
        }
        let (number, id) = (self.number, object.id());
        for target in index_targets(object) {
            visit(self, Row::new(LINKS, values![number, target.0, id.0]))?;
        }
        match searchable(object) {
            Some(text) => visit(self, Row::new(TEXTS, values![number, id.0, text[..]])),
            None => Ok(()),
        }
    }

    pub(super) fn put_summary(
        &self,
        tables: Tables,
        cell: Cell,
        summary: &CellSummary,
    ) -> Result<()> {
        let cell = u64::from(cell);
        if summary.subtree.count == 0 {
            tables.delete(CELLS, values![self.number, cell]).map(drop)
        } else {
            tables.replace(Row::new(CELLS, values![self.number, cell, wire::encode(summary)[..]]))
        }
    }
}
