//! A board that someone has open on this relay, and each of those someones.

use super::ConnectionId;
use super::claims::Claims;
use super::connection::ConnectionSet;
use super::live::{Allowance, Speakers};
use super::records::Records;
use super::roster::Roster;
use super::watch::{Chore, Mode};
use protocol::board::{BoardId, Key, Millis, ObjectId};
use protocol::region::{Cell, Region};
use protocol::session::{Lane, Member, Seat};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub struct Guest {
    pub board: BoardId,
    pub key: Key,
    /// The grant behind `key`.
    pub link: ObjectId,
    pub member: Member,
    pub may_write: bool,
    pub regions: FxHashMap<Region, Mode>,
    /// Regions and answers to send, as fast as the connection takes them.
    pub chores: VecDeque<Chore>,
    pub unsaved_bytes: usize,
    pub allowance: Allowance,
    /// What its questions have cost lately.
    pub effort: Allowance,
}

#[derive(Default)]
pub struct Room {
    pub records: Records,
    /// In order of arrival.
    pub guests: BTreeSet<ConnectionId>,
    pub channels: Channels,
    /// Regions whose tiles have changed since their viewers were last told.
    pub redrawn: BTreeSet<Region>,
    pub redrawn_at: Millis,
    pub speakers: Speakers,
    pub claims: Claims,
    pub roster: Roster,
}

/// Everyone here who watches one region.
#[derive(Default)]
pub struct Channel {
    /// Those who hold it complete.
    pub whole: ConnectionSet,
    /// Those who see it as a tile.
    pub tiled: ConnectionSet,
    pub live: Option<Box<PendingLive>>,
    /// Whose cursors are being passed on, and when each last moved.
    pub cursors: Vec<(Seat, Millis)>,
}

/// Live updates, encoded once for all of a region's viewers.
#[derive(Default)]
pub struct PendingLive {
    pub since: Millis,
    /// Set while they are all from one connection, which has no use for them.
    pub only_from: Option<ConnectionId>,
    pub in_order: Vec<u8>,
    pub latest: BTreeMap<(Seat, Lane), Vec<u8>>,
}

impl Channel {
    pub fn viewers(&self) -> impl Iterator<Item = ConnectionId> {
        self.whole.iter().chain(&self.tiled).copied()
    }
}

pub type Channels = FxHashMap<Region, Channel>;

/// Every region that a cell is part of.
pub fn regions_holding(cell: Cell) -> impl Iterator<Item = Region> {
    let lineage = std::iter::successors(Some(cell), |cell| cell.parent());
    [Region { cell, deep: false }]
        .into_iter()
        .chain(lineage.map(|cell| Region { cell, deep: true }))
}

/// Everyone who watches a cell.
pub fn viewers_of(channels: &Channels, cell: Cell) -> impl Iterator<Item = ConnectionId> {
    regions_holding(cell).filter_map(|region| channels.get(&region)).flat_map(Channel::viewers)
}
