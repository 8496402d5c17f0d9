//! A table's lines and its header's shade. Its words are its cells'.

use super::traits::{Property, Subject, Traits, visible_line_color};
use crate::geometry::{local_box, rectangle};
use crate::item::{Item, faded};
use kurbo::Rect;
use protocol::board::Object;
use protocol::board::grid::{Dimension, Grid, HeaderRow};
use protocol::board::style::{Color, FontSize};

pub const TABLE: Traits = Traits {
    name: "table",
    properties: |_| vec![Property::Stroke, Property::Font, Property::FontSize, Property::Opacity],
    rotates: false,
    keeps_proportions: true,
    is_table: true,
    scales_label: true,
    look,
    ..Traits::BOX
};

/// Of a table or of one of its cells.
pub fn line_width(object: &Object) -> f64 {
    f64::from(object.get_or_default::<FontSize>().0) / 20.0
}

pub fn line_color(object: &Object) -> Color {
    faded(visible_line_color(object), 0.45)
}

pub fn header_color(object: &Object) -> Color {
    faded(visible_line_color(object), 0.1)
}

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let area = local_box(placement);
    let Some(grid) = object.get::<Grid>() else { return Item::placeholder(area) };
    let mut path = rectangle(area, 0.0);
    let inner = |dimension, end: f64| {
        grid.edges(dimension).into_iter().filter(move |&edge| edge > 0.0 && edge < end - 0.01)
    };
    for y in inner(Dimension::Rows, area.y1) {
        path.move_to((0.0, y));
        path.line_to((area.x1, y));
    }
    for x in inner(Dimension::Columns, area.x1) {
        path.move_to((x, 0.0));
        path.line_to((x, area.y1));
    }
    let header = object.get::<HeaderRow>().map(|_| Item::Fill {
        path: rectangle(Rect { y1: area.y1.min(grid.rows[0].size.into()), ..area }, 0.0),
        color: header_color(object),
    });
    let (color, width) = (line_color(object), line_width(object));
    header.into_iter().chain([Item::Stroke { path, color, width, dash: None }]).collect()
}
