//! Formulas as shapes, and the bytes that a text keeps them in.
//!
//! Lengths are in thousandths of the font's size, and y runs down from the baseline. A shape is
//! stored once however often it is used. Any bytes can be read, in linear time.

use kurbo::{BezPath, PathEl, Point};
use protocol::board::style::Color;
use protocol::wire::{Reader, put_signed, put_unsigned};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub const UNITS: f64 = 1000.0;
/// Nothing in a formula is further from its start than this.
pub const MAX_LENGTH: i32 = 1_000_000;

const MOVE: u8 = 0;
const LINE: u8 = 1;
const QUAD: u8 = 2;
const CUBIC: u8 = 3;
const CLOSE: u8 = 4;
const LETTER: u8 = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub width: i32,
    /// Above the baseline, and below it.
    pub height: i32,
    pub depth: i32,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub shape: Shape,
    pub at: [i32; 2],
    /// In thousandths.
    pub scale: i32,
    /// Without one, it has the text's.
    pub color: Option<Color>,
}

/// An outline to fill, or a letter that the fonts for maths lack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape(Rc<[u8]>);

/// What a formula is found by.
pub fn key(latex: &str, is_display: bool) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(latex.as_bytes(), is_display.into())
}

fn length(from: &mut Reader) -> Option<i32> {
    i32::try_from(from.signed()?).ok().filter(|it| it.unsigned_abs() <= 2 * MAX_LENGTH as u32)
}

impl Shape {
    pub fn of_outline(path: &BezPath) -> Self {
        let (mut out, mut last) = (Vec::new(), [0; 2]);
        for element in path.elements() {
            let (verb, points): (_, &[Point]) = match *element {
                PathEl::MoveTo(to) => (MOVE, &[to]),
                PathEl::LineTo(to) => (LINE, &[to]),
                PathEl::QuadTo(a, to) => (QUAD, &[a, to]),
                PathEl::CurveTo(a, b, to) => (CUBIC, &[a, b, to]),
                PathEl::ClosePath => (CLOSE, &[]),
            };
            out.push(verb);
            for point in points {
                let next = [point.x, point.y].map(|it| i64::from(it.round() as i32));
                (0..2).for_each(|axis| put_signed(&mut out, next[axis] - last[axis]));
                last = next;
            }
        }
        Self(out.into())
    }

    pub fn of_letter(letter: char) -> Self {
        Self([&[LETTER], letter.to_string().as_bytes()].concat().into())
    }

    pub fn letter(&self) -> Option<char> {
        str::from_utf8(self.0.strip_prefix(&[LETTER])?).ok()?.chars().next()
    }

    /// Its parts, up to the first that is broken.
    pub fn outline(&self) -> impl Iterator<Item = PathEl> {
        let (mut from, mut last, mut is_open) = (Reader(&self.0), Point::ZERO, false);
        std::iter::from_fn(move || {
            let verb = from.byte().filter(|&verb| is_open || verb == MOVE)?;
            is_open = verb != CLOSE;
            let mut point = || {
                last += (f64::from(length(&mut from)?), f64::from(length(&mut from)?));
                Some(last).filter(|it| it.x.abs().max(it.y.abs()) <= MAX_LENGTH.into())
            };
            Some(match verb {
                MOVE => PathEl::MoveTo(point()?),
                LINE => PathEl::LineTo(point()?),
                QUAD => PathEl::QuadTo(point()?, point()?),
                CUBIC => PathEl::CurveTo(point()?, point()?, point()?),
                CLOSE => PathEl::ClosePath,
                _ => return None,
            })
        })
    }
}

impl Formula {
    /// How much work it is to paint.
    pub fn cost(&self) -> usize {
        self.marks.iter().map(|mark| 16 + mark.shape.0.len()).sum()
    }
}

/// Writes formulas one after another.
#[derive(Default)]
pub struct Outlines {
    bytes: Vec<u8>,
    shapes: FxHashMap<Shape, usize>,
}

impl Outlines {
    /// Adds a formula, unless that makes more than `room` bytes in all.
    pub fn add(&mut self, key: u64, formula: &Formula, room: usize) -> bool {
        let (out, shapes_before) = (&mut self.bytes, self.shapes.len());
        let (bytes_before, mut last) = (out.len(), [0; 2]);
        out.extend(key.to_be_bytes());
        for length in [formula.width, formula.height, formula.depth] {
            put_signed(out, length.into());
        }
        put_unsigned(out, formula.marks.len() as u64);
        for Mark { shape, at, scale, color } in &formula.marks {
            let next = self.shapes.len();
            let number = *self.shapes.entry(shape.clone()).or_insert(next);
            put_unsigned(out, number as u64);
            if number == next {
                put_unsigned(out, shape.0.len() as u64);
                out.extend(&*shape.0);
            }
            for length in [at[0] - last[0], at[1] - last[1], scale - UNITS as i32] {
                put_signed(out, length.into());
            }
            put_unsigned(out, color.map_or(0, |color| u64::from(color.0) + 1));
            last = *at;
        }
        let fits = out.len() <= room;
        if !fits {
            out.truncate(bytes_before);
            self.shapes.retain(|_, number| *number < shapes_before);
        }
        fits
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The formulas by their [`key`]s, up to the first that is broken.
    pub fn read(bytes: &[u8]) -> FxHashMap<u64, Formula> {
        let (mut from, mut shapes) = (Reader(bytes), Vec::new());
        std::iter::from_fn(|| read_formula(&mut from, &mut shapes)).collect()
    }
}

fn read_formula(from: &mut Reader, shapes: &mut Vec<Shape>) -> Option<(u64, Formula)> {
    let key = u64::from_be_bytes(from.array()?);
    let (width, height, depth) = (length(from)?.max(0), length(from)?, length(from)?);
    let (mut marks, mut at) = (Vec::new(), [0; 2]);
    for _ in 0..from.unsigned()? {
        let number = usize::try_from(from.unsigned()?).ok()?;
        if number == shapes.len() {
            let length = from.unsigned()?.try_into().ok()?;
            shapes.push(Shape(from.take(length)?.into()));
        }
        at = [at[0] + length(from)?, at[1] + length(from)?];
        let scale = length(from)? + UNITS as i32;
        let color = from.unsigned()?.checked_sub(1).map(|rgba| Color(rgba as u32));
        if at[0].abs().max(at[1].abs()) > MAX_LENGTH || !(1..=100_000).contains(&scale) {
            return None;
        }
        marks.push(Mark { shape: shapes.get(number)?.clone(), at, scale, color });
    }
    Some((key, Formula { width, height, depth, marks }))
}
