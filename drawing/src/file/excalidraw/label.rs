//! Reads text elements, free or in a container.

use super::fields::Fields;
use super::stand_in;
use super::vocabulary::{ALIGNS, LEVELS, family_of, font_of};
use crate::file::{ImportError, Report};
use crate::text::{TextBox, TextStyle, typesetting_basis};
use crate::{Estimate, fit, geometry};
use catalogue::tr;
use kurbo::{Point, Vec2};
use protocol::board::style::{
    Color, FixedWidth, FontSize, LabelPosition, LineHeight, Opacity, StrokeColor, TextAlign,
    TextColor, Typesetting, VerticalAlign,
};
use protocol::board::{Change, Kind, MAX_TEXT_BYTES, Placement, Text};
use serde_json::Value;

/// The key among a container's leftovers that holds its label's.
pub const KEPT_UNDER: &str = "quadboardLabel";

type Made = Result<Change, ImportError>;

pub fn read_free(
    change: Change,
    placement: &mut Placement,
    fields: &mut Fields,
    report: &mut Report,
) -> Made {
    let (mut change, shown) = words(change, placement, fields, report)?;
    let color = fields.color("strokeColor", report)?.unwrap_or(Color::INK);
    change = change.set_unless_default(&StrokeColor(color)).set(placement);
    fields.value("verticalAlign");
    let is_wrapped =
        change.get::<Text>().is_some_and(|text| !text.is_markup && text.content != shown);
    if fields.flag("autoResize")? == Some(false) || is_wrapped {
        change = change.set(&FixedWidth);
    }
    if placement.width == 0.0 || placement.height == 0.0 {
        let Placement { width, height, .. } = fit(&change.preview(), &Estimate);
        *placement = Placement { width, height, ..*placement };
        return Ok(change);
    }
    // A fixed width is the box's, and says nothing of how wide the lines were.
    let width = if change.get::<FixedWidth>().is_some() { 0.0 } else { placement.width };
    Ok(typeset(change, shown, width, Vec2::ZERO))
}

pub fn read_bound(container: Change, fields: &mut Fields, report: &mut Report) -> Made {
    let own = fields.placement()?;
    let (mut change, shown) = words(container, &own, fields, report)?;
    let level = fields.choice("verticalAlign", &LEVELS, report)?.unwrap_or(VerticalAlign::Top);
    change = change.set_unless_default(&level);
    let color = fields.color("strokeColor", report)?.unwrap_or(Color::INK);
    // Nobody chooses the colour of a note's words: it follows from its paper.
    let is_notes_own = change.get() == Some(Kind::Note) && color == Color::INK;
    if color != TextStyle::of(&change.preview()).color && !is_notes_own {
        change = change.set(&TextColor(color));
    }
    if let Some(position) = fields.number("labelPosition")? {
        change = change.set(&LabelPosition(position.clamp(0.0, 1.0) as f32));
    }
    let opacity = change.get::<Opacity>().unwrap_or_default().0;
    if fields.peek("opacity").is_some_and(|own| *own == opacity) {
        fields.value("opacity");
    }
    for shared in ["type", "groupIds", "frameId", "locked", "autoResize"] {
        fields.value(shared);
    }
    if own.width == 0.0 {
        return Ok(change);
    }

    // Excalidraw works out where an arrow's label goes, but paints a shape's where it was saved.
    let unshifted = typeset(change.clone(), shown.clone(), own.width, Vec2::ZERO);
    let text = TextBox::of(&unshifted.preview(), &Estimate);
    let Some(text) = text.filter(|_| !matches!(change.get(), Some(Kind::Line | Kind::Arrow)))
    else {
        return Ok(unshifted);
    };
    let share = text.style.share_to_the_left();
    let saved =
        text.to_board.inverse() * (geometry::to_board(&own) * Point::new(share * own.width, 0.0));
    let ours = Point::new(text.area.x0 + share * text.area.width(), text.area.y0);
    Ok(typeset(change, shown, own.width, saved - ours))
}

/// Sets the words and their font. Also gives them as they were wrapped.
fn words(
    change: Change,
    own: &Placement,
    fields: &mut Fields,
    report: &mut Report,
) -> Result<(Change, String), ImportError> {
    let tidy = |text: String| text.replace("\r\n", "\n");
    let shown = fields.text("text")?.map(tidy).unwrap_or_default();
    let typed = fields.text("originalText")?.map(tidy).filter(|typed| !typed.is_empty());
    let typed = typed.unwrap_or_else(|| shown.clone());
    let text = formatted(fields, &typed).unwrap_or_else(|| Text::new(typed));
    if text.content.len() > MAX_TEXT_BYTES {
        let (name, length, limit) =
            (fields.name(), text.content.len().div_ceil(1024), MAX_TEXT_BYTES / 1024);
        return Err(ImportError::TooLarge(tr!("file-text-too-long", name, length, limit)));
    }

    let (mut size, mut family) = (fields.number("fontSize")?, fields.number("fontFamily")?);
    if let Some((pixels, name)) =
        fields.text("font")?.as_ref().and_then(|font| font.split_once("px "))
    {
        size = pixels.parse().ok().filter(|size: &f64| size.is_finite());
        family = Some(match name {
            _ if name.starts_with("Helvetica") => 2.0,
            _ if name.starts_with("Cascadia") => 3.0,
            _ => 1.0,
        });
    }
    let (size, family) = (size.unwrap_or(20.0).clamp(1e-2, 1e6), family.unwrap_or(5.0));
    let font = font_of(family);
    if family != f64::from(family_of(font)) {
        fields.keep("fontFamily", family as u32);
    }
    let implied = (own.height > 0.0).then(|| own.height / shown.split('\n').count() as f64 / size);
    let line_height = fields.number("lineHeight")?.or(implied).unwrap_or(1.25).clamp(0.2, 99.0);

    let mut change = change
        .set(&text)
        .set_unless_default(&font)
        .set_unless_default(&FontSize(size as f32))
        .set_unless_default(&LineHeight(line_height as f32));
    let align = fields.choice("textAlign", &ALIGNS, report)?.unwrap_or(TextAlign::Left);
    if align != TextStyle::of(&change.preview()).align {
        change = change.set(&align);
    }
    Ok((change, shown))
}

/// The formatted text that an element of our own export stands for.
fn formatted(fields: &mut Fields, words: &str) -> Option<Text> {
    let Some(Value::Object(mut data)) = fields.value("customData") else { return None };
    let text = stand_in::take_source(&mut data, words);
    if !data.is_empty() {
        fields.keep("customData", data);
    }
    text
}

fn typeset(change: Change, shown: String, width: f64, shift: Vec2) -> Change {
    if change.get::<Text>().is_some_and(|text| text.is_markup) {
        return change;
    }
    let is_wrapped = change.get::<Text>().is_some_and(|text| text.content != shown);
    // Both forms of a very long text wouldn't fit one edit, so we wrap it ourselves.
    if is_wrapped && shown.len() > MAX_TEXT_BYTES / 2 {
        return change;
    }
    let typesetting = Typesetting {
        basis: typesetting_basis(&change.preview()),
        width: width as f32,
        wrapped: is_wrapped.then_some(shown),
        shift: [shift.x as f32, shift.y as f32],
    };
    change.set(&typesetting)
}
