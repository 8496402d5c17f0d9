//! The edit lane: checks an edit, logs it, shows it to those who watch, and says when it is saved.
//!
//! Viewers see an edit before it is on any disk. Its author keeps it until it is.

use super::ledger::{Applied, Outcome};
use super::purge::purges_board;
use super::records::{BOARD_RECORD, Records, Revocations, Revoked};
use super::room::{Channel, regions_holding};
use super::store::{Author, Batch, Entry};
use super::{ConnectionId, Hub, Store, Stored};
use bytes::Bytes;
use protocol::board::{
    BlobId, BoardId, Change, MAX_EDIT_BYTES, Millis, Object, PersonId, Purged, Register, SessionId,
    Stamp,
};
use protocol::region::{Cell, Region};
use protocol::session::{Refusal, ToClient};
use protocol::wire;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// How far a stamp may be beyond both the relay's clock and the stamps that it overwrites.
const MAX_CLOCK_LEAD_MS: u64 = 60_000;
/// Registers are written one by one, so an object can outgrow an edit.
const MAX_OBJECT_BYTES: usize = 4 * MAX_EDIT_BYTES;
const LAST_BROWSER_TAG: u8 = 127;
/// Twice a client's own window.
const MAX_UNSAVED_EACH: usize = 2 << 20;
/// Past the backlog's limit, which the last edit before it may have crossed.
const RECORDS_RESERVE: usize = 2 * MAX_EDIT_BYTES;
/// Clocks that are kept right differ by less than this.
const USUAL_SKEW_MS: u64 = 1000;

/// Stands for something that the hub was asked to write. [`Hub::poll_saved`] gives it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// Patches or an image that must be logged, or they would be lost.
pub(super) type Rescue = (BoardId, Vec<Object>, Option<Bytes>);

/// One of this relay's own entries that isn't saved yet.
pub(super) struct Unsaved {
    pub entry: u64,
    /// The tick at which it was made.
    pub since: u64,
    batch: u64,
    bytes: usize,
    waiter: Waiter,
}

pub(super) enum Waiter {
    Guest {
        id: ConnectionId,
        number: u64,
    },
    /// With the image, if the entry is an upload.
    Ticket(Ticket, Option<(BoardId, BlobId)>),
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
        self.check_backlog(self.limits.backlog_bytes)?;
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
        if adds {
            let size = self.ledger.summary(board, Region::EVERYTHING)?.bytes;
            self.check_board_size(size)?;
        }
        Ok(())
    }

    pub(super) fn check_board_size(&self, bytes: u64) -> Result<(), Refusal> {
        let limit = self.limits.board_bytes;
        if bytes >= limit {
            let cause = format!("The board has reached this relay's limit of {limit} bytes.");
            return Err(Refusal::Denied { cause });
        }
        Ok(())
    }

    pub(super) fn check_backlog(&self, most: usize) -> Result<(), Refusal> {
        if self.ledger.backlog() > most || self.unsaved_bytes > most.max(self.limits.backlog_bytes)
        {
            let cause = self.trouble.as_deref().unwrap_or("The relay is behind with saving.");
            return Err(Refusal::later(cause));
        }
        Ok(())
    }

    /// The time on a board: the relay's clock, unless the board has already seen a later time.
    pub fn board_time(&mut self, board: BoardId) -> Millis {
        // Nothing can be written to a board that can't be read, so then any time will do.
        self.latest_time(board).unwrap_or(0).max(self.now)
    }

    fn latest_time(&mut self, board: BoardId) -> Stored<Millis> {
        let at_the_keeper = self.edge.as_ref().map_or(0, |edge| edge.latest_time(board));
        Ok(self.ledger.latest_time(board)?.max(at_the_keeper))
    }

    /// While a board waits for the clock to catch up, its time creeps on, so that history can still
    /// tell one edit from the next.
    fn next_time(&mut self, board: BoardId) -> Stored<Millis> {
        let latest = self.latest_time(board)?;
        let clock_has_moved = std::mem::replace(&mut self.logged_at, self.now) != self.now;
        let creeps = clock_has_moved && latest > self.now.saturating_add(USUAL_SKEW_MS);
        Ok(latest.saturating_add(creeps.into()).max(self.now))
    }

    /// Makes changes in the relay's own name, to records or to any other object.
    pub fn write_records(
        &mut self,
        board: BoardId,
        changes: Vec<Change>,
    ) -> Result<Ticket, Refusal> {
        let patches = self.stamp(board, changes)?;
        self.log_for(board, None, patches)
    }

    fn stamp(&mut self, board: BoardId, changes: Vec<Change>) -> Stored<Vec<Object>> {
        let (session, now) =
            (SessionId::of(PersonId::default(), self.origin.0), self.board_time(board));
        let mut patches = Vec::new();
        for change in changes {
            let held = self.ledger.object(board, change.id())?;
            let latest = held.iter().flat_map(Object::writes).map(|write| write.stamp).max();
            patches.push(change.stamped(Stamp::after(latest, now, session)));
        }
        Ok(patches)
    }

    /// Logs a patch that puts right what a merge has left awry. Nobody waits for it.
    pub fn repair(&mut self, board: BoardId, patch: Object) -> Result<(), Refusal> {
        self.log_for(board, None, vec![patch]).map(|ticket| self.abandon(ticket))
    }

    pub(super) fn log_for(
        &mut self,
        board: BoardId,
        author: Option<Author>,
        patches: Vec<Object>,
    ) -> Result<Ticket, Refusal> {
        self.standing.check()?;
        // Whoever has filled the backlog must not keep their link by that.
        let is_for_records = patches.iter().all(|patch| patch.id().is_record());
        self.check_backlog(
            self.limits.backlog_bytes + if is_for_records { RECORDS_RESERVE } else { 0 },
        )?;
        let ticket = self.new_ticket();
        self.log(board, author, patches, None, Waiter::Ticket(ticket, None))?;
        Ok(ticket)
    }

    pub(super) fn new_ticket(&mut self) -> Ticket {
        self.tickets_made += 1;
        Ticket(self.tickets_made)
    }

    /// Says that nobody waits for a ticket.
    pub(super) fn abandon(&mut self, ticket: Ticket) {
        let is_it = |u: &&mut Unsaved| matches!(u.waiter, Waiter::Ticket(its, _) if its == ticket);
        if let Some(unsaved) = self.unsaved.iter_mut().rfind(is_it) {
            unsaved.waiter = Waiter::Nobody;
        }
    }

    /// A second ticket for an upload that isn't saved yet, if there is one.
    pub(super) fn await_unsaved_image(&mut self, board: BoardId, blob: BlobId) -> Option<Ticket> {
        let image = Some((board, blob));
        let is_it = |u: &&Unsaved| matches!(u.waiter, Waiter::Ticket(_, its) if its == image);
        let &Unsaved { entry, since, batch, .. } = self.unsaved.iter().find(is_it)?;
        let ticket = self.new_ticket();
        let waiter = Waiter::Ticket(ticket, None);
        self.unsaved.push(Unsaved { entry, since, batch, bytes: 0, waiter });
        Some(ticket)
    }

    /// The caller has checked access, and that there is room.
    pub(super) fn log(
        &mut self,
        board: BoardId,
        author: Option<Author>,
        patches: Vec<Object>,
        blob: Option<Bytes>,
        waiter: Waiter,
    ) -> Result<(), Refusal> {
        let (number, time) = (self.entries_made + 1, self.next_time(board)?);
        let entry = Entry { origin: self.origin, number, board, time, author, patches, blob };
        // An image is let go of once it is on this disk, however long the second copy takes.
        let bytes = entry.size() - entry.blob.as_ref().map_or(0, Bytes::len);
        let revoked = self.revocations((!self.is_alone()).then_some(board))?;
        let outcome = self.ledger.apply(entry.clone())?;
        self.entries_made = number;
        self.counters.edits += 1;

        if let Waiter::Guest { id, .. } = &waiter {
            self.guests.get_mut(id).expect("its edit is being handled").unsaved_bytes += bytes;
        }
        let batch = self.ledger.latest_batch();
        self.unsaved.push(Unsaved { entry: number, since: self.ticks, batch, bytes, waiter });
        self.unsaved_bytes += bytes;
        if let Some(room) = self.rooms.get_mut(&board).filter(|_| entry.blob.is_none()) {
            room.roster.count_message(bytes);
        }
        self.edge.iter_mut().for_each(|edge| edge.retain(&entry));
        self.cluster.share(entry, revoked);
        self.follow_up(board, outcome);
        Ok(())
    }

    /// What must go with these boards' content to another relay.
    pub(super) fn revocations(
        &self,
        boards: impl IntoIterator<Item = BoardId>,
    ) -> Stored<Revocations> {
        let mut revocations = Revocations::new();
        for board in BTreeSet::from_iter(boards) {
            let grants = match self.rooms.get(&board) {
                Some(room) => room.records.revoked_grants(),
                None => Records(self.ledger.records(board)?).revoked_grants(),
            };
            revocations.extend((!grants.is_empty()).then_some((board, grants)));
        }
        Ok(revocations)
    }

    /// Revokes what another relay knows to be revoked. The entry that did it may be out of reach, so
    /// this relay logs one of its own.
    pub(super) fn adopt_revocations(&mut self, revocations: Revocations) -> Result<(), Refusal> {
        for (board, grants) in revocations {
            let mut changes = Vec::new();
            for grant in grants {
                if self.ledger.object(board, grant)?.is_none_or(|it| it.get::<Revoked>().is_none())
                {
                    changes.push(Change::new(grant).set(&Revoked));
                }
            }
            if !changes.is_empty()
                && !self.ledger.object(board, BOARD_RECORD)?.as_ref().is_some_and(purges_board)
            {
                let patches = self.stamp(board, changes)?;
                self.log(board, None, patches, None, Waiter::Nobody)?;
            }
        }
        Ok(())
    }

    /// Takes in another relay's entries. Returns false if some must come again later.
    pub(super) fn apply_remote(&mut self, entries: Vec<Entry>, revoked: Revocations) -> bool {
        let is_revocation =
            |entry: &Entry| entry.patches.iter().any(|it| it.get::<Revoked>().is_some());
        let (revoking, rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_revocation);
        revoking.into_iter().all(|entry| self.apply_entry(entry))
            && self.adopt_revocations(revoked).is_ok()
            && rest.into_iter().all(|entry| self.apply_entry(entry))
    }

    fn apply_entry(&mut self, entry: Entry) -> bool {
        if self.ledger.has(entry.origin, entry.number) {
            return true;
        }
        if self.ledger.backlog() > self.limits.backlog_bytes {
            return false;
        }
        let board = entry.board;
        self.edge.iter_mut().for_each(|edge| edge.retain(&entry));
        self.cluster.note_if_pulled(&entry);
        let Ok(outcome) = self.ledger.apply(entry) else { return false };
        self.follow_up(board, outcome);
        true
    }

    fn follow_up(&mut self, board: BoardId, outcome: Outcome) {
        self.show(board, outcome.applied);
        let copies = outcome.rescued.into_iter().map(|copy| (vec![copy], None));
        let images = outcome.images_in_use.into_values().map(|image| (Vec::new(), Some(image)));
        self.rescues.extend(copies.chain(images).map(|(patches, blob)| (board, patches, blob)));
        self.log_rescues();
    }

    /// Logs what a merge or a purge would have lost. What can't be logged now is tried at each tick.
    pub(super) fn log_rescues(&mut self) {
        while let Some((board, patches, blob)) = self.rescues.pop() {
            if self.log(board, None, patches.clone(), blob.clone(), Waiter::Nobody).is_err() {
                return self.rescues.push((board, patches, blob));
            }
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
        // The batch that purges an image must be the one that rescues it.
        let must_wait = self.is_edge() || self.rescues.iter().any(|(.., image)| image.is_some());
        if must_wait { None } else { self.ledger.poll_batch() }
    }

    pub fn handle_durable(&mut self, number: u64) {
        let Some(batch) = self.ledger.handle_durable(number) else { return };
        self.set_trouble(None);
        self.counters.batches += 1;
        self.cluster_stored(&batch);
        self.report_saved();
        self.review_standing();
    }

    /// The batch could not be written. The driver keeps trying.
    pub fn handle_write_failure(&mut self, cause: &str) {
        self.set_trouble(Some(format!("The relay cannot save: {cause}.")));
        self.supply();
        self.review_standing();
    }

    pub(super) fn set_trouble(&mut self, trouble: Option<String>) {
        if self.trouble != trouble {
            self.trouble = trouble;
            self.review_everyone();
        }
    }

    /// The batch that must be durable for the store to show everything so far.
    pub fn latest_batch(&self) -> u64 {
        if self.is_edge() { 0 } else { self.ledger.latest_batch() }
    }

    pub(super) fn report_saved(&mut self) {
        let (durable, others) = (self.ledger.durable_batch(), self.cluster.copy_keepers());
        // A damaged disk is better than none, but it is no second copy.
        let own_disk_counts = !self.is_edge() && (self.damage.is_none() || others == 0);
        let keepers = others + usize::from(own_disk_counts && self.trouble.is_none());
        let saved = |unsaved: &mut Unsaved| {
            let here = own_disk_counts && unsaved.batch <= durable;
            self.cluster.copies_of(unsaved.entry) + usize::from(here) >= keepers.clamp(1, 2)
        };
        let (mut numbers, count) = (BTreeMap::<_, Vec<u64>>::new(), self.unsaved.len());
        for unsaved in self.unsaved.extract_if(.., saved) {
            self.unsaved_bytes -= unsaved.bytes;
            match unsaved.waiter {
                Waiter::Guest { id, number } => {
                    let Some(guest) = self.guests.get_mut(&id) else { continue };
                    guest.unsaved_bytes -= unsaved.bytes;
                    numbers.entry(id).or_default().push(number);
                }
                Waiter::Ticket(ticket, _) => self.saved_tickets.push(ticket),
                Waiter::Nobody => {}
            }
        }
        for (id, numbers) in numbers {
            self.outboxes.send(id, &ToClient::Saved { numbers });
        }
        if self.unsaved.len() < count && self.release_stored() {
            self.check_complete_regions();
        }
    }

    pub fn poll_saved(&mut self) -> Option<Ticket> {
        self.saved_tickets.pop()
    }
}
