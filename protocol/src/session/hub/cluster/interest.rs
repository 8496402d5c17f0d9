//! Which relays have a viewer in which regions, so that live updates go to those relays alone.

use super::{Cluster, MemberId, PeerMessage};
use crate::board::BoardId;
use crate::region::Region;
use crate::session::hub::live::Routed;
use crate::session::hub::room::regions_holding;
use crate::session::hub::{Hub, Store};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Updates are packed up to what fits one datagram, since losing any part loses the whole.
const LIVE_MESSAGE_BYTES: usize = 1000;
const CHANGES_PER_MESSAGE: usize = 2000;

#[derive(Default)]
pub struct Interest {
    /// What our own viewers have joined and left since the others were last told.
    changes: BTreeMap<(BoardId, Region), bool>,
    wanted_by: BTreeMap<BoardId, FxHashMap<Region, Vec<MemberId>>>,
    unsent: BTreeMap<(Vec<MemberId>, BoardId), Vec<Routed>>,
}

impl Interest {
    /// Every relay says all that it watches at the start of a view.
    pub fn forget_others(&mut self) {
        self.wanted_by.clear();
    }
}

impl Cluster {
    pub fn set_watching(&mut self, board: BoardId, region: Region, watching: bool) {
        if !self.peers.is_empty() {
            self.interest.changes.insert((board, region), watching);
        }
    }

    pub fn share_live(&mut self, board: BoardId, update: &Routed) {
        let Some(wanted_by) = self.interest.wanted_by.get(&board) else { return };
        let wanting = regions_holding(update.cell).filter_map(|region| wanted_by.get(&region));
        let mut members: Vec<MemberId> = wanting.flatten().copied().collect();
        members.sort_unstable();
        members.dedup();
        if !members.is_empty() {
            self.interest.unsent.entry((members, board)).or_default().push(update.clone());
        }
    }

    pub(super) fn flush_interest(&mut self) {
        let changes = std::mem::take(&mut self.interest.changes).into_iter();
        let changes: Vec<_> = changes.map(|((board, region), on)| (board, region, on)).collect();
        for changes in changes.chunks(CHANGES_PER_MESSAGE) {
            self.send_ordered(&PeerMessage::Watching { changes: changes.to_vec() }, false);
        }

        for ((members, board), all) in std::mem::take(&mut self.interest.unsent) {
            let (mut updates, mut size) = (Vec::new(), 0);
            let mut all = all.into_iter().peekable();
            while let Some(update) = all.next() {
                size += update.size();
                updates.push(update);
                if all.peek().is_none_or(|next| size + next.size() > LIVE_MESSAGE_BYTES) {
                    let updates = std::mem::take(&mut updates);
                    self.send_live(members.clone(), &PeerMessage::Live { board, updates });
                    size = 0;
                }
            }
        }
    }
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_watching(
        &mut self,
        from: MemberId,
        changes: Vec<(BoardId, Region, bool)>,
    ) {
        let interest = &mut self.cluster.interest;
        for (board, region, watching) in changes {
            let regions = interest.wanted_by.entry(board).or_default();
            let members = regions.entry(region).or_default();
            members.retain(|&member| member != from);
            if watching {
                members.push(from);
                let ink =
                    self.rooms.get(&board).into_iter().flat_map(|r| r.speakers.ink_in(region));
                for update in ink {
                    interest.unsent.entry((vec![from], board)).or_default().push(update.clone());
                }
            } else if members.is_empty() {
                regions.remove(&region);
                if regions.is_empty() {
                    interest.wanted_by.remove(&board);
                }
            }
        }
    }
}
