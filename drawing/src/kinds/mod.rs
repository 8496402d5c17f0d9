//! The kinds of object, one to a file. Other code asks for a kind's [`Traits`], never for its name.

mod arrow;
pub(crate) mod cell;
mod diamond;
mod ellipse;
mod foreign;
mod frame;
mod image;
pub(crate) mod line;
pub(crate) mod note;
mod page;
mod rectangle;
mod shape;
pub(crate) mod stroke;
pub(crate) mod table;
mod text;
mod traits;
mod triangle;

pub(crate) use traits::{Body, Subject};
pub use traits::{Label, Property, Traits};

use kurbo::BezPath;
use protocol::board::{Kind, Object, Placement};

/// The list of kinds.
pub fn traits(kind: Kind) -> &'static Traits {
    match kind {
        Kind::Stroke => &stroke::STROKE,
        Kind::Line => &line::LINE,
        Kind::Arrow => &arrow::ARROW,
        Kind::Rectangle => &rectangle::RECTANGLE,
        Kind::Ellipse => &ellipse::ELLIPSE,
        Kind::Diamond => &diamond::DIAMOND,
        Kind::Text => &text::TEXT,
        Kind::Note => &note::NOTE,
        Kind::Frame => &frame::FRAME,
        Kind::Table => &table::TABLE,
        Kind::Cell => &cell::CELL,
        Kind::Image => &image::IMAGE,
        Kind::Page => &page::PAGE,
        Kind::Foreign => &foreign::FOREIGN,
        Kind::Triangle => &triangle::TRIANGLE,
    }
}

/// An object of a newer version's kind has a placeholder's traits.
pub fn of(object: &Object) -> &'static Traits {
    object.get().map_or(&foreign::UNKNOWN, traits)
}

/// An object's outline, or the centre line of a stroke or connector, in local coordinates.
pub fn outline(object: &Object, placement: &Placement) -> BezPath {
    (of(object).outline)(object, placement)
}
