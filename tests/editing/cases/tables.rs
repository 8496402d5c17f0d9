//! Two people at one table.

use super::*;
use crate::tables::click_cell;
use drawing::table::Table;
use editor::{Side, TableCommand};
use protocol::board::grid::Dimension::{Columns, Rows};

impl World {
    /// By A.
    fn table(&mut self, cells: &str) -> ObjectId {
        let at = Some((400.0, 300.0).into());
        self.by(A, |it| {
            it.with(|editor, client, now| editor.paste_text(client, now, cells, at));
            it.editor.selection()[0]
        })
    }

    /// Does something with a cell open.
    fn in_cell(&mut self, who: usize, id: ObjectId, at: [usize; 2], act: impl FnOnce(&mut Person)) {
        self.by(who, |it| {
            let table = Table::of(it.client.object(id).unwrap()).unwrap();
            let cell = it.client.object(table.cell(at[0], at[1]).id()).unwrap().clone();
            click_cell(it, &cell);
            act(it);
            it.finish_typing();
        });
    }

    /// Once it has settled, with commas between cells and strokes between rows.
    fn contents(&mut self, id: ObjectId) -> String {
        self.settle();
        drawing_is_coherent(self);
        let table = Table::of(&self.stored(id)).filter(|it| it.object.bounds().is_some());
        let Some(table) = table else { return "gone".into() };
        let row = |row| {
            let cells = table.cells_in(Rows, row).into_iter();
            Vec::from_iter(cells.map(|it| words_of(&self.stored(it.id())).join(" "))).join(",")
        };
        Vec::from_iter((0..table.count(Rows)).map(row)).join("/")
    }
}

fn command(command: TableCommand, words: &str) -> impl FnOnce(&mut Person) {
    move |it| {
        it.run(Command::Table(command));
        it.type_on(words);
    }
}

#[test]
fn rows_and_columns_that_are_added_at_once_all_stay_and_each_is_undone_alone() {
    let mut world = World::new();
    let id = world.table("a\tb\nc\td");
    [A, B, C].into_iter().for_each(|who| world.drop_out(who));
    world.in_cell(A, id, [0, 0], command(TableCommand::Insert(Rows, Side::End), "ann"));
    world.in_cell(B, id, [0, 0], command(TableCommand::Insert(Columns, Side::End), "bob"));
    world.in_cell(C, id, [1, 1], command(TableCommand::Next, ""));
    assert_eq!(world.contents(id), "a,bob,b/ann,,/c,,d/,,");
    (0..2).for_each(|_| world.undo_and_wait(A));
    assert_eq!(world.contents(id), "a,bob,b/c,,d/,,");
    (0..2).for_each(|_| world.redo(A));
    assert_eq!(world.contents(id), "a,bob,b/ann,,/c,,d/,,");
}

#[test]
fn words_that_a_deleter_has_not_seen_bring_back_their_whole_row_or_table() {
    for (late, is_whole) in [(A, false), (B, false), (A, true), (B, true)] {
        let mut world = World::new();
        let id = world.table("a\tb\nc\td");
        let delete = |world: &mut World| match is_whole {
            true => world.delete(A, id),
            false => world.in_cell(A, id, [1, 0], command(TableCommand::Delete(Rows), "")),
        };
        world.drop_out(late);
        world.in_cell(B, id, [1, 1], |it| it.type_on(" new"));
        delete(&mut world);
        assert_eq!(world.contents(id), "a,b/c,d new");
        delete(&mut world);
        assert_eq!(world.contents(id), if is_whole { "gone" } else { "a,b" });
    }
}

#[test]
fn a_deleted_row_stays_away_though_someone_adds_a_column_across_it() {
    let mut world = World::new();
    let id = world.table("a\tb\nc\td");
    world.drop_out(A);
    world.in_cell(A, id, [1, 0], command(TableCommand::Delete(Rows), ""));
    world.in_cell(B, id, [0, 1], command(TableCommand::Insert(Columns, Side::End), "new"));
    assert_eq!(world.contents(id), "a,b,new");
    world.undo_and_wait(A);
    assert_eq!(world.contents(id), "a,b,new/c,d,");
}

#[test]
fn a_table_that_someone_has_typed_in_outlasts_its_makers_undo() {
    let mut world = World::new();
    let id = world.table("a\tb\nc\td");
    world.in_cell(B, id, [0, 1], |it| it.type_on("2"));
    world.undo_and_wait(A);
    assert_eq!(world.contents(id), "a,b2/c,d");
    assert!(world.was_told(A, "so it stays"));
}

#[test]
fn rival_words_for_one_cell_are_kept_in_a_note_beside_the_table() {
    let mut world = World::new();
    let id = world.table("a\tb\nc\td");
    world.drop_out(A);
    world.in_cell(A, id, [0, 0], |it| it.set_field("ann"));
    world.in_cell(B, id, [0, 0], |it| it.set_field("bob"));
    assert_eq!(world.contents(id), "bob,b/c,d");
    let note = world.relay.objects().into_iter().find(|it| it.get() == Some(Kind::Note)).unwrap();
    assert!(words_of(&note) == ["ann"] && area(&note).x0 > area(&world.stored(id)).x1);
}

#[test]
fn a_table_that_reaches_far_out_of_view_moves_and_goes_whole() {
    let mut world = World::new();
    let id = world.table(&"a\tb\n".repeat(150));
    world.by(B, |it| {
        it.select(&[id]);
        assert!(it.objects().len() < 300, "all of it is held already");
        it.key("ArrowRight");
    });
    assert_eq!(world.contents(id), ["a,b"; 150].join("/"));
    world.delete(B, id);
    assert_eq!(world.contents(id), "gone");
}

#[test]
fn redo_brings_back_the_words_of_a_cell_that_has_been_pushed_out_of_view() {
    let mut world = World::new();
    let id = world.table("a\tb\nc\td");
    world.in_cell(A, id, [1, 1], |it| it.type_on(" new"));
    world.in_cell(A, id, [1, 1], |it| it.run(Command::SetStyle(Property::TextAlign, 3)));
    world.in_cell(B, id, [0, 0], |it| it.type_on(&"\n".repeat(200)));
    (0..2).for_each(|_| world.undo(A));
    (0..2).for_each(|_| world.redo(A));
    assert_eq!(world.contents(id), "a,b/c,d new");
}
