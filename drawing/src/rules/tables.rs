//! Whoever changes a table or a cell lays the table out in the same edit, as far as they hold its
//! parts. A keeper [mends](crate::table::mend) the rest.

use super::board::{Board, Draft};
use crate::table::{self, Refit, Table};
use crate::text::Measure;
use protocol::board::grid::{Dimension, Grid, Slot};
use protocol::board::style::{Font, FontSize};
use protocol::board::{Change, Deleted, Object, ObjectId, Placement, Register, Stamp, Text};
use std::collections::{BTreeMap, BTreeSet};

/// `changes`, and those by which the parts of a table follow it, and its rows fit their words.
pub fn with_tables(board: &dyn Board, changes: Vec<Change>, measure: &dyn Measure) -> Vec<Change> {
    // Each table that is involved, with those of its cells whose words change.
    let mut tables = BTreeMap::<ObjectId, Vec<Slot>>::new();
    for change in &changes {
        let object = board.object(change.id()).unwrap_or_else(|| change.preview());
        if let Some(id) = table::owner(&object) {
            let typed = change.value(Text::TAG).and_then(|_| table::slot(&object));
            tables.entry(id).or_default().extend(typed);
        }
    }
    if tables.is_empty() {
        return changes;
    }
    let (mut draft, mut cells) = (Draft::new(board, changes), BTreeSet::new());
    for (id, typed) in tables {
        let before = board.object(id).as_ref().and_then(Table::of);
        cells.extend(
            before.iter().filter(|_| draft.touches(id)).flat_map(|it| it.cells()).map(|it| it.id()),
        );
        let resized = before.as_ref().zip(draft.object(id).as_ref().and_then(Table::of));
        resized.iter().flat_map(|(was, is)| stretched(was, is)).for_each(|it| draft.add(it));

        let Some(table) = draft.object(id).as_ref().and_then(Table::of) else { continue };
        let part = |id| draft.object(id).filter(|part| part.bounds().is_some());
        let follow = if table.object.get::<Deleted>().is_some() {
            let cells = table.cells().map(|slot| slot.id()).filter(|&id| part(id).is_some());
            cells.chain(table.tracks().map(|slot| slot.id())).map(Change::delete).collect()
        } else if before.is_none_or(|before| wraps_otherwise(&before, &table)) {
            table::laid_out(&table, &Refit::Everything, &part, measure)
        } else {
            let rows = typed.iter().filter_map(|it| table.grid.find(Dimension::Rows, it).ok());
            let refit = Refit::Rows { rows: rows.collect(), has_changed: draft.touches(id) };
            table::laid_out(&table, &refit, &part, measure)
        };
        follow.into_iter().for_each(|change| draft.add(change));
    }
    // A large deletion is several edits. Words that outlasted their table would bring it back.
    let mut changes = draft.into_changes();
    changes.sort_by_key(|it| !(it.get::<Deleted>().is_some() && cells.contains(&it.id())));
    changes
}

/// The parts that are at hand of the tables among `objects`.
pub fn parts_of(board: &dyn Board, objects: &[Object]) -> Vec<Object> {
    let tables = Vec::from_iter(objects.iter().filter_map(Table::of));
    tables.iter().flat_map(Table::part_ids).filter_map(|id| board.object(id)).collect()
}

/// The changes that share out a new width of a table's box among its columns.
fn stretched(before: &Table, after: &Table) -> Vec<Change> {
    let [was, is] = [before, after].map(|it| it.object.get_or_default::<Placement>().width);
    if was == is || after.object.stamp(Grid::TAG) == Some(Stamp::PREVIEW) {
        return Vec::new();
    }
    let factor = (is / after.grid.length(Dimension::Columns)) as f32;
    table::with_widths(after, |_, width| width * factor)
}

fn wraps_otherwise(before: &Table, after: &Table) -> bool {
    let font = |table: &Table| (table.object.get::<Font>(), table.object.get::<FontSize>());
    font(before) != font(after) || before.grid.columns != after.grid.columns
}
