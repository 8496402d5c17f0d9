//! Verifies a whole database, a slice at a time and each slice in a snapshot of its own.
//!
//! Every check is about one row and those that it names, so none needs the whole at one moment.
//! Together they prove that nothing is missing: holdings name the log, the log names every value and
//! image, and each object names its index entries and its cell.

use super::Reader;
use super::board::{Board, UNPLACED, object_in};
use super::file::{self, PAGE_BYTES};
use super::images::Image;
use super::log::{self, Edit};
use super::row::{
    BOARD_IDS, BOARDS, CELLS, GAPS, HOLDINGS, IMAGES, LOG, OBJECTS, Row, TABLES, values, verify,
};
use super::tables::{Cursor, GO_ON, STOP, Tables};
use anyhow::Result;
use hub::{EntryNumber, Origin};
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use std::ops::ControlFlow;

const SLICE_BYTES: usize = 256 << 10;
/// What a log entry's look-ups cost for each of its bytes.
const LOG_WEIGHT: usize = 4;
/// SQLite's own check, of free pages and page headers, needs one snapshot for the whole file. In a
/// larger file, such damage shows when the page is next written.
const MAX_QUICK_CHECK_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Scrub {
    /// An index into [`TABLES`].
    table: usize,
    cursor: Cursor,
}

impl Scrub {
    /// Verifies everything without a pause.
    pub fn run(reader: &Reader) -> Result<()> {
        let mut scrub = Self::default();
        while !scrub.step(reader)? {}
        Ok(())
    }

    /// Verifies the next slice, and says whether it was the last.
    pub fn step(&mut self, reader: &Reader) -> Result<bool> {
        self.step_with(reader, &mut |_| Ok(()))
    }

    pub(super) fn step_with(
        &mut self,
        reader: &Reader,
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<bool> {
        reader.tables(|tables| {
            if self.table == TABLES.len() {
                return verify_structure(tables).map(|()| true);
            }
            let mut slice = Slice { tables, board: None, spent: 0 };
            while let Some(table) = TABLES.get(self.table) {
                let ended = tables.walk(table, &mut self.cursor, |row| {
                    slice.verify(row)?;
                    visit(row)?;
                    if slice.spent < SLICE_BYTES { GO_ON } else { STOP }
                })?;
                if !ended {
                    break;
                }
                *self = Self { table: self.table + 1, cursor: Cursor::default() };
            }
            Ok(false)
        })
    }
}

fn verify_structure(tables: Tables) -> Result<()> {
    let connection = tables.connection;
    file::verify_schema(connection)?;
    let pages: u64 = connection.query_row("PRAGMA page_count", [], |row| row.get(0))?;
    if pages * PAGE_BYTES as u64 <= MAX_QUICK_CHECK_BYTES {
        // A page that is cached says nothing of the disk.
        connection.execute_batch("PRAGMA shrink_memory")?;
        let verdict: String =
            connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        verify!(verdict == "ok", "SQLite finds a fault: {}", verdict.lines().last().unwrap_or(""));
    }
    Ok(())
}

struct Slice<'a> {
    tables: Tables<'a>,
    /// Of the last row that had one.
    board: Option<Board>,
    spent: usize,
}

impl Slice<'_> {
    fn verify(&mut self, row: Row) -> Result<()> {
        let tables = self.tables;
        self.spent += row.size() * if row.table == LOG { LOG_WEIGHT } else { 1 };
        match row.table {
            BOARD_IDS => drop(Board::find(tables, BoardId(row.id(0)))?),
            BOARDS => {
                let board = Board::from_row(row);
                let is_listed = Board::find(tables, board.id)? == Some(board);
                verify!(is_listed, "board {} is missing from the table board_ids", board.id);
                board.records(tables)?;
            }
            HOLDINGS => {
                let origin = Origin(row.number(0));
                for range in log::held(tables, origin)?.ranges() {
                    self.verify_accounted(origin, range.start, range.start)?;
                }
            }
            GAPS => self.verify_accounted(Origin(row.number(0)), row.number(1), row.number(2))?,
            LOG => {
                self.verify_accounted(Origin(row.number(0)), row.number(1), row.number(1) + 1)?
            }
            _ => {}
        }
        if row.board().is_some_and(|number| self.board.is_none_or(|last| last.number != number)) {
            self.board = Board::of_row(tables, row)?;
        }
        match (row.table, self.board) {
            (IMAGES, Some(board)) => self.verify_image(&board, Image::from_row(row)),
            (CELLS, Some(board)) => self.verify_cell(&board, Cell::try_from(row.number(1))?),
            (OBJECTS, Some(board)) => self.verify_object(board, row),
            (LOG, Some(board)) => {
                let edit = Edit::from_row(row);
                log::verify_indexed(tables, &board, &edit)?;
                edit.stored_image(tables, &board)?;
                edit.patches(tables, &board).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// `number` must be held, and if `next` is held too it must be a row or in a gap.
    fn verify_accounted(&self, origin: Origin, number: u64, next: u64) -> Result<()> {
        let held = log::held(self.tables, origin)?;
        verify!(held.contains(EntryNumber(number)), "a row of the table holdings is missing");
        if held.contains(EntryNumber(next)) {
            log::each_row(self.tables, origin, next..next + 1, |_| STOP)?;
        }
        Ok(())
    }

    fn verify_image(&self, board: &Board, image: Image) -> Result<()> {
        let (id, chunks) = (image.id, image.chunks());
        let indexed = "SELECT 1 FROM images INDEXED BY images_by_id WHERE id = ? AND board = ?";
        let whole = "SELECT 1 WHERE (SELECT count(*) FROM chunks WHERE image = ?) = ?";
        let is_sound = self.tables.exists(indexed, values![id.0, board.number])?
            && self.tables.exists(whole, values![id.0, chunks])?;
        verify!(is_sound, "a part of image {id} is missing");
        Ok(())
    }

    fn verify_cell(&mut self, board: &Board, cell: Cell) -> Result<()> {
        let summary = board.summary(self.tables, cell)?;
        board.scan(
            self.tables,
            Region { cell, deep: false },
            &mut |_| ControlFlow::Continue(()),
        )?;
        self.spent += summary.own.bytes as usize + 1024;
        let mut subtree = summary.own;
        for child in cell.children() {
            subtree.add(board.summary(self.tables, child)?.subtree);
        }
        let parent = cell.parent().map(u64::from);
        let has_parent =
            parent.is_none() || self.tables.has(CELLS, values![board.number, parent])?;
        verify!(
            subtree == summary.subtree && has_parent,
            "the cells of board {} don't add up",
            board.id
        );
        Ok(())
    }

    fn verify_object(&self, mut board: Board, row: Row) -> Result<()> {
        let (tables, object, cell) = (self.tables, object_in(row)?, row.number(1));
        let mut is_indexed = board.object(tables, object.id())?.as_ref() == Some(&object)
            && (cell == UNPLACED || tables.has(CELLS, values![board.number, cell])?);
        board.each_index_row(&object, |_, row| {
            is_indexed &= tables.has(row.table, row.key())?;
            Ok(())
        })?;
        verify!(is_indexed, "an index lacks an object of board {}", board.id);
        Ok(())
    }
}
