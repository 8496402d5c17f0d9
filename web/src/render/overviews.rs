//! The relay's pictures of regions that are too full to send, kept within a budget.
//!
//! An old tile stays up until its successor has arrived. Fetching is the page's job.

use drawing::geometry::rect_of;
use kurbo::Rect;
use protocol::board::Millis;
use protocol::region::Region;
use protocol::session::{Client, Holding};
use std::collections::BTreeMap;
use web_sys::ImageBitmap;

/// For the tiles of regions that are no longer watched. The others are bounded by the window.
const SPARE_BYTES: usize = 48 << 20;
const MAX_TILES: usize = 2048;
/// A browser opens six connections to a host, and images need some too.
const MAX_FETCHES: usize = 5;
const STALE_RETRY_MS: Millis = 400;
const FAILED_RETRY_MS: Millis = 2000;

#[derive(Clone, Copy)]
pub struct TileRequest {
    pub region: Region,
    pub version: u64,
}

#[derive(Default)]
struct Tile {
    /// `None` for a region with nothing in it, too.
    bitmap: Option<ImageBitmap>,
    /// Tells this bitmap from every other. Zero until one has arrived.
    serial: u64,
    /// The latest version that the bitmap is known to include.
    version: Option<u64>,
    confirmed: bool,
    fetching: bool,
    failed: bool,
    not_before: Millis,
    watched_at: Millis,
}

impl Tile {
    fn bytes(&self) -> usize {
        self.bitmap.as_ref().map_or(0, |bitmap| 4 * (bitmap.width() * bitmap.height()) as usize)
    }
}

impl Drop for Tile {
    fn drop(&mut self) {
        self.bitmap.take().inspect(ImageBitmap::close);
    }
}

#[derive(Default)]
pub struct Overviews {
    tiles: BTreeMap<Region, Tile>,
    arrivals: u64,
    /// Bytes of the tiles that have been fetched.
    pub received: u64,
}

fn tiled(client: &Client) -> impl Iterator<Item = TileRequest> {
    client.regions().filter_map(|(region, holding)| match holding {
        Holding::Overview { version } => Some(TileRequest { region, version }),
        _ => None,
    })
}

impl Overviews {
    /// The tiles to fetch now. Each must end in [`Self::arrived`] or [`Self::failed`].
    pub fn take_wanted(&mut self, client: &Client) -> Vec<TileRequest> {
        let (now, view) = (client.now(), client.viewport());
        let mut wanted = Vec::new();
        for request in tiled(client) {
            let tile = self.tiles.entry(request.region).or_default();
            tile.watched_at = now;
            if tile.version != Some(request.version) && !tile.fetching && tile.not_before <= now {
                wanted.push((request, tile.serial));
            }
        }
        wanted.sort_by_key(|&(request, serial)| {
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
        stale: bool,
        now: Millis,
    ) {
        self.arrivals += 1;
        let tile = Tile {
            bitmap,
            serial: self.arrivals,
            version: (!stale).then_some(request.version),
            confirmed: false,
            fetching: false,
            failed: false,
            not_before: now + if stale { STALE_RETRY_MS } else { 0 },
            watched_at: now,
        };
        self.tiles.insert(request.region, tile);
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
    pub fn is_awaited(&self, region: Region) -> bool {
        let has_nothing = |tile: &Tile| tile.bitmap.is_none() && tile.version.is_none();
        self.tiles.get(&region).is_none_or(|tile| has_nothing(tile) && !tile.failed)
    }

    /// The tiles that reach into an area: each one's serial number, extent and pixels.
    pub(super) fn shown(
        &self,
        client: &Client,
        area: Rect,
    ) -> impl Iterator<Item = (u64, Rect, &ImageBitmap)> {
        let mut regions: Vec<_> = tiled(client).map(|request| request.region).collect();
        // Large objects are mostly backgrounds.
        regions.sort_by_key(|region| std::cmp::Reverse(region.cell.level()));
        regions.into_iter().filter_map(move |region| {
            let reach = Some(rect_of(region.cell.reach())).filter(|reach| reach.overlaps(area))?;
            let tile = self.tiles.get(&region)?;
            Some((tile.serial, reach, tile.bitmap.as_ref()?))
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.tiles.values().map(Tile::bytes).sum()
    }

    fn trim(&mut self, now: Millis) {
        let spare = self.tiles.iter().filter(|(_, tile)| tile.watched_at != now && !tile.fetching);
        let mut spare: Vec<_> =
            spare.map(|(&r, tile)| (tile.watched_at, r, tile.bytes())).collect();
        spare.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.0));
        let mut kept = 0;
        for (index, (_, region, bytes)) in spare.into_iter().enumerate() {
            kept += bytes;
            if kept > SPARE_BYTES || index >= MAX_TILES {
                self.tiles.remove(&region);
            }
        }
    }
}
