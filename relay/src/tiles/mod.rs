//! Overview tiles: pictures of regions that hold too much to send as objects.
//!
//! One thread draws the tiles that viewers are waiting for, a turn each. Another, at the lowest
//! priority, draws those of large boards before anyone asks. Neither starts before there is work.

mod cache;
mod draw;

use crate::clock::now;
use crate::painter;
use crate::storage::{DataFolder, Database, Reader};
use anyhow::Result;
use cache::{Cache, Slot};
use draw::{Job, MOST_PAINTED_AT_ONCE};
use drawing::render::overview::Rendition;
use hub::{Batch, Store};
use protocol::board::{BoardId, Image, Object, Register};
use protocol::region::{Cell, Region};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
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
    database: Arc<Database>,
    cache: Cache,
    work: Mutex<Work>,
    has_work: Condvar,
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
    pub fn new(folder: &DataFolder) -> Arc<Self> {
        Arc::new(Self {
            database: folder.database.clone(),
            cache: Cache::new(folder.path().join(FOLDER)),
            work: Mutex::default(),
            has_work: Condvar::new(),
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
        let mut work = self.work_to_add_to();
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
        self.forget_hidden_pixels(batch);
        for (&(board, cell), summary) in &batch.summaries {
            if cell == Cell::ROOT && summary.subtree.bytes > LARGE_BOARD_BYTES {
                let now = Instant::now();
                self.work_to_add_to().unprepared.entry(board).or_insert((now, now)).1 = now;
            }
        }
    }

    /// A tile that is out of date is still served for a moment, but not one that may show what has
    /// been cropped off a picture, or a picture that was deleted.
    fn forget_hidden_pixels(&self, batch: &Batch) {
        let has_image = |object: &Object| object.write(Image::TAG).is_some();
        let cropped =
            batch.superseded.iter().filter(|(_, lost)| has_image(lost)).map(|lost| lost.0);
        let deleted = batch.objects.iter().filter(|(_, o)| has_image(o) && o.cell().is_none());
        for board in cropped.chain(deleted.map(|(&(board, _), _)| board)).collect::<BTreeSet<_>>() {
            let changed = batch.summaries.keys().filter(|key| key.0 == board).map(|key| key.1);
            if let Err(error) = self.cache.forget_cells(board, changed) {
                tracing::warn!("cannot remove an overview tile that is out of date: {error}");
            }
        }
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().expect("a panic ends the process")
    }

    fn work_to_add_to(self: &Arc<Self>) -> MutexGuard<'_, Work> {
        self.started.call_once(|| {
            for run in [Self::draw_wanted, Self::prepare_boards] {
                let tiles = self.clone();
                if let Err(error) = painter::spawn("tiles", move || run(&tiles)) {
                    tracing::error!("cannot draw overview tiles: {error}");
                }
            }
        });
        let work = self.work();
        self.has_work.notify_all();
        work
    }

    /// A failure is logged.
    fn with_reader<T>(&self, task: impl FnOnce(&Reader) -> Result<T>) -> Option<T> {
        let result = task(&self.database.reader());
        result.inspect_err(|error| tracing::warn!("cannot draw an overview tile: {error:#}")).ok()
    }

    fn draw_wanted(&self) {
        loop {
            let waited = self.has_work.wait_while(self.work(), |work| work.wanted.is_empty());
            let job = waited.expect("a panic ends the process").wanted[0];
            let is_done = self.with_reader(|reader| draw::take_turn(job, reader, &self.cache));
            let mut work = self.work();
            work.wanted.pop_front();
            work.wanted.extend((is_done == Some(false)).then_some(job));
            drop(work);
            self.drawn.send_replace(());
        }
    }

    fn prepare_boards(&self) {
        painter::yield_to_all();
        loop {
            let waited = self.has_work.wait_while(self.work(), |work| work.unprepared.is_empty());
            let mut work = waited.expect("a panic ends the process");
            let is_due = |_: &_, (first, latest): &mut (Instant, Instant)| {
                latest.elapsed() > QUIET || first.elapsed() > LONGEST_WAIT
            };
            let due: Vec<_> = work.unprepared.extract_if(.., is_due).collect();
            drop(work);
            for (board, _) in due {
                self.with_reader(|reader| self.prepare(board, reader));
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
