//! A keeper's side of an edge: the objects of the regions that the edge follows, and each change.

use super::FeedPosition;
use super::message::{EdgeMessage, News, Request};
use crate::ledger::Applied;
use crate::room::regions_holding;
use crate::watch::OVERGROWN;
use crate::{Hub, MemberId, Origin, Store, Stored};
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::region::Region;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::ControlFlow;

/// Each side speaks this often, and gives the other up after four times as long.
pub const HEARTBEAT_MS: u64 = 1000;
pub const SILENCE_MS: u64 = 4 * HEARTBEAT_MS;
/// How many `Down`s may be on their way.
const WINDOW: u64 = 2;
/// Requests wait while this much is ready to send.
const BEHIND: usize = 512 * 1024;
/// Records are read on the thread that serves everyone, so only so many boards' at a time.
const BOARDS_PER_MESSAGE: usize = 256;
/// An edge that falls this far behind loses its feed, and compares fingerprints when it returns.
const MAX_BYTES: usize = 16 << 20;
const MAX_REQUESTS: usize = 200_000;
/// How often the sizes of regions that are shown as tiles are sent.
const SIZE_INTERVAL_MS: u64 = 300;

pub type Feeds = BTreeMap<MemberId, Feed>;

#[derive(Default)]
pub struct Feed {
    id: u64,
    ups: u64,
    downs: u64,
    downs_seen: u64,
    heard_at: Millis,
    sent_at: Millis,
    /// Whether each is followed whole, or only for its size.
    followed: BTreeMap<(BoardId, Region), bool>,
    resized: BTreeSet<(BoardId, Region)>,
    requests: VecDeque<Request>,
    /// Set while records are being sent, with the last board that has been.
    records_after: Option<Option<BoardId>>,
    news: Vec<News>,
    news_bytes: usize,
    /// The origins that the edge asks about, and the durable batch when it was last told of them.
    origins: Vec<Origin>,
    told_of_batch: Option<u64>,
}

impl Feed {
    pub(super) fn position(&self) -> FeedPosition {
        FeedPosition { feed: self.id, downs: self.downs }
    }

    fn push_object(&mut self, board: BoardId, object: Object) {
        self.news_bytes += object.as_bytes().len() + 20;
        self.news.push(News::Object { board, object });
    }
}

impl<S: Store> Hub<S> {
    pub(super) fn handle_up(
        &mut self,
        from: MemberId,
        id: u64,
        number: u64,
        seen: u64,
        origins: Vec<Origin>,
        requests: Vec<Request>,
    ) {
        if number == 0 && self.feeds.get(&from).is_none_or(|feed| feed.id < id) {
            self.feeds.insert(from, Feed { id, ..Feed::default() });
        }
        let in_turn = |feed: &&mut Feed| (feed.id, feed.ups) == (id, number);
        let Some(feed) = self.feeds.get_mut(&from).filter(in_turn) else { return };
        (feed.ups, feed.downs_seen, feed.heard_at) = (number + 1, seen, self.now);
        if feed.origins != origins {
            (feed.origins, feed.told_of_batch) = (origins, None);
        }
        feed.requests.extend(requests);
    }

    /// Passes changes on to the edges that follow where they were or where they are.
    pub(crate) fn feed_edges(&mut self, board: BoardId, applied: &[Applied]) {
        for feed in self.feeds.values_mut() {
            for Applied { before, after, .. } in applied {
                let mut wanted = after.id().is_record();
                let cells = before.iter().chain([after]).filter_map(Object::cell);
                for region in cells.flat_map(regions_holding) {
                    if let Some(&whole) = feed.followed.get(&(board, region)) {
                        feed.resized.insert((board, region));
                        wanted |= whole;
                    }
                }
                if wanted {
                    feed.push_object(board, after.clone());
                }
            }
        }
    }

    pub(super) fn expire_feeds(&mut self) {
        self.feeds.retain(|_, feed| self.now.abs_diff(feed.heard_at) < SILENCE_MS);
    }

    pub(crate) fn flush_feeds(&mut self) {
        for (member, mut feed) in std::mem::take(&mut self.feeds) {
            let within_bounds = feed.news_bytes <= MAX_BYTES && feed.requests.len() <= MAX_REQUESTS;
            if within_bounds && self.flush_feed(member, &mut feed).is_ok() {
                self.feeds.insert(member, feed);
            }
        }
    }

    fn flush_feed(&mut self, member: MemberId, feed: &mut Feed) -> Stored<()> {
        // A keeper that is catching up would call regions complete that aren't.
        if feed.downs.saturating_sub(feed.downs_seen) >= WINDOW || self.standing.check().is_err() {
            return Ok(());
        }
        while feed.news_bytes < BEHIND
            && let Some(request) = feed.requests.pop_front()
        {
            self.serve(feed, request)?;
        }
        if let Some(after) = feed.records_after {
            let boards = self.ledger.store.boards_after(after, BOARDS_PER_MESSAGE)?;
            boards.iter().try_for_each(|&board| self.feed_records(feed, board))?;
            feed.records_after =
                (boards.len() == BOARDS_PER_MESSAGE).then(|| boards.last().copied());
            feed.news.extend(feed.records_after.is_none().then_some(News::RecordsComplete));
        }
        let batch = Some(self.ledger.durable_batch());
        if !feed.origins.is_empty() && std::mem::replace(&mut feed.told_of_batch, batch) != batch {
            let stored =
                |origin: &Origin| Some((*origin, self.ledger.durable.get(origin)?.clone()));
            feed.news
                .push(News::Stored { holdings: feed.origins.iter().filter_map(stored).collect() });
        }
        let quiet_for = self.now.abs_diff(feed.sent_at);
        let interval = if feed.resized.is_empty() { HEARTBEAT_MS } else { SIZE_INTERVAL_MS };
        if feed.news.is_empty() && quiet_for < interval {
            return Ok(());
        }

        // These come last, so that the edge can check what it holds against them.
        for (board, region) in std::mem::take(&mut feed.resized) {
            feed.news.push(News::Size {
                board,
                region,
                summary: self.ledger.summary(board, region)?,
            });
        }
        let down = EdgeMessage::Down {
            feed: feed.id,
            number: feed.downs,
            news: std::mem::take(&mut feed.news),
        };
        self.counters.bytes_fed_to_edges += std::mem::take(&mut feed.news_bytes) as u64;
        (feed.downs, feed.sent_at) = (feed.downs + 1, self.now);
        self.cluster.transfer_edge_message(member, down);
        Ok(())
    }

    fn serve(&mut self, feed: &mut Feed, request: Request) -> Stored<()> {
        match request {
            Request::Follow { board, region, have } => {
                let summary = self.ledger.summary(board, region)?;
                feed.news.push(News::Size { board, region, summary });
                let have = have.filter(|_| summary.bytes <= OVERGROWN);
                feed.followed.insert((board, region), have.is_some());
                if let Some(have) = have {
                    self.feed_differences(feed, board, region, have.into_iter().collect())?;
                    feed.news.push(News::Complete { board, region });
                }
            }
            Request::Unfollow { board, region } => drop(feed.followed.remove(&(board, region))),
            Request::Ask { ticket, board, query } => {
                let (objects, answer) = self.look_up(board, query)?;
                objects.into_iter().for_each(|object| feed.push_object(board, object));
                feed.news.push(News::Answer { ticket, answer });
            }
            Request::Records => {
                // The store may not list these yet.
                let unwritten = self.ledger.unwritten_entries().map(|entry| entry.board);
                for board in BTreeSet::from_iter(unwritten) {
                    self.feed_records(feed, board)?;
                }
                feed.records_after = Some(None);
            }
            Request::Unknown => {}
        }
        Ok(())
    }

    fn feed_records(&mut self, feed: &mut Feed, board: BoardId) -> Stored<()> {
        self.ledger
            .records(board)?
            .into_values()
            .for_each(|record| feed.push_object(board, record));
        feed.news.push(News::Time { board, time: self.ledger.latest_time(board)? });
        Ok(())
    }

    fn feed_differences(
        &mut self,
        feed: &mut Feed,
        board: BoardId,
        region: Region,
        mut have: BTreeMap<ObjectId, u64>,
    ) -> Stored<()> {
        self.ledger.scan(board, region, &mut |object| {
            if have.remove(&object.id()) != Some(object.fingerprint()) {
                feed.push_object(board, object);
            }
            ControlFlow::Continue(())
        })?;
        for id in have.into_keys() {
            let elsewhere = self.ledger.object(board, id)?;
            feed.push_object(board, elsewhere.unwrap_or_else(|| Object::from_writes(id, [])));
        }
        Ok(())
    }
}
