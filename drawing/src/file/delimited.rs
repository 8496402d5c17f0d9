//! Reads a `.csv` or `.tsv` file as a table. Cells stay the text that they are: nothing is taken for
//! a number, a date or a formula.

use super::{ImportError, Imported, check_length};
use crate::table::{self, TooLarge};
use crate::{Estimate, fitted};
use catalogue::tr;
use encoding_rs::{UTF_8, WINDOWS_1252};
use kurbo::Point;
use protocol::board::grid::Grid;
use protocol::board::style::Font;
use protocol::board::{Change, Kind, MAX_TEXT_BYTES, Millis, ObjectId, Placement, Text, ZOrder};
use std::collections::BTreeMap;

pub const MAX_BYTES: usize = 16 << 20;

/// The later ones are rarer inside a cell, and so win a tie.
const DELIMITERS: [u8; 4] = [b'|', b',', b';', b'\t'];
/// How many rows decide the delimiter.
const SAMPLE: usize = 100;
/// A row to put after a file's own. A quote that is never closed swallows it.
const LAST_ROW: &str = "\n\0";
/// More rows than this above the header are no title.
const MAX_TITLE_ROWS: usize = 5;
const TITLE_GAP: f64 = 12.0;

/// Nothing in such a file's content marks it as one.
pub fn is_named(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |parts| parts.1);
    ["csv", "tsv"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// As [`read`](super::read). The table's corner is at the origin, and any title is above it.
pub fn read(bytes: &[u8], seed: &[u8], now: Millis) -> Result<Imported, ImportError> {
    check_length(&tr!("file-subject-whole"), bytes.len(), MAX_BYTES)?;
    let mut imported = Imported::default();
    // Excel's plain CSV is in Windows's own encoding. A byte order mark overrides either choice.
    let likely = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, encoding, is_broken) = likely.decode(bytes);
    if is_broken || text.contains('\0') {
        return Err(ImportError::Damaged(tr!("file-is-not-csv")));
    }
    if encoding == WINDOWS_1252 {
        imported.report.note(tr!("note-western-encoding"));
    }

    // A program's output may still have a terminal's colours.
    let text = anstream::adapter::strip_str(&text).to_string();
    let mut rows = rows_in(&text.replace("\r\n", "\n").replace('\r', "\n"))?;
    let title = take_title(&mut rows);
    imported.changes = table::from_rows(&rows, ObjectId::nth(seed, 0), Point::ZERO, 1.0, &Estimate)
        .map_err(|TooLarge(cause)| ImportError::TooLarge(cause))?;
    if imported.changes.is_empty() {
        return Err(ImportError::Empty);
    }
    imported.report.count("table");
    if let Some(title) = title {
        let text = Change::create(ObjectId::nth(seed, 1), Kind::Text, &Placement::default());
        let text = fitted(None, text.set(&Font::Sans).set(&Text::new(title)), &Estimate);
        let placement = text.get::<Placement>().unwrap_or_default();
        imported.changes.push(text.set(&placement.moved(0.0, -placement.height - TITLE_GAP)));
        imported.report.count("text");
    }
    let stacked = (0..).zip(imported.changes).map(|(at, it)| it.set(&ZOrder::top(now, at)));
    imported.changes = stacked.collect();
    Ok(imported)
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    // Text that is in memory, in rows of any length, gives no errors.
    builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

/// The one that cuts the most rows into the same number of cells.
fn delimiter_of(text: &str) -> u8 {
    let score = |delimiter| {
        let mut counts = BTreeMap::<usize, usize>::new();
        for record in records(text, delimiter).take(SAMPLE) {
            *counts.entry(record.len()).or_default() += 1;
        }
        let uncut = counts.remove(&1).unwrap_or(0);
        let is_usual = counts.values().sum::<usize>() >= uncut;
        counts.into_values().max().filter(|_| is_usual)
    };
    let scored = DELIMITERS.into_iter().filter_map(|it| Some((score(it)?, it)));
    scored.max_by_key(|scored| scored.0).map_or(b',', |best| best.1)
}

/// Without empty rows, and without the empty cells at the end of each.
fn rows_in(text: &str) -> Result<Vec<Vec<String>>, ImportError> {
    let (delimiter, text) = match text.as_bytes() {
        // Excel's way to name it. The line break stays, so that lines keep their numbers.
        [b's', b'e', b'p', b'=', named, b'\n', ..] => (*named, &text[5..]),
        _ => (delimiter_of(text), text),
    };
    let (text, mut rows, mut count, mut columns) = ([text, LAST_ROW].concat(), Vec::new(), 0, 0);
    for record in records(&text, delimiter) {
        let cells = Vec::from_iter(&record);
        match cells[..] {
            ["\0"] => break,
            // What was copied from a chat or a README may still be in its fence.
            ["```" | "```csv" | "```tsv"] => continue,
            [.., last] if last.ends_with('\0') => {
                let line = record.position().map_or(1, csv::Position::line).to_string();
                return Err(ImportError::Damaged(tr!("file-quote-not-closed", line)));
            }
            _ => {}
        }
        let Some(last) = cells.iter().rposition(|cell| !cell.is_empty()) else { continue };
        (count, columns) = (count + 1, columns.max(last + 1));
        // Past the limit, rows are only counted.
        if Grid::allows(count.max(MAX_TITLE_ROWS) - MAX_TITLE_ROWS, columns) {
            rows.push(cells[..=last].iter().map(|cell| cell.replace('\t', " ")).collect());
        }
    }
    if rows.len() < count {
        TooLarge::check(count, columns).map_err(|TooLarge(cause)| ImportError::TooLarge(cause))?;
    }
    Ok(rows)
}

/// Takes out the lines that stand alone above a header which is as wide as the table.
fn take_title(rows: &mut Vec<Vec<String>>) -> Option<String> {
    let columns = rows.iter().map(Vec::len).max()?;
    let count = rows.iter().position(|row| row.len() > 1)?;
    let title = rows[..count].concat().join("\n");
    let is_title = (1..=MAX_TITLE_ROWS).contains(&count) && rows[count].len() == columns;
    if !is_title || title.len() > MAX_TEXT_BYTES {
        return None;
    }
    rows.drain(..count);
    Some(title)
}
