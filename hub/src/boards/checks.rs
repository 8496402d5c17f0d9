//! What a relay requires of a browser's edit, whoever made it.

use super::ledger::Ledger;
use crate::limits::Limits;
use crate::records::check_locks;
use crate::store::Store;
use protocol::board::{BoardId, MAX_EDIT_BYTES, Millis, Object, Purged, Register, SessionId};
use protocol::region::Region;
use protocol::session::{Cause, Refusal, Role};

/// How far a stamp may be beyond both the relay's clock and the stamps that it overwrites.
const MAX_CLOCK_LEAD_MS: u64 = 60_000;
/// Registers are written one by one, so an object can outgrow an edit.
const MAX_OBJECT_BYTES: usize = 4 * MAX_EDIT_BYTES;
const LAST_BROWSER_TAG: u8 = 127;

pub fn check_edit(
    ledger: &mut Ledger<impl Store>,
    limits: &Limits,
    now: Millis,
    board: BoardId,
    session: SessionId,
    patches: &[Object],
) -> Result<(), Refusal> {
    let size = patches.iter().map(|patch| patch.as_bytes().len()).sum();
    if size > MAX_EDIT_BYTES {
        return Err(Refusal::denied(Cause::EditTooLarge { size, limit: MAX_EDIT_BYTES }));
    }
    let mut adds = false;
    for patch in patches {
        let reserved = |tag| tag == Purged::TAG || tag > LAST_BROWSER_TAG;
        if patch.id().is_record() || patch.writes().any(|write| reserved(write.tag)) {
            return Err(Refusal::denied(Cause::ReservedRegister));
        }
        if patch.writes().any(|write| write.stamp.session != session) {
            return Err(Refusal::Stamp);
        }
        adds |= patch.cell().is_some();
        let latest = |object: &Object| object.writes().map(|write| write.stamp.time).max();
        let too_late = |base: u64| latest(patch) > Some(base.saturating_add(MAX_CLOCK_LEAD_MS));
        // Nearly every edit is small and punctual, and needs no look at the disk.
        if (too_late(now) || patch.as_bytes().len() > 1024)
            && let held = ledger.object(board, patch.id())?
        {
            if too_late(held.as_ref().and_then(latest).unwrap_or(0).max(now)) {
                return Err(Refusal::Stamp);
            }
            if held.is_some_and(|o| o.merge(patch).object.as_bytes().len() > MAX_OBJECT_BYTES) {
                return Err(Refusal::denied(Cause::ObjectTooLarge));
            }
        }
    }
    if adds {
        check_board_size(limits, ledger.summary(board, Region::EVERYTHING)?.bytes)?;
    }
    Ok(())
}

/// Only an owner may change what an owner has locked. The board is open, so this reads no disk.
pub fn check_owners_locks(
    ledger: &Ledger<impl Store>,
    board: BoardId,
    role: Role,
    patches: &[Object],
) -> Result<(), Refusal> {
    if role == Role::Owner { Ok(()) } else { check_locks(&*ledger.records(board)?, patches) }
}

pub fn check_board_size(limits: &Limits, bytes: u64) -> Result<(), Refusal> {
    let limit = limits.board_bytes;
    if bytes < limit { Ok(()) } else { Err(Refusal::denied(Cause::BoardTooLarge { limit })) }
}
