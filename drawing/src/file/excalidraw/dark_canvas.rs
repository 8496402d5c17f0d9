//! A drawing that was made on a dark canvas. Boards store the colours for white paper, so its light
//! and dark are swapped. Then it reads well in the light theme, and looks much as it did in the dark.

use crate::theme::contrast;
use crate::{Patches, Theme, geometry};
use protocol::board::Change;
use protocol::board::style::{Color, FillColor, StrokeColor, TextColor};

pub fn is_dark(svgtypes::Color { red, green, blue, alpha }: svgtypes::Color) -> bool {
    let paper = Color(u32::from_be_bytes([red, green, blue, alpha]));
    alpha >= 0x80 && contrast(paper, Theme::Light.paper()) > contrast(paper, Color::INK)
}

pub fn recolored(mut change: Change, images: &Patches) -> Change {
    let object = change.preview();
    // What lies on an image was chosen to be read on that.
    let theme = images.theme_at(geometry::upright_box(&object.get_or_default()).center());
    if let Some(StrokeColor(color)) = object.get() {
        change = change.set(&StrokeColor(theme.color(color)));
    }
    if let Some(FillColor(color)) = object.get() {
        change = change.set(&FillColor(theme.color(color)));
        // The usual ink isn't stored. Here it can only have been meant to be read on the fill.
        if object.get::<StrokeColor>().is_none() {
            change = change.set(&StrokeColor(theme.color(Color::INK)));
        }
    }
    if let Some(TextColor(color)) = object.get() {
        change = change.set(&TextColor(theme.color(color)));
    }
    change
}
