//! What the formatting buttons, their shortcuts and the keys in a list do to the text in the field.
//!
//! Each gives one replacement, so that the field's own undo takes it back in one step.

use protocol::board::markup::{self, JOINER, Role, binds_to_mark};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bold,
    Italic,
    Strike,
    Code,
    Link,
    Formula,
    Bullets,
    Numbers,
    /// Each use makes it one level smaller, and the fourth plain again.
    Heading,
}

/// Ranges are of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub at: Range<usize>,
    pub with: String,
    /// What is selected afterwards.
    pub selection: Range<usize>,
}

impl Replacement {
    /// It selects `within` the new text.
    fn new(at: Range<usize>, with: String, within: Range<usize>) -> Self {
        Self { selection: at.start + within.start..at.start + within.end, at, with }
    }

    fn with_caret_after(at: Range<usize>, with: String) -> Self {
        let end = with.len();
        Self::new(at, with, end..end)
    }
}

impl Format {
    /// Turns it on for the selection, or off if it is on.
    pub fn toggle(self, text: &str, selection: Range<usize>) -> Replacement {
        let is_lines = text[selection.clone()].trim().contains('\n');
        match self {
            Self::Code if is_lines => fenced(text, selection, "```"),
            Self::Formula if is_lines => fenced(text, selection, "$$"),
            Self::Bold => enclosed(text, selection, "**"),
            Self::Italic => enclosed(text, selection, "_"),
            Self::Strike => enclosed(text, selection, "~~"),
            Self::Code => enclosed(text, selection, "`"),
            Self::Formula => enclosed(text, selection, "$"),
            Self::Link => linked(text, trimmed(text, selection)),
            Self::Bullets | Self::Numbers | Self::Heading => opened(text, selection, self),
        }
    }
}

/// The whole lines that a selection touches.
fn lines_of(text: &str, selection: Range<usize>) -> Range<usize> {
    let end = selection.end - usize::from(text[selection.clone()].ends_with('\n'));
    let start = text[..selection.start].rfind('\n').map_or(0, |at| at + 1);
    start..text[end..].find('\n').map_or(text.len(), |length| end + length)
}

fn trimmed(text: &str, at: Range<usize>) -> Range<usize> {
    let start = at.end - text[at.clone()].trim_start().len();
    start..start + text[at].trim().len()
}

/// A line's indent, what the line is, and its words.
fn parts(line: &str) -> (&str, Role, &str) {
    let body = line.trim_start_matches([' ', '\t']);
    let (role, length) = markup::opening(body);
    (&line[..line.len() - body.len()], role, &body[length..])
}

fn without<'a>(words: &'a str, mark: &str) -> Option<&'a str> {
    let inside = words.trim_matches(JOINER).strip_prefix(mark)?.strip_suffix(mark)?;
    (!inside.contains(mark)).then_some(inside)
}

fn enclosed(text: &str, selection: Range<usize>, mark: &str) -> Replacement {
    let mut at = trimmed(text, selection);
    // Marks end with their line, and come after a list's marker.
    let line = lines_of(text, at.start..at.start);
    at.start = at.start.max(line.end - parts(&text[line.clone()]).2.len()).min(at.end);
    let (before, words, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
    if words.contains('\n') {
        return each_line(at, words, mark);
    }
    if let Some((before, after)) = before.strip_suffix(mark).zip(after.strip_prefix(mark)) {
        let (before, after) = (before.trim_end_matches(JOINER), after.trim_start_matches(JOINER));
        return Replacement::new(
            before.len()..text.len() - after.len(),
            words.into(),
            0..words.len(),
        );
    }
    if let Some(inside) = without(words, mark) {
        return Replacement::new(at, inside.into(), 0..inside.len());
    }
    // The same keys that began some bold words end them.
    if words.is_empty() && after.starts_with(mark) && before[line.start..].contains(mark) {
        let spaces = &before[before.trim_end_matches(' ').len()..];
        return Replacement::with_caret_after(
            at.start - spaces.len()..at.end + mark.len(),
            [mark, spaces].concat(),
        );
    }
    let is_emphasis = !["`", "$"].contains(&mark);
    let joiner = |is_needed: bool| String::from_iter((is_needed && is_emphasis).then_some(JOINER));
    let open = joiner(before.ends_with(binds_to_mark)) + mark;
    let close = mark.to_owned() + &joiner(after.starts_with(char::is_alphanumeric));
    Replacement::new(at, [&open, words, &close].concat(), open.len()..open.len() + words.len())
}

fn each_line(at: Range<usize>, lines: &str, mark: &str) -> Replacement {
    let words_of = |line| parts(line).2.trim();
    let is_on =
        lines.split('\n').map(words_of).all(|it| it.is_empty() || without(it, mark).is_some());
    let line = |line| {
        let words = words_of(line);
        let start = &line[..line.len() - parts(line).2.trim_start().len()];
        match without(words, mark) {
            Some(inside) if is_on => [start, inside].concat(),
            None if !words.is_empty() => [start, mark, words, mark].concat(),
            _ => line.to_owned(),
        }
    };
    let with = lines.split('\n').map(line).collect::<Vec<_>>().join("\n");
    let length = with.len();
    Replacement::new(at, with, 0..length)
}

fn fenced(text: &str, selection: Range<usize>, fence: &str) -> Replacement {
    let at = lines_of(text, selection);
    let lines = &text[at.clone()];
    let with = match without(lines, fence) {
        Some(inside) => inside.trim_matches('\n').into(),
        None => format!("{fence}\n{lines}\n{fence}"),
    };
    let length = with.len();
    Replacement::new(at, with, 0..length)
}

/// Selects the part that is still to be typed.
fn linked(text: &str, at: Range<usize>) -> Replacement {
    const SCHEME: &str = "https://";
    let words = &text[at.clone()];
    if markup::is_address(words) {
        return Replacement::new(at, format!("[{words}]({words})"), 1..1 + words.len());
    }
    let address = words.len() + 3;
    let next = if words.is_empty() { 1..1 } else { address..address + SCHEME.len() };
    Replacement::new(at, format!("[{words}]({SCHEME})"), next)
}

fn opened(text: &str, selection: Range<usize>, format: Format) -> Replacement {
    let at = lines_of(text, selection.clone());
    let lines: Vec<_> = text[at.clone()].split('\n').collect();
    let is_bullet = |marker: &str| marker == markup::BULLET;
    let (first, mut number) = (parts(lines[0]).1, 0);
    let line = |line: &&str| {
        let (indent, role, words) = parts(line);
        if role == Role::Rule || lines.len() > 1 && line.trim().is_empty() {
            return line.to_string();
        }
        number += 1;
        let opening = match (format, &first) {
            (Format::Heading, Role::Heading(3..)) => String::new(),
            (Format::Heading, Role::Heading(level)) => "#".repeat(level + 1) + " ",
            (Format::Heading, _) => "# ".into(),
            (_, Role::Item(marker)) if is_bullet(marker) == (format == Format::Bullets) => {
                String::new()
            }
            (Format::Bullets, _) => "- ".into(),
            _ => format!("{number}. "),
        };
        [indent, &opening, words].concat()
    };
    let with = lines.iter().map(line).collect::<Vec<_>>().join("\n");
    let caret = with.len().saturating_sub(at.end.saturating_sub(selection.end));
    let caret = Some(caret).filter(|&caret| with.is_char_boundary(caret)).unwrap_or(with.len());
    let within = if selection.is_empty() { caret..caret } else { 0..with.len() };
    Replacement::new(at, with, within)
}

/// What a key does at the caret in a list, if that is more than typing it. Enter starts the next
/// item, or after an empty one ends the list. A marker that is then typed from habit isn't doubled.
pub fn key_in_list(text: &str, caret: usize, key: &str) -> Option<Replacement> {
    let line = lines_of(text, caret..caret);
    let (indent, Role::Item(marker), words) = parts(&text[line.start..caret]) else { return None };
    let fences = text[..line.start].lines().filter(|it| it.trim_start().starts_with("```"));
    if fences.count() % 2 == 1 || text[..line.start].matches("$$").count() % 2 == 1 {
        return None;
    }
    let (at, with) = match key {
        "Enter" if words.is_empty() && caret == line.end => (line, String::new()),
        "Enter" => {
            let (number, dot) = marker.split_at(marker.trim_end_matches(['.', ')']).len());
            let own = &text[line.start + indent.len()..][..1];
            let next = number.parse::<u32>().map_or(own.into(), |it| format!("{}{dot}", it + 1));
            (caret..caret, format!("\n{indent}{next} "))
        }
        " " if matches!(parts(&format!("{words} ")), (_, Role::Item(_), "")) => {
            let typed_indent = parts(words).0;
            let indent = if typed_indent.is_empty() { indent } else { typed_indent };
            (line.start..caret, format!("{indent}{} ", words.trim_start()))
        }
        _ => return None,
    };
    Some(Replacement::with_caret_after(at, with))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The selection is between `«` and `»`, before and after.
    fn after(marked: &str, act: impl Fn(&str, Range<usize>) -> Replacement) -> String {
        let selection = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let mut text = marked.replace(['«', '»'], "");
        let Replacement { at, with, selection } = act(&text, selection);
        text.replace_range(at, &with);
        text.insert(selection.end, '»');
        text.insert(selection.start, '«');
        text
    }

    #[test]
    fn a_format_goes_on_and_comes_off_again() {
        for (format, off, on) in [
            (Format::Bold, "a «b» c", "a **«b»** c"),
            (Format::Italic, "un«tie»d", "un\u{2060}_«tie»_\u{2060}d"),
            (Format::Formula, "«»", "$«»$"),
            (Format::Strike, "- «a\n\n- b»", "- «~~a~~\n\n- ~~b~~»"),
            (Format::Code, "«a\nb»", "«```\na\nb\n```»"),
            (Format::Numbers, "«a\n\nb»", "«1. a\n\n2. b»"),
            (Format::Bullets, "é«»b", "- é«»b"),
        ] {
            let toggle = |text: &str, at| format.toggle(text, at);
            assert_eq!((after(off, toggle), after(on, toggle)), (on.into(), off.into()));
        }
        assert_eq!(after("**a «»**", |text, at| Format::Bold.toggle(text, at)), "**a** «»");
        assert_eq!(after("«a»", |text, at| Format::Link.toggle(text, at)), "[a](«https://»)");
    }

    #[test]
    fn a_list_goes_on_until_an_empty_item() {
        for (before, key, expected) in [
            ("  9) a«»", "Enter", "  9) a\n  10) «»"),
            ("* a«»b", "Enter", "* a\n* «»b"),
            ("- a\n- «»", "Enter", "- a\n«»"),
            ("- a\n- -«»", " ", "- a\n- «»"),
            ("- a\n-   -«»", " ", "- a\n  - «»"),
        ] {
            assert_eq!(after(before, |text, at| key_in_list(text, at.end, key).unwrap()), expected);
        }
        assert_eq!(key_in_list("```\n- a", 7, "Enter"), None);
    }

    #[test]
    fn any_selection_can_be_formatted() {
        let text = "- é **b**\n\n# $x$ \u{2060}_c_\n---\n 1. ";
        let places = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        for (start, end) in
            places().flat_map(|a| places().skip_while(move |&b| b < a).map(move |b| (a, b)))
        {
            let marked = format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]);
            for format in
                [Format::Bold, Format::Code, Format::Link, Format::Numbers, Format::Heading]
            {
                let formatted = after(&marked, |text, at| format.toggle(text, at));
                assert!("ébxc".chars().all(|letter| formatted.contains(letter)), "{formatted}");
            }
        }
    }
}
