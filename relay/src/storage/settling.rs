//! Makes the rows of a rebuilt database agree with each other, and works out what is lost.
//!
//! A log entry stays only if all its values are there. The others leave the holdings, so catch-up
//! fetches them like any that were missed. A value that survives its entry is logged again under a
//! fresh origin, or no other keeper would ever get it.

use super::board::{Board, UNPLACED, object_in, write_in};
use super::images::{self, Image};
use super::log::{self, Edit};
use super::losses::Lost;
use super::row::{GAPS, LOG, OBJECTS, Row, SUPERSEDED, values};
use super::tables::{GO_ON, Tables};
use crate::random;
use anyhow::Result;
use hub::{CellSummary, EntryNumber, Holdings, Origin, Revoked, Summary, holdings};
use protocol::board::{BlobId, BoardId, Object, Purged, Register, Stamp, Write};
use protocol::region::Cell;
use rusqlite::{Connection, params};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// What the old database said that it had.
#[derive(Default)]
pub struct Claims {
    /// The latest number of each board.
    pub numbers: BTreeMap<BoardId, u64>,
    /// The numbers that purged boards had.
    pub retired: BTreeSet<u64>,
    pub holdings: Holdings,
    /// By board number.
    pub images: BTreeSet<(u64, BlobId)>,
}

/// Says whether anything is lost. `scratch` is an empty database to work in.
pub fn settle(tables: Tables, scratch: &Connection, claims: &Claims) -> Result<bool> {
    scratch.execute_batch(
        "CREATE TABLE named (board, id, skeleton, PRIMARY KEY (board, id, skeleton)) WITHOUT ROWID",
    )?;
    let boards = claims.numbers.iter().map(|(&id, &number)| (number, Board::empty(number, id)));
    let mut boards: BTreeMap<_, _> = boards.collect();
    let mut settling = Settling {
        tables,
        scratch,
        held: Runs::default(),
        spoilt: Runs::default(),
        images: BTreeMap::new(),
        fresh: Origin(random::number()),
        logged_again: 0,
    };
    restore_what_is_final(tables, &boards)?;
    settling.settle_log(&mut boards, &claims.retired)?;
    for (number, id) in &claims.images {
        boards.get_mut(number).map(|board| settling.keep_image(board, *id)).transpose()?;
    }
    for (&(number, _), image) in &settling.images {
        image
            .zip(boards.get_mut(&number))
            .map(|(image, board)| image.save(tables, board))
            .transpose()?;
    }
    for board in boards.values_mut() {
        settling.settle_objects(board)?;
        board.register(tables)?;
    }
    tables.connection.execute_batch(
        "DELETE FROM objects WHERE board NOT IN (SELECT number FROM boards);
         DELETE FROM superseded WHERE NOT EXISTS
             (SELECT 1 FROM objects WHERE board = superseded.board AND id = superseded.id);
         DELETE FROM chunks WHERE image NOT IN (SELECT id FROM images);",
    )?;
    settling.settle_holdings(&claims.holdings)
}

/// A revocation or a purge has no value to lose, so the log alone is enough to restore it. Otherwise a
/// backup from before it would bring back the link or the content.
fn restore_what_is_final(tables: Tables, boards: &BTreeMap<u64, Board>) -> Result<()> {
    let flag = Purged.encode();
    let restore = |row: Row| {
        let Some(board) = row.board().and_then(|number| boards.get(&number)) else { return GO_ON };
        for patch in Edit::from_row(row).skeletons().unwrap_or_default() {
            let writes =
                patch.writes().filter(|write| matches!(write.tag, Purged::TAG | Revoked::TAG));
            let writes = Vec::from_iter(writes.map(|write| Write { value: &flag, ..write }));
            if !writes.is_empty() {
                merge_object(tables, board.number, &Object::from_writes(patch.id(), writes))?;
            }
        }
        GO_ON
    };
    tables.each(LOG, &[], restore).map(drop)
}

/// Sets of entry numbers that are cheap to add to in any order.
#[derive(Default)]
pub(super) struct Runs(BTreeMap<Origin, Vec<(u64, u64)>>);

impl Runs {
    pub fn add(&mut self, origin: Origin, numbers: Range<u64>) {
        let runs = self.0.entry(origin).or_default();
        match runs.last_mut() {
            Some((_, end)) if *end == numbers.start => *end = numbers.end,
            _ => runs.push((numbers.start, numbers.end)),
        }
    }

    pub fn into_holdings(self) -> Holdings {
        self.0.into_iter().map(|(origin, runs)| (origin, runs.into())).collect()
    }
}

struct Settling<'a> {
    tables: Tables<'a>,
    /// Its table `named` has the patches of the entries that stay.
    scratch: &'a Connection,
    held: Runs,
    /// The entries that were found without all their values.
    spoilt: Runs,
    /// By board number. `None` is one that doesn't match its hash.
    images: BTreeMap<(u64, BlobId), Option<Image>>,
    fresh: Origin,
    logged_again: u64,
}

impl Settling<'_> {
    fn settle_log(
        &mut self,
        boards: &mut BTreeMap<u64, Board>,
        retired: &BTreeSet<u64>,
    ) -> Result<()> {
        let tables = self.tables;
        tables.each(LOG, &[], |row| {
            let (edit, number) = (Edit::from_row(row), row.board().unwrap_or_default());
            let (origin, numbers) = (edit.origin, edit.number.range());
            if origin == self.fresh {
                return GO_ON;
            }
            let is_purged = log::gap_around(tables, origin, edit.number.0)?.is_some();
            match boards.get_mut(&number) {
                _ if is_purged => {}
                None if retired.contains(&number) => log::put_gap(tables, origin, numbers)?,
                None => {}
                Some(board) => {
                    if self.settle_entry(board, edit)? {
                        board.tally(row, 1);
                        self.held.add(origin, numbers);
                        return GO_ON;
                    }
                    self.spoilt.add(origin, numbers);
                }
            }
            tables.delete(LOG, row.key()).and(GO_ON)
        })?;
        Ok(())
    }

    /// Says whether the entry is whole.
    fn settle_entry(&mut self, board: &mut Board, edit: Edit) -> Result<bool> {
        let (mut lost, mut surviving) = (Vec::new(), Vec::new());
        let skeletons = edit.skeletons().inspect_err(|_| lost.push(Lost::History(Some(board.id))));
        for skeleton in skeletons.unwrap_or_default() {
            let Some(part) = log::surviving_part(self.tables, board, &skeleton)? else {
                lost.push(Lost::Object(board.id, skeleton.id()));
                continue;
            };
            lost.extend((!part.is_whole).then_some(Lost::History(Some(board.id))));
            let mut name =
                self.scratch.prepare_cached("INSERT OR IGNORE INTO named VALUES (?, ?, ?)")?;
            name.execute(params![board.number, skeleton.id().0, skeleton.as_bytes()])?;
            surviving.extend(Some(part.patch).filter(|patch| patch.writes().next().is_some()));
        }
        if let Some(id) = edit.image {
            match self.image(board, id)? {
                Some(image) => image.uploads += 1,
                None => lost.push(Lost::Image(board.id, id)),
            }
        }
        for what in &lost {
            what.record(self.tables, edit.origin, edit.number.range())?;
        }
        if !lost.is_empty() && !surviving.is_empty() {
            self.log_again(board, edit.with(&surviving))?;
        }
        Ok(lost.is_empty())
    }

    fn image(&mut self, board: &Board, id: BlobId) -> Result<&mut Option<Image>> {
        if !self.images.contains_key(&(board.number, id)) {
            let content = images::gather(self.tables, id, 0)?;
            let image = Image { id, size: content.len() as u64, uploads: 0 };
            self.images.insert((board.number, id), (BlobId::of(&content) == id).then_some(image));
        }
        Ok(self.images.entry((board.number, id)).or_default())
    }

    fn keep_image(&mut self, board: &mut Board, id: BlobId) -> Result<()> {
        let Some(image) = self.image(board, id)?.as_mut().filter(|image| image.uploads == 0) else {
            return Ok(());
        };
        image.uploads = 1;
        let mut upload = Edit::bare(board.latest_time);
        upload.image = Some(id);
        self.log_again(board, upload)
    }

    fn log_again(&mut self, board: &mut Board, mut edit: Edit) -> Result<()> {
        self.logged_again += 1;
        (edit.origin, edit.number) = (self.fresh, EntryNumber(self.logged_again));
        self.held.add(edit.origin, edit.number.range());
        edit.insert(self.tables, board).map(drop)
    }

    fn settle_objects(&mut self, board: &mut Board) -> Result<()> {
        let (tables, number) = (self.tables, board.number);
        // In order of level, so that each cell has heard from its children before it is written.
        let mut summaries = BTreeMap::<(u8, Cell), CellSummary>::new();
        tables.each(OBJECTS, values![number], |row| {
            let object = object_in(row)?;
            board.tally(row, 1);
            board.each_index_row(&object, |board, row| board.insert(tables, row).map(drop))?;
            if let Some(cell) = object.cell() {
                let summary = summaries.entry((cell.level(), cell)).or_default();
                summary.own.add(Summary::of(&object));
                summary.subtree.add(Summary::of(&object));
            }
            self.settle_values(board, &object).and(GO_ON)
        })?;
        while let Some(((_, cell), summary)) = summaries.pop_first() {
            board.put_summary(tables, cell, &summary)?;
            if let Some(parent) = cell.parent() {
                summaries.entry((parent.level(), parent)).or_default().subtree.add(summary.subtree);
            }
        }
        Ok(())
    }

    /// Logs those of an object's values, past and present, that no entry names.
    fn settle_values(&mut self, board: &mut Board, object: &Object) -> Result<()> {
        let (number, id, mut named) = (board.number, object.id(), BTreeSet::new());
        let mut patches =
            self.scratch.prepare_cached("SELECT skeleton FROM named WHERE board = ? AND id = ?")?;
        let mut rows = patches.query(params![number, id.0])?;
        while let Some(row) = rows.next()? {
            let patch = Object::from_stored(row.get_ref(0)?.as_blob()?)?;
            named.extend(patch.writes().map(|write| (write.tag, write.stamp)));
        }
        let mut unnamed = BTreeMap::<Stamp, Vec<Write>>::new();
        let mut note = |Write { tag, stamp, .. }: Write| {
            if !named.contains(&(tag, stamp)) {
                unnamed.entry(stamp).or_default().push(Write { tag, stamp, value: &[] });
            }
        };
        object.writes().for_each(&mut note);
        if object.write(Purged::TAG).is_some() {
            self.tables.delete(SUPERSEDED, values![number, id.0])?;
        }
        self.tables.each(SUPERSEDED, values![number, id.0], |row| {
            board.tally(row, 1);
            note(write_in(row).1);
            GO_ON
        })?;
        for (stamp, writes) in unnamed {
            // A stamp may be far ahead, and must not take the board's time with it.
            let time = stamp.time.min(board.latest_time.max(crate::clock::now()));
            self.log_again(board, Edit::bare(time).with(&[Object::from_writes(id, writes)]))?;
        }
        Ok(())
    }

    fn settle_holdings(mut self, claimed: &Holdings) -> Result<bool> {
        self.tables.each(GAPS, &[], |row| {
            self.held.add(Origin(row.number(0)), row.number(1)..row.number(2));
            GO_ON
        })?;
        let (held, spoilt) = (self.held.into_holdings(), self.spoilt.into_holdings());
        for (&origin, numbers) in &held {
            log::put_held(self.tables, origin, numbers)?;
        }
        let vanished = holdings::lacking(&holdings::lacking(claimed, &held), &spoilt);
        for (origin, numbers) in holdings::ranges(&vanished) {
            Lost::History(None).record(self.tables, origin, numbers)?;
        }
        Ok(!vanished.is_empty() || !spoilt.is_empty())
    }
}

/// Two copies of an object are merged.
pub(super) fn merge_object(tables: Tables, board: u64, object: &Object) -> Result<()> {
    let put = |object: &Object, is_new: bool| {
        let (id, cell, data) =
            (object.id(), object.cell().map_or(UNPLACED, u64::from), object.as_bytes());
        let values = values![board, cell, id.0, data];
        let row = Row::new(OBJECTS, values);
        if is_new { tables.insert(row) } else { tables.replace(row).map(|()| true) }
    };
    let mut board = Board::empty(board, BoardId::default());
    if !put(object, true)?
        && let Some(held) = board.object(tables, object.id())?
    {
        let merged = held.merge(object);
        put(&merged.object, false)?;
        for &write in &merged.superseded {
            board.put_superseded(tables, object.id(), write)?;
        }
    }
    Ok(())
}
