//! Excalidraw's names and measures beside ours. Both directions read these tables.

use crate::geometry;
use crate::kinds::{self, line};
use kurbo::{Shape, Vec2};
use protocol::board::style::{Arrowhead, Brush, Dash, FillStyle, Font, TextAlign, VerticalAlign};
use protocol::board::{Kind, Object, Placement};

/// Where several of their names mean one thing of ours, we write the first.
pub struct Names<T: 'static>(&'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Names<T> {
    pub fn ours(&self, name: &str) -> Option<T> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn theirs(&self, value: T) -> Option<&'static str> {
        self.0.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }
}

pub const KINDS: Names<Kind> = Names(&[
    ("freedraw", Kind::Stroke),
    ("line", Kind::Line),
    ("draw", Kind::Line),
    ("arrow", Kind::Arrow),
    ("rectangle", Kind::Rectangle),
    ("ellipse", Kind::Ellipse),
    ("diamond", Kind::Diamond),
    ("text", Kind::Text),
    ("stickynote", Kind::Note),
    ("frame", Kind::Frame),
    ("magicframe", Kind::Frame),
    ("image", Kind::Image),
    ("image", Kind::Page),
    ("line", Kind::Triangle),
]);
pub const DASHES: Names<Dash> =
    Names(&[("solid", Dash::Solid), ("dashed", Dash::Dashed), ("dotted", Dash::Dotted)]);
pub const FILLS: Names<FillStyle> = Names(&[
    ("solid", FillStyle::Solid),
    ("hachure", FillStyle::Hatch),
    ("cross-hatch", FillStyle::CrossHatch),
    ("zigzag", FillStyle::Zigzag),
    ("dots", FillStyle::Hatch),
    ("dashed", FillStyle::Hatch),
    ("zigzag-line", FillStyle::Zigzag),
]);
pub const ALIGNS: Names<TextAlign> =
    Names(&[("left", TextAlign::Left), ("center", TextAlign::Centre), ("right", TextAlign::Right)]);
pub const LEVELS: Names<VerticalAlign> = Names(&[
    ("top", VerticalAlign::Top),
    ("middle", VerticalAlign::Middle),
    ("bottom", VerticalAlign::Bottom),
]);
pub const HEADS: Names<Arrowhead> = Names(&[
    ("arrow", Arrowhead::Arrow),
    ("triangle", Arrowhead::Triangle),
    ("triangle_outline", Arrowhead::TriangleOutline),
    ("circle", Arrowhead::Circle),
    ("dot", Arrowhead::Circle),
    ("circle_outline", Arrowhead::CircleOutline),
    ("diamond", Arrowhead::Diamond),
    ("diamond_outline", Arrowhead::DiamondOutline),
    ("bar", Arrowhead::Bar),
]);

/// What we show for a head, which for one that we lack is the nearest of ours.
pub fn nearest_head(name: &str) -> Arrowhead {
    HEADS.ours(name).unwrap_or(if name.ends_with("one") {
        Arrowhead::Bar
    } else {
        Arrowhead::Arrow
    })
}

pub fn font_of(family: f64) -> Font {
    match family as u8 {
        1 => Font::Virgil,
        2 | 6 | 7 | 9 | 10 => Font::Sans,
        3 | 8 => Font::Mono,
        _ => Font::Handwriting,
    }
}

pub fn family_of(font: Font) -> u8 {
    match font {
        Font::Handwriting => 5,
        Font::Sans => 6,
        Font::Mono => 3,
        Font::Virgil => 1,
    }
}

/// How wide Excalidraw paints freehand ink whose `strokeWidth` is one.
pub fn ink_width(brush: Brush) -> f64 {
    if brush == Brush::Pen { 4.25 } else { 2.8 }
}

/// A radius so large that corners are always a quarter of a side.
pub const PROPORTIONAL_RADIUS: f32 = 1e11;

/// Excalidraw turns a line about the middle of what it draws, and we about the middle of its
/// points. Moving their origin by this much gives ours.
pub fn pivot_shift(object: &Object, placement: &Placement) -> Vec2 {
    if placement.angle == 0.0 || !kinds::of(object).is_connector {
        return Vec2::ZERO;
    }
    let theirs = line::drawn(object, placement).0.bounding_box().center();
    theirs - geometry::turn(placement) * theirs
}
