//! What relays say to each other over the backbone.

use crate::edge::EdgeMessage;
use crate::lesson::Bulletin;
use crate::live::Routed;
use crate::records::Revocations;
use crate::roster::Presence;
use crate::{Entry, Holdings, Origin, Sequences};
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use protocol::session::Claim;
use protocol::wire::tagged_enum;
use serde::{Deserialize, Serialize};

/// A relay, as the backbone names it.
pub type MemberId = u64;

/// Bytes for the backbone. Whoever gets them hands them to `Hub::handle_peer`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outgoing {
    /// To every member, this one too, in the ring's order.
    Ordered { safe: bool, bytes: Vec<u8> },
    /// At once, and perhaps not at all. At most 16 KiB.
    Live { to: Vec<MemberId>, bytes: Vec<u8> },
    /// Point to point and of any size. If it fails, the hub asks again.
    Transfer { to: MemberId, bytes: Vec<u8> },
    /// A transfer that may take long. The driver must tell `Hub::handle_supply_sent` how it ended.
    Supply { to: MemberId, bytes: Vec<u8> },
}

/// How a relay says that it is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub can_write: bool,
    pub is_current: bool,
    pub is_serving: bool,
    pub is_damaged: bool,
}

impl Default for Report {
    fn default() -> Self {
        Self { can_write: true, is_current: true, is_serving: true, is_damaged: false }
    }
}

/// The same for every member of one view, and different for any other view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ViewName(u64);

impl ViewName {
    /// Names the view that began at a place in the backbone's order.
    pub fn at(position: &impl Serialize) -> Self {
        let hash = blake3::hash(&protocol::wire::encode(position));
        Self(u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is 32 bytes")))
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum PeerMessage {
        /// Sent in every new view, and when any of it changes.
        /// `aliases` are the other addresses that its pages have been loaded from.
        1 => Hello {
            origin: Origin,
            public_url: Option<String>,
            aliases: Vec<String>,
            writable: bool,
            name: String,
            is_edge: bool,
            report: Option<Report>,
            /// A keeper's entries, which the others must have in order to be current. They come
            /// with the first hello of a view, unless they are too many to list.
            has: Option<Holdings>,
            /// With `has`, that view. A hello can wait in a queue past its view.
            view: Option<ViewName>,
        },
        2 => Entries { entries: Vec<Entry>, revoked: Option<Revocations> },
        /// Which of the receiver's own entries are on the sender's disk.
        3 => Receipt { origin: Origin, stored: Sequences },
        /// The sender is waiting for a receipt for its entries up to this one. Once that is
        /// `overdue`, a keeper that lacks them is behind.
        4 => Reminder { origin: Origin, through: u64, overdue: Option<bool> },
        /// The answer repeats `round`.
        5 => Want { have: Holdings, round: Option<u64> },
        /// `covered` also counts entries that the sender once had and has erased.
        6 => Supply {
            entries: Vec<Entry>,
            covered: Holdings,
            more: bool,
            round: Option<u64>,
            revoked: Option<Revocations>,
        },
        /// A long supply is still on its way.
        13 => Supplying,
        /// Regions that have gained their first viewer on the sender, or lost their last.
        7 => Watching { changes: Vec<(BoardId, Region, bool)> },
        8 => Live { board: BoardId, updates: Vec<Routed> },
        9 => Presence { board: BoardId, presence: Presence },
        10 => Claim { board: BoardId, cell: Cell, claim: Claim },
        32 => Lesson { bulletin: Bulletin },
        11 => Edge { message: EdgeMessage },
        /// The sender is an edge that is stopping, and wants to be asked for what it retains.
        12 => Leaving,
    }
}
