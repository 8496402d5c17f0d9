//! This member's copies of regions: loaded in the application, or put away as bytes.

use super::message::Listed;
use super::{Application, Region};
use crate::ring::MemberId;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Copies with equal versions have had the same history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub actions: u64,
    pub digest: u64,
}

/// A region's state, with what is needed to tell which of two copies is newer. A keeper stores it
/// with serde, and gives it to [`restore`](super::Custody::restore) after a restart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    version: Version,
    state: Bytes,
}

/// One step of a region's history: an action or, with none, a member's departure.
pub struct Step {
    pub member: MemberId,
    pub action: Option<Bytes>,
}

pub struct Store<A> {
    pub application: A,
    pub applied: u64,
    loaded: BTreeMap<Region, Version>,
    put_away: BTreeMap<Region, Snapshot>,
}

impl<A: Application> Store<A> {
    pub fn new(application: A) -> Self {
        Self { application, applied: 0, loaded: BTreeMap::new(), put_away: BTreeMap::new() }
    }

    pub fn is_loaded(&self, region: Region) -> bool {
        self.loaded.contains_key(&region)
    }

    pub fn list(&self) -> impl Iterator<Item = Listed> {
        let loaded = self.loaded.iter().map(|(&region, &version)| (region, version, true));
        let put_away = self.put_away.iter().map(|(&region, it)| (region, it.version, false));
        loaded.chain(put_away).map(|(region, version, loaded)| Listed { region, version, loaded })
    }

    pub fn step(&mut self, region: Region, step: &Step) {
        let Some(version) = self.loaded.get_mut(&region) else { return };
        let seed = version.digest.rotate_left(1) ^ step.member.0 ^ u64::from(step.action.is_some());
        version.digest = xxh3_64_with_seed(step.action.as_deref().unwrap_or_default(), seed);
        match &step.action {
            Some(action) => {
                (version.actions, self.applied) =
                    (version.actions.saturating_add(1), self.applied + 1);
                self.application.apply(region, step.member, action);
            }
            // Departures aren't counted, or a member that was cut off from many would seem ahead.
            None => self.application.depart(region, step.member),
        }
    }

    pub fn snapshot(&self, region: Region) -> Option<Snapshot> {
        match self.loaded.get(&region) {
            Some(&version) => {
                Some(Snapshot { version, state: self.application.save_region(region).into() })
            }
            None => self.put_away.get(&region).cloned(),
        }
    }

    /// With no snapshot, the region begins afresh.
    pub fn load(&mut self, region: Region, snapshot: Option<Snapshot>) {
        self.put_away.remove(&region);
        self.application.load_region(region, snapshot.as_ref().map(|it| &it.state[..]));
        self.loaded.insert(region, snapshot.map(|it| it.version).unwrap_or_default());
    }

    pub fn take_out(&mut self, region: Region) {
        if let Some(snapshot) = self.put_away.remove(&region) {
            self.load(region, Some(snapshot));
        }
    }

    pub fn put_away(&mut self, region: Region) {
        if let Some(snapshot) = self.snapshot(region) {
            self.keep(region, snapshot);
        }
    }

    pub fn keep(&mut self, region: Region, snapshot: Snapshot) {
        self.discard(region);
        self.put_away.insert(region, snapshot);
    }

    pub fn discard(&mut self, region: Region) {
        self.put_away.remove(&region);
        if self.loaded.remove(&region).is_some() {
            self.application.unload_region(region);
        }
    }
}
