//! Who watches which regions of one board, and so who is sent each change.

use crate::cluster::Cluster;
use crate::connection::{ConnectionId, ConnectionMap, ConnectionSet};
use crate::effect::Applied;
use crate::outbox::Outboxes;
use crate::time::Now;
use protocol::board::{BoardId, Millis, Object};
use protocol::region::{Cell, Region};
use protocol::session::ToClient;
use protocol::wire;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const REDRAW_INTERVAL_MS: u64 = 700;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It has been asked for, and nothing of it has been sent.
    Joining,
    Whole,
    Tiled,
}

/// Everyone here who watches one region.
#[derive(Default)]
pub struct Viewers {
    /// Those who hold its objects.
    pub whole: ConnectionSet,
    /// Those who see it as a tile.
    pub tiled: ConnectionSet,
}

impl Viewers {
    pub fn all(&self) -> impl Iterator<Item = ConnectionId> {
        self.whole.iter().chain(&self.tiled).copied()
    }
}

pub struct Subscriptions {
    board: BoardId,
    by_session: ConnectionMap<FxHashMap<Region, Mode>>,
    /// The same, without those that are being joined.
    by_region: FxHashMap<Region, Viewers>,
    /// Regions whose tiles have changed since their viewers were last told.
    redrawn: BTreeSet<Region>,
    redrawn_at: Millis,
}

impl Subscriptions {
    pub fn new(board: BoardId) -> Self {
        let (by_session, by_region, redrawn) = Default::default();
        Self { board, by_session, by_region, redrawn, redrawn_at: 0 }
    }

    pub fn regions(&self) -> impl ExactSizeIterator<Item = Region> {
        self.by_region.keys().copied()
    }

    pub fn viewers(&self, region: Region) -> Option<&Viewers> {
        self.by_region.get(&region)
    }

    pub fn viewers_of_cell(&self, cell: Cell) -> impl Iterator<Item = ConnectionId> {
        Region::holding(cell).filter_map(|region| self.viewers(region)).flat_map(Viewers::all)
    }

    pub fn of_session(&self, id: ConnectionId) -> impl Iterator<Item = (Region, Mode)> {
        self.by_session.get(&id).into_iter().flatten().map(|(&region, &mode)| (region, mode))
    }

    pub fn has(&self, id: ConnectionId, region: Region) -> bool {
        self.by_session.get(&id).is_some_and(|regions| regions.contains_key(&region))
    }

    /// Returns the mode that it had before.
    pub fn set(
        &mut self,
        cluster: &mut Cluster,
        id: ConnectionId,
        region: Region,
        mode: Mode,
    ) -> Option<Mode> {
        if mode != Mode::Joining {
            let Viewers { whole, tiled } = self.by_region.entry(region).or_insert_with(|| {
                cluster.set_watching(self.board, region, true);
                Viewers::default()
            });
            let (into, from) = if mode == Mode::Tiled { (tiled, whole) } else { (whole, tiled) };
            into.insert(id);
            from.remove(&id);
        }
        self.by_session.entry(id).or_default().insert(region, mode)
    }

    pub fn leave(&mut self, cluster: &mut Cluster, id: ConnectionId, region: Region) {
        if let Some(regions) = self.by_session.get_mut(&id) {
            regions.remove(&region);
        }
        let Some(viewers) = self.by_region.get_mut(&region) else { return };
        viewers.whole.remove(&id);
        viewers.tiled.remove(&id);
        if viewers.whole.is_empty() && viewers.tiled.is_empty() {
            self.by_region.remove(&region);
            cluster.set_watching(self.board, region, false);
        }
    }

    pub fn leave_all(&mut self, cluster: &mut Cluster, id: ConnectionId) {
        for region in self.by_session.remove(&id).unwrap_or_default().into_keys() {
            self.leave(cluster, id, region);
        }
    }

    /// Sends a change to those who could see the object, or now can. Gives the watched regions that
    /// it is in.
    pub fn show(&mut self, outboxes: &mut Outboxes, change: Applied) -> Vec<Region> {
        let Applied { before, after, patch } = change;
        let watched = |cell: Option<Cell>| -> Vec<(Region, &Viewers)> {
            let regions = cell.into_iter().flat_map(Region::holding);
            regions.filter_map(|region| Some((region, self.by_region.get(&region)?))).collect()
        };
        let (old, new) = (watched(before.as_ref().and_then(Object::cell)), watched(after.cell()));
        if old.is_empty() && new.is_empty() {
            return Vec::new();
        }
        let size = after.bounds().map_or(0, |bounds| bounds.longest_side());
        let left = wire::encode(&ToClient::Left { id: after.id() });
        let patch = (patch != after).then(|| wire::encode(&ToClient::Patch { patch }));
        let whole = wire::encode(&ToClient::Objects { objects: vec![after] });

        let held_it = |id| old.iter().any(|(_, viewers)| viewers.whole.contains(&id));
        for (region, viewers) in &new {
            for &id in &viewers.whole {
                outboxes.send_bytes(id, patch.as_ref().filter(|_| held_it(id)).unwrap_or(&whole));
            }
            for &id in &viewers.tiled {
                // What is too small to see can wait for the next tile.
                if size >= region.cell.side() / 128 || region.cell.level() == 0 {
                    outboxes.send_live(id, &whole);
                }
                if held_it(id) {
                    outboxes.send_bytes(id, &whole);
                }
            }
        }
        for id in old.iter().flat_map(|(_, viewers)| viewers.all()) {
            if !new.iter().any(|(_, it)| it.whole.contains(&id) || it.tiled.contains(&id)) {
                outboxes.send_bytes(id, &left);
            }
        }
        let tiled = old.iter().chain(&new).filter(|(_, viewers)| !viewers.tiled.is_empty());
        self.redrawn.extend(tiled.map(|(region, _)| region));
        new.into_iter().map(|(region, _)| region).collect()
    }

    pub fn redraw(&mut self, region: Region) {
        self.redrawn.insert(region);
    }

    /// Now and then, tells viewers the `version` of each tile that has changed.
    pub fn announce_redrawn(
        &mut self,
        now: Now,
        outboxes: &mut Outboxes,
        mut version: impl FnMut(Region) -> Option<u64>,
    ) {
        if self.redrawn.is_empty() || now.since(self.redrawn_at) < REDRAW_INTERVAL_MS {
            return;
        }
        self.redrawn_at = now.wall;
        for region in std::mem::take(&mut self.redrawn) {
            if let Some((viewers, version)) = self.viewers(region).zip(version(region)) {
                let notice = ToClient::Overview { region, version };
                outboxes.send_to_all(viewers.tiled.iter().copied(), &notice);
            }
        }
    }
}
