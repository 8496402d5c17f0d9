//! A region that an edge calls complete must equal its keeper's, as that was when it sent the last
//! message that the edge has had.

use crate::world::{BOARD, CLASS, World};
use hub::FeedPosition;
use protocol::board::{BoardId, Object};
use protocol::region::Region;
use std::collections::BTreeMap;

/// An edge's place in its feed, its complete regions, and all its objects.
type EdgeState = (FeedPosition, Vec<(BoardId, Region)>, Objects);
type Objects = Vec<(BoardId, Object)>;

#[derive(Default)]
pub struct FeedHistory {
    /// The whole boards, by keeper, edge and position.
    boards: BTreeMap<(u64, u64, FeedPosition), Objects>,
    last_checked: BTreeMap<u64, EdgeState>,
}

impl World {
    /// Call it straight after a relay's sweep, which is when a keeper feeds its edges.
    pub fn check_feeds(&mut self, index: usize) {
        let relay = &self.relays[index];
        let Some(process) = &relay.process else { return };
        let of_board = |board| {
            let objects =
                relay.disk.inspect(|| process.hub.boards().objects_in(board, Region::EVERYTHING));
            objects.unwrap().into_iter().map(move |object| (board, object))
        };
        // A deleted board's objects go from a keeper's disk, which is nothing to tell an edge.
        let all_objects = || [BOARD, CLASS].into_iter().flat_map(of_board).collect();
        for (peer, position) in process.hub.boards().feed_positions() {
            let peer = peer.0;
            if !relay.is_edge {
                self.feeds.boards.entry((process.id, peer, position)).or_insert_with(all_objects);
                continue;
            }
            let state =
                (position, process.hub.boards().regions_as_the_keeper_has_them(), all_objects());
            if self.feeds.last_checked.get(&process.id) == Some(&state) {
                continue;
            }
            let (_, regions, held) = &state;
            if !regions.is_empty() {
                let kept = &self.feeds.boards[&(peer, process.id, position)];
                let only_in = |ours: &Objects, theirs: &Objects| -> Vec<_> {
                    let ours = ours.iter().filter(|object| !theirs.contains(object));
                    ours.filter_map(|(board, object)| Some((*board, object.cell()?))).collect()
                };
                for (board, cell) in [only_in(held, kept), only_in(kept, held)].concat() {
                    assert!(
                        !regions.iter().any(|(its, region)| *its == board && region.contains(cell)),
                        "edge {index} calls {cell:?} complete, but it differs from the keeper's; \
                         replay with SEED={}",
                        self.seed
                    );
                }
            }
            *self.reached.entry("a complete region compared with the keeper's").or_default() +=
                regions.len();
            self.feeds.last_checked.insert(process.id, state);
        }
    }
}
