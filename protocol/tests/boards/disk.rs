//! A store in memory. It outlives its relay, but holds only the batches that were completed.

use protocol::board::{BoardId, Object, ObjectId, Text, Write};
use protocol::region::{Cell, Region};
use protocol::session::hub::{Batch, CellSummary, Entry, Holdings, Origin, Store, Stored, Visit};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Disk(Rc<RefCell<Contents>>);

#[derive(Default)]
struct Contents {
    objects: BTreeMap<(BoardId, ObjectId), Object>,
    superseded: Vec<(BoardId, Object)>,
    summaries: BTreeMap<(BoardId, Cell), CellSummary>,
    log: BTreeMap<(Origin, u64), Entry>,
    /// Every patch, in the order in which it was applied.
    applied: Vec<Object>,
    holdings: Holdings,
}

impl Disk {
    pub fn write(&self, batch: &Batch) {
        let mut contents = self.0.borrow_mut();
        contents.objects.extend(batch.objects.clone());
        contents.superseded.extend(batch.superseded.clone());
        contents.summaries.extend(batch.summaries.clone());
        contents.log.extend(batch.entries.iter().map(|e| ((e.origin, e.number), e.clone())));
        contents.applied.extend(batch.entries.iter().flat_map(|entry| entry.patches.clone()));
        contents.holdings.extend(batch.holdings.clone());
    }

    /// In order of id, with records and deleted objects.
    pub fn objects(&self, board: BoardId) -> Vec<Object> {
        let contents = self.0.borrow();
        contents.objects.iter().filter(|(key, _)| key.0 == board).map(|(_, o)| o.clone()).collect()
    }

    pub fn log_length(&self) -> usize {
        self.0.borrow().log.len()
    }

    pub fn place_in_log(&self, patch: &Object) -> Option<usize> {
        self.0.borrow().applied.iter().position(|applied| applied == patch)
    }

    fn visit_placed(&self, board: BoardId, wanted: impl Fn(&Object) -> bool, visit: Visit<Object>) {
        let placed = self.objects(board).into_iter().filter(|object| object.cell().is_some());
        let _ = placed.filter(wanted).try_for_each(visit);
    }
}

impl Store for Disk {
    fn object(&self, board: BoardId, id: ObjectId) -> Stored<Option<Object>> {
        Ok(self.0.borrow().objects.get(&(board, id)).cloned())
    }

    fn records(&self, board: BoardId) -> Stored<Vec<Object>> {
        Ok(self.objects(board).into_iter().filter(|object| object.id().is_record()).collect())
    }

    fn boards(&self) -> Stored<Vec<BoardId>> {
        let mut boards: Vec<_> = self.0.borrow().objects.keys().map(|key| key.0).collect();
        boards.dedup();
        Ok(boards)
    }

    fn scan(&self, board: BoardId, region: Region, visit: Visit<Object>) -> Stored<()> {
        self.visit_placed(board, |o| o.cell().is_some_and(|cell| region.contains(cell)), visit);
        Ok(())
    }

    fn summary(&self, board: BoardId, cell: Cell) -> Stored<CellSummary> {
        Ok(self.0.borrow().summaries.get(&(board, cell)).copied().unwrap_or_default())
    }

    fn linked(&self, board: BoardId, target: ObjectId, visit: Visit<ObjectId>) -> Stored<()> {
        self.visit_placed(board, |o| o.references().contains(&target), &mut |o| visit(o.id()));
        Ok(())
    }

    fn search(&self, board: BoardId, needle: &str, visit: Visit<ObjectId>) -> Stored<()> {
        let holds = |text: Text| Text::searchable(&text.content).contains(needle);
        self.visit_placed(board, |o| o.get().is_some_and(holds), &mut |o| visit(o.id()));
        Ok(())
    }

    fn was_superseded(&self, board: BoardId, id: ObjectId, write: Write) -> Stored<bool> {
        Ok(self.0.borrow().superseded.contains(&(board, Object::from_writes(id, [write]))))
    }

    fn holdings(&self) -> Stored<Holdings> {
        Ok(self.0.borrow().holdings.clone())
    }

    fn entries(&self, origin: Origin, numbers: Range<u64>, visit: Visit<Entry>) -> Stored<()> {
        let contents = self.0.borrow();
        let entries = contents.log.range((origin, numbers.start)..(origin, numbers.end));
        let _ = entries.map(|(_, entry)| entry.clone()).try_for_each(visit);
        Ok(())
    }
}
