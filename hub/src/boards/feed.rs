//! A keeper's side of an edge: the objects of the regions that the edge follows, and each change.

use super::ledger::Ledger;
use super::queries;
use crate::context::Context;
use crate::effect::Applied;
use crate::holdings::Origin;
use crate::limits::MAX_REGION_BYTES;
use crate::messages::edge::{EdgeMessage, FeedPosition, HEARTBEAT_MS, News, Request, SILENCE_MS};
use crate::store::{BatchNumber, Store, Stored};
use crate::time::Now;
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::region::Region;
use protocol::ring::MemberId;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::ControlFlow;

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

#[derive(Default)]
pub struct Feed {
    id: u64,
    /// How many messages have come and gone, and how many of ours the edge has had.
    ups: u64,
    downs: u64,
    downs_seen: u64,
    heard_at: Millis,
    sent_at: Millis,
    /// Whether each is followed whole, or only for its size.
    followed: BTreeMap<(BoardId, Region), bool>,
    /// Those whose size the edge has yet to hear.
    resized: BTreeSet<(BoardId, Region)>,
    requests: VecDeque<Request>,
    /// Set while records are being sent, with the last board that has been.
    records_after: Option<Option<BoardId>>,
    /// For the next `Down`.
    news: Vec<News>,
    news_bytes: usize,
    /// The origins that the edge asks about, and the durable batch when it was last told of them.
    origins: Vec<Origin>,
    told_of_batch: Option<BatchNumber>,
}

impl Feed {
    pub fn new(id: u64) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn position(&self) -> FeedPosition {
        FeedPosition { feed: self.id, downs: self.downs }
    }

    pub fn expects(&self, id: u64, number: u64) -> bool {
        (self.id, self.ups) == (id, number)
    }

    pub fn is_silent(&self, now: Now) -> bool {
        now.since(self.heard_at) >= SILENCE_MS
    }

    pub fn is_within_bounds(&self) -> bool {
        self.news_bytes <= MAX_BYTES && self.requests.len() <= MAX_REQUESTS
    }

    pub fn handle_up(&mut self, now: Now, seen: u64, origins: Vec<Origin>, requests: Vec<Request>) {
        (self.ups, self.downs_seen, self.heard_at) = (self.ups + 1, seen, now.wall);
        if self.origins != origins {
            (self.origins, self.told_of_batch) = (origins, None);
        }
        self.requests.extend(requests);
    }

    /// Passes a change on, if the edge follows where the object was or where it is.
    pub fn push_change(&mut self, board: BoardId, Applied { before, after, .. }: &Applied) {
        let mut wanted = after.id().is_record();
        let cells = before.iter().chain([after]).filter_map(Object::cell);
        for region in cells.flat_map(Region::holding) {
            if let Some(&whole) = self.followed.get(&(board, region)) {
                self.resized.insert((board, region));
                wanted |= whole;
            }
        }
        if wanted {
            self.push_object(board, after.clone());
        }
    }

    fn push_object(&mut self, board: BoardId, object: Object) {
        self.news_bytes += object.as_bytes().len() + 20;
        self.news.push(News::Object { board, object });
    }

    pub fn flush(
        &mut self,
        cx: &mut Context,
        ledger: &mut Ledger<impl Store>,
        to: MemberId,
    ) -> Stored<()> {
        if self.downs.saturating_sub(self.downs_seen) >= WINDOW {
            return Ok(());
        }
        while self.news_bytes < BEHIND
            && let Some(request) = self.requests.pop_front()
        {
            self.serve(ledger, request)?;
        }
        if let Some(after) = self.records_after {
            let boards = ledger.store.boards_after(after, BOARDS_PER_MESSAGE)?;
            boards.iter().try_for_each(|&board| self.push_records(ledger, board))?;
            self.records_after =
                (boards.len() == BOARDS_PER_MESSAGE).then(|| boards.last().copied());
            self.news.extend(self.records_after.is_none().then_some(News::RecordsComplete));
        }
        let batch = Some(ledger.durable_batch());
        if !self.origins.is_empty() && std::mem::replace(&mut self.told_of_batch, batch) != batch {
            let stored = |origin: &Origin| Some((*origin, ledger.durable.get(origin)?.clone()));
            self.news
                .push(News::Stored { holdings: self.origins.iter().filter_map(stored).collect() });
        }
        let quiet_for = cx.now.since(self.sent_at);
        let interval = if self.resized.is_empty() { HEARTBEAT_MS } else { SIZE_INTERVAL_MS };
        if self.news.is_empty() && quiet_for < interval {
            return Ok(());
        }

        // These come last, so that the edge can check what it holds against them.
        for (board, region) in std::mem::take(&mut self.resized) {
            self.news.push(News::Size { board, region, summary: ledger.summary(board, region)? });
        }
        let down = EdgeMessage::Down {
            feed: self.id,
            number: self.downs,
            news: std::mem::take(&mut self.news),
        };
        cx.stats.bytes_fed_to_edges += std::mem::take(&mut self.news_bytes) as u64;
        (self.downs, self.sent_at) = (self.downs + 1, cx.now.wall);
        cx.cluster.queue.transfer_edge(to, down);
        Ok(())
    }

    fn serve(&mut self, ledger: &mut Ledger<impl Store>, request: Request) -> Stored<()> {
        match request {
            Request::Follow { board, region, have } => {
                let summary = ledger.summary(board, region)?;
                self.news.push(News::Size { board, region, summary });
                let have = have.filter(|_| summary.bytes <= MAX_REGION_BYTES);
                self.followed.insert((board, region), have.is_some());
                if let Some(have) = have {
                    self.push_differences(ledger, board, region, have.into_iter().collect())?;
                    self.news.push(News::Complete { board, region });
                }
            }
            Request::Unfollow { board, region } => drop(self.followed.remove(&(board, region))),
            Request::Ask { ticket, board, query } => {
                let (objects, answer) = queries::look_up(ledger, board, query)?;
                objects.into_iter().for_each(|object| self.push_object(board, object));
                self.news.push(News::Answer { ticket, answer });
            }
            Request::Records => {
                // The store may not list these yet.
                let unwritten = ledger.unwritten_entries().map(|entry| entry.board);
                for board in BTreeSet::from_iter(unwritten) {
                    self.push_records(ledger, board)?;
                }
                self.records_after = Some(None);
            }
            Request::Unknown => {}
        }
        Ok(())
    }

    fn push_records(&mut self, ledger: &mut Ledger<impl Store>, board: BoardId) -> Stored<()> {
        ledger
            .read_records(board)?
            .0
            .into_values()
            .for_each(|record| self.push_object(board, record));
        self.news.push(News::Time { board, time: ledger.latest_time(board)? });
        Ok(())
    }

    fn push_differences(
        &mut self,
        ledger: &mut Ledger<impl Store>,
        board: BoardId,
        region: Region,
        mut have: BTreeMap<ObjectId, u64>,
    ) -> Stored<()> {
        ledger.scan(board, region, &mut |object| {
            if have.remove(&object.id()) != Some(object.fingerprint()) {
                self.push_object(board, object);
            }
            ControlFlow::Continue(())
        })?;
        for id in have.into_keys() {
            let elsewhere = ledger.object(board, id)?;
            self.push_object(board, elsewhere.unwrap_or_else(|| Object::from_writes(id, [])));
        }
        Ok(())
    }
}
