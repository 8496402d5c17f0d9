//! A region that an edge calls complete must equal its keeper's, as that was when it sent the last
//! message that the edge has had.

use crate::world::{BOARD, World};
use protocol::board::{BoardId, Object};
use protocol::region::Region;
use protocol::session::hub::FeedPosition;
use std::collections::BTreeMap;

/// An edge's place in its feed, its complete regions, and all its objects.
type EdgeState = (FeedPosition, Vec<(BoardId, Region)>, Vec<Object>);

#[derive(Default)]
pub struct FeedHistory {
    /// The whole board, by keeper, edge and position.
    boards: BTreeMap<(u64, u64, FeedPosition), Vec<Object>>,
    last_checked: BTreeMap<u64, EdgeState>,
    pub regions_compared: usize,
}

impl World {
    /// Call it straight after a relay's sweep, which is when a keeper feeds its edges.
    pub fn check_feeds(&mut self, index: usize) {
        let relay = &self.relays[index];
        let Some(process) = &relay.process else { return };
        let all_objects = || process.hub.objects_in(BOARD, Region::EVERYTHING).unwrap();
        for (peer, position) in process.hub.feed_positions() {
            if !relay.is_edge {
                self.feeds.boards.entry((process.id, peer, position)).or_insert_with(all_objects);
                continue;
            }
            let state = (position, process.hub.regions_as_the_keeper_has_them(), all_objects());
            if self.feeds.last_checked.get(&process.id) == Some(&state) {
                continue;
            }
            let (_, regions, held) = &state;
            if !regions.is_empty() {
                let kept = &self.feeds.boards[&(peer, process.id, position)];
                let only_in = |ours: &[Object], theirs: &[Object]| -> Vec<_> {
                    ours.iter().filter(|o| !theirs.contains(o)).filter_map(Object::cell).collect()
                };
                for cell in [only_in(held, kept), only_in(kept, held)].concat() {
                    assert!(
                        !regions.iter().any(|(_, region)| region.contains(cell)),
                        "edge {index} calls {cell:?} complete, but it differs from the keeper's; \
                         replay with SEED={}",
                        self.seed
                    );
                }
            }
            self.feeds.regions_compared += regions.len();
            self.feeds.last_checked.insert(process.id, state);
        }
    }
}
