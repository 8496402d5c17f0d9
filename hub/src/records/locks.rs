//! Which objects an owner has locked.
//!
//! An object says so itself, but an edge may not hold it, and a keeper would have to read it. So each
//! write of that register is repeated in a record, under the same stamp. The two then merge alike, and
//! every relay has the records of an open board in memory.

use super::grants::{Records, record_id};
use protocol::board::{Object, ObjectId, OwnerLocked, Register, Write, flag_register};
use protocol::session::{Cause, Refusal};

flag_register! { Guarded = 160 }

fn record_of(object: ObjectId) -> ObjectId {
    record_id("quadboard owner lock", &[&object.0])
}

/// The patches to records that must be logged with these patches to objects.
pub fn lock_records(patches: &[Object]) -> Vec<Object> {
    let repeated = |patch: &Object| {
        let write = Write { tag: Guarded::TAG, ..patch.write(OwnerLocked::TAG)? };
        Some(Object::from_writes(record_of(patch.id()), [write]))
    };
    patches.iter().filter_map(repeated).collect()
}

/// For the edit of someone who isn't an owner.
pub fn check_locks(records: &Records, patches: &[Object]) -> Result<(), Refusal> {
    for patch in patches {
        if records.0.get(&record_of(patch.id())).is_some_and(|it| it.get::<Guarded>().is_some()) {
            return Err(Refusal::denied(Cause::LockedByOwner));
        }
        if patch.write(OwnerLocked::TAG).is_some() {
            return Err(Refusal::denied(Cause::NeedsOwner));
        }
    }
    Ok(())
}
