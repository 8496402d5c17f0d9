//! Changes to a table's rows and columns. Each still needs [laying out](crate::rules::with_tables).

use super::build::TooLarge;
use super::layout::least_height;
use super::parts::{Table, new_part};
use protocol::board::grid::{ColumnWidth, Dimension, Slot, Track, TrackKey};
use protocol::board::style::TextAlign;
use protocol::board::{Change, Object, ObjectId};

/// Of a column, in multiples of the font's size.
const LEAST_WIDTH: f32 = 2.0;
const MOST_WIDTH: f32 = 1e8;

/// Adds empty tracks before the one at `index`, one for each of `salts`, which must be random. They
/// are like their neighbour, whose cells `held` gives.
pub fn insert(
    table: &Table,
    dimension: Dimension,
    index: usize,
    salts: &[ObjectId],
    held: &dyn Fn(ObjectId) -> Option<Object>,
) -> Result<Vec<Change>, TooLarge> {
    let count = |own| table.count(own) + if own == dimension { salts.len() } else { 0 };
    TooLarge::check(count(Dimension::Rows), count(Dimension::Columns))?;
    let neighbour = index.saturating_sub(1);
    let align = |slot: &Slot| held(slot.id())?.get().filter(|_| dimension == Dimension::Rows);
    let aligns: Vec<Option<TextAlign>> =
        table.cells_in(dimension, neighbour).iter().map(align).collect();
    let size = match dimension {
        Dimension::Rows => least_height(table.font_size()),
        Dimension::Columns => table.grid.columns[neighbour].size,
    };

    let (mut table, mut parts) = (table.clone(), Vec::new());
    for (index, salt) in (index..).zip(salts) {
        let tracks = table.grid.tracks_mut(dimension);
        let [low, high] = [index.wrapping_sub(1), index].map(|at| Some(&tracks.get(at)?.key));
        let key = TrackKey::between(low, high, salt.tail());
        tracks.insert(index, Track { key, size });
        let track = new_part(&table.track(dimension, index));
        parts.push(if dimension == Dimension::Rows {
            track
        } else {
            track.set(&ColumnWidth(size))
        });
        let cells = table.cells_in(dimension, index).into_iter().zip(&aligns);
        parts.extend(cells.map(|(it, align)| new_part(&it).set(&align.unwrap_or(TextAlign::Left))));
    }
    Ok([vec![Change::new(table.id()).set(&table.grid)], parts].concat())
}

/// Deletes a track, which mustn't be the only one, and those of its cells that are `held`.
pub fn remove(
    table: &Table,
    dimension: Dimension,
    index: usize,
    held: &dyn Fn(ObjectId) -> Option<Object>,
) -> Vec<Change> {
    let mut grid = table.grid.clone();
    grid.tracks_mut(dimension).remove(index);
    let cells = table.cells_in(dimension, index).into_iter().map(|slot| slot.id());
    let gone = cells.filter(|&id| held(id).is_some()).chain([table.track(dimension, index).id()]);
    gone.map(Change::delete).chain([Change::new(table.id()).set(&grid)]).collect()
}

/// Gives each column the width that `width` makes of its index and its present one.
pub fn with_widths(table: &Table, width: impl Fn(usize, f32) -> f32) -> Vec<Change> {
    let (mut grid, mut changes) = (table.grid.clone(), Vec::new());
    for (index, track) in grid.columns.iter_mut().enumerate() {
        let wanted = width(index, track.size);
        if wanted != track.size {
            track.size = wanted.max(LEAST_WIDTH * table.font_size()).min(MOST_WIDTH);
            let id = table.track(Dimension::Columns, index).id();
            changes.push(Change::new(id).set(&ColumnWidth(track.size)));
        }
    }
    [vec![Change::new(table.id()).set(&grid)], changes].concat()
}
