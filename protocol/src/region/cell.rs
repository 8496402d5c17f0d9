use super::Bounds;
use crate::wire::Malformed;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The side of the smallest cell, in board units. A desktop screen sees about twenty.
pub const LEAF_SIZE: i64 = 512;
const ROOT_LEVEL: u8 = 28;

/// Puts the origin a third of the way into every cell that holds it. Most boards stay near the
/// origin, and were it a corner their viewers would watch four cells at every level, not one.
const ORIGIN_OFFSET: i64 = 0x555_5555 * LEAF_SIZE;

/// A square of the quadtree.
///
/// The number is its path from the root, then a one, then zeros. A cell's descendants are
/// therefore the numbers around its own, and one range scan of a sorted index finds them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub struct Cell(u64);

impl Cell {
    pub const ROOT: Self = Self(1 << (2 * ROOT_LEVEL));

    /// The cell that an object with this box lives in: the smallest that is twice its size.
    pub fn of(bounds: Bounds) -> Self {
        let (x, y) = bounds.centre();
        Self::at(Self::level_of_side(2 * bounds.longest_side()), x, y)
    }

    /// The lowest level whose cells are at least `side` across.
    pub fn level_of_side(side: i64) -> u8 {
        let leaves = (side.max(1) as u64).div_ceil(LEAF_SIZE as u64);
        (leaves.next_power_of_two().trailing_zeros() as u8).min(ROOT_LEVEL)
    }

    /// The cell of a level that holds a point.
    pub fn at(level: u8, x: i64, y: i64) -> Self {
        let level = level.min(ROOT_LEVEL);
        Self::from_grid(level, grid_index(level, x), grid_index(level, y))
    }

    fn from_grid(level: u8, column: u64, row: u64) -> Self {
        Self((((spread(row) << 1 | spread(column)) << 1) | 1) << (2 * level))
    }

    /// Every cell of a level whose objects can reach into `area`.
    pub fn reaching(level: u8, area: Bounds) -> impl Iterator<Item = Self> {
        let level = level.min(ROOT_LEVEL);
        let overhang = overhang(level);
        let span =
            |low, high| grid_index(level, low - overhang)..=grid_index(level, high + overhang);
        let columns = span(area.left(), area.right());
        span(area.top(), area.bottom()).flat_map(move |row| {
            columns.clone().map(move |column| Self::from_grid(level, column, row))
        })
    }

    /// Zero for a leaf. Each level up doubles the side.
    pub fn level(self) -> u8 {
        (self.0.trailing_zeros() / 2) as u8
    }

    pub fn side(self) -> i64 {
        LEAF_SIZE << self.level()
    }

    /// The square that holds its objects' centres.
    pub fn square(self) -> Bounds {
        let path = self.0 >> (2 * self.level() + 1);
        let edge = |index: u64| index as i64 * self.side() - ORIGIN_OFFSET;
        let (left, top) = (edge(gather(path)), edge(gather(path >> 1)));
        Bounds::new(left, top, left + self.side(), top + self.side())
    }

    /// The box that holds its objects whole, and those of its descendants.
    pub fn reach(self) -> Bounds {
        self.square().grown(overhang(self.level()))
    }

    pub fn parent(self) -> Option<Self> {
        (self != Self::ROOT).then(|| self.ancestor(self.level() + 1))
    }

    /// The cell above this one at `level`, or this one if it is that high already.
    pub fn ancestor(self, level: u8) -> Self {
        let marker = 1 << (2 * level.clamp(self.level(), ROOT_LEVEL));
        Self(self.0 & !(2 * marker - 1) | marker)
    }

    /// Its four quarters, or nothing for a leaf.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let marker = self.marker();
        (0..4)
            .filter(move |_| marker > 1)
            .map(move |i| Self(self.0 - marker + (2 * i + 1) * marker / 4))
    }

    fn marker(self) -> u64 {
        1 << self.0.trailing_zeros()
    }

    /// This cell and its descendants, and no other.
    pub fn subtree(self) -> RangeInclusive<Self> {
        Self(self.0 - (self.marker() - 1))..=Self(self.0 + (self.marker() - 1))
    }
}

fn overhang(level: u8) -> i64 {
    (LEAF_SIZE << level) / 4 + 1
}

fn grid_index(level: u8, coordinate: i64) -> u64 {
    let last = (LEAF_SIZE << ROOT_LEVEL) - 1;
    (coordinate.saturating_add(ORIGIN_OFFSET).clamp(0, last) / (LEAF_SIZE << level)) as u64
}

const ALTERNATING_RUNS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// Moves bit n to bit 2n.
fn spread(bits: u64) -> u64 {
    (0..5).rev().fold(bits, |bits, i| (bits | bits << (1 << i)) & ALTERNATING_RUNS[i])
}

/// Moves bit 2n to bit n.
fn gather(bits: u64) -> u64 {
    (0..5).fold(bits & ALTERNATING_RUNS[0], |bits, i| {
        (bits | bits >> (1 << i)) & ALTERNATING_RUNS[i + 1]
    })
}

impl TryFrom<u64> for Cell {
    type Error = Malformed;

    fn try_from(number: u64) -> Result<Self, Malformed> {
        let valid =
            (1..2 * Self::ROOT.0).contains(&number) && number.trailing_zeros().is_multiple_of(2);
        if valid { Ok(Self(number)) } else { Err("not a cell number".into()) }
    }
}

impl From<Cell> for u64 {
    fn from(cell: Cell) -> Self {
        cell.0
    }
}

impl std::fmt::Debug for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "L{}({}, {})", self.level(), self.square().left(), self.square().top())
    }
}

/// What a viewer watches as one: a cell alone, or a cell with all its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Region {
    pub cell: Cell,
    pub deep: bool,
}

impl Region {
    pub const EVERYTHING: Self = Self { cell: Cell::ROOT, deep: true };

    pub fn cells(self) -> RangeInclusive<Cell> {
        if self.deep { self.cell.subtree() } else { self.cell..=self.cell }
    }

    /// Every region that a cell is part of.
    pub fn holding(cell: Cell) -> impl Iterator<Item = Self> {
        let lineage = std::iter::successors(Some(cell), |cell| cell.parent());
        [Self { cell, deep: false }]
            .into_iter()
            .chain(lineage.map(|cell| Self { cell, deep: true }))
    }

    pub fn contains(self, cell: Cell) -> bool {
        self.cells().contains(&cell)
    }

    /// Disjoint regions that hold every object which touches `area`: deep ones at `level`, and
    /// single cells above it. The caller picks a level at which `area` spans few cells.
    pub fn covering(area: Bounds, level: u8) -> impl Iterator<Item = Self> {
        let lowest = level.min(ROOT_LEVEL);
        (lowest..=ROOT_LEVEL).flat_map(move |level| {
            Cell::reaching(level, area).map(move |cell| Self { cell, deep: level == lowest })
        })
    }

    /// As [`Self::covering`], at a level that keeps the list short for any area.
    pub fn around(area: Bounds) -> impl Iterator<Item = Self> {
        Self::covering(area, Cell::level_of_side(area.longest_side() / 6))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::region::COORDINATE_LIMIT;

    fn random_box(rng: &mut fastrand::Rng, near: i64) -> Bounds {
        let mut length = || {
            let scale = 1 << rng.u8(..37);
            rng.i64(-scale..scale)
        };
        let (x, y) = (near + length(), near + length());
        Bounds::new(x, y, x + length(), y + length())
    }

    #[test]
    fn a_cell_and_all_its_ancestors_reach_round_its_objects() {
        let mut rng = fastrand::Rng::with_seed(1);
        for near in [0, 1_000_000_000, -COORDINATE_LIMIT, COORDINATE_LIMIT] {
            for _ in 0..2000 {
                let bounds = random_box(&mut rng, near);
                let home = Cell::of(bounds);
                assert_eq!(Cell::try_from(u64::from(home)), Ok(home));
                for cell in std::iter::successors(Some(home), |cell| cell.parent()) {
                    assert!(cell.reach().contains(bounds), "{cell:?} misses {bounds:?}");
                    assert!(cell.subtree().contains(&home));
                    assert!(cell.children().all(|child| child.parent() == Some(cell)));
                }
            }
        }
    }

    #[test]
    fn an_object_in_view_is_in_exactly_one_covering_region() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut in_view = 0;
        for _ in 0..5000 {
            let (view, object) = (random_box(&mut rng, 0), random_box(&mut rng, 0));
            let holders = Region::around(view).filter(|r| r.contains(Cell::of(object))).count();
            assert!(holders <= 1);
            if view.intersects(object) {
                in_view += 1;
                assert_eq!(holders, 1, "{object:?} is missing from {view:?}");
            }
        }
        assert!(in_view > 100);
    }
}
