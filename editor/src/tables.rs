//! What commands and pastes do to the table that the person is at. One who is typing goes on typing.

use crate::cells::{self, Cursor};
use crate::context::Context;
use crate::scene::Scene;
use crate::typing::TextEditor;
use crate::{Side, TableCommand, links};
use catalogue::tr;
use drawing::rules::Board;
use drawing::table::{self, Table, TooLarge};
use protocol::board::grid::{Dimension, HeaderRow, Slot};
use protocol::board::{Change, MAX_TEXT_BYTES, Object, ObjectId, Placement, Text};

pub fn cursor(scene: Scene, text: &TextEditor) -> Option<Cursor> {
    Cursor::of(scene, text.object().as_ref())
}

pub fn can(scene: Scene, text: &TextEditor, command: TableCommand) -> bool {
    cursor(scene, text).is_some_and(|Cursor { table, cell }| match command {
        TableCommand::Delete(dimension) => {
            table.count(dimension) > 1
                && cell.is_some_and(|cell| table.grid.find(dimension, &cell).is_ok())
        }
        TableCommand::Next | TableCommand::Previous | TableCommand::Down => text.is_open(),
        TableCommand::Insert(..) | TableCommand::ToggleHeader => true,
    })
}

pub fn run(cx: &mut Context, text: &mut TextEditor, command: TableCommand) {
    text.save(cx);
    let Some(cursor) = cursor(cx.scene(), text).filter(|_| can(cx.scene(), text, command)) else {
        return;
    };
    let table = &cursor.table;
    let [row, column] =
        [Dimension::Rows, Dimension::Columns].map(|it| cursor.index(it).unwrap_or(0));
    let (rows, columns) = (table.count(Dimension::Rows), table.count(Dimension::Columns));
    let next = match command {
        TableCommand::Next => cells::first_free(cx, table.cells().skip(row * columns + column + 1))
            .or_else(|| insert(cx, table, Dimension::Rows, rows, 0)),
        TableCommand::Previous => {
            let earlier = (0..row * columns + column).rev();
            cells::first_free(cx, earlier.map(|at| table.cell(at / columns, at % columns)))
        }
        TableCommand::Down => {
            let below = cells::first_free(cx, (row + 1..rows).map(|row| table.cell(row, column)));
            let typed = text.object().and_then(|cell| cell.get::<Text>());
            if below.is_none() && typed.is_none_or(|typed| typed.content.is_empty()) {
                return text.finish(cx);
            }
            below.or_else(|| insert(cx, table, Dimension::Rows, rows, column))
        }
        TableCommand::Insert(dimension, side) => {
            let index = match side {
                Side::Start => cursor.index(dimension).unwrap_or(0),
                _ => cursor.index(dimension).map_or(table.count(dimension), |index| index + 1),
            };
            let across = if dimension == Dimension::Rows { column } else { row };
            insert(cx, table, dimension, index, across)
        }
        TableCommand::Delete(Dimension::Rows) => delete(cx, table, Dimension::Rows, row, column),
        TableCommand::Delete(columns) => delete(cx, table, columns, column, row),
        TableCommand::ToggleHeader => {
            let change = Change::new(table.id());
            let has_header = table.object.get::<HeaderRow>().is_some();
            cx.commit(vec![if has_header {
                change.clear::<HeaderRow>()
            } else {
                change.set(&HeaderRow)
            }]);
            None
        }
    };
    if let Some(id) = next {
        cx.state.selection.cell = Some(id);
        if text.is_open() {
            text.start(cx, id, None);
        }
    }
}

fn held_table(cx: &Context, id: ObjectId) -> Option<Table> {
    Table::of(cx.client.object(id)?)
}

/// Gives the new track's cell that is so many `across`.
fn insert(
    cx: &mut Context,
    table: &Table,
    dimension: Dimension,
    index: usize,
    across: usize,
) -> Option<ObjectId> {
    let grown = grow(cx, table, dimension, index, 1, None)?;
    Some(grown.cells_in(dimension, index).get(across)?.id())
}

/// Gives the table as it then is. `step` is the undo step to join.
fn grow(
    cx: &mut Context,
    table: &Table,
    dimension: Dimension,
    index: usize,
    count: usize,
    step: Option<u64>,
) -> Option<Table> {
    let salts = Vec::from_iter((0..count).map(|_| cx.client.new_id()));
    match table::insert(table, dimension, index, &salts, &|id| cx.scene().object(id)) {
        Ok(changes) => cx.commit_after(step, changes).then(|| held_table(cx, table.id()))?,
        Err(TooLarge(cause)) => {
            cx.notice(tr!("table-too-large", cause));
            None
        }
    }
}

/// Gives the cell to go on in: the free one that is nearest to the gap.
fn delete(
    cx: &mut Context,
    table: &Table,
    dimension: Dimension,
    index: usize,
    across: usize,
) -> Option<ObjectId> {
    let held = |slot: &Slot| cx.scene().object(slot.id());
    let gone: Vec<Object> = table.cells_in(dimension, index).iter().filter_map(held).collect();
    let changes = table::remove(table, dimension, index, &|id| cx.scene().object(id));
    if cx.is_taken(&gone) || !cx.commit(changes) {
        return None;
    }
    let left = held_table(cx, table.id())?;
    let beside = left.cells_in(dimension, index.min(left.count(dimension) - 1));
    let nearest = beside.into_iter().skip(across);
    cells::first_free(cx, nearest.chain(left.cells())).or(Some(left.cell(0, 0).id()))
}

/// Puts a spreadsheet's cells into those from the one being typed in, and adds tracks to hold them.
/// Says whether there were cells, and a table to put them in.
pub fn fill(cx: &mut Context, text: &mut TextEditor, pasted: &str) -> bool {
    let at = cursor(cx.scene(), text).filter(|_| text.is_open());
    if at.is_none() || table::pasted::rows_in(pasted).is_none() {
        return false;
    }
    text.finish(cx);
    let rows = table::pasted::rows_in(&links::without_owner_key(cx, pasted.into()));
    if let Some((at, rows)) = at.zip(rows) {
        fill_from(cx, &at, &rows);
    }
    true
}

fn fill_from(cx: &mut Context, at: &Cursor, rows: &[Vec<String>]) -> Option<()> {
    let (top, left) = (at.index(Dimension::Rows)?, at.index(Dimension::Columns)?);
    let (mut table, mut step) = (held_table(cx, at.table.id())?, None);
    let needed = [(Dimension::Rows, top + rows.len()), (Dimension::Columns, left + rows[0].len())];
    let [down, across] = needed.map(|(dimension, count)| count.max(table.count(dimension)));
    if let Err(TooLarge(cause)) = TooLarge::check(down, across) {
        cx.notice(tr!("table-too-large", cause));
        return None;
    }
    if rows.iter().flatten().any(|words| words.len() > MAX_TEXT_BYTES) {
        cx.notice(tr!("text-too-long", most = MAX_TEXT_BYTES / 1024));
        return None;
    }
    let places =
        || (top..).zip(rows).flat_map(|(row, cells)| (left..).zip(cells).map(move |it| (row, it)));
    let (height, width) = (table.count(Dimension::Rows), table.count(Dimension::Columns));
    let old = places().filter(|&(row, (column, _))| row < height && column < width);
    let old = old.map(|(row, (column, _))| cx.scene().object(table.cell(row, column).id()));
    let Some(old) = old.collect::<Option<Vec<_>>>() else {
        cx.notice(tr!("table-partly-loaded"));
        return None;
    };
    if cx.is_taken(&old) {
        return None;
    }
    for (dimension, count) in needed {
        let end = table.count(dimension);
        if count > end {
            table = grow(cx, &table, dimension, end, count - end, step)?;
            step = Some(cx.state.undo_step.number);
        }
    }
    let write = |(row, (column, words)): (usize, (usize, &String))| {
        let cell = cx.client.object(table.cell(row, column).id())?;
        // With the box, the words are stamped later than a new cell, and so count as work on it.
        let change = Change::new(cell.id()).set(&cell.get::<Placement>()?).set(&Text::new(words));
        (cell.get_or_default::<Text>().content != *words).then_some(change)
    };
    let changes = places().filter_map(write).collect();
    cx.commit_after(step, changes).then_some(())
}
