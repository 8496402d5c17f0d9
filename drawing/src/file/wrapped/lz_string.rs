//! Unpacks what the JavaScript library lz-string writes with `compressToBase64`: a kind of LZW over
//! UTF-16. The crates for it have no bound on their output.

use super::{MAX_UNPACKED_BYTES, cut_short, damaged, too_large};
use crate::file::ImportError;
use std::ops::Range;

const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
/// The codes below this are: a new 8-bit character, a new 16-bit one, and the end.
const FIRST_PHRASE: usize = 3;
/// Counts the output and the dictionary, which for text that doesn't repeat is the larger.
const MAX_UNITS: usize = MAX_UNPACKED_BYTES / 2;
const UNITS_PER_PHRASE: usize = 4;

struct Bits<'a> {
    digits: std::str::Bytes<'a>,
    held: usize,
    left: u32,
}

impl Bits<'_> {
    /// Each digit gives its bits from the top, and each number takes them from the bottom.
    fn number(&mut self, width: u32) -> Result<usize, ImportError> {
        let mut number = 0;
        for place in 0..width {
            if self.left == 0 {
                let digit = self.digits.find(|d| !d.is_ascii_whitespace()).ok_or_else(cut_short)?;
                self.held = DIGITS.iter().position(|&known| known == digit).ok_or_else(damaged)?;
                self.left = 6;
            }
            self.left -= 1;
            number |= (self.held >> self.left & 1) << place;
        }
        Ok(number)
    }
}

pub fn unpack(digits: &str) -> Result<String, ImportError> {
    let mut bits = Bits { digits: digits.bytes(), held: 0, left: 0 };
    // Every phrase is somewhere in the output already.
    let (mut out, mut phrases) = (Vec::<u16>::new(), Vec::<Range<u32>>::new());
    let mut previous: Option<u32> = None;
    loop {
        let highest_code = FIRST_PHRASE + phrases.len();
        let start = out.len() as u32;
        match bits.number(highest_code.ilog2() + 1)? {
            wide @ (0 | 1) => {
                out.push(bits.number(8 << wide)? as u16);
                phrases.push(start..start + 1);
            }
            2 => return Ok(String::from_utf16_lossy(&out)),
            code => match (phrases.get(code - FIRST_PHRASE), previous) {
                (Some(known), _) => {
                    out.extend_from_within(known.start as usize..known.end as usize)
                }
                // The phrase that this very step defines: the last one, and its own first letter.
                (None, Some(from)) if code == highest_code => {
                    out.extend_from_within(from as usize..);
                    out.push(out[from as usize]);
                }
                _ => return Err(damaged()),
            },
        }
        phrases.extend(previous.replace(start).map(|from| from..start + 1));
        if out.len() + UNITS_PER_PHRASE * phrases.len() > MAX_UNITS {
            return Err(too_large());
        }
    }
}
