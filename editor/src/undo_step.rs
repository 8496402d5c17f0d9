//! Decides which edits join the latest undo step. The steps themselves are the client's.

use crate::Property;
use protocol::board::{Millis, ObjectId};

/// Like edits this close together are one undo step.
const RUN_MILLIS: Millis = 700;

/// Edits that come in bursts, from a held key or a slider.
#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    Nudging,
    Styling(Property),
}

#[derive(Default)]
pub struct UndoStep {
    /// Counts steps, so that a late addition can tell whether its own is still the latest.
    pub number: u64,
    /// The run of like edits that this step holds, and when it last grew.
    pub run: Option<(Run, Millis)>,
    /// The objects whose words or font it set, which are sized again when a font arrives.
    pub worded: Vec<ObjectId>,
    /// What an undo has just taken off the board. Someone's work that it hadn't seen brings it back.
    pub removed: Vec<ObjectId>,
}

impl UndoStep {
    pub fn advance(&mut self) {
        *self = Self { number: self.number + 1, ..Self::default() };
    }

    /// This step's number, if an edit of `run` should join it.
    pub fn continued_by(&self, run: Run, now: Millis) -> Option<u64> {
        let (last, at) = self.run?;
        (last == run && now.abs_diff(at) < RUN_MILLIS).then_some(self.number)
    }
}
