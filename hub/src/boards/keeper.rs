//! Keepers: relays with a disk, which hold every board and feed the edges.

use super::feed::Feed;
use super::ledger::Ledger;
use crate::context::Context;
use crate::effect::Applied;
use crate::messages::edge::{EdgeMessage, FeedPosition};
use crate::store::Store;
use crate::time::Now;
use protocol::board::BoardId;
use protocol::ring::MemberId;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Keeper {
    /// The first damage that was found since the store was opened.
    pub damage: Option<String>,
    /// One for each edge that follows this keeper.
    feeds: BTreeMap<MemberId, Feed>,
}

impl Keeper {
    pub fn handle_message(&mut self, now: Now, from: MemberId, message: EdgeMessage) {
        let EdgeMessage::Up { feed: id, number, seen, origins, requests } = message else { return };
        if number == 0 && self.feeds.get(&from).is_none_or(|feed| feed.position().feed < id) {
            self.feeds.insert(from, Feed::new(id));
        }
        if let Some(feed) = self.feeds.get_mut(&from).filter(|feed| feed.expects(id, number)) {
            feed.handle_up(now, seen, origins, requests);
        }
    }

    pub fn feed_changes(&mut self, board: BoardId, changes: &[Applied]) {
        for feed in self.feeds.values_mut() {
            changes.iter().for_each(|change| feed.push_change(board, change));
        }
    }

    pub fn tick(&mut self, now: Now) {
        self.feeds.retain(|_, feed| !feed.is_silent(now));
    }

    /// A keeper that isn't serving sends nothing, since it would call regions complete that aren't.
    pub fn flush(&mut self, cx: &mut Context, ledger: &mut Ledger<impl Store>, is_serving: bool) {
        self.feeds.retain(|&edge, feed| {
            feed.is_within_bounds() && (!is_serving || feed.flush(cx, ledger, edge).is_ok())
        });
    }

    pub fn feed_positions(&self) -> Vec<(MemberId, FeedPosition)> {
        self.feeds.iter().map(|(&edge, feed)| (edge, feed.position())).collect()
    }
}
