//! The tables that follow from the objects: cell summaries, links between objects, and text.

use anyhow::Result;
use protocol::board::{Object, Text};
use protocol::region::Cell;
use protocol::session::hub::{CellSummary, Summary, index_targets};
use protocol::wire;
use rusqlite::{Connection, params};
use std::collections::BTreeMap;

pub fn add_object(db: &Connection, board: i64, object: &Object) -> rusqlite::Result<()> {
    for target in index_targets(object) {
        db.prepare_cached("INSERT OR IGNORE INTO links VALUES (?, ?, ?)")?.execute(params![
            board,
            object.id().0,
            target.0
        ])?;
    }
    if let Some(text) = object.get::<Text>().filter(|text| !text.content.is_empty()) {
        db.prepare_cached("INSERT INTO texts VALUES (?, ?, ?)")?.execute(params![
            board,
            object.id().0,
            Text::searchable(&text.content)
        ])?;
    }
    Ok(())
}

pub fn remove_object(db: &Connection, board: i64, object: &Object) -> rusqlite::Result<()> {
    let key = params![board, object.id().0];
    db.prepare_cached("DELETE FROM links WHERE board = ? AND id = ?")?.execute(key)?;
    db.prepare_cached("DELETE FROM texts WHERE board = ? AND id = ?")?.execute(key)?;
    Ok(())
}

pub fn put_summary(
    db: &Connection,
    board: i64,
    cell: Cell,
    summary: &CellSummary,
) -> rusqlite::Result<usize> {
    let cell = u64::from(cell);
    if summary.subtree.count == 0 {
        db.prepare_cached("DELETE FROM cells WHERE board = ? AND cell = ?")?
            .execute(params![board, cell])
    } else {
        db.prepare_cached("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)")?.execute(params![
            board,
            cell,
            wire::encode(summary)
        ])
    }
}

pub fn rebuild_if_missing(db: &Connection) -> Result<()> {
    let count = "SELECT count(*) FROM sqlite_schema WHERE name IN ('cells', 'links', 'texts')";
    if db.query_row(count, [], |row| row.get::<_, i64>(0))? == 3 {
        return Ok(());
    }
    db.execute_batch(include_str!("indexes.sql"))?;

    let mut summaries = BTreeMap::<(u8, i64, Cell), CellSummary>::new();
    let mut objects = db.prepare("SELECT board, data FROM objects WHERE cell != 0")?;
    let mut rows = objects.query([])?;
    while let Some(row) = rows.next()? {
        let (board, object) = (row.get(0)?, Object::from_bytes(row.get_ref(1)?.as_blob()?)?);
        let Some(cell) = object.cell() else { continue };
        add_object(db, board, &object)?;
        let summary = summaries.entry((cell.level(), board, cell)).or_default();
        summary.own.add(Summary::of(&object));
        summary.subtree.add(Summary::of(&object));
    }
    while let Some(((_, board, cell), summary)) = summaries.pop_first() {
        put_summary(db, board, cell, &summary)?;
        if let Some(parent) = cell.parent() {
            summaries
                .entry((parent.level(), board, parent))
                .or_default()
                .subtree
                .add(summary.subtree);
        }
    }
    Ok(())
}
