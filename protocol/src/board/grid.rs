//! The registers of a table and of its parts.
//!
//! Each row, column and cell is an object, so each is added, deleted and undone without touching
//! anyone else's. A *track* is a row or a column.

use super::register::{Register, flag_register, packed_register};
use super::{ObjectId, ZOrder};
use serde::{Deserialize, Serialize};

pub const MAX_ROWS: usize = 500;
pub const MAX_COLUMNS: usize = 50;
pub const MAX_CELLS: usize = 5000;
/// Two people can each fill a table up to a limit, so what is stored may be this much larger.
const MERGE_ALLOWANCE: usize = 2;
const MAX_KEY_BYTES: usize = 200;
const MAX_SIZE: f32 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Rows,
    Columns,
}

/// Names a track for good. Tracks lie in the byte order of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TrackKey(#[serde(with = "serde_bytes")] Vec<u8>);

impl TrackKey {
    /// For a new table.
    pub fn nth(index: usize) -> Self {
        Self(vec![(1 + index / 200) as u8, (1 + index % 200) as u8])
    }

    /// `salt` tells apart the tracks that two people add in one place.
    pub fn between(low: Option<&Self>, high: Option<&Self>, salt: [u8; 4]) -> Self {
        let order = |key: Option<&Self>| key.and_then(|key| ZOrder::decode(&key.0));
        let between =
            ZOrder::between(&order(low).unwrap_or_default(), &order(high).unwrap_or_default());
        // Keys are fractions, so one that ended in zero would equal a shorter one.
        Self([between.encode(), salt.map(|byte| byte.max(1)).to_vec()].concat())
    }
}

/// Which part of a table this is. A track has only its own key, and a cell has both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub table: ObjectId,
    pub row: Option<TrackKey>,
    pub column: Option<TrackKey>,
}
packed_register!(Slot, valid: |slot| {
    !slot.table.is_record() && (slot.row.is_some() || slot.column.is_some())
});

impl Slot {
    pub fn of_cell(table: ObjectId, row: &TrackKey, column: &TrackKey) -> Self {
        Self { table, row: Some(row.clone()), column: Some(column.clone()) }
    }

    pub fn of_track(table: ObjectId, dimension: Dimension, key: &TrackKey) -> Self {
        let key_in = |own| (dimension == own).then(|| key.clone());
        Self { table, row: key_in(Dimension::Rows), column: key_in(Dimension::Columns) }
    }

    pub fn key(&self, dimension: Dimension) -> Option<&TrackKey> {
        if dimension == Dimension::Rows { self.row.as_ref() } else { self.column.as_ref() }
    }

    pub fn is_cell(&self) -> bool {
        self.row.is_some() && self.column.is_some()
    }

    /// The id of the part that is here, so that whoever makes it makes the same object.
    pub fn id(&self) -> ObjectId {
        let [row, column] = [&self.row, &self.column].map(|key| key.as_ref().map(|key| &key.0[..]));
        let (row, column) = (row.unwrap_or_default(), column.unwrap_or_default());
        let name = [&self.table.0[..], &(row.len() as u32).to_be_bytes(), row, column].concat();
        let mut id = xxhash_rust::xxh3::xxh3_128(&name).to_be_bytes();
        // Ids that start alike are saved together.
        id[..3].copy_from_slice(&self.table.0[..3]);
        ObjectId(id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub key: TrackKey,
    /// A row's height, or a column's width.
    pub size: f32,
}

/// A table's tracks as they were last laid out. It follows from the parts, and lets the table be
/// painted and edited by someone who holds only some of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub rows: Vec<Track>,
    pub columns: Vec<Track>,
}
packed_register!(Grid, valid: Grid::is_valid);

impl Grid {
    /// Whether a person may make a table of this size.
    pub fn allows(rows: usize, columns: usize) -> bool {
        rows <= MAX_ROWS && columns <= MAX_COLUMNS && rows * columns <= MAX_CELLS
    }

    pub fn is_valid(&self) -> bool {
        let are_valid = |tracks: &[Track], most: usize| {
            (1..=MERGE_ALLOWANCE * most).contains(&tracks.len())
                && tracks.is_sorted_by(|a, b| a.key < b.key)
                && tracks.iter().all(|Track { key, size }| {
                    (1..=MAX_KEY_BYTES).contains(&key.0.len()) && (0.0..=MAX_SIZE).contains(size)
                })
        };
        are_valid(&self.rows, MAX_ROWS)
            && are_valid(&self.columns, MAX_COLUMNS)
            && self.rows.len() * self.columns.len() <= MERGE_ALLOWANCE * MAX_CELLS
    }

    pub fn tracks(&self, dimension: Dimension) -> &[Track] {
        if dimension == Dimension::Rows { &self.rows } else { &self.columns }
    }

    pub fn tracks_mut(&mut self, dimension: Dimension) -> &mut Vec<Track> {
        if dimension == Dimension::Rows { &mut self.rows } else { &mut self.columns }
    }

    /// How far into the table each track starts, and then where the last one ends.
    pub fn edges(&self, dimension: Dimension) -> Vec<f64> {
        let ends = self.tracks(dimension).iter().scan(0.0, |end, track| {
            *end += f64::from(track.size);
            Some(*end)
        });
        [0.0].into_iter().chain(ends).collect()
    }

    pub fn length(&self, dimension: Dimension) -> f64 {
        self.tracks(dimension).iter().map(|track| f64::from(track.size)).sum()
    }

    /// The index of the track that a slot is in or, if that is gone, where it would be.
    pub fn find(&self, dimension: Dimension, slot: &Slot) -> Result<usize, usize> {
        self.tracks(dimension).binary_search_by(|track| Some(&track.key).cmp(&slot.key(dimension)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnWidth(pub f32);
packed_register!(ColumnWidth, valid: |width| (0.0..=MAX_SIZE).contains(&width.0));

flag_register! {
    /// A table's first row is shaded.
    HeaderRow
}

/// The height that a cell's words need, by the fonts of whoever measured them. Others go by it, so
/// machines with different fonts agree on a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellHeight {
    /// A hash of the words, font and width that this was true of. It is ignored once they change.
    pub basis: u32,
    pub height: f32,
}
packed_register!(CellHeight, valid: |cell| (0.0..=MAX_SIZE).contains(&cell.height));

/// A relay brought this part back to fill a gap, with work in it that someone had meant to delete.
/// The value is a digest of that work's stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refilled(pub u64);
packed_register!(Refilled);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_can_be_filled_with_rows_in_any_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        let places: [fn(usize) -> usize; 4] = [|_| 0, |_| 1, |count| count - 1, |count| count];
        for place in places {
            let track = |key| Track { key, size: 1.0 };
            let first = vec![track(TrackKey::nth(0))];
            let mut grid = Grid { rows: first.clone(), columns: first };
            while grid.rows.len() < MAX_ROWS {
                let at = place(grid.rows.len());
                let [low, high] = [at.wrapping_sub(1), at].map(|at| grid.rows.get(at));
                let salt = rng.u32(..).to_be_bytes();
                let key = TrackKey::between(low.map(|it| &it.key), high.map(|it| &it.key), salt);
                grid.rows.insert(at, track(key));
            }
            assert!(grid.is_valid() && grid.encode().len() < super::super::MAX_EDIT_BYTES - 1000);
        }
    }
}
