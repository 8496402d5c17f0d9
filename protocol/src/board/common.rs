//! The registers that say what an object is and how it relates to others.

use super::register::{Register, choice_register, flag_register, packed_register};
use super::{BlobId, Millis, ObjectId};
use serde::{Deserialize, Serialize};

flag_register! {
    /// Gone for good. It beats every stamp, and a merge with it drops all other registers.
    Purged
}

choice_register! {
    Kind {
        Stroke = 1,
        Line = 2,
        Arrow = 3,
        Rectangle = 4,
        Ellipse = 5,
        Diamond = 6,
        Text = 7,
        Note = 8,
        Frame = 9,
        Image = 10,
        /// Imported content that we keep for export but can only show a placeholder for.
        Foreign = 11,
        Triangle = 12,
        /// A page of a PDF.
        Page = 13,
        Table = 14,
        /// A part of a table: a cell, or a row or column.
        Cell = 15,
    }
}

flag_register! {
    /// Off the board. Clearing it brings the same object back.
    Deleted
}

flag_register! { Locked }

/// A stacking key: objects are painted in the byte order of these.
///
/// A key starts with a time, because no browser knows the board's topmost key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZOrder(Vec<u8>);

impl ZOrder {
    const TOPS: u64 = 1 << 63;

    /// Above everything stacked before `time`, and above lower `index`es of the same time.
    pub fn top(time: Millis, index: u32) -> Self {
        Self::of_rank(Self::TOPS | Self::ticks(time).saturating_add(index.into()))
    }

    /// Below everything stacked before `time`, and below lower `index`es of the same time.
    pub fn bottom(time: Millis, index: u32) -> Self {
        Self::of_rank((Self::TOPS - 1).saturating_sub(Self::ticks(time) + u64::from(index)))
    }

    /// The time and index of the greatest [`Self::top`] that is no greater. It is `None` for a key
    /// that no clock could have made, since there may be no room above that one.
    pub fn as_top(&self) -> Option<(Millis, u32)> {
        let rank = u64::from_be_bytes(std::array::from_fn(|i| self.0.get(i).copied().unwrap_or(0)));
        let ticks = rank.checked_sub(Self::TOPS).filter(|&ticks| ticks < Self::ticks(1 << 45))?;
        Some((ticks >> 16, u32::from(ticks as u16)))
    }

    fn ticks(time: Millis) -> u64 {
        time.min((1 << 46) - 1) << 16
    }

    fn of_rank(rank: u64) -> Self {
        let mut bytes = rank.to_be_bytes().to_vec();
        // Keys are fractions, so trailing zeros say nothing.
        while bytes.len() > 1 && bytes.last() == Some(&0) {
            bytes.pop();
        }
        Self(bytes)
    }

    /// A key between two others. If they leave no room, it is just above `low`.
    pub fn between(low: &Self, high: &Self) -> Self {
        let mut key = Vec::new();
        let mut capped = low < high;
        loop {
            let digit = |of: &Self| u16::from(of.0.get(key.len()).copied().unwrap_or(0));
            capped &= key.len() < high.0.len();
            let (floor, ceiling) = (digit(low), if capped { digit(high) } else { 256 });
            if ceiling > floor + 1 {
                key.push(floor.midpoint(ceiling) as u8);
                return Self(key);
            }
            capped &= floor == ceiling;
            key.push(floor as u8);
        }
    }
}

impl Register for ZOrder {
    fn encode(&self) -> Vec<u8> {
        if self.0.is_empty() { vec![0] } else { self.0.clone() }
    }

    fn decode(value: &[u8]) -> Option<Self> {
        Some(Self(value.to_vec()))
    }
}

/// The groups that it is in, innermost first. A group is only an id that its members share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Groups(pub Vec<ObjectId>);
packed_register!(Groups, valid: |groups| groups.0.len() <= 64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParentFrame(pub ObjectId);
packed_register!(ParentFrame);

/// Where one end of a connector holds on to a shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub target: ObjectId,
    /// The point that it aims at, as shares of the target's unrotated width and height.
    pub anchor: [f32; 2],
    /// How far short of the target's outline it stops, or `None` to end on the anchor itself.
    pub gap: Option<f32>,
}

impl Binding {
    fn is_valid(&self) -> bool {
        self.anchor.iter().chain(&self.gap).all(|number| number.abs() < 1e6)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StartBinding(pub Binding);
packed_register!(StartBinding, valid: |end| end.0.is_valid());

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndBinding(pub Binding);
packed_register!(EndBinding, valid: |end| end.0.is_valid());

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub blob: BlobId,
    /// The part shown: left, top, width and height, as shares of the whole picture.
    pub crop: Option<[f32; 4]>,
}
packed_register!(Image, valid: |image| image.crop.iter().flatten().all(|n| n.abs() < 1e6));

impl Image {
    /// Its crop or, without one that shows anything, the whole picture.
    pub fn part_shown(self) -> [f64; 4] {
        let crop = self.crop.filter(|crop| crop[2] > 1e-6 && crop[3] > 1e-6);
        crop.unwrap_or([0.0, 0.0, 1.0, 1.0]).map(f64::from)
    }
}

/// The part of a picture that a placement was sized for. It is written with that placement, so a
/// crop that has merged with someone else's move can be told from a stretch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedCrop(pub Option<[f32; 4]>);
packed_register!(PlacedCrop, valid: |crop| crop.0.iter().flatten().all(|n| n.abs() < 1e6));

/// Which part of an earlier stroke the eraser left as this one, in shares of that stroke's length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The piece itself, so that a copy of it is no piece.
    pub id: ObjectId,
    pub of: ObjectId,
    pub span: [f32; 2],
    /// `span`, and what has been rubbed out at either end of it.
    pub reach: [f32; 2],
}
packed_register!(Piece, valid: |piece| {
    [0.0, piece.reach[0], piece.span[0], piece.span[1], piece.reach[1], 1.0].is_sorted()
});

/// A web address as it was given. Whoever opens it must check its scheme.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hyperlink(pub String);
packed_register!(Hyperlink);

impl Hyperlink {
    /// The only ones that are opened, or made a link in an SVG.
    pub const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];
}

/// What an imported element had that no other register holds, as JSON, kept for export.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Foreign(pub String);
packed_register!(Foreign);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_tops_are_higher_and_later_bottoms_lower() {
        let now = 1_800_000_000_000;
        let keys = [
            ZOrder::bottom(now + 1, 0),
            ZOrder::bottom(now, 1),
            ZOrder::bottom(now, 0),
            ZOrder::top(now, 0),
            ZOrder::top(now, 1),
            ZOrder::top(now + 1, 0),
        ];
        assert!(keys.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn there_is_always_room_between_two_keys() {
        let mut rng = fastrand::Rng::with_seed(4);
        let (mut low, mut high) = (ZOrder::top(5, 0), ZOrder::top(5, 1));
        for _ in 0..500 {
            let middle = ZOrder::between(&low, &high);
            assert!(low < middle && middle < high);
            *(if rng.bool() { &mut low } else { &mut high }) = middle;
        }
        assert!(ZOrder::between(&low, &low) > low);
    }
}
