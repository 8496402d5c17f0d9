use serde::{Deserialize, Serialize};
use std::fmt;

/// Names one run of one member. Draw a new one at random for every start: a member that came back
/// under its old id would be taken to remember what it had received.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberId(pub u64);

impl fmt::Display for MemberId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for MemberId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:x}", self.0)
    }
}

/// Names one view, among all views of all partitions. The views that a member sees only rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ViewId {
    pub(super) sequence: u64,
    pub(super) representative: MemberId,
}

impl fmt::Display for ViewId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.sequence, self.representative)
    }
}

/// A place in the ring's order. A message has the same position on every member, and the positions
/// that a member sees only rise. They are not consecutive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub(super) view: ViewId,
    pub(super) index: u64,
}

impl Position {
    /// The position before every message of a view.
    pub fn start_of(view: ViewId) -> Self {
        Self { view, index: 0 }
    }

    /// The view that this position is in.
    pub fn view(self) -> ViewId {
        self.view
    }
}

/// Some members of one ring, by their places in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Places(pub u32);

impl Places {
    pub fn contains(self, place: usize) -> bool {
        self.0 >> place & 1 == 1
    }

    pub fn set(&mut self, place: usize, present: bool) {
        self.0 = self.0 & !(1 << place) | u32::from(present) << place;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}
