//! What each row of the style panel is called, and what it offers.

use editor::Property;
use protocol::board::style::{
    Arrowhead, Brush, Corners, Dash, FillStyle, Font, Route, TextAlign, VerticalAlign,
};

/// A value and its name.
pub type Choice = (u32, &'static str);

pub enum Control {
    /// Swatches, and a picker for any other colour.
    Colors(&'static [Choice]),
    /// Each has the icon named by this word and its value.
    Icons(&'static str, &'static [Choice]),
    Words(&'static [Choice]),
    List(&'static [Choice]),
    Percent,
}

const INKS: &[Choice] = &[
    (0x1e1e_1eff, "Ink"),
    (0x868e_96ff, "Grey"),
    (0xe031_31ff, "Red"),
    (0xf08c_00ff, "Orange"),
    (0x2f9e_44ff, "Green"),
    (0x1971_c2ff, "Blue"),
    (0x9c36_b5ff, "Violet"),
];
const FILLS: &[Choice] = &[
    (0, "None"),
    (0xdee2_e6ff, "Grey"),
    (0xffc9_c9ff, "Red"),
    (0xffec_99ff, "Yellow"),
    (0xb2f2_bbff, "Green"),
    (0xa5d8_ffff, "Blue"),
    (0xeebe_faff, "Violet"),
];
const PAPERS: &[Choice] = &[
    (0xffec_99ff, "Yellow"),
    (0xffd8_a8ff, "Orange"),
    (0xffc9_c9ff, "Red"),
    (0xeebe_faff, "Violet"),
    (0xa5d8_ffff, "Blue"),
    (0xb2f2_bbff, "Green"),
    (0xdee2_e6ff, "Grey"),
];
const HIGHLIGHTS: &[Choice] = &[
    (0xffd4_3bff, "Yellow"),
    (0xffa9_4dff, "Orange"),
    (0xf783_acff, "Pink"),
    (0xb197_fcff, "Violet"),
    (0x4dab_f7ff, "Blue"),
    (0x69db_7cff, "Green"),
    (0xadb5_bdff, "Grey"),
];
const HEADS: &[Choice] = &[
    (0, "None"),
    (Arrowhead::Arrow as u32, "Arrow"),
    (Arrowhead::Triangle as u32, "Triangle"),
    (Arrowhead::TriangleOutline as u32, "Open triangle"),
    (Arrowhead::Circle as u32, "Dot"),
    (Arrowhead::CircleOutline as u32, "Ring"),
    (Arrowhead::Diamond as u32, "Diamond"),
    (Arrowhead::DiamondOutline as u32, "Open diamond"),
    (Arrowhead::Bar as u32, "Bar"),
];

/// In the order shown, which puts short rows side by side.
#[rustfmt::skip]
pub const ROWS: [(Property, &str, Control); 19] = [
    (Property::Stroke, "Colour", Control::Colors(INKS)),
    (Property::Highlight, "Highlight", Control::Colors(HIGHLIGHTS)),
    (Property::Paper, "Paper", Control::Colors(PAPERS)),
    (Property::Fill, "Fill", Control::Colors(FILLS)),
    (Property::FillStyle, "Pattern", Control::Icons("fill", &[
        (FillStyle::Solid as u32, "Solid fill"),
        (FillStyle::Hatch as u32, "Hatched"),
        (FillStyle::CrossHatch as u32, "Cross-hatched"),
        (FillStyle::Zigzag as u32, "Zigzag"),
    ])),
    (Property::Width, "Width", Control::Icons("width", &[
        (0, "Thin"), (1, "Medium"), (2, "Thick"), (3, "Very thick"),
    ])),
    (Property::Brush, "Nib", Control::Icons("brush", &[
        (Brush::Pen as u32, "Follows pressure"), (Brush::Fixed as u32, "Fixed width"),
    ])),
    (Property::Corners, "Corners", Control::Icons("corners", &[
        (Corners::Sharp as u32, "Sharp"), (Corners::Round as u32, "Round"),
    ])),
    (Property::StartHead, "Start", Control::List(HEADS)),
    (Property::EndHead, "End", Control::List(HEADS)),
    (Property::Dash, "Line", Control::Icons("dash", &[
        (Dash::Solid as u32, "Solid"), (Dash::Dashed as u32, "Dashed"), (Dash::Dotted as u32, "Dotted"),
    ])),
    (Property::Roughness, "Look", Control::Icons("rough", &[
        (0, "Neat"), (1, "Hand-drawn"), (2, "Scribbled"),
    ])),
    (Property::Route, "Route", Control::Icons("route", &[
        (Route::Straight as u32, "Straight"),
        (Route::Curved as u32, "Curved"),
        (Route::Elbowed as u32, "Elbowed"),
    ])),
    (Property::FontSize, "Text size", Control::Words(&[(0, "S"), (1, "M"), (2, "L"), (3, "XL")])),
    (Property::Font, "Font", Control::Icons("font", &[
        (Font::Handwriting as u32, "Handwriting"), (Font::Sans as u32, "Sans"), (Font::Mono as u32, "Mono"),
    ])),
    (Property::TextAlign, "Align", Control::Icons("text-align", &[
        (TextAlign::Left as u32, "Left"),
        (TextAlign::Centre as u32, "Centre"),
        (TextAlign::Right as u32, "Right"),
    ])),
    (Property::VerticalAlign, "Position", Control::Icons("text-at", &[
        (VerticalAlign::Top as u32, "Top"),
        (VerticalAlign::Middle as u32, "Middle"),
        (VerticalAlign::Bottom as u32, "Bottom"),
    ])),
    (Property::Opacity, "Opacity", Control::Percent),
    (Property::EraseParts, "Erase", Control::Words(&[(0, "Whole objects"), (1, "Parts of ink")])),
];
