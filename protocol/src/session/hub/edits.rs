//! The edit lane: checks an edit, logs it, shows it to those who watch, and says when it is saved.
//!
//! Viewers see an edit before it is on any disk. Its author keeps it until it is.

use super::ledger::Applied;
use super::room::{Channel, regions_holding};
use super::store::{Author, Batch, Entry};
use super::{ConnectionId, Hub, Store};
use crate::board::{
    BoardId, Change, MAX_EDIT_BYTES, Object, PersonId, Purged, Register, SessionId, Stamp,
};
use crate::region::{Cell, Region};
use crate::session::{Refusal, ToClient};
use crate::wire;
use bytes::Bytes;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How far a stamp may be beyond both the relay's clock and the stamps that it overwrites.
const MAX_CLOCK_LEAD_MS: u64 = 60_000;
/// Registers are written one by one, so an object can outgrow an edit.
const MAX_OBJECT_BYTES: usize = 4 * MAX_EDIT_BYTES;
const LAST_BROWSER_TAG: u8 = 127;
/// Twice a client's own window.
const MAX_UNSAVED_EACH: usize = 2 << 20;
pub(super) const MAX_BACKLOG: usize = 96 << 20;

/// Stands for something that the hub was asked to write. [`Hub::poll_saved`] gives it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// One of this relay's own entries that isn't saved yet.
pub(super) struct Unsaved {
    pub entry: u64,
    pub since: u64,
    batch: u64,
    bytes: usize,
    waiter: Waiter,
}

enum Waiter {
    Guest { id: ConnectionId, number: u64 },
    Ticket,
    Nobody,
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_edit(
        &mut self,
        id: ConnectionId,
        number: u64,
        seed: u64,
        patches: Vec<Object>,
    ) {
        let logged = self.check_edit(id, seed, &patches).and_then(|()| {
            let guest = &self.guests[&id];
            let (person, name) = (guest.member.person, guest.member.name.clone());
            let author = Author { person, link: guest.link, name };
            self.log(guest.board, Some(author), patches, None, Waiter::Guest { id, number })
        });
        if let Err(refusal) = logged {
            self.counters.refused_edits += 1;
            if refusal == Refusal::Stamp {
                // Its clock or ours may have been set since it last heard the time.
                let seat = self.guests[&id].member.seat;
                self.outboxes.send(id, &ToClient::Welcome { seat, time: self.now });
            }
            self.outboxes.send(id, &ToClient::Refused { number, refusal });
        }
    }

    fn check_edit(
        &mut self,
        id: ConnectionId,
        seed: u64,
        patches: &[Object],
    ) -> Result<(), Refusal> {
        let guest = &self.guests[&id];
        let board = guest.board;
        if !guest.may_write {
            return Err(Refusal::ReadOnly);
        }
        if guest.unsaved_bytes > MAX_UNSAVED_EACH {
            return Err(Refusal::later("Your earlier changes are still being saved."));
        }
        let size: usize = patches.iter().map(|patch| patch.as_bytes().len()).sum();
        if size > MAX_EDIT_BYTES {
            let cause = format!("An edit of {size} bytes is over the limit of {MAX_EDIT_BYTES}.");
            return Err(Refusal::Denied { cause });
        }
        let session = SessionId::of(guest.member.person, seed);
        let mut adds = false;
        for patch in patches {
            let reserved = |tag| tag == Purged::TAG || tag > LAST_BROWSER_TAG;
            if patch.id().is_record() || patch.writes().any(|write| reserved(write.tag)) {
                return Err(Refusal::denied("The edit writes something that only a relay may."));
            }
            if patch.writes().any(|write| write.stamp.session != session) {
                return Err(Refusal::Stamp);
            }
            adds |= patch.cell().is_some();
            let latest = |object: &Object| object.writes().map(|write| write.stamp.time).max();
            let too_late = |base: u64| latest(patch) > Some(base.saturating_add(MAX_CLOCK_LEAD_MS));
            // Nearly every edit is small and punctual, and needs no look at the disk.
            if (too_late(self.now) || patch.as_bytes().len() > 1024)
                && let held = self.ledger.object(board, patch.id())?
            {
                if too_late(held.as_ref().and_then(latest).unwrap_or(0).max(self.now)) {
                    return Err(Refusal::Stamp);
                }
                if held.is_some_and(|o| o.merge(patch).object.as_bytes().len() > MAX_OBJECT_BYTES) {
                    return Err(Refusal::denied("The object would grow too large."));
                }
            }
        }
        let limit = self.limits.board_bytes;
        if adds && self.ledger.summary(board, Region::EVERYTHING)?.bytes >= limit {
            let cause = format!("The board has reached this relay's limit of {limit} bytes.");
            return Err(Refusal::Denied { cause });
        }
        Ok(())
    }

    /// Stores an image for a board. The caller has checked access and size.
    pub fn put_blob(&mut self, board: BoardId, blob: Bytes) -> Result<Ticket, Refusal> {
        self.log(board, None, Vec::new(), Some(blob), Waiter::Ticket)
    }

    /// Makes changes in the relay's own name, to records or to any other object.
    pub fn write_records(
        &mut self,
        board: BoardId,
        changes: Vec<Change>,
    ) -> Result<Ticket, Refusal> {
        let session = SessionId::of(PersonId::default(), self.origin.0);
        let mut patches = Vec::new();
        for change in changes {
            let held = self.ledger.object(board, change.id())?;
            let latest = held.iter().flat_map(Object::writes).map(|write| write.stamp).max();
            patches.push(change.stamped(Stamp::after(latest, self.now, session)));
        }
        self.log(board, None, patches, None, Waiter::Ticket)
    }

    pub(super) fn log_for(
        &mut self,
        board: BoardId,
        author: Author,
        patches: Vec<Object>,
    ) -> Result<Ticket, Refusal> {
        self.log(board, Some(author), patches, None, Waiter::Ticket)
    }

    /// Says that nobody waits for a ticket.
    pub(super) fn abandon(&mut self, ticket: Ticket) {
        if let Some(unsaved) = self.unsaved.iter_mut().rfind(|unsaved| unsaved.entry == ticket.0) {
            unsaved.waiter = Waiter::Nobody;
        }
    }

    fn log(
        &mut self,
        board: BoardId,
        author: Option<Author>,
        patches: Vec<Object>,
        blob: Option<Bytes>,
        waiter: Waiter,
    ) -> Result<Ticket, Refusal> {
        if self.ledger.backlog().max(self.unsaved_bytes) > MAX_BACKLOG {
            let cause = self.trouble.as_deref().unwrap_or("The relay is behind with saving.");
            return Err(Refusal::later(cause));
        }
        let number = self.entries_made + 1;
        let entry =
            Entry { origin: self.origin, number, board, time: self.now, author, patches, blob };
        let bytes = entry.size();
        let outcome = self.ledger.apply(entry.clone())?;
        self.entries_made = number;
        self.counters.edits += 1;

        if let Waiter::Guest { id, .. } = &waiter {
            self.guests.get_mut(id).expect("its edit is being handled").unsaved_bytes += bytes;
        }
        let batch = self.ledger.latest_batch();
        self.unsaved.push(Unsaved { entry: number, since: self.now, batch, bytes, waiter });
        self.unsaved_bytes += bytes;
        if let Some(room) = self.rooms.get_mut(&board).filter(|_| entry.blob.is_none()) {
            room.roster.count_message(bytes);
        }
        self.edge.iter_mut().for_each(|edge| edge.retain(&entry));
        self.cluster.share(entry);
        self.show(board, outcome.applied);
        self.log_rescued(board, outcome.rescued);
        Ok(Ticket(number))
    }

    /// Takes in another relay's entry. Returns false if it must come again later.
    pub(super) fn apply_remote(&mut self, entry: Entry) -> bool {
        if self.ledger.has(entry.origin, entry.number) {
            return true;
        }
        if self.ledger.backlog() > MAX_BACKLOG {
            return false;
        }
        let board = entry.board;
        self.edge.iter_mut().for_each(|edge| edge.retain(&entry));
        let Ok(outcome) = self.ledger.apply(entry) else { return false };
        self.show(board, outcome.applied);
        self.log_rescued(board, outcome.rescued);
        true
    }

    fn log_rescued(&mut self, board: BoardId, rescued: Vec<Object>) {
        for copy in rescued {
            // If even this can't be written, the typing is still in the board's history.
            let _ = self.log(board, None, vec![copy], None, Waiter::Nobody);
        }
    }

    pub(super) fn show(&mut self, board: BoardId, applied: Vec<Applied>) {
        self.feed_edges(board, &applied);
        let mut records_changed = false;
        let mut grown = Vec::new();
        let Some(room) = self.rooms.get_mut(&board) else { return };
        for Applied { before, after, patch } in applied {
            let id = after.id();
            if id.is_record() {
                room.records.0.insert(id, after);
                records_changed = true;
                continue;
            }
            let (old_cell, new_cell) = (before.as_ref().and_then(Object::cell), after.cell());
            let watched = |cell: Option<Cell>| -> Vec<Region> {
                let regions = cell.into_iter().flat_map(regions_holding);
                regions.filter(|region| room.channels.contains_key(region)).collect()
            };
            let (old, new) = (watched(old_cell), watched(new_cell));
            if old.is_empty() && new.is_empty() {
                continue;
            }
            let size = after.bounds().map_or(0, |bounds| bounds.longest_side());
            let patch = (patch != after).then(|| wire::encode(&ToClient::Patch { patch }));
            let whole = wire::encode(&ToClient::Objects { objects: vec![after] });
            let left = wire::encode(&ToClient::Left { id });

            let any = |regions: &[Region], test: &dyn Fn(&Channel) -> bool| {
                regions.iter().any(|region| test(&room.channels[region]))
            };
            for region in &new {
                let channel = &room.channels[region];
                for viewer in &channel.whole {
                    let holds_it = any(&old, &|channel| channel.whole.contains(viewer));
                    self.outboxes
                        .send_bytes(*viewer, patch.as_ref().filter(|_| holds_it).unwrap_or(&whole));
                }
                for viewer in &channel.tiled {
                    // What is too small to see can wait for the next tile.
                    if size >= region.cell.side() / 128 || region.cell.level() == 0 {
                        self.outboxes.send_live(*viewer, &whole);
                    }
                    if any(&old, &|channel| channel.whole.contains(viewer)) {
                        self.outboxes.send_bytes(*viewer, &whole);
                    }
                }
            }
            for viewer in old.iter().flat_map(|region| room.channels[region].viewers()) {
                if !any(&new, &|c| c.whole.contains(&viewer) || c.tiled.contains(&viewer)) {
                    self.outboxes.send_bytes(viewer, &left);
                }
            }

            let is_tiled = |region: &&Region| !room.channels[*region].tiled.is_empty();
            room.redrawn.extend(old.iter().chain(&new).filter(is_tiled));
            grown.extend(new);
        }
        grown.sort_unstable();
        grown.dedup();
        grown.into_iter().for_each(|region| self.tile_if_overgrown(board, region));
        if records_changed {
            self.review_board(board);
        }
    }

    /// What to write next. There is nothing while the last batch isn't durable, so batches grow
    /// with the disk's delay.
    pub fn poll_batch(&mut self) -> Option<Arc<Batch>> {
        if self.is_edge() { None } else { self.ledger.poll_batch() }
    }

    pub fn handle_durable(&mut self, number: u64) {
        let Some(batch) = self.ledger.handle_durable(number) else { return };
        self.set_trouble(None);
        self.counters.batches += 1;
        self.cluster_stored(&batch);
        self.report_saved();
    }

    /// The batch could not be written. The driver keeps trying.
    pub fn handle_write_failure(&mut self, cause: &str) {
        self.set_trouble(Some(format!("The relay cannot save: {cause}.")));
    }

    pub(super) fn set_trouble(&mut self, trouble: Option<String>) {
        if self.trouble != trouble {
            self.trouble = trouble;
            self.cluster.set_writable(self.trouble.is_none());
            self.review_everyone();
        }
    }

    /// The batch that must be durable for the store to show everything so far.
    pub fn latest_batch(&self) -> u64 {
        if self.is_edge() { 0 } else { self.ledger.latest_batch() }
    }

    pub(super) fn report_saved(&mut self) {
        let (durable, is_edge) = (self.ledger.durable_batch(), self.is_edge());
        let keepers =
            self.cluster.writable_keepers() + usize::from(!is_edge && self.trouble.is_none());
        let saved = |unsaved: &mut Unsaved| {
            let copies =
                self.cluster.copies_of(unsaved.entry) + usize::from(unsaved.batch <= durable);
            copies >= keepers.clamp(1, 2)
        };
        let mut numbers = BTreeMap::<_, Vec<u64>>::new();
        for unsaved in self.unsaved.extract_if(.., saved) {
            self.unsaved_bytes -= unsaved.bytes;
            match unsaved.waiter {
                Waiter::Guest { id, number } => {
                    let Some(guest) = self.guests.get_mut(&id) else { continue };
                    guest.unsaved_bytes -= unsaved.bytes;
                    numbers.entry(id).or_default().push(number);
                }
                Waiter::Ticket => self.saved_tickets.push(Ticket(unsaved.entry)),
                Waiter::Nobody => {}
            }
        }
        for (id, numbers) in numbers {
            self.outboxes.send(id, &ToClient::Saved { numbers });
        }
    }

    pub fn poll_saved(&mut self) -> Option<Ticket> {
        self.saved_tickets.pop()
    }
}
