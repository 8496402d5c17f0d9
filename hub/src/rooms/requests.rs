//! What one session has asked for and has yet to be sent. It waits here, as a few bytes, until the
//! connection has room for the reply.

use crate::limits::RateLimit;
use crate::time::Now;
use protocol::region::{MAX_REGIONS, Region};
use protocol::session::{Cause, Query, Refusal};
use std::collections::VecDeque;

const MAX_REQUESTS: usize = 2 * MAX_REGIONS;
/// Of fingerprints and ids in one session's requests.
const MAX_ITEMS: usize = 200_000;
const EFFORT_PER_SECOND: usize = 600;

pub enum Request {
    /// Decides which of these regions go whole, and which as tiles. Each has the page's digest.
    Plan {
        join: Vec<(Region, u64)>,
    },
    Join {
        region: Region,
        digest: u64,
        whole: bool,
    },
    /// The page holds the objects with these fingerprints, and wants what differs.
    Compare {
        region: Region,
        fingerprints: Vec<u64>,
    },
    Answer {
        number: u32,
        query: Query,
    },
}

impl Request {
    pub fn region(&self) -> Option<Region> {
        match self {
            Self::Join { region, .. } | Self::Compare { region, .. } => Some(*region),
            Self::Plan { .. } | Self::Answer { .. } => None,
        }
    }

    /// The region whose objects it takes to reply.
    pub fn objects_needed(&self) -> Option<Region> {
        self.region().filter(|_| !matches!(self, Self::Join { whole: false, .. }))
    }

    fn items(&self) -> usize {
        match self {
            Self::Plan { join } => join.len(),
            Self::Compare { fingerprints, .. } => fingerprints.len(),
            Self::Answer { query: Query::Objects { ids } | Query::Linked { ids }, .. } => ids.len(),
            Self::Answer { query: Query::Search { text }, .. } => text.len(),
            _ => 0,
        }
    }
}

/// What a question takes of a session's effort for one second. A short question can make the relay
/// read a great deal, so its size is no measure.
fn effort_of(query: &Query) -> usize {
    EFFORT_PER_SECOND
        / match query {
            Query::Objects { .. } | Query::Linked { .. } | Query::Pulse | Query::Holders => 100,
            Query::Within { .. } => 20,
            _ => 6,
        }
}

pub struct Requests {
    /// In the order in which they will be replied to.
    pub queue: VecDeque<Request>,
    effort: RateLimit,
}

impl Requests {
    pub fn new() -> Self {
        Self { queue: VecDeque::new(), effort: RateLimit::new(EFFORT_PER_SECOND) }
    }

    pub fn push(&mut self, request: Request) -> Result<(), Refusal> {
        let queued = || self.queue.iter().map(Request::items).sum::<usize>();
        if self.queue.len() >= MAX_REQUESTS || request.items() > 0 && queued() > MAX_ITEMS {
            return Err(Refusal::later(Cause::TooManyRequests));
        }
        self.queue.push_back(request);
        Ok(())
    }

    /// The next one, unless it is a question and the session has asked too much this second.
    pub fn pop(&mut self, now: Now) -> Option<Request> {
        let next = self.queue.pop_front_if(|next| match next {
            Request::Answer { query, .. } => self.effort.spend(now, effort_of(query)),
            _ => true,
        });
        if self.queue.is_empty() {
            self.queue.shrink_to_fit();
        }
        next
    }
}
