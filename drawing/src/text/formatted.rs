//! Sets formatted text in rows, as things that any backend can paint.

use super::formula::{self, Formula, Outlines, UNITS};
use super::outlining::MAX_COST;
use super::wrap::{fill, is_right_to_left};
use super::{Line, Measure, Typeface};
use crate::geometry::rectangle;
use crate::item::{Item, TextRun, faded};
use kurbo::{Affine, BezPath, Point, Rect, Size, Vec2};
use protocol::board::Text;
use protocol::board::markup::{self, Paragraph, Role, Span, Style};
use protocol::board::style::{Color, Font};
use rustc_hash::FxHashMap;
use std::ops::Range;

const HEADING_SCALES: [f64; 3] = [1.6, 1.3, 1.1];
/// As in KaTeX, whose letters are small for their size.
const FORMULA_SCALE: f64 = 1.21;
/// A formula that is wider than its note shrinks to fit, down to this share of its size.
const LEAST_SHRINK: f64 = 0.3;
const CODE_SCALE: f64 = 0.9;
const LINK_COLOR: Color = Color(0x1971_c2ff);
/// Stands for a formula while lines are broken.
const OBJECT: &str = "\u{fffc}";

/// What the whole text is set with.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub font: Font,
    pub size: f64,
    pub line_height: f64,
    pub color: Color,
    /// The share of a row's spare room that is to its left.
    pub share_to_the_left: f64,
    pub limit: Option<f64>,
    pub measure: &'a dyn Measure,
}

/// Measured from its top left corner.
#[derive(Clone, Debug, Default)]
pub(super) struct Formatted {
    pub height: f64,
    pub lines: Vec<Line>,
    pub items: Vec<Item>,
}

/// A span, or the part of one that is on one typed line.
struct Piece<'a> {
    /// In the text of its [`Passage`].
    at: Range<usize>,
    span: &'a Span,
    style: Style,
    formula: Option<&'a Formula>,
}

/// What is broken into rows as one: a paragraph, or a part of one beside a display formula.
#[derive(Default)]
struct Passage<'a> {
    text: String,
    pieces: Vec<Piece<'a>>,
    is_display: bool,
}

/// Measured from the left end of its baseline.
struct Row<'a> {
    line: Line,
    role: &'a Role,
    is_display: bool,
    above: f64,
    below: f64,
    /// Where its words start.
    margin: f64,
    items: Vec<Item>,
}

pub(super) fn set(text: &Text, setting: Setting) -> Formatted {
    let (paragraphs, formulas) = (markup::parse(&text.content), Outlines::read(&text.outlines));
    let (source, mut budget, mut rows) = (&text.content, MAX_COST, Vec::new());
    for paragraph in &paragraphs {
        let passages = passages(paragraph, source, &formulas, &mut budget);
        let first = rows.len();
        for (index, passage) in passages.iter().enumerate() {
            rows.extend(Setter::new(paragraph, passage, source, setting).rows(index == 0));
        }
        if first > 0 && matches!(paragraph.role, Role::Heading(_)) {
            rows[first].above += 0.2 * setting.size;
        }
    }
    stack(rows, setting)
}

fn passages<'a>(
    paragraph: &'a Paragraph,
    source: &str,
    formulas: &'a FxHashMap<u64, Formula>,
    budget: &mut usize,
) -> Vec<Passage<'a>> {
    let mut passages = vec![Passage::default()];
    for span in &paragraph.spans {
        let key =
            span.formula.as_ref().map(|it| formula::key(&source[it.at.clone()], it.is_display));
        let formula = key.filter(|_| *budget > 0).and_then(|key| formulas.get(&key));
        *budget = budget.saturating_sub(formula.map_or(0, Formula::cost));
        let formula = formula.filter(|_| *budget > 0);
        let is_display = formula.and(span.formula.as_ref()).is_some_and(|it| it.is_display);
        let style = Style {
            bold: span.style.bold || matches!(paragraph.role, Role::Heading(_)),
            code: span.style.code || span.formula.is_some() && formula.is_none(),
            ..span.style
        };
        for (index, line) in formula.map_or(&*span.text, |_| OBJECT).split('\n').enumerate() {
            let mut line = line.replace('\t', "    ");
            line.retain(|character| !character.is_control());
            let last = passages.last().expect("it starts with one");
            if last.is_display && index == 0 {
                line = line.trim_start().into();
                if line.is_empty() {
                    continue;
                }
            }
            let is_blank = last.text.trim().is_empty();
            if is_display && is_blank {
                passages.pop();
            }
            if index > 0 || is_display || passages.last().is_some_and(|last| last.is_display) {
                passages.push(Passage { is_display, ..Passage::default() });
            }
            let Passage { text, pieces, .. } = passages.last_mut().expect("it has one");
            pieces.push(Piece { at: text.len()..text.len() + line.len(), span, style, formula });
            *text += &line;
        }
    }
    passages
}

/// In font sizes. It is the same for all numbers of one length, so that their words line up.
fn marker_room(marker: &str, setting: Setting) -> f64 {
    let widest = marker.replace(|it: char| it.is_ascii_digit(), "0");
    (setting.measure.width(&widest, setting.font) + 0.35).max(1.0)
}

/// Breaks one passage into rows.
struct Setter<'a, 'b> {
    role: &'a Role,
    passage: &'b Passage<'a>,
    source: &'b str,
    setting: Setting<'b>,
    size: f64,
    /// Where a list's marker starts, and where the words do.
    indent: f64,
    margin: f64,
    /// How wide the words of a row may be.
    room: Option<f64>,
    right_to_left: bool,
}

impl<'a, 'b> Setter<'a, 'b> {
    fn new(
        Paragraph { role, indent, .. }: &'a Paragraph,
        passage: &'b Passage<'a>,
        source: &'b str,
        setting: Setting<'b>,
    ) -> Self {
        let scale = match role {
            Role::Heading(level) => HEADING_SCALES.get(level - 1).copied().unwrap_or(1.0),
            _ => 1.0,
        };
        let size = setting.size * scale;
        let indent = (0.5 * size * *indent as f64).min(setting.limit.unwrap_or(f64::MAX) / 2.0);
        let margin = indent
            + size
                * match role {
                    Role::Item(marker) => marker_room(marker, setting),
                    Role::Quote => 0.7,
                    Role::Code => 0.5,
                    _ => 0.0,
                };
        let margins = if *role == Role::Code { 2.0 * margin } else { margin };
        let room = setting.limit.map(|limit| limit - margins);
        let right_to_left = *role != Role::Code && is_right_to_left(&passage.text);
        Self { role, passage, source, setting, size, indent, margin, room, right_to_left }
    }

    /// The pieces in a range of the passage's text, each with its part of that.
    fn pieces_in(&self, at: Range<usize>) -> impl Iterator<Item = (&'b Piece<'a>, &'b str)> {
        let Passage { text, pieces, .. } = self.passage;
        let first = pieces.partition_point(|piece| piece.at.end <= at.start);
        let parts = pieces[first..].iter().take_while(move |piece| piece.at.start < at.end);
        let parts = parts.map(move |piece| {
            (piece, &text[piece.at.start.max(at.start)..piece.at.end.min(at.end)])
        });
        parts.filter(|(_, part)| !part.is_empty())
    }

    fn font(&self, style: Style) -> (Font, f64) {
        if style.code {
            (Font::Mono, CODE_SCALE * self.size)
        } else {
            (self.setting.font, self.size)
        }
    }

    /// From a formula's units to the board's.
    fn scale_of(&self, formula: &Formula) -> f64 {
        let natural = FORMULA_SCALE * self.size / UNITS;
        let fitting = self.room.map_or(natural, |room| room / f64::from(formula.width.max(1)));
        natural.min(fitting.max(LEAST_SHRINK * natural))
    }

    fn width(&self, piece: &Piece, part: &str) -> f64 {
        let (font, size) = self.font(piece.style);
        match piece.formula {
            Some(formula) => f64::from(formula.width) * self.scale_of(formula),
            None => self.setting.measure.width(part, font) * size,
        }
    }

    fn rows(&self, has_marker: bool) -> Vec<Row<'a>> {
        let text = &self.passage.text;
        let width_of =
            |at| self.pieces_in(at).map(|(piece, part)| self.width(piece, part)).sum::<f64>();
        // The slack absorbs the rounding of a box that was made to fit these very words.
        let rows = match self.room.map(|room| room + 0.01) {
            Some(room) if width_of(0..text.len()) > room => fill(text, room, &width_of),
            _ => Vec::from_iter(Some(0..text.len())),
        };
        rows.into_iter()
            .enumerate()
            .map(|(index, at)| self.row(at, has_marker && index == 0))
            .collect()
    }

    fn row(&self, at: Range<usize>, has_marker: bool) -> Row<'a> {
        let Setting { font, line_height, color, measure, .. } = self.setting;
        let (size, is_display, right_to_left) =
            (self.size, self.passage.is_display, self.right_to_left);
        let above = size * (line_height / 2.0 + Typeface::of(font).baseline);
        let parts: Vec<_> = self.pieces_in(at).map(|it| (it, self.width(it.0, it.1))).collect();
        let end = self.margin + parts.iter().map(|part| part.1).sum::<f64>();
        let width = match self.role {
            Role::Code => end + self.margin,
            Role::Rule => self.setting.limit.unwrap_or(f64::MAX).min(3.0 * size),
            _ => end,
        };
        let mut row = Row {
            line: Line { text: String::new(), width, right_to_left },
            role: self.role,
            is_display,
            above,
            below: size * line_height - above,
            margin: self.margin,
            items: Vec::new(),
        };
        let left = |x: f64, width: f64| if right_to_left { end - x - width } else { x };
        if let (Role::Item(marker), true) = (self.role, has_marker) {
            let width = measure.width(marker, font) * size;
            let x = if marker == markup::BULLET {
                (self.indent + self.margin - width) / 2.0
            } else {
                self.indent
            };
            row.items.push(Item::Text(self.run(
                marker,
                Style::default(),
                left(x, width),
                width,
                color,
            )));
            row.line.text.extend([marker, " "]);
        }
        let mut x = self.margin;
        for ((piece, part), width) in parts {
            self.add(piece, part, left(x, width)..left(x, width) + width, &mut row);
            x += width;
        }
        row
    }

    fn run(&self, text: &str, style: Style, x: f64, width: f64, color: Color) -> TextRun {
        let (font, size) = self.font(style);
        TextRun {
            text: text.into(),
            at: Point::new(x, 0.0),
            font,
            size,
            stretch: 1.0,
            width,
            right_to_left: self.right_to_left,
            color,
            is_bold: style.bold,
            is_italic: style.italic,
            link: None,
        }
    }

    fn add(&self, piece: &Piece, part: &str, across: Range<f64>, row: &mut Row) {
        let (size, own_color) = (self.size, self.setting.color);
        let link = piece.span.link.clone().map(|at| self.source[at].to_owned());
        let color = if link.is_some() && own_color == Color::INK { LINK_COLOR } else { own_color };
        let band =
            |top: f64, bottom: f64| Rect::new(across.start, top * size, across.end, bottom * size);
        let mut fill = |area: Rect, radius: f64, color| {
            row.items.push(Item::Fill { path: rectangle(area, radius * size), color });
        };
        if piece.style.code && *self.role != Role::Code {
            fill(band(-0.85, 0.27).inflate(0.08 * size, 0.0), 0.2, faded(own_color, 0.09));
        }
        if piece.style.strike {
            fill(band(-0.32, -0.255), 0.0, color);
        }
        if link.is_some() {
            fill(band(0.12, 0.17), 0.0, color);
        }
        let Some(formula) = piece.formula else {
            let run = self.run(part, piece.style, across.start, across.end - across.start, color);
            row.items.push(Item::Text(TextRun { link, ..run }));
            return row.line.text.push_str(part);
        };
        let (scale, gap) = (self.scale_of(formula), size * if row.is_display { 0.4 } else { 0.1 });
        row.above = row.above.max(f64::from(formula.height) * scale + gap);
        row.below = row.below.max(f64::from(formula.depth) * scale + gap);
        row.line.text.push_str(&piece.span.text.replace('\n', " "));
        let place = Affine::scale(scale).then_translate(Vec2::new(across.start, 0.0));
        for marks in formula.marks.chunk_by(|a, b| a.color == b.color) {
            let (mut path, color) = (BezPath::new(), marks[0].color.unwrap_or(color));
            for mark in marks {
                let [x, y] = mark.at.map(f64::from);
                let own =
                    Affine::scale(f64::from(mark.scale) / UNITS).then_translate(Vec2::new(x, y));
                path.extend(mark.shape.outline().map(|element| place * own * element));
                row.items.extend(mark.shape.letter().map(|letter| {
                    // Our sans is larger for its size than the letters that it stands among.
                    let (text, size) =
                        (letter.to_string(), f64::from(mark.scale) * scale / FORMULA_SCALE);
                    let width = self.setting.measure.width(&text, Font::Sans) * size;
                    let run = self.run(&text, Style::default(), 0.0, width, color);
                    Item::Text(TextRun {
                        at: place * Point::new(x, y),
                        font: Font::Sans,
                        size,
                        ..run
                    })
                }));
            }
            row.items.push(Item::Fill { path, color });
        }
    }
}

/// Puts the rows one under another. Those of a list, a quotation or a code block stay flush with
/// each other, however the text is aligned.
fn stack(mut rows: Vec<Row>, setting: Setting) -> Formatted {
    let widest = |rows: &[Row]| rows.iter().map(|row| row.line.width).fold(0.0, f64::max);
    let (all, size, mut set) = (widest(&rows), setting.size, Formatted::default());
    let are_flush = |a: &Row, b: &Row| {
        matches!(
            (a.role, b.role),
            (Role::Item(_), Role::Item(_)) | (Role::Quote, Role::Quote) | (Role::Code, Role::Code)
        )
    };
    for block in rows.chunk_by_mut(are_flush) {
        let (role, margin) = (block[0].role, block[0].margin);
        let width = if matches!(role, Role::Code | Role::Rule) { all } else { widest(block) };
        let (left, top) = ((all - width) * setting.share_to_the_left, set.height);
        let padding = if *role == Role::Code { 0.35 * size } else { 0.0 };
        let height = block.iter().map(|row| row.above + row.below).sum::<f64>() + 2.0 * padding;
        let area = Rect::from_origin_size((left, top), Size::new(width, height));
        let bar = if block[0].line.right_to_left {
            area.x1 - margin + 0.55 * size
        } else {
            left + margin - 0.7 * size
        };
        let ground = match role {
            Role::Code => Some((area, 0.3, 0.07)),
            Role::Quote => Some((Rect::new(bar, top, bar + 0.15 * size, area.y1), 0.0, 0.25)),
            Role::Rule => Some((area.inflate(0.0, 0.03 * size - height / 2.0), 0.0, 0.25)),
            _ => None,
        };
        set.items.extend(ground.map(|(area, radius, opacity)| Item::Fill {
            path: rectangle(area, radius * size),
            color: faded(setting.color, opacity),
        }));
        let mut y = top + padding;
        for row in block {
            let x = match row.line.right_to_left {
                _ if row.is_display => (all - row.line.width) / 2.0,
                true => area.x1 - row.line.width,
                false => left,
            };
            set.items
                .extend(row.items.drain(..).map(|item| item.moved(Vec2::new(x, y + row.above))));
            y += row.above + row.below;
        }
        set.height = area.y1;
    }
    set.lines = rows.into_iter().map(|row| row.line).collect();
    set
}
