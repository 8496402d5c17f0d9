//! Rough pictures, for a viewer to look at until a deep tile has been drawn. They read no objects, so
//! they cost the same on any board. None is ever taken for a tile, or goes into one.

use super::cache::{self, Basis, Cache, Slot};
use super::draw::is_joined;
use crate::clock::now;
use crate::storage::Reader;
use anyhow::Result;
use drawing::render::overview::{self, Rendition};
use hub::Store;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};

/// A piece of a tile that is further up has too few pixels.
const MOST_LEVELS_UP: usize = 3;
/// A sketch has sixteen blocks a side.
const SKETCH_LEVELS: u8 = 4;

/// A piece of the nearest ancestor's tile. Without one, a region that is slow to draw is sketched.
pub fn picture(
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
    piece.map_or_else(|| sketch(reader, cache, board, cell), |piece| Ok(Some(piece)))
}

fn sketch(reader: &Reader, cache: &Cache, board: BoardId, cell: Cell) -> Result<Option<Rendition>> {
    let (epoch, time, slot) = (cache.epoch(), now(), Slot::Sketch(cell));
    let whole = reader.summary(board, cell)?.subtree;
    if !is_joined(whole) {
        return Ok(None);
    }
    if let Some((_, content)) = cache.get(board, slot).filter(|it| it.0.digest == whole.digest) {
        return Ok(cache::unpack(&content, usize::MAX));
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
    if counts.is_empty() {
        return Ok(None);
    }
    let sketch = overview::sketch(cell, &counts);
    let content = cache::pack(std::slice::from_ref(&sketch));
    // On a full disk it can still be shown.
    let _ = cache.put(epoch, board, slot, Basis { digest: whole.digest, time }, &content);
    Ok(Some(sketch))
}
