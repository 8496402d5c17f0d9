//! Every board's current state: the store, under whatever is still on its way to the store.
//!
//! Objects merge here and nowhere else in a relay, by id and never by cell. An edge never hands a
//! batch to a disk, so the batch that it gathers is all its memory.

use super::images::AwaitedImages;
use super::text_conflict;
use crate::effect::Applied;
use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::records::purge::PurgedUpload;
use crate::records::{BOARD_RECORD, BoardExclusions, Exclusions, Records, purges_board};
use crate::store::{
    Batch, BatchNumber, CellSummary, Entry, Store, Stored, Summary, Visit, image_target,
};
use bytes::Bytes;
use protocol::board::{BlobId, BoardId, Image, Millis, Object, ObjectId, Register, Text, Write};
use protocol::region::{Cell, Region};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, OnceLock};

/// Summaries are read for every join and edit. So many cost about 3 MB.
const MAX_CACHED_SUMMARIES: usize = 25_000;

const FIRST_ID: ObjectId = ObjectId([0; 16]);
const LAST_ID: ObjectId = ObjectId([0xff; 16]);

#[derive(Default)]
pub struct Outcome {
    pub applied: Vec<Applied>,
    /// Patches that keep work which the entry replaced, deleted or lost to, unseen.
    pub rescued: Vec<Object>,
    /// Images that the entry purged though they are in use. They must be logged again at once.
    pub images_in_use: BTreeMap<BlobId, Bytes>,
}

/// What every write to a board needs to know of it.
#[derive(Clone, Copy)]
struct BoardState {
    is_purged: bool,
    latest_time: Millis,
}

/// What is kept in memory of a board that someone here has open.
struct OpenBoard {
    records: Records,
    /// Worked out from the records when first needed.
    exclusions: OnceLock<Arc<BoardExclusions>>,
}

pub struct Ledger<S> {
    pub store: S,
    own_origin: Origin,
    /// The next batch for the disk.
    gathering: Batch,
    gathering_bytes: usize,
    /// The batch with the disk, and its size.
    writing: Option<(Arc<Batch>, usize)>,
    /// The objects of both batches that are on a board.
    placed: BTreeSet<(BoardId, Cell, ObjectId)>,
    /// Those that were lately read.
    summaries: FxHashMap<(BoardId, Cell), CellSummary>,
    /// Of the boards that were lately written to.
    boards: FxHashMap<BoardId, BoardState>,
    open: BTreeMap<BoardId, OpenBoard>,
    pub awaited_images: AwaitedImages,
    /// The entries that have been applied, and those of them that are on the disk.
    pub holdings: Holdings,
    pub durable: Holdings,
}

impl<S: Store> Ledger<S> {
    pub fn new(store: S, own_origin: Origin) -> Stored<Self> {
        let holdings = store.holdings()?;
        Ok(Self {
            store,
            own_origin,
            gathering: Batch { number: BatchNumber(1), ..Batch::default() },
            gathering_bytes: 0,
            writing: None,
            placed: BTreeSet::new(),
            summaries: FxHashMap::default(),
            boards: FxHashMap::default(),
            open: BTreeMap::new(),
            awaited_images: AwaitedImages::default(),
            durable: holdings.clone(),
            holdings,
        })
    }

    /// Takes another store. Batches keep counting, so no news of the old disk is taken for the new.
    pub fn reopened(&self, store: S, own_origin: Origin) -> Stored<Self> {
        let mut ledger = Self::new(store, own_origin)?;
        ledger.gathering.number = self.gathering.number.next();
        Ok(ledger)
    }

    /// Newest first.
    fn batches(&self) -> impl Iterator<Item = &Batch> {
        [&self.gathering].into_iter().chain(self.writing.as_ref().map(|(batch, _)| &**batch))
    }

    fn unwritten(&self, board: BoardId, id: ObjectId) -> Option<&Object> {
        self.batches().find_map(|batch| batch.objects.get(&(board, id)))
    }

    pub fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        match self.unwritten(board, id) {
            Some(object) => Ok(Some(object.clone())),
            None => self.store.object(board, id),
        }
    }

    /// Keeps a board's records in memory until [`Self::close`].
    pub fn open(&mut self, board: BoardId) -> Stored<()> {
        if !self.is_open(board) {
            let records = self.read_records(board)?;
            self.open.insert(board, OpenBoard { records, exclusions: OnceLock::new() });
        }
        Ok(())
    }

    pub fn close(&mut self, board: BoardId) {
        self.open.remove(&board);
    }

    pub fn is_open(&self, board: BoardId) -> bool {
        self.open.contains_key(&board)
    }

    pub fn records(&self, board: BoardId) -> Stored<Cow<'_, Records>> {
        match self.open.get(&board) {
            Some(open) => Ok(Cow::Borrowed(&open.records)),
            None => self.read_records(board).map(Cow::Owned),
        }
    }

    pub fn exclusions_of(&self, board: BoardId) -> Stored<Arc<BoardExclusions>> {
        let of = |records: &Records| Arc::new(BoardExclusions::of(records));
        Ok(match self.open.get(&board) {
            Some(open) => open.exclusions.get_or_init(|| of(&open.records)).clone(),
            None => of(&self.read_records(board)?),
        })
    }

    /// What must go with these boards' content to another relay.
    pub fn exclusions(&self, boards: impl IntoIterator<Item = BoardId>) -> Stored<Exclusions> {
        let mut exclusions = Exclusions::default();
        for board in BTreeSet::from_iter(boards) {
            exclusions.add(board, &*self.exclusions_of(board)?);
        }
        Ok(exclusions)
    }

    pub fn read_records(&self, board: BoardId) -> Stored<Records> {
        let mut records = BTreeMap::new();
        for batch in self.batches() {
            let objects = batch.objects.range((board, FIRST_ID)..=(board, LAST_ID));
            for (&(_, id), record) in objects.take_while(|((_, id), _)| id.is_record()) {
                records.entry(id).or_insert_with(|| record.clone());
            }
        }
        for record in self.store.records(board)? {
            records.entry(record.id()).or_insert(record);
        }
        Ok(Records(records))
    }

    pub fn unwritten_entries(&self) -> impl Iterator<Item = &Entry> {
        self.batches().flat_map(|batch| &batch.entries)
    }

    /// The objects of a region that the store doesn't have as they are now.
    pub fn unwritten_in(&self, board: BoardId, region: Region) -> impl Iterator<Item = &Object> {
        let (first, last) = region.cells().into_inner();
        let placed = self.placed.range((board, first, FIRST_ID)..=(board, last, LAST_ID));
        placed.filter_map(move |&(_, _, id)| self.unwritten(board, id))
    }

    pub fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()> {
        if self.unwritten_in(board, region).cloned().try_for_each(&mut *visit).is_break() {
            return Ok(());
        }
        self.store.scan(board, region, &mut |object| match self.unwritten(board, object.id()) {
            Some(_) => ControlFlow::Continue(()),
            None => visit(object),
        })
    }

    pub fn summary(&mut self, board: BoardId, region: Region) -> Stored<Summary> {
        Ok(self.cell_summary(board, region.cell)?.of_region(region))
    }

    pub fn cell_summary(&mut self, board: BoardId, cell: Cell) -> Stored<CellSummary> {
        if let Some(summary) = self.summaries.get(&(board, cell)) {
            return Ok(*summary);
        }
        if self.summaries.len() >= MAX_CACHED_SUMMARIES {
            self.summaries.clear();
        }
        let unwritten = self.batches().find_map(|batch| batch.summaries.get(&(board, cell)));
        let summary =
            unwritten.map_or_else(|| self.store.summary(board, cell), |&held| Ok(held))?;
        self.summaries.insert((board, cell), summary);
        Ok(summary)
    }

    pub fn has(&self, origin: Origin, number: EntryNumber) -> bool {
        holdings::has(&self.holdings, origin, number)
    }

    pub fn note_held(&mut self, origin: Origin, numbers: Range<u64>) {
        let held = self.holdings.entry(origin).or_default();
        held.insert(numbers);
        self.gathering.holdings.insert(origin, held.clone());
    }

    /// Merges and logs an entry, whole or, if the store can't be read, not at all.
    pub fn apply(&mut self, entry: Entry) -> Stored<Outcome> {
        let board = entry.board;
        let (state, purges) = (self.board_state(board)?, entry.patches.iter().any(purges_board));
        if state.is_purged && !purges || self.is_purged_upload(&entry)? {
            self.note_held(entry.origin, entry.number.range());
            return Ok(Outcome::default());
        }
        let (mut outcome, mut superseded) = (Outcome::default(), Vec::new());
        let mut changed = BTreeMap::<ObjectId, Object>::new();
        for patch in &entry.patches {
            let id = patch.id();
            let before = changed
                .get(&id)
                .cloned()
                .map_or_else(|| self.object(board, id), |o| Ok(Some(o)))?;
            let after = match &before {
                None => patch.clone(),
                Some(before) => {
                    let merged = before.merge(patch);
                    for &lost in &merged.superseded {
                        superseded.push((board, Object::from_writes(id, [lost])));
                        let arrived_late = patch.write(lost.tag) == Some(lost);
                        // An undo or a redo brings no words that have not come before.
                        if lost.tag == Text::TAG && !(arrived_late && lost.stamp.step > 0) {
                            let first_news = arrived_late && self.is_news(&entry, id, lost)?;
                            let rescued = text_conflict::rescue(&merged.object, lost, first_news);
                            outcome.rescued.extend(rescued);
                            // Refused work that is sent again brings its last undo before its words.
                            if first_news && merged.object == *before {
                                outcome.rescued.extend(before.revival_after(patch));
                            }
                        }
                    }
                    merged.object
                }
            };
            if before.as_ref() != Some(&after) {
                outcome.rescued.extend(after.revival_after(patch));
                changed.insert(id, after.clone());
                outcome.applied.push(Applied { before, after, patch: patch.clone() });
            }
        }
        let records = outcome.applied.iter().map(|a| &a.after).filter(|o| o.id().is_record());
        let purged: Vec<PurgedUpload> = records.filter_map(Object::get).collect();
        for &PurgedUpload { blob, .. } in &purged {
            if self.is_in_use(board, blob)? {
                outcome.images_in_use.extend(self.image(board, blob)?.map(|image| (blob, image)));
            }
        }

        self.put(board, &outcome.applied)?;
        let latest_time = state.latest_time.max(entry.time);
        self.boards.insert(board, BoardState { is_purged: state.is_purged || purges, latest_time });
        for image in entry.patches.iter().filter_map(Object::get::<Image>) {
            self.awaited_images.remove(board, image.blob);
        }
        self.gathering.purged_uploads.extend(purged.iter().map(|p| (board, p.origin, p.number)));
        self.gathering.superseded.extend(superseded);
        self.note_held(entry.origin, entry.number.range());
        // A small patch to a large object makes a large batch.
        let objects: usize = outcome.applied.iter().map(|a| a.after.as_bytes().len()).sum();
        self.gathering_bytes += entry.size() + objects;
        self.gathering.entries.push(entry);
        Ok(outcome)
    }

    /// Makes changed objects current, with the summaries of their cells.
    fn put(&mut self, board: BoardId, applied: &[Applied]) -> Stored<()> {
        let summaries = self.summaries_after(board, applied)?;
        for Applied { before, after, .. } in applied {
            if let Some(cell) = before.as_ref().and_then(Object::cell) {
                self.placed.remove(&(board, cell, after.id()));
            }
            self.placed.extend(after.cell().map(|cell| (board, cell, after.id())));
            self.gathering.objects.insert((board, after.id()), after.clone());
            if after.id().is_record()
                && let Some(open) = self.open.get_mut(&board)
            {
                open.records.0.insert(after.id(), after.clone());
                open.exclusions.take();
            }
        }
        self.summaries.extend(summaries.iter().copied());
        self.gathering.summaries.extend(summaries);
        Ok(())
    }

    fn board_state(&mut self, board: BoardId) -> Stored<BoardState> {
        if let Some(&state) = self.boards.get(&board) {
            return Ok(state);
        }
        if self.boards.len() >= MAX_CACHED_SUMMARIES {
            self.boards.clear();
        }
        let unwritten = self.unwritten_entries().filter(|entry| entry.board == board);
        let state = BoardState {
            is_purged: self.object(board, BOARD_RECORD)?.as_ref().is_some_and(purges_board),
            latest_time: unwritten.map(|e| e.time).fold(self.store.latest_time(board)?, Ord::max),
        };
        self.boards.insert(board, state);
        Ok(state)
    }

    /// The greatest time of any of a board's entries.
    pub fn latest_time(&mut self, board: BoardId) -> Stored<Millis> {
        Ok(self.board_state(board)?.latest_time)
    }

    /// A keeper that was away may bring an upload that has been purged since.
    fn is_purged_upload(&self, entry: &Entry) -> Stored<bool> {
        let record = || self.object(entry.board, PurgedUpload::record(entry.origin, entry.number));
        Ok(entry.blob.is_some() && record()?.is_some())
    }

    /// Whether an object on the board shows an image, or is about to.
    fn is_in_use(&self, board: BoardId, blob: BlobId) -> Stored<bool> {
        let mut is_shown = false;
        self.store.linked(board, image_target(blob), &mut |id| {
            is_shown = self.unwritten(board, id).is_none();
            if is_shown { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let mut unwritten = self.unwritten_in(board, Region::EVERYTHING);
        Ok(is_shown
            || unwritten.any(|object| object.get().is_some_and(|image: Image| image.blob == blob))
            || self.awaited_images.contains(board, blob))
    }

    fn image(&self, board: BoardId, blob: BlobId) -> Stored<Option<Bytes>> {
        let entries = self.unwritten_entries().filter(|entry| entry.board == board);
        match entries.filter_map(|entry| entry.blob.as_ref()).find(|b| BlobId::of(b) == blob) {
            Some(image) => Ok(Some(image.clone())),
            None => self.store.image(board, blob),
        }
    }

    /// Whether a write comes straight from its author, and is not a repeat: then nobody saw it.
    fn is_news(&self, entry: &Entry, id: ObjectId, write: Write) -> Stored<bool> {
        let lost = (entry.board, Object::from_writes(id, [write]));
        let repeat = self.batches().any(|batch| batch.superseded.contains(&lost));
        Ok(entry.origin == self.own_origin
            && !repeat
            && !self.store.was_superseded(entry.board, id, write)?)
    }

    fn summaries_after(
        &mut self,
        board: BoardId,
        applied: &[Applied],
    ) -> Stored<Vec<((BoardId, Cell), CellSummary)>> {
        // In order of level, so that each cell has heard from its children before it is read.
        let mut changes = BTreeMap::<(u8, Cell), CellSummary>::new();
        for Applied { before, after, .. } in applied {
            let gone = before.iter().map(|before| (before.cell(), Summary::of(before).negated()));
            for (cell, difference) in gone.chain([(after.cell(), Summary::of(after))]) {
                let Some(cell) = cell else { continue };
                let change = changes.entry((cell.level(), cell)).or_default();
                change.own.add(difference);
                change.subtree.add(difference);
            }
        }
        let mut summaries = Vec::new();
        while let Some(((_, cell), change)) = changes.pop_first() {
            let mut summary = self.cell_summary(board, cell)?;
            summary.own.add(change.own);
            summary.subtree.add(change.subtree);
            summaries.push(((board, cell), summary));
            if let Some(parent) = cell.parent() {
                changes.entry((parent.level(), parent)).or_default().subtree.add(change.subtree);
            }
        }
        Ok(summaries)
    }

    /// Whatever has gathered, unless the disk is still busy with the last batch.
    pub fn poll_batch(&mut self) -> Option<Arc<Batch>> {
        if self.writing.is_some() || self.gathering.holdings.is_empty() {
            return None;
        }
        let next = Batch { number: self.gathering.number.next(), ..Batch::default() };
        let batch = Arc::new(std::mem::replace(&mut self.gathering, next));
        self.writing = Some((batch.clone(), std::mem::take(&mut self.gathering_bytes)));
        Some(batch)
    }

    pub fn handle_durable(&mut self, number: BatchNumber) -> Option<Arc<Batch>> {
        let (batch, _) = self.writing.take_if(|(batch, _)| batch.number == number)?;
        for (&(board, id), object) in &batch.objects {
            if let Some(cell) = object.cell().filter(|_| self.unwritten(board, id).is_none()) {
                self.placed.remove(&(board, cell, id));
            }
        }
        self.durable.extend(batch.holdings.clone());
        Some(batch)
    }

    /// The batch that must be durable for everything so far to be.
    pub fn latest_batch(&self) -> BatchNumber {
        let Batch { number, holdings, .. } = &self.gathering;
        if holdings.is_empty() { number.previous() } else { *number }
    }

    pub fn durable_batch(&self) -> BatchNumber {
        self.writing.as_ref().map_or(self.gathering.number, |(batch, _)| batch.number).previous()
    }

    /// The bytes that wait for the disk.
    pub fn backlog(&self) -> usize {
        self.gathering_bytes + self.writing.as_ref().map_or(0, |(_, bytes)| *bytes)
    }

    /// On an edge, the entries that no keeper is known to have.
    pub fn retained(&self) -> &[Entry] {
        &self.gathering.entries
    }

    /// On an edge, every object that it holds.
    pub fn held_objects(&self) -> impl ExactSizeIterator<Item = (BoardId, &Object)> {
        self.gathering.objects.iter().map(|((board, _), object)| (*board, object))
    }

    /// Lets go of the entries that a keeper has. Returns whether there were any.
    pub fn release(&mut self, stored: &Holdings) -> bool {
        let entries = &mut self.gathering.entries;
        let count = entries.len();
        entries.retain(|entry| !holdings::has(stored, entry.origin, entry.number));
        self.holdings.clear();
        for entry in entries.iter() {
            holdings::note(&mut self.holdings, entry.origin, entry.number);
        }
        self.gathering_bytes = entries.iter().map(Entry::size).sum();
        self.gathering.holdings.clear();
        self.gathering.superseded.clear();
        self.gathering.purged_uploads.clear();
        entries.len() < count
    }

    /// Puts an object in the place of what is held of it, with no merge.
    pub fn replace(&mut self, board: BoardId, after: Object) -> Stored<Option<Applied>> {
        let before = self.object(board, after.id())?;
        if before.as_ref() == Some(&after) {
            return Ok(None);
        }
        // Viewers merge a patch, so a change that a merge wouldn't make goes to them whole.
        let only_adds = before.as_ref().filter(|before| before.merge(&after).object == after);
        let patch = only_adds.map_or_else(
            || after.clone(),
            |before| {
                let new = after.writes().filter(|write| before.write(write.tag) != Some(*write));
                Object::from_writes(after.id(), new)
            },
        );
        let applied = Applied { before, after, patch };
        self.put(board, std::slice::from_ref(&applied))?;
        Ok(Some(applied))
    }

    /// Has an edge let go of the objects that aren't needed.
    pub fn forget(&mut self, needed: impl Fn(BoardId, &Object) -> bool) -> Stored<()> {
        let spare = self.held_objects().filter(|&(board, object)| !needed(board, object));
        for (board, id) in spare.map(|(board, object)| (board, object.id())).collect::<Vec<_>>() {
            self.replace(board, Object::from_writes(id, []))?;
            self.gathering.objects.remove(&(board, id));
        }
        self.gathering.summaries.retain(|_, summary| summary.subtree.count > 0);
        Ok(())
    }
}
