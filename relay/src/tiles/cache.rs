//! Tiles on the disk: a folder for each board, and a file for each tile.
//!
//! Nothing here is synced or precious. A file that is missing, torn or from another version of the
//! painter is the same as none, and the tile is drawn again. When the files outgrow their bound, those
//! that are quickest to draw again are removed: the finest, and of those the oldest.

use drawing::render::overview::Rendition;
use protocol::board::{BoardId, Millis};
use protocol::region::{Cell, Region};
use protocol::wire::{self, Reader, put_unsigned};
use serde_bytes::{ByteBuf, Bytes};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;
use std::{fs, io};
use xxhash_rust::xxh3::xxh3_64;

/// Raise it when tiles come to look different, or are stored differently.
const VERSION: u64 = 3;

/// Enough for the parts of a tile that is being drawn to last until it is finished.
pub const LEAST_BOUND: u64 = 16 << 20;
/// A file takes whole blocks of the disk.
const BLOCK_BYTES: u64 = 4096;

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
    /// Held while a file is written, and while pictures are forgotten.
    changing: Mutex<()>,
    /// Rises after each time that pictures are forgotten.
    epoch: AtomicU64,
    bound: AtomicU64,
    /// No less than the files take. `None` until they have been counted.
    used: Mutex<Option<u64>>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            changing: Mutex::default(),
            epoch: 0.into(),
            bound: u64::MAX.into(),
            used: Mutex::new(None),
        }
    }

    pub fn set_bound(&self, bytes: u64) {
        self.bound.store(bytes, Ordering::Relaxed);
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

    fn lock(&self) -> MutexGuard<'_, ()> {
        self.changing.lock().expect("a panic ends the process")
    }

    /// Take this before reading a board, and give it to [`Self::put`].
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::SeqCst)
    }

    /// Whatever was read before `remove` has ended is of an earlier epoch.
    fn forgetting(&self, remove: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let _changing = self.lock();
        let removed = remove();
        self.epoch.fetch_add(1, Ordering::SeqCst);
        removed
    }

    pub fn get(&self, board: BoardId, slot: Slot) -> Option<(Basis, Vec<u8>)> {
        let file = fs::read(self.path(board, slot)).ok()?;
        let (hash, rest) = file.split_first_chunk()?;
        let mut rest = Some(Reader(rest)).filter(|rest| checksum(rest.0) == *hash)?;
        rest.unsigned().filter(|&version| version == VERSION)?;
        Some((Basis { digest: rest.unsigned()?, time: rest.unsigned()? }, rest.0.to_vec()))
    }

    /// The digest that a picture claims. Only its start is read, so it may yet prove to be torn.
    pub fn digest(&self, board: BoardId, slot: Slot) -> Option<u64> {
        let mut start = [0; 20];
        fs::File::open(self.path(board, slot)).ok()?.read_exact(&mut start).ok()?;
        let mut start = Reader(&start[8..]);
        start.unsigned().filter(|&version| version == VERSION).and(start.unsigned())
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
        let mut body = Vec::with_capacity(content.len() + 24);
        put_unsigned(&mut body, VERSION);
        put_unsigned(&mut body, basis.digest);
        put_unsigned(&mut body, basis.time);
        body.extend(content);
        let path = self.path(board, slot);
        self.make_room(on_disk(8 + body.len() as u64), &path);
        let _changing = self.lock();
        if self.epoch() != epoch {
            return Ok(());
        }
        let draft = self.folder_of(board).join("draft");
        crate::storage::make_private_folder(&self.folder_of(board))?;
        fs::write(&draft, [&checksum(&body)[..], &body].concat())?;
        fs::rename(draft, path)
    }

    /// The bound, or less on a tight disk: the database needs the room more.
    fn bound_at(&self, used: u64) -> u64 {
        let free = self.folder.parent().and_then(crate::storage::free_bytes).unwrap_or(u64::MAX);
        self.bound.load(Ordering::Relaxed).min(LEAST_BOUND.max(used.saturating_add(free) / 4))
    }

    fn used(&self) -> MutexGuard<'_, Option<u64>> {
        self.used.lock().expect("a panic ends the process")
    }

    fn count(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }

    pub fn is_half_full(&self) -> bool {
        let used = *self.used().get_or_insert_with(|| self.count());
        used > self.bound_at(used) / 2
    }

    /// Makes room for a file of so many bytes, in the place of any that is at `path`.
    fn make_room(&self, bytes: u64, path: &Path) {
        let mut used = self.used();
        let used = used.get_or_insert_with(|| self.count());
        let (bound, replaced) = (self.bound_at(*used), fs::metadata(path));
        let after = used.saturating_sub(replaced.map_or(0, |old| on_disk(old.len()))) + bytes;
        // Reading the folders takes a while, so a quarter is cleared at a time.
        *used = if after > bound { self.shrink_to(bound / 4 * 3) + bytes } else { after };
    }

    /// Gives the bytes that are left. It goes through the files twice, so as not to hold their names.
    fn shrink_to(&self, most: u64) -> u64 {
        let mut files = Vec::from_iter(self.files().map(|file| (file.worth, file.bytes)));
        files.sort_unstable();
        let mut kept = 0;
        let best_removed = files.into_iter().rev().find(|(_, bytes)| {
            kept += bytes;
            kept > most
        });
        let Some((best_removed, _)) = best_removed else { return kept };
        let stays = |file: &File| file.worth > best_removed || fs::remove_file(&file.path).is_err();
        self.files().filter(stays).map(|file| file.bytes).sum()
    }

    fn files(&self) -> impl Iterator<Item = File> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let boards = entries(self.folder.clone());
        boards.flat_map(move |board| entries(board.path())).filter_map(|entry| {
            let (path, found) = (entry.path(), entry.metadata().ok()?);
            let cell = u64::from_str_radix(path.file_stem()?.to_str()?, 16).ok()?;
            let worth = (Cell::try_from(cell).ok()?.level(), found.modified().ok()?, cell);
            Some(File { path, bytes: on_disk(found.len()), worth })
        })
    }

    /// Removes the pictures of some cells, and stores none that is being drawn.
    pub fn forget_cells(
        &self,
        board: BoardId,
        cells: impl Iterator<Item = Cell>,
    ) -> io::Result<()> {
        let slots = cells.flat_map(|cell| {
            let tiles = [true, false].map(|deep| Slot::Tile(Region { cell, deep }));
            tiles.into_iter().chain([Slot::Part(cell)])
        });
        let mut paths = slots.map(|slot| self.path(board, slot));
        self.forgetting(|| paths.try_for_each(|path| unless_missing(fs::remove_file(path))))
    }

    pub fn forget(&self, board: BoardId) -> io::Result<()> {
        self.forgetting(|| unless_missing(fs::remove_dir_all(self.folder_of(board))))
    }
}

fn unless_missing(removal: io::Result<()>) -> io::Result<()> {
    match removal {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

struct File {
    path: PathBuf,
    bytes: u64,
    /// The least is removed first: by level, time and cell.
    worth: (u8, SystemTime, u64),
}

fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(BLOCK_BYTES)
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxh3_64(bytes).to_be_bytes()
}

pub fn pack(renditions: &[Rendition]) -> Vec<u8> {
    let fields = renditions.iter().map(|it| (it.side, &it.palette, Bytes::new(&it.rows)));
    wire::encode(&Vec::from_iter(fields))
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

    #[test]
    fn the_files_keep_within_their_bound_across_restarts_and_the_finest_go_first() {
        let (folder, bound) = (tempfile::tempdir().unwrap(), 40 * BLOCK_BYTES);
        let (mut rng, board) = (fastrand::Rng::with_seed(1), BoardId([1; 12]));
        let (coarse, basis) = (Slot::Part(Cell::at(6, 0, 0)), Basis { digest: 1, time: 2 });
        let start = || {
            let cache = Cache::new(folder.path().into());
            cache.set_bound(bound);
            cache
        };
        start().put(0, board, coarse, basis, b"slow to draw").unwrap();
        for cache in [start(), start(), start()] {
            for _ in 0..60 {
                let cell = Cell::at(rng.u8(..3), rng.i64(0..20_000), rng.i64(0..20_000));
                let (board, slot) = (BoardId([rng.u8(1..4); 12]), Slot::Part(cell));
                cache.put(0, board, slot, basis, &vec![7; rng.usize(..12_000)]).unwrap();
                assert!(cache.count() <= bound && cache.digest(board, slot) == Some(1));
            }
            assert!(cache.is_half_full() && cache.get(board, coarse).is_some());
        }
    }
}
