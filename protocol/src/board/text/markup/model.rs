//! What formatted text is made of, once its marks have been read.

use std::ops::Range;

/// One typed line, or several if a formula runs over them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paragraph {
    pub role: Role,
    /// In spaces, before a list's marker or a quotation's bar. Other lines keep theirs as text.
    pub indent: usize,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Of level 1 to 6.
    Heading(usize),
    /// With a bullet, or its number as it was typed.
    Item(String),
    Quote,
    Code,
    Rule,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// As it is shown. For a formula, that is its source with the dollar signs.
    pub text: String,
    pub style: Style,
    /// Where in the source the address is. It has one of the schemes that may be opened.
    pub link: Option<Range<usize>>,
    pub formula: Option<Latex>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub strike: bool,
    pub code: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Latex {
    /// Where in the source it is, without its dollar signs.
    pub at: Range<usize>,
    /// Whether it has a line to itself.
    pub is_display: bool,
}

impl Paragraph {
    /// Whether it shows just as literal text with the same words would.
    pub fn is_plain(&self) -> bool {
        let is_plain = |span: &Span| {
            span.style == Style::default() && span.link.is_none() && span.formula.is_none()
        };
        self.role == Role::Plain && self.spans.iter().all(is_plain)
    }

    /// What it says, without marks.
    pub fn words(&self) -> String {
        let mut words = " ".repeat(self.indent);
        match &self.role {
            Role::Item(marker) => words.extend([marker, " "]),
            Role::Rule => words += "———",
            _ => {}
        }
        words.extend(self.spans.iter().map(|span| span.text.as_str()));
        words
    }
}
