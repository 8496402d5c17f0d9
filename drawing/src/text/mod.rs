//! Sets text: which fonts there are, where lines break, and where an object's words go.
//!
//! Widths come from a [`Measure`], since the page asks its canvas and the relay its font files.

mod formatted;
pub mod formula;
mod outlining;
mod placing;
mod wrap;

pub use outlining::{Fault, Outlined, Problem, Typesetter};
pub(crate) use placing::typesetting_basis;
pub use placing::{TextBox, TextStyle};
pub use wrap::{Line, wrap};

use protocol::board::style::Font;

pub trait Measure {
    /// How wide one line is at a font size of one.
    fn width(&self, text: &str, font: Font) -> f64;
}

/// A guess at widths, for where there are no fonts to ask.
pub struct Estimate;

impl Measure for Estimate {
    fn width(&self, text: &str, font: Font) -> f64 {
        let of = |character: char| match character {
            '\u{2e80}'.. => 1.0,
            _ if font == Font::Mono => 0.6,
            ' ' | 'i' | 'l' | 'j' | '.' | ',' | '\'' => 0.3,
            _ if character.is_uppercase() => 0.7,
            _ => 0.57,
        };
        text.chars().map(of).sum()
    }
}

/// The fonts named last are the relay's choices. Where they are installed, a browser that is left
/// to choose may take a serif font instead, or for Tamil one that has only a few of its letters.
macro_rules! with_fallbacks {
    ($family:literal, $generic:literal) => {
        concat!(
            $family,
            ", 'Quadboard Sans', ",
            $generic,
            ", 'Noto Sans Devanagari', 'Noto Sans Bengali', 'Noto Sans Gurmukhi', \
            'Noto Sans Gujarati', 'Noto Sans Oriya', 'Noto Sans Tamil', 'Noto Sans Telugu', \
            'Noto Sans Kannada', 'Noto Sans Malayalam', 'Noto Sans Sinhala', 'Noto Sans Thai', \
            'Noto Sans Khmer', 'Noto Sans Myanmar', 'Noto Sans Ethiopic'"
        )
    };
}

/// One of our fonts.
#[derive(Clone, Copy, Debug)]
pub struct Typeface {
    /// The name to load it under.
    pub family: &'static str,
    /// The value for CSS's `font-family`, with our sans for symbols and system fonts for other scripts.
    pub css: &'static str,
    /// Its name under the relay's `fonts/`.
    pub file: &'static str,
    /// How far the baseline is below the middle of a line, at a font size of one.
    baseline: f64,
    /// The same for a browser's own layout, which goes by the metrics in the file.
    css_baseline: f64,
}

impl Typeface {
    pub const FONTS: [Font; 4] = [Font::Handwriting, Font::Sans, Font::Mono, Font::Virgil];

    /// As [`Self::css`], without the fonts for other scripts if the text can't need them.
    pub fn css_for(&self, text: &str) -> &'static str {
        let short = self.css.split_once(", 'Noto").filter(|_| text.is_ascii());
        short.map_or(self.css, |(short, _)| short)
    }

    pub const fn of(font: Font) -> Self {
        match font {
            Font::Handwriting => Self {
                family: "Quadboard Hand",
                css: with_fallbacks!("'Quadboard Hand'", "sans-serif"),
                file: "handwriting.woff2",
                baseline: 0.29,
                css_baseline: 0.415,
            },
            Font::Sans => Self {
                family: "Quadboard Sans",
                css: with_fallbacks!("'Quadboard Sans'", "sans-serif"),
                file: "sans.woff2",
                baseline: 0.31,
                css_baseline: 0.364,
            },
            Font::Mono => Self {
                family: "Quadboard Mono",
                css: with_fallbacks!("'Quadboard Mono'", "monospace"),
                file: "mono.woff2",
                baseline: 0.35,
                css_baseline: 0.36,
            },
            Font::Virgil => Self {
                family: "Quadboard Virgil",
                css: with_fallbacks!("'Quadboard Virgil'", "sans-serif"),
                file: "virgil.woff2",
                baseline: 0.256,
                css_baseline: 0.256,
            },
        }
    }
}
