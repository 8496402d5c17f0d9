//! The Markdown that a formatted text is written in.
//!
//! It departs from CommonMark so that people see what they typed: every line break, blank line and
//! indent stays, and a mark counts only at the edge of a word. Any text at all can be read, in a
//! time that is close to linear. Files in CommonMark are turned into this when they are imported.

mod escape;
mod inline;
mod model;

pub use escape::{escape_inline, escape_opening};
pub use inline::{JOINER, binds_to_mark, is_address};
pub use model::{Latex, Paragraph, Role, Span, Style};

use inline::run_of;

pub const BULLET: &str = "•";

pub fn parse(source: &str) -> Vec<Paragraph> {
    let (mut paragraphs, mut at) = (Vec::new(), 0);
    // No fence of this many backticks is closed, so none is looked for again.
    let mut unclosed = usize::MAX;
    while at <= source.len() {
        let line = source[at..].split('\n').next().unwrap_or_default();
        let body = line.trim_start_matches([' ', '\t']);
        if let Some(ticks) = fence(body).filter(|&ticks| ticks < unclosed) {
            let rest = source.get(at + line.len() + 1..).unwrap_or_default();
            if let Some(length) = code_block(rest, ticks, &mut paragraphs) {
                at += line.len() + 1 + length;
                continue;
            }
            unclosed = ticks;
        }
        let margin = &line[..line.len() - body.len()];
        let (role, length) = opening(body);
        let (start, indent) = match role {
            Role::Plain => (at, 0),
            _ => (at + margin.len() + length, margin.len() + 3 * margin.matches('\t').count()),
        };
        let is_escaped = body.starts_with('\\') && escape::opens(body.trim_start_matches('\\'));
        let (spans, end) = inline::parse(source, start, is_escaped.then_some(at + margin.len()));
        paragraphs.push(Paragraph { role, indent, spans });
        at = end + 1;
    }
    paragraphs
}

/// What a line is, and how many of its bytes say so. `body` is the line without its indent.
pub fn opening(body: &str) -> (Role, usize) {
    let (hashes, digits) = (run_of(body, '#'), body.bytes().take_while(u8::is_ascii_digit).count());
    match body.as_bytes() {
        _ if body.trim_end() == "---" => (Role::Rule, body.len()),
        [b'-' | b'*', b' ', ..] => (Role::Item(BULLET.into()), 2),
        [b'>', b' ', ..] => (Role::Quote, 2),
        _ if (1..=6).contains(&hashes) && body[hashes..].starts_with(' ') => {
            (Role::Heading(hashes), hashes + 1)
        }
        bytes
            if (1..=9).contains(&digits) && matches!(bytes[digits..], [b'.' | b')', b' ', ..]) =>
        {
            (Role::Item(body[..=digits].into()), digits + 2)
        }
        _ => (Role::Plain, 0),
    }
}

/// How many backticks a line opens a code block with. The name of a language may follow them.
fn fence(body: &str) -> Option<usize> {
    let ticks = run_of(body, '`');
    (ticks >= 3 && !body[ticks..].trim().contains(['`', ' '])).then_some(ticks)
}

/// Adds the lines up to the closing fence, if there is one. Gives their length with the fence's.
fn code_block(rest: &str, ticks: usize, to: &mut Vec<Paragraph>) -> Option<usize> {
    let closes = |line: &str| line.trim().len() >= ticks && line.trim().bytes().all(|b| b == b'`');
    let count = rest.split('\n').position(closes)?;
    let style = Style { code: true, ..Style::default() };
    to.extend(rest.split('\n').take(count).chain((count == 0).then_some("")).map(|line| {
        let span = Span { text: line.into(), style, ..Span::default() };
        Paragraph { role: Role::Code, indent: 0, spans: vec![span] }
    }));
    Some(rest.split('\n').take(count + 1).map(|line| line.len() + 1).sum())
}

pub fn words(paragraphs: &[Paragraph]) -> String {
    paragraphs.iter().map(Paragraph::words).collect::<Vec<_>>().join("\n")
}

/// The source that shows `literal` as it is. Lines that need no backslashes get none.
pub fn escape(literal: &str) -> String {
    // A numbered line is let be, since it shows the same characters as a list.
    let shows_itself = |text: &str| {
        let paragraphs = parse(text);
        let mut spans = paragraphs.iter().flat_map(|paragraph| &paragraph.spans);
        spans.all(|span| span.formula.is_none()) && words(&paragraphs) == text
    };
    if shows_itself(literal) {
        return literal.into();
    }
    // Formulas and code blocks may end on another line.
    let line = |line: &str| match !line.contains(['$', '`']) && shows_itself(line) {
        true => line.into(),
        false => escape_opening(&escape_inline(line, false)),
    };
    literal.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// The source with another address in each link for which `replace` gives one.
pub fn with_addresses(source: &str, replace: impl Fn(&str) -> Option<String>) -> String {
    let spans = parse(source).into_iter().flat_map(|paragraph| paragraph.spans);
    let mut links: Vec<_> = spans.filter_map(|span| span.link).collect();
    links.dedup();
    let mut source = source.to_owned();
    for link in links.into_iter().rev() {
        if let Some(address) = replace(&source[link.clone()]) {
            source.replace_range(link, &address);
        }
    }
    source
}

#[cfg(test)]
mod tests;
