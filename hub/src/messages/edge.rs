//! What edges say to keepers and to each other. All of it goes point to point, in order.

use crate::holdings::{Holdings, Origin};
use crate::records::{Removals, Revocations};
use crate::store::Summary;
use protocol::board::{BoardId, Millis, Object, ObjectId};
use protocol::region::Region;
use protocol::session::{Answer, Query};
use protocol::wire::tagged_enum;

/// Each end of a feed speaks this often, and gives the other up after four times as long.
pub const HEARTBEAT_MS: u64 = 1000;
pub const SILENCE_MS: u64 = 4 * HEARTBEAT_MS;

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum EdgeMessage {
        /// Edge to keeper. Number 0 starts a feed; after a gap in either direction, the edge starts
        /// another. `seen` counts the `Down`s that it has had, and `origins` are those of the
        /// entries that it retains.
        1 => Up { feed: u64, number: u64, seen: u64, origins: Vec<Origin>, requests: Vec<Request> },
        2 => Down { feed: u64, number: u64, news: Vec<News> },
        /// Edge to edge: asks for a region or, with none named, for the records of the boards
        /// that come `after` one. While there are more, the answer says `through` which it goes.
        3 => Copy { of: Option<(BoardId, Region)>, after: Option<BoardId> },
        4 => Copied {
            of: Option<(BoardId, Region)>,
            objects: Vec<(BoardId, Object)>,
            through: Option<BoardId>,
            revoked: Option<Revocations>,
            removed: Option<Removals>,
        },
    }
}

/// How far one feed has got, at either of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FeedPosition {
    pub feed: u64,
    pub downs: u64,
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum Request {
        /// Asks for a region's size whenever it changes. With `have`, which gives the fingerprints of
        /// what the edge holds there, it asks for the objects too.
        1 => Follow { board: BoardId, region: Region, have: Option<Vec<(ObjectId, u64)>> },
        2 => Unfollow { board: BoardId, region: Region },
        3 => Ask { ticket: u64, board: BoardId, query: Query },
        /// Asks for every board's records, which come a few boards at a time. Changes to them come unasked.
        4 => Records,
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum News {
        /// An object as the keeper has it, wherever it now is. One with no registers is unknown.
        1 => Object { board: BoardId, object: Object },
        2 => Size { board: BoardId, region: Region, summary: Summary },
        /// The region's objects have all come, and every change to them will.
        3 => Complete { board: BoardId, region: Region },
        4 => Answer { ticket: u64, answer: Answer },
        /// What the keeper has on disk, of the origins that the edge named.
        5 => Stored { holdings: Holdings },
        6 => RecordsComplete,
        /// The greatest time in a board's log.
        7 => Time { board: BoardId, time: Millis },
    }
}
