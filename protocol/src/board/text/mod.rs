mod fold;
pub mod markup;

use super::{Register, Stamp};
use crate::wire::{Reader, put_unsigned};
use fold::fold;
use std::ops::Range;

/// The most text that one object holds: about fifteen pages.
pub const MAX_TEXT_BYTES: usize = 48 * 1024;

const UTF8: u8 = 1;
const UTF8_REPLACING: u8 = 2;
const MARKUP: u8 = 3;
const MARKUP_REPLACING: u8 = 4;

/// A text object's words, a shape's or an arrow's label, or a frame's name, as typed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub content: String,
    /// The last text by anyone else that the author had seen. It is filled in when the write is
    /// stamped, and lets a relay keep typing that this write would replace unseen.
    pub replaces: Option<Stamp>,
    /// Whether the content is [`markup`]. Otherwise every character stands for itself.
    pub is_markup: bool,
    /// The shapes of its formulas, which the `drawing` crate reads. They are in this register so
    /// that no merge, undo or purge can part them from their source.
    pub outlines: Vec<u8>,
}

impl Text {
    /// Literal text.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    /// The text whose [`Self::source`] this is. It is literal if it can be, since older versions
    /// can read that.
    pub fn from_source(source: &str) -> Self {
        let paragraphs = markup::parse(source);
        let is_plain = paragraphs.iter().all(markup::Paragraph::is_plain);
        match is_plain.then(|| markup::words(&paragraphs)) {
            Some(words) if markup::escape(&words) == source => Self::new(words),
            _ => Self { is_markup: true, ..Self::new(source) },
        }
    }

    /// The markup that shows this text, which is what a person edits.
    pub fn source(&self) -> String {
        if self.is_markup { self.content.clone() } else { markup::escape(&self.content) }
    }

    /// What it says, without marks: for a search, or to be read out.
    pub fn words(&self) -> String {
        match self.is_markup {
            true => markup::words(&markup::parse(&self.content)),
            false => self.content.clone(),
        }
    }

    /// Text as a search compares it: in lower case and without accents, with line breaks and runs
    /// of spaces as one space.
    pub fn searchable(text: &str) -> String {
        let mut folded = String::new();
        fold(text, |_, letter| folded.push(letter));
        folded
    }

    /// The bytes of `text` that first match a `needle` which [`Self::searchable`] gave.
    pub fn find(text: &str, needle: &str) -> Option<Range<usize>> {
        let start = Self::searchable(text).find(needle)?;
        let (wanted, mut at, mut found) = (start..start + needle.len(), 0, None::<Range<usize>>);
        fold(text, |source, letter| {
            if wanted.contains(&at) {
                found.get_or_insert(source.clone()).end = source.end;
            }
            at += letter.len_utf8();
        });
        found
    }
}

impl Register for Text {
    fn encode(&self) -> Vec<u8> {
        let mut out = vec![match (self.is_markup, self.replaces) {
            (false, None) => UTF8,
            (false, Some(_)) => UTF8_REPLACING,
            (true, None) => MARKUP,
            (true, Some(_)) => MARKUP_REPLACING,
        }];
        if let Some(stamp) = self.replaces {
            stamp.put(&mut out);
        }
        if self.is_markup {
            put_unsigned(&mut out, self.outlines.len() as u64);
            out.extend(&self.outlines);
        }
        out.extend(self.content.as_bytes());
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        let codec = from.byte()?;
        let replaces = match codec {
            UTF8 | MARKUP => None,
            UTF8_REPLACING | MARKUP_REPLACING => Some(Stamp::read(&mut from)?),
            _ => return None,
        };
        let is_markup = matches!(codec, MARKUP | MARKUP_REPLACING);
        let length = if is_markup { from.unsigned()?.try_into().ok()? } else { 0 };
        let outlines = from.take(length)?.to_vec();
        let content = std::str::from_utf8(from.0).ok()?.to_owned();
        Some(Self { content, replaces, is_markup, outlines })
    }
}
