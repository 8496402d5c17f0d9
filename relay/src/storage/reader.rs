//! Reads a data folder, from any thread and without blocking the writer. All that it gives has been
//! verified, and any damage that it meets is reported to the [`Database`].

use super::board::Board;
use super::database::{Database, Snapshot};
use super::images::Image;
use super::log;
use super::losses::{self, Loss};
use super::row::{BOARD_IDS, ERASURES, IMAGES, OBJECTS, values};
use super::tables::{GO_ON, STOP, Tables};
use anyhow::Result;
use hub::{
    CellSummary, Entry, Holdings, Origin, Records, Store, StoreError, Stored, Visit, holdings,
};
use protocol::board::{BlobId, BoardId, Millis, Object, ObjectId, Write};
use protocol::region::{Cell, Region};
use serde::Serialize;
use std::cell::Cell as Mutable;
use std::ops::Range;
use std::sync::Arc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub struct Reader {
    database: Arc<Database>,
    snapshot: Option<Snapshot>,
    lookups: Mutable<Option<Lookups>>,
}

/// A bulk import asks for each of its new objects in turn, on the thread that serves everyone. So
/// after this many misses in a row within one commit, the rest are taken on trust.
const MAX_VERIFIED_MISSES: u32 = 32;

/// What the last look-ups of objects have in common.
#[derive(Clone, Copy)]
struct Lookups {
    board: Board,
    /// The [`Database::commits`] that `board` was read after.
    commits: u64,
    misses: u32,
}

#[derive(Serialize)]
pub struct Listing {
    pub board: String,
    pub title: String,
    pub objects: u64,
    /// Of the objects on the board now.
    pub object_bytes: u64,
    pub image_bytes: u64,
    /// How many its history holds.
    pub edits: u64,
    pub changed_ms: Millis,
}

impl Reader {
    pub(super) fn new(database: Arc<Database>) -> Self {
        Self { database, snapshot: None, lookups: Mutable::default() }
    }

    /// Runs `read` on the database as it stands now, whatever is written meanwhile. The write-ahead
    /// log can't be emptied until it ends, so `read` must wait for nothing, and it fails if the log
    /// nears its bound.
    pub fn snapshot<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let report = |error: &anyhow::Error| self.database.inspect(error);
        if self.snapshot.is_some() {
            return read(self).inspect_err(report);
        }
        let snapshot = Some(self.database.snapshot()?);
        // Reporting within the snapshot means that it is about the file that is in use.
        let within = Self { snapshot, ..Self::new(self.database.clone()) };
        read(&within).inspect_err(report)
    }

    pub(crate) fn tables<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Result<T> {
        self.snapshot(|reader| {
            let snapshot = reader.snapshot.as_ref().expect("this is within a snapshot");
            read(Tables::giving_way(snapshot.connection(), &|| snapshot.must_give_way()))
        })
    }

    fn read<T>(&self, read: impl FnOnce(Tables) -> Result<T>) -> Stored<T> {
        self.tables(read).map_err(|error| {
            // Damage is logged once, by whoever mends it.
            if self.database.damage().is_none() {
                tracing::error!("cannot read the database: {error:#}");
            }
            StoreError(error.to_string())
        })
    }

    /// A board that isn't stored reads as empty.
    fn on_board<T: Default>(
        &self,
        id: BoardId,
        read: impl FnOnce(Tables, &Board) -> Result<T>,
    ) -> Stored<T> {
        self.read(|tables| match Board::find(tables, id)? {
            Some(board) => read(tables, &board),
            None => Ok(T::default()),
        })
    }

    fn on_image<T>(
        &self,
        board: BoardId,
        id: BlobId,
        read: impl FnOnce(Tables, Image) -> Result<T>,
    ) -> Stored<Option<T>> {
        self.on_board(board, |tables, board| {
            Image::find(tables, board, id)?.map(|image| read(tables, image)).transpose()
        })
    }

    /// The length of an image, if it was added to this board.
    pub fn image_size(&self, board: BoardId, id: BlobId) -> Stored<Option<u64>> {
        self.on_image(board, id, |_, image| Ok(image.size))
    }

    /// One piece of an image, of [`IMAGE_CHUNK_BYTES`](super::IMAGE_CHUNK_BYTES) unless it is the last.
    pub fn image_chunk(&self, board: BoardId, id: BlobId, index: u64) -> Stored<Option<Vec<u8>>> {
        self.on_image(board, id, |tables, image| image.chunk(tables, index))
    }

    /// The whole of an image.
    pub fn blob(&self, board: BoardId, id: BlobId) -> Stored<Option<Vec<u8>>> {
        self.on_image(board, id, |tables, image| image.content(tables))
    }

    /// What damage has destroyed, and no other keeper has supplied yet.
    pub fn losses(&self) -> Stored<Vec<Loss>> {
        self.read(losses::report)
    }

    /// A sentence for those who use a board, if it has lost anything.
    pub fn losses_of(&self, board: BoardId) -> Stored<Option<String>> {
        let board = Some(board.to_string());
        Ok(self.losses()?.iter().find(|loss| loss.board == board).and_then(Loss::note))
    }

    /// Whether no file has any of what was purged from a board.
    pub fn is_erased(&self, board: BoardId) -> Stored<bool> {
        self.read(|tables| Ok(tables.get_surely(ERASURES, values![board.0], |_| Ok(()))?.is_none()))
    }

    /// Whether these entries have been written.
    pub fn holds(&self, entries: &Holdings) -> Stored<bool> {
        Ok(holdings::lacking(entries, &self.holdings()?).is_empty())
    }

    /// A board's records, unless there is no such board or it has been purged.
    pub fn live_records(&self, board: BoardId) -> Stored<Option<Records>> {
        let records = self.records(board)?.into_iter().map(|record| (record.id(), record));
        Ok(Some(Records(records.collect())).filter(|all| !all.0.is_empty() && !all.is_purged()))
    }

    /// The boards that haven't been purged, largest first.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        let mut listings = Vec::new();
        for id in self.boards_after(None, usize::MAX)? {
            let Some(records) = self.live_records(id)? else { continue };
            let board = self.on_board(id, |_, board| Ok(*board))?;
            let whole = self.summary(id, Cell::ROOT)?.subtree;
            listings.push(Listing {
                board: id.to_string(),
                title: records.title(),
                objects: whole.count,
                object_bytes: whole.bytes,
                image_bytes: board.image_bytes,
                edits: board.edits,
                changed_ms: board.latest_time,
            });
        }
        listings.sort_by_key(|board| std::cmp::Reverse(board.object_bytes + board.image_bytes));
        Ok(listings)
    }

    /// A hash of every object, deleted ones too, and every image's id. It reads them all.
    pub fn state_digest(&self) -> Result<u64> {
        self.tables(|tables| {
            let (mut digest, mut last) = (0u64, None::<Board>);
            for (table, column) in [(OBJECTS, 3), (IMAGES, 1)] {
                tables.each(table, &[], |row| {
                    if last.is_none_or(|board| Some(board.number) != row.board()) {
                        last = Board::of_row(tables, row)?;
                    }
                    let hash =
                        |board: Board| xxh3_64_with_seed(row.bytes(column), xxh3_64(&board.id.0));
                    digest = digest.wrapping_add(last.map_or(0, hash));
                    GO_ON
                })?;
            }
            Ok(digest)
        })
    }
}

impl Store for Reader {
    fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        let commits = self.database.commits();
        let last =
            self.lookups.get().filter(|last| (last.board.id, last.commits) == (board, commits));
        self.read(|tables| {
            let found =
                last.map_or_else(|| Board::find(tables, board), |last| Ok(Some(last.board)))?;
            let Some(board) = found else { return Ok(None) };
            let object = board.object(tables, id)?;
            let misses = if object.is_some() { 0 } else { last.map_or(0, |last| last.misses) + 1 };
            if (1..=MAX_VERIFIED_MISSES).contains(&misses) {
                board.verify_absent(tables, id)?;
            }
            self.lookups.set(Some(Lookups { board, commits, misses }));
            Ok(object)
        })
    }

    fn records(&self, board: BoardId) -> Stored<Vec<Object>> {
        self.on_board(board, |tables, board| board.records(tables))
    }

    fn boards_after(&self, after: Option<BoardId>, most: usize) -> Stored<Vec<BoardId>> {
        let (after, mut boards) = (after.as_ref().map_or(&[][..], |id| &id.0), Vec::new());
        self.read(|tables| {
            tables.select(BOARD_IDS, "WHERE id > ? ORDER BY id", values![after], |row| {
                if boards.len() == most {
                    return STOP;
                }
                boards.push(BoardId(row.id(0)));
                GO_ON
            })
        })?;
        Ok(boards)
    }

    fn latest_time(&self, board: BoardId) -> Stored<Millis> {
        self.on_board(board, |_, board| Ok(board.latest_time))
    }

    fn image(&self, board: BoardId, id: BlobId) -> Stored<Option<bytes::Bytes>> {
        Ok(self.blob(board, id)?.map(Into::into))
    }

    fn image_bytes(&self, board: BoardId) -> Stored<u64> {
        self.on_board(board, |_, board| Ok(board.image_bytes))
    }

    fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()> {
        self.on_board(board, |tables, board| board.scan(tables, region, visit))
    }

    fn summary(&self, board: BoardId, cell: Cell) -> Stored<CellSummary> {
        self.on_board(board, |tables, board| board.summary(tables, cell))
    }

    fn linked(&self, board: BoardId, target: ObjectId, visit: Visit<ObjectId>) -> Stored<()> {
        self.on_board(board, |tables, board| board.linked(tables, target, visit))
    }

    fn search(&self, board: BoardId, needle: &str, visit: Visit<ObjectId>) -> Stored<()> {
        self.on_board(board, |tables, board| board.search(tables, needle, visit))
    }

    fn was_superseded(&self, board: BoardId, id: ObjectId, write: Write) -> Stored<bool> {
        self.on_board(board, |tables, board| {
            Ok(board.superseded_value(tables, id, write)?.is_some())
        })
    }

    fn holdings(&self) -> Stored<Holdings> {
        self.read(log::holdings)
    }

    fn entries(&self, origin: Origin, numbers: Range<u64>, visit: Visit<Entry>) -> Stored<()> {
        self.read(|tables| log::entries(tables, origin, numbers, visit))
    }
}
