//! Which objects make up a table.

use crate::geometry;
use kurbo::Point;
use protocol::board::grid::{Dimension, Grid, Slot};
use protocol::board::style::{FontSize, TextAlign, VerticalAlign};
use protocol::board::{Change, Kind, Object, ObjectId, Placement};

/// Where in a table an object is, if it is a part of one.
pub fn slot(object: &Object) -> Option<Slot> {
    object.get::<Kind>().filter(|&kind| kind == Kind::Cell)?;
    object.get::<Slot>().filter(|slot| slot.id() == object.id())
}

/// The table that an object is, or is a part of.
pub fn owner(object: &Object) -> Option<ObjectId> {
    match object.get()? {
        Kind::Table => Some(object.id()),
        _ => Some(slot(object)?.table),
    }
}

/// A part that is yet to be laid out.
pub(super) fn new_part(slot: &Slot) -> Change {
    let part = Change::create(slot.id(), Kind::Cell, &Placement::default()).set(slot);
    if slot.is_cell() { part.set(&TextAlign::Left).set(&VerticalAlign::Top) } else { part }
}

/// A table's own object, with its grid read.
#[derive(Clone)]
pub struct Table {
    pub object: Object,
    pub grid: Grid,
}

impl Table {
    pub fn of(object: &Object) -> Option<Self> {
        object.get::<Kind>().filter(|&kind| kind == Kind::Table)?;
        Some(Self { object: object.clone(), grid: object.get()? })
    }

    pub fn id(&self) -> ObjectId {
        self.object.id()
    }

    pub fn corner(&self) -> Point {
        geometry::origin(&self.object.get_or_default())
    }

    pub fn font_size(&self) -> f32 {
        self.object.get_or_default::<FontSize>().0
    }

    pub fn count(&self, dimension: Dimension) -> usize {
        self.grid.tracks(dimension).len()
    }

    pub fn cell(&self, row: usize, column: usize) -> Slot {
        Slot::of_cell(self.id(), &self.grid.rows[row].key, &self.grid.columns[column].key)
    }

    pub fn track(&self, dimension: Dimension, index: usize) -> Slot {
        Slot::of_track(self.id(), dimension, &self.grid.tracks(dimension)[index].key)
    }

    /// Those of one row or column.
    pub fn cells_in(&self, dimension: Dimension, index: usize) -> Vec<Slot> {
        match dimension {
            Dimension::Rows => {
                (0..self.grid.columns.len()).map(|at| self.cell(index, at)).collect()
            }
            Dimension::Columns => {
                (0..self.grid.rows.len()).map(|at| self.cell(at, index)).collect()
            }
        }
    }

    /// In the order of reading.
    pub fn cells(&self) -> impl Iterator<Item = Slot> {
        (0..self.grid.rows.len()).flat_map(|row| self.cells_in(Dimension::Rows, row))
    }

    pub fn tracks(&self) -> impl Iterator<Item = Slot> {
        [Dimension::Rows, Dimension::Columns].into_iter().flat_map(move |dimension| {
            (0..self.count(dimension)).map(move |index| self.track(dimension, index))
        })
    }

    pub fn part_ids(&self) -> impl Iterator<Item = ObjectId> {
        self.tracks().chain(self.cells()).map(|slot| slot.id())
    }

    /// The cell that is nearest to a point of the board.
    pub fn cell_at(&self, at: Point) -> Slot {
        let index = |dimension, offset: f64| {
            let passed = self.grid.edges(dimension).partition_point(|&edge| edge <= offset);
            passed.clamp(1, self.count(dimension)) - 1
        };
        let offset = at - self.corner();
        self.cell(index(Dimension::Rows, offset.y), index(Dimension::Columns, offset.x))
    }
}
