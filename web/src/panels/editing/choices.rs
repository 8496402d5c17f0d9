//! What each row of the style panel is called, and what it offers.

use catalogue::tr;
use editor::Property;
use protocol::board::style::{
    Arrowhead, Brush, Corners, Dash, FillStyle, Font, Route, TextAlign, VerticalAlign,
};

/// A value and its name.
pub type Choice = (u32, String);

pub enum Control {
    /// Swatches, and a picker for any other colour.
    Colors(Vec<Choice>),
    /// Each has the icon named by this word and its value.
    Icons(&'static str, Vec<Choice>),
    Words(Vec<Choice>),
    /// With a name for screen readers.
    List(String, Vec<Choice>),
    Percent,
}

fn inks() -> Vec<Choice> {
    vec![
        (0x1e1e_1eff, tr!("style-ink")),
        (0x868e_96ff, tr!("style-grey")),
        (0xe031_31ff, tr!("style-red")),
        (0xf08c_00ff, tr!("style-orange")),
        (0x2f9e_44ff, tr!("style-green")),
        (0x1971_c2ff, tr!("style-blue")),
        (0x9c36_b5ff, tr!("style-violet")),
    ]
}

fn fills() -> Vec<Choice> {
    vec![
        (0, tr!("style-none")),
        (0xdee2_e6ff, tr!("style-grey")),
        (0xffc9_c9ff, tr!("style-red")),
        (0xffec_99ff, tr!("style-yellow")),
        (0xb2f2_bbff, tr!("style-green")),
        (0xa5d8_ffff, tr!("style-blue")),
        (0xeebe_faff, tr!("style-violet")),
    ]
}

fn papers() -> Vec<Choice> {
    vec![
        (0xffec_99ff, tr!("style-yellow")),
        (0xffd8_a8ff, tr!("style-orange")),
        (0xffc9_c9ff, tr!("style-red")),
        (0xeebe_faff, tr!("style-violet")),
        (0xa5d8_ffff, tr!("style-blue")),
        (0xb2f2_bbff, tr!("style-green")),
        (0xdee2_e6ff, tr!("style-grey")),
    ]
}

fn highlights() -> Vec<Choice> {
    vec![
        (0xffd4_3bff, tr!("style-yellow")),
        (0xffa9_4dff, tr!("style-orange")),
        (0xf783_acff, tr!("style-pink")),
        (0xb197_fcff, tr!("style-violet")),
        (0x4dab_f7ff, tr!("style-blue")),
        (0x69db_7cff, tr!("style-green")),
        (0xadb5_bdff, tr!("style-grey")),
    ]
}

fn heads() -> Vec<Choice> {
    vec![
        (0, tr!("style-none")),
        (Arrowhead::Arrow as u32, tr!("style-arrow")),
        (Arrowhead::Triangle as u32, tr!("style-triangle")),
        (Arrowhead::TriangleOutline as u32, tr!("style-open-triangle")),
        (Arrowhead::Circle as u32, tr!("style-dot")),
        (Arrowhead::CircleOutline as u32, tr!("style-ring")),
        (Arrowhead::Diamond as u32, tr!("style-diamond")),
        (Arrowhead::DiamondOutline as u32, tr!("style-open-diamond")),
        (Arrowhead::Bar as u32, tr!("style-bar")),
    ]
}

/// In the order shown, which puts short rows side by side.
#[rustfmt::skip]
pub fn rows() -> Vec<(Property, String, Control)> {
    use Control::*;
    vec![
        (Property::Stroke, tr!("style-colour"), Colors(inks())),
        (Property::Highlight, tr!("style-highlight"), Colors(highlights())),
        (Property::Paper, tr!("style-paper"), Colors(papers())),
        (Property::Fill, tr!("style-fill"), Colors(fills())),
        (Property::FillStyle, tr!("style-pattern"), Icons("fill", vec![
            (FillStyle::Solid as u32, tr!("style-solid-fill")),
            (FillStyle::Hatch as u32, tr!("style-hatched")),
            (FillStyle::CrossHatch as u32, tr!("style-cross-hatched")),
            (FillStyle::Zigzag as u32, tr!("style-zigzag")),
        ])),
        (Property::Width, tr!("style-width"), Icons("width", vec![
            (0, tr!("style-thin")), (1, tr!("style-medium")), (2, tr!("style-thick")),
            (3, tr!("style-very-thick")),
        ])),
        (Property::Brush, tr!("style-nib"), Icons("brush", vec![
            (Brush::Pen as u32, tr!("style-follows-pressure")),
            (Brush::Fixed as u32, tr!("style-fixed-width")),
        ])),
        (Property::Corners, tr!("style-corners"), Icons("corners", vec![
            (Corners::Sharp as u32, tr!("style-sharp")),
            (Corners::Round as u32, tr!("style-round")),
        ])),
        (Property::StartHead, tr!("style-start"), List(tr!("style-start-arrowhead"), heads())),
        (Property::EndHead, tr!("style-end"), List(tr!("style-end-arrowhead"), heads())),
        (Property::Dash, tr!("style-line"), Icons("dash", vec![
            (Dash::Solid as u32, tr!("style-solid")), (Dash::Dashed as u32, tr!("style-dashed")),
            (Dash::Dotted as u32, tr!("style-dotted")),
        ])),
        (Property::Roughness, tr!("style-look"), Icons("rough", vec![
            (0, tr!("style-neat")), (1, tr!("style-hand-drawn")), (2, tr!("style-scribbled")),
        ])),
        (Property::Route, tr!("style-route"), Icons("route", vec![
            (Route::Straight as u32, tr!("style-straight")),
            (Route::Curved as u32, tr!("style-curved")),
            (Route::Elbowed as u32, tr!("style-elbowed")),
        ])),
        (Property::FontSize, tr!("style-text-size"), Words(vec![
            (0, tr!("style-s")), (1, tr!("style-m")), (2, tr!("style-l")), (3, tr!("style-xl")),
        ])),
        (Property::Font, tr!("style-font"), Icons("font", vec![
            (Font::Handwriting as u32, tr!("style-handwriting")),
            (Font::Sans as u32, tr!("style-sans")), (Font::Mono as u32, tr!("style-mono")),
        ])),
        (Property::TextAlign, tr!("style-align"), Icons("text-align", vec![
            (TextAlign::Left as u32, tr!("style-left")),
            (TextAlign::Centre as u32, tr!("style-centre")),
            (TextAlign::Right as u32, tr!("style-right")),
        ])),
        (Property::VerticalAlign, tr!("style-position"), Icons("text-at", vec![
            (VerticalAlign::Top as u32, tr!("style-top")),
            (VerticalAlign::Middle as u32, tr!("style-middle")),
            (VerticalAlign::Bottom as u32, tr!("style-bottom")),
        ])),
        (Property::Opacity, tr!("style-opacity"), Percent),
        (Property::EraseParts, tr!("style-erase"), Words(vec![
            (0, tr!("style-whole-objects")), (1, tr!("style-parts-of-ink")),
        ])),
    ]
}
