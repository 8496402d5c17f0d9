//! Breaks text into lines where a browser's `<textarea>` would.

use std::ops::Range;
use unicode_linebreak::linebreaks;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    pub width: f64,
    pub right_to_left: bool,
}

/// The lines of `text`, none wider than `limit` unless it is a single character. There is always
/// at least one. A tab becomes four spaces, and other control characters are left out.
pub fn wrap(text: &str, limit: Option<f64>, width_of: &dyn Fn(&str) -> f64) -> Vec<Line> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let mut paragraph = paragraph.replace('\t', "    ");
        paragraph.retain(|character| !character.is_control());
        let right_to_left = is_right_to_left(&paragraph);
        let width = width_of(&paragraph);
        match limit.filter(|&limit| width > limit) {
            None => lines.push(Line { text: paragraph, width, right_to_left }),
            Some(limit) => {
                let filled = fill(&paragraph, limit, &|at| width_of(&paragraph[at]));
                lines.extend(filled.into_iter().map(|at| &paragraph[at]).map(|text| Line {
                    text: text.to_owned(),
                    width: width_of(text),
                    right_to_left,
                }))
            }
        }
    }
    lines
}

/// The pieces that a line may break between, without the spaces after them.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    linebreaks(text)
        .scan(0, |start, (end, _)| Some(text[std::mem::replace(start, end)..end].trim_end()))
}

/// Measures each word once, so the cost grows with the text's length and no faster.
pub(super) fn fill(
    paragraph: &str,
    limit: f64,
    width_of: &dyn Fn(Range<usize>) -> f64,
) -> Vec<Range<usize>> {
    let trimmed =
        |start: usize, end: usize| start..start + paragraph[start..end].trim_end_matches(' ').len();
    let mut lines = Vec::new();
    let (mut line_start, mut at, mut used) = (0, 0, 0.0);
    for (end, _) in linebreaks(paragraph) {
        let visible = trimmed(at, end);
        let width = width_of(visible.clone());
        if used + width > limit && at > line_start {
            lines.push(trimmed(line_start, at));
            (line_start, used) = (at, 0.0);
        }
        if width <= limit {
            used += width;
        } else {
            for (offset, character) in paragraph[visible.clone()].grapheme_indices(true) {
                let width = width_of(at + offset..at + offset + character.len());
                if used + width > limit && at + offset > line_start {
                    lines.push(line_start..at + offset);
                    (line_start, used) = (at + offset, 0.0);
                }
                used += width;
            }
        }
        // Spaces may hang past the limit.
        used += width_of(visible.end..end);
        at = end;
    }
    lines.push(trimmed(line_start, paragraph.len()));
    lines
}

pub(super) fn is_right_to_left(paragraph: &str) -> bool {
    paragraph.chars().find(|c| c.is_alphabetic()).is_some_and(reads_leftward)
}

/// Hebrew, Arabic and the scripts encoded beside them.
fn reads_leftward(letter: char) -> bool {
    matches!(letter as u32, 0x590..=0x8ff | 0xfb1d..=0xfdff | 0xfe70..=0xfeff | 0x10800..=0x10fff)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str, limit: f64) -> Vec<String> {
        let wrapped = wrap(text, Some(limit), &|text| text.graphemes(true).count() as f64);
        wrapped.into_iter().map(|line| line.text).collect()
    }

    #[test]
    fn lines_break_between_words_and_keep_typed_breaks() {
        assert_eq!(lines("one two three\r\n\n  four", 7.0), ["one two", "three", "", "  four"]);
        assert_eq!(lines("well-known", 7.0), ["well-", "known"]);
        assert_eq!(lines("", 7.0), [""]);
    }

    #[test]
    fn a_long_word_breaks_between_whole_characters() {
        assert_eq!(lines("a bcdefgh", 3.0), ["a", "bcd", "efg", "h"]);
        assert_eq!(lines("e\u{301}👩‍👩‍👧x", 0.0), ["e\u{301}", "👩‍👩‍👧", "x"]);
    }

    #[test]
    fn japanese_wraps_but_no_line_starts_with_a_full_stop() {
        assert_eq!(lines("今日は晴れ。明日", 5.0), ["今日は晴", "れ。明日"]);
    }

    #[test]
    fn each_paragraph_has_the_direction_of_its_first_letter() {
        let lines = wrap("1. שלום abc\nabc שלום", None, &|_| 1.0);
        assert!(lines[0].right_to_left && !lines[1].right_to_left);
    }
}
