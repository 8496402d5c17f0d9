//! The display list: all that a backend needs to know to paint any object.
//!
//! Any registers at all give a picture, in bounded time: they may come from anyone, or be a merge
//! that no author saw.

use crate::item::{Item, TextRun};
use crate::kinds::{self, Subject};
use crate::text::{Measure, TextBox};
use crate::{geometry, slides};
use kurbo::{Affine, Point, Rect};
use protocol::board::style::Opacity;
use protocol::board::{Object, ObjectId, Placement};

/// One object, ready to paint.
///
/// Items are measured from the object's own origin, so they are as exact far out as at the board's
/// centre. Colours are those of the light theme, with the object's opacity in their alpha.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// On the board.
    pub origin: Point,
    /// Turns the items, which are upright, about the object's centre.
    pub turn: Affine,
    /// From the bottom up.
    pub items: Vec<Item>,
    /// The frame that may cut it.
    pub frame: Option<ObjectId>,
}

impl Picture {
    /// An object without a placement has an empty picture. One of a newer kind has a placeholder.
    pub fn of(object: &Object, measure: &dyn Measure) -> Self {
        let Some(placement) = object.get::<Placement>() else { return Self::default() };
        let traits = kinds::of(object);
        let text = TextBox::of(object, measure).filter(|text| !text.is_blank());
        let label_gap = text.as_ref().map(TextBox::clearing);
        let mut items =
            (traits.look)(&Subject { object, placement: &placement, traits, label_gap });
        items.extend(text.iter().flat_map(TextBox::items));

        if let Some(Opacity(percent @ ..100)) = object.get() {
            items.iter_mut().for_each(|item| item.fade(f64::from(percent) / 100.0));
        }
        // A connector turns its own line, because its label stays upright.
        let turn = if traits.is_connector { Affine::IDENTITY } else { geometry::turn(&placement) };
        Self {
            origin: geometry::origin(&placement),
            turn,
            items,
            frame: slides::frame_that_may_cut(object),
        }
    }

    /// From the items' coordinates to those of a surface whose top left shows `corner`.
    ///
    /// The two far-out points cancel here, in f64, before a backend rounds anything to f32.
    pub fn to_surface(&self, corner: Point, scale: f64) -> Affine {
        Affine::scale(scale) * Affine::translate(self.origin - corner) * self.turn
    }

    /// The box on the board round all that it paints, if it paints anything.
    pub fn extent(&self) -> Option<Rect> {
        let extents = self.items.iter().filter_map(|item| item.extent(self.turn));
        Some(extents.reduce(|a, b| a.union(b))? + self.origin.to_vec2())
    }

    pub fn text_runs(&self) -> impl Iterator<Item = &TextRun> {
        self.items.iter().filter_map(|item| match item {
            Item::Text(run) => Some(run),
            _ => None,
        })
    }
}
