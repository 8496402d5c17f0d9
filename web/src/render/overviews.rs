//! The relay's pictures of regions that are too full to send, kept within a budget.
//!
//! An old tile stays up until its successor has arrived. Fetching is the page's job.

use super::canvas::Canvas;
use super::tile::Shown;
use crate::allowance::Allowance;
use client::{Client, Holding};
use drawing::geometry::rect_of;
use kurbo::Rect;
use protocol::board::Millis;
use protocol::region::{Bounds, Region};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use web_sys::ImageBitmap;

/// For the tiles of regions that are no longer watched. The others are bounded by the window.
const SPARE_BYTES: usize = 48 << 20;
const MAX_TILES: usize = 2048;
/// A browser opens six connections to a host, and images need some too.
const MAX_FETCHES: usize = 5;
/// Shared among the tiles in view, which keeps any screen under a megabyte.
const VIEW_BYTES: usize = 850_000;
/// Tiles beyond the view are fetched only while it has lately moved.
const MOVING_MS: Millis = 500;
const STALE_RETRY_MS: Millis = 400;
const FAILED_RETRY_MS: Millis = 2000;

#[derive(Clone, Copy)]
pub struct TileRequest {
    pub region: Region,
    pub version: u64,
    /// The relay sends the sharpest picture within so many bytes.
    pub budget: usize,
    /// It only brings up to date a tile that was right.
    is_refresh: bool,
}

#[derive(Default)]
struct Tile {
    /// `None` for a region with nothing in it, too.
    bitmap: Option<ImageBitmap>,
    /// A dark bitmap in the light theme's colours, once it has been shown over an image.
    light: OnceCell<Option<Canvas>>,
    /// Tells this bitmap from every other. Zero until one has arrived.
    serial: u64,
    /// The latest version that the bitmap is known to include.
    version: Option<u64>,
    /// Whether this bitmap or an earlier one was the real tile, and not a rough stand-in.
    was_right: bool,
    confirmed: bool,
    fetching: bool,
    failed: bool,
    not_before: Millis,
    watched_at: Millis,
}

impl Tile {
    fn bytes(&self) -> usize {
        let pixels = self.bitmap.as_ref().map_or(0, |bitmap| bitmap.width() * bitmap.height());
        4 * pixels as usize * if self.light.get().is_some() { 2 } else { 1 }
    }
}

impl Drop for Tile {
    fn drop(&mut self) {
        self.bitmap.take().inspect(ImageBitmap::close);
    }
}

#[derive(Default)]
pub struct Overviews {
    tiles: FxHashMap<Region, Tile>,
    /// Tiles that are no longer watched, but are all there is to show of a part of the view.
    stand_ins: Vec<Region>,
    arrivals: u64,
    view: Bounds,
    /// The last two times that the view changed. Once is a jump, not a movement.
    moved_at: Millis,
    moved_before: Millis,
    /// Bytes of the tiles that have been fetched.
    pub received: u64,
    pub(super) allowance: Allowance,
}

fn tiled(client: &Client) -> impl Iterator<Item = (Region, u64)> {
    client.regions().filter_map(|(region, holding)| match holding {
        Holding::Overview { version } => Some((region, version)),
        _ => None,
    })
}

impl Overviews {
    /// The tiles to fetch now. Each must end in `arrived`, `postpone` or `failed`.
    pub fn take_wanted(&mut self, client: &Client) -> Vec<TileRequest> {
        let (now, view) = (client.now(), client.viewport());
        let mut wanted = Vec::new();
        let in_view = |region: Region| region.cell.reach().intersects(view);
        // Regions that haven't been answered yet may well turn out to be tiles too.
        let sharers = client.regions().filter(|&(r, held)| in_view(r) && held != Holding::Complete);
        // Few different budgets make few different URLs, which the browser can then cache.
        let budget = VIEW_BYTES / sharers.count().max(1).next_multiple_of(4);
        if std::mem::replace(&mut self.view, view) != view {
            (self.moved_before, self.moved_at) = (self.moved_at, now);
        }
        let is_moving = now.abs_diff(self.moved_before) < MOVING_MS;
        let may_refresh = self.allowance.has_some(now);
        for (region, version) in tiled(client) {
            let tile = self.tiles.entry(region).or_default();
            tile.watched_at = now;
            let is_due = tile.version != Some(version) && !tile.fetching && tile.not_before <= now;
            let is_refresh = tile.was_right;
            if is_due && (is_moving || in_view(region)) && (may_refresh || !is_refresh) {
                wanted.push((TileRequest { region, version, budget, is_refresh }, tile.serial));
            }
        }
        wanted.sort_by_cached_key(|&(request, serial)| {
            let (reach, (x, y)) = (request.region.cell.reach(), view.centre());
            let distance = reach.centre().0.abs_diff(x) + reach.centre().1.abs_diff(y);
            (!reach.intersects(view), serial, distance)
        });
        let underway = self.tiles.values().filter(|tile| tile.fetching).count();
        wanted.truncate(MAX_FETCHES.saturating_sub(underway));
        for (request, _) in &wanted {
            self.tiles.entry(request.region).or_default().fetching = true;
        }
        if !wanted.is_empty() {
            self.trim(now);
        }
        wanted.into_iter().map(|(request, _)| request).collect()
    }

    /// `stale` means that the tile may not include the version asked for yet.
    pub fn arrived(
        &mut self,
        request: TileRequest,
        bitmap: Option<ImageBitmap>,
        (stale, bytes): (bool, u64),
        now: Millis,
    ) {
        self.arrivals += 1;
        self.received += bytes;
        if request.is_refresh {
            self.allowance.spend(bytes, now);
        }
        let tile = Tile {
            bitmap,
            light: OnceCell::new(),
            serial: self.arrivals,
            version: (!stale).then_some(request.version),
            was_right: request.is_refresh || !stale,
            confirmed: false,
            fetching: false,
            failed: false,
            not_before: now + if stale { STALE_RETRY_MS } else { 0 },
            watched_at: now,
        };
        self.tiles.insert(request.region, tile);
    }

    pub fn postpone(&mut self, request: TileRequest, now: Millis) {
        let tile = self.tiles.entry(request.region).or_default();
        (tile.fetching, tile.not_before) = (false, now + STALE_RETRY_MS);
    }

    pub fn failed(&mut self, request: TileRequest, now: Millis) {
        let tile = self.tiles.entry(request.region).or_default();
        (tile.fetching, tile.failed, tile.not_before) = (false, true, now + FAILED_RETRY_MS);
    }

    pub(super) fn refetch_all(&mut self) {
        self.tiles.clear();
    }

    /// Tells the client of the tiles that now show what it was painting over them.
    pub(super) fn confirm(&mut self, client: &mut Client) {
        for (&region, tile) in self.tiles.iter_mut().filter(|(_, tile)| !tile.confirmed) {
            if let Some(version) = tile.version {
                tile.confirmed = true;
                client.tile_drawn(region, version);
            }
        }
    }

    /// Whether a region has nothing to show yet, and soon will. A stale blank counts as nothing.
    pub(super) fn is_awaited(&self, region: Region) -> bool {
        let has_nothing = |tile: &Tile| tile.bitmap.is_none() && tile.version.is_none();
        self.tiles.get(&region).is_none_or(|tile| has_nothing(tile) && !tile.failed)
    }

    /// Whether a region has nothing to show, because its tile couldn't be fetched.
    pub(super) fn has_failed(&self, region: Region) -> bool {
        self.tiles.get(&region).is_some_and(|tile| tile.failed && tile.serial == 0)
    }

    /// The regions that there is a tile of, even a blank one.
    pub(super) fn held(&self) -> impl Iterator<Item = Region> {
        self.tiles.iter().filter(|(_, tile)| tile.serial != 0).map(|(&region, _)| region)
    }

    /// Gives the regions that have begun or ceased to stand in.
    pub(super) fn set_stand_ins(&mut self, regions: Vec<Region>) -> Vec<Region> {
        let before = std::mem::replace(&mut self.stand_ins, regions);
        let in_one = |it: &&Region| before.contains(it) != self.stand_ins.contains(it);
        before.iter().chain(&self.stand_ins).filter(in_one).copied().collect()
    }

    /// The tiles that reach into an area.
    pub(super) fn shown(&self, client: &Client, area: Rect) -> impl Iterator<Item = Shown<'_>> {
        let mut regions: Vec<_> = tiled(client).map(|(region, _)| region).collect();
        regions.extend(&self.stand_ins);
        // Large objects are mostly backgrounds.
        regions.sort_by_cached_key(|&region| (std::cmp::Reverse(region.cell.level()), region));
        regions.into_iter().filter_map(move |region| {
            let reach = Some(rect_of(region.cell.reach())).filter(|reach| reach.overlaps(area))?;
            let tile = self.tiles.get(&region)?;
            let (serial, bitmap, light) = (tile.serial, tile.bitmap.as_ref()?, &tile.light);
            Some(Shown { serial, is_deep: region.deep, reach, bitmap, light })
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.tiles.values().map(Tile::bytes).sum()
    }

    fn trim(&mut self, now: Millis) {
        let spare = self.tiles.iter().filter(|(_, tile)| tile.watched_at != now && !tile.fetching);
        let mut spare: Vec<_> =
            spare.map(|(&r, tile)| (tile.watched_at, r, tile.bytes())).collect();
        spare.sort_by_cached_key(|entry| std::cmp::Reverse(entry.0));
        let mut kept = 0;
        for (index, (_, region, bytes)) in spare.into_iter().enumerate() {
            kept += bytes;
            if kept > SPARE_BYTES || index >= MAX_TILES {
                self.tiles.remove(&region);
            }
        }
    }
}
