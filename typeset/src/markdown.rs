//! Reads a Markdown file: CommonMark, with GitHub's tables, task lists, strikes and formulas.

use crate::writer::{Writer, has_formula};
use crate::{MAX_DOCUMENT_BYTES, html};
use catalogue::tr;
use drawing::file::document::Document;
use drawing::file::{ImportError, check_length};
use encoding_rs::{UTF_8, WINDOWS_1252};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use std::ops::Range;

/// A line this long was broken to fit a window, and a shorter one on purpose.
const WRAPPED_LINE_CHARS: usize = 60;
/// Within a line, anything else in angle brackets is more likely a word, as in `Vec<T>`.
const INLINE_TAGS: [&str; 15] = [
    "a", "abbr", "b", "code", "del", "em", "font", "i", "kbd", "mark", "s", "small", "span",
    "strong", "u",
];

pub fn read(bytes: &[u8]) -> Result<Document, ImportError> {
    check_length(&tr!("file-subject-whole"), bytes.len(), MAX_DOCUMENT_BYTES)?;
    let mut writer = Writer::default();
    let (mut source, _, is_not_unicode) = UTF_8.decode(bytes);
    if is_not_unicode {
        source = WINDOWS_1252.decode(bytes).0;
        writer.note(tr!("note-not-utf8"));
    }
    if source.contains('\0') {
        return Err(ImportError::Damaged(tr!("file-is-not-text")));
    }
    // A program's output may still have a terminal's colours.
    let source = anstream::adapter::strip_str(&source).to_string();
    // Word processors leave no-break spaces, which after a `#` or a `-` would undo the structure.
    let source = source.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut reader = Reader { source: &source, writer, verbatim: None, looks: Vec::new() };
    for (event, at) in Parser::new_ext(&source, options).into_offset_iter() {
        reader.take(event, at);
    }
    reader.writer.finish()
}

struct Reader<'a> {
    source: &'a str,
    writer: Writer,
    /// The block of code or HTML that is being read.
    verbatim: Option<String>,
    /// What to go back to as each emphasis or link ends.
    looks: Vec<crate::spelling::Look>,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, at: Range<usize>) {
        let writer = &mut self.writer;
        match event {
            Event::Start(tag) => self.start(tag, at),
            Event::End(tag) => self.end(tag, at),
            Event::Text(text) | Event::Html(text) => match &mut self.verbatim {
                Some(verbatim) => *verbatim += &text,
                None => writer.words(&text),
            },
            Event::Code(code) => {
                writer.look.style.code = true;
                writer.words(&code);
                writer.look.style.code = false;
            }
            Event::InlineMath(latex) => {
                let after = self.source[at.end..].chars().next().unwrap_or(' ');
                match has_formula(&format!("${}${after}", latex.replace('\n', " "))) {
                    true => writer.formula(&latex, false),
                    false => writer.words(&format!("${latex}$")),
                }
            }
            Event::DisplayMath(latex) => writer.formula(&latex, true),
            Event::InlineHtml(tag) => self.inline_html(&tag),
            Event::SoftBreak => {
                let line = self.source[..at.start].rsplit('\n').next().unwrap_or_default();
                match line.chars().count() {
                    WRAPPED_LINE_CHARS.. => writer.words(" "),
                    _ => writer.end_line(),
                }
            }
            Event::HardBreak => writer.end_line(),
            Event::Rule => writer.rule(),
            Event::TaskListMarker(is_done) => writer.words(if is_done { "☑ " } else { "☐ " }),
            Event::FootnoteReference(name) => writer.words(&name),
        }
    }

    fn inline_html(&mut self, tag: &str) {
        let name = tag.trim_start_matches(['<', '/']).split([' ', '/', '>', '\n']).next();
        match name.unwrap_or_default().to_ascii_lowercase().as_str() {
            "br" => self.writer.break_line(),
            "img" => self.writer.note(tr!("note-picture-left-out")),
            name if name.starts_with("!--") || INLINE_TAGS.contains(&name) => {}
            _ => self.writer.words(tag),
        }
    }

    /// Whether an emphasis is really a product, as in `2*3*4`.
    fn is_product(&self, at: &Range<usize>) -> bool {
        self.source[..at.start].ends_with(|last: char| last.is_ascii_digit())
            && self.source[at.end..].starts_with(char::is_alphanumeric)
    }

    fn start(&mut self, tag: Tag, at: Range<usize>) {
        let is_product = self.is_product(&at);
        let writer = &mut self.writer;
        if let Tag::Emphasis
        | Tag::Strong
        | Tag::Strikethrough
        | Tag::Link { .. }
        | Tag::Image { .. } = tag
        {
            self.looks.push(writer.look.clone());
        }
        match tag {
            Tag::Emphasis if is_product => writer.words("*"),
            Tag::Strong if is_product => writer.words("**"),
            Tag::Emphasis => writer.look.style.italic = true,
            Tag::Strong => writer.look.style.bold = true,
            Tag::Strikethrough => writer.look.style.strike = true,
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
                writer.look.link = writer.link(&format!("mailto:{dest_url}"));
            }
            Tag::Link { dest_url, .. } => writer.look.link = writer.link(&dest_url),
            Tag::Image { .. } => writer.note(tr!("note-picture-left-out")),
            Tag::Heading { level, .. } => {
                writer.end_paragraph();
                writer.heading = Some(level as usize);
            }
            Tag::BlockQuote(_) => {
                writer.end_paragraph();
                writer.quotes += 1;
            }
            Tag::CodeBlock(_) | Tag::MetadataBlock(_) | Tag::HtmlBlock => {
                self.verbatim = Some(String::new());
            }
            Tag::List(first) => writer.open_list(first),
            Tag::Item => writer.open_item(),
            Tag::Table(_) => writer.open_table(),
            Tag::TableHead | Tag::TableRow => writer.open_row(),
            Tag::TableCell => writer.open_cell(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, at: Range<usize>) {
        let is_product = self.is_product(&at);
        let writer = &mut self.writer;
        match tag {
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::Link
            | TagEnd::Image => {
                writer.look = self.looks.pop().unwrap_or_default();
                match tag {
                    TagEnd::Emphasis if is_product => writer.words("*"),
                    TagEnd::Strong if is_product => writer.words("**"),
                    _ => {}
                }
            }
            TagEnd::Paragraph => writer.end_paragraph(),
            TagEnd::Heading(_) => {
                writer.end_line();
                writer.heading = None;
            }
            TagEnd::BlockQuote(_) => {
                writer.end_paragraph();
                writer.quotes -= 1;
            }
            TagEnd::CodeBlock | TagEnd::MetadataBlock(_) => {
                writer.code(&self.verbatim.take().unwrap_or_default());
            }
            TagEnd::HtmlBlock => {
                html::write(&self.verbatim.take().unwrap_or_default(), writer);
                writer.end_paragraph();
            }
            TagEnd::List(_) => writer.close_list(),
            TagEnd::Table => writer.close_table(),
            _ => {}
        }
    }
}
