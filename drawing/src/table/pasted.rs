//! Cells on the clipboard, as spreadsheets put them there: tabs between cells, and a line for each row.
//!
//! This is not quite CSV. A spreadsheet quotes a cell only if it has a line break or a tab in it, and
//! leaves all other quotation marks as they are, paired or not.

use super::parts::Table;
use protocol::board::grid::Dimension;
use protocol::board::{Object, Text};
use rustc_hash::FxHashMap;

/// A lone line with one tab in it is a sentence, unless both halves are as short as this.
const LONGEST_PAIR: usize = 40;

/// The rows in a text, unless it is more likely prose, a list or code.
pub fn rows_in(text: &str) -> Option<Vec<Vec<String>>> {
    if !text.contains('\t') {
        return None;
    }
    let mut rows = split(text.replace("\r\n", "\n").replace('\r', "\n").trim_matches('\n'));
    // Whatever passed the text on may have trimmed the tabs from its end.
    let columns = rows.first()?.len();
    if let Some(last) = rows.last_mut().filter(|last| (2..columns).contains(&last.len())) {
        last.resize(columns, String::new());
    }
    let is_grid = columns > 1 && rows.iter().all(|row| row.len() == columns);
    (is_grid && !is_writing(&rows)).then_some(rows)
}

fn is_writing(rows: &[Vec<String>]) -> bool {
    let is_marker = |first: &str| {
        let label = first.strip_suffix(['.', ')']).map(|it| it.trim_start_matches('('));
        label.is_some_and(|it| it.len() <= 3 && it.chars().all(char::is_alphanumeric))
            || ["•", "◦", "▪", "·", "\u{f0b7}", "-", "*", "–"].contains(&first)
    };
    let is_comment = |last: &str| ["//", "/*", "# "].iter().any(|start| last.starts_with(start));
    let is_pair = rows[0].len() == 2;
    rows.iter().all(|row| row[0].is_empty())
        || is_pair && rows.iter().all(|row| is_marker(&row[0]))
        || rows.iter().all(|row| row.last().is_some_and(|it| is_comment(it) || it.ends_with(';')))
        || is_pair && rows.len() == 1 && rows[0].iter().any(|it| it.chars().count() > LONGEST_PAIR)
}

fn split(mut rest: &str) -> Vec<Vec<String>> {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    loop {
        let plain = rest.find(['\t', '\n']).unwrap_or(rest.len());
        let (words, end) = match quoted_length(rest).filter(|&length| length > plain) {
            Some(end) => (rest[1..end - 1].replace("\"\"", "\"").replace('\t', " "), end),
            None => (rest[..plain].to_owned(), plain),
        };
        row.push(words.trim().to_owned());
        if !rest[end..].starts_with('\t') {
            rows.push(std::mem::take(&mut row));
        }
        match rest.get(end + 1..) {
            Some(after) => rest = after,
            None => return rows,
        }
    }
}

/// Of the cell that a text starts with, quotes and all, if it is properly quoted.
fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix('"')?;
    // A mark that stands alone is a ditto.
    if rest.starts_with(['\t', '\n']) {
        return None;
    }
    loop {
        rest = rest.split_once('"')?.1;
        match rest.chars().next() {
            Some('"') => rest = &rest[1..],
            Some('\t' | '\n') | None => return Some(text.len() - rest.len()),
            Some(_) => return None,
        }
    }
}

/// The text for other programs, if `objects` are one table with words in it and nothing else.
pub fn text_of(objects: &[Object]) -> Option<String> {
    let table = objects.iter().find_map(Table::of)?;
    let mut others = FxHashMap::from_iter(objects.iter().map(|object| (object.id(), object)));
    let mut lines = Vec::new();
    for row in 0..table.count(Dimension::Rows) {
        let cells = table.cells_in(Dimension::Rows, row).into_iter().map(|slot| {
            let text = others.remove(&slot.id()).and_then(Object::get::<Text>);
            match text.unwrap_or_default().words() {
                words if words.contains(['\t', '\n', '\r']) => {
                    format!("\"{}\"", words.trim().replace('"', "\"\""))
                }
                words => words,
            }
        });
        lines.push(Vec::from_iter(cells).join("\t"));
    }
    let tracks = table.tracks().filter(|slot| others.contains_key(&slot.id())).count();
    Some(lines.join("\n")).filter(|text| others.len() == tracks + 1 && !text.trim().is_empty())
}
