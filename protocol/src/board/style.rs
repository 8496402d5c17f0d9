//! The registers that say how an object looks. Each property is a register of its own, so two
//! people can restyle one object at once. One that isn't set has its `Default`.

use super::register::{choice_register, flag_register, packed_register};
use super::{Object, Text};
use serde::{Deserialize, Serialize};

/// Red, green, blue and alpha, from the high byte down, as it looks in the light theme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Color(pub u32);

impl Color {
    pub const INK: Self = Self(0x1e1e_1eff);
    pub const TRANSPARENT: Self = Self(0);

    pub fn rgba(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }

    pub fn is_transparent(self) -> bool {
        self.rgba()[3] == 0
    }
}

/// As CSS writes it: `#rrggbb`, or `#rrggbbaa` unless it is opaque.
impl std::fmt::Display for Color {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.rgba() {
            [.., 0xff] => write!(f, "#{:06x}", self.0 >> 8),
            _ => write!(f, "#{:08x}", self.0),
        }
    }
}

macro_rules! value_register {
    ($(#[$meta:meta])* $name:ident($type:ty), default: $default:expr
        $(, valid: $range:expr)?) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name(pub $type);

        impl Default for $name {
            fn default() -> Self {
                Self($default)
            }
        }

        packed_register!($name $(, valid: |value| $range.contains(&value.0))?);
    };
}

value_register!(StrokeColor(Color), default: Color::INK);
value_register!(FillColor(Color), default: Color::TRANSPARENT);
value_register! {
    /// In board units. For a pen stroke, the width at middling pressure.
    StrokeWidth(f32), default: 2.0, valid: 0.0..=1e7
}
value_register! {
    /// In percent.
    Opacity(u8), default: 100, valid: 0..=100
}
value_register!(FontSize(f32), default: 20.0, valid: 1e-3..=1e7);
value_register! {
    /// As a multiple of the font size.
    LineHeight(f32), default: 1.25, valid: 0.1..=100.0
}
value_register! {
    /// Of a label. Where it isn't set, the label has the stroke colour.
    TextColor(Color), default: Color::INK
}
value_register! {
    /// How hand-drawn a shape looks: 0 is exact, 2 is a scribble.
    Roughness(u8), default: 0
}

choice_register! {
    #[derive(Default)]
    Brush {
        /// The width follows the points' pressures or, where there are none, the pen's speed.
        #[default]
        Pen = 1,
        Fixed = 2,
        Highlighter = 3,
    }
}
choice_register! {
    #[derive(Default)]
    Dash { #[default] Solid = 1, Dashed = 2, Dotted = 3 }
}
choice_register! {
    #[derive(Default)]
    FillStyle { #[default] Solid = 1, Hatch = 2, CrossHatch = 3, Zigzag = 4 }
}
choice_register! {
    #[derive(Default)]
    Corners { #[default] Sharp = 1, Round = 2 }
}
choice_register! {
    /// How a line or an arrow passes through its points.
    #[derive(Default)]
    Route { #[default] Straight = 1, Curved = 2, Elbowed = 3 }
}
choice_register! {
    #[derive(Default)]
    Font {
        #[default]
        Handwriting = 1,
        Sans = 2,
        Mono = 3,
        /// Excalidraw's first handwriting, which only imported text has.
        Virgil = 4,
    }
}
choice_register! {
    /// Where it isn't set, free text is on the left and a label is centred.
    TextAlign { Left = 1, Centre = 2, Right = 3 }
}
choice_register! {
    /// Of a label in its shape.
    #[derive(Default)]
    VerticalAlign { Top = 1, #[default] Middle = 2, Bottom = 3 }
}
flag_register! {
    /// Free text wraps at its placement's width, rather than growing to fit its longest line.
    FixedWidth
}

macro_rules! arrowhead_register {
    ($name:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub Arrowhead);

        impl super::Register for $name {
            fn encode(&self) -> Vec<u8> {
                vec![self.0 as u8]
            }

            fn decode(value: &[u8]) -> Option<Self> {
                Arrowhead::ALL.into_iter().find(|&head| value == [head as u8]).map(Self)
            }
        }
    };
}

/// An end whose register isn't set has no head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrowhead {
    Arrow = 1,
    Triangle = 2,
    TriangleOutline = 3,
    Circle = 4,
    CircleOutline = 5,
    Diamond = 6,
    DiamondOutline = 7,
    Bar = 8,
}

impl Arrowhead {
    pub const ALL: [Self; 8] = [
        Self::Arrow,
        Self::Triangle,
        Self::TriangleOutline,
        Self::Circle,
        Self::CircleOutline,
        Self::Diamond,
        Self::DiamondOutline,
        Self::Bar,
    ];
}

arrowhead_register!(StartHead);
arrowhead_register!(EndHead);

value_register! {
    /// Picks the wobble of a hand-drawn shape. Where it isn't set, the object's id does.
    Seed(u32), default: 1
}
value_register! {
    /// The most that a round corner's radius grows to. It is never over a quarter of a side.
    CornerRadius(f32), default: 32.0, valid: 0.0..=1e12
}

/// How another program set an imported text, so that it keeps its lines and width in our fonts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typesetting {
    /// A hash of the words, font and box that this was true of. It is ignored once they change.
    pub basis: u32,
    /// Of the longest line.
    pub width: f32,
    /// The text with a line feed at each break, if it was wrapped.
    pub wrapped: Option<String>,
    /// How far a label was from where we would put it.
    pub shift: [f32; 2],
}
packed_register!(Typesetting, valid: |set| set.shift.iter().chain([&set.width]).all(|n| n.abs() < 1e12));

impl Typesetting {
    /// Whether an object's typesetting still has words that were typed over. Nobody can see them, so
    /// they must not be kept.
    pub fn has_old_words(object: &Object) -> bool {
        let letters = |text: String| text.replace(char::is_whitespace, "");
        let wrapped = object.get::<Self>().and_then(|set| set.wrapped);
        wrapped.is_some_and(|it| letters(it) != letters(object.get_or_default::<Text>().content))
    }
}

value_register! {
    /// Where a connector's label sits, as a share of its length. Unset, it is at the middle point.
    LabelPosition(f32), default: 0.5, valid: 0.0..=1.0
}
value_register! {
    /// How far ink trails behind its samples, in percent. Imported handwriting was seen that way.
    Streamline(u8), default: 0, valid: 0..=100
}
