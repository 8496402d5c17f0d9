//! Spells one line of styled words in the marks that a board's text is written in.

use protocol::board::markup::{self, JOINER, Style, binds_to_mark, escape_inline};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub style: Style,
    pub link: Option<String>,
}

pub struct Run {
    pub text: String,
    pub look: Look,
    /// If so, the text is a formula's source, with its dollar signs.
    pub is_formula: bool,
}

#[derive(Default)]
struct Line {
    source: String,
    /// Whether it ends with a closing mark, which a letter right after it would undo.
    is_closed: bool,
}

pub fn spell(runs: &[Run]) -> String {
    let mut line = Line::default();
    for runs in runs.chunk_by(|a, b| a.look.link == b.look.link) {
        let link = runs[0].look.link.as_ref();
        if link.is_some() {
            line.part_from(|last| last == '\\');
            line.push("[");
        }
        runs.iter().for_each(|run| line.add(run));
        if let Some(address) = link {
            line.part_from(|last| last == '\\');
            line.push(&format!("]({address})"));
        }
    }
    line.source.trim_end().into()
}

/// An address as a link may hold it, if it may be opened.
pub fn address(given: &str) -> Option<String> {
    let mut address = String::new();
    for character in given.trim().chars() {
        match character {
            ..=' ' | '(' | ')' => address += &format!("%{:02X}", u32::from(character)),
            _ => address.push(character),
        }
    }
    markup::is_address(&address).then_some(address)
}

impl Line {
    fn push(&mut self, source: &str) {
        if self.is_closed && source.starts_with(char::is_alphanumeric) {
            self.source.push(JOINER);
        }
        self.is_closed &= source.is_empty();
        self.source += source;
    }

    fn part_from(&mut self, binds: fn(char) -> bool) {
        if self.source.ends_with(binds) {
            self.source.push(JOINER);
        }
    }

    fn add(&mut self, Run { text, look: Look { style, link }, is_formula }: &Run) {
        let words = text.trim();
        let marks = [(style.bold, "**"), (style.italic, "_"), (style.strike, "~~")];
        let marks: Vec<_> = marks.iter().filter(|it| it.0 && !is_formula).map(|it| it.1).collect();
        if words.is_empty() || marks.is_empty() && !style.code && !is_formula {
            return self.push(&escape_inline(text, link.is_some()));
        }
        self.push(&text[..text.len() - text.trim_start().len()]);
        match marks.is_empty() {
            true => self.part_from(|last| last.is_ascii_digit() || "`$\\".contains(last)),
            false => self.part_from(|last| binds_to_mark(last) || "*_~\\".contains(last)),
        }
        self.source += &marks.concat();
        self.source += &match () {
            () if *is_formula => words.into(),
            () if style.code => code(words),
            () => escape_inline(words, link.is_some()),
        };
        self.part_from(|last| last == '\\');
        self.source.extend(marks.iter().rev().copied());
        self.is_closed = *is_formula || !marks.is_empty();
        self.push(&text[text.trim_end().len()..]);
    }
}

fn code(words: &str) -> String {
    let longest = words.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (ticks, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    [&ticks, pad, words, pad, &ticks].concat()
}
