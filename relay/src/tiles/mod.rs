//! Overview tiles: pictures of regions that hold too much to send as objects.
//!
//! One thread draws the tiles that viewers are waiting for, a turn each, and between them keeps up
//! with any board that is being filled. A second helps while the filling goes on, since drawing a
//! stroke takes as long as the two threads that store it. A third, at low priority, draws the tiles
//! for which viewers have a rough picture, and then those of large boards before anyone asks. None
//! starts before there is work.

mod cache;
mod draw;
mod hidden;
mod queue;
mod rough;
mod survey;
mod unprepared;

pub use cache::LEAST_BOUND;

use crate::clock::now;
use crate::painter;
use crate::storage::{DataFolder, Database, Reader};
use anyhow::Result;
use cache::{Cache, Slot};
use draw::Job;
use drawing::render::overview::Rendition;
use hub::Batch;
use protocol::board::{BoardId, Millis};
use protocol::region::Region;
use queue::Queue;
use rough::RoughPictures;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};
use tokio::sync::watch;
use unprepared::Unprepared;

const FOLDER: &str = "tiles";

/// With more tiles than this asked for, which is more than one page asks for at once, the next viewer
/// is better off with a rough picture.
const SHORT_QUEUE: usize = 8;
/// A tile that is asked for again after this long becomes urgent: a busy machine has little time for a
/// thread of low priority.
const LONGEST_ROUGH_MS: Millis = 3000;
/// How often a thread with nothing to draw looks whether a cell has become due.
const RECHECK: Duration = Duration::from_millis(100);
/// Browsers that come back to a restarted relay go first.
const SURVEY_DELAY: Duration = Duration::from_secs(1);

pub struct Tiles {
    database: Arc<Database>,
    cache: Cache,
    rough: RoughPictures,
    work: Mutex<Work>,
    has_work: Condvar,
    started: Once,
    /// Sends whenever a wanted tile is done with.
    drawn: watch::Sender<()>,
}

#[derive(Default)]
struct Work {
    urgent: Lane,
    helping: Lane,
    background: Lane,
    unprepared: Unprepared,
    is_surveying: bool,
}

/// What one of the threads has to do.
#[derive(Default)]
struct Lane {
    asked_for: Queue,
    /// The unprepared tile that it has begun.
    preparing: Option<Job>,
}

#[derive(Clone, Copy, PartialEq)]
enum Priority {
    Urgent,
    Helping,
    Background,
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
            rough: RoughPictures::default(),
            work: Mutex::default(),
            has_work: Condvar::new(),
            started: Once::new(),
            drawn: watch::Sender::new(()),
        })
    }

    /// Bounds the cache, and takes up whatever preparing the relay's last run left undone.
    pub fn start(self: &Arc<Self>, max_bytes: u64) -> io::Result<()> {
        self.cache.set_bound(max_bytes);
        self.work().is_surveying = true;
        let tiles = self.clone();
        let survey = move || {
            painter::yield_to_all();
            std::thread::sleep(SURVEY_DELAY);
            tiles.survey();
            tiles.work().is_surveying = false;
        };
        std::thread::Builder::new().name("survey".into()).spawn(survey).map(drop)
    }

    fn survey(self: &Arc<Self>) {
        let add = |board, cell| {
            // In a fuller cache, what is missing was most likely removed to make room.
            if !self.cache.is_half_full() {
                self.add_work(|work| work.unprepared.add(Instant::now(), board, cell));
            }
        };
        self.with_reader(|reader| survey::each_unprepared(reader, &self.cache, add));
    }

    /// Reads the disk.
    pub fn stored(&self, board: BoardId, region: Region, budget: usize) -> Option<Tile> {
        let (basis, content) = self.cache.get(board, Slot::Tile(region))?;
        Some(Tile { digest: basis.digest, rendition: cache::unpack(&content, budget)? })
    }

    /// Something to show, as stale, until a tile is drawn. It reads the disk, and takes a few
    /// milliseconds at most.
    pub fn rough(
        &self,
        reader: &Reader,
        board: BoardId,
        region: Region,
        budget: usize,
    ) -> Result<Option<Arc<Rendition>>> {
        if !region.deep {
            return Ok(None);
        }
        self.rough.get(reader, &self.cache, board, region.cell, budget)
    }

    /// Removes a board's tiles from the disk, and any that is being drawn. It blocks.
    pub fn forget(&self, board: BoardId) -> io::Result<()> {
        self.cache.forget(board)
    }

    /// Has a tile drawn, and says how many others are waiting.
    pub fn want(self: &Arc<Self>, board: BoardId, region: Region) -> usize {
        self.add_work(|work| {
            let others = work.urgent.asked_for.count();
            work.urgent.asked_for.push(Job { board, region, since: now() });
            others
        })
    }

    /// Has a tile drawn when there is time, for a viewer who has a rough picture of it.
    pub fn want_later(self: &Arc<Self>, board: BoardId, region: Region) {
        self.add_work(|work| {
            let (urgent, background) = (&mut work.urgent.asked_for, &mut work.background.asked_for);
            match background.take(board, region) {
                _ if urgent.has(board, region) => {}
                Some(job) if now().abs_diff(job.since) > LONGEST_ROUGH_MS => urgent.push(job),
                // It is still being looked at, while the viewers of others may have moved on.
                Some(job) => background.push_first(job),
                None => background.push(Job { board, region, since: now() }),
            }
        });
    }

    /// Waits until a tile that was wanted has been drawn, or has failed.
    pub async fn drawn(&self, board: BoardId, region: Region) {
        let is_done = |_: &()| !self.work().urgent.asked_for.has(board, region);
        let _ = self.drawn.subscribe().wait_for(is_done).await;
    }

    /// Whether viewers have asked for more tiles than can be drawn in a moment.
    pub fn is_behind(&self) -> bool {
        let work = self.work();
        work.urgent.asked_for.count() + work.background.asked_for.count() > SHORT_QUEUE
    }

    /// How many tiles are yet to be drawn. It isn't zero until the boards have been surveyed.
    pub fn waiting(&self) -> usize {
        let work = self.work();
        let of = |lane: &Lane| lane.asked_for.count() + usize::from(lane.preparing.is_some());
        let unasked = work.unprepared.count() + usize::from(work.is_surveying);
        of(&work.urgent) + of(&work.helping) + of(&work.background) + unasked
    }

    /// Notes what a saved batch has changed.
    pub fn handle_saved(self: &Arc<Self>, batch: &Batch) {
        for (board, cells) in hidden::cells_to_forget(batch) {
            if let Err(error) = self.cache.forget_cells(board, cells.into_iter()) {
                tracing::warn!("cannot remove an overview tile that is out of date: {error}");
            }
        }
        let changed = Unprepared::changed_by(batch);
        if changed.is_empty() {
            return;
        }
        self.add_work(|work| {
            let now = Instant::now();
            for (board, cell) in changed {
                work.unprepared.add(now, board, cell);
            }
            for entry in &batch.entries {
                work.unprepared.count_objects(entry.board, entry.patches.len());
            }
        });
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().expect("a panic ends the process")
    }

    fn add_work<T>(self: &Arc<Self>, add: impl FnOnce(&mut Work) -> T) -> T {
        self.started.call_once(|| {
            for priority in [Priority::Urgent, Priority::Helping, Priority::Background] {
                let tiles = self.clone();
                if let Err(error) = painter::spawn("tiles", move || tiles.draw(priority)) {
                    tracing::error!("cannot draw overview tiles: {error}");
                }
            }
        });
        let added = add(&mut self.work());
        self.has_work.notify_all();
        added
    }

    /// A failure is logged.
    fn with_reader<T>(&self, task: impl FnOnce(&Reader) -> Result<T>) -> Option<T> {
        let result = task(&self.database.reader());
        result.inspect_err(|error| tracing::warn!("cannot draw an overview tile: {error:#}")).ok()
    }

    fn draw(&self, priority: Priority) {
        if priority == Priority::Background {
            painter::yield_to_all();
        }
        // A tile that fails is finished with, until it is next changed or asked for.
        let take_turn = |job| {
            self.with_reader(|reader| draw::take_turn(job, reader, &self.cache)) != Some(false)
        };
        loop {
            let mut work = self.work();
            if let Some(job) = work.lane(priority).asked_for.start_turn() {
                drop(work);
                let is_finished = take_turn(job);
                self.work().lane(priority).asked_for.end_turn(is_finished);
                self.drawn.send_replace(());
            } else if let Some(job) = work.next_to_prepare(priority) {
                drop(work);
                if take_turn(job) {
                    self.work().lane(priority).preparing = None;
                }
            } else if work.unprepared.count() > 0 {
                drop(self.has_work.wait_timeout(work, RECHECK));
            } else {
                drop(self.has_work.wait(work));
            }
        }
    }
}

impl Work {
    fn lane(&mut self, priority: Priority) -> &mut Lane {
        match priority {
            Priority::Urgent => &mut self.urgent,
            Priority::Helping => &mut self.helping,
            Priority::Background => &mut self.background,
        }
    }

    /// A fill would leave no time for a thread of low priority, so its tiles are urgent.
    fn next_to_prepare(&mut self, priority: Priority) -> Option<Job> {
        if self.lane(priority).preparing.is_none() {
            let instant = Instant::now();
            if priority == Priority::Helping && !self.unprepared.is_filling(instant) {
                return None;
            }
            let (board, cell) =
                self.unprepared.take_due(instant, priority != Priority::Background)?;
            let region = Region { cell, deep: true };
            self.lane(priority).preparing = Some(Job { board, region, since: now() });
        }
        self.lane(priority).preparing
    }
}
