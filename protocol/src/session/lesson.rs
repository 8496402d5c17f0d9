//! What a browser and a relay say to each other to run a lesson. Nothing that a viewer is sent grows
//! with the crowd.

use super::{Refusal, Role, Seat};
use crate::board::{Millis, PersonId};
use crate::region::Bounds;
use crate::wire::tagged_enum;
use serde::{Deserialize, Serialize};

pub const MAX_QUESTION_CHARS: usize = 200;

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum Request {
        /// With `since`, from `HandRaised`, it is only said again on a new connection.
        1 => Hand { raised: bool, since: Option<Millis> },
        /// For an owner, or whoever has the pen. It takes over from anyone else, unless it only
        /// `resumes` what this page was doing in an earlier seat.
        2 => Present { on: bool, resumes: Option<Seat> },
        /// What followers should see. Sent while presenting or followed.
        3 => Show { area: Bounds, slide: Option<OnSlide> },
        /// With `person`, from `Leader`, they are found even if they have another seat by now.
        4 => Follow { seat: Option<Seat>, person: Option<PersonId> },
        /// `reaction_ms` is by the presser's own clock, from when the question was on their screen.
        5 => Press { round: u64, reaction_ms: u32 },
        /// Answers `Call`: that much time has passed here without a press.
        6 => CheckIn { round: u64 },
        7 => Command { command: LessonCommand },
        /// This page had that seat before it reloaded or lost its connection.
        8 => Return { seat: Seat },
    }
}

tagged_enum! {
    /// What only an owner may ask.
    #[derive(Clone, Debug, PartialEq)]
    pub enum LessonCommand {
        /// A board has one pen. With nobody named, the owner takes it back.
        1 => GivePen { to: Option<PersonId> },
        2 => ReadOnly { on: bool },
        3 => Door { closed: bool },
        4 => Seats { limit: Option<u32> },
        5 => Remove { person: PersonId },
        6 => Readmit { person: PersonId },
        /// With nobody named, everyone's.
        7 => LowerHand { of: Option<PersonId> },
        /// Narrows this owner's `Roll` to the names that hold this text.
        8 => Search { text: String },
        9 => OpenBuzzer { question: String },
        10 => CloseBuzzer,
    }
}

tagged_enum! {
    #[derive(Clone, Debug, PartialEq)]
    pub enum News {
        1 => Rules { read_only: bool, door_closed: bool, seats: Option<u32>, pen: Option<Named> },
        /// Someone who is `away` has lost their connection, and their place is being kept.
        2 => Presenter { presenter: Option<(Seat, Named)>, away: Option<bool> },
        /// What the presenter, or someone followed, is showing. With no area, they have left.
        3 => View { seat: Seat, area: Option<Bounds>, slide: Option<OnSlide> },
        4 => Followed { by_anyone: bool },
        5 => HandLowered,
        6 => PresentingEnded,
        7 => Roll { roll: Roll, away: Option<Vec<PersonId>> },
        /// Someone who has just come in is told how long the question has been open.
        8 => Buzzer { buzzer: Option<Buzzer>, open_ms: Option<u32> },
        /// Someone has pressed after this long. Check in once as long has passed here.
        9 => Call { round: u64, after_ms: u32 },
        /// `cause` is the English for `refusal`.
        10 => Declined { cause: String, refusal: Option<Refusal> },
        /// `since` is the hand's place in the queue.
        11 => HandRaised { since: Millis },
        /// Who is being followed at the seat that was `asked` for, and the seat that they have now.
        12 => Leader { asked: Seat, seat: Seat, who: Named, away: bool },
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    pub person: PersonId,
    pub name: String,
}

/// Says that the area being shown is a slide. It is all that a follower needs to know of the deck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OnSlide {
    pub frame: Bounds,
    /// The one to fetch ahead.
    pub next: Option<Bounds>,
}

/// What the owner has set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Only owners, and whoever has the pen, may write.
    pub read_only: bool,
    /// Only owners, and those who were in when it closed, may join.
    pub door_closed: bool,
    /// How many people may be in at once, apart from owners.
    pub seats: Option<u32>,
    pub pen: Option<Named>,
}

/// The owner's list of who is in, on every relay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roll {
    /// The first of those who match the search: raised hands in their order, then by name.
    pub people: Vec<Listed>,
    pub matches: u32,
    pub hands: u32,
    /// The first of those who were removed and match the search.
    pub removed: Vec<Named>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub seat: Seat,
    pub who: Named,
    pub role: Role,
    pub hand_raised: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buzzer {
    pub round: u64,
    pub asker: PersonId,
    pub question: String,
    /// The quickest few, in order.
    pub quickest: Vec<Press>,
    pub presses: u32,
    /// Whether the first of them has won. Until then, a quicker press may be on its way.
    pub decided: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Press {
    pub who: Named,
    pub reaction_ms: u32,
}
