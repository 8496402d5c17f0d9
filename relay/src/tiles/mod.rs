//! Overview tiles: pictures of regions that hold too much to send as objects.
//!
//! One thread draws the tiles that viewers are waiting for, a turn each. Another, at the lowest
//! priority, draws those of large boards before anyone asks. Neither starts before there is work.

mod cache;
mod draw;

use crate::storage::Reader;
use crate::{painter, relay::now};
use anyhow::Result;
use cache::{Cache, Slot};
use draw::{Job, MOST_PAINTED_AT_ONCE};
use drawing::render::overview::Rendition;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use protocol::session::hub::{Batch, Store};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};
use tokio::sync::watch;

const FOLDER: &str = "tiles";
const MAX_WANTED: usize = 2048;

/// A board smaller than this is sent whole at any zoom.
const LARGE_BOARD_BYTES: u64 = 512 * 1024;

/// A region smaller than this is seldom shown as a tile, and is quick to draw when it is.
const PREPARED_REGION_BYTES: u64 = 32 * 1024;

/// Tiles are prepared once a board has been quiet so long, or has been busy for the longer time.
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub struct Tiles {
    data_folder: PathBuf,
    cache: Cache,
    work: Mutex<Work>,
    stirred: Condvar,
    started: Once,
    /// Sends whenever a wanted tile is done with.
    drawn: watch::Sender<()>,
}

#[derive(Default)]
struct Work {
    /// The first is being drawn.
    wanted: VecDeque<Job>,
    /// Large boards whose tiles may be out of date, with their first and latest edits since.
    unprepared: BTreeMap<BoardId, (Instant, Instant)>,
}

/// A stored tile, which may be out of date.
pub struct Tile {
    /// Of the objects that it shows.
    pub digest: u64,
    pub rendition: Rendition,
}

impl Tiles {
    pub fn new(data_folder: &Path) -> Arc<Self> {
        Arc::new(Self {
            data_folder: data_folder.to_owned(),
            cache: Cache::new(data_folder.join(FOLDER)),
            work: Mutex::default(),
            stirred: Condvar::new(),
            started: Once::new(),
            drawn: watch::Sender::new(()),
        })
    }

    /// Reads the disk.
    pub fn stored(&self, board: BoardId, region: Region, budget: usize) -> Option<Tile> {
        let (basis, content) = self.cache.get(board, Slot::Tile(region))?;
        Some(Tile { digest: basis.digest, rendition: cache::unpack(&content, budget)? })
    }

    /// Removes a board's tiles from the disk, and any that is being drawn. It blocks.
    pub fn forget(&self, board: BoardId) -> io::Result<()> {
        self.cache.forget(board)
    }

    /// Has a tile drawn, and says how many others are waiting.
    pub fn want(self: &Arc<Self>, board: BoardId, region: Region) -> usize {
        let mut work = self.stir();
        let others = work.wanted.len();
        if others < MAX_WANTED && !work.wants(board, region) {
            work.wanted.push_back(Job { board, region, since: now() });
        }
        others
    }

    /// Waits until a tile that was wanted has been drawn, or has failed.
    pub async fn drawn(&self, board: BoardId, region: Region) {
        let _ = self.drawn.subscribe().wait_for(|()| !self.work().wants(board, region)).await;
    }

    /// Notes which large boards a saved batch has changed.
    pub fn handle_saved(self: &Arc<Self>, batch: &Batch) {
        for (&(board, cell), summary) in &batch.summaries {
            if cell == Cell::ROOT && summary.subtree.bytes > LARGE_BOARD_BYTES {
                let now = Instant::now();
                self.stir().unprepared.entry(board).or_insert((now, now)).1 = now;
            }
        }
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().expect("a panic ends the process")
    }

    /// The work, for adding to.
    fn stir(self: &Arc<Self>) -> MutexGuard<'_, Work> {
        self.started.call_once(|| {
            for run in [Self::draw_wanted, Self::prepare_boards] {
                let tiles = self.clone();
                if let Err(error) = painter::spawn("tiles", move || run(&tiles)) {
                    tracing::error!("cannot draw overview tiles: {error}");
                }
            }
        });
        let work = self.work();
        self.stirred.notify_all();
        work
    }

    /// Runs `task` with a thread's reader, which it opens if need be. A failure is logged.
    fn with_reader<T>(
        &self,
        kept: &mut Option<Reader>,
        task: impl FnOnce(&Reader) -> Result<T>,
    ) -> Option<T> {
        let reader = kept.take().map_or_else(|| Reader::open(&self.data_folder), Ok);
        let result = reader.and_then(|reader| task(kept.insert(reader)));
        result.inspect_err(|error| tracing::warn!("cannot draw an overview tile: {error:#}")).ok()
    }

    fn draw_wanted(&self) {
        let mut reader = None;
        loop {
            let waited = self.stirred.wait_while(self.work(), |work| work.wanted.is_empty());
            let job = waited.expect("a panic ends the process").wanted[0];
            let is_done =
                self.with_reader(&mut reader, |reader| draw::take_turn(job, reader, &self.cache));
            let mut work = self.work();
            work.wanted.pop_front();
            work.wanted.extend((is_done == Some(false)).then_some(job));
            drop(work);
            self.drawn.send_replace(());
        }
    }

    fn prepare_boards(&self) {
        painter::yield_to_all();
        let mut reader = None;
        loop {
            let waited = self.stirred.wait_while(self.work(), |work| work.unprepared.is_empty());
            let mut work = waited.expect("a panic ends the process");
            let is_due = |_: &_, (first, latest): &mut (Instant, Instant)| {
                latest.elapsed() > QUIET || first.elapsed() > LONGEST_WAIT
            };
            let due: Vec<_> = work.unprepared.extract_if(.., is_due).collect();
            drop(work);
            for (board, _) in due {
                self.with_reader(&mut reader, |reader| self.prepare(board, reader));
            }
            std::thread::sleep(QUIET / 4);
        }
    }

    /// First the tiles that are slow to draw, children before parents, and then the finer ones.
    fn prepare(&self, board: BoardId, reader: &Reader) -> Result<()> {
        let (mut slow, mut quick) = (Vec::new(), Vec::new());
        let mut unvisited = vec![(Cell::ROOT, true)];
        while let Some((cell, is_part)) = unvisited.pop() {
            let subtree = reader.summary(board, cell)?.subtree;
            if subtree.bytes > PREPARED_REGION_BYTES {
                if is_part { &mut slow } else { &mut quick }.push(cell);
                unvisited.extend(
                    cell.children().map(|child| (child, subtree.count > MOST_PAINTED_AT_ONCE)),
                );
            }
        }
        let since = now();
        for cell in slow.into_iter().rev().chain(quick) {
            let job = Job { board, region: Region { cell, deep: true }, since };
            while !draw::take_turn(job, reader, &self.cache)? {}
        }
        Ok(())
    }
}

impl Work {
    fn wants(&self, board: BoardId, region: Region) -> bool {
        self.wanted.iter().any(|job| (job.board, job.region) == (board, region))
    }
}
