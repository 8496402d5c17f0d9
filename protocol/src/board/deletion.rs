//! A deletion says what its author had seen, so that it takes nothing else with it.

use super::grid::{ColumnWidth, Grid, Slot};
use super::style::{FillColor, TextAlign};
use super::{
    Deleted, EndBinding, Kind, Listed, Object, ParentFrame, Path, PlacedCrop, Placement, Register,
    SessionId, Stamp, StartBinding, Tag, Text, Write,
};
use crate::wire::Reader;

/// A fuller reading of the register [`Deleted`]. One that has only the flag beats any edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// It beats any edit but a text later than this one.
    Deleted { text: Stamp },
    /// The making was undone, which beats nobody else's work. `others` is a digest of the values of
    /// theirs that were there, and were no reason to leave it.
    Undone { others: u64 },
    /// As `Deleted`. An owner took back the making.
    TakenBack { text: Stamp },
}

impl Deletion {
    /// Of an object as its deleter sees it.
    pub fn of(object: Option<&Object>) -> Self {
        Self::Deleted { text: object.and_then(|it| it.stamp(Text::TAG)).unwrap_or_default() }
    }

    pub fn undoing(object: Option<&Object>, by: SessionId) -> Self {
        Self::Undone { others: object.map_or(0, |object| object.digest_of_others(by)) }
    }
}

/// It shares that register's row in the table.
impl Listed for Deletion {
    const LISTED_TAG: Tag = Deleted::TAG;
}

impl Register for Deletion {
    fn encode(&self) -> Vec<u8> {
        let (cause, text) = match self {
            Self::Deleted { text } => (2, text),
            Self::Undone { others } => return [&[3], &others.to_be_bytes()[..]].concat(),
            Self::TakenBack { text } => (4, text),
        };
        let mut out = vec![cause];
        text.put(&mut out);
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        match from.byte()? {
            2 => Some(Self::Deleted { text: Stamp::read(&mut from)? }),
            3 => Some(Self::Undone { others: u64::from_be_bytes(from.array()?) }),
            4 => Some(Self::TakenBack { text: Stamp::read(&mut from)? }),
            _ => None,
        }
    }
}

impl Object {
    /// The writes that someone meant, and that don't merely follow from a change to something else.
    pub fn deliberate_writes(&self) -> impl Iterator<Item = Write<'_>> {
        // Whoever bends a bound connector writes its bindings too.
        let is_bound = self.get::<StartBinding>().is_some() || self.get::<EndBinding>().is_some();
        // A table's part comes with its row or column, and takes its place and look from the table.
        let part_made = self.get::<Slot>().and_then(|_| self.stamp(Kind::TAG));
        self.writes().filter(move |write| match write.tag {
            Text::TAG | FillColor::TAG | TextAlign::TAG | ColumnWidth::TAG => {
                Some(write.stamp) != part_made
            }
            _ if part_made.is_some() => false,
            Deleted::TAG | ParentFrame::TAG | PlacedCrop::TAG | Grid::TAG => false,
            Path::TAG | Placement::TAG => !is_bound,
            _ => true,
        })
    }

    fn digest_of_others(&self, own: SessionId) -> u64 {
        let others = self.deliberate_writes().filter(|write| write.stamp.session != own);
        others.fold(0, |digest, Write { tag, value, .. }| {
            let words = Text::decode(value).filter(|_| tag == Text::TAG).map(|text| text.content);
            match words.as_ref().map_or(value, |words| words.trim().as_bytes()) {
                [] if tag == Text::TAG => digest,
                value => digest ^ xxhash_rust::xxh3::xxh3_64_with_seed(value, tag.into()),
            }
        })
    }

    /// As [`Self::revival`], just after `patch` was merged. What an undo or a redo puts in a
    /// deleted object is no news, and taking that back couldn't delete it again.
    pub fn revival_after(&self, patch: &Self) -> Option<Self> {
        let is_undone = matches!(self.get()?, Deletion::Undone { .. });
        let is_news = |write: Write| write.stamp.step == 0 && (is_undone || write.tag == Text::TAG);
        let may_bring_news =
            patch.write(Deleted::TAG) == self.write(Deleted::TAG) || patch.writes().any(is_news);
        self.revival().filter(|_| may_bring_news)
    }

    /// The patch that brings it back, if its deletion would take work that the deleter never saw.
    /// Every relay makes the same one.
    pub fn revival(&self) -> Option<Self> {
        let deleted = self.stamp(Deleted::TAG)?;
        let takes_unseen_work = match self.get()? {
            Deletion::Undone { others } => {
                ![0, others].contains(&self.digest_of_others(deleted.session))
            }
            Deletion::Deleted { text } | Deletion::TakenBack { text } => {
                let typed = self.stamp(Text::TAG)?;
                typed.session != deleted.session
                    && typed.original() > text.original()
                    && !self.get::<Text>()?.content.trim().is_empty()
            }
        };
        let cleared = Write { tag: Deleted::TAG, stamp: deleted.next_repair(), value: &[] };
        takes_unseen_work.then(|| Self::from_writes(self.id(), [cleared]))
    }
}
