//! Formatted text in Excalidraw, which has none.
//!
//! The text element holds the words without their marks, and the source in its `customData`. One
//! with formulas is unseen, and grouped with a picture of itself. An import takes the source back
//! and drops the picture, unless the words were changed in between.

use crate::item::{Item, TextRun};
use crate::text::{TextBox, Typeface};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kurbo::{Affine, Rect, Vec2};
use protocol::board::style::{Color, Font};
use protocol::board::{MAX_EDIT_BYTES, MAX_TEXT_BYTES, Object, Register, Text};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value, json};

const SOURCE: &str = "quadboardText";
/// In a text element, with the opacity that it would have had. Excalidraw's paste changes ids, so
/// the picture names its text by a copy of one.
const UNSEEN: &str = "quadboardUnseen";
const PICTURE_OF: &str = "quadboardPictureOf";

type Element = Map<String, Value>;

fn set_custom(element: &mut Element, key: &str, value: Value) {
    let data = element.entry("customData").or_insert(Value::Null);
    if !data.is_object() {
        *data = json!({});
    }
    data[key] = value;
}

pub fn keep_source(element: &mut Element, text: &Text) {
    let outlines = STANDARD.encode(&text.outlines);
    set_custom(element, SOURCE, json!({"source": text.content, "outlines": outlines}));
}

/// Takes the formatted text out of an element's `customData`, if it still says these words.
pub fn take_source(data: &mut Element, words: &str) -> Option<Text> {
    let kept = data.remove(SOURCE)?;
    let outlines = STANDARD.decode(kept["outlines"].as_str()?).ok()?;
    let text = Text { is_markup: true, outlines, ..Text::new(kept["source"].as_str()?) };
    let fits = text.content.len() <= MAX_TEXT_BYTES && text.encode().len() < MAX_EDIT_BYTES;
    (fits && text.words() == words).then_some(text)
}

pub fn needs_picture(object: &Object) -> bool {
    object.get::<Text>().is_some_and(|text| !text.outlines.is_empty())
}

pub fn file_id(object: &Object) -> String {
    format!("text-{:016x}", object.fingerprint())
}

/// Letters may reach a little outside their lines.
fn area_of(text: &TextBox) -> Rect {
    text.block().inset(0.25 * text.style.size)
}

/// Adds the picture to an object's elements, of which the last holds its words.
pub fn add_picture(elements: &mut Vec<Element>, object: &Object, text: &TextBox) {
    let name = format!("{}-picture", object.id());
    for element in elements.iter_mut() {
        if let Some(Value::Array(groups)) = element.get_mut("groupIds") {
            groups.insert(0, name.clone().into());
        }
    }
    let Some(words) = elements.last_mut() else { return };
    let area = area_of(text);
    let area = Rect::from_center_size(text.to_board * area.center(), area.size());
    let Value::Object(mut picture) = json!({
        "type": "image", "id": name, "fileId": file_id(object), "status": "saved", "scale": [1, 1],
        "x": area.x0, "y": area.y0, "width": area.width(), "height": area.height(),
        "customData": {PICTURE_OF: name},
    }) else {
        return;
    };
    for key in ["angle", "opacity", "groupIds", "frameId", "locked", "link", "isDeleted", "version"]
    {
        picture.extend(words.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    let opacity = words.insert("opacity".into(), 0.into());
    set_custom(words, UNSEEN, json!({"picture": name, "opacity": opacity}));
    elements.push(picture);
}

/// Undoes [`add_picture`] in a file's elements. A picture whose text has gone stays a picture.
pub fn drop_pictures(elements: &mut Value) {
    let Value::Array(elements) = elements else { return };
    let mut texts = FxHashMap::<String, usize>::default();
    for element in elements.iter_mut().filter(|element| element["isDeleted"] != true) {
        let data = element.get_mut("customData").and_then(Value::as_object_mut);
        let Some(unseen) = data.and_then(|data| data.remove(UNSEEN)) else { continue };
        if element["opacity"] == 0 {
            element["opacity"] = unseen["opacity"].clone();
        }
        *texts.entry(unseen["picture"].as_str().unwrap_or_default().into()).or_default() += 1;
    }
    let mut groups = FxHashSet::default();
    elements.retain(|element| {
        let name =
            element["customData"][PICTURE_OF].as_str().filter(|_| element["isDeleted"] != true);
        let Some(left @ 1..) = name.and_then(|name| texts.get_mut(name)) else { return true };
        *left -= 1;
        groups.extend(element["groupIds"][0].as_str().map(str::to_owned));
        false
    });
    for list in elements.iter_mut().filter_map(|it| it.get_mut("groupIds")?.as_array_mut()) {
        list.retain(|group| !group.as_str().is_some_and(|group| groups.contains(group)));
    }
}

/// The picture, as the address of an SVG. It has no fonts, so each run is held to its width.
pub fn data_url(text: &TextBox) -> String {
    let area = area_of(text);
    let (width, height) = (area.width(), area.height());
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    );
    let paint = |color: Color| {
        let opacity = f64::from(color.rgba()[3]) / 255.0;
        format!(r#"fill="{}" fill-opacity="{opacity:.2}""#, Color(color.0 | 0xff))
    };
    // Whole numbers of a fine unit are shorter than decimals.
    let unit = text.style.size / 1000.0;
    for item in text.items().map(|item| item.moved(Vec2::ZERO - area.origin().to_vec2())) {
        svg += &match item {
            Item::Fill { path, color } => {
                let data = (Affine::scale(1.0 / unit) * path).to_svg();
                let data = without_decimals(&data);
                format!(r#"<path transform="scale({unit})" d="{data}" {}/>"#, paint(color))
            }
            Item::Text(TextRun {
                text,
                at,
                font,
                size,
                width,
                color,
                is_bold,
                is_italic,
                right_to_left,
                ..
            }) => {
                let family = if font == Font::Mono {
                    "monospace"
                } else {
                    Typeface::of(font).css_for(&text)
                };
                let weight = if is_bold { "bold" } else { "normal" };
                let style = if is_italic { "italic" } else { "normal" };
                let way = if right_to_left { r#"direction="rtl" text-anchor="end""# } else { "" };
                let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                format!(
                    r#"<text x="{}" y="{}" font-family="{family}" font-size="{size}" font-weight="{weight}" font-style="{style}" textLength="{width}" lengthAdjust="spacingAndGlyphs" xml:space="preserve" {way} {}>{}</text>"#,
                    at.x,
                    at.y,
                    paint(color),
                    text.replace(['\u{fffe}', '\u{ffff}'], " "),
                )
            }
            _ => continue,
        };
    }
    format!("data:image/svg+xml;base64,{}", STANDARD.encode(svg + "</svg>"))
}

fn without_decimals(data: &str) -> String {
    let mut parts = data.split('.');
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit())))
        .collect()
}
