//! The live lane. An update is encoded once for each region that it falls in, and a sweep copies
//! whatever a region has gathered to each of its viewers. So a busier relay writes more at a time,
//! not more often.

use super::room::{Channel, PendingLive, Room, regions_holding};
use super::{ConnectionId, Hub, Store};
use protocol::board::{BoardId, Millis};
use protocol::region::{Cell, Region};
use protocol::session::{Lane, MAX_LIVE_BYTES, Seat, ToClient};
use protocol::wire;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::{BTreeMap, BTreeSet};

const MAX_KEPT_INK: usize = 96 * 1024;
const SPEAKER_LAPSE_MS: u64 = 30_000;
const MAX_CURSORS: usize = 24;
const CURSOR_TURN_MS: u64 = 2000;
/// From this level up, a viewer is zoomed so far out that it hears less, less often.
const FAR_LEVEL: u8 = 3;
const FAR_INTERVAL_MS: u64 = 240;
const FAR_BYTES: usize = 4 * 1024;

/// A live update with what a relay needs to route it. An empty one says that the seat has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Routed {
    pub seat: Seat,
    pub lane: Lane,
    pub cell: Cell,
    pub update: ByteBuf,
}

impl Routed {
    pub fn to_client(&self) -> Vec<u8> {
        let seat = self.seat;
        match self.update.is_empty() {
            true => wire::encode(&ToClient::Gone { seat }),
            false => wire::encode(&ToClient::Live { seat, update: self.update.clone() }),
        }
    }

    /// Roughly what it costs to hold or to send.
    pub fn size(&self) -> usize {
        self.update.len() + 24
    }
}

pub struct Allowance {
    per_second: usize,
    second: u64,
    spent: usize,
}

impl Allowance {
    pub fn of(per_second: usize) -> Self {
        Self { per_second, second: 0, spent: 0 }
    }

    pub fn spend(&mut self, now: Millis, bytes: usize) -> bool {
        if self.second != now / 1000 {
            (self.second, self.spent) = (now / 1000, 0);
        }
        self.spent += bytes;
        self.spent <= self.per_second
    }
}

/// What those who are at work on a board have said lately, on this relay or another.
#[derive(Default)]
pub struct Speakers {
    by_seat: BTreeMap<Seat, Speaker>,
    /// The ink that is under a pen, for those who arrive in mid-stroke.
    ink: BTreeMap<(Cell, Seat), Vec<Routed>>,
    /// Updates of which only the latest counts, since the last sweep.
    latest: BTreeMap<(Seat, Lane), (Option<ConnectionId>, Routed)>,
    /// The regions that have gathered something.
    gathering: Vec<Region>,
}

struct Speaker {
    cell: Cell,
    heard_at: Millis,
    ink_cells: BTreeSet<Cell>,
    ink_bytes: usize,
}

impl Speakers {
    pub fn ink_in(&self, region: Region) -> impl Iterator<Item = &Routed> {
        let (first, last) = region.cells().into_inner();
        self.ink.range((first, Seat(0))..=(last, Seat(u32::MAX))).flat_map(|(_, ink)| ink)
    }

    fn note(&mut self, now: Millis, update: &Routed) {
        let Routed { seat, cell, lane, .. } = *update;
        let new = || Speaker { cell, heard_at: now, ink_cells: BTreeSet::new(), ink_bytes: 0 };
        let speaker = self.by_seat.entry(seat).or_insert_with(new);
        (speaker.cell, speaker.heard_at) = (cell, now);
        if lane == Lane::Ink && speaker.ink_bytes < MAX_KEPT_INK {
            speaker.ink_bytes += update.size();
            speaker.ink_cells.insert(cell);
            self.ink.entry((cell, seat)).or_default().push(update.clone());
        } else if lane == Lane::InkEnd {
            speaker.ink_bytes = 0;
            for cell in std::mem::take(&mut speaker.ink_cells) {
                self.ink.remove(&(cell, seat));
            }
        }
        if update.update.is_empty() {
            self.by_seat.remove(&seat);
            self.latest.retain(|key, _| key.0 != seat);
        }
    }

    /// Forgets those whose relay died before it could say that they had gone.
    pub fn expire(&mut self, now: Millis) {
        let lapsed =
            |_: &Seat, speaker: &mut Speaker| now.abs_diff(speaker.heard_at) > SPEAKER_LAPSE_MS;
        for (seat, speaker) in self.by_seat.extract_if(.., lapsed) {
            for cell in speaker.ink_cells {
                self.ink.remove(&(cell, seat));
            }
        }
    }
}

fn is_far(region: Region) -> bool {
    region.deep && region.cell.level() >= FAR_LEVEL
}

impl Channel {
    fn has_room_for_cursor(&mut self, now: Millis, seat: Seat) -> bool {
        self.cursors.retain(|&(other, at)| other != seat && now.abs_diff(at) < CURSOR_TURN_MS);
        let room = self.cursors.len() < MAX_CURSORS;
        self.cursors.extend(room.then_some((seat, now)));
        room
    }
}

impl Room {
    /// `from` is its author, if they are on this relay.
    pub(super) fn hear(&mut self, now: Millis, from: Option<ConnectionId>, update: Routed) {
        self.speakers.note(now, &update);
        match update.lane {
            Lane::Ink | Lane::InkEnd => self.gather(now, from, &update),
            lane => drop(self.speakers.latest.insert((update.seat, lane), (from, update))),
        }
    }

    fn gather(&mut self, now: Millis, from: Option<ConnectionId>, update: &Routed) {
        let message = update.to_client();
        for region in regions_holding(update.cell) {
            let Some(channel) = self.channels.get_mut(&region) else { continue };
            if update.lane == Lane::Cursor && !channel.has_room_for_cursor(now, update.seat) {
                continue;
            }
            let pending = channel.live.get_or_insert_with(|| {
                self.speakers.gathering.push(region);
                Box::new(PendingLive { since: now, only_from: from, ..PendingLive::default() })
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
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_live(
        &mut self,
        id: ConnectionId,
        lane: Lane,
        cell: Cell,
        update: ByteBuf,
    ) {
        let guest = self.guests.get_mut(&id).expect("only guests speak");
        let update = Routed { seat: guest.member.seat, lane, cell, update };
        let fits = (1..=MAX_LIVE_BYTES).contains(&update.update.len());
        if guest.may_write && fits && guest.allowance.spend(self.now, update.size()) {
            let board = guest.board;
            self.counters.live_updates += 1;
            self.speak(board, Some(id), update);
        }
    }

    fn speak(&mut self, board: BoardId, from: Option<ConnectionId>, update: Routed) {
        self.cluster.share_live(board, &update);
        let room = self.rooms.get_mut(&board).expect("a guest's room is open");
        room.roster.count_message(update.size());
        room.hear(self.now, from, update);
        self.rooms_with_live.insert(board);
    }

    /// Tells those who could see a seat's cursor that it has gone.
    pub(super) fn fall_silent(&mut self, board: BoardId, seat: Seat) {
        if let Some(speaker) = self.rooms[&board].speakers.by_seat.get(&seat) {
            let (cell, update) = (speaker.cell, ByteBuf::new());
            self.speak(board, None, Routed { seat, lane: Lane::InkEnd, cell, update });
        }
    }

    pub(super) fn sweep_live(&mut self) {
        let now = self.now;
        self.rooms_with_live.retain(|board| {
            let Some(room) = self.rooms.get_mut(board) else { return false };
            for (from, update) in std::mem::take(&mut room.speakers.latest).into_values() {
                room.gather(now, from, &update);
            }
            room.speakers.gathering.retain(|&region| {
                let Some(channel) = room.channels.get_mut(&region) else { return false };
                let due = |live: &mut Box<PendingLive>| {
                    !is_far(region) || now.abs_diff(live.since) >= FAR_INTERVAL_MS
                };
                let Some(mut live) = channel.live.take_if(due) else {
                    return channel.live.is_some();
                };
                live.in_order.extend(live.latest.values().flatten());
                let others = channel.viewers().filter(|&id| Some(id) != live.only_from);
                others.for_each(|id| self.outboxes.send_live(id, &live.in_order));
                false
            });
            !room.speakers.gathering.is_empty()
        });
    }
}
