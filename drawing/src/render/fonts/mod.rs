//! The font files, and text as their glyphs.
//!
//! As in a browser, text comes from the chosen font, or else our sans, or else this machine's fonts.

mod cache;
mod face;
mod installed;
mod runs;
mod shaping;

pub(super) use face::{Bitmap, FaceId};
pub(super) use installed::database;
pub(super) use shaping::Glyph;

use crate::file::Report;
use crate::item::TextRun;
use crate::text::{Measure, Typeface};
use kurbo::Affine;
use protocol::board::style::Font;
use shaping::shape;
use unicode_script::{Script, UnicodeScript};

/// In the order of [`Typeface::FONTS`].
const WEB_FILES: [&[u8]; 4] = [
    include_bytes!("../../../../fonts/handwriting.woff2"),
    include_bytes!("../../../../fonts/sans.woff2"),
    include_bytes!("../../../../fonts/mono.woff2"),
    include_bytes!("../../../../fonts/virgil.woff2"),
];
const FILES: [&[u8]; 4] = [
    include_bytes!("../../../../fonts/handwriting.ttf"),
    include_bytes!("../../../../fonts/sans.ttf"),
    include_bytes!("../../../../fonts/mono.ttf"),
    include_bytes!("../../../../fonts/virgil.ttf"),
];

/// The WOFF2 file that the page asks for as `fonts/NAME`.
pub fn web_file(name: &str) -> Option<&'static [u8]> {
    let index = Typeface::FONTS.iter().position(|&font| Typeface::of(font).file == name)?;
    Some(WEB_FILES[index])
}

/// Measures with the font files.
pub struct FontFiles;

impl Measure for FontFiles {
    fn width(&self, text: &str, font: Font) -> f64 {
        shape(text, font, false).iter().map(|glyph| glyph.advance).sum()
    }
}

impl TextRun {
    /// From the coordinates of its glyphs to those of its picture.
    pub(super) fn transform(&self) -> Affine {
        self.place() * Affine::scale(self.size)
    }

    pub(super) fn glyphs(&self) -> Vec<Glyph<'_>> {
        shape(&self.text, self.font, self.right_to_left)
    }

    /// Whether it borrows a character from our sans font.
    pub(super) fn needs_sans(&self) -> bool {
        let (own, sans) = (FaceId::of(self.font), FaceId::of(Font::Sans));
        self.text.chars().any(|character| !own.has(character) && sans.has(character))
    }
}

impl Glyph<'_> {
    /// Notes the character if no font here can draw it.
    pub(super) fn report_to(&self, report: &mut Report) {
        if let Some(character) = self.text.chars().next().filter(|_| self.is_missing()) {
            report.note_undrawn(character, debian_package(character, self.text));
        }
    }
}

/// The package with a font for a character. None has one that is private or unassigned.
fn debian_package(character: char, cluster: &str) -> Option<&'static str> {
    use Script::{Bopomofo, Han, Hangul, Hiragana, Katakana, Unknown};
    Some(match (character, character.script()) {
        _ if runs::is_emoji(cluster) => "fonts-noto-color-emoji",
        (_, Unknown) => return None,
        (_, Han | Hiragana | Katakana | Hangul | Bopomofo)
        | ('\u{3000}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}', _) => "fonts-noto-cjk",
        _ => "fonts-noto-core",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_character_names_the_package_that_has_it() {
        for (text, remedy) in [
            ("課", Some("apt install fonts-noto-cjk\"")),
            ("ட", Some("apt install fonts-noto-core\"")),
            ("👩‍🔧", Some("apt install fonts-noto-color-emoji\"")),
            ("\u{e000}", None),
        ] {
            let (key, mut report) = ((FaceId::of(Font::Sans), 0), Report::default());
            Glyph { key, offset: Default::default(), advance: 1.0, text }.report_to(&mut report);
            let note = report.notes().concat();
            assert_eq!(note.contains(remedy.unwrap_or("apt")), remedy.is_some(), "{note}");
        }
    }
}
