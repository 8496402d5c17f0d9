//! Reads the HTML that browsers and word processors put on the clipboard. It is only ever read as
//! tokens: nothing in it is run, fetched or shown as HTML.

use crate::MAX_DOCUMENT_BYTES;
use crate::spelling::Look;
use crate::writer::Writer;
use catalogue::tr;
use drawing::file::document::Document;
use drawing::file::{ImportError, check_length};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// Elements deeper than this give their words, but no structure.
const MAX_DEPTH: usize = 200;
const EMPTY: &str = "area base br col embed hr img input link meta source track wbr";
const UNSEEN: &str = "script style title template svg noscript select button xml";
const PARAGRAPHS: &str = "p blockquote h1 h2 h3 h4 h5 h6 figure dl";
const LINES: &str = "div li dt dd section article header footer figcaption summary details address";
/// One of these ends where the next begins.
const SELF_ENDING: &str = "p li dt dd td th tr";

pub fn read(html: &str) -> Result<Document, ImportError> {
    check_length(&tr!("file-subject-whole"), html.len(), MAX_DOCUMENT_BYTES)?;
    let mut writer = Writer::default();
    write(html, &mut writer);
    writer.finish()
}

pub(crate) fn write(html: &str, writer: &mut Writer) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut reader = Reader { writer, open: Vec::new(), code: None, math: None };
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => reader.start(&tag),
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                if let Some(depth) = reader.open.iter().rposition(|open| open.name == name) {
                    reader.close_to(depth);
                }
            }
            Token::String(text) => reader.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    reader.close_to(0);
}

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Words,
    Unseen,
    /// It opened a code block or a formula, or is somewhere inside one.
    Code,
    Math,
    Inside,
    Latex,
}

struct Open {
    name: String,
    content: Content,
    /// What to go back to when it ends.
    outer: Look,
}

#[derive(Default)]
struct Math {
    is_display: bool,
    latex: String,
    /// What stands in for MathML that came without its LaTeX.
    words: String,
}

struct Reader<'a> {
    writer: &'a mut Writer,
    open: Vec<Open>,
    code: Option<String>,
    math: Option<Math>,
}

impl Reader<'_> {
    fn content(&self) -> Content {
        self.open.last().map_or(Content::Words, |open| open.content)
    }

    fn start(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        if is_in(SELF_ENDING, &name) && self.open.last().is_some_and(|open| open.name == name) {
            self.close_to(self.open.len() - 1);
        }
        if self.open.len() >= MAX_DEPTH {
            return;
        }
        let css = attribute(tag, "style").unwrap_or_default().to_lowercase().replace(' ', "");
        let is_hidden = attribute(tag, "aria-hidden").is_some_and(|it| it == "true")
            || attribute(tag, "hidden").is_some();
        // Editors of code copy it as lines in such a box.
        let is_code = name == "div" && css.contains("white-space:pre") && css.contains("monospace");
        let outer = self.writer.look.clone();
        let content = match self.content() {
            outside if outside == Content::Unseen || is_hidden || is_in(UNSEEN, &name) => {
                Content::Unseen
            }
            Content::Words if name == "pre" || is_code => {
                self.code = Some(String::new());
                Content::Code
            }
            Content::Words if name == "math" => {
                let is_display = attribute(tag, "display").is_some_and(|it| it == "block");
                self.math = Some(Math { is_display, ..Math::default() });
                Content::Math
            }
            Content::Words => {
                self.start_structure(&name, tag);
                self.restyle(&name, &css);
                Content::Words
            }
            _ if attribute(tag, "encoding").is_some_and(|it| it == "application/x-tex") => {
                Content::Latex
            }
            _ => {
                self.code.iter_mut().filter(|_| name == "br").for_each(|code| code.push('\n'));
                Content::Inside
            }
        };
        let is_empty = is_in(EMPTY, &name) || tag.self_closing;
        self.open.push(Open { name, content, outer });
        if is_empty {
            self.close_to(self.open.len() - 1);
        }
    }

    fn start_structure(&mut self, name: &str, tag: &StartTag<()>) {
        let writer = &mut *self.writer;
        if is_in(PARAGRAPHS, name) {
            writer.end_paragraph();
        } else if is_in(LINES, name) {
            writer.end_line();
        }
        let number = |name| attribute(tag, name).and_then(|it| it.trim().parse::<u64>().ok());
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => writer.heading = name[1..].parse().ok(),
            "blockquote" => writer.quotes += 1,
            "br" => writer.break_line(),
            "hr" => writer.rule(),
            "ul" => writer.open_list(None),
            "ol" => writer.open_list(number("start").or(Some(1))),
            "li" => writer.open_item(),
            "table" => writer.open_table(),
            "tr" => writer.open_row(),
            "td" | "th" => writer.open_cell(),
            "a" => writer.look.link = attribute(tag, "href").and_then(|it| writer.link(&it)),
            "img" => {
                writer.note(tr!("note-picture-left-out"));
                writer.words(&attribute(tag, "alt").unwrap_or_default());
            }
            _ => {}
        }
    }

    fn restyle(&mut self, name: &str, css: &str) {
        let is_heading = self.writer.heading.is_some();
        let style = &mut self.writer.look.style;
        style.bold |= is_in("b strong", name);
        style.italic |= is_in("i em cite var", name);
        style.strike |= is_in("s del strike", name);
        style.code |= is_in("code kbd samp tt", name);
        // Google Docs wraps all that it copies in a <b> whose weight is normal.
        for (property, value) in css.split(';').filter_map(|rule| rule.split_once(':')) {
            match property {
                "font-weight" => {
                    style.bold =
                        value.starts_with("bold") || value.parse().is_ok_and(|it: u32| it >= 600);
                }
                "font-style" => style.italic = value != "normal",
                "text-decoration" | "text-decoration-line" => {
                    style.strike |= value.contains("line-through")
                }
                _ => {}
            }
        }
        style.bold &= !is_heading;
    }

    fn close_to(&mut self, depth: usize) {
        for Open { name, content, outer } in self.open.split_off(depth).into_iter().rev() {
            let writer = &mut *self.writer;
            writer.look = outer;
            match (content, name.as_str()) {
                (Content::Code, _) => writer.code(&self.code.take().unwrap_or_default()),
                (Content::Math, _) => match self.math.take().unwrap_or_default() {
                    math if math.latex.is_empty() => writer.words(&math.words),
                    math => writer.formula(&math.latex, math.is_display),
                },
                (Content::Inside, "div") => {
                    let is_unended = |code: &&mut String| !code.ends_with('\n');
                    self.code.iter_mut().filter(is_unended).for_each(|code| code.push('\n'));
                }
                (Content::Words, "ul" | "ol") => writer.close_list(),
                (Content::Words, "table") => writer.close_table(),
                (Content::Words, "blockquote") => {
                    writer.end_paragraph();
                    writer.quotes -= 1;
                }
                (Content::Words, "h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                    writer.end_line();
                    writer.heading = None;
                }
                (Content::Words, name) if is_in(PARAGRAPHS, name) => writer.end_paragraph(),
                (Content::Words, name) if is_in(LINES, name) => writer.end_line(),
                _ => {}
            }
        }
    }

    fn text(&mut self, text: &str) {
        match (self.content(), &mut self.code, &mut self.math) {
            (Content::Unseen, ..) => {}
            (_, Some(code), _) => *code += &text.replace('\u{a0}', " "),
            (Content::Latex, _, Some(math)) => math.latex += text,
            (_, _, Some(math)) => math.words += text.trim(),
            _ => {
                let mut words = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
                let is_space = |character: char| character.is_ascii_whitespace();
                if text.ends_with(is_space) && !words.is_empty() {
                    words.push(' ');
                }
                if text.starts_with(is_space) && !self.writer.is_at_space() {
                    self.writer.words(" ");
                }
                let script = self.open.iter().rev().find(|open| is_in("sup sub", &open.name));
                let words = script.map_or(words.clone(), |it| raised(&words, it.name == "sup"));
                self.writer.words(&words);
            }
        }
    }
}

/// A superscript or subscript in Unicode's small digits, so that x² doesn't become x2.
fn raised(words: &str, is_above: bool) -> String {
    let small = if is_above {
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"
    } else {
        "₀₁₂₃₄₅₆₇₈₉₊₋₋"
    };
    let small = |letter| small.chars().nth("0123456789+-−".chars().position(|it| it == letter)?);
    words.chars().map(|letter| small(letter).unwrap_or(letter)).collect()
}
