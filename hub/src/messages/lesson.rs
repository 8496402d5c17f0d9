//! What relays tell each other of their lessons, by broadcast.

use protocol::board::{BoardId, Millis, PersonId};
use protocol::region::Bounds;
use protocol::session::lesson::{Named, OnSlide, Press};
use protocol::session::{Role, Seat};
use protocol::wire::tagged_enum;
use serde::{Deserialize, Serialize};

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum LessonMessage {
        /// `kept` are those of `left` whose people may come back. `slides` go with `taken`.
        1 => Seats {
            board: BoardId,
            taken: Vec<Attendee>,
            left: Vec<Seat>,
            kept: Option<Vec<Seat>>,
            slides: Option<Vec<(Seat, OnSlide)>>,
        },
        /// Between these two the sender lists all of its seats. Any others have gone.
        2 => ListBegins,
        3 => ListEnds,
        4 => LowerHand { board: BoardId, of: Option<PersonId> },
        5 => Asked { board: BoardId, round: u64, asker: PersonId, question: String },
        6 => Pressed { board: BoardId, round: u64, press: Press },
        /// None of the sender's seats can still beat the presses so far.
        7 => Settled { board: BoardId, round: u64 },
        8 => Closed { board: BoardId, round: u64 },
        /// A page has reloaded or reconnected, and has another seat now.
        9 => Returned { board: BoardId, from: Seat, to: Seat },
    }
}

impl LessonMessage {
    pub fn board(&self) -> Option<BoardId> {
        match *self {
            Self::Seats { board, .. }
            | Self::LowerHand { board, .. }
            | Self::Asked { board, .. }
            | Self::Pressed { board, .. }
            | Self::Settled { board, .. }
            | Self::Closed { board, .. }
            | Self::Returned { board, .. } => Some(board),
            Self::ListBegins | Self::ListEnds | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attendee {
    pub seat: Seat,
    pub who: Named,
    pub role: Role,
    /// When they came in, raised their hand, and began to present.
    pub since: Millis,
    pub hand: Option<Millis>,
    pub presenting: Option<Millis>,
    /// Whose view they follow, and the area that they show to their own followers.
    pub follows: Option<Seat>,
    pub showing: Option<Bounds>,
    /// It travels apart, since an older relay can't skip a field of this.
    #[serde(skip)]
    pub slide: Option<OnSlide>,
}
