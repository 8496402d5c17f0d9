//! Live traffic: what people are doing before it becomes an edit. It is never stored, and any of it
//! may be lost, so each update makes sense alone.
//!
//! Ink and cursors are most of a relay's bytes, so they are packed by hand.

use crate::board::style::{Brush, Color};
use crate::board::{Change, ObjectId, PathPoint, PersonId, Register};
use crate::region::COORDINATE_LIMIT;
use crate::wire::{self, Reader, put_signed, put_unsigned};
use serde::{Deserialize, Serialize};

/// The largest update that a relay passes on.
pub const MAX_LIVE_BYTES: usize = 12 * 1024;

/// All that a relay needs to know about an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub enum Lane {
    /// Every update counts, and is kept for those who arrive in mid-stroke.
    Ink,
    /// Ends the ink that is kept.
    InkEnd,
    /// Only the latest counts, and only a sample of a crowd's are passed on.
    Cursor,
    /// Only the latest with this number counts.
    Latest(u8),
}

impl From<u8> for Lane {
    fn from(number: u8) -> Self {
        match number {
            0 => Self::Ink,
            1 => Self::InkEnd,
            2 => Self::Cursor,
            _ => Self::Latest(number),
        }
    }
}

impl From<Lane> for u8 {
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Ink => 0,
            Lane::InkEnd => 1,
            Lane::Cursor => 2,
            Lane::Latest(number) => number,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InkStyle {
    pub color: Color,
    pub width: f32,
    /// In percent.
    pub opacity: u8,
    pub brush: Brush,
    /// A laser's trail fades, and never becomes an object.
    pub laser: bool,
}

impl Default for InkStyle {
    fn default() -> Self {
        Self { color: Color::INK, width: 2.0, opacity: 100, brush: Brush::Pen, laser: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum LiveUpdate {
    /// Points from number `first` on. `stroke` is the end of the id that the stroke will have.
    Ink {
        stroke: [u8; 4],
        style: InkStyle,
        first: u32,
        points: Vec<PathPoint>,
    },
    InkEnd {
        stroke: [u8; 4],
        cancelled: bool,
    },
    Cursor {
        x: f64,
        y: f64,
    },
    /// Objects as they would be if the drag ended now. With none, it has ended.
    Preview {
        changes: Vec<Change>,
    },
    Name {
        person: PersonId,
        name: String,
    },
}

const INK: u8 = 0;
const INK_END: u8 = 1;
const CURSOR: u8 = 2;
const PREVIEW: u8 = 3;
const NAME: u8 = 4;

const BRUSH_BITS: u8 = 7;
const LASER: u8 = 8;
const PRESSURE: u8 = 16;
const COLOR: u8 = 32;
const WIDTH: u8 = 64;
const OPACITY: u8 = 128;

const CURSOR_STEPS: f64 = 16.0;

impl LiveUpdate {
    pub fn stroke_of(id: ObjectId) -> [u8; 4] {
        id.tail()
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::Ink { .. } => Lane::Ink,
            Self::InkEnd { .. } => Lane::InkEnd,
            Self::Cursor { .. } => Lane::Cursor,
            Self::Preview { .. } => Lane::Latest(PREVIEW),
            Self::Name { .. } => Lane::Latest(NAME),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = vec![self.lane().into()];
        match self {
            Self::Ink { stroke, style, first, points } => {
                out.extend(stroke);
                put_unsigned(&mut out, (*first).into());
                put_ink(&mut out, style, points);
            }
            Self::InkEnd { stroke, cancelled } => {
                out.extend(stroke);
                out.push((*cancelled).into());
            }
            Self::Cursor { x, y } => {
                put_signed(&mut out, on_grid(*x, CURSOR_STEPS));
                put_signed(&mut out, on_grid(*y, CURSOR_STEPS));
            }
            Self::Preview { changes } => wire::append(&mut out, changes),
            Self::Name { person, name } => wire::append(&mut out, &(person, name)),
        }
        out
    }

    /// Gives `None` for an update that is broken, or of a kind that this version doesn't know.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut from = Reader(bytes);
        Some(match from.byte()? {
            INK => {
                let (stroke, first) = (from.array()?, from.unsigned()?.try_into().ok()?);
                let (style, points) = read_ink(&mut from)?;
                Self::Ink { stroke, style, first, points }
            }
            INK_END => Self::InkEnd { stroke: from.array()?, cancelled: from.byte()? != 0 },
            CURSOR => Self::Cursor {
                x: off_grid(from.signed()?, CURSOR_STEPS),
                y: off_grid(from.signed()?, CURSOR_STEPS),
            },
            PREVIEW => Self::Preview { changes: wire::decode(from.0).ok()? },
            NAME => wire::decode(from.0).map(|(person, name)| Self::Name { person, name }).ok()?,
            _ => return None,
        })
    }
}

const LIMIT: f64 = COORDINATE_LIMIT as f64;

fn on_grid(coordinate: f64, steps: f64) -> i64 {
    (coordinate.clamp(-LIMIT, LIMIT) * steps).round() as i64
}

fn off_grid(index: i64, steps: f64) -> f64 {
    (index as f64 / steps).clamp(-LIMIT, LIMIT)
}

/// An eighth of the line's width is too little to see at any zoom where the line looks like one.
fn ink_steps(width: f32) -> f64 {
    (16.0 / f64::from(width)).clamp(1.0 / 65536.0, 256.0)
}

fn put_ink(out: &mut Vec<u8>, style: &InkStyle, points: &[PathPoint]) {
    let plain = InkStyle::default();
    let flags = [
        (LASER, style.laser),
        (PRESSURE, points.iter().any(|point| point.pressure.is_some())),
        (COLOR, style.color != plain.color),
        (WIDTH, style.width != plain.width),
        (OPACITY, style.opacity != plain.opacity),
    ];
    let flags =
        flags.iter().filter(|flag| flag.1).fold(style.brush as u8, |all, flag| all | flag.0);
    out.push(flags);
    if flags & COLOR != 0 {
        out.extend(style.color.rgba());
    }
    if flags & WIDTH != 0 {
        out.extend(style.width.to_be_bytes());
    }
    if flags & OPACITY != 0 {
        out.push(style.opacity);
    }
    let (steps, mut last) = (ink_steps(style.width), (0, 0));
    for point in points {
        let at = (on_grid(point.x, steps), on_grid(point.y, steps));
        put_signed(out, at.0 - last.0);
        put_signed(out, at.1 - last.1);
        last = at;
        if flags & PRESSURE != 0 {
            out.push((point.pressure.unwrap_or(0.5) * 255.0) as u8);
        }
    }
}

fn read_ink(from: &mut Reader) -> Option<(InkStyle, Vec<PathPoint>)> {
    let flags = from.byte()?;
    let brush = Brush::decode(&[flags & BRUSH_BITS]).unwrap_or_default();
    let mut style = InkStyle { brush, laser: flags & LASER != 0, ..InkStyle::default() };
    if flags & COLOR != 0 {
        style.color = Color(u32::from_be_bytes(from.array()?));
    }
    if flags & WIDTH != 0 {
        style.width =
            Some(f32::from_be_bytes(from.array()?)).filter(|w| (0.0..=1e7).contains(w))?;
    }
    if flags & OPACITY != 0 {
        style.opacity = from.byte()?.min(100);
    }
    let (steps, mut at, mut points) = (ink_steps(style.width), (0i64, 0i64), Vec::new());
    while !from.0.is_empty() {
        at = (at.0.checked_add(from.signed()?)?, at.1.checked_add(from.signed()?)?);
        let pressure = match flags & PRESSURE {
            0 => None,
            _ => Some(f32::from(from.byte()?) / 255.0),
        };
        points.push(PathPoint { x: off_grid(at.0, steps), y: off_grid(at.1, steps), pressure });
    }
    Some((style, points))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ink_far_from_the_origin_keeps_its_place_and_style() {
        let style = InkStyle { color: Color(0xff00_00ff), width: 4.0, ..InkStyle::default() };
        let points = [0.25, 3.5].map(|x| PathPoint { x: 1e9 + x, y: -1e9, pressure: Some(1.0) });
        let ink = LiveUpdate::Ink { stroke: [1; 4], style, first: 300, points: points.into() };
        assert_eq!(LiveUpdate::decode(&ink.encode()), Some(ink));
    }
}
