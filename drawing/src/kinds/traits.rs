//! The questions that every kind of object answers, and the answers that a plain box gives.

use crate::geometry::{local_box, rectangle};
use crate::item::Item;
use kurbo::{BezPath, Rect, Size};
use protocol::board::style::{Color, FillColor, StrokeColor};
use protocol::board::{Object, Placement};

pub struct Traits {
    /// As an import's report counts it, and as `kind-noun` in the catalogue finds its noun.
    pub name: &'static str,

    /// The style properties that change how this object looks, in the style panel's order.
    pub properties: fn(&Object) -> Vec<Property>,

    pub rotates: bool,
    /// It has a box with handles. One that doesn't is shaped by its points alone.
    pub resizes: bool,
    /// Dragging a corner keeps its proportions, unless Shift is held.
    pub keeps_proportions: bool,
    /// It differs from its mirror image, so a flip is stored in its placement.
    pub mirrors: bool,
    /// Other objects snap to its edges.
    pub is_snap_target: bool,
    /// It takes along what lies in it, and is a slide.
    pub holds_others: bool,
    /// Its cells follow it, and hold its words.
    pub is_table: bool,
    /// Handwriting: the eraser can cut it, and it has no edges worth lining up.
    pub is_ink: bool,
    /// A closed outline that takes a fill, and is hollow without one.
    pub is_shape: bool,
    /// It paints its `Image` register, and can be cropped.
    pub shows_image: bool,
    /// It paints a page of the PDF that its `Image` register names.
    pub shows_page: bool,
    /// It runs through points that can be dragged, and follows the shapes that it is bound to.
    pub is_connector: bool,
    /// An end that is dropped on a shape binds to it.
    pub binds_ends: bool,
    /// Connectors can bind to it.
    pub is_bindable: bool,
    /// Where an end snaps to on its outline, as shares of its width and height.
    pub ports: [[f32; 2]; 4],

    pub label: Label,
    /// Resizing it scales its label's font.
    pub scales_label: bool,
    /// It is made with its text's style, and doesn't take one when it is first typed in.
    pub starts_with_label: bool,
    /// Given the share of its width that the longest word needs, which is slow to work out.
    pub(crate) label_box: fn(&dyn Fn() -> f64) -> LabelBox,
    /// Given its width and its font's size.
    pub(crate) label_padding: fn(f64, f64) -> f64,
    /// Unless the label has a colour of its own.
    pub(crate) label_color: fn(&Object) -> Color,

    /// In local coordinates, before any width or wobble.
    pub(crate) outline: fn(&Object, &Placement) -> BezPath,
    /// All that it paints but its label.
    pub(crate) look: fn(&Subject) -> Vec<Item>,
    pub(crate) body: fn(&Object, &Placement) -> Body,
}

/// Where an object's words go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    None,
    /// The words are the object: it takes their size, and is deleted with the last of them.
    Free,
    /// In its label box. The object grows downwards to hold them.
    Inside,
    /// Upright, in a gap in its line.
    OnLine,
    /// One small line above it.
    Title,
    /// A description that can't be edited, cut short to fit.
    Placeholder,
}

/// The room for a label within an outline, as shares of the object's width and height.
pub(crate) struct LabelBox {
    pub size: Size,
    /// How far its centre is below the object's.
    pub drop: f64,
}

/// What of an outline a pointer can hit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Body {
    /// The line, which encloses nothing.
    Open,
    /// The line, but not what it encloses.
    Hollow,
    /// The line and what it encloses.
    Filled,
    /// What it encloses. No line is painted.
    Sheet,
}

/// One row of the style panel. Its value is a number: a colour as in [`Color`], a step from 0 to 3
/// for a width or a font size, a percentage, or the number of a register's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    Stroke,
    /// A highlighter's stroke colour, which has a palette of its own.
    Highlight,
    /// A note's fill colour, likewise.
    Paper,
    Fill,
    FillStyle,
    Width,
    Brush,
    Dash,
    Roughness,
    Corners,
    Route,
    /// An arrowhead, or 0 for none.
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

/// An object that is being painted.
pub(crate) struct Subject<'a> {
    pub object: &'a Object,
    pub placement: &'a Placement,
    pub traits: &'a Traits,
    /// Round its label, if it has one.
    pub label_gap: Option<Rect>,
}

impl Traits {
    /// What a kind starts from.
    pub(super) const BOX: Self = Self {
        name: "other",
        properties: |_| Vec::new(),
        rotates: true,
        resizes: true,
        keeps_proportions: false,
        mirrors: false,
        is_snap_target: true,
        holds_others: false,
        is_table: false,
        is_ink: false,
        is_shape: false,
        shows_image: false,
        shows_page: false,
        is_connector: false,
        binds_ends: false,
        is_bindable: true,
        ports: [[0.5, 0.0], [1.0, 0.5], [0.5, 1.0], [0.0, 0.5]],
        label: Label::None,
        scales_label: false,
        starts_with_label: false,
        label_box: |_| LabelBox { size: Size::new(1.0, 1.0), drop: 0.0 },
        label_padding: |_, font_size| (0.4 * font_size).min(5.0),
        label_color: |_| Color(0x6c75_7dff),
        outline: |_, placement| rectangle(local_box(placement), 0.0),
        look: |subject| Item::placeholder(local_box(subject.placement)),
        body: |_, _| Body::Sheet,
    };

    pub fn takes_typing(&self) -> bool {
        !matches!(self.label, Label::None | Label::Placeholder)
    }
}

impl Property {
    pub(super) const OF_LINES: [Self; 5] =
        [Self::Stroke, Self::Width, Self::Dash, Self::Roughness, Self::Opacity];
    pub const OF_LABELS: [Self; 4] =
        [Self::Font, Self::FontSize, Self::TextAlign, Self::VerticalAlign];

    pub(super) fn of_fill(object: &Object) -> &'static [Self] {
        if is_filled(object) { &[Self::Fill, Self::FillStyle] } else { &[Self::Fill] }
    }
}

pub(super) fn is_filled(object: &Object) -> bool {
    !object.get_or_default::<FillColor>().0.is_transparent()
}

/// A label has the colour of its object's line, unless that can't be seen.
pub(super) fn visible_line_color(object: &Object) -> Color {
    let StrokeColor(color) = object.get_or_default();
    if color.is_transparent() { Color::INK } else { color }
}
