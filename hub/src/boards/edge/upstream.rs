//! An edge's side of its feed from one keeper.

use crate::connection::ConnectionId;
use crate::context::Context;
use crate::holdings::{Holdings, Origin};
use crate::messages::edge::{EdgeMessage, FeedPosition, HEARTBEAT_MS, Request, SILENCE_MS};
use crate::time::Now;
use protocol::board::{BoardId, Millis, ObjectId};
use protocol::ring::MemberId;
use protocol::session::Query;
use std::collections::{BTreeMap, BTreeSet};

const MAX_QUESTIONS: usize = 256;
const REQUESTS_PER_MESSAGE: usize = 256;

/// A session's question, and its own number for it.
#[derive(Clone, Copy)]
pub struct Question {
    pub id: ConnectionId,
    pub board: BoardId,
    pub number: u32,
}

pub struct Upstream {
    pub keeper: MemberId,
    feed: u64,
    /// How many messages have gone and come.
    ups: u64,
    downs: u64,
    heard_at: Millis,
    sent_at: Millis,
    /// What the last `Up` said of the `Down`s seen and the origins retained.
    told: (u64, Vec<Origin>),
    pub requests: Vec<Request>,
    /// Whether the keeper has sent every board's records.
    pub has_records: bool,
    /// Until then, the records of which the keeper has all that this edge has.
    pub agreed: BTreeSet<(BoardId, ObjectId)>,
    /// What the keeper has on disk, of the origins that this edge retains entries of.
    pub stored: Holdings,
    /// Those that the keeper has yet to answer.
    pub questions: BTreeMap<u64, Question>,
    questions_made: u64,
}

impl Upstream {
    pub fn new(now: Now, keeper: MemberId, feed: u64) -> Self {
        Self {
            keeper,
            feed,
            ups: 0,
            downs: 0,
            heard_at: now.wall,
            sent_at: 0,
            told: Default::default(),
            requests: vec![Request::Records],
            has_records: false,
            agreed: BTreeSet::new(),
            stored: Holdings::new(),
            questions: BTreeMap::new(),
            questions_made: 0,
        }
    }

    pub fn position(&self) -> FeedPosition {
        FeedPosition { feed: self.feed, downs: self.downs }
    }

    pub fn is_silent(&self, now: Now) -> bool {
        now.since(self.heard_at) > SILENCE_MS
    }

    /// Counts a `Down`, if it is the next one of this feed.
    pub fn accept(&mut self, now: Now, from: MemberId, feed: u64, number: u64) -> bool {
        let is_next = (self.keeper, self.feed, self.downs) == (from, feed, number);
        if is_next {
            (self.downs, self.heard_at) = (number + 1, now.wall);
        }
        is_next
    }

    pub fn can_ask(&self) -> bool {
        self.questions.len() < MAX_QUESTIONS
    }

    pub fn ask(&mut self, question: Question, query: Query) {
        self.questions_made += 1;
        self.questions.insert(self.questions_made, question);
        let (ticket, board) = (self.questions_made, question.board);
        self.requests.push(Request::Ask { ticket, board, query });
    }

    pub fn flush(&mut self, cx: &mut Context, retained: &Holdings) {
        let news = (self.downs, Vec::from_iter(retained.keys().copied()));
        let is_due = news != self.told || cx.now.since(self.sent_at) >= HEARTBEAT_MS;
        if self.requests.is_empty() && !is_due {
            return;
        }
        let count = self.requests.len().min(REQUESTS_PER_MESSAGE);
        let ((seen, origins), requests) = (news.clone(), self.requests.drain(..count).collect());
        let up = EdgeMessage::Up { feed: self.feed, number: self.ups, seen, origins, requests };
        (self.ups, self.told, self.sent_at) = (self.ups + 1, news, cx.now.wall);
        cx.cluster.queue.transfer_edge(self.keeper, up);
    }
}
