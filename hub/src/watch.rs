//! Joining and leaving regions. A guest who joins gets the region's state and then every later
//! edit, with no gap: both happen in one step, when the connection has room for them.

use super::queries::effort_of;
use super::store::Stored;
use super::{ConnectionId, Hub, Store};
use protocol::board::{BoardId, Object};
use protocol::region::{Bounds, MAX_REGIONS, Region};
use protocol::session::{Query, Refusal, ToClient};
use protocol::wire;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// A view whose regions hold more than this is served as tiles, which keeps it under a megabyte.
const VIEW_BUDGET: u64 = 640 * 1024;
/// In the margin round a view, so that a dense spot just off screen can't break that bound.
const MARGIN_REGION_BUDGET: u64 = 64 * 1024;
/// A region this small costs no more than its tile would.
const SMALL_REGION: u64 = 3 * 1024;
/// Under tiles, for the large objects of the cells above them, whose own tiles would be blurred.
const LARGE_OBJECTS_BUDGET: u64 = 96 * 1024;
/// A region that grows past this while it is being watched turns into a tile.
pub const OVERGROWN: u64 = 2 * VIEW_BUDGET;
/// Where so many watch a region, more are likely to ask for it.
const CROWD: usize = 4;
const REDRAW_INTERVAL_MS: u64 = 700;
const OBJECTS_MESSAGE_BYTES: usize = 24 * 1024;
const MAX_CHORES: usize = 2 * MAX_REGIONS;
/// Of fingerprints and ids in one guest's chores.
const MAX_CHORE_ITEMS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Joining,
    Whole,
    Tiled,
}

pub enum Chore {
    /// Decides which of the regions that are being joined go whole, and which as tiles.
    Plan {
        join: Vec<(Region, u64)>,
    },
    Join {
        region: Region,
        digest: u64,
        whole: bool,
    },
    Compare {
        region: Region,
        fingerprints: Vec<u64>,
    },
    Answer {
        number: u32,
        query: Query,
    },
}

impl Chore {
    pub fn region(&self) -> Option<Region> {
        match self {
            Self::Join { region, .. } | Self::Compare { region, .. } => Some(*region),
            Self::Plan { .. } | Self::Answer { .. } => None,
        }
    }

    fn items(&self) -> usize {
        match self {
            Self::Plan { join } => join.len(),
            Self::Compare { fingerprints, .. } => fingerprints.len(),
            Self::Answer { query: Query::Objects { ids } | Query::Linked { ids }, .. } => ids.len(),
            Self::Answer { query: Query::Search { text }, .. } => text.len(),
            _ => 0,
        }
    }
}

/// Objects as messages, each short enough to leave a slow link responsive.
pub fn objects_messages(objects: Vec<Object>) -> Vec<Vec<u8>> {
    let (mut messages, mut part, mut size) = (Vec::new(), Vec::new(), 0);
    let count = objects.len();
    for (index, object) in objects.into_iter().enumerate() {
        size += object.as_bytes().len();
        part.push(object);
        if size >= OBJECTS_MESSAGE_BYTES || index + 1 == count {
            messages.push(wire::encode(&ToClient::Objects { objects: std::mem::take(&mut part) }));
            size = 0;
        }
    }
    messages
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_watch(
        &mut self,
        id: ConnectionId,
        viewport: Bounds,
        join: Vec<(Region, u64)>,
        leave: Vec<Region>,
    ) -> Result<(), Refusal> {
        let too_many = || Refusal::denied("The page watches too many regions.");
        if join.len().max(leave.len()) > MAX_REGIONS {
            return Err(too_many());
        }
        for region in leave.into_iter().chain(join.iter().map(|(region, _)| *region)) {
            self.leave_region(id, region);
        }
        let guest = self.guests.get_mut(&id).expect("only guests watch");
        let board = guest.board;
        guest.chores.retain(|chore| chore.region().is_none_or(|r| guest.regions.contains_key(&r)));
        guest.regions.extend(join.iter().map(|(region, _)| (*region, Mode::Joining)));
        if guest.regions.len() > MAX_REGIONS {
            return Err(too_many());
        }
        guest.member.viewport = viewport;
        self.rooms.get_mut(&board).expect("a guest's room is open").roster.moved(guest.member.seat);

        self.add_chore(id, Chore::Plan { join })
    }

    fn plan(&mut self, id: ConnectionId, board: BoardId, join: Vec<(Region, u64)>) -> Stored<()> {
        let guest = &self.guests[&id];
        let viewport = guest.member.viewport;
        let in_view = |region: Region| region.cell.reach().intersects(viewport);
        let seen = guest.regions.iter().filter(|(region, _)| in_view(**region));
        let (mut view_bytes, mut tiled) = (0, Vec::new());
        for (region, mode) in seen.map(|(&region, &mode)| (region, mode)).collect::<Vec<_>>() {
            view_bytes += self.size_of(board, region)?.bytes;
            tiled.extend((mode == Mode::Tiled).then_some(region));
        }
        let fits = view_bytes <= VIEW_BUDGET;
        let mut spare = LARGE_OBJECTS_BUDGET;
        let mut joins = Vec::new();
        for (region, digest) in join {
            let budget = match (fits, in_view(region)) {
                (true, true) => VIEW_BUDGET,
                (true, false) => MARGIN_REGION_BUDGET,
                (false, _) if region.deep => SMALL_REGION,
                (false, _) => spare,
            };
            let bytes = self.size_of(board, region)?.bytes;
            let whole = bytes <= budget;
            spare -= if whole && !fits && !region.deep { bytes } else { 0 };
            joins.push((region, Chore::Join { region, digest, whole }));
        }
        let guest = self.guests.get_mut(&id).expect("only guests have chores");
        joins.retain(|(region, _)| guest.regions.contains_key(region));
        joins.into_iter().rev().for_each(|(_, chore)| guest.chores.push_front(chore));
        // The view has moved to where there is room for what was a tile.
        for region in tiled.into_iter().filter(|_| fits) {
            self.outboxes.send(id, &ToClient::Differs { region });
        }
        Ok(())
    }

    pub(super) fn add_chore(&mut self, id: ConnectionId, chore: Chore) -> Result<(), Refusal> {
        let guest = self.guests.get_mut(&id).expect("only guests have chores");
        if chore.region().is_some_and(|region| !guest.regions.contains_key(&region)) {
            return Ok(());
        }
        let queued = || guest.chores.iter().map(Chore::items).sum::<usize>();
        if guest.chores.len() >= MAX_CHORES || chore.items() > 0 && queued() > MAX_CHORE_ITEMS {
            return Err(Refusal::later("The page asked for more than it has read."));
        }
        guest.chores.push_back(chore);
        self.outboxes.announce(id);
        Ok(())
    }

    /// Does a guest's chores until its connection has enough to go on with.
    pub(super) fn do_chores(&mut self, id: ConnectionId) -> Stored<()> {
        while self.guests.get(&id).is_some_and(|guest| !guest.chores.is_empty())
            && self.outboxes.wants_more(id)
            && self.next_chore_is_ready(id)
        {
            let guest = self.guests.get_mut(&id).expect("it was just found");
            if let Some(Chore::Answer { query, .. }) = guest.chores.front()
                && !guest.effort.spend(self.now, effort_of(query))
            {
                self.throttled.insert(id);
                break;
            }
            let board = guest.board;
            match guest.chores.pop_front().expect("there was one") {
                Chore::Plan { join } => self.plan(id, board, join)?,
                Chore::Join { region, whole: false, .. } => self.send_tile(id, board, region)?,
                Chore::Join { region, digest, whole: true } => {
                    let summary = self.ledger.summary(board, region)?;
                    if !self.holds_complete(board, region) {
                        self.send_differences(id, board, region, Vec::new())?;
                    } else if digest == summary.digest {
                        self.finish_join(id, region, digest, Vec::new());
                    } else if digest == 0 {
                        self.send_differences(id, board, region, Vec::new())?;
                    } else {
                        self.outboxes.send(id, &ToClient::Differs { region });
                    }
                }
                Chore::Compare { region, fingerprints } => {
                    self.send_differences(id, board, region, fingerprints)?;
                }
                Chore::Answer { number, query } => self.answer(id, board, number, query)?,
            }
            if let Some(guest) = self.guests.get_mut(&id).filter(|guest| guest.chores.is_empty()) {
                guest.chores.shrink_to_fit();
            }
        }
        Ok(())
    }

    fn send_differences(
        &mut self,
        id: ConnectionId,
        board: BoardId,
        region: Region,
        fingerprints: Vec<u64>,
    ) -> Stored<()> {
        if self.size_of(board, region)?.bytes > OVERGROWN {
            return self.send_tile(id, board, region);
        }
        let summary = self.ledger.summary(board, region)?;
        let from_nothing = fingerprints.is_empty();
        let mut unmatched = BTreeSet::from_iter(fingerprints);
        let viewers = self.rooms[&board].channels.get(&region).map_or(0, |it| it.whole.len());
        let shared = (from_nothing && summary.count > 0 && viewers >= CROWD).then_some((
            board,
            region,
            summary.digest,
        ));
        let messages = match shared.and_then(|subject| self.snapshots.take(subject)) {
            Some(messages) => messages,
            None if summary.count == 0 => Vec::new(),
            None => {
                let mut objects = Vec::new();
                self.ledger.scan(board, region, &mut |object| {
                    if from_nothing || !unmatched.remove(&object.fingerprint()) {
                        objects.push(object);
                    }
                    ControlFlow::Continue(())
                })?;
                objects_messages(objects)
            }
        };
        messages.iter().for_each(|message| self.outboxes.send_bytes(id, message));
        if let Some(subject) = shared {
            self.snapshots.keep(subject, messages, self.now);
        }
        self.finish_join(id, region, summary.digest, unmatched.into_iter().collect());
        Ok(())
    }

    fn finish_join(&mut self, id: ConnectionId, region: Region, digest: u64, drop: Vec<u64>) {
        let message = match self.holds_complete(self.guests[&id].board, region) {
            true => ToClient::Joined { region, digest, drop },
            false => ToClient::Partial { region },
        };
        self.outboxes.send(id, &message);
        self.subscribe(id, region, Mode::Whole);
    }

    fn send_tile(&mut self, id: ConnectionId, board: BoardId, region: Region) -> Stored<()> {
        let version = self.size_of(board, region)?.digest;
        self.outboxes.send(id, &ToClient::Overview { region, version });
        self.subscribe(id, region, Mode::Tiled);
        Ok(())
    }

    fn subscribe(&mut self, id: ConnectionId, region: Region, mode: Mode) {
        let guest = self.guests.get_mut(&id).expect("only guests watch");
        let was = guest.regions.insert(region, mode);
        let room = self.rooms.get_mut(&guest.board).expect("a guest's room is open");
        let channel = room.channels.entry(region).or_insert_with(|| {
            self.cluster.set_watching(guest.board, region, true);
            Default::default()
        });
        let (into, from) = match mode {
            Mode::Tiled => (&mut channel.tiled, &mut channel.whole),
            _ => (&mut channel.whole, &mut channel.tiled),
        };
        into.insert(id);
        from.remove(&id);
        if was == Some(Mode::Joining) {
            for update in room.speakers.ink_in(region) {
                self.outboxes.send_live(id, &update.to_client());
            }
        }
    }

    pub(super) fn leave_region(&mut self, id: ConnectionId, region: Region) {
        let Some(guest) = self.guests.get_mut(&id) else { return };
        guest.regions.remove(&region);
        let room = self.rooms.get_mut(&guest.board).expect("a guest's room is open");
        let Some(channel) = room.channels.get_mut(&region) else { return };
        channel.whole.remove(&id);
        channel.tiled.remove(&id);
        if channel.whole.is_empty() && channel.tiled.is_empty() {
            room.channels.remove(&region);
            self.cluster.set_watching(guest.board, region, false);
        }
    }

    pub(super) fn tile_if_overgrown(&mut self, board: BoardId, region: Region) {
        if self.size_of(board, region).is_ok_and(|summary| summary.bytes > OVERGROWN) {
            let viewers = Vec::from_iter(self.rooms[&board].channels[&region].whole.clone());
            for id in viewers {
                // Should the summary be unreadable now, the viewer just stays as it was.
                let _ = self.send_tile(id, board, region);
            }
        }
    }

    pub(super) fn announce_redrawn_tiles(&mut self) {
        let mut redrawn = Vec::new();
        for (&board, room) in self.rooms.iter_mut().filter(|(_, room)| !room.redrawn.is_empty()) {
            if self.now.abs_diff(room.redrawn_at) >= REDRAW_INTERVAL_MS {
                room.redrawn_at = self.now;
                redrawn.extend(std::mem::take(&mut room.redrawn).into_iter().map(|r| (board, r)));
            }
        }
        for (board, region) in redrawn {
            let Ok(summary) = self.size_of(board, region) else { continue };
            let Some(channel) = self.rooms[&board].channels.get(&region) else { continue };
            let notice = wire::encode(&ToClient::Overview { region, version: summary.digest });
            channel.tiled.iter().for_each(|&id| self.outboxes.send_bytes(id, &notice));
        }
    }
}
