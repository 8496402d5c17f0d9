//! A part of a table. A cell paints its words and any fill, and a row or a column has neither.

use super::table::line_width;
use super::traits::{Label, Property, Subject, Traits, is_filled, visible_line_color};
use crate::geometry::{local_box, rectangle};
use crate::item::Item;
use crate::theme::legible_on;
use protocol::board::style::FillColor;

/// Round a cell's words, as a share of their size.
pub const PADDING: f64 = 0.4;

pub const CELL: Traits = Traits {
    name: "cell",
    properties: |_| vec![Property::Fill, Property::TextAlign],
    rotates: false,
    is_snap_target: false,
    is_bindable: false,
    label: Label::Inside,
    starts_with_label: true,
    label_padding: |_, font_size| PADDING * font_size,
    label_color: |it| legible_on(it.get_or_default::<FillColor>().0, visible_line_color(it)),
    look,
    ..Traits::BOX
};

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let fill = || Item::Fill {
        // The table's lines lie under it.
        path: rectangle(local_box(placement).inset(-line_width(object) / 2.0), 0.0),
        color: object.get_or_default::<FillColor>().0,
    };
    is_filled(object).then(fill).into_iter().collect()
}
