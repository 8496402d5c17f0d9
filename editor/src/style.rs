//! Reads and writes style properties, and keeps the styles that the tools remember.

use crate::Tool;
use drawing::NOTE_COLOR;
use drawing::kinds::{self, Label, Property};
use protocol::board::style::{
    Arrowhead, Brush, Color, Corners, Dash, EndHead, FillColor, FillStyle, Font, FontSize, Opacity,
    Roughness, Route, StartHead, StrokeColor, StrokeWidth, TextAlign, TextColor, VerticalAlign,
};
use protocol::board::{Change, Clips, Kind, Object, ObjectId, Placement, Register, Tag};
use rustc_hash::FxHashMap;

const SHAPE_WIDTHS: [f32; 4] = [1.0, 2.0, 4.0, 8.0];
const PEN_WIDTHS: [f32; 4] = [1.5, 3.0, 6.0, 12.0];
const HIGHLIGHTER_WIDTHS: [f32; 4] = [12.0, 20.0, 32.0, 52.0];
const FONT_SIZES: [f32; 4] = [16.0, 20.0, 28.0, 40.0];

const HIGHLIGHT_YELLOW: Color = Color(0xffd4_3bff);

pub const PENS: usize = 3;
const PEN_COLORS: [Color; PENS] = [Color::INK, Color(0xe031_31ff), Color(0x1971_c2ff)];

/// A quick pen. Its width is a step from 0 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pen {
    pub color: Color,
    pub width: u32,
}

/// What sizes are multiplied by, so that work begun far in or far out is still legible there.
pub fn scale_at(zoom: f64) -> f64 {
    (zoom.clamp(0.25, 4.0) / zoom).log2().round().exp2()
}

/// Its value on `object`, unless that is a size between the steps.
pub fn read(property: Property, object: &Object, scale: f64) -> Option<u32> {
    let step = |steps: [f32; 4], size: f32| {
        let near = |step: &f32| (step * scale as f32 / size - 1.0).abs() < 0.02;
        steps.iter().position(near).map(|step| step as u32)
    };
    Some(match property {
        Property::Stroke | Property::Highlight => object.get_or_default::<StrokeColor>().0.0,
        Property::Paper => object.get::<FillColor>().map_or(NOTE_COLOR, |fill| fill.0).0,
        Property::Fill => object.get_or_default::<FillColor>().0.0,
        Property::Width => step(widths(object), object.get_or_default::<StrokeWidth>().0)?,
        Property::FontSize => step(FONT_SIZES, object.get_or_default::<FontSize>().0)?,
        Property::Opacity => object.get_or_default::<Opacity>().0.into(),
        Property::Roughness => object.get_or_default::<Roughness>().0.into(),
        Property::EraseParts => return None,
        _ => match object.write(choice_tag(property)?).map(|write| write.value) {
            Some(&[choice]) => choice.into(),
            _ => unset(property, object),
        },
    })
}

/// Adds to a change of `object` what gives it this value.
pub fn write(
    property: Property,
    value: u32,
    object: &Object,
    scale: f64,
    change: Change,
) -> Change {
    let step = |steps: [f32; 4]| steps[value.min(3) as usize] * scale as f32;
    match property {
        Property::Stroke | Property::Highlight if object.get::<TextColor>().is_some() => {
            change.set(&StrokeColor(Color(value))).clear::<TextColor>()
        }
        Property::Stroke | Property::Highlight => change.set(&StrokeColor(Color(value))),
        Property::Paper | Property::Fill => change.set(&FillColor(Color(value))),
        Property::Width => change.set(&StrokeWidth(step(widths(object)))),
        Property::FontSize => change.set(&FontSize(step(FONT_SIZES))),
        Property::Opacity => change.set(&Opacity(value.min(100) as u8)),
        Property::Roughness => change.set(&Roughness(value.min(2) as u8)),
        _ => match choice_tag(property) {
            Some(tag) if value == 0 => change.set_raw(tag, Vec::new()),
            Some(tag) => change.set_raw(tag, vec![value as u8]),
            None => change,
        },
    }
}

fn choice_tag(property: Property) -> Option<Tag> {
    Some(match property {
        Property::FillStyle => FillStyle::TAG,
        Property::Brush => Brush::TAG,
        Property::Dash => Dash::TAG,
        Property::Corners => Corners::TAG,
        Property::Route => Route::TAG,
        Property::StartHead => StartHead::TAG,
        Property::EndHead => EndHead::TAG,
        Property::Font => Font::TAG,
        Property::TextAlign => TextAlign::TAG,
        Property::VerticalAlign => VerticalAlign::TAG,
        _ => return None,
    })
}

/// What a choice that isn't set looks like.
fn unset(property: Property, object: &Object) -> u32 {
    match property {
        Property::StartHead | Property::EndHead => 0,
        Property::TextAlign if kinds::of(object).label != Label::Free => TextAlign::Centre as u32,
        Property::VerticalAlign => VerticalAlign::default() as u32,
        _ => 1,
    }
}

/// What a new object has until the person chooses otherwise, where that isn't "not set".
fn initial(property: Property) -> Option<u32> {
    Some(match property {
        Property::Highlight => HIGHLIGHT_YELLOW.0,
        Property::Width | Property::FontSize => 1,
        Property::Corners => Corners::Round as u32,
        Property::EndHead => Arrowhead::Arrow as u32,
        _ => return None,
    })
}

/// Where a quick pen's styles are remembered. The first shares the other tools'.
fn memory_of_pen(number: usize) -> u8 {
    if number == 0 { 0 } else { u8::MAX - number as u8 }
}

/// Colours, widths and fonts carry over from tool to tool. These few would surprise if they did.
fn memory(property: Property, object: &Object, pen: usize) -> (Property, u8) {
    let kind = object.get::<Kind>().map_or(0, |kind| kind as u8);
    match property {
        Property::Width if is_highlight(object) => (property, u8::MAX),
        Property::Stroke | Property::Width if kinds::of(object).is_ink => {
            (property, memory_of_pen(pen))
        }
        Property::Route | Property::TextAlign | Property::VerticalAlign => (property, kind),
        Property::Opacity if kinds::of(object).shows_image => (property, kind),
        _ => (property, 0),
    }
}

fn is_highlight(object: &Object) -> bool {
    object.get() == Some(Brush::Highlighter)
}

fn widths(object: &Object) -> [f32; 4] {
    match kinds::of(object).is_ink {
        true if is_highlight(object) => HIGHLIGHTER_WIDTHS,
        true => PEN_WIDTHS,
        false => SHAPE_WIDTHS,
    }
}

/// The styles last chosen, which new objects take.
pub struct Styles {
    chosen: FxHashMap<(Property, u8), u32>,
    /// The quick pen that the pen tool draws with.
    pen: usize,
    pub erase_parts: bool,
}

impl Default for Styles {
    fn default() -> Self {
        let mut styles = Self { chosen: FxHashMap::default(), pen: 0, erase_parts: false };
        styles.set_pens(PEN_COLORS.map(|color| Pen { color, width: 1 }));
        styles
    }
}

impl Styles {
    pub fn pens(&self) -> ([Pen; PENS], usize) {
        let pen = |number| {
            let [color, width] = [Property::Stroke, Property::Width]
                .map(|it| self.chosen[&(it, memory_of_pen(number))]);
            Pen { color: Color(color), width }
        };
        (std::array::from_fn(pen), self.pen)
    }

    pub fn set_pens(&mut self, pens: [Pen; PENS]) {
        for (number, Pen { color, width }) in pens.into_iter().enumerate() {
            self.chosen.insert((Property::Stroke, memory_of_pen(number)), color.0);
            self.chosen.insert((Property::Width, memory_of_pen(number)), width);
        }
    }

    pub fn take_pen(&mut self, number: usize) {
        self.pen = number % PENS;
    }

    pub fn remember(&mut self, property: Property, value: u32, object: &Object) {
        self.chosen.insert(memory(property, object, self.pen), value);
    }

    /// A new object of the kind that `tool` makes, styled but not yet placed.
    pub fn blank(&self, tool: Tool, id: ObjectId, scale: f64) -> Option<Change> {
        let mut change = Change::create(id, tool.kind()?, &Placement::default());
        match tool {
            Tool::Highlighter => change = change.set(&Brush::Highlighter),
            Tool::Frame if scale != 1.0 => {
                let (line, name) = (2.0 * scale as f32, 14.0 * scale as f32);
                change = change.set(&StrokeWidth(line)).set(&FontSize(name));
            }
            _ => {}
        }
        if tool == Tool::Frame {
            change = change.set(&Clips);
        }
        // Twice, because a fill brings its pattern into play.
        for _ in 0..2 {
            let object = change.preview();
            change = self.apply(&(kinds::of(&object).properties)(&object), &object, scale, change);
        }
        Some(change)
    }

    /// The text styles for the first label of `object`.
    pub fn for_label(&self, object: &Object, scale: f64) -> Change {
        self.apply(&Property::OF_LABELS, object, scale, Change::new(object.id()))
    }

    fn apply(&self, properties: &[Property], to: &Object, scale: f64, change: Change) -> Change {
        properties.iter().fold(change, |change, &property| {
            let value =
                self.chosen.get(&memory(property, to, self.pen)).copied().or(initial(property));
            // Leaving out what an object has anyway keeps it small.
            match value.filter(|&value| read(property, to, scale) != Some(value)) {
                Some(value) => write(property, value, to, scale, change),
                None => change,
            }
        })
    }
}

/// Each property that applies to any of `objects`, with its value where they agree on one.
pub fn summary(objects: &[Object], scale: f64) -> Vec<(Property, Option<u32>)> {
    let mut rows = Vec::<(Property, Option<u32>)>::new();
    for object in objects {
        for property in (kinds::of(object).properties)(object) {
            let value = read(property, object, scale);
            match rows.binary_search_by_key(&property, |row| row.0) {
                Ok(row) => rows[row].1 = value.filter(|_| rows[row].1 == value),
                Err(row) => rows.insert(row, (property, value)),
            }
        }
    }
    rows
}
