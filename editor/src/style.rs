//! Which style properties apply to what, and the styles that the tools remember.

use super::Tool;
use drawing::{NOTE_COLOR, connector, geometry};
use protocol::board::style::{
    Arrowhead, Brush, Color, Corners, Dash, EndHead, FillColor, FillStyle, Font, FontSize, Opacity,
    Roughness, Route, StartHead, StrokeColor, StrokeWidth, TextAlign, TextColor, VerticalAlign,
};
use protocol::board::{Change, Kind, Object, ObjectId, Placement, Register, Tag, Text};
use rustc_hash::FxHashMap;

/// One row of the style panel. Its value is a number: a colour as in [`Color`], a step from 0 to 3
/// for a width or a font size, a percentage, or the number of a register's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    Stroke,
    Highlight,
    Paper,
    Fill,
    FillStyle,
    Width,
    Brush,
    Dash,
    Roughness,
    Corners,
    Route,
    /// An [`Arrowhead`], or 0 for none.
    StartHead,
    EndHead,
    Font,
    FontSize,
    TextAlign,
    VerticalAlign,
    Opacity,
    /// Of the eraser: 1 to rub out parts of strokes, 0 for whole objects.
    EraseParts,
}

const SHAPE_WIDTHS: [f32; 4] = [1.0, 2.0, 4.0, 8.0];
const PEN_WIDTHS: [f32; 4] = [1.5, 3.0, 6.0, 12.0];
const HIGHLIGHTER_WIDTHS: [f32; 4] = [12.0, 20.0, 32.0, 52.0];
const FONT_SIZES: [f32; 4] = [16.0, 20.0, 28.0, 40.0];

const HIGHLIGHT_YELLOW: Color = Color(0xffd4_3bff);

/// What sizes are multiplied by, so that work begun far in or far out is still legible there.
pub fn scale_at(zoom: f64) -> f64 {
    (zoom.clamp(0.25, 4.0) / zoom).log2().round().exp2()
}

impl Property {
    const OF_LABELS: [Self; 4] = [Self::Font, Self::FontSize, Self::TextAlign, Self::VerticalAlign];

    /// Those that change how `object` looks.
    pub(super) fn of(object: &Object) -> Vec<Self> {
        let Some(kind) = object.get::<Kind>() else { return Vec::new() };
        let outline = [Self::Stroke, Self::Width, Self::Dash, Self::Roughness, Self::Opacity];
        let filled = !object.get_or_default::<FillColor>().0.is_transparent();
        let fill = &[Self::Fill, Self::FillStyle][..1 + usize::from(filled)];
        let label = &Self::OF_LABELS[..if object.get::<Text>().is_some() { 4 } else { 0 }];
        match kind {
            Kind::Stroke if is_highlight(object) => vec![Self::Highlight, Self::Width],
            Kind::Stroke => vec![Self::Stroke, Self::Width, Self::Brush, Self::Opacity],
            Kind::Line => {
                let closed = geometry::is_loop(&connector::points(object));
                [&outline[..], &[Self::Route], if closed { fill } else { &[] }].concat()
            }
            Kind::Arrow => {
                let ends = [Self::Route, Self::StartHead, Self::EndHead];
                [&outline, &ends[..], &label[..label.len().min(2)]].concat()
            }
            Kind::Rectangle | Kind::Diamond | Kind::Triangle => {
                [&outline, fill, &[Self::Corners], label].concat()
            }
            Kind::Ellipse => [&outline, fill, label].concat(),
            Kind::Text => [&[Self::Stroke, Self::Opacity], &Self::OF_LABELS[..3]].concat(),
            Kind::Note => [&[Self::Paper][..], &Self::OF_LABELS].concat(),
            Kind::Image => vec![Self::Opacity],
            Kind::Frame | Kind::Foreign => Vec::new(),
        }
    }

    /// Its value on `object`, unless that is a size between the steps.
    pub(super) fn read(self, object: &Object, scale: f64) -> Option<u32> {
        let step = |steps: [f32; 4], size: f32| {
            let near = |step: &f32| (step * scale as f32 / size - 1.0).abs() < 0.02;
            steps.iter().position(near).map(|step| step as u32)
        };
        Some(match self {
            Self::Stroke | Self::Highlight => object.get_or_default::<StrokeColor>().0.0,
            Self::Paper => object.get::<FillColor>().map_or(NOTE_COLOR, |fill| fill.0).0,
            Self::Fill => object.get_or_default::<FillColor>().0.0,
            Self::Width => step(widths(object), object.get_or_default::<StrokeWidth>().0)?,
            Self::FontSize => step(FONT_SIZES, object.get_or_default::<FontSize>().0)?,
            Self::Opacity => object.get_or_default::<Opacity>().0.into(),
            Self::Roughness => object.get_or_default::<Roughness>().0.into(),
            Self::EraseParts => return None,
            _ => match object.write(self.choice_tag()?).map(|write| write.value) {
                Some(&[choice]) => choice.into(),
                _ => self.unset(object),
            },
        })
    }

    /// Adds to a change of `object` what gives it this value.
    pub(super) fn write(self, value: u32, object: &Object, scale: f64, change: Change) -> Change {
        let step = |steps: [f32; 4]| steps[value.min(3) as usize] * scale as f32;
        match self {
            Self::Stroke | Self::Highlight if object.get::<TextColor>().is_some() => {
                change.set(&StrokeColor(Color(value))).clear::<TextColor>()
            }
            Self::Stroke | Self::Highlight => change.set(&StrokeColor(Color(value))),
            Self::Paper | Self::Fill => change.set(&FillColor(Color(value))),
            Self::Width => change.set(&StrokeWidth(step(widths(object)))),
            Self::FontSize => change.set(&FontSize(step(FONT_SIZES))),
            Self::Opacity => change.set(&Opacity(value.min(100) as u8)),
            Self::Roughness => change.set(&Roughness(value.min(2) as u8)),
            _ => match self.choice_tag() {
                Some(tag) if value == 0 => change.set_raw(tag, Vec::new()),
                Some(tag) => change.set_raw(tag, vec![value as u8]),
                None => change,
            },
        }
    }

    fn choice_tag(self) -> Option<Tag> {
        Some(match self {
            Self::FillStyle => FillStyle::TAG,
            Self::Brush => Brush::TAG,
            Self::Dash => Dash::TAG,
            Self::Corners => Corners::TAG,
            Self::Route => Route::TAG,
            Self::StartHead => StartHead::TAG,
            Self::EndHead => EndHead::TAG,
            Self::Font => Font::TAG,
            Self::TextAlign => TextAlign::TAG,
            Self::VerticalAlign => VerticalAlign::TAG,
            _ => return None,
        })
    }

    /// What a choice that isn't set looks like.
    fn unset(self, object: &Object) -> u32 {
        match self {
            Self::StartHead | Self::EndHead => 0,
            Self::TextAlign if object.get() != Some(Kind::Text) => TextAlign::Centre as u32,
            Self::VerticalAlign => VerticalAlign::default() as u32,
            _ => 1,
        }
    }

    /// What a new object has until the person chooses otherwise, where that isn't "not set".
    fn initial(self) -> Option<u32> {
        Some(match self {
            Self::Highlight => HIGHLIGHT_YELLOW.0,
            Self::Width | Self::FontSize => 1,
            Self::Corners => Corners::Round as u32,
            Self::EndHead => Arrowhead::Arrow as u32,
            _ => return None,
        })
    }

    /// Colours, widths and fonts carry over from tool to tool. These few would surprise if they did.
    fn memory(self, object: &Object) -> (Self, u8) {
        let kind = object.get::<Kind>().map_or(0, |kind| kind as u8);
        match self {
            Self::Width if is_highlight(object) => (self, u8::MAX),
            Self::Route | Self::TextAlign | Self::VerticalAlign => (self, kind),
            Self::Opacity if kind == Kind::Image as u8 => (self, kind),
            _ => (self, 0),
        }
    }
}

fn is_highlight(object: &Object) -> bool {
    object.get() == Some(Brush::Highlighter)
}

fn widths(object: &Object) -> [f32; 4] {
    match object.get() {
        Some(Kind::Stroke) if is_highlight(object) => HIGHLIGHTER_WIDTHS,
        Some(Kind::Stroke) => PEN_WIDTHS,
        _ => SHAPE_WIDTHS,
    }
}

/// The styles last chosen, which new objects take.
#[derive(Default)]
pub(super) struct Styles {
    chosen: FxHashMap<(Property, u8), u32>,
    pub erase_parts: bool,
}

impl Styles {
    pub fn remember(&mut self, property: Property, value: u32, object: &Object) {
        self.chosen.insert(property.memory(object), value);
    }

    /// A new object of the kind that `tool` makes, styled but not yet placed.
    pub fn blank(&self, tool: Tool, id: ObjectId, scale: f64) -> Option<Change> {
        let kind = match tool {
            Tool::Pen | Tool::Highlighter => Kind::Stroke,
            Tool::Rectangle => Kind::Rectangle,
            Tool::Ellipse => Kind::Ellipse,
            Tool::Diamond => Kind::Diamond,
            Tool::Arrow => Kind::Arrow,
            Tool::Line => Kind::Line,
            Tool::Text => Kind::Text,
            Tool::Note => Kind::Note,
            Tool::Frame => Kind::Frame,
            Tool::Image => Kind::Image,
            Tool::Select | Tool::Lasso | Tool::Hand | Tool::Eraser | Tool::Laser => return None,
        };
        let mut change = Change::create(id, kind, &Placement::default());
        match tool {
            Tool::Highlighter => change = change.set(&Brush::Highlighter),
            Tool::Frame if scale != 1.0 => {
                let (line, name) = (2.0 * scale as f32, 14.0 * scale as f32);
                change = change.set(&StrokeWidth(line)).set(&FontSize(name));
            }
            _ => {}
        }
        // Twice, because a fill brings its pattern into play.
        for _ in 0..2 {
            let object = change.preview();
            change = self.apply(&Property::of(&object), &object, scale, change);
        }
        Some(change)
    }

    /// The text styles for the first label of `object`.
    pub fn for_label(&self, object: &Object, scale: f64) -> Change {
        self.apply(&Property::OF_LABELS, object, scale, Change::new(object.id()))
    }

    fn apply(&self, properties: &[Property], to: &Object, scale: f64, change: Change) -> Change {
        properties.iter().fold(change, |change, &property| {
            let value = self.chosen.get(&property.memory(to)).copied().or(property.initial());
            // Leaving out what an object has anyway keeps it small.
            match value.filter(|&value| property.read(to, scale) != Some(value)) {
                Some(value) => property.write(value, to, scale, change),
                None => change,
            }
        })
    }
}

/// Each property that applies to any of `objects`, with its value where they agree on one.
pub(super) fn summary(objects: &[Object], scale: f64) -> Vec<(Property, Option<u32>)> {
    let mut rows = Vec::<(Property, Option<u32>)>::new();
    for object in objects {
        for property in Property::of(object) {
            let value = property.read(object, scale);
            match rows.binary_search_by_key(&property, |row| row.0) {
                Ok(row) => rows[row].1 = value.filter(|_| rows[row].1 == value),
                Err(row) => rows.insert(row, (property, value)),
            }
        }
    }
    rows
}
