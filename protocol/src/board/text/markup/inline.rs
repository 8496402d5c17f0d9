//! Reads the marks within a line. One that finds no partner is shown as it was typed.

use super::model::{Latex, Span, Style};
use crate::board::Hyperlink;
use std::ops::Range;

/// A backslash escapes these and nothing else, so `C:\new` and `\\server` show as typed.
pub(super) const MARKS: [char; 7] = ['*', '_', '~', '`', '$', '[', ']'];
/// The invisible word joiner, which lets a mark count in the middle of a word.
pub const JOINER: char = '\u{2060}';
const MAX_ADDRESS_BYTES: usize = 4096;

#[derive(Clone, Copy)]
enum Emphasis {
    Bold,
    Starred,
    Underscored,
    Strike,
}

#[derive(Clone)]
enum Meaning {
    Words,
    Code,
    Formula(Latex),
    /// Switches it on or off.
    Emphasis(Emphasis),
    Link(Option<Range<usize>>),
}

struct Token {
    at: Range<usize>,
    meaning: Meaning,
}

struct Reader<'a> {
    source: &'a str,
    start: usize,
    tokens: Vec<Token>,
    /// The tokens that wait for a partner: one for each emphasis, and the open brackets.
    openers: [Option<usize>; 4],
    brackets: Vec<usize>,
}

/// The spans from `start` to the end of the line, and where that is. The byte at `skip` is left out.
pub(super) fn parse(source: &str, start: usize, skip: Option<usize>) -> (Vec<Span>, usize) {
    let (tokens, openers, brackets) = Default::default();
    let (mut reader, mut at) = (Reader { source, start, tokens, openers, brackets }, start);
    while let Some(first) = source[at..].chars().next().filter(|&first| first != '\n') {
        at = match first {
            _ if skip == Some(at) => at + 1,
            '\\' => reader.backslashes(at),
            '`' => reader.code(at),
            '$' => reader.formula(at),
            '*' | '_' | '~' => reader.emphasis(at, first),
            '[' => {
                reader.brackets.push(reader.tokens.len());
                reader.words(at..at + 1)
            }
            ']' => reader.link(at),
            JOINER => reader.words(at..at + JOINER.len_utf8()),
            _ => {
                let ends = |c: char| MARKS.contains(&c) || ['\\', '\n', JOINER].contains(&c);
                reader.words(at..source[at..].find(ends).map_or(source.len(), |length| at + length))
            }
        };
    }
    (reader.spans(), at)
}

pub(super) fn run_of(text: &str, mark: char) -> usize {
    text.len() - text.trim_start_matches(mark).len()
}

/// Whether a mark that follows this character is part of a word or a sum, as in `a_b` and `(a)*b`.
pub fn binds_to_mark(character: char) -> bool {
    is_in_word(character) || [')', ']'].contains(&character)
}

/// Scripts that put no spaces between words are left out.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() && !matches!(character, '\u{e00}'..='\u{eff}' | '\u{2e80}'..)
}

/// Whether a link may lead there.
pub fn is_address(address: &str) -> bool {
    address.len() < MAX_ADDRESS_BYTES && has_scheme(address)
}

fn has_scheme(text: &str) -> bool {
    let starts =
        |scheme: &&str| text.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    Hyperlink::SCHEMES.iter().any(starts)
}

/// The length of the address that `text` starts with, up to the bracket that closes it.
fn address_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let bytes = Some(text).filter(|text| has_scheme(text))?.bytes().take(MAX_ADDRESS_BYTES);
    bytes.take_while(|&byte| byte > b' ').position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0
    })
}

/// Where the next dollar sign is that LaTeX wouldn't take for an escaped one.
fn next_dollar(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let was_escaped = std::mem::take(&mut is_escaped);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'$' && !was_escaped
    })
}

/// Pandoc's rule, and more care for prices and a shell's variables.
fn is_inline_formula(before: Option<char>, inside: &str, after: Option<char>) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_padded = inside.trim() != inside;
    let has_command = inside.split('\\').skip(1).any(|it| it.starts_with(char::is_alphabetic));
    let is_price = inside.starts_with(is_digit)
        && inside.contains(' ')
        && !inside.contains(['\\', '^', '_', '=', '+', '-', '<', '>', '(']);
    let is_path = inside.ends_with(['/', ':']) && after.is_some_and(char::is_alphabetic);
    let is_by_digit = before.is_some_and(is_digit) || after.is_some_and(is_digit);
    (!is_padded || has_command && inside.starts_with(char::is_whitespace))
        && (!inside.contains('\n') || inside.contains("\\begin"))
        && !(is_price || is_path || is_by_digit)
}

impl Reader<'_> {
    /// Gives the token's end, as do the methods below.
    fn push(&mut self, at: Range<usize>, meaning: Meaning) -> usize {
        let end = at.end;
        self.tokens.push(Token { at, meaning });
        end
    }

    fn words(&mut self, at: Range<usize>) -> usize {
        self.push(at, Meaning::Words)
    }

    fn around(&self, at: Range<usize>) -> (Option<char>, Option<char>) {
        (
            self.source[self.start..at.start].chars().next_back(),
            self.source[at.end..].chars().next(),
        )
    }

    fn backslashes(&mut self, at: usize) -> usize {
        let count = run_of(&self.source[at..], '\\');
        if !self.source[at + count..].starts_with(MARKS) {
            return self.words(at..at + count);
        }
        self.words(at + count.div_ceil(2)..at + count + count % 2)
    }

    fn code(&mut self, at: usize) -> usize {
        let ticks = run_of(&self.source[at..], '`');
        let (start, mut from) = (at + ticks, at + ticks);
        while let Some(end) = self.source[from..].find(['`', '\n']).map(|length| from + length) {
            match run_of(&self.source[end..], '`') {
                0 => break,
                found if found != ticks => from = end + found,
                _ => {
                    // Code that starts or ends with a backtick has a space at each end.
                    let inside = &self.source[start..end];
                    let is_padded = inside.starts_with(' ') && inside.ends_with(' ');
                    let pad = usize::from(is_padded && inside.contains('`'));
                    self.push(start + pad..end - pad, Meaning::Code);
                    return end + ticks;
                }
            }
        }
        self.words(at..start)
    }

    fn formula(&mut self, at: usize) -> usize {
        let count = run_of(&self.source[at..], '$');
        let (start, is_display) = (at + count, count == 2);
        let rest = &self.source[start..];
        let length = match count {
            1 => next_dollar(rest),
            2 => rest.find("$$"),
            _ => None,
        };
        let is_formula = |&length: &usize| {
            let (inside, (before, after)) =
                (&rest[..length], self.around(at..start + length + count));
            match is_display {
                true if self.source[self.start..at].trim().is_empty() => !inside.trim().is_empty(),
                true => inside.trim() == inside || inside.contains(['\\', '^', '_', '=']),
                false => is_inline_formula(before, inside, after),
            }
        };
        match length.filter(is_formula).map(|length| start + length) {
            Some(end) => {
                self.push(at..end + count, Meaning::Formula(Latex { at: start..end, is_display }))
            }
            None => self.words(at..start),
        }
    }

    fn emphasis(&mut self, mut at: usize, mark: char) -> usize {
        let end = at + run_of(&self.source[at..], mark);
        let parts: &[_] = match (mark, end - at) {
            ('*', 1) => &[(Emphasis::Starred, 1)],
            ('*', 2) => &[(Emphasis::Bold, 2)],
            ('*', 3) => &[(Emphasis::Bold, 2), (Emphasis::Starred, 1)],
            ('_', 1) => &[(Emphasis::Underscored, 1)],
            ('~', 2) => &[(Emphasis::Strike, 2)],
            _ => return self.words(at..end),
        };
        let (before, after) = self.around(at..end);
        let is_ink = |side: Option<char>| side.is_some_and(|c| !c.is_whitespace());
        let may_open = is_ink(after) && !before.is_some_and(binds_to_mark);
        let may_close = is_ink(before) && !after.is_some_and(is_in_word);
        for &(emphasis, length) in parts {
            let opener = &mut self.openers[emphasis as usize];
            let mut meaning = Meaning::Words;
            if let Some(partner) = opener.take_if(|_| may_close) {
                meaning = Meaning::Emphasis(emphasis);
                self.tokens[partner].meaning = meaning.clone();
            } else if may_open {
                *opener = Some(self.tokens.len());
            }
            at = self.push(at..at + length, meaning);
        }
        end
    }

    fn link(&mut self, at: usize) -> usize {
        let opener = self.brackets.pop().filter(|&opener| opener + 1 < self.tokens.len());
        let address = opener.and_then(|_| address_length(self.source[at..].strip_prefix("](")?));
        let Some((opener, length)) = opener.zip(address) else { return self.words(at..at + 1) };
        self.tokens[opener].meaning = Meaning::Link(Some(at + 2..at + 2 + length));
        // A link holds no other.
        self.brackets.clear();
        self.push(at..at + length + 3, Meaning::Link(None))
    }

    fn spans(&self) -> Vec<Span> {
        let (mut spans, mut on, mut link) = (Vec::<Span>::new(), [false; 4], None);
        let is_mark = |index: usize| {
            self.tokens.get(index).is_some_and(|token| !matches!(token.meaning, Meaning::Words))
        };
        for (index, Token { at, meaning }) in self.tokens.iter().enumerate() {
            let text = &self.source[at.clone()];
            let [bold, starred, underscored, strike] = on;
            let code = matches!(meaning, Meaning::Code);
            let style = Style { bold, italic: starred || underscored, strike, code };
            let formula = match meaning {
                Meaning::Emphasis(emphasis) => {
                    on[*emphasis as usize] ^= true;
                    continue;
                }
                Meaning::Link(address) => {
                    link.clone_from(address);
                    continue;
                }
                Meaning::Words
                    if text.starts_with(JOINER)
                        && (is_mark(index.wrapping_sub(1)) || is_mark(index + 1)) =>
                {
                    continue;
                }
                Meaning::Formula(latex) => Some(latex.clone()),
                Meaning::Words | Meaning::Code => None,
            };
            let span = Span { text: text.into(), style, link: link.clone(), formula };
            match spans.last_mut() {
                Some(last)
                    if (last.style, &last.link, &last.formula) == (style, &link, &span.formula) =>
                {
                    last.text += text;
                }
                _ => spans.push(span),
            }
        }
        spans
    }
}
