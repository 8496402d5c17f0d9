//! A store in memory. It outlives its relay, but holds only the batches that were completed.
//!
//! As the real store does, it fails a read of a damaged row and notes the damage. `mending` has what
//! the driver then does.

use crate::planted::Bug;
use bytes::Bytes;
use hub::purge::purges_board;
use hub::{
    BOARD_RECORD, Batch, CellSummary, Entry, EntryNumber, Holdings, Origin, Store, StoreError,
    Stored, Visit, index_targets,
};
use protocol::board::{BlobId, BoardId, Millis, Object, ObjectId, Purged, Register, Text, Write};
use protocol::region::{Cell, Region};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Disk(Rc<RefCell<Contents>>, pub Rc<RefCell<Health>>);

#[derive(Default)]
pub struct Contents {
    pub objects: BTreeMap<(BoardId, ObjectId), Object>,
    pub superseded: Vec<(BoardId, Object)>,
    pub summaries: BTreeMap<(BoardId, Cell), CellSummary>,
    pub log: BTreeMap<(Origin, EntryNumber), Entry>,
    /// The image of each upload in the log.
    pub uploads: BTreeMap<(Origin, EntryNumber), (BoardId, BlobId)>,
    pub holdings: Holdings,
    /// Every patch, in the order in which it was applied.
    applied: Vec<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Object(BoardId, ObjectId),
    Entry(Origin, EntryNumber),
    Image(BoardId, BlobId),
}

#[derive(Default)]
pub struct Health {
    pub damaged: BTreeSet<Row>,
    /// Whether a read or the scrub has come upon any of those.
    pub damage_found: bool,
    /// While this is set, one read in three fails, with nothing wrong with the data.
    pub flaky: Option<fastrand::Rng>,
    pub failed_reads: usize,
    pub damaged_reads: usize,
    /// Set while a checker reads, which sees through every fault.
    inspecting: bool,
    pub bug: Option<Bug>,
}

impl Contents {
    /// In order of id, with records and deleted objects.
    pub fn objects(&self, board: BoardId) -> impl Iterator<Item = &Object> {
        let all = (board, ObjectId([0; 16]))..=(board, ObjectId([0xff; 16]));
        self.objects.range(all).map(|(_, object)| object)
    }

    pub fn has_image(&self, board: BoardId, blob: BlobId) -> bool {
        self.uploads.values().any(|&upload| upload == (board, blob))
    }

    pub fn is_purged(&self, board: BoardId) -> bool {
        self.objects.get(&(board, BOARD_RECORD)).is_some_and(purges_board)
    }

    pub fn latest_time(&self, board: BoardId) -> Millis {
        self.log.values().filter(|entry| entry.board == board).map(|e| e.time).max().unwrap_or(0)
    }

    pub fn place_in_log(&self, patch: &Object) -> Option<usize> {
        self.applied.iter().position(|applied| applied == patch)
    }

    pub fn add_entry(&mut self, entry: Entry) {
        let key = (entry.origin, entry.number);
        self.uploads.extend(entry.blob.iter().map(|image| (key, (entry.board, BlobId::of(image)))));
        self.applied.extend(entry.patches.iter().cloned());
        self.log.insert(key, entry);
    }

    pub fn remove_entries(&mut self, is_gone: impl Fn(&Entry) -> bool) {
        self.log.retain(|_, entry| !is_gone(entry));
        self.uploads.retain(|key, _| self.log.contains_key(key));
    }

    /// The rows that an entry is read from: the real log keeps its values among the objects.
    pub fn rows_of(&self, entry: &Entry) -> Vec<Row> {
        let image = self.uploads.get(&(entry.origin, entry.number));
        let objects = entry.patches.iter().map(|patch| Row::Object(entry.board, patch.id()));
        let rest = image.map(|&(board, blob)| Row::Image(board, blob));
        objects.chain(rest).chain([Row::Entry(entry.origin, entry.number)]).collect()
    }

    fn erase_board(&mut self, board: BoardId) {
        self.objects.retain(|&(its, id), _| its != board || id == BOARD_RECORD);
        self.superseded.retain(|lost| lost.0 != board);
        self.summaries.retain(|key, _| key.0 != board);
        self.remove_entries(|e| e.board == board && !e.patches.iter().any(purges_board));
    }
}

impl Disk {
    /// What is on it, damaged or not.
    pub fn contents(&self) -> Ref<'_, Contents> {
        self.0.borrow()
    }

    pub fn contents_mut(&self) -> RefMut<'_, Contents> {
        self.0.borrow_mut()
    }

    /// Runs a checker that reads through the hub.
    pub fn inspect<T>(&self, read: impl FnOnce() -> T) -> T {
        self.1.borrow_mut().inspecting = true;
        let result = read();
        self.1.borrow_mut().inspecting = false;
        result
    }

    pub fn has_bug(&self, bug: Bug) -> bool {
        self.1.borrow().bug == Some(bug)
    }

    pub fn write(&self, batch: &Batch) {
        let mut contents = self.contents_mut();
        contents.objects.extend(batch.objects.clone());
        contents.superseded.extend(batch.superseded.clone());
        contents.summaries.extend(batch.summaries.clone());
        batch.entries.iter().for_each(|entry| contents.add_entry(entry.clone()));
        contents.holdings.extend(batch.holdings.clone());
        for &(_, origin, number) in &batch.purged_uploads {
            let image = contents.log.get(&(origin, number)).map(|entry| entry.blob.clone());
            contents.remove_entries(|entry| match self.1.borrow().bug {
                Some(Bug::KeepsPurgedImages) => false,
                Some(Bug::ErasesEveryUpload) => Some(&entry.blob) == image.as_ref(),
                _ => (entry.origin, entry.number) == (origin, number),
            });
        }
        for (&(board, _), _) in batch.objects.iter().filter(|(_, object)| purges_board(object)) {
            contents.erase_board(board);
        }
    }

    /// Every read starts with this, for the rows that it touches.
    fn read(&self, rows: impl IntoIterator<Item = Row>) -> Stored<()> {
        let health = &mut *self.1.borrow_mut();
        if health.inspecting {
            return Ok(());
        }
        if health.flaky.as_mut().is_some_and(|rng| rng.u8(..3) == 0) {
            health.failed_reads += 1;
            return Err(StoreError("input/output error".into()));
        }
        if !health.damaged.is_empty() && rows.into_iter().any(|row| health.damaged.contains(&row)) {
            (health.damage_found, health.damaged_reads) = (true, health.damaged_reads + 1);
            return Err(StoreError("a row fails its checksum".into()));
        }
        Ok(())
    }

    fn read_objects(
        &self,
        board: BoardId,
        wanted: impl Fn(&Object) -> bool,
    ) -> Stored<Vec<Object>> {
        let objects = Vec::from_iter(self.contents().objects(board).filter(|o| wanted(o)).cloned());
        self.read(objects.iter().map(|object| Row::Object(board, object.id())))?;
        Ok(objects)
    }

    fn visit_placed(
        &self,
        board: BoardId,
        wanted: impl Fn(&Object) -> bool,
        visit: Visit<Object>,
    ) -> Stored<()> {
        let objects =
            self.read_objects(board, |object| wanted(object) && object.cell().is_some())?;
        let _ = objects.into_iter().try_for_each(visit);
        Ok(())
    }
}

impl Store for Disk {
    fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        self.read([Row::Object(board, id)])?;
        Ok(self.contents().objects.get(&(board, id)).cloned())
    }

    fn records(&self, board: BoardId) -> Stored<Vec<Object>> {
        let records = self.read_objects(board, |object| object.id().is_record())?;
        if self.has_bug(Bug::ReadsRecordsAsFirstWritten) {
            let first = |record: &Object| {
                self.contents().applied.iter().find(|patch| patch.id() == record.id()).cloned()
            };
            return Ok(records.iter().filter_map(first).collect());
        }
        Ok(records)
    }

    fn boards_after(&self, after: Option<BoardId>, most: usize) -> Stored<Vec<BoardId>> {
        self.read([])?;
        let all = BTreeSet::from_iter(self.contents().objects.keys().map(|key| key.0));
        Ok(all.into_iter().filter(|&board| Some(board) > after).take(most).collect())
    }

    fn latest_time(&self, board: BoardId) -> Stored<Millis> {
        self.read([])?;
        Ok(if self.has_bug(Bug::ForgetsTheTime) { 0 } else { self.contents().latest_time(board) })
    }

    fn image(&self, board: BoardId, id: BlobId) -> Stored<Option<Bytes>> {
        self.read([Row::Image(board, id)])?;
        let contents = self.contents();
        let upload = contents.uploads.iter().find(|(_, upload)| **upload == (board, id));
        Ok(upload.and_then(|(key, _)| contents.log[key].blob.clone()))
    }

    fn image_bytes(&self, board: BoardId) -> Stored<u64> {
        self.read([])?;
        let contents = self.contents();
        let entries = contents.log.values().filter(|entry| entry.board == board);
        Ok(entries.filter_map(|entry| entry.blob.as_ref()).map(|image| image.len() as u64).sum())
    }

    fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()> {
        self.visit_placed(board, |o| o.cell().is_some_and(|cell| region.contains(cell)), visit)
    }

    fn summary(&self, board: BoardId, cell: Cell) -> Stored<CellSummary> {
        self.read([])?;
        Ok(self.contents().summaries.get(&(board, cell)).copied().unwrap_or_default())
    }

    fn linked(&self, board: BoardId, target: ObjectId, visit: Visit<ObjectId>) -> Stored<()> {
        self.visit_placed(board, |o| index_targets(o).contains(&target), &mut |o| visit(o.id()))
    }

    fn search(&self, board: BoardId, needle: &str, visit: Visit<ObjectId>) -> Stored<()> {
        let holds = |text: Text| Text::searchable(&text.words()).contains(needle);
        self.visit_placed(board, |o| o.get().is_some_and(holds), &mut |o| visit(o.id()))
    }

    fn was_superseded(&self, board: BoardId, id: ObjectId, write: Write) -> Stored<bool> {
        self.read([])?;
        Ok(self.contents().superseded.contains(&(board, Object::from_writes(id, [write]))))
    }

    fn holdings(&self) -> Stored<Holdings> {
        Ok(self.contents().holdings.clone())
    }

    fn entries(&self, origin: Origin, numbers: Range<u64>, visit: Visit<Entry>) -> Stored<()> {
        let contents = self.contents();
        for (_, entry) in contents
            .log
            .range((origin, EntryNumber(numbers.start))..(origin, EntryNumber(numbers.end)))
        {
            match self.read(contents.rows_of(entry)) {
                Err(_) if self.has_bug(Bug::SkipsWhatItCannotRead) => continue,
                read => read?,
            }
            // What was purged is no longer there to be sent.
            let as_stored = |patch: &Object| {
                let stored = contents.objects.get(&(entry.board, patch.id()));
                stored.filter(|object| object.write(Purged::TAG).is_some()).unwrap_or(patch).clone()
            };
            let patches = entry.patches.iter().map(as_stored).collect();
            if visit(Entry { patches, ..entry.clone() }).is_break() {
                break;
            }
        }
        Ok(())
    }
}
