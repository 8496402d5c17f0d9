//! Cuts text into runs of one script, and chooses a font for each. Letters join, and accents find
//! their places, only within a run.

use super::face::FaceId;
use super::installed;
use crate::text::Typeface;
use protocol::board::style::Font;
use std::ops::Range;
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

pub fn by_face(text: &str, font: Font) -> Vec<(FaceId, Range<usize>)> {
    let own = [FaceId::of(font), FaceId::of(Font::Sans)];
    if text.is_ascii() && covers(own[0], text) {
        return vec![(own[0], 0..text.len())];
    }
    let (mut stretches, mut script) = (Vec::new(), Script::Common);
    for (at, cluster) in text.grapheme_indices(true) {
        let mut scripts = cluster.chars().map(|character| character.script());
        let found = scripts.find(|it| !matches!(it, Script::Common | Script::Inherited));
        script = found.unwrap_or(script);
        let emoji = is_emoji(cluster).then(|| installed_for(cluster, true)).flatten();
        let face = emoji.or_else(|| own.into_iter().find(|&face| covers(face, cluster)));
        extend(&mut stretches, (face, script), at..at + cluster.len());
    }

    let mut runs = Vec::new();
    for ((face, _), range) in stretches {
        match face.or_else(|| installed_for(&text[range.clone()], false)) {
            Some(face) => runs.push((face, range)),
            None => runs.extend(piece_by_piece(text, range)),
        }
    }
    runs
}

/// For a stretch that no one font has all of. Each font is kept for as long as it serves.
fn piece_by_piece(text: &str, range: Range<usize>) -> Vec<(FaceId, Range<usize>)> {
    let ours = |text: &str| Typeface::FONTS.map(FaceId::of).into_iter().find(|&f| covers(f, text));
    let mut runs: Vec<(FaceId, _)> = Vec::new();
    for (at, cluster) in text[range.clone()].grapheme_indices(true) {
        let base = &cluster[..cluster.ceil_char_boundary(1)];
        let face = (runs.last().map(|run| run.0).filter(|&face| covers(face, cluster)))
            .or_else(|| installed_for(cluster, false))
            .or_else(|| ours(base))
            .or_else(|| installed_for(base, false));
        let start = range.start + at;
        extend(&mut runs, face.unwrap_or(FaceId::of(Font::Sans)), start..start + cluster.len());
    }
    runs
}

fn extend<T: PartialEq>(runs: &mut Vec<(T, Range<usize>)>, kind: T, more: Range<usize>) {
    match runs.last_mut() {
        Some((last, range)) if *last == kind => range.end = more.end,
        _ => runs.push((kind, more)),
    }
}

fn installed_for(text: &str, only_emoji: bool) -> Option<FaceId> {
    let fonts = installed::all().iter().enumerate().filter(|(_, it)| it.is_emoji || !only_emoji);
    fonts.map(|(index, _)| FaceId::Installed(index)).find(|&face| covers(face, text))
}

fn covers(face: FaceId, text: &str) -> bool {
    text.chars().all(|character| is_invisible(character) || face.has(character))
}

/// Joiners, marks of direction, variation selectors and tags: a font needs no glyph for them.
fn is_invisible(character: char) -> bool {
    matches!(u32::from(character), 0xad | 0x34f | 0x61c | 0x180b..=0x180f | 0x200b..=0x200f
        | 0x202a..=0x202e | 0x2060..=0x206f | 0xfe00..=0xfe0f | 0xfeff | 0xe0000..=0xe0fff)
}

/// Whether a cluster is shown in colour: by a selector, or by Unicode's Emoji_Presentation.
pub fn is_emoji(cluster: &str) -> bool {
    const AMONG_SYMBOLS: &str = "⌚⌛⏩⏪⏫⏬⏰⏳◽◾☔☕♈♉♊♋♌♍♎♏♐♑♒♓♿⚓⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽\
        ✅✊✋✨❌❎❓❔❕❗➕➖➗➰➿⬛⬜⭐⭕🀄🃏🆎🆑🆒🆓🆔🆕🆖🆗🆘🆙🆚";
    let asks_for_colour = |character: char| match u32::from(character) {
        0xfe0f | 0x1f1e6..=0x1f64f | 0x1f680..=0x1f6ff | 0x1f7e0..=0x1f7f0 | 0x1f90c..=0x1faff => {
            true
        }
        code => code > 0x2300 && AMONG_SYMBOLS.contains(character),
    };
    !cluster.contains('\u{fe0e}') && cluster.chars().any(asks_for_colour)
}
