//! The words that a page shows and their boxes, in the order that they are drawn.

use super::sight::{EM, Letter, Sight};
use crate::pdf::messages::Summary;
use kurbo::{Point, Rect};

/// Together they fit one edit. A dense page of a paper has a third of that.
const MAX_TEXT_BYTES: usize = 30_000;
const MAX_WORDS: usize = 4000;

/// A wider gap between two letters is a space, and a greater rise or fall is another line.
const SPACE: f64 = 0.15 * EM;
const LINE: f64 = 0.7 * EM;

const LIGATURES: [(char, &str); 5] =
    [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

pub fn summary(Sight { area, letters, .. }: Sight, is_dark: bool) -> Summary {
    let mut words = Words::default();
    letters.iter().filter(|letter| !letter.text.is_empty()).for_each(|letter| words.add(letter));
    let shares =
        |own: &Rect| [own.x0 / area.x1, own.y0 / area.y1, own.x1 / area.x1, own.y1 / area.y1];
    let boxes = words.boxes.iter().map(|own| shares(own).map(|share| share as f32)).collect();
    Summary {
        size: [area.x1, area.y1].map(|side| side.min(1e6) as f32),
        is_dark,
        text: words.text,
        boxes,
    }
}

#[derive(Default)]
struct Words {
    text: String,
    boxes: Vec<Rect>,
    /// Where the last letter began and ended.
    last: Option<(Point, Point)>,
    is_after_space: bool,
    /// Where in the text the last word begins.
    word_start: usize,
}

impl Words {
    fn add(&mut self, &Letter { text: ref letters, advance, place }: &Letter) {
        let own = place.transform_rect_bbox(Rect::new(0.0, -0.25 * EM, advance, 0.85 * EM));
        let (start, end) = (place * Point::ZERO, place * Point::new(advance, 0.0));
        let is_full =
            self.text.len() + letters.len() > MAX_TEXT_BYTES || self.boxes.len() >= MAX_WORDS;
        // Fake bold is drawn twice.
        let is_repeat = self.last == Some((start, end)) && start != end;
        if is_full || is_repeat {
            return;
        }
        let behind = self.last.replace((start, end)).map(|last| place.inverse() * last.1);
        let behind = behind.unwrap_or_default();
        self.is_after_space |= behind.x < -SPACE || behind.x > EM || behind.y.abs() > LINE;
        let mut added = 0;
        for letter in letters.chars() {
            if letter.is_whitespace() || letter.is_control() {
                self.is_after_space = true;
                continue;
            }
            match (std::mem::take(&mut self.is_after_space), self.boxes.last_mut()) {
                (false, Some(word)) => *word = word.union(own),
                (true, Some(_)) => {
                    self.text.push(if behind.y.abs() > LINE { '\n' } else { ' ' });
                    self.boxes.push(own);
                    (self.word_start, added) = (self.text.len(), 0);
                }
                (_, None) => self.boxes.push(own),
            }
            match LIGATURES.iter().find(|ligature| ligature.0 == letter) {
                Some((_, parts)) => self.text.push_str(parts),
                // Letters are drawn from the left, so Hebrew and Arabic words come backwards.
                None if ('\u{590}'..='\u{8ff}').contains(&letter) => {
                    self.text.insert(self.word_start + added, letter);
                    added += letter.len_utf8();
                }
                None => self.text.push(letter),
            }
        }
    }
}
