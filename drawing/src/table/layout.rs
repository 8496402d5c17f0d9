//! Sizes a table's rows for their words, puts its parts in their places, and gives them its style.
//!
//! It is a pure function of the table and its cells, and gives nothing for one that is as it should be.

use super::parts::Table;
use crate::kinds::cell::PADDING;
use crate::{Measure, fit};
use protocol::board::grid::{CellHeight, Dimension, Track};
use protocol::board::style::{Font, FontSize, LineHeight, Opacity, StrokeColor};
use protocol::board::{
    Change, Kind, Object, ObjectId, ParentFrame, Placement, Register, Stamp, Tag, Text, ZOrder,
};
use std::collections::BTreeSet;

/// What a cell takes from its table.
const INHERITED: [Tag; 5] =
    [Font::TAG, FontSize::TAG, StrokeColor::TAG, Opacity::TAG, ParentFrame::TAG];
/// Added to a stacking key, this gives one that next to nothing lies under.
const JUST_ABOVE: [u8; 4] = [0, 0, 0, 1];
/// How far a cell's letters may reach past its box, as a share of their size.
const OVERHANG: f64 = 0.25;

/// What may be out of date.
pub enum Refit {
    Everything,
    /// The heights of these rows and, if the table itself has changed, the places of all its parts.
    Rows {
        rows: BTreeSet<usize>,
        has_changed: bool,
    },
}

/// Of a row with one line of text.
pub(super) fn least_height(font_size: f32) -> f32 {
    font_size * (LineHeight::default().0 + 2.0 * PADDING as f32)
}

/// `part` gives those that are at hand. A row that lacks a cell doesn't shrink.
pub fn laid_out(
    table: &Table,
    refit: &Refit,
    part: &dyn Fn(ObjectId) -> Option<Object>,
    measure: &dyn Measure,
) -> Vec<Change> {
    let is_refitted = |row| match refit {
        Refit::Everything => true,
        Refit::Rows { rows, .. } => rows.contains(&row),
    };
    let (size, mut grid) = (table.font_size(), table.grid.clone());
    let mut measured = Vec::new();
    for row in (0..grid.rows.len()).filter(|&row| is_refitted(row)) {
        let mut height = least_height(size);
        for (column, track) in table.grid.columns.iter().enumerate() {
            let Some(cell) = part(table.cell(row, column).id()) else {
                height = height.max(table.grid.rows[row].size);
                continue;
            };
            let (needed, note) = height_needed(table, &cell, track.size, measure);
            height = height.max(needed);
            measured.extend(note);
        }
        grid.rows[row].size = height;
    }

    let moves_all = grid != table.grid || !matches!(refit, Refit::Rows { has_changed: false, .. });
    let (corner, margin) = (table.corner(), OVERHANG * f64::from(size));
    let [tops, lefts] = [Dimension::Rows, Dimension::Columns].map(|it| grid.edges(it));
    let mut changes = Vec::new();
    if moves_all {
        let (width, height) = (grid.length(Dimension::Columns), grid.length(Dimension::Rows));
        let whole = Placement::upright(corner.x, corner.y, width, height, margin);
        changes.push(news_to(&table.object, Change::new(table.id()).set(&grid).set(&whole)));
        let spot = Placement::upright(corner.x, corner.y, 0.0, 0.0, 0.0);
        let tracks = table.tracks().filter_map(|slot| part(slot.id()));
        changes.extend(tracks.map(|track| news_to(&track, Change::new(track.id()).set(&spot))));
    }
    for (row, Track { size: height, .. }) in grid.rows.iter().enumerate() {
        for (column, track) in grid.columns.iter().enumerate() {
            let id = (moves_all || is_refitted(row)).then(|| table.cell(row, column).id());
            let Some(cell) = id.and_then(part) else { continue };
            let (x, y) = (corner.x + lefts[column], corner.y + tops[row]);
            let placement = Placement::upright(x, y, track.size.into(), (*height).into(), margin);
            let change = stacked(&table.object, &cell, inherited(&table.object, cell.id()));
            changes.push(news_to(&cell, change.set(&placement)));
        }
    }
    changes.extend(measured);
    changes.retain(|change| !change.is_empty());
    changes
}

/// With the change that notes it in the cell, where another machine might measure otherwise.
fn height_needed(
    table: &Table,
    cell: &Object,
    width: f32,
    measure: &dyn Measure,
) -> (f32, Option<Change>) {
    let (text, size) = (Text { replaces: None, ..cell.get_or_default() }, table.font_size());
    if text.content.is_empty() {
        return (0.0, None);
    }
    let mut basis = text.encode();
    basis.push(table.object.get_or_default::<Font>() as u8);
    basis.extend([size, width].iter().flat_map(|number| number.to_be_bytes()));
    let basis = xxhash_rust::xxh3::xxh3_64(&basis) as u32;
    if let Some(noted) = cell.get::<CellHeight>().filter(|noted| noted.basis == basis) {
        return (noted.height, None);
    }
    let flat = Placement::upright(0.0, 0.0, width.into(), 0.0, 0.0);
    let cell_if_flat = cell.with(&inherited(&table.object, cell.id()).set(&flat));
    let height = fit(&cell_if_flat, measure).height as f32;
    let is_one_line = height < 1.01 * least_height(size);
    let height = if is_one_line { least_height(size) } else { height };
    let is_being_typed = cell.stamp(Text::TAG) == Some(Stamp::PREVIEW);
    let note = Change::new(cell.id()).set(&CellHeight { basis, height });
    (height, (is_being_typed || !is_one_line).then_some(note))
}

fn value(object: &Object, tag: Tag) -> &[u8] {
    object.write(tag).map_or(&[][..], |write| write.value)
}

fn inherited(table: &Object, cell: ObjectId) -> Change {
    let inherit = |change: Change, tag| change.set_raw(tag, value(table, tag).to_vec());
    INHERITED.into_iter().fold(Change::new(cell), inherit)
}

/// The cells that a table is made with are stacked after it in turn, and stay so until it is restacked.
fn stacked(table: &Object, cell: &Object, change: Change) -> Change {
    let order = value(table, ZOrder::TAG);
    let is_as_made =
        table.stamp(ZOrder::TAG) == table.stamp(Kind::TAG) && value(cell, ZOrder::TAG) > order;
    match order.is_empty() || is_as_made {
        true => change,
        false => change.set_raw(ZOrder::TAG, [order, &JUST_ABOVE].concat()),
    }
}

/// Those of a change's values that an object doesn't have already.
fn news_to(object: &Object, change: Change) -> Change {
    let news = change.writes(Stamp::PREVIEW).filter(|it| it.value != value(object, it.tag));
    news.fold(Change::new(change.id()), |news, it| news.set_raw(it.tag, it.value.to_vec()))
}
