//! Reads the entries that another relay lacks, a part at a time.

use super::ledger::Ledger;
use crate::cluster::Want;
use crate::context::Context;
use crate::holdings::{self, Holdings};
use crate::messages::PeerMessage;
use crate::records::Exclusions;
use crate::store::{Entry, Store, Stored};
use protocol::ring::MemberId;
use std::ops::ControlFlow;

/// A supply is read on the thread that serves everyone, so it is kept short.
const SUPPLY_BYTES: usize = 512 * 1024;

/// Answers those who asked, once all that we had when they asked can be read from the disk. A relay
/// that has no disk, or can't write to it, answers `from_memory` at once.
pub fn answer_wants(cx: &mut Context, ledger: &Ledger<impl Store>, from_memory: bool) {
    let readable = if from_memory { u64::MAX } else { ledger.durable_batch() };
    let peers = cx.cluster.peers.0.iter_mut();
    let due = peers.filter_map(|(&to, peer)| Some((to, peer.supplier.take_due(readable)?)));
    for (to, want) in Vec::from_iter(due) {
        // If our disk can't be read, the asker times out and turns to another relay.
        _ = answer(cx, ledger, to, want, from_memory);
    }
}

fn answer(
    cx: &mut Context,
    ledger: &Ledger<impl Store>,
    to: MemberId,
    Want { have, round, .. }: Want,
    from_memory: bool,
) -> Stored<()> {
    let (entries, covered, more) = entries_missing_from(ledger, &have, from_memory)?;
    let Exclusions { revoked, removed } = ledger.exclusions(entries.iter().map(|it| it.board))?;
    let first = entries.first().map(|entry| (entry.origin, entry.number));
    cx.cluster.peers.get_mut(to).supplier.begin(first);
    cx.cluster
        .queue
        .supply(to, &PeerMessage::Supply { entries, covered, more, round, revoked, removed });
    Ok(())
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
    for (origin, numbers) in holdings::lacking(&ledger.durable, have) {
        for mut gap in numbers.ranges() {
            if size >= SUPPLY_BYTES {
                return Ok((entries, covered, true));
            }
            ledger.store.entries(origin, gap.clone(), &mut |entry| {
                size += entry.size();
                let next = entry.number + 1;
                entries.push(entry);
                if size < SUPPLY_BYTES {
                    return ControlFlow::Continue(());
                }
                gap.end = next;
                ControlFlow::Break(())
            })?;
            covered.entry(origin).or_default().insert(gap);
        }
    }
    Ok((entries, covered, size >= SUPPLY_BYTES))
}
