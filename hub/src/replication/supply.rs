//! Reads the entries that another relay lacks, a part at a time.

use super::supplier::Want;
use crate::boards::Ledger;
use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::messages::PeerMessage;
use crate::records::Exclusions;
use crate::store::{Entry, Store, Stored};
use std::ops::ControlFlow;

/// A supply is read on the thread that serves everyone, so it is kept short.
const SUPPLY_BYTES: usize = 512 * 1024;

/// Gives the answer's first entry, and the answer.
pub fn answer(
    ledger: &Ledger<impl Store>,
    Want { have, round, .. }: Want,
    from_memory: bool,
) -> Stored<(Option<(Origin, EntryNumber)>, PeerMessage)> {
    let (entries, covered, more) = entries_missing_from(ledger, &have, from_memory)?;
    let Exclusions { revoked, removed } = ledger.exclusions(entries.iter().map(|it| it.board))?;
    let first = entries.first().map(|entry| (entry.origin, entry.number));
    Ok((first, PeerMessage::Supply { entries, covered, more, round, revoked, removed }))
}

/// Gives entries, the numbers that they and the erased ones cover, and whether there are more.
fn entries_missing_from(
    ledger: &Ledger<impl Store>,
    have: &Holdings,
    from_memory: bool,
) -> Stored<(Vec<Entry>, Holdings, bool)> {
    let (mut entries, mut covered, mut size) = (Vec::new(), Holdings::new(), 0);
    let unwritten = ledger.unwritten_entries().filter(|_| from_memory);
    for entry in unwritten.filter(|entry| !holdings::has(have, entry.origin, entry.number)) {
        if size >= SUPPLY_BYTES {
            return Ok((entries, covered, true));
        }
        size += entry.size();
        entries.push(entry.clone());
    }
    for (origin, mut gap) in holdings::ranges(&holdings::lacking(&ledger.durable, have)) {
        if size >= SUPPLY_BYTES {
            return Ok((entries, covered, true));
        }
        ledger.store.entries(origin, gap.clone(), &mut |entry| {
            size += entry.size();
            let next = entry.number.range().end;
            entries.push(entry);
            if size < SUPPLY_BYTES {
                return ControlFlow::Continue(());
            }
            gap.end = next;
            ControlFlow::Break(())
        })?;
        covered.entry(origin).or_default().insert(gap);
    }
    Ok((entries, covered, size >= SUPPLY_BYTES))
}
