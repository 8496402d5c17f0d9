//! What people do to tables at random, and what must hold of a table once it has settled.

use crate::actions::{draw, type_something};
use crate::checks::area;
use crate::person::Person;
use crate::world::World;
use editor::{Command, Side, TableCommand, Tool};
use fastrand::Rng;
use kurbo::Rect;
use protocol::board::grid::{Dimension, Grid, Slot};
use protocol::board::style::FontSize;
use protocol::board::{Kind, Object, ObjectId, Text};
use std::collections::{BTreeMap, BTreeSet};

pub fn set_the_scene(world: &mut World, rng: &mut Rng) {
    world.act(0, |it| draw(it, Tool::Table, &[(400.0, 620.0)]));
    type_something(world, 0, rng);
    world.pass(1500);
}

/// Clicks a cell of a table that is selected.
pub fn click_cell(person: &mut Person, cell: &Object) {
    person.select(&[cell.id()]);
    person.drag(&[area(cell).center().into()]);
}

/// Says what it was.
pub fn act(world: &mut World, who: usize, rng: &mut Rng) -> &'static str {
    // Apart from what follows, so that the diary sees the words before they can be deleted.
    world.act(who, |it| it.with(editor::Editor::save_typing));
    world.people[who].held = Default::default();
    let mut cells = world.people[who].objects();
    cells.retain(|it| it.get::<Slot>().is_some_and(|slot| slot.is_cell()));
    let Some(cell) = rng.choice(cells) else {
        let cells = "Item\tMass\nA\t1\n";
        world.act(who, |it| it.take(Tool::Select));
        world.act(who, |it| {
            it.with(|editor, client, now| editor.paste_text(client, now, cells, None))
        });
        return "pastes a table";
    };
    if world.people[who].field().is_none() || rng.bool() {
        world.act(who, |it| it.take(Tool::Select));
        world.act(who, |it| click_cell(it, &cell));
    }
    let dimension = if rng.bool() { Dimension::Rows } else { Dimension::Columns };
    let (command, what) = match rng.u8(..12) {
        0..3 => {
            let side = if rng.bool() { Side::Start } else { Side::End };
            (TableCommand::Insert(dimension, side), "adds a row or a column")
        }
        3..5 => (TableCommand::Delete(dimension), "deletes a row or a column"),
        5 => (TableCommand::ToggleHeader, "changes a header"),
        6 => {
            let (own, by) = (area(&cell), rng.f64() * 120.0 - 60.0);
            world.act(who, |it| it.select(&[cell.id()]));
            world.act(who, |it| it.drag(&[(own.x1, own.center().y), (own.x1 + by, own.y0)]));
            return "drags a column's edge";
        }
        7 => (TableCommand::Previous, "goes to another cell"),
        8 => (TableCommand::Down, "goes to another cell"),
        _ => (TableCommand::Next, "goes to another cell"),
    };
    world.act(who, |it| it.run(Command::Table(command)));
    if rng.u8(..4) > 0 {
        type_something(world, who, rng);
    }
    what
}

/// Each table is tiled by one cell for each row and column, and no part lacks its table. Gives the
/// number of tables.
pub fn each_is_a_grid(objects: &[Object]) -> usize {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (index, object) in objects.iter().enumerate() {
        if let Some(slot) = object.get::<Slot>() {
            parts.entry(slot.table).or_default().push((slot, object, index));
        }
    }
    let tables = objects.iter().enumerate().filter(|(_, it)| it.get() == Some(Kind::Table));
    for (place, table) in tables.clone() {
        let (parts, whole) = (parts.remove(&table.id()).unwrap_or_default(), area(table));
        let grid = table.get::<Grid>().unwrap();
        let (mut tracks, mut cells) = (0, BTreeSet::new());
        for (slot, part, index) in parts {
            let [row, column] =
                [Dimension::Rows, Dimension::Columns].map(|it| grid.find(it, &slot));
            if !slot.is_cell() {
                assert!(row.or(column).is_ok(), "a table is no grid: it doesn't list {part:?}");
                tracks += 1;
                continue;
            }
            let (Ok(row), Ok(column)) = (row, column) else {
                panic!("a table is no grid: {part:?} has no row or no column");
            };
            let [down, across] = [Dimension::Rows, Dimension::Columns].map(|it| grid.edges(it));
            let due = Rect::new(across[column], down[row], across[column + 1], down[row + 1]);
            let (due, own) = (due + whole.origin().to_vec2(), area(part));
            assert!(
                due.inset(0.02).contains_rect(own) && own.inset(0.02).contains_rect(due),
                "a table is no grid: {part:?} is at {own:?}, not {due:?}"
            );
            assert!(whole.inset(0.02).contains_rect(own), "a table is no grid: a cell sticks out");
            assert!(index > place, "a table is no grid: {part:?} lies under it");
            assert_eq!(part.get::<FontSize>(), table.get(), "a table is no grid: sizes differ");
            cells.insert((row, column));
        }
        let (rows, columns) = (grid.rows.len(), grid.columns.len());
        assert_eq!(
            (tracks, cells.len()),
            (rows + columns, rows * columns),
            "a table is no grid: {table:?} lacks parts"
        );
    }
    assert!(parts.is_empty(), "a table is no grid: {parts:?} outlived it");
    tables.count()
}

/// An undo that puts words back where someone else has deleted a row, a column or the table brings
/// that back for good. Gives the tables that have grown so, with their parts and their arrows.
pub fn grown_back(before: &[Object], after: &[Object]) -> BTreeSet<ObjectId> {
    let old = BTreeSet::from_iter(before.iter().map(Object::id));
    let new = after.iter().filter(|it| !old.contains(&it.id()));
    let tracks = new.filter_map(Object::get::<Slot>).filter(|slot| !slot.is_cell());
    let tables = BTreeSet::from_iter(tracks.map(|slot| slot.table));
    let is_of_one = |it: &&Object| {
        tables.contains(&it.id()) || it.references().iter().any(|id| tables.contains(id))
    };
    let words = |it: &Object| (it.id(), it.get_or_default::<Text>().content);
    let kept = BTreeSet::from_iter(after.iter().filter(is_of_one).map(words));
    let lost = before.iter().filter(is_of_one).find(|it| !kept.contains(&words(it)));
    assert!(lost.is_none(), "redoing all gave another picture: {lost:?}");
    kept.into_iter().map(|(id, _)| id).collect()
}
