//! A sticky note.

use super::traits::{Label, Property, Subject, Traits};
use crate::geometry::{local_box, rectangle};
use crate::item::Item;
use crate::theme::legible_on;
use kurbo::Vec2;
use protocol::board::Object;
use protocol::board::style::{Color, FillColor};

/// Of a note that has no fill colour.
pub const NOTE_COLOR: Color = Color(0xffec_99ff);

pub const NOTE: Traits = Traits {
    name: "note",
    properties: |_| [&[Property::Paper][..], &Property::OF_LABELS].concat(),
    keeps_proportions: true,
    label: Label::Inside,
    scales_label: true,
    starts_with_label: true,
    label_padding: |width, font_size| (0.08 * width).min(0.8 * font_size),
    label_color: |object| legible_on(note_color(object), Color::INK),
    look,
    ..Traits::BOX
};

pub fn note_color(object: &Object) -> Color {
    let FillColor(color) = object.get_or_default();
    if color.is_transparent() { NOTE_COLOR } else { color }
}

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let area = local_box(placement);
    let unit = area.size().min_side() / 200.0;
    // Three faint layers make a soft shadow without a blur, which not every backend has.
    let shadow = [1.0, 2.0, 3.0].map(|depth| Item::Fill {
        path: rectangle(
            area.inset(0.5 * depth * unit) + Vec2::new(0.0, 0.9 * depth * unit),
            (6.0 + depth) * unit,
        ),
        color: Color(0x4040_400c),
    });
    let sheet = Item::Fill { path: rectangle(area, 6.0 * unit), color: note_color(object) };
    shadow.into_iter().chain([sheet]).collect()
}
