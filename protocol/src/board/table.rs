//! The one table of an object's registers: each one's tag, what a purge does to it, and what it names.
//!
//! A register without a row doesn't compile, and nor do two rows with one tag. A tag is never
//! reused, and a value's encoding never changes. Browsers may write 1 to 127.

use super::common::*;
use super::grid::{CellHeight, ColumnWidth, Grid, HeaderRow, Refilled, Slot};
use super::page::{DarkGround, PdfPage, WordBoxes};
use super::register::{Listed, Register, Tag};
use super::slide::*;
use super::style::*;
use super::{BlobId, ObjectId, Path, Placement, Text};

/// Something that a register names. Relays index objects by these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Its frame, its table, or a shape that it is bound to.
    Object(ObjectId),
    Group(ObjectId),
    /// The stroke that the eraser cut it from.
    Original(ObjectId),
    Blob(BlobId),
    /// Every frame names this, so that a board's slides can be found.
    AllFrames,
    /// Every page of a PDF names this, so that a deck can be replaced.
    AllPages,
}

/// The id that a copy names in place of a target, or `None` for it to name nothing.
pub type Remap<'a> = &'a dyn Fn(Target) -> Option<ObjectId>;

/// What a purge does to a register's overwritten values.
enum Purge {
    /// It holds what people wrote. No value may start with 0xff, since a blank must beat them all.
    Blank,
    /// It holds where an object is, or how it looks.
    Keep,
}

macro_rules! table {
    ($($tag:literal $name:ident: $purge:ident $(, names: $names:expr $(, copy: $copy:expr)?)?;)*) => {
        $(impl Listed for $name { const LISTED_TAG: Tag = $tag; })*

        #[expect(dead_code, reason = "it only makes a repeated tag an error")]
        enum Tags { $($name = $tag),* }

        /// Whether a purge blanks a register's overwritten values.
        pub fn is_content(tag: Tag) -> bool {
            match tag {
                $($tag => matches!(Purge::$purge, Purge::Blank),)*
                _ => false,
            }
        }

        pub(super) fn add_targets(tag: Tag, value: &[u8], to: &mut Vec<Target>) {
            match tag {
                $($($tag => to.extend(read::<$name, _>(value, $names).into_iter().flatten()),)?)*
                _ => {}
            }
        }

        /// The value that a copy has, where that differs. An empty one means "not set".
        pub(super) fn remapped(tag: Tag, value: &[u8], remap: Remap) -> Option<Vec<u8>> {
            match tag {
                $($($($tag => rewrite::<$name>(value, remap, $copy),)?)?)*
                _ => None,
            }
        }
    };
}

table! {
    0 Purged: Keep;
    1 Kind: Keep, names: |kind| match kind {
        Kind::Frame => Some(Target::AllFrames),
        Kind::Page => Some(Target::AllPages),
        _ => None,
    };
    2 Placement: Keep;
    3 Deleted: Keep;
    4 ZOrder: Keep;
    5 Path: Blank;
    6 StrokeColor: Keep;
    7 FillColor: Keep;
    8 StrokeWidth: Keep;
    9 Opacity: Keep;
    10 FontSize: Keep;
    11 LineHeight: Keep;
    12 TextColor: Keep;
    13 Roughness: Keep;
    14 Brush: Keep;
    15 Dash: Keep;
    16 FillStyle: Keep;
    17 Corners: Keep;
    18 Route: Keep;
    19 Font: Keep;
    20 Locked: Keep;
    45 Rank: Keep;
    46 Skipped: Keep;
    47 NotASlide: Keep;
    48 Paper: Keep;
    49 OwnerLocked: Keep;
    50 Clips: Keep;
    61 DarkGround: Keep;
    21 Groups: Keep, names: |groups| groups.0.into_iter().map(Target::Group),
        copy: |groups, to| Some(Groups(groups.0.into_iter().map(Target::Group).filter_map(to).collect()));
    22 ParentFrame: Keep, names: |frame| [Target::Object(frame.0)],
        copy: |frame, to| to(Target::Object(frame.0)).map(ParentFrame);
    23 StartBinding: Keep, names: |end| [Target::Object(end.0.target)],
        copy: |end, to| rebound(end.0, to).map(StartBinding);
    24 EndBinding: Keep, names: |end| [Target::Object(end.0.target)],
        copy: |end, to| rebound(end.0, to).map(EndBinding);
    25 Image: Blank, names: |image| [Target::Blob(image.blob)];
    26 Hyperlink: Blank;
    27 Foreign: Blank;
    28 Text: Blank;
    29 PlacedCrop: Keep;
    30 TextAlign: Keep;
    31 VerticalAlign: Keep;
    32 FixedWidth: Keep;
    33 StartHead: Keep;
    34 EndHead: Keep;
    35 Seed: Keep;
    36 CornerRadius: Keep;
    37 Typesetting: Blank;
    38 LabelPosition: Keep;
    39 Streamline: Keep;
    40 Piece: Keep, names: |piece| [Target::Original(piece.of)];
    41 PdfPage: Blank;
    42 WordBoxes: Blank;
    55 Slot: Keep, names: |slot| [Target::Object(slot.table)],
        copy: |slot, to| Some(Slot { table: to(Target::Object(slot.table))?, ..slot });
    56 Grid: Keep;
    57 ColumnWidth: Keep;
    58 HeaderRow: Keep;
    59 CellHeight: Blank;
    60 Refilled: Keep;
}

fn read<R: Register, T>(value: &[u8], names: fn(R) -> T) -> Option<T> {
    R::decode(value).map(names)
}

fn rewrite<R: Register>(
    value: &[u8],
    remap: Remap,
    copy: fn(R, Remap) -> Option<R>,
) -> Option<Vec<u8>> {
    Some(copy(R::decode(value)?, remap).map_or_else(Vec::new, |copied| copied.encode()))
}

fn rebound(end: Binding, remap: Remap) -> Option<Binding> {
    Some(Binding { target: remap(Target::Object(end.target))?, ..end })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Change;

    #[test]
    fn a_purge_blanks_what_people_wrote() {
        let content: Vec<_> = (0..=Tag::MAX).filter(|&tag| is_content(tag)).collect();
        assert_eq!(
            content,
            [
                Path::TAG,
                Image::TAG,
                Hyperlink::TAG,
                Foreign::TAG,
                Text::TAG,
                Typesetting::TAG,
                PdfPage::TAG,
                WordBoxes::TAG,
                CellHeight::TAG
            ]
        );
    }

    #[test]
    fn a_copy_names_only_what_it_is_given() {
        let [own, group, frame, new] = [0, 1, 2, 3].map(|index| ObjectId::nth(b"", index));
        let change =
            Change::new(own).set(&Kind::Frame).set(&Groups(vec![group])).set(&ParentFrame(frame));
        assert_eq!(change.preview().references(), [group, frame]);
        let copy = change.remapped(&|target| (target == Target::Group(group)).then_some(new));
        assert_eq!(copy.preview().targets(), [Target::AllFrames, Target::Group(new)]);
        assert_eq!(copy.value(ParentFrame::TAG), None);
    }
}
