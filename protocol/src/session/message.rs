//! What a browser and a relay say to each other. A WebSocket frame holds one or more messages.

use super::lesson::{News, Request};
use super::{Cause, Lane, Links, Role};
use crate::board::{BoardId, Key, Millis, Object, ObjectId, Paper, PersonId};
use crate::region::{Bounds, Cell, Region};
use crate::wire::{self, tagged_enum};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Raised only for a change that older peers can't skip over.
pub const VERSION: u16 = 1;

/// The largest frame that a relay reads.
pub const MAX_FRAME_BYTES: usize = 256 * 1024;
pub const MAX_NAME_CHARS: usize = 40;
pub const MAX_TITLE_CHARS: usize = 200;
/// A claim on more objects than this covers the first of them.
pub const MAX_CLAIMED: usize = 256;
/// A claim that isn't repeated ends after this long.
pub const CLAIM_LAPSE_MS: u64 = 4000;

/// One connection's short name, the same on every relay.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Seat(pub u32);

/// A page's own number for an edit, by which it is told what became of it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct EditNumber(pub u64);

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum ToRelay {
        /// The first message. `secret` is what makes this browser the same person each time.
        1 => Hello { version: u16, board: BoardId, key: Key, secret: Key, name: String },
        /// `join` gives the digest of what the client holds of each region, nearest first.
        2 => Watch { viewport: Bounds, join: Vec<(Region, u64)>, leave: Vec<Region> },
        /// Answers `Differs` with the fingerprints of what the client holds.
        3 => Have { region: Region, fingerprints: Vec<u64> },
        /// Applied whole or not at all. `seed` proves that the stamps are this person's.
        4 => Edit { number: EditNumber, seed: u64, objects: Vec<Object> },
        /// Passed on, unread, to those who watch `cell`.
        5 => Live { lane: Lane, cell: Cell, update: ByteBuf },
        6 => Ask { number: u32, query: Query },
        7 => Rename { name: String },
        8 => Retitle { title: String },
        45 => SetPaper { paper: Paper },
        /// Replaces this seat's claim. It lapses unless it is repeated.
        9 => Claim { cell: Cell, objects: Vec<ObjectId> },
        32 => Lesson { request: Request },
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum ToClient {
        /// Sent again whenever the client's idea of the time proves wrong.
        1 => Welcome { seat: Seat, time: Millis },
        /// Sent after `Welcome`, and again whenever any of it changes.
        2 => Facts { facts: Facts },
        /// The last message on a connection.
        3 => Goodbye { refusal: Refusal },
        /// Sent on a quiet link, because a script can't see ping frames.
        4 => Beat,
        /// Whole objects, which replace what the client holds of them.
        5 => Objects { objects: Vec<Object> },
        /// Registers to merge into an object that the client holds.
        6 => Patch { patch: Object },
        /// The object was deleted, or moved to where this client isn't watching.
        7 => Left { id: ObjectId },
        /// Once the client drops the objects with these fingerprints, it holds the region
        /// complete, with this digest. Every later edit there follows.
        8 => Joined { region: Region, digest: u64, drop: Vec<u64> },
        9 => Differs { region: Region },
        /// The region is too full to send: fetch its tile. Repeated when the tile changes.
        10 => Overview { region: Region, version: u64 },
        11 => Saved { numbers: Vec<EditNumber> },
        12 => Refused { number: EditNumber, refusal: Refusal },
        13 => Live { seat: Seat, update: ByteBuf },
        14 => Gone { seat: Seat },
        15 => Roster { count: u32, sample: Vec<Member> },
        /// Any objects that it names have just come in `Objects`.
        16 => Answer { number: u32, answer: Answer },
        17 => Claimed { claim: Claim },
        32 => Lesson { news: News },
        /// The relay has sent what it has of the region and will pass on edits, but may lack some.
        /// `Differs` follows when it can vouch for the region again.
        18 => Partial { region: Region },
        /// Comes before the goodbye of a relay that is behind: these relays can take the session.
        19 => Elsewhere { relays: Vec<String> },
        /// Comes after `Welcome` if the board has seen a later time than the relay's clock shows.
        20 => BoardTime { time: Millis },
    }
}

tagged_enum! {
    /// A question about parts of the board that the client may not hold.
    #[derive(Clone, Debug, PartialEq)]
    pub enum Query {
        1 => Objects { ids: Vec<ObjectId> },
        /// The objects whose boxes touch an area.
        2 => Within { area: Bounds },
        /// The objects that name any of these as a group, a frame or a bound shape.
        3 => Linked { ids: Vec<ObjectId> },
        /// The objects whose text holds these words, in any case.
        4 => Search { text: String },
        5 => Extent,
        6 => Pulse,
        /// Every frame, wherever it is.
        32 => Frames,
        /// Every page of a PDF, likewise.
        40 => Pages,
        /// Which relays have viewers in the regions that this client watches.
        7 => Holders,
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum Answer {
        /// `complete` is false if there were too many to send.
        1 => Objects { ids: Vec<ObjectId>, complete: bool },
        /// The box round everything, and a few hundred smaller ones with their object counts.
        2 => Extent { bounds: Option<Bounds>, patches: Vec<(Bounds, u64)> },
        /// The board's size, and running totals of the edits and live updates made on it.
        3 => Pulse { objects: u64, stored_bytes: u64, messages: u64, bytes: u64 },
        /// The connection was lost first, or the relay doesn't know the question.
        4 => Unavailable,
        /// Relays' names. The first of each list leads the region.
        5 => Holders { regions: Vec<(Region, Vec<String>)> },
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum Refusal {
        /// There is no such board, or the key isn't one of its keys. A relay doesn't say which.
        1 => WrongKey,
        2 => Revoked,
        3 => Version { relay: u16 },
        4 => ReadOnly,
        /// The stamps are from the future, or from another person. Stamp the edit again.
        5 => Stamp,
        /// Nothing is wrong with the request: try again, here or on another relay.
        6 => Later { cause: String, code: Option<Cause> },
        /// Final, for a cause that is fit to show.
        7 => Denied { cause: String, code: Option<Cause> },
        32 => Purged,
        33 => Removed,
        34 => DoorClosed,
        35 => Full,
    }
}

impl Refusal {
    /// The header that gives a failed HTTP request's refusal, beside the English in its body.
    pub const HEADER: &str = "quadboard-refusal";

    pub fn later(code: Cause) -> Self {
        Self::Later { cause: code.to_string(), code: Some(code) }
    }

    pub fn denied(code: Cause) -> Self {
        Self::Denied { cause: code.to_string(), code: Some(code) }
    }

    pub fn to_header(&self) -> String {
        URL_SAFE_NO_PAD.encode(wire::encode(self))
    }

    /// `None` also for one that this version doesn't know, which the body words better.
    pub fn from_header(value: &str) -> Option<Self> {
        wire::decode(&URL_SAFE_NO_PAD.decode(value).ok()?).ok().filter(|it| *it != Self::Unknown)
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::WrongKey => "This link opens no board here. Check that it was copied whole.",
            Self::Revoked => "The board's owner has replaced this link. Ask for the new one.",
            Self::Version { .. } => "The relay runs another version of Quadboard. Reload the page.",
            Self::ReadOnly => "You may view this board, but not change it.",
            Self::Stamp => "The change is dated in the future, or signed by someone else.",
            Self::Purged => "This board has been deleted for good.",
            Self::Removed => "The board's owner has removed you from it.",
            Self::DoorClosed => "The board's owner has closed it to newcomers for now.",
            Self::Full => "Every seat at this board is taken. Try again when someone has left.",
            Self::Later { cause, .. } | Self::Denied { cause, .. } => cause,
            Self::Unknown => "The relay refused, for a reason that this version doesn't know.",
        })
    }
}

impl std::error::Error for Refusal {}

tagged_enum! {
    /// How things stand for one client. It is an enum only so that it can gain fields.
    #[derive(Clone, Debug, PartialEq)]
    pub enum FactsRecord {
        1 => Facts {
            title: String,
            role: Role,
            may_write: bool,
            links: Links,
            relays: Vec<String>,
            reconciled: bool,
            trouble: Option<String>,
            trouble_code: Option<Cause>,
            paper: Option<Paper>,
        },
    }
}

/// How things stand for one client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "FactsRecord", into = "FactsRecord")]
pub struct Facts {
    pub title: String,
    pub role: Role,
    pub may_write: bool,
    pub links: Links,
    /// The public URLs of the cluster's other relays, to move to if this one fails.
    pub relays: Vec<String>,
    /// False while the relay may be missing edits that others in its cluster have.
    pub reconciled: bool,
    /// Why the relay can't save just now, in English and, unless the relay is older, as a code.
    pub trouble: Option<String>,
    pub trouble_code: Option<Cause>,
    /// The board's own, if it has ever been chosen.
    pub paper: Option<Paper>,
}

impl Facts {
    /// The pen lets a viewer write on the board, but not rename it.
    pub fn may_retitle(&self) -> bool {
        self.may_write && self.role >= Role::Edit
    }
}

impl From<FactsRecord> for Facts {
    fn from(record: FactsRecord) -> Self {
        match record {
            FactsRecord::Facts {
                title,
                role,
                may_write,
                links,
                relays,
                reconciled,
                trouble,
                trouble_code,
                paper,
            } => Self {
                title,
                role,
                may_write,
                links,
                relays,
                reconciled,
                trouble,
                trouble_code,
                paper,
            },
            FactsRecord::Unknown => Self::default(),
        }
    }
}

impl From<Facts> for FactsRecord {
    fn from(
        Facts { title, role, may_write, links, relays, reconciled, trouble, trouble_code, paper }: Facts,
    ) -> Self {
        Self::Facts {
            title,
            role,
            may_write,
            links,
            relays,
            reconciled,
            trouble,
            trouble_code,
            paper,
        }
    }
}

/// Someone who has the board open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub seat: Seat,
    pub person: PersonId,
    pub name: String,
    pub role: Role,
    pub viewport: Bounds,
}

/// The objects that someone is dragging or typing in. With none, they have let go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub seat: Seat,
    pub name: String,
    pub objects: Vec<ObjectId>,
}

/// Cuts text to a length, without the characters that would break a line of a list or a log.
pub fn tidy(text: &str, most_chars: usize) -> String {
    text.trim().chars().filter(|c| !c.is_control()).take(most_chars).collect()
}
