//! Turns LaTeX into outlines, as KaTeX would set it.
//!
//! The work is bounded: the source's length here, and in ratex the expansions (1,000), the tokens
//! that they make (100,000), the depth (32) and the boxes (65,536).

use crate::fractions;
use catalogue::tr;
use drawing::text::formula::{Formula, MAX_LENGTH, Mark, Shape, UNITS};
use drawing::text::{Fault, Typesetter};
use kurbo::{BezPath, PathEl, Point, Rect, Shape as _, Stroke, StrokeOpts};
use protocol::board::style::Color;
use ratex_font::{FontId, katex_ttf_glyph_char};
use ratex_layout::{LayoutOptions, layout, to_display_list, validate_layout};
use ratex_parser::ParseError;
use ratex_types::{DisplayItem, MathStyle, PathCommand};
use std::collections::HashMap;
use ttf_parser::{Face, OutlineBuilder};

const MAX_SOURCE_BYTES: usize = 8192;
const MAX_MARKS: usize = 4000;
/// No formula can name this colour, so it marks what takes the text's.
const INHERITED: ratex_types::Color = ratex_types::Color { r: 1e-4, g: 2e-4, b: 3e-4, a: 1.0 };
/// Of a line such as `\cancel`'s.
const STROKE_WIDTH: f64 = 46.0;

/// The typesetter of a program that has it built in.
pub struct Ratex;

impl Typesetter for Ratex {
    fn typeset(&self, latex: &str, is_display: bool) -> Option<Result<Formula, Fault>> {
        Some(typeset(latex, is_display))
    }
}

pub fn typeset(latex: &str, is_display: bool) -> Result<Formula, Fault> {
    let whole = |message| Fault { message, at: 0..latex.len() };
    if latex.len() > MAX_SOURCE_BYTES {
        return Err(whole(tr!("formula-too-long", most = MAX_SOURCE_BYTES / 1024)));
    }
    let mut nodes = ratex_parser::parse(latex).map_err(|error| explain(latex, error))?;
    nodes.iter_mut().for_each(fractions::brace);
    let style = if is_display { MathStyle::Display } else { MathStyle::Text };
    let boxes = layout(&nodes, &LayoutOptions { style, color: INHERITED, ..Default::default() });
    let too_large = || whole(tr!("formula-too-large"));
    validate_layout(&boxes).map_err(|_| too_large())?;
    let list = to_display_list(&boxes);
    if list.items.len() > MAX_MARKS {
        return Err(too_large());
    }
    let mut drawer = Drawer { baseline: list.height, glyphs: HashMap::new() };
    let mut formula = || {
        Some(Formula {
            width: units(list.width.max(0.0))?,
            height: units(list.height)?,
            depth: units(list.depth)?,
            marks: list.items.iter().map(|item| drawer.mark(item)).collect::<Option<_>>()?,
        })
    };
    formula().ok_or_else(too_large)
}

fn explain(latex: &str, ParseError { message, loc }: ParseError) -> Fault {
    let whole = 0..latex.len();
    if ["Too many expansions", "limit exceeded"].iter().any(|words| message.contains(words)) {
        return Fault { message: tr!("formula-expands-too-far"), at: whole };
    }
    let at = loc.map(|it| it.start..it.end).filter(|at| latex.get(at.clone()).is_some());
    if let Some(command) = message.strip_prefix("Undefined control sequence: ") {
        // One that came out of a macro has a place in that macro, and not in the formula.
        let at = at.filter(|at| latex[at.clone()].trim_end() == command);
        let at = at.or_else(|| latex.find(command).map(|start| start..start + command.len()));
        return Fault { message: tr!("formula-unknown-command", command), at: at.unwrap_or(whole) };
    }
    let is_cut_short = message.ends_with("'EOF'") || message.contains("end of input");
    if let Some(at) = open_brace(latex).filter(|_| is_cut_short) {
        return Fault { message: tr!("formula-open-brace"), at };
    }
    let detail: String = message.chars().filter(|it| !it.is_control()).take(160).collect();
    Fault { message: tr!("formula-fault", detail), at: at.unwrap_or(whole) }
}

/// The last brace that is never closed.
fn open_brace(latex: &str) -> Option<std::ops::Range<usize>> {
    let (mut open, mut bytes) = (Vec::new(), latex.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'{' => open.push(at..at + 1),
            b'}' => _ = open.pop(),
            _ => {}
        }
    }
    open.pop()
}

fn units(ems: f64) -> Option<i32> {
    Some((ems * UNITS).round()).filter(|it| it.abs() <= MAX_LENGTH.into()).map(|it| it as i32)
}

struct Drawer<'a> {
    baseline: f64,
    glyphs: HashMap<(&'a str, u32), Shape>,
}

impl<'a> Drawer<'a> {
    /// `None` if it lies too far out.
    fn mark(&mut self, item: &'a DisplayItem) -> Option<Mark> {
        let rectangle = |width: f64, top: f64, bottom: f64| {
            Rect::new(0.0, top * UNITS, width * UNITS, bottom * UNITS).abs().to_path(1.0)
        };
        let (x, y, scale, color, shape) = match item {
            DisplayItem::GlyphPath { x, y, scale, font, char_code, color } => {
                let shape = self.glyphs.entry((font, *char_code));
                (x, y, *scale, color, shape.or_insert_with(|| glyph(font, *char_code)).clone())
            }
            DisplayItem::Line { x, y, width, thickness, color, dashed } => {
                let mut path = rectangle(*width, -thickness / 2.0, thickness / 2.0);
                if *dashed {
                    let dash = (3.0 * thickness).max(width / 200.0);
                    let one = rectangle(dash, -thickness / 2.0, thickness / 2.0);
                    let starts = (0..100).map(|count| 2.0 * dash * f64::from(count));
                    let at = |x: f64| kurbo::Affine::translate((x * UNITS, 0.0)) * &one;
                    path = starts.take_while(|x| x + dash <= *width).flat_map(at).collect();
                }
                (x, y, 1.0, color, shape_of(path)?)
            }
            DisplayItem::Rect { x, y, width, height, color } => {
                (x, y, 1.0, color, shape_of(rectangle(*width, 0.0, *height))?)
            }
            DisplayItem::Path { x, y, commands, fill, color } => {
                (x, y, 1.0, color, shape_of(path_of(commands, *fill)?)?)
            }
        };
        let channels = [color.r, color.g, color.b, color.a].map(|it| (255.0 * it).round() as u8);
        Some(Mark {
            shape,
            at: [units(*x)?, units(y - self.baseline)?],
            scale: units(scale).filter(|scale| (1..=100_000).contains(scale))?,
            color: (*color != INHERITED).then(|| Color(u32::from_be_bytes(channels))),
        })
    }
}

fn is_near(path: &BezPath) -> bool {
    let Rect { x0, y0, x1, y1 } = path.control_box();
    path.is_finite() && [x0, y0, x1, y1].iter().all(|edge| edge.abs() <= MAX_LENGTH.into())
}

/// A formula is filled as one path, so its shapes must all wind one way or overlaps would cancel.
fn wound(path: BezPath) -> BezPath {
    if path.area() < 0.0 { path.reverse_subpaths() } else { path }
}

fn shape_of(path: BezPath) -> Option<Shape> {
    is_near(&path).then(|| Shape::of_outline(&wound(path)))
}

fn path_of(commands: &[PathCommand], is_filled: bool) -> Option<BezPath> {
    let at = |x: f64, y: f64| Point::new(x * UNITS, y * UNITS);
    let element = |command: &PathCommand| match *command {
        PathCommand::MoveTo { x, y } => PathEl::MoveTo(at(x, y)),
        PathCommand::LineTo { x, y } => PathEl::LineTo(at(x, y)),
        PathCommand::QuadTo { x1, y1, x, y } => PathEl::QuadTo(at(x1, y1), at(x, y)),
        PathCommand::CubicTo { x1, y1, x2, y2, x, y } => {
            PathEl::CurveTo(at(x1, y1), at(x2, y2), at(x, y))
        }
        PathCommand::Close => PathEl::ClosePath,
    };
    let elements: Vec<_> = commands.iter().map(element).collect();
    let mut whole = BezPath::new();
    // An arrow's hook and its shaft are separate parts, which may wind different ways.
    for part in elements.chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
        let [start @ PathEl::MoveTo(_), rest @ ..] = part else { continue };
        let mut path = BezPath::from_vec(vec![*start]);
        path.extend(rest.iter().copied().filter(|it| !is_filled || *it != PathEl::ClosePath));
        if !is_near(&path) {
            return None;
        }
        if is_filled {
            path.close_path();
        } else {
            let pen = Stroke::new(STROKE_WIDTH).with_caps(kurbo::Cap::Butt);
            path = kurbo::stroke(path, &pen, &StrokeOpts::default(), 1.0);
        }
        whole.extend(wound(path));
    }
    Some(whole)
}

fn glyph(font: &str, code: u32) -> Shape {
    let letter = katex_ttf_glyph_char(FontId::parse(font).unwrap_or(FontId::MainRegular), code);
    let outline = |font: &str| {
        let file = ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{font}.ttf"))?;
        let face = Face::parse(&file, 0).ok()?;
        let mut pen = Pen { path: BezPath::new(), scale: UNITS / f64::from(face.units_per_em()) };
        face.outline_glyph(face.glyph_index(letter)?, &mut pen);
        shape_of(pen.path)
    };
    outline(font).or_else(|| outline("Main-Regular")).unwrap_or_else(|| Shape::of_letter(letter))
}

struct Pen {
    path: BezPath,
    scale: f64,
}

impl Pen {
    fn at(&self, x: f32, y: f32) -> Point {
        Point::new(f64::from(x) * self.scale, -f64::from(y) * self.scale)
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.at(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.at(x, y));
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.at(x1, y1), self.at(x, y));
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.curve_to(self.at(x1, y1), self.at(x2, y2), self.at(x, y));
    }

    fn close(&mut self) {
        self.path.close_path();
    }
}
