//! Makes a new database file from whatever sound rows it is given, in any order and however often.
//! [`settling`] then makes them agree with each other.

use super::board::{Board, object_in, write_in};
use super::erasure::Erasure;
use super::file::{self, DATABASE, PAGE_BYTES};
use super::images::Image;
use super::losses::Lost;
use super::row::{
    BOARD_IDS, BOARDS, CELLS, ERASURES, HOLDINGS, IMAGES, LINKS, OBJECTS, Row, SUPERSEDED, TEXTS,
};
use super::settling::{self, Claims};
use super::tables::Tables;
use super::{disk, salvage};
use anyhow::{Result, ensure};
use bytesize::ByteSize;
use hub::{Holdings, Origin, Sequences};
use protocol::board::{BoardId, Object, ObjectId};
use protocol::wire;
use rusqlite::Connection;
use std::path::{Path, PathBuf};

const UNFINISHED: &str = "unfinished.sqlite";
const SCRATCH: &str = "unfinished-scratch.sqlite";

pub fn remove_unfinished(folder: &Path) -> std::io::Result<()> {
    [UNFINISHED, SCRATCH].iter().try_for_each(|name| disk::remove_if_there(&folder.join(name)))
}

/// A folder with a rebuild's files in it, which go when this does.
struct Site(PathBuf);

impl Drop for Site {
    fn drop(&mut self) {
        let _ = remove_unfinished(&self.0);
    }
}

impl Site {
    /// Until it is finished, a file needs no care against a crash.
    fn create(&self, name: &str) -> Result<Connection> {
        disk::open_private(&self.0.join(name))?;
        let connection = file::connect_to_write(&self.0.join(name))?;
        connection.pragma_update(None, "page_size", PAGE_BYTES)?;
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")?;
        Ok(connection)
    }
}

pub struct Rebuild {
    connection: Connection,
    claims: Claims,
    has_doubts: bool,
    site: Site,
}

/// A finished file, on the disk but not yet in use.
pub struct Rebuilt {
    site: Site,
    /// It lacks something that the old database had.
    pub has_lost: bool,
}

impl Rebuilt {
    /// See [`file::replace`].
    pub fn install(&self) -> Result<()> {
        file::replace(&self.site.0, &self.site.0.join(UNFINISHED), self.has_lost)
    }
}

impl Rebuild {
    pub fn new(folder: &Path) -> Result<Self> {
        let site = Site(folder.to_owned());
        remove_unfinished(folder)?;
        let connection = site.create(UNFINISHED)?;
        file::create_tables(&connection)?;
        Ok(Self { connection, claims: Claims::default(), has_doubts: false, site })
    }

    /// As [`Self::new`], but it doesn't start to fill a disk that can't hold it.
    pub fn beside_the_database(folder: &Path) -> Result<Self> {
        let size =
            disk::length(&folder.join(DATABASE)) + disk::length(&folder.join(file::LOG_FILE));
        let (needed, free) = (size + size / 2, disk::free_bytes(folder).unwrap_or(u64::MAX));
        ensure!(
            free >= needed,
            "rebuilding it needs {} of free disk, and there is {}",
            ByteSize(needed),
            ByteSize(free)
        );
        Self::new(folder)
    }

    /// Rebuilds a folder's database, whose write-ahead log must be empty.
    pub fn salvage(folder: &Path) -> Result<Rebuilt> {
        let mut rebuild = Self::beside_the_database(folder)?;
        salvage::each_row(&folder.join(DATABASE), &mut |row| rebuild.add(row))?;
        rebuild.finish()
    }

    pub(super) fn tables(&self) -> Tables<'_> {
        Tables::new(&self.connection)
    }

    pub(super) fn add(&mut self, row: Row) -> Result<()> {
        let tables = Tables::new(&self.connection);
        let mut board = Board::empty(row.board().unwrap_or_default(), BoardId::default());
        match row.table {
            BOARDS => self.add_board(BoardId(row.id(1)), row.number(0)),
            BOARD_IDS => self.add_board(BoardId(row.id(0)), row.number(1)),
            OBJECTS => self.add_object(board.number, &object_in(row)?)?,
            SUPERSEDED => {
                let (id, write) = write_in(row);
                board.put_superseded(tables, id, write)?;
            }
            HOLDINGS => {
                let claimed = self.claims.holdings.entry(Origin(row.number(0))).or_default();
                let numbers: Sequences = wire::decode(row.bytes(1)).unwrap_or_default();
                numbers.ranges().for_each(|range| claimed.insert(range));
            }
            IMAGES => drop(self.claims.images.insert((board.number, Image::from_row(row).id))),
            ERASURES => {
                if let Erasure::Board { retired } = Erasure::from_row(row) {
                    self.claims.retired.insert(retired);
                }
                // The new file will have none of it, but the tiles may.
                Erasure::Wipe.queue(tables, BoardId(row.id(0)))?;
            }
            CELLS | LINKS | TEXTS => {}
            _ => drop(tables.insert(row)?),
        }
        Ok(())
    }

    fn add_board(&mut self, id: BoardId, number: u64) {
        let latest = self.claims.numbers.entry(id).or_insert(number);
        *latest = number.max(*latest);
    }

    pub(super) fn add_object(&self, board: u64, object: &Object) -> Result<()> {
        settling::merge_object(self.tables(), board, object)
    }

    /// Records that an object may have been altered.
    pub(super) fn doubt(&mut self, board: u64, object: ObjectId) -> Result<()> {
        let id =
            self.claims.numbers.iter().find(|(_, number)| **number == board).map(|(id, _)| *id);
        self.has_doubts = true;
        // It belongs to no entry, so no catch-up ends it.
        id.map_or(Ok(()), |id| Lost::Doubtful(id, object).record(self.tables(), Origin(0), 0..0))
    }

    pub(super) fn claimed(&self) -> &Holdings {
        &self.claims.holdings
    }

    pub fn finish(self) -> Result<Rebuilt> {
        let scratch = self.site.create(SCRATCH)?;
        let has_lost = settling::settle(self.tables(), &scratch, &self.claims)? || self.has_doubts;

        let Self { connection, site, .. } = self;
        connection.execute_batch("COMMIT")?;
        drop((connection, scratch));
        disk::remove_if_there(&site.0.join(SCRATCH))?;
        disk::open_private(&site.0.join(UNFINISHED))?.sync_all()?;
        Ok(Rebuilt { site, has_lost })
    }
}
