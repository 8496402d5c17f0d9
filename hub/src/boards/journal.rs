//! This relay's own entries: their numbers and times, and who waits for each to be saved.

use crate::connection::{ConnectionId, ConnectionMap};
use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::outbox::Outboxes;
use crate::store::{Author, BatchNumber, Entry};
use crate::time::Now;
use bytes::Bytes;
use protocol::board::{BlobId, BoardId, Millis, Object};
use protocol::session::{EditNumber, ToClient};
use std::collections::BTreeMap;

/// Clocks that are kept right differ by less than this.
const USUAL_SKEW_MS: u64 = 1000;

/// Stands for something that the hub was asked to write. It comes back once that is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// An entry that has no number or time yet.
#[derive(Clone)]
pub struct Draft {
    pub board: BoardId,
    pub author: Option<Author>,
    pub patches: Vec<Object>,
    pub blob: Option<Bytes>,
}

impl Draft {
    /// In the relay's own name.
    pub fn of_patches(board: BoardId, patches: Vec<Object>) -> Self {
        Self { board, author: None, patches, blob: None }
    }

    pub fn of_image(board: BoardId, image: Bytes) -> Self {
        Self { board, author: None, patches: Vec::new(), blob: Some(image) }
    }
}

/// Who is told that an entry is saved.
#[derive(Clone, Copy)]
pub enum Waiter {
    Session(ConnectionId, EditNumber),
    /// With the image, if the entry is an upload.
    Ticket(Ticket, Option<(BoardId, BlobId)>),
    Nobody,
}

#[derive(Clone, Copy)]
pub struct Unsaved {
    pub entry: EntryNumber,
    /// The batch that writes it to this relay's disk.
    pub batch: BatchNumber,
    /// The tick at which it was made.
    since: u64,
    bytes: usize,
    waiter: Waiter,
}

#[derive(Default)]
pub struct Journal {
    pub origin: Origin,
    pub entries_made: u64,
    /// The wall clock when the latest entry was made.
    logged_at: Millis,
    tickets_made: u64,
    /// The oldest first.
    pub unsaved: Vec<Unsaved>,
    pub unsaved_bytes: usize,
    /// The share of that of each session that has any.
    bytes_by_session: ConnectionMap<usize>,
    pub saved_tickets: Vec<Ticket>,
}

impl Journal {
    /// Forgets what is unsaved, and numbers entries from one again. No ticket is given out twice.
    pub fn start(&mut self, origin: Origin) {
        let saved_tickets = std::mem::take(&mut self.saved_tickets);
        *self = Self { origin, tickets_made: self.tickets_made, saved_tickets, ..Self::default() };
    }

    pub fn new_ticket(&mut self) -> Ticket {
        self.tickets_made += 1;
        Ticket(self.tickets_made)
    }

    /// Gives a draft the next number, and a time no earlier than its board's `latest`. While a board
    /// waits for the clock to catch up its time creeps on, so that history can tell edits apart.
    pub fn next_entry(&mut self, now: Now, latest: Millis, draft: Draft) -> Entry {
        let clock_has_moved = std::mem::replace(&mut self.logged_at, now.wall) != now.wall;
        let creeps = clock_has_moved && latest > now.wall.saturating_add(USUAL_SKEW_MS);
        let time = latest.saturating_add(creeps.into()).max(now.wall);
        let Draft { board, author, patches, blob } = draft;
        let (origin, number) = (self.origin, EntryNumber(self.entries_made + 1));
        Entry { origin, number, board, time, author, patches, blob }
    }

    /// The entry from [`Self::next_entry`] has been applied.
    pub fn push(&mut self, now: Now, entry: &Entry, batch: BatchNumber, waiter: Waiter) {
        // An image is let go of once it is on this disk, however long the second copy takes.
        let bytes = entry.size() - entry.blob.as_ref().map_or(0, Bytes::len);
        self.entries_made = entry.number.0;
        self.unsaved.push(Unsaved { entry: entry.number, batch, since: now.ticks, bytes, waiter });
        self.unsaved_bytes += bytes;
        if let Waiter::Session(id, _) = waiter {
            *self.bytes_by_session.entry(id).or_default() += bytes;
        }
    }

    pub fn unsaved_bytes_of(&self, id: ConnectionId) -> usize {
        self.bytes_by_session.get(&id).copied().unwrap_or(0)
    }

    /// A second ticket for an upload that isn't saved yet, if there is one.
    pub fn await_unsaved_image(&mut self, board: BoardId, blob: BlobId) -> Option<Ticket> {
        let image = Some((board, blob));
        let is_it = |it: &&Unsaved| matches!(it.waiter, Waiter::Ticket(_, its) if its == image);
        let upload = *self.unsaved.iter().find(is_it)?;
        let ticket = self.new_ticket();
        self.unsaved.push(Unsaved { bytes: 0, waiter: Waiter::Ticket(ticket, None), ..upload });
        Some(ticket)
    }

    pub fn unsaved_entries(&self) -> Holdings {
        let mut entries = Holdings::new();
        self.unsaved.iter().for_each(|it| holdings::note(&mut entries, self.origin, it.entry));
        entries
    }

    /// The last entry that has waited for a whole tick.
    pub fn last_delayed(&self, now: Now) -> Option<EntryNumber> {
        self.unsaved.iter().filter(|it| now.ticks - it.since > 1).map(|it| it.entry).max()
    }

    /// Tells those who wait for the entries that are now saved, and says whether there were any.
    pub fn report(&mut self, outboxes: &mut Outboxes, is_saved: impl Fn(&Unsaved) -> bool) -> bool {
        let (mut numbers, count) = (BTreeMap::<_, Vec<_>>::new(), self.unsaved.len());
        for Unsaved { bytes, waiter, .. } in self.unsaved.extract_if(.., |it| is_saved(it)) {
            self.unsaved_bytes -= bytes;
            match waiter {
                Waiter::Session(id, number) => {
                    numbers.entry(id).or_default().push(number);
                    self.bytes_by_session.entry(id).and_modify(|share| *share -= bytes);
                }
                Waiter::Ticket(ticket, _) => self.saved_tickets.push(ticket),
                Waiter::Nobody => {}
            }
        }
        for (id, numbers) in numbers {
            outboxes.send(id, &ToClient::Saved { numbers });
            if self.unsaved_bytes_of(id) == 0 {
                self.bytes_by_session.remove(&id);
            }
        }
        self.unsaved.len() < count
    }
}
