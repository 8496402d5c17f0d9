//! The record of what damage has destroyed. A loss belongs to log entries that this relay no longer
//! holds, so it ends by itself when another keeper has supplied them.

use super::log;
use super::row::{LOSSES, Row, values};
use super::tables::{GO_ON, Tables, Values, borrowed, owned};
use anyhow::Result;
use hub::{Holdings, Origin, Sequences, holdings};
use protocol::board::{BlobId, BoardId, ObjectId};
use protocol::wire;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

/// A sentence names so many ids of a kind.
const MAX_NAMED: usize = 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Lost {
    /// When and by whom something was done, or what an object was before.
    History(Option<BoardId>),
    Object(BoardId, ObjectId),
    Image(BoardId, BlobId),
    /// Damage from before rows had checksums: this object may not be as it was made.
    Doubtful(BoardId, ObjectId),
}

/// What one board has lost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Loss {
    /// `None` for edits whose board was lost with them.
    pub board: Option<String>,
    pub objects: BTreeSet<String>,
    /// How many of its links, title and lesson settings.
    pub records: u64,
    pub images: BTreeSet<String>,
    /// Objects that an earlier version stored, of which at least one has been altered.
    pub doubtful_objects: BTreeSet<String>,
    /// How many edits its history lacks, in whole or in part.
    pub edits: u64,
}

impl Lost {
    pub fn record(self, tables: Tables, origin: Origin, numbers: Range<u64>) -> Result<()> {
        let what = wire::encode(&self);
        let values = values![origin.0, numbers.start, what[..], numbers.end];
        tables.insert(Row::new(LOSSES, values)).map(drop)
    }

    fn board(self) -> Option<BoardId> {
        match self {
            Self::History(board) => board,
            Self::Object(board, _) | Self::Image(board, _) | Self::Doubtful(board, _) => {
                Some(board)
            }
        }
    }
}

fn numbers_in(row: Row) -> Range<u64> {
    row.number(1)..row.number(3)
}

/// Says whether there were any.
fn delete_where(
    tables: Tables,
    prefix: Values,
    mut test: impl FnMut(Row) -> Result<bool>,
) -> Result<bool> {
    let mut keys = Vec::new();
    tables.each(LOSSES, prefix, |row| {
        if test(row)? {
            keys.push(owned(row.key())?);
        }
        GO_ON
    })?;
    keys.iter().try_for_each(|key| tables.delete(LOSSES, &borrowed(key)).map(drop))?;
    Ok(!keys.is_empty())
}

pub(super) fn forget_refetched(tables: Tables, origin: Origin, held: &Sequences) -> Result<bool> {
    let is_back =
        |numbers: Range<u64>| !numbers.is_empty() && held.missing_from(numbers).is_empty();
    delete_where(tables, values![origin.0], |row| Ok(is_back(numbers_in(row))))
}

pub(super) fn forget(tables: Tables, of: impl Fn(Option<BoardId>) -> bool) -> Result<bool> {
    delete_where(tables, &[], |row| Ok(of(wire::decode::<Lost>(row.bytes(2))?.board())))
}

pub(super) fn report(tables: Tables) -> Result<Vec<Loss>> {
    let mut boards = BTreeMap::<Option<BoardId>, (Loss, BTreeSet<ObjectId>, Holdings)>::new();
    tables.each(LOSSES, &[], |row| {
        let lost: Lost = wire::decode(row.bytes(2))?;
        let (loss, records, entries) = boards.entry(lost.board()).or_default();
        entries.entry(Origin(row.number(0))).or_default().insert(numbers_in(row));
        let _ = match lost {
            Lost::History(_) => false,
            Lost::Object(_, id) if id.is_record() => records.insert(id),
            Lost::Object(_, id) => loss.objects.insert(id.to_string()),
            Lost::Image(_, id) => loss.images.insert(id.to_string()),
            Lost::Doubtful(_, id) => loss.doubtful_objects.insert(id.to_string()),
        };
        GO_ON
    })?;
    let held = if boards.is_empty() { Holdings::new() } else { log::holdings(tables)? };
    let complete =
        |(board, (loss, records, entries)): (Option<BoardId>, (Loss, BTreeSet<_>, _))| {
            let lacking = holdings::lacking(&entries, &held);
            let edits =
                holdings::ranges(&lacking).map(|(_, numbers)| numbers.end - numbers.start).sum();
            Loss {
                board: board.map(|id| id.to_string()),
                records: records.len() as u64,
                edits,
                ..loss
            }
        };
    Ok(boards.into_iter().map(complete).collect())
}

fn counted(count: u64, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

fn listed(ids: &BTreeSet<String>, noun: &str) -> Option<String> {
    let named = Vec::from_iter(ids.iter().take(MAX_NAMED).map(String::as_str)).join(", ");
    let more = if ids.len() > MAX_NAMED { ", ..." } else { "" };
    counted(ids.len() as u64, noun).map(|count| format!("{count} ({named}{more})"))
}

impl Loss {
    /// For someone who exports the board, if the loss could show there.
    pub(super) fn note(&self) -> Option<String> {
        let lost = [(&self.objects, "object"), (&self.images, "image")];
        let lost =
            Vec::from_iter(lost.iter().flat_map(|(ids, noun)| counted(ids.len() as u64, noun)));
        match (lost.is_empty(), self.doubtful_objects.is_empty()) {
            (false, _) => {
                Some(format!("This board has lost {} to a damaged disk.", lost.join(" and ")))
            }
            (true, false) => {
                Some("A damaged disk has altered some of this board's objects.".into())
            }
            (true, true) => None,
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            listed(&self.objects, "object"),
            listed(&self.images, "image"),
            counted(self.records, "record").map(|n| format!("{n} of its links, title or lesson")),
            counted(self.edits, "edit").map(|n| format!("{n} of history")),
            listed(&self.doubtful_objects, "object").map(|n| format!("{n} that may be altered")),
        ];
        let board =
            self.board.as_ref().map_or("an unknown board".into(), |id| format!("board {id}"));
        write!(f, "{board}: {}", Vec::from_iter(parts.into_iter().flatten()).join("; "))
    }
}
