//! Puts a document on the board: a column of texts and tables, each part of which fits one edit.

use super::{Imported, Report};
use crate::text::{Outlined, Typesetter};
use crate::{Measure, fitted, table};
use catalogue::tr;
use protocol::board::style::{FixedWidth, Font, FontSize};
use protocol::board::{Change, Groups, Kind, Millis, ObjectId, Placement, Text, ZOrder};
use serde::{Deserialize, Serialize};

/// In font sizes: the widest that a column is, and the gap between two of its texts.
const WIDTH: f64 = 40.0;
const GAP: f64 = 1.25;
const MAX_CODE_BYTES: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Block {
    /// The source of one formatted text.
    Text(String),
    /// Rows of cells. The first row is the header, and a row may be shorter than the others.
    Table(Vec<Vec<String>>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub blocks: Vec<Block>,
    /// A sentence for each thing that didn't come through as it was.
    pub notes: Vec<String>,
}

/// Whether a file is a Markdown document. Nothing but its name can say so, and Obsidian's drawings
/// have such names too.
pub fn is_markdown(name: &str, bytes: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    [".md", ".markdown"].iter().any(|end| name.ends_with(end)) && !super::holds_drawing(bytes)
}

impl Block {
    /// The source of each of its texts. A table is a code block, with its columns lined up.
    pub fn sources(&self) -> Vec<String> {
        let rows = match self {
            Self::Text(source) => return vec![source.clone()],
            Self::Table(rows) => rows,
        };
        const WIDEST_COLUMN: usize = 30;
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[column] = cell.chars().count().clamp(widths[column], WIDEST_COLUMN);
        }
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
            cells.collect::<Vec<_>>().join(" | ").trim_end().to_owned()
        };
        code_blocks(&rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// Text in parts of at most so many bytes, cut after a line or a word where there is one.
pub fn in_parts(mut text: &str, most: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &text[..text.floor_char_boundary(most)];
        let cut = head.rfind('\n').or(head.rfind(' ')).filter(|_| head.len() < text.len());
        let part;
        (part, text) = text.split_at(cut.map_or(head.len(), |at| at + 1));
        Some(part).filter(|part| !part.is_empty())
    })
}

/// The source of one code block or, for long code, several. None of its lines can close a fence.
pub fn code_blocks(code: &str) -> Vec<String> {
    let block = |code: &str| {
        let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        format!("{fence}\n{}\n{fence}", code.strip_suffix('\n').unwrap_or(code))
    };
    in_parts(code, MAX_CODE_BYTES).map(block).collect()
}

impl Document {
    /// The new ids follow from `seed`. The objects stack above all made before `now`.
    pub fn lay_out(
        &self,
        seed: &[u8],
        now: Millis,
        measure: &dyn Measure,
        typesetter: Option<&dyn Typesetter>,
    ) -> Imported {
        let (mut changes, mut report, mut top) = (Vec::<Change>::new(), Report::default(), 0.0);
        self.notes.iter().for_each(|note| report.note(note.clone()));
        let gap = GAP * f64::from(FontSize::default().0);
        let next_id = |changes: &[Change]| ObjectId::nth(seed, changes.len() as u64);
        let height = |change: &Change| change.get::<Placement>().unwrap_or_default().height;
        for block in &self.blocks {
            // One that is too large for a table stays as text.
            if let Block::Table(rows) = block
                && let Ok(parts) =
                    table::from_rows(rows, next_id(&changes), (0.0, top).into(), 1.0, measure)
                && let Some(own) = parts.first()
            {
                top += height(own) + gap;
                report.count("table");
                changes.extend(parts);
                continue;
            }
            for source in block.sources() {
                let outlined = Outlined::new(Text::from_source(&source), &[], typesetter);
                for problem in &outlined.problems {
                    let (formula, problem) = (
                        super::report::excerpt(&problem.latex),
                        problem.fault.message.trim_end_matches('.'),
                    );
                    report.note(tr!("note-formula-as-source", formula, problem));
                }
                let text = text_at(top, next_id(&changes), &outlined.text, measure);
                top += height(&text) + gap;
                report.count("text");
                changes.push(text);
            }
        }
        let is_whole = |change: &Change| change.get() != Some(Kind::Cell);
        let has_several = changes.iter().filter(|it| is_whole(it)).count() > 1;
        let group = Groups(vec![ObjectId::nth(seed, u64::MAX)]);
        let stack = |(index, change): (usize, Change)| {
            let change = change.set(&ZOrder::top(now, index as u32));
            if has_several && is_whole(&change) { change.set(&group) } else { change }
        };
        Imported {
            changes: changes.into_iter().enumerate().map(stack).collect(),
            report,
            ..Imported::default()
        }
    }
}

/// It wraps if it would be wider than the column.
fn text_at(top: f64, id: ObjectId, words: &Text, measure: &dyn Measure) -> Change {
    let (at, widest) = (
        |width| Placement::upright(0.0, top, width, 0.0, 0.0),
        WIDTH * f64::from(FontSize::default().0),
    );
    let text =
        fitted(None, Change::create(id, Kind::Text, &at(0.0)).set(words).set(&Font::Sans), measure);
    match text.get::<Placement>().unwrap_or_default().width > widest {
        true => fitted(None, text.set(&FixedWidth).set(&at(widest)), measure),
        false => text,
    }
}
