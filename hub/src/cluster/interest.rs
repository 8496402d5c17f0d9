//! Which relays have a viewer in which regions, so that live updates go to those relays alone.

use super::{Cluster, MemberId, PeerMessage};
use crate::live::Routed;
use crate::room::regions_holding;
use crate::{Hub, Store};
use protocol::board::BoardId;
use protocol::region::Region;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Updates are packed up to what fits one datagram, since losing any part loses the whole.
const LIVE_MESSAGE_BYTES: usize = 1000;
const CHANGES_PER_MESSAGE: usize = 2000;
/// No member has this id.
pub const THIS_RELAY: MemberId = 0;

#[derive(Default)]
pub struct Interest {
    /// What our own viewers have joined and left since the others were last told.
    changes: BTreeMap<(BoardId, Region), bool>,
    /// In the ring's order, so every relay agrees on who has watched a region longest.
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

    fn watchers_of(&self, board: BoardId, region: Region) -> impl Iterator<Item = MemberId> {
        let members = self.interest.wanted_by.get(&board).and_then(|regions| regions.get(&region));
        members.into_iter().flatten().copied()
    }

    fn is_other_edge(&self, member: MemberId) -> bool {
        self.peers.get(&member).is_some_and(|peer| peer.is_edge)
    }

    /// The other edge that has held a region longest.
    pub fn leader_of(&self, board: BoardId, region: Region) -> Option<MemberId> {
        self.watchers_of(board, region).find(|&member| self.is_other_edge(member))
    }

    /// The names of the relays that watch a region which this one does: edges first, and within
    /// each kind the longest-standing first.
    pub fn holders_of(&self, board: BoardId, region: Region) -> Vec<String> {
        let mut members = Vec::from_iter(self.watchers_of(board, region));
        members.extend((!members.contains(&THIS_RELAY)).then_some(THIS_RELAY));
        let describe = |member| match self.peers.get(&member) {
            Some(peer) => (!peer.is_edge, peer.name.clone()),
            None => (!self.is_edge, self.name.clone()),
        };
        let mut holders = Vec::from_iter(members.into_iter().map(describe));
        holders.sort_by_key(|(is_keeper, _)| *is_keeper);
        holders.into_iter().map(|(_, name)| name).collect()
    }

    pub fn share_live(&mut self, board: BoardId, update: &Routed) {
        let Some(wanted_by) = self.interest.wanted_by.get(&board) else { return };
        let wanting = regions_holding(update.cell).filter_map(|region| wanted_by.get(&region));
        let mut members: Vec<MemberId> = wanting.flatten().copied().collect();
        members.sort_unstable();
        members.dedup();
        members.retain(|&member| member != THIS_RELAY);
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
    /// How many of the regions that are watched here have each list of holders, leader first.
    pub fn custody(&self) -> BTreeMap<Vec<String>, usize> {
        let mut custody = BTreeMap::new();
        for (&board, room) in &self.rooms {
            for &region in room.channels.keys() {
                *custody.entry(self.cluster.holders_of(board, region)).or_default() += 1;
            }
        }
        custody
    }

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
                for update in ink.filter(|_| from != THIS_RELAY) {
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
