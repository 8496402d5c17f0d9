//! The live lane of one board. An update is encoded once for each region that it falls in, and a sweep copies
//! whatever a region has gathered to each of its viewers. So a busier relay writes more at a time,
//! not more often.

use super::subscriptions::Subscriptions;
use crate::connection::ConnectionId;
use crate::messages::Routed;
use crate::outbox::Outboxes;
use crate::time::Now;
use protocol::board::Millis;
use protocol::region::{Cell, Region};
use protocol::session::{Lane, Seat};
use rustc_hash::FxHashMap;
use serde_bytes::ByteBuf;
use std::collections::{BTreeMap, BTreeSet};

const MAX_KEPT_INK: usize = 96 * 1024;
const SENDER_LAPSE_MS: u64 = 30_000;
const MAX_CURSORS: usize = 24;
const CURSOR_TURN_MS: u64 = 2000;
/// From this level up, a viewer is zoomed so far out that it hears less, less often.
const FAR_LEVEL: u8 = 3;
const FAR_INTERVAL_MS: u64 = 240;
const FAR_BYTES: usize = 4 * 1024;

#[derive(Default)]
pub struct Live {
    /// Those who are at work on the board, on this relay or another.
    senders: BTreeMap<Seat, Sender>,
    /// The ink that is under a pen, for those who arrive in mid-stroke.
    ink: BTreeMap<(Cell, Seat), Vec<Routed>>,
    /// Updates of which only the latest counts, since the last sweep, each with its author if they
    /// are on this relay.
    latest: BTreeMap<(Seat, Lane), (Option<ConnectionId>, Routed)>,
    pending: FxHashMap<Region, Pending>,
    /// The keys of `pending`, in the order in which they were added.
    pending_order: Vec<Region>,
    /// Whose cursors each region passes on, and when each last moved.
    cursors: FxHashMap<Region, Vec<(Seat, Millis)>>,
}

struct Sender {
    /// Of their last update.
    cell: Cell,
    heard_at: Millis,
    /// Of the stroke that is under their pen.
    ink_cells: BTreeSet<Cell>,
    ink_bytes: usize,
}

/// Updates that are encoded once for all of a region's viewers.
#[derive(Default)]
struct Pending {
    since: Millis,
    /// Set while they are all from one connection, which has no use for them.
    only_from: Option<ConnectionId>,
    in_order: Vec<u8>,
    /// In a far region, those that a later one replaces.
    latest: BTreeMap<(Seat, Lane), Vec<u8>>,
}

fn is_far(region: Region) -> bool {
    region.deep && region.cell.level() >= FAR_LEVEL
}

impl Live {
    pub fn ink_in(&self, region: Region) -> impl Iterator<Item = &Routed> {
        let (first, last) = region.cells().into_inner();
        self.ink.range((first, Seat(0))..=(last, Seat(u32::MAX))).flat_map(|(_, ink)| ink)
    }

    /// The update that tells those who could see a seat's cursor that it has gone.
    pub fn farewell(&self, seat: Seat) -> Option<Routed> {
        let cell = self.senders.get(&seat)?.cell;
        Some(Routed { seat, lane: Lane::InkEnd, cell, update: ByteBuf::new() })
    }

    /// `from` is its author, if they are on this relay.
    pub fn receive(
        &mut self,
        now: Now,
        watched: &Subscriptions,
        from: Option<ConnectionId>,
        update: Routed,
    ) {
        self.note(now.wall, &update);
        match update.lane {
            Lane::Ink | Lane::InkEnd => self.gather(now, watched, from, &update),
            lane => drop(self.latest.insert((update.seat, lane), (from, update))),
        }
    }

    fn note(&mut self, now: Millis, update: &Routed) {
        let Routed { seat, cell, lane, .. } = *update;
        let new = || Sender { cell, heard_at: now, ink_cells: BTreeSet::new(), ink_bytes: 0 };
        let sender = self.senders.entry(seat).or_insert_with(new);
        (sender.cell, sender.heard_at) = (cell, now);
        if lane == Lane::Ink && sender.ink_bytes < MAX_KEPT_INK {
            sender.ink_bytes += update.size();
            sender.ink_cells.insert(cell);
            self.ink.entry((cell, seat)).or_default().push(update.clone());
        } else if lane == Lane::InkEnd {
            sender.ink_bytes = 0;
            for cell in std::mem::take(&mut sender.ink_cells) {
                self.ink.remove(&(cell, seat));
            }
        }
        if update.is_farewell() {
            self.senders.remove(&seat);
            self.latest.retain(|key, _| key.0 != seat);
        }
    }

    fn gather(
        &mut self,
        now: Now,
        watched: &Subscriptions,
        from: Option<ConnectionId>,
        update: &Routed,
    ) {
        let message = update.to_client();
        for region in Region::holding(update.cell).filter(|&it| watched.viewers(it).is_some()) {
            if update.lane == Lane::Cursor && !self.has_room_for_cursor(now, region, update.seat) {
                continue;
            }
            let pending = self.pending.entry(region).or_insert_with(|| {
                self.pending_order.push(region);
                Pending { since: now.wall, only_from: from, ..Pending::default() }
            });
            pending.only_from = from.filter(|_| pending.only_from == from);
            let far = is_far(region);
            if far && matches!(update.lane, Lane::Cursor | Lane::Latest(_)) {
                if pending.latest.len() < 2 * MAX_CURSORS {
                    pending.latest.insert((update.seat, update.lane), message.clone());
                }
            } else if !far || pending.in_order.len() < FAR_BYTES {
                pending.in_order.extend(&message);
            }
        }
    }

    fn has_room_for_cursor(&mut self, now: Now, region: Region, seat: Seat) -> bool {
        let cursors = self.cursors.entry(region).or_default();
        cursors.retain(|&(other, at)| other != seat && now.since(at) < CURSOR_TURN_MS);
        let has_room = cursors.len() < MAX_CURSORS;
        cursors.extend(has_room.then_some((seat, now.wall)));
        has_room
    }

    /// Sends what is due, and says whether anything is left for a later sweep.
    pub fn sweep(&mut self, now: Now, watched: &Subscriptions, outboxes: &mut Outboxes) -> bool {
        for (from, update) in std::mem::take(&mut self.latest).into_values() {
            self.gather(now, watched, from, &update);
        }
        self.pending_order.retain(|&region| {
            if is_far(region) && now.since(self.pending[&region].since) < FAR_INTERVAL_MS {
                return true;
            }
            if let Some((mut pending, viewers)) =
                self.pending.remove(&region).zip(watched.viewers(region))
            {
                pending.in_order.extend(pending.latest.values().flatten());
                let others = viewers.all().filter(|&id| Some(id) != pending.only_from);
                others.for_each(|id| outboxes.send_live(id, &pending.in_order));
            }
            false
        });
        !self.pending_order.is_empty()
    }

    /// Forgets cursors that rest, and those whose relay died before it could say that they had gone.
    pub fn expire(&mut self, now: Now) {
        self.cursors
            .retain(|_, it| it.last().is_some_and(|&(_, at)| now.since(at) < CURSOR_TURN_MS));
        let has_lapsed = |_: &Seat, it: &mut Sender| now.since(it.heard_at) > SENDER_LAPSE_MS;
        for (seat, sender) in self.senders.extract_if(.., has_lapsed) {
            for cell in sender.ink_cells {
                self.ink.remove(&(cell, seat));
            }
        }
    }
}
