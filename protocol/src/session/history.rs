//! What a relay's history routes take and give, as JSON. Times are milliseconds since 1970.

use crate::board::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// Times at which the board changed, oldest first: the latest edits, and a sample of the rest.
    pub moments: Vec<Millis>,
    /// The latest first.
    pub authors: Vec<Contributor>,
}

/// A person who changed the board, or one restore or take-back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contributor {
    pub id: String,
    pub name: String,
    pub is_person: bool,
    pub edits: u64,
    pub first: Millis,
    pub last: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rewind {
    /// Makes the board as it was.
    Restore { to: Millis },
    /// Takes back what one contributor did, or did after a time.
    TakeBack { id: String, after: Option<Millis> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewound {
    /// The contributor to take back in order to undo this.
    pub id: String,
    /// How many objects it changed.
    pub objects: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "purge", rename_all = "snake_case")]
pub enum Purge {
    /// Deleted objects, their images, and what was overwritten in the others.
    Deleted,
    Board,
}
