//! Who is shut out of a board: the links that are revoked, and the people who were removed.
//!
//! These go with any content that one relay sends to another. So no relay can have what was written
//! after someone was shut out, and still let them see it.

use super::grants::{Records, Revoked};
use super::settings::Removed;
use protocol::board::{BoardId, Object, ObjectId, Register, Tag};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Of one board. So many are 18 kB.
const MAX_REVOCATIONS: usize = 1000;
/// With the longest names, so many are 22 kB.
const MAX_REMOVALS: usize = 100;

/// The ids of revoked grants.
pub type Revocations = BTreeMap<BoardId, Vec<ObjectId>>;
/// Patches that remove a person or let them back in. They keep their stamps, so the later one wins.
pub type Removals = BTreeMap<BoardId, Vec<Object>>;

/// Whether a patch revokes a link, or removes or readmits a person.
pub fn changes_exclusions(patch: &Object) -> bool {
    patch.write(Revoked::TAG).is_some() || patch.write(Removed::TAG).is_some()
}

/// One board's. The lists have only the latest, which are those that another relay may have missed.
pub struct BoardExclusions {
    grants: Vec<ObjectId>,
    removals: Vec<Object>,
    /// Of them all, or zero if there are none. Relays that have the same ones have the same digest.
    pub digest: u64,
}

impl BoardExclusions {
    pub fn of(records: &Records) -> Self {
        // Each relay that adopts a revocation stamps it anew, so only its id counts.
        let grants = latest_first(records, Revoked::TAG).map(|it| Object::from_writes(it.id(), []));
        let removals = latest_first(records, Removed::TAG)
            .map(|it| Object::from_writes(it.id(), it.write(Removed::TAG)));
        let (grants, removals) = (Vec::from_iter(grants), Vec::from_iter(removals));
        Self {
            digest: grants
                .iter()
                .chain(&removals)
                .map(Object::fingerprint)
                .fold(0, u64::wrapping_add),
            grants: grants.iter().take(MAX_REVOCATIONS).map(Object::id).collect(),
            removals: removals.into_iter().take(MAX_REMOVALS).collect(),
        }
    }
}

/// The records that have a write to a register.
fn latest_first(records: &Records, tag: Tag) -> impl Iterator<Item = &Object> {
    let mut found = Vec::from_iter(records.0.values().filter(|it| it.write(tag).is_some()));
    found.sort_by_cached_key(|it| Reverse((it.stamp(tag), it.id())));
    found.into_iter()
}

/// Those of some boards, as the two fields of a message. An older relay sends neither.
#[derive(Default)]
pub struct Exclusions {
    pub revoked: Option<Revocations>,
    pub removed: Option<Removals>,
}

impl Exclusions {
    pub fn is_empty(&self) -> bool {
        self.revoked.is_none() && self.removed.is_none()
    }

    pub fn add(
        &mut self,
        board: BoardId,
        BoardExclusions { grants, removals, .. }: &BoardExclusions,
    ) {
        if !grants.is_empty() {
            self.revoked.get_or_insert_default().insert(board, grants.clone());
        }
        if !removals.is_empty() {
            self.removed.get_or_insert_default().insert(board, removals.clone());
        }
    }
}
