//! Makes the objects of a new table: the table first, and then its parts.

use super::layout::{Refit, laid_out};
use super::parts::{Table, new_part};
use crate::Measure;
use crate::kinds::cell::PADDING;
use catalogue::tr;
use kurbo::Point;
use protocol::board::grid::{
    CellHeight, ColumnWidth, Dimension, Grid, HeaderRow, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Track,
    TrackKey,
};
use protocol::board::style::{Font, FontSize, TextAlign};
use protocol::board::{Change, Kind, MAX_TEXT_BYTES, ObjectId, Placement, Text};
use rustc_hash::FxHashMap;

/// Of a column that is sized for its words, in multiples of the font's size.
const NARROWEST: f64 = 4.0;
const WIDEST: f64 = 20.0;
/// The fonts that paint the words may be wider than those that measured them.
const WIDTH_SLACK: f64 = 1.1;

/// Why rows don't make a table, as a clause: "it has 600 rows and…".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TooLarge(pub String);

impl TooLarge {
    pub fn check(rows: usize, columns: usize) -> Result<(), Self> {
        if Grid::allows(rows, columns) {
            return Ok(());
        }
        let (most_rows, most_columns, most_cells) = (MAX_ROWS, MAX_COLUMNS, MAX_CELLS);
        Err(Self(tr!("table-over-limit", rows, columns, most_rows, most_columns, most_cells)))
    }
}

/// A table of these words, taken literally, with its top left corner at a point. The ids of its parts
/// follow from `id`, and `scale` multiplies its usual size.
///
/// Short rows are filled out, the first of several is a header, and columns are sized for their words.
/// No rows give no objects.
pub fn from_rows(
    rows: &[Vec<String>],
    id: ObjectId,
    corner: Point,
    scale: f64,
    measure: &dyn Measure,
) -> Result<Vec<Change>, TooLarge> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    TooLarge::check(rows.len(), columns)?;
    if let Some(index) = rows.iter().position(|row| row.iter().any(|it| it.len() > MAX_TEXT_BYTES))
    {
        let (row, most) = (index + 1, MAX_TEXT_BYTES / 1024);
        return Err(TooLarge(tr!("table-cell-over-limit", row, most)));
    }
    let size = f64::from(FontSize::default().0) * scale;
    let width = |column: usize| {
        let lines = rows.iter().filter_map(|row| row.get(column)).flat_map(|words| words.lines());
        let longest = lines.map(|line| measure.width(line, Font::Sans)).fold(0.0, f64::max);
        let ems = (WIDTH_SLACK * longest + 2.0 * PADDING).clamp(NARROWEST, WIDEST);
        ((2.0 * ems).ceil() / 2.0 * size) as f32
    };
    let placement = Placement::upright(corner.x, corner.y, 0.0, 0.0, 0.0);
    let table = Change::create(id, Kind::Table, &placement)
        .set(&Font::Sans)
        .set_unless_default(&FontSize(size as f32));
    Ok(build(table, &Vec::from_iter((0..columns).map(width)), rows, measure))
}

/// An empty table, given its own object with a style and a place.
pub fn blank(table: Change, rows: usize, widths: &[f32], measure: &dyn Measure) -> Vec<Change> {
    build(table, widths, &vec![Vec::new(); rows], measure)
}

fn build(
    table: Change,
    widths: &[f32],
    rows: &[Vec<String>],
    measure: &dyn Measure,
) -> Vec<Change> {
    let track = |(index, size)| Track { key: TrackKey::nth(index), size };
    let grid = Grid {
        rows: rows.iter().map(|_| 0.0).enumerate().map(track).collect(),
        columns: widths.iter().copied().enumerate().map(track).collect(),
    };
    let own = if rows.len() > 1 { table.set(&HeaderRow) } else { table }.set(&grid);
    let Some(table) = Table::of(&own.preview()) else { return Vec::new() };

    let mut changes = vec![own];
    changes.extend((0..rows.len()).map(|row| new_part(&table.track(Dimension::Rows, row))));
    changes.extend(widths.iter().enumerate().map(|(column, &width)| {
        new_part(&table.track(Dimension::Columns, column)).set(&ColumnWidth(width))
    }));
    let are_numbers = Vec::from_iter((0..widths.len()).map(|column| holds_numbers(rows, column)));
    for (row, words) in rows.iter().enumerate() {
        for (column, &are_numbers) in are_numbers.iter().enumerate() {
            let mut cell = new_part(&table.cell(row, column));
            if let Some(words) = words.get(column).filter(|words| !words.is_empty()) {
                cell = cell.set(&Text::new(words));
            }
            changes.push(if are_numbers { cell.set(&TextAlign::Right) } else { cell });
        }
    }

    let places = FxHashMap::from_iter(changes.iter().enumerate().map(|(at, it)| (it.id(), at)));
    let part = |id: ObjectId| Some(changes[*places.get(&id)?].preview());
    for change in laid_out(&table, &Refit::Everything, &part, measure) {
        let place = places[&change.id()];
        // These widths may be guesses, which nobody else should go by.
        changes[place] = changes[place].clone().then(change.without::<CellHeight>());
    }
    changes
}

/// Whether all that is under a column's header looks like amounts.
fn holds_numbers(rows: &[Vec<String>], column: usize) -> bool {
    let is_amount = |words: &String| {
        let bare = words.trim_matches(|it| "+-−%$€£¥() ".contains(it));
        bare.contains(|it: char| it.is_ascii_digit())
            && bare.chars().all(|it| it.is_ascii_digit() || ".,' \u{a0}\u{202f}".contains(it))
    };
    let cells = rows.iter().skip(1).filter_map(|row| row.get(column));
    let mut filled = cells.filter(|words| !words.is_empty()).peekable();
    filled.peek().is_some() && filled.all(is_amount)
}
