//! A deletion says what its author had seen, so that it takes nothing else with it.

use super::{
    Deleted, EndBinding, Object, ParentFrame, Path, PlacedCrop, Placement, Register, Stamp,
    StartBinding, Tag, Text, Write,
};
use crate::wire::Reader;

/// A fuller reading of the register [`Deleted`]. One that has only the flag beats any edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deletion {
    pub cause: Cause,
    /// Of the text, or for an undo of the latest write by anyone else.
    pub seen: Stamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It beats any edit but words that its author had not seen.
    Deleted = 2,
    /// It beats nothing that anyone else has done unseen.
    Undone = 3,
    /// As `Deleted`. An owner took back the object's making.
    TakenBack = 4,
}

impl Register for Deletion {
    const TAG: Tag = Deleted::TAG;

    fn encode(&self) -> Vec<u8> {
        let mut out = vec![self.cause as u8];
        self.seen.put(&mut out);
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        let number = from.byte()?;
        let mut causes = [Cause::Deleted, Cause::Undone, Cause::TakenBack].into_iter();
        let cause = causes.find(|&cause| cause as u8 == number)?;
        Some(Self { cause, seen: Stamp::read(&mut from)? })
    }
}

impl Object {
    /// The writes that someone meant, and that don't merely follow from a change to something else.
    pub fn deliberate_writes(&self) -> impl Iterator<Item = Write<'_>> {
        // Whoever bends a bound connector writes its bindings too.
        let is_bound = self.get::<StartBinding>().is_some() || self.get::<EndBinding>().is_some();
        self.writes().filter(move |write| match write.tag {
            Deleted::TAG | ParentFrame::TAG | PlacedCrop::TAG => false,
            Path::TAG | Placement::TAG => !is_bound,
            _ => true,
        })
    }

    /// The patch that brings it back, if its deletion would take work that the deleter never saw.
    /// Every relay makes the same one.
    pub fn revival(&self) -> Option<Self> {
        let (Deletion { cause, seen }, deleted) = (self.get()?, self.stamp(Deleted::TAG)?);
        let has_words = self.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
        let is_unseen_work = |write: Write| {
            (cause == Cause::Undone || write.tag == Text::TAG && has_words)
                && write.stamp.session != deleted.session
                && write.stamp.original() > seen.original()
        };
        let cleared = Write { tag: Deleted::TAG, stamp: deleted.next_repair(), value: &[] };
        let is_revived = self.deliberate_writes().any(is_unseen_work);
        is_revived.then(|| Self::from_writes(self.id(), [cleared]))
    }
}
