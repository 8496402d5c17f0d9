//! The pens, fills and arrowheads that the kinds of object are painted with.

pub mod arrowhead;
mod hatch;
pub mod imported_ink;
pub mod pen;
pub mod sketch;

use crate::item::{Item, dashes};
use kurbo::BezPath;
use protocol::board::Object;
use protocol::board::style::{Color, Dash, FillColor, FillStyle, StrokeColor, StrokeWidth};
use sketch::Hand;

/// The style of an object's line and fill.
#[derive(Clone, Copy)]
pub struct Paint {
    pub color: Color,
    pub width: f64,
    pub dash: Dash,
    pub fill: Color,
    pub fill_style: FillStyle,
}

impl Paint {
    pub fn of(object: &Object) -> Self {
        Self {
            color: object.get_or_default::<StrokeColor>().0,
            width: object.get_or_default::<StrokeWidth>().0.into(),
            dash: object.get_or_default(),
            fill: object.get_or_default::<FillColor>().0,
            fill_style: object.get_or_default(),
        }
    }

    pub fn solid(self) -> Self {
        Self { dash: Dash::Solid, ..self }
    }

    pub fn stroke(self, path: BezPath) -> Option<Item> {
        let Self { color, width, .. } = self;
        let shows = width > 0.0 && !color.is_transparent();
        shows.then(|| Item::Stroke { dash: dashes(self.dash, width, &path), path, color, width })
    }

    pub fn fill_and_stroke(self, outline: &BezPath, line: BezPath, hand: &mut Hand) -> Vec<Item> {
        self.fill(outline, hand).into_iter().chain(self.stroke(line)).collect()
    }

    pub fn fill(self, outline: &BezPath, hand: &mut Hand) -> Option<Item> {
        let color = Some(self.fill).filter(|fill| !fill.is_transparent())?;
        if self.fill_style == FillStyle::Solid {
            return Some(Item::Fill { path: outline.clone(), color });
        }
        let width = if self.width > 0.0 { self.width } else { 2.0 };
        let path = hand.shade(&hatch::lines(outline, self.fill_style, 4.0 * width));
        Some(Item::Stroke { path, color, width: 0.6 * width, dash: None })
    }
}
