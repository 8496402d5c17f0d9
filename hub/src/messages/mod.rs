//! What relays say to each other.

pub mod edge;
pub mod lesson;

use crate::holdings::{EntryNumber, Holdings, Origin, Sequences};
use crate::records::{Removals, Revocations};
use crate::store::Entry;
use crate::transport::ViewName;
use edge::EdgeMessage;
use lesson::LessonMessage;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};
use protocol::session::{Claim, Lane, Member, Seat, ToClient};
use protocol::wire::{self, tagged_enum};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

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
        2 => Entries { entries: Vec<Entry>, revoked: Option<Revocations>, removed: Option<Removals> },
        /// Which of the receiver's own entries are on the sender's disk.
        3 => Receipt { origin: Origin, stored: Sequences },
        /// The sender is waiting for a receipt for its entries up to this one. Once that is
        /// `overdue`, a keeper that lacks them is behind.
        4 => Reminder { origin: Origin, through: EntryNumber, overdue: Option<bool> },
        /// The answer repeats `round`.
        5 => Want { have: Holdings, round: Option<u64> },
        /// `covered` also counts entries that the sender once had and has erased.
        6 => Supply {
            entries: Vec<Entry>,
            covered: Holdings,
            more: bool,
            round: Option<u64>,
            revoked: Option<Revocations>,
            removed: Option<Removals>,
        },
        /// A long supply is still on its way.
        13 => Supplying,
        /// Regions that have gained their first viewer on the sender, or lost their last.
        7 => Watching { changes: Vec<(BoardId, Region, bool)> },
        /// `exclusions` is the digest of whom the sender shuts out of the board, if anyone.
        8 => Live { board: BoardId, updates: Vec<Routed>, exclusions: Option<u64> },
        9 => Presence { board: BoardId, presence: Presence },
        10 => Claim { board: BoardId, cell: Cell, claim: Claim },
        32 => Lesson { message: LessonMessage },
        11 => Edge { message: EdgeMessage },
        /// The sender is an edge that is stopping, and wants to be asked for what it retains.
        12 => Leaving,
    }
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

/// One relay's share of a board's roster. Who is present is told by `LessonMessage::Seats`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    /// Of sessions. Browsers are told the number of people, which the lesson knows.
    pub count: u32,
    pub sample: Vec<Member>,
    /// Running totals of the edits and live updates that its sessions have made.
    pub messages: u64,
    pub bytes: u64,
}

/// A live update with what a relay needs to route it. An empty one says that the seat has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Routed {
    pub seat: Seat,
    pub lane: Lane,
    pub cell: Cell,
    pub update: ByteBuf,
}

impl Routed {
    pub fn is_farewell(&self) -> bool {
        self.update.is_empty()
    }

    pub fn to_client(&self) -> Vec<u8> {
        let seat = self.seat;
        match self.is_farewell() {
            true => wire::encode(&ToClient::Gone { seat }),
            false => wire::encode(&ToClient::Live { seat, update: self.update.clone() }),
        }
    }

    /// Roughly what it costs to hold or to send.
    pub fn size(&self) -> usize {
        self.update.len() + 24
    }
}
