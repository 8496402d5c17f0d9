//! Tiles on the disk: a folder for each board, and a file for each tile.
//!
//! Nothing here is synced or precious. A file that is missing, torn or from another version of the
//! painter is the same as none, and the tile is drawn again.

use drawing::render::overview::Rendition;
use protocol::board::{BoardId, Millis};
use protocol::region::{Cell, Region};
use protocol::wire::{self, Reader, put_unsigned};
use serde_bytes::ByteBuf;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::{fs, io};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Raise it when tiles come to look different, or are stored differently.
const VERSION: u64 = 2;

/// What a picture shows.
#[derive(Clone, Copy)]
pub struct Basis {
    /// Of the objects in it.
    pub digest: u64,
    /// It has every edit that was saved before this.
    pub time: Millis,
}

#[derive(Clone, Copy)]
pub enum Slot {
    /// What browsers are sent.
    Tile(Region),
    /// What a cell's subtree adds to its parent's tile.
    Part(Cell),
}

pub struct Cache {
    folder: PathBuf,
    /// How many times a board was forgotten. It is held while a file is written.
    purges: Mutex<u64>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, purges: Mutex::new(0) }
    }

    /// In hexadecimal, since some file systems can't tell capitals from small letters.
    fn folder_of(&self, board: BoardId) -> PathBuf {
        self.folder.join(board.0.map(|byte| format!("{byte:02x}")).concat())
    }

    fn path(&self, board: BoardId, slot: Slot) -> PathBuf {
        let (cell, kind) = match slot {
            Slot::Tile(Region { cell, deep }) => (cell, if deep { "deep" } else { "own" }),
            Slot::Part(cell) => (cell, "part"),
        };
        self.folder_of(board).join(format!("{:x}.{kind}", u64::from(cell)))
    }

    fn lock(&self) -> MutexGuard<'_, u64> {
        self.purges.lock().expect("a panic ends the process")
    }

    /// Take this before reading a board, and give it to [`Self::put`].
    pub fn epoch(&self) -> u64 {
        *self.lock()
    }

    pub fn get(&self, board: BoardId, slot: Slot) -> Option<(Basis, Vec<u8>)> {
        let file = fs::read(self.path(board, slot)).ok()?;
        let (hash, rest) = file.split_first_chunk()?;
        let mut rest = Some(Reader(rest)).filter(|rest| checksum(rest.0) == *hash)?;
        Some((Basis { digest: rest.unsigned()?, time: rest.unsigned()? }, rest.0.to_vec()))
    }

    /// Stores nothing if a board was forgotten since `epoch`: the picture may show what was purged.
    pub fn put(
        &self,
        epoch: u64,
        board: BoardId,
        slot: Slot,
        basis: Basis,
        content: &[u8],
    ) -> io::Result<()> {
        let mut body = Vec::with_capacity(content.len() + 20);
        put_unsigned(&mut body, basis.digest);
        put_unsigned(&mut body, basis.time);
        body.extend(content);
        let purges = self.lock();
        if *purges != epoch {
            return Ok(());
        }
        let draft = self.folder_of(board).join("draft");
        crate::storage::make_private_folder(&self.folder_of(board))?;
        fs::write(&draft, [&checksum(&body)[..], &body].concat())?;
        fs::rename(draft, self.path(board, slot))
    }

    /// Removes the pictures of some cells, and stores none that is being drawn.
    pub fn forget_cells(
        &self,
        board: BoardId,
        cells: impl Iterator<Item = Cell>,
    ) -> io::Result<()> {
        let mut purges = self.lock();
        *purges += 1;
        for cell in cells {
            let tiles = [true, false].map(|deep| Slot::Tile(Region { cell, deep }));
            for slot in tiles.into_iter().chain([Slot::Part(cell)]) {
                match fs::remove_file(self.path(board, slot)) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    pub fn forget(&self, board: BoardId) -> io::Result<()> {
        let mut purges = self.lock();
        *purges += 1;
        match fs::remove_dir_all(self.folder_of(board)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, VERSION).to_be_bytes()
}

pub fn pack(renditions: Vec<Rendition>) -> Vec<u8> {
    let fields = |Rendition { side, palette, rows }| (side, palette, ByteBuf::from(rows));
    wire::encode(&renditions.into_iter().map(fields).collect::<Vec<_>>())
}

/// The sharpest rendition within `budget` bytes, or else the smallest.
pub fn unpack(content: &[u8], budget: usize) -> Option<Rendition> {
    let all: Vec<(u32, Vec<u32>, ByteBuf)> = wire::decode(content).ok()?;
    let all = all.into_iter().map(|(side, palette, rows)| Rendition {
        side,
        palette,
        rows: rows.into_vec(),
    });
    all.reduce(|sharper, next| if sharper.png_size() <= budget { sharper } else { next })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_drawn_before_a_purge_is_not_stored_after_it() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, board, slot) =
            (Cache::new(folder.path().into()), BoardId([1; 12]), Slot::Part(Cell::ROOT));
        let (epoch, basis) = (cache.epoch(), Basis { digest: 1, time: 2 });
        cache.put(epoch, board, slot, basis, b"secret").unwrap();
        assert_eq!(cache.get(board, slot).unwrap().1, b"secret");
        cache.forget(board).unwrap();
        cache.put(epoch, board, slot, basis, b"secret").unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
