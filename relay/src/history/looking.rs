//! Looking at the past without changing anything: when the board changed, who changed it, and how a
//! part of it looked.

use super::rewind::{self, Undone};
use super::{PURGER, is_rewinder, on_board};
use crate::storage::Reader;
use crate::storage::past::{Board, By, GO_ON, STOP, Tables, each_edit};
use anyhow::Result;
use hub::Store;
use protocol::board::{BoardId, Kind, Millis, Object, PersonId, Register};
use protocol::region::{Bounds, Region};
use protocol::session::history::{Contributor, Timeline};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// So many of the latest edits are moments, and as many again of all the earlier ones.
const MOMENTS: u64 = 200;
const MAX_CONTRIBUTORS: usize = 500;
/// About 6,000 strokes: as many as a page paints without a pause.
const MAX_VIEW_BYTES: usize = 1 << 20;

pub fn timeline(reader: &Reader, board: BoardId) -> Result<Timeline> {
    on_board(reader, board, |tables, board| {
        // This is what a person opens first, and each view of the past reads too little to notice.
        board.each_superseded(tables, |_, _| Ok(()))?;
        let authors = contributors(tables, board)?;
        let stride =
            authors.iter().map(|author| author.edits).sum::<u64>().div_ceil(MOMENTS).max(1);
        let first = authors.iter().map(|author| author.first).min().unwrap_or(Millis::MAX);
        let (mut moments, mut index) = (Vec::new(), 0);
        each_edit(tables, board, By::Anyone, first..=Millis::MAX, |edit| {
            moments.extend((index < MOMENTS || index % stride == 0).then_some(edit.time));
            index += 1;
            GO_ON
        })?;
        moments.extend((!moments.is_empty()).then(|| first.saturating_sub(1)));
        moments.dedup();
        moments.reverse();
        Ok(Timeline { moments, authors })
    })
}

/// The latest first, each under the name that they last used.
fn contributors(tables: Tables, board: &Board) -> Result<Vec<Contributor>> {
    let (mut authors, mut places) = (Vec::new(), BTreeMap::new());
    each_edit(tables, board, By::Anyone, 0..=Millis::MAX, |edit| {
        let Some(author) = edit.author.filter(|author| author.person != PURGER) else {
            return GO_ON;
        };
        if !places.contains_key(&author.person) && authors.len() < MAX_CONTRIBUTORS {
            places.insert(author.person, authors.len());
            authors.push(Contributor {
                id: author.person.to_string(),
                name: author.name,
                is_person: !is_rewinder(&author.person.0),
                edits: 0,
                first: edit.time,
                last: edit.time,
            });
        }
        if let Some(&place) = places.get(&author.person) {
            authors[place].edits += 1;
            authors[place].first = edit.time;
        }
        GO_ON
    })?;
    Ok(authors)
}

/// The name that a contributor last used, if they changed this board at all.
pub fn name_of(reader: &Reader, board: BoardId, person: PersonId) -> Result<Option<String>> {
    let mut name = None;
    on_board(reader, board, |tables, board| {
        each_edit(tables, board, By::Only(Some(person)), 0..=Millis::MAX, |edit| {
            name = edit.author.map(|author| author.name);
            STOP
        })
    })?;
    Ok(name)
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
    let visit = &mut |_: &Object, past: Object| {
        bytes -= objects.remove(&past.id()).map_or(0, |now| now.as_bytes().len());
        if touches(&past) && bytes > 2 * MAX_VIEW_BYTES {
            complete = false;
        } else if touches(&past) {
            bytes += past.as_bytes().len();
            objects.insert(past.id(), past);
        }
        GO_ON
    };
    let undone = Undone { after: at, by: None };
    on_board(reader, board, |tables, board| rewind::each(tables, board, undone, wanted, visit))?;
    let mut objects: Vec<_> = objects.into_values().collect();
    objects.sort_by_cached_key(Object::paint_order);
    Ok((objects, complete))
}
