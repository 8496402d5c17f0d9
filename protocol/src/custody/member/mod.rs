//! One member's part: what the application and the driver call.

mod duties;
mod events;

use super::ledger::Ledger;
use super::message::{self, Notice, Parcel};
use super::store::{Step, Store};
use super::{
    ActError, Application, Holding, MAX_WATCHED, Region, Request, Settings, Snapshot, Statistics,
};
use crate::group::GroupName;
use crate::ring::{MAX_MESSAGE, MemberId, Position};
use bytes::Bytes;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

/// Actions are refused while this many requests wait for the driver.
const MAX_REQUESTS: usize = 1024;

/// One member of a world.
pub struct Custody<A> {
    me: MemberId,
    settings: Settings,
    /// The group that all members are in. A region's group has its number appended.
    world: GroupName,
    ledger: Ledger,
    store: Store<A>,
    wanted: BTreeSet<Region>,
    /// Regions for which this member's own join or leave is on its way. There is one at a time,
    /// and nothing else is sent about the region meanwhile.
    changing: BTreeSet<Region>,
    /// Loaded regions whose actions are being applied.
    following: BTreeSet<Region>,
    fetches: BTreeMap<Region, Fetch>,
    /// Regions offered to this member, until its receipt has been ordered.
    orphans: BTreeMap<(Region, Position), Snapshot>,
    /// Whether the census under way may bring a newer copy.
    in_doubt: bool,
    retiring: bool,
    requests: VecDeque<Request>,
    statistics: Statistics,
    serial: u64,
    now: Duration,
    next_round: Duration,
}

/// A region's state, on its way here.
struct Fetch {
    serial: u64,
    attempt: u32,
    asked_at: Duration,
    /// What has happened since the request was ordered, once it has been.
    steps: Option<Vec<Step>>,
    step_bytes: usize,
    answer: Option<Snapshot>,
}

impl<A: Application> Custody<A> {
    /// Joins a world, watching nothing.
    pub fn new(me: MemberId, settings: Settings, application: A) -> Self {
        let name = &settings.world.as_bytes()[..settings.world.len().min(200)];
        let world = GroupName::new([b"custody1", &[name.len() as u8][..], name].concat());
        Self {
            me,
            settings,
            requests: [Request::Join(world.clone())].into(),
            world,
            ledger: Ledger::default(),
            store: Store::new(application),
            wanted: BTreeSet::new(),
            changing: BTreeSet::new(),
            following: BTreeSet::new(),
            fetches: BTreeMap::new(),
            orphans: BTreeMap::new(),
            in_doubt: false,
            retiring: false,
            statistics: Statistics::default(),
            serial: 0,
            now: Duration::ZERO,
            next_round: Duration::ZERO,
        }
    }

    /// The state of the loaded regions. It changes only through actions.
    pub fn application(&self) -> &A {
        &self.store.application
    }

    /// Counts since the start.
    pub fn statistics(&self) -> Statistics {
        Statistics { applied: self.store.applied, ..self.statistics }
    }

    /// Everyone in the world, longest-standing first.
    pub fn members(&self) -> &[MemberId] {
        &self.ledger.members
    }

    /// Who has a region's current state, its leader first. For a moment after the world's members
    /// change, nobody is listed.
    pub fn holders(&self, region: Region) -> Vec<MemberId> {
        self.ledger.sources(region)
    }

    /// The longest-standing member that holds a region; a keeper only if no other does.
    pub fn leader(&self, region: Region) -> Option<MemberId> {
        self.holders(region).first().copied()
    }

    /// What this member knows of a region.
    pub fn holding(&self, region: Region) -> Holding {
        let lacks_keeper = self.settings.needs_keeper && self.ledger.keepers.is_empty();
        if !self.store.is_loaded(region) {
            Holding::Unknown
        } else if self.following.contains(&region) && !self.in_doubt && !lacks_keeper {
            Holding::Complete
        } else {
            Holding::Stale
        }
    }

    /// Watches these regions and no others: the first [`MAX_WATCHED`] of them.
    pub fn watch(&mut self, regions: impl IntoIterator<Item = Region>) {
        let wanted = regions.into_iter().take(MAX_WATCHED).collect();
        let before = std::mem::replace(&mut self.wanted, wanted);
        let changed: Vec<_> = before.symmetric_difference(&self.wanted).copied().collect();
        changed.into_iter().for_each(|region| self.attend(region));
    }

    /// Watches the regions within the margin of the area between two corners, edges included.
    pub fn look_at(&mut self, [left, top]: [i64; 2], [right, bottom]: [i64; 2]) {
        let span = |margin: i64| {
            let corner = |x: i64, y: i64, by| {
                Region::containing(
                    [x.saturating_add(by), y.saturating_add(by)],
                    self.settings.cell_size,
                )
            };
            let first = corner(left.min(right), top.min(bottom), -margin);
            let last = corner(left.max(right), top.max(bottom), margin);
            (first.column..=last.column, first.row..=last.row)
        };
        let margin = i64::from(self.settings.margin);
        let ((columns, rows), outer) = (span(margin), span(2 * margin));
        let near = rows.flat_map(|row| columns.clone().map(move |column| Region { column, row }));
        let mut regions: BTreeSet<_> = near.take(MAX_WATCHED).collect();
        regions.extend(
            self.wanted
                .iter()
                .filter(|it| outer.0.contains(&it.column) && outer.1.contains(&it.row)),
        );
        self.watch(regions);
    }

    /// Sends an action to a region that is watched and loaded. It is applied, here as everywhere,
    /// when its turn comes.
    pub fn act(&mut self, region: Region, action: &[u8]) -> Result<(), ActError> {
        if action.len() > MAX_MESSAGE {
            Err(ActError::TooLong(action.len()))
        } else if !self.following.contains(&region) || self.changing.contains(&region) {
            Err(ActError::NotHeld)
        } else if self.requests.len() >= MAX_REQUESTS {
            Err(ActError::Full)
        } else {
            self.requests
                .push_back(Request::Send(self.group(region), Bytes::copy_from_slice(action)));
            Ok(())
        }
    }

    /// Every region that this member has, loaded or not, for storing.
    pub fn snapshots(&self) -> impl Iterator<Item = (Region, Snapshot)> {
        self.store.list().filter_map(|copy| Some((copy.region, self.store.snapshot(copy.region)?)))
    }

    /// Brings back a stored region. It is used unless another member has a newer copy. Call this
    /// before the first event; later it does nothing.
    pub fn restore(&mut self, region: Region, snapshot: Snapshot) {
        if self.ledger.census_began.is_none() {
            self.store.keep(region, snapshot);
        }
    }

    /// Stops watching for good, and hands over every region that no other member has.
    pub fn retire(&mut self) {
        self.retiring = true;
        self.attend_to_all();
        self.next_round = self.now;
    }

    /// Whether this member has retired, and could stop without anything being lost. That never
    /// comes about while it is alone with a region.
    pub fn has_retired(&self) -> bool {
        self.retiring
            && self.changing.is_empty()
            && self.orphans.is_empty()
            && self.store.list().next().is_none()
    }

    /// The next thing for the driver to do.
    pub fn poll_request(&mut self) -> Option<Request> {
        self.requests.pop_front()
    }

    fn group(&self, region: Region) -> GroupName {
        GroupName::new([self.world.as_bytes(), &region.to_bytes()].concat())
    }

    fn region(&self, group: &GroupName) -> Option<Region> {
        let number = group.as_bytes().strip_prefix(self.world.as_bytes())?;
        Some(Region::from_bytes(number.try_into().ok()?))
    }

    fn notify(&mut self, notice: &Notice) {
        self.requests.push_back(Request::Send(self.world.clone(), message::encode(&[], notice)));
    }

    fn post(&mut self, to: MemberId, parcel: &Parcel) {
        self.requests
            .push_back(Request::Transfer(to, message::encode(self.world.as_bytes(), parcel)));
    }
}
