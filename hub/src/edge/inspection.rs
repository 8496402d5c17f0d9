//! What a simulation needs to compare a relay with the others.

use crate::{Holdings, Hub, MemberId, Store, Stored};
use protocol::board::{BoardId, Object};
use protocol::region::Region;
use std::ops::ControlFlow;

/// How far one feed has got, at either of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FeedPosition {
    pub feed: u64,
    pub downs: u64,
}

impl<S: Store> Hub<S> {
    /// On a keeper, one for each edge that it feeds. On an edge, its keeper's.
    pub fn feed_positions(&self) -> Vec<(MemberId, FeedPosition)> {
        let upstream = self.edge.as_ref().and_then(|edge| edge.upstream.as_ref());
        let fed = self.feeds.iter().map(|(&edge, feed)| (edge, feed.position()));
        fed.chain(upstream.map(|upstream| (upstream.keeper, upstream.position()))).collect()
    }

    /// The regions that an edge calls complete, unless edits that no keeper has lie on top of them.
    pub fn regions_as_the_keeper_has_them(&self) -> Vec<(BoardId, Region)> {
        let edge = self.edge.iter().filter(|edge| edge.ahead.is_empty());
        let regions = edge.flat_map(|edge| &edge.regions);
        regions.filter(|(_, held)| held.is_complete()).map(|(&key, _)| key).collect()
    }

    /// The entries that a keeper has, written or not, and the bytes of those that aren't.
    pub fn holdings(&self) -> (&Holdings, usize) {
        (&self.ledger.holdings, self.ledger.backlog())
    }

    /// In order of id, saved or not.
    pub fn objects_in(&self, board: BoardId, region: Region) -> Stored<Vec<Object>> {
        let mut objects = Vec::new();
        self.ledger.scan(board, region, &mut |object| {
            objects.push(object);
            ControlFlow::Continue(())
        })?;
        objects.sort_by_key(Object::id);
        Ok(objects)
    }
}
