mod fold;

use super::{Register, Stamp};
use crate::wire::Reader;
use fold::fold;
use std::ops::Range;

/// The most text that one object holds: about fifteen pages.
pub const MAX_TEXT_BYTES: usize = 48 * 1024;

const UTF8: u8 = 1;
const UTF8_REPLACING: u8 = 2;

/// A text object's words, a shape's or an arrow's label, or a frame's name, as typed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub content: String,
    /// The last text by anyone else that the author had seen. It is filled in when the write is
    /// stamped, and lets a relay keep typing that this write would replace unseen.
    pub replaces: Option<Stamp>,
}

impl Text {
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into(), replaces: None }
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
        let mut out = vec![if self.replaces.is_some() { UTF8_REPLACING } else { UTF8 }];
        if let Some(stamp) = self.replaces {
            stamp.put(&mut out);
        }
        out.extend(self.content.as_bytes());
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let mut from = Reader(value);
        let replaces = match from.byte()? {
            UTF8 => None,
            UTF8_REPLACING => Some(Stamp::read(&mut from)?),
            _ => return None,
        };
        Some(Self { content: std::str::from_utf8(from.0).ok()?.to_owned(), replaces })
    }
}
