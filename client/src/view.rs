//! What the client shows: the regions that it watches, and the objects in them.

use crate::cache::Cache;
use crate::connection::Connection;
use crate::events::{Event, Repaints};
use protocol::board::{Millis, Object, ObjectId, Placement, ZOrder};
use protocol::region::{Bounds, Cell, Interest, Region};
use protocol::session::ToRelay;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// Others see where this viewer is, on their minimaps, at most this long after it moves.
const VIEWPORT_REPORT_MS: u64 = 500;
/// With more than this to compare, the list wouldn't fit a frame.
const MAX_FINGERPRINTS: usize = 20_000;
/// Past this many objects drawn over tiles, the oldest wait for the next tile instead.
const MAX_FRESH: usize = 100_000;

/// How much a client knows of a region that it watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    /// Nothing has arrived. It may be empty or full.
    Unknown,
    /// Objects from an earlier visit or connection, which may have changed since.
    Stale,
    /// Every object, and every edit as it happens.
    Complete,
    /// A tile stands for its objects. The version changes when the tile does.
    Overview { version: u64 },
}

struct Watched {
    holding: Holding,
    /// Whether we have asked for it, and whether the relay has answered, on this connection.
    asked: bool,
    answered: bool,
    /// The value of `arrivals` when the latest `Overview` came.
    noticed_at: u64,
}

#[derive(Default)]
pub struct View {
    interest: Interest,
    watched: FxHashMap<Region, Watched>,
    /// The regions that the relay believes we watch.
    joined: BTreeSet<Region>,
    /// What the relay has yet to be told.
    regions_moved: bool,
    viewport_moved: bool,
    viewport_reported_at: Millis,
    /// Objects as the relay has them.
    pub cache: Cache,
    /// Each object that a pending edit touches, with those edits applied.
    pub overlay: BTreeMap<ObjectId, Object>,
    /// Objects under a tile that it doesn't show yet, each with the count of `arrivals` then.
    fresh: FxHashMap<ObjectId, u64>,
    arrivals: u64,
    /// The time and index of the topmost stacking key that has been made or seen.
    top: (Millis, u32),
    /// What the relay's last message brought, with `true`, or took away.
    pub comings_and_goings: Vec<(ObjectId, bool)>,
    pub repaints: Repaints,
}

impl View {
    pub fn look_at(&mut self, viewport: Bounds) {
        self.viewport_moved |= viewport != self.interest.viewport();
        if !self.interest.look_at(viewport) {
            return;
        }
        let wanted = self.interest.regions();
        for (region, watched) in self.watched.extract_if(|r, _| !wanted.contains(r)) {
            if matches!(watched.holding, Holding::Overview { .. }) {
                self.repaints.push(Event::Repaint(region.cell.reach()));
            }
        }
        for &region in wanted {
            let held = self.cache.in_region(region).next().is_some();
            let holding = if held { Holding::Stale } else { Holding::Unknown };
            let watched = Watched { holding, asked: false, answered: false, noticed_at: 0 };
            self.watched.entry(region).or_insert(watched);
        }
        self.regions_moved = true;
        self.trim_cache();
    }

    pub fn look_ahead(&mut self, next: Option<Bounds>) {
        if self.interest.expect(next) && !self.watched.is_empty() {
            self.look_at(self.viewport());
        }
    }

    pub fn viewport(&self) -> Bounds {
        self.interest.viewport()
    }

    pub fn regions(&self) -> impl Iterator<Item = (Region, Holding)> {
        self.watched.iter().map(|(&region, watched)| (region, watched.holding))
    }

    pub fn is_loaded(&self) -> bool {
        let in_view = |region: &Region| region.cell.reach().intersects(self.viewport());
        !self.watched.is_empty() && self.watched.iter().all(|(r, w)| w.answered || !in_view(r))
    }

    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.version_shown(id).filter(|object| object.bounds().is_some())
    }

    pub fn objects_in(&self, area: Bounds) -> Vec<&Object> {
        let mut found = Vec::new();
        for (cell, objects) in self.cache.touching(area) {
            let tiled = self.is_tiled(cell);
            found.extend(objects.filter(|object| {
                !self.overlay.contains_key(&object.id())
                    && (!tiled || self.fresh.contains_key(&object.id()))
            }));
        }
        let touches = |object: &&Object| object.bounds().is_some_and(|b| b.intersects(area));
        found.extend(self.overlay.values().filter(touches));
        found.sort_by_cached_key(|object| object.paint_order());
        found
    }

    pub fn holds_all_in(&self, area: Bounds) -> bool {
        let mut reaching = self.watched.iter().filter(|(r, _)| r.cell.reach().intersects(area));
        self.viewport().contains(area) && reaching.all(|(_, w)| w.holding == Holding::Complete)
    }

    pub fn tile_drawn(&mut self, region: Region, version: u64) {
        let current = |watched: &&Watched| watched.holding == Holding::Overview { version };
        let Some(noticed_at) = self.watched.get(&region).filter(current).map(|w| w.noticed_at)
        else {
            return;
        };
        let covered = self.fresh.extract_if(|&id, arrived| {
            let cell = self.cache.get(id).and_then(Object::cell);
            *arrived <= noticed_at && cell.is_none_or(|cell| region.contains(cell))
        });
        if covered.count() > 0 {
            self.repaints.push(Event::Repaint(region.cell.reach()));
        }
    }

    /// As [`Self::object`], also if it is deleted or only partly known.
    pub fn version_shown(&self, id: ObjectId) -> Option<&Object> {
        self.overlay.get(&id).or_else(|| self.cache.get(id))
    }

    /// The watched region that a cell is in.
    fn region_of(&self, cell: Cell) -> Option<(Region, Holding)> {
        let deep = std::iter::successors(Some(cell), |cell| cell.parent());
        let regions = deep.map(|cell| Region { cell, deep: true });
        let mut regions = [Region { cell, deep: false }].into_iter().chain(regions);
        regions.find_map(|region| Some((region, self.watched.get(&region)?.holding)))
    }

    fn holding_of(&self, cell: Cell) -> Option<Holding> {
        Some(self.region_of(cell)?.1)
    }

    pub fn is_complete(&self, cell: Cell) -> bool {
        self.holding_of(cell) == Some(Holding::Complete)
    }

    pub fn is_tiled(&self, cell: Cell) -> bool {
        matches!(self.holding_of(cell), Some(Holding::Overview { .. }))
    }

    /// Runs `change`, and reports what that did to how an object looks.
    fn changing(&mut self, id: ObjectId, remote: bool, change: impl FnOnce(&mut Self)) {
        let before = self.object(id).cloned();
        change(self);
        let after = self.object(id);
        if before.as_ref() != after {
            let (before, after) = (before.and_then(|o| o.bounds()), after.and_then(Object::bounds));
            self.repaints.push(Event::Changed { id, before, after, remote });
        }
    }

    pub fn set_overlay(&mut self, id: ObjectId, object: Option<Object>) {
        self.changing(id, false, |view| match object {
            Some(object) => drop(view.overlay.insert(id, object)),
            None => drop(view.overlay.remove(&id)),
        });
    }

    pub fn put_confirmed(&mut self, object: Object, remote: bool) {
        let id = object.id();
        self.note_order(&object);
        self.comings_and_goings.push((id, true));
        if let Some(bounds) = object.bounds().filter(|&bounds| self.is_tiled(Cell::of(bounds))) {
            self.arrivals += 1;
            let was_hidden = self.fresh.insert(id, self.arrivals).is_none();
            if was_hidden && self.cache.get(id).is_some() {
                self.repaints.push(Event::Repaint(bounds));
            }
            if self.fresh.len() > MAX_FRESH {
                let oldest_kept = self.arrivals - MAX_FRESH as u64 / 2;
                self.fresh.retain(|_, arrived| *arrived > oldest_kept);
            }
        }
        self.changing(id, remote, |view| {
            if let Some(shown) = view.overlay.get_mut(&id) {
                *shown = shown.merge(&object).object;
            }
            view.cache.put(object);
        });
    }

    pub fn remove_confirmed(&mut self, id: ObjectId) {
        self.fresh.remove(&id);
        self.comings_and_goings.push((id, false));
        self.changing(id, true, |view| view.cache.remove(id));
    }

    pub fn trim_cache(&mut self) {
        let needed = |cell| self.holding_of(cell).is_some() && !self.is_tiled(cell);
        for id in self.cache.surplus(self.viewport(), needed) {
            self.fresh.remove(&id);
            self.cache.remove(id);
        }
    }

    pub fn handle_patch(&mut self, connection: &mut Connection, patch: &Object) {
        let held = self.cache.get(patch.id());
        let is_sound = held.and_then(Object::cell).is_some_and(|cell| self.is_complete(cell));
        if let Some(held) = held {
            self.put_confirmed(held.merge(patch).object, true);
        }
        // The relay takes a region for ours as soon as it has answered, though our check of it may
        // fail. What moves out of such a region casts doubt on the one that it moves to.
        let lands_in = |to: Placement| self.region_of(Cell::of(to.bounds));
        if !is_sound && let Some((region, Holding::Complete)) = patch.get().and_then(lands_in) {
            self.set_holding(region, Holding::Stale);
            self.handle_differs(connection, region);
        }
    }

    pub fn handle_partial(&mut self, region: Region) {
        let held = self.cache.in_region(region).next().is_some();
        self.set_holding(region, if held { Holding::Stale } else { Holding::Unknown });
    }

    pub fn handle_differs(&mut self, connection: &mut Connection, region: Region) {
        if self.joined.contains(&region) {
            let held = self.cache.in_region(region).map(Object::fingerprint);
            let fingerprints = held.take(MAX_FINGERPRINTS).collect();
            connection.outgoing.push_back(ToRelay::Have { region, fingerprints });
        }
    }

    pub fn handle_joined(
        &mut self,
        connection: &mut Connection,
        region: Region,
        digest: u64,
        drop: Vec<u64>,
    ) {
        if !self.joined.contains(&region) {
            return;
        }
        if !drop.is_empty() {
            let drop = FxHashSet::from_iter(drop);
            let gone = self.cache.in_region(region).filter(|o| drop.contains(&o.fingerprint()));
            for id in gone.map(Object::id).collect::<Vec<_>>() {
                self.remove_confirmed(id);
            }
        }
        // Other regions' news can change what we hold here while the join is on its way.
        if self.cache.digest(region) == digest {
            self.set_holding(region, Holding::Complete);
        } else {
            self.handle_differs(connection, region);
        }
    }

    pub fn set_holding(&mut self, region: Region, holding: Holding) {
        let Some(watched) = self.watched.get_mut(&region) else { return };
        if !self.joined.contains(&region) {
            return;
        }
        let tiled = |holding| matches!(holding, Holding::Overview { .. });
        if tiled(watched.holding) != tiled(holding) {
            self.repaints.push(Event::Repaint(region.cell.reach()));
        }
        *watched = Watched { holding, answered: true, noticed_at: self.arrivals, ..*watched };
    }

    pub fn lose_regions(&mut self) {
        self.joined.clear();
        self.regions_moved = true;
        for watched in self.watched.values_mut() {
            (watched.asked, watched.answered) = (false, false);
            if watched.holding == Holding::Complete {
                watched.holding = Holding::Stale;
            }
        }
    }

    pub fn next_watch(&mut self, now: Millis) -> Option<ToRelay> {
        let report_due = now.abs_diff(self.viewport_reported_at) >= VIEWPORT_REPORT_MS;
        if self.watched.is_empty() || !(self.regions_moved || self.viewport_moved && report_due) {
            return None;
        }
        (self.regions_moved, self.viewport_moved) = (false, false);
        self.viewport_reported_at = now;

        let leave = self.joined.extract_if(.., |r| !self.watched.contains_key(r)).collect();
        let unasked = self.watched.iter_mut().filter(|(_, watched)| !watched.asked);
        let mut join = Vec::new();
        for (&region, watched) in unasked {
            watched.asked = true;
            self.joined.insert(region);
            join.push(region);
        }

        let viewport = self.viewport();
        let (x, y) = viewport.centre();
        join.sort_by_cached_key(|region| {
            let (cell_x, cell_y) = region.cell.square().centre();
            let distance = if region.deep { cell_x.abs_diff(x) + cell_y.abs_diff(y) } else { 0 };
            (!region.cell.reach().intersects(viewport), distance)
        });
        let join = join.into_iter().map(|region| (region, self.cache.digest(region))).collect();
        Some(ToRelay::Watch { viewport, join, leave })
    }

    pub fn is_loading(&self) -> bool {
        !self.watched.is_empty() && !self.is_loaded()
    }

    /// A stacking key above every one so far.
    pub fn next_order(&mut self, time: Millis) -> ZOrder {
        self.top = (time, 0).max((self.top.0, self.top.1.saturating_add(1)));
        ZOrder::top(self.top.0, self.top.1)
    }

    pub fn note_order(&mut self, object: &Object) {
        if let Some(made) = object.get::<ZOrder>().as_ref().and_then(ZOrder::as_top) {
            self.top = self.top.max(made);
        }
    }

    /// The board has seen this time, and so may have things stacked by it.
    pub fn note_board_time(&mut self, time: Millis) {
        self.top = self.top.max((time.saturating_add(1), 0));
    }
}
