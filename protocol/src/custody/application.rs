//! What an application supplies, and what it is told.

use super::Region;
use crate::group::GroupName;
use crate::ring::{MAX_MESSAGE, MemberId};
use bytes::Bytes;
use std::time::Duration;

/// The state that is replicated.
///
/// A region's state must follow from what was loaded and the calls since, and from nothing else:
/// not the clock, not another region, and not chance unless its seed is in the state. To move a
/// thing between regions, send an action to each.
pub trait Application {
    /// Applies the next action of a loaded region.
    fn apply(&mut self, region: Region, sender: MemberId, action: &[u8]);

    /// The state of a loaded region, as bytes. Over UDP the limit is just under 32 MiB.
    fn save_region(&self, region: Region) -> Vec<u8>;

    /// Replaces a region's state with a saved one or, given `None`, with how it begins.
    fn load_region(&mut self, region: Region, saved: Option<&[u8]>);

    /// This member no longer needs the region.
    fn unload_region(&mut self, _region: Region) {}

    /// A member has stopped watching a loaded region, or has crashed. This takes its place among
    /// the actions, the same for everyone, and so may change the state.
    fn depart(&mut self, _region: Region, _member: MemberId) {}
}

/// How a member takes part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Tells this world from others on the same ring. Only its first 200 bytes count.
    pub world: String,
    /// The side of a region, in the application's units. All members must use the same.
    pub cell_size: u32,
    /// How far beyond the area in view regions are joined. They are left at twice this.
    pub margin: u32,
    /// Whether this member holds every region.
    pub keeper: bool,
    /// Whether the world has keepers. While none is on the ring, a region that nobody holds is then
    /// [`Holding::Unknown`] rather than new, and the rest are [`Holding::Stale`].
    pub needs_keeper: bool,
    /// How long to wait for a region's state, or for a receipt, before trying again.
    pub patience: Duration,
}

impl Settings {
    /// A world without keepers, in regions of 64 units.
    pub fn new(world: impl Into<String>) -> Self {
        Self {
            world: world.into(),
            cell_size: 64,
            margin: 8,
            keeper: false,
            needs_keeper: false,
            patience: Duration::from_secs(2),
        }
    }
}

/// What a member knows of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    /// It is loaded, and equals every other complete copy at the same place in the order.
    Complete,
    /// It is loaded, but a newer copy may exist, and would replace it.
    Stale,
    /// It is not loaded. That does not mean that it is empty.
    Unknown,
}

/// Something for the driver to do. Joins, leaves and sends must be done in order, and none
/// skipped. A transfer may fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Join this group.
    Join(GroupName),
    /// Leave this group.
    Leave(GroupName),
    /// Send this to the group, in agreed order.
    Send(GroupName, Bytes),
    /// Get this to that member's [`handle_transfer`](super::Custody::handle_transfer).
    Transfer(MemberId, Bytes),
}

/// Why an action was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ActError {
    /// The region isn't watched, or its state is on its way.
    #[error("the region is not held here")]
    NotHeld,
    /// Too many requests wait for the driver.
    #[error("the send queue is full")]
    Full,
    /// The action has this many bytes, which is over [`MAX_MESSAGE`].
    #[error("an action of {0} bytes is over the limit of {MAX_MESSAGE}")]
    TooLong(usize),
}

/// Counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Actions applied.
    pub applied: u64,
    /// Regions loaded from another member.
    pub fetched: u64,
    /// Those that replaced a copy from the losing side of a merge.
    pub replaced: u64,
    /// Times that a region was asked for again.
    pub retries: u64,
    /// Regions sent to a member that asked.
    pub served: u64,
    /// Empty regions taken over from another member.
    pub adopted: u64,
}
