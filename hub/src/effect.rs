//! What one part has done that concerns another. The hub acts on these in order.

use crate::connection::ConnectionId;
use protocol::board::{BoardId, Object};
use protocol::region::Region;
use protocol::session::{Answer, Refusal};

pub enum Effect {
    /// Objects or records have changed on a board that is open here.
    Changed { board: BoardId, changes: Vec<Applied> },
    /// This relay has logged an edit of this size.
    Logged { board: BoardId, bytes: usize },
    /// The relay has become able or unable to save.
    TroubleChanged,
    /// An edge has news of a region that it follows.
    Region { board: BoardId, region: Region, news: RegionNews },
    /// An edge may now have what some sessions' requests were waiting for.
    Fetched,
    /// An edge's keeper has answered a session's question.
    Answered { id: ConnectionId, number: u32, objects: Vec<Object>, answer: Answer },
    /// Someone has come or gone on another relay.
    AttendanceChanged { board: BoardId },
    /// A session must end.
    Close { id: ConnectionId, refusal: Refusal },
}

/// A change to one object.
pub struct Applied {
    pub before: Option<Object>,
    pub after: Object,
    pub patch: Object,
}

pub enum RegionNews {
    Resized,
    /// The keeper vouches for it.
    Complete,
    /// The feed that vouched for it has ended.
    Stale,
}
