//! Looking at the past without changing anything: when the board changed, who changed it, and how a
//! part of it looked.

use super::rewind::{self, Undone};
use super::{PURGER, is_rewinder, number_of};
use crate::storage::Reader;
use anyhow::Result;
use protocol::board::{BoardId, Kind, Millis, Object, PersonId, Register};
use protocol::region::{Bounds, Region};
use protocol::session::history::{Contributor, Timeline};
use protocol::session::hub::Store;
use rusqlite::{OptionalExtension, params};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// So many of the latest edits are moments, and as many again of all the earlier ones.
const MOMENTS: u64 = 200;
const MAX_CONTRIBUTORS: u32 = 500;
/// About 6,000 strokes: as many as a page paints without a pause.
const MAX_VIEW_BYTES: usize = 1 << 20;

pub fn timeline(reader: &Reader, board: BoardId) -> Result<Timeline> {
    let (db, number) = (reader.connection(), number_of(reader, board)?);
    let mut contributors = db.prepare(
        "SELECT person, count(*), min(time), max(time) FROM log WHERE board = ? AND person != ?
         GROUP BY person ORDER BY max(time) DESC LIMIT ?",
    )?;
    let mut rows = contributors.query(params![number, PURGER.0, MAX_CONTRIBUTORS])?;
    let mut authors = Vec::new();
    while let Some(row) = rows.next()? {
        let person = PersonId(row.get(0)?);
        authors.push(Contributor {
            id: person.to_string(),
            name: name_of(reader, board, person)?.unwrap_or_default(),
            is_person: !is_rewinder(&person.0),
            edits: row.get(1)?,
            first: row.get(2)?,
            last: row.get(3)?,
        });
    }

    let stride = authors.iter().map(|author| author.edits).sum::<u64>().div_ceil(MOMENTS).max(1);
    let first = authors.iter().map(|author| author.first).min().unwrap_or(i64::MAX as Millis);
    let mut times =
        db.prepare("SELECT time FROM log WHERE board = ? AND time >= ? ORDER BY time DESC")?;
    let mut moments = Vec::new();
    for (index, time) in (0..).zip(times.query_map(params![number, first], |row| row.get(0))?) {
        if index < MOMENTS || index % stride == 0 {
            moments.push(time?);
        }
    }
    moments.extend((!moments.is_empty()).then(|| first.saturating_sub(1)));
    moments.dedup();
    moments.reverse();
    Ok(Timeline { moments, authors })
}

/// The name that a contributor last used, if they changed this board at all.
pub fn name_of(reader: &Reader, board: BoardId, person: PersonId) -> Result<Option<String>> {
    let mut latest = reader.connection().prepare_cached(
        "SELECT name FROM log WHERE board = ? AND person = ? ORDER BY time DESC LIMIT 1",
    )?;
    let key = params![number_of(reader, board)?, person.0];
    Ok(latest.query_row(key, |row| row.get(0)).optional()?)
}

/// The objects that touched an area at a time, bottom first, and whether that is all of them.
pub fn view(
    reader: &Reader,
    board: BoardId,
    at: Millis,
    area: Bounds,
) -> Result<(Vec<Object>, bool)> {
    let touches = |object: &Object| object.bounds().is_some_and(|own| own.intersects(area));
    let (mut objects, mut bytes) = (BTreeMap::new(), 0);
    for region in Region::around(area) {
        reader.scan(board, region, &mut |object| {
            if bytes > MAX_VIEW_BYTES {
                return ControlFlow::Break(());
            }
            if touches(&object) {
                bytes += object.as_bytes().len();
                objects.insert(object.id(), object);
            }
            ControlFlow::Continue(())
        })?;
    }
    let mut complete = bytes <= MAX_VIEW_BYTES;

    // Most of a log makes objects that are elsewhere and never change. Those need no second look.
    let mut of_interest: FxHashSet<_> = objects.keys().copied().collect();
    let wanted = &mut |patch: &Object| match patch.write(Kind::TAG) {
        Some(_) => of_interest.contains(&patch.id()),
        None => of_interest.insert(patch.id()) | true,
    };
    rewind::each(reader, board, Undone { after: at, by: None }, wanted, &mut |_, past| {
        bytes -= objects.remove(&past.id()).map_or(0, |now| now.as_bytes().len());
        if touches(&past) && bytes > 2 * MAX_VIEW_BYTES {
            complete = false;
        } else if touches(&past) {
            bytes += past.as_bytes().len();
            objects.insert(past.id(), past);
        }
        ControlFlow::Continue(())
    })?;
    let mut objects: Vec<_> = objects.into_values().collect();
    objects.sort_by_cached_key(Object::paint_order);
    Ok((objects, complete))
}
