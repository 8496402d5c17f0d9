//! An edge's ledger never hands a batch to a disk, so the batch that it gathers is all its memory.

use crate::ledger::{Applied, Ledger};
use crate::{Entry, Holdings, Store, Stored, holdings};
use protocol::board::{BoardId, Object};

impl<S: Store> Ledger<S> {
    pub fn retained(&self) -> &[Entry] {
        &self.gathering.entries
    }

    pub fn held_objects(&self) -> impl Iterator<Item = (BoardId, &Object)> {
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
