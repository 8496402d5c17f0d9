//! Free text, which paints nothing but its words.

use super::traits::{Label, Property, Traits};
use protocol::board::style::StrokeColor;

pub const TEXT: Traits = Traits {
    name: "text",
    properties: |_| [&[Property::Stroke, Property::Opacity], &Property::OF_LABELS[..3]].concat(),
    label: Label::Free,
    label_color: |object| object.get_or_default::<StrokeColor>().0,
    look: |_| Vec::new(),
    ..Traits::BOX
};
