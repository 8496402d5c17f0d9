//! Which parts of the view there is nothing to show for, while the relay can't be asked.
//!
//! The client forgets what it knew of a region once it stops watching it, as happens at every zoom.
//! This remembers, so that a part which was seen a moment ago is not taken for one that never was.

use super::overviews::Overviews;
use client::{Client, Holding, Status};
use protocol::region::{Bounds, Cell, Region};
use rustc_hash::FxHashMap;

const MAX_REMEMBERED: usize = 2048;
/// A tile from more levels up than this is only a blur.
const MAX_STRETCH: u8 = 2;
/// Levels down to look for what is known. Anything smaller is a speck on the screen.
const MAX_DEPTH: u8 = 5;

#[derive(Default)]
pub struct Coverage {
    /// Cells that have been loaded with all below them. For one that no longer is, how many objects
    /// it had then: with fewer, the client has dropped some to save memory.
    loaded: FxHashMap<Cell, Option<usize>>,
}

#[derive(Default)]
pub struct Survey {
    pub gaps: Vec<Bounds>,
    /// Tiles to show, though they aren't those of the regions in view.
    pub stand_ins: Vec<Region>,
}

fn objects_under(cell: Cell, client: &Client) -> usize {
    client.cached_cells().filter(|held| cell.subtree().contains(&held.0)).map(|held| held.1).sum()
}

fn holds(outer: Cell, inner: Cell) -> bool {
    outer.subtree().contains(&inner)
}

impl Coverage {
    /// Call it for every frame.
    pub fn survey(&mut self, client: &Client, overviews: &Overviews) -> Survey {
        self.remember(client);
        let is_offline = client.status() == Status::Offline;
        let lacking = client.regions().filter(|&(region, holding)| {
            let is_lacking = match holding {
                Holding::Complete => false,
                Holding::Unknown | Holding::Stale => is_offline,
                Holding::Overview { .. } => {
                    overviews.has_failed(region) || is_offline && overviews.is_awaited(region)
                }
            };
            is_lacking && region.cell.reach().intersects(client.viewport())
        });
        let lacking: Vec<_> = lacking.map(|(region, _)| region).collect();
        let mut survey = Survey::default();
        if lacking.is_empty() {
            return survey;
        }
        let is_related =
            |cell: Cell| lacking.iter().any(|it| holds(it.cell, cell) || holds(cell, it.cell));
        let intact = self.loaded.iter().filter(|&(&cell, count)| {
            is_related(cell) && count.is_none_or(|count| objects_under(cell, client) >= count)
        });
        let known = Known {
            loaded: intact.map(|(&cell, _)| cell).collect(),
            tiles: overviews.held().filter(|it| it.deep).map(|it| it.cell).collect(),
            view: client.viewport(),
        };
        for region in lacking {
            if region.deep {
                known.cover(region.cell, 0, &mut survey);
            } else if overviews.held().any(|held| held == region) {
                survey.stand_ins.push(region);
            }
        }
        survey.stand_ins.sort_by(Ord::cmp);
        survey.stand_ins.dedup();
        survey
    }

    fn remember(&mut self, client: &Client) {
        let complete = client.regions().filter(|it| it.0.deep && it.1 == Holding::Complete);
        let complete: Vec<_> = complete.map(|(region, _)| region.cell).collect();
        for (cell, count) in &mut self.loaded {
            if count.is_none() && !complete.contains(cell) {
                *count = Some(objects_under(*cell, client));
            }
        }
        if self.loaded.len() > MAX_REMEMBERED {
            self.loaded.clear();
        }
        self.loaded.extend(complete.into_iter().map(|cell| (cell, None)));
    }
}

struct Known {
    loaded: Vec<Cell>,
    tiles: Vec<Cell>,
    view: Bounds,
}

impl Known {
    fn cover(&self, cell: Cell, depth: u8, survey: &mut Survey) {
        if self.loaded.iter().any(|&loaded| holds(loaded, cell)) {
            return;
        }
        let above =
            self.tiles.iter().filter(|&&tile| holds(tile, cell)).min_by_key(|it| it.level());
        survey.stand_ins.extend(above.map(|&cell| Region { cell, deep: true }));
        if above.is_some_and(|tile| tile.level() - cell.level() <= MAX_STRETCH) {
            return;
        }
        let has_some = self.loaded.iter().chain(&self.tiles).any(|&known| holds(cell, known));
        if has_some && depth < MAX_DEPTH {
            cell.children().for_each(|child| self.cover(child, depth + 1, survey));
        } else if cell.square().intersects(self.view) {
            survey.gaps.push(cell.square());
        }
    }
}
