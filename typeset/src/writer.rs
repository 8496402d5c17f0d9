//! Builds a [`Document`] from what a reader meets, in texts that are small enough to edit.

use crate::spelling::{Look, Run, address, spell};
use catalogue::tr;
use drawing::file::ImportError;
use drawing::file::document::{Block, Document, code_blocks, in_parts};
use protocol::board::markup;

/// A text ends at the first paragraph past this, or at the first line past the next.
const USUAL_TEXT_BYTES: usize = 4000;
const LONG_TEXT_BYTES: usize = 12_000;
/// With its marks and backslashes.
const MAX_LINE_BYTES: usize = 20_000;
const MAX_FORMULA_BYTES: usize = 10_000;
/// Some three hundred pages.
const MAX_WORDS_BYTES: usize = 1 << 20;
const MAX_INDENTS: usize = 8;

#[derive(Default)]
pub struct Writer {
    /// Of the words that come next.
    pub look: Look,
    pub heading: Option<usize>,
    pub quotes: usize,
    document: Document,
    text: String,
    line: Vec<Run>,
    /// The most that the line's source can be.
    line_bytes: usize,
    total_bytes: usize,
    wants_gap: bool,
    /// The open lists, with the next number of each that has numbers.
    lists: Vec<Option<u64>>,
    /// Of the item whose first line is still to come.
    marker: Option<String>,
    table: Vec<Vec<String>>,
    /// A table within a cell adds its words to that cell.
    tables: usize,
}

impl Writer {
    pub fn is_at_space(&self) -> bool {
        let last =
            if self.tables > 0 { self.cell() } else { self.line.last().map(|run| &run.text) };
        last.is_none_or(|text| text.is_empty() || text.ends_with(' '))
    }

    fn cell(&self) -> Option<&String> {
        self.table.last()?.last()
    }

    pub fn words(&mut self, words: &str) {
        let words = words.replace(['\n', '\t'], " ").replace(char::is_control, "");
        in_parts(&words, MAX_LINE_BYTES / 4).for_each(|part| self.add(part, false));
    }

    pub fn formula(&mut self, latex: &str, is_display: bool) {
        let latex = latex.trim();
        let mut source = match is_display {
            true => format!("$${latex}$$"),
            false => format!("${}$", latex.replace('\n', " ")),
        };
        if !is_display && !has_formula(&source) {
            source = format!("${{{}}}$", latex.replace('\n', " "));
        }
        if latex.is_empty() || source.len() > MAX_FORMULA_BYTES {
            return self.words(latex);
        }
        if is_display {
            self.end_line();
        }
        self.add(&source, true);
        if is_display {
            self.end_line();
        }
    }

    fn add(&mut self, text: &str, is_formula: bool) {
        if self.tables > 0 {
            match self.table.last_mut().and_then(|row| row.last_mut()) {
                Some(cell) => *cell += &text.replace('\n', " "),
                None if text.trim().is_empty() => {}
                None => self.table.push(vec![text.into()]),
            }
            return;
        }
        let bytes = 3 * text.len() + 24 + self.look.link.as_ref().map_or(0, String::len);
        let is_same = |last: &Run| !last.is_formula && !is_formula && last.look == self.look;
        let bytes = if self.line.last().is_some_and(is_same) { 3 * text.len() } else { bytes };
        if self.line_bytes + bytes > MAX_LINE_BYTES {
            self.end_line();
        }
        self.line_bytes += bytes;
        let text = if self.line.is_empty() { text.trim_start() } else { text };
        match self.line.last_mut() {
            Some(last) if !last.is_formula && !is_formula && last.look == self.look => {
                last.text += text;
            }
            _ if text.is_empty() => {}
            _ => self.line.push(Run { text: text.into(), look: self.look.clone(), is_formula }),
        }
    }

    /// What a link to `given` leads to. One that can't be opened from a board keeps only its words.
    pub fn link(&mut self, given: &str) -> Option<String> {
        let address = address(given);
        if address.is_none() && !given.starts_with('#') {
            self.note(tr!("note-link-left-out"));
        }
        address
    }

    pub fn note(&mut self, note: String) {
        if !self.document.notes.contains(&note) {
            self.document.notes.push(note);
        }
    }

    pub fn end_line(&mut self) {
        if self.tables > 0 && !self.is_at_space() {
            self.add(" ", false);
        }
        self.line_bytes = 0;
        let line = spell(&std::mem::take(&mut self.line));
        if line.is_empty() {
            return;
        }
        let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(MAX_INDENTS));
        let line = match (self.marker.take(), self.heading) {
            (Some(marker), _) if self.quotes > 0 => {
                format!("> {indent}{} {line}", marker.replace('-', markup::BULLET))
            }
            (Some(marker), _) => format!("{indent}{marker} {line}"),
            (None, Some(level)) => format!("{} {line}", "#".repeat(level)),
            _ if self.quotes > 0 => format!("> {line}"),
            _ if self.lists.is_empty() => markup::escape_opening(&line),
            _ => format!("{indent}{indent}    {}", markup::escape_opening(&line)),
        };
        self.push(&line);
    }

    /// As [`Self::end_line`], but a second one in a row leaves a blank line.
    pub fn break_line(&mut self) {
        self.wants_gap |= self.line.is_empty();
        self.end_line();
    }

    pub fn end_paragraph(&mut self) {
        self.end_line();
        self.wants_gap |= self.lists.is_empty();
    }

    fn push(&mut self, lines: &str) {
        let has_gap = std::mem::take(&mut self.wants_gap);
        if self.text.len() > if has_gap { USUAL_TEXT_BYTES } else { LONG_TEXT_BYTES } {
            self.end_text();
        }
        if !self.text.is_empty() {
            self.text += if has_gap { "\n\n" } else { "\n" };
        }
        self.total_bytes += lines.len();
        if self.total_bytes <= MAX_WORDS_BYTES {
            self.text += lines;
        }
    }

    fn end_text(&mut self) {
        if !self.text.is_empty() {
            self.document.blocks.push(Block::Text(std::mem::take(&mut self.text)));
        }
    }

    pub fn code(&mut self, code: &str) {
        let code = code.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let code = code.trim_matches('\n');
        if self.tables > 0 || code.is_empty() {
            return self.words(code);
        }
        self.end_paragraph();
        if let Some(marker) = self.marker.take() {
            self.push(&format!("{marker} "));
        }
        code_blocks(code).iter().for_each(|block| self.push(block));
        self.end_paragraph();
    }

    pub fn rule(&mut self) {
        self.end_paragraph();
        self.push("---");
        self.end_paragraph();
    }

    pub fn open_list(&mut self, first: Option<u64>) {
        self.end_paragraph();
        self.lists.push(first);
    }

    pub fn open_item(&mut self) {
        self.end_line();
        if self.tables == 0 {
            let number = self.lists.last_mut().and_then(Option::as_mut);
            self.marker = Some(number.map_or("-".into(), |number| {
                format!("{}.", std::mem::replace(number, number.saturating_add(1)))
            }));
        }
    }

    pub fn close_list(&mut self) {
        self.end_line();
        self.lists.pop();
        self.marker = None;
        self.end_paragraph();
    }

    pub fn open_table(&mut self) {
        self.end_paragraph();
        self.tables += 1;
    }

    pub fn open_row(&mut self) {
        self.end_line();
        self.table.extend((self.tables == 1).then(Vec::new));
    }

    pub fn open_cell(&mut self) {
        self.end_line();
        if self.tables == 1 {
            match self.table.last_mut() {
                Some(row) => row.push(String::new()),
                None => self.table.push(vec![String::new()]),
            }
        }
    }

    pub fn close_table(&mut self) {
        self.tables = self.tables.saturating_sub(1);
        if self.tables > 0 {
            return;
        }
        let mut rows = std::mem::take(&mut self.table);
        rows.retain(|row| !row.is_empty());
        for cell in rows.iter_mut().flatten() {
            *cell = cell.trim().into();
            self.total_bytes += cell.len() + 4;
        }
        if rows.iter().flatten().any(|cell| !cell.is_empty()) {
            self.end_text();
            self.document.blocks.push(Block::Table(rows));
        }
    }

    pub fn finish(mut self) -> Result<Document, ImportError> {
        self.end_line();
        self.end_text();
        match self.total_bytes {
            _ if self.document.blocks.is_empty() => Err(ImportError::Empty),
            ..=MAX_WORDS_BYTES => Ok(self.document),
            _ => Err(ImportError::TooLarge(tr!(
                "file-too-many-words",
                limit = MAX_WORDS_BYTES >> 20
            ))),
        }
    }
}

pub fn has_formula(source: &str) -> bool {
    markup::parse(source).iter().flat_map(|it| &it.spans).any(|span| span.formula.is_some())
}
