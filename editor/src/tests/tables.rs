use super::*;
use drawing::table::{Table, pasted};
use protocol::board::grid::Dimension::{Columns, Rows};

impl Person {
    fn tables(&self) -> Vec<Table> {
        self.objects().iter().filter_map(Table::of).collect()
    }

    fn paste_cells(&mut self, cells: &str) {
        self.editor.paste_text(&mut self.client, self.now, cells, Some((400.0, 300.0).into()));
    }

    fn copied(&mut self) -> String {
        self.editor.finish_typing(&mut self.client, self.now);
        pasted::text_of(&self.editor.copy(&self.client)).unwrap()
    }
}

#[test]
fn keys_fill_a_new_table_and_its_rows_fit_their_words() {
    let mut ann = Person::new();
    ann.take(Tool::Table);
    ann.holding(MOD, |it| it.drag(&[(100.0, 100.0), (400.0, 140.0)]));
    let table = ann.tables()[0].id();
    for (words, step) in [
        ("a", TableCommand::Next),
        ("b", TableCommand::Next),
        ("c", TableCommand::Previous),
        ("one\ntwo", TableCommand::Down),
        ("d", TableCommand::Down),
    ] {
        ann.type_text(words);
        ann.run(Command::Table(step));
    }
    ann.run(Command::Table(TableCommand::Delete(Rows)));
    assert_eq!(ann.copied(), "a\t\"one\ntwo\"\nc\td");
    assert_eq!(ann.area(table), [100, 100, 400, 207]);

    ann.drag(&[(250.0, 120.0), (200.0, 120.0)]);
    assert_eq!(ann.area(ann.tables()[0].cell(1, 1).id()), [200, 166, 350, 207]);
    ann.click((300.0, 120.0));
    ann.type_text("one");
    ann.key("Escape");
    assert_eq!(ann.area(table), [100, 100, 350, 182]);
    while ann.client.can_undo() {
        ann.run(Command::Undo);
    }
    assert_eq!(ann.objects(), []);
}

#[test]
fn a_table_is_one_thing() {
    let mut ann = Person::new();
    ann.paste_cells("a\tb\nc\td");
    let (table, cell) = (ann.tables()[0].id(), ann.tables()[0].cell(1, 1).id());
    assert!(ann.has_selected(&[table]));
    let frame = ann.make(Tool::Frame, &[(200.0, 200.0), (600.0, 400.0)]);
    let left = ann.area(cell)[0];
    ann.key("ArrowRight");
    assert_eq!(ann.area(cell)[0], left + 1);
    assert_eq!(ann.get(cell), Some(protocol::board::ParentFrame(frame)));

    ann.select(&[table]);
    ann.run(Command::ToggleLock);
    ann.double_click((440.0, 320.0));
    assert!(ann.editor.text_field(&ann.client).is_none_or(|field| field.id != cell));
    ann.select(&[table]);
    ann.run(Command::Duplicate);
    assert_eq!((ann.tables().len(), ann.copied()), (2, "a\tb\nc\td".into()));
    ann.run(Command::SelectAll);
    assert_eq!(ann.editor.selection().len(), 2);
    ann.select(&[ann.tables()[1].id()]);
    ann.run(Command::Delete);
    assert_eq!(ann.objects().len(), 1 + 1 + 4 + 4);
}

#[test]
fn cells_pasted_in_a_cell_spread_from_it_in_one_step_up_to_the_limit() {
    let mut ann = Person::new();
    ann.paste_cells("a\tb\nc\td");
    ann.click((440.0, 320.0));
    assert!(!ann.editor.fill_cells(&mut ann.client, ann.now, "mere words"));
    assert!(ann.editor.fill_cells(&mut ann.client, ann.now, "1\t2\n3\t4\n"));
    assert_eq!(ann.copied(), "a\tb\t\nc\t1\t2\n\t3\t4");
    ann.run(Command::Undo);
    assert_eq!(ann.copied(), "a\tb\nc\td");

    ann.paste_cells(&["x"; 51].join("\t"));
    ann.paste_cells(&["x"; 50].join("\t"));
    ann.run(Command::Table(TableCommand::Insert(Columns, Side::End)));
    assert_eq!(Vec::from_iter(ann.tables().iter().map(|it| it.count(Columns))), [2, 50]);
    let is_refusal = |it: &Request| matches!(it, Request::Notice(it) if it.contains("51 columns"));
    assert!(ann.requests().iter().any(is_refusal));
}

#[test]
fn cutting_a_frame_leaves_all_of_a_locked_table() {
    let mut ann = Person::new();
    ann.paste_cells("a\tb\nc\td");
    ann.run(Command::ToggleLock);
    let table = ann.tables()[0].id();
    ann.take(Tool::Frame);
    ann.drag(&[(100.0, 100.0), (700.0, 500.0)]);
    ann.editor.cut(&mut ann.client, ann.now);
    ann.run(Command::Select(vec![table]));
    assert_eq!(ann.copied(), "a\tb\nc\td");
}
