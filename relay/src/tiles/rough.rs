//! Rough pictures, for a viewer to look at until a deep tile has been drawn. They read no objects, so
//! they cost the same on any board. None is ever taken for a tile, or goes into one.

use super::cache::{self, Cache, Slot};
use super::draw::is_joined;
use crate::storage::Reader;
use anyhow::Result;
use drawing::render::overview::{self, Rendition};
use hub::Store;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A piece of a tile that is further up has too few pixels.
const MOST_LEVELS_UP: usize = 3;
/// A sketch has sixteen blocks a side.
const SKETCH_LEVELS: u8 = 4;
/// A crowd asks for the same pictures, and each viewer asks again until its tile is drawn. So they
/// are kept in memory, for so long and up to so many bytes.
const KEPT_FOR: Duration = Duration::from_secs(15);
const KEPT_BYTES: usize = 12 << 20;

#[derive(Default)]
pub struct RoughPictures(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    pictures: HashMap<(BoardId, Cell), Made>,
    bytes: usize,
}

struct Made {
    picture: Arc<Rendition>,
    at: Instant,
    /// The cache's. One from an earlier epoch may show what has been purged or cropped since.
    epoch: u64,
}

impl RoughPictures {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().expect("a panic ends the process")
    }

    pub fn get(
        &self,
        reader: &Reader,
        cache: &Cache,
        board: BoardId,
        cell: Cell,
        budget: usize,
    ) -> Result<Option<Arc<Rendition>>> {
        let epoch = cache.epoch();
        if let Some(made) = self.kept().pictures.get(&(board, cell))
            && made.epoch == epoch
            && made.at.elapsed() < KEPT_FOR
            && made.picture.png_size() <= budget
        {
            return Ok(Some(made.picture.clone()));
        }
        let Some(picture) = make(reader, cache, board, cell, budget)?.map(Arc::new) else {
            return Ok(None);
        };
        let mut kept = self.kept();
        if kept.bytes > KEPT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += picture.png_size() + size_of::<Made>();
        let made = Made { picture: picture.clone(), at: Instant::now(), epoch };
        kept.pictures.insert((board, cell), made);
        Ok(Some(picture))
    }
}

/// A piece of the nearest ancestor's tile. Without one, a region that is slow to draw is sketched.
fn make(
    reader: &Reader,
    cache: &Cache,
    board: BoardId,
    cell: Cell,
    budget: usize,
) -> Result<Option<Rendition>> {
    let ancestors = std::iter::successors(cell.parent(), |cell| cell.parent());
    let piece = ancestors.take(MOST_LEVELS_UP).find_map(|ancestor| {
        let (_, content) = cache.get(board, Slot::Tile(Region { cell: ancestor, deep: true }))?;
        let cut = |budget| overview::cut_out(cell, ancestor, &cache::unpack(&content, budget)?);
        // A piece is a quarter of the whole, unless the ink is uneven.
        cut(budget.saturating_mul(2)).filter(|it| it.png_size() <= budget).or_else(|| cut(budget))
    });
    piece.map_or_else(|| sketch(reader, board, cell), |piece| Ok(Some(piece)))
}

fn sketch(reader: &Reader, board: BoardId, cell: Cell) -> Result<Option<Rendition>> {
    if !is_joined(reader.summary(board, cell)?.subtree) {
        return Ok(None);
    }
    let (mut counts, mut unvisited) = (Vec::new(), vec![cell]);
    reader.snapshot(|reader| {
        while let Some(block) = unvisited.pop() {
            match reader.summary(board, block)?.subtree.count {
                0 => {}
                count if block.level() == cell.level().saturating_sub(SKETCH_LEVELS) => {
                    counts.push((block, count));
                }
                _ => unvisited.extend(block.children()),
            }
        }
        Ok(())
    })?;
    Ok((!counts.is_empty()).then(|| overview::sketch(cell, &counts)))
}
