//! The objects that a client has been told about, by cell, within a budget of bytes.

use protocol::board::{Object, ObjectId};
use protocol::region::{Bounds, Cell, Region};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// About 200,000 strokes: a long walk can be retraced without fetching it again.
const BUDGET: usize = 48 << 20;
/// What the maps spend on an object, beyond its bytes.
const OVERHEAD: usize = 96;

#[derive(Default)]
pub struct Cache {
    objects: BTreeMap<ObjectId, Object>,
    cells: BTreeMap<Cell, Contents>,
    bytes: usize,
}

#[derive(Default)]
struct Contents {
    boxes: FxHashMap<ObjectId, Bounds>,
    digest: u64,
}

impl Cache {
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.objects.get(&id)
    }

    /// Replaces an object. One that isn't on the board is only removed.
    pub fn put(&mut self, object: Object) {
        self.remove(object.id());
        let Some(bounds) = object.bounds() else { return };
        let contents = self.cells.entry(Cell::of(bounds)).or_default();
        contents.boxes.insert(object.id(), bounds);
        contents.digest = contents.digest.wrapping_add(object.fingerprint());
        self.bytes += object.as_bytes().len() + OVERHEAD;
        self.objects.insert(object.id(), object);
    }

    pub fn remove(&mut self, id: ObjectId) {
        let Some(object) = self.objects.remove(&id) else { return };
        self.bytes -= object.as_bytes().len() + OVERHEAD;
        let cell = object.cell().expect("only objects on the board are cached");
        let contents = self.cells.get_mut(&cell).expect("a cached object is in its cell");
        contents.boxes.remove(&id);
        contents.digest = contents.digest.wrapping_sub(object.fingerprint());
        if contents.boxes.is_empty() {
            self.cells.remove(&cell);
        }
    }

    pub fn digest(&self, region: Region) -> u64 {
        self.cells.range(region.cells()).fold(0, |sum, (_, held)| sum.wrapping_add(held.digest))
    }

    pub fn in_region(&self, region: Region) -> impl Iterator<Item = &Object> {
        let ids = self.cells.range(region.cells()).flat_map(|(_, held)| held.boxes.keys());
        ids.map(|id| &self.objects[id])
    }

    /// The cells that reach into an area, each with its objects that touch it.
    pub fn touching(
        &self,
        area: Bounds,
    ) -> impl Iterator<Item = (Cell, impl Iterator<Item = &Object>)> {
        let cells = Region::around(area).flat_map(|region| self.cells.range(region.cells()));
        cells.map(move |(&cell, held)| {
            let touching = held.boxes.iter().filter(move |(_, bounds)| bounds.intersects(area));
            (cell, touching.map(|(id, _)| &self.objects[id]))
        })
    }

    /// Each cell that holds anything, with how many objects.
    pub fn cells(&self) -> impl Iterator<Item = (Cell, usize)> {
        self.cells.iter().map(|(&cell, held)| (cell, held.boxes.len()))
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// If over budget, gives the objects to drop: those farthest from `viewport`, in cells that
    /// aren't `needed`.
    pub fn surplus(&self, viewport: Bounds, needed: impl Fn(Cell) -> bool) -> BTreeSet<ObjectId> {
        let mut surplus = BTreeSet::new();
        if self.bytes <= BUDGET {
            return surplus;
        }
        let (x, y) = viewport.centre();
        let mut spare: Vec<_> = self.cells.keys().copied().filter(|&cell| !needed(cell)).collect();
        spare.sort_by_cached_key(|cell| {
            let (cell_x, cell_y) = cell.square().centre();
            cell_x.abs_diff(x).max(cell_y.abs_diff(y))
        });
        let mut bytes = self.bytes;
        while let Some(cell) = spare.pop().filter(|_| bytes > BUDGET * 3 / 4) {
            for &id in self.cells[&cell].boxes.keys() {
                bytes -= self.objects[&id].as_bytes().len() + OVERHEAD;
                surplus.insert(id);
            }
        }
        surplus
    }
}
