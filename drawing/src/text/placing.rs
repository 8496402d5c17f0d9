//! Where the words of each kind of object go.

use super::wrap::words;
use super::{Line, Measure, Typeface, wrap};
use crate::geometry::{self, local_box};
use crate::look::note_color;
use crate::picture::TextRun;
use crate::theme::legible_on;
use kurbo::{Affine, ParamCurve, Point, Rect, Size, Vec2};
use protocol::board::style::{
    Color, FillColor, FillStyle, FixedWidth, Font, FontSize, LabelPosition, LineHeight, Route,
    StrokeColor, TextAlign, TextColor, Typesetting, VerticalAlign,
};
use protocol::board::{Hyperlink, Kind, Object, Placement, Text};
use std::f64::consts::FRAC_1_SQRT_2;

const CAPTION_COLOR: Color = Color(0x6c75_7dff);
const CAPTION_SIZE: f32 = 14.0;
/// Of a diamond's or an ellipse's width. Nearer its points, the shape would have to be very tall.
const WIDEST_WORD: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextStyle {
    pub font: Font,
    pub size: f64,
    /// As a multiple of the size.
    pub line_height: f64,
    pub align: TextAlign,
    pub color: Color,
}

/// An object's text, label or name, set in lines.
#[derive(Clone, Debug)]
pub struct TextBox {
    pub style: TextStyle,
    /// What the lines are aligned in, as tall as they are, in the coordinates of the picture's items.
    pub area: Rect,
    /// Whether lines break at the area's width.
    pub wraps: bool,
    pub lines: Vec<Line>,
    /// From the area's coordinates to the board.
    pub to_board: Affine,
    stretch: f64,
    room_needed: Option<(Size, f64)>,
}

impl TextStyle {
    pub fn of(object: &Object) -> Self {
        let kind = object.get::<Kind>();
        let is_caption = matches!(kind, Some(Kind::Frame | Kind::Foreign | Kind::Image) | None);
        let line_color = object.get_or_default::<StrokeColor>().0;
        let color = match kind {
            _ if is_caption => CAPTION_COLOR,
            Some(Kind::Note) => legible_on(note_color(object), Color::INK),
            _ if line_color.is_transparent() && kind != Some(Kind::Text) => Color::INK,
            _ => line_color,
        };
        let is_filled = matches!(kind, Some(Kind::Rectangle | Kind::Ellipse | Kind::Diamond))
            && object.get_or_default::<FillStyle>() == FillStyle::Solid;
        let fill = object.get::<FillColor>().filter(|_| is_filled);
        let color = fill.map_or(color, |fill| legible_on(fill.0, color));
        let size = if is_caption { FontSize(CAPTION_SIZE) } else { FontSize::default() };
        let is_free = matches!(kind, Some(Kind::Text | Kind::Frame));
        Self {
            font: if is_caption { Font::Sans } else { object.get_or_default() },
            size: object.get().unwrap_or(size).0.into(),
            line_height: object.get_or_default::<LineHeight>().0.into(),
            align: object.get().unwrap_or(if is_free {
                TextAlign::Left
            } else {
                TextAlign::Centre
            }),
            color: object.get::<TextColor>().map_or(color, |chosen| chosen.0),
        }
    }

    pub(crate) fn share_to_the_left(self) -> f64 {
        match self.align {
            TextAlign::Left => 0.0,
            TextAlign::Centre => 0.5,
            TextAlign::Right => 1.0,
        }
    }

    fn padding(self) -> f64 {
        (0.4 * self.size).min(5.0)
    }
}

impl TextBox {
    /// There is one for every object that can have text, even while it has none.
    pub fn of(object: &Object, measure: &dyn Measure) -> Option<Self> {
        let placement = object.get::<Placement>()?;
        let kind = object.get().unwrap_or(Kind::Foreign);
        let content = match kind {
            Kind::Stroke | Kind::Image => return None,
            Kind::Foreign if object.get::<Text>().is_none() => {
                object.get::<Hyperlink>().map(|link| link.0).unwrap_or_default()
            }
            _ => object.get_or_default::<Text>().content,
        };
        let (style, own) = (TextStyle::of(object), local_box(&placement));
        let imported =
            object.get::<Typesetting>().filter(|set| set.basis == typesetting_basis(object));
        let padding = match kind {
            Kind::Note => (0.08 * own.width()).min(0.8 * style.size),
            _ => style.padding(),
        };
        let shares = label_shares(kind, || {
            // Imported lines are broken already.
            let words = words(if imported.is_some() { "" } else { &content });
            let widths = words.map(|word| measure.width(word, style.font) * style.size);
            let shares = widths.map(|width| (width + 2.0 * padding) / own.width());
            shares.filter(|&share| share <= WIDEST_WORD).fold(0.0, f64::max)
        });
        let room = Size::new(own.width() * shares.width, own.height() * shares.height);
        let inner = (room - Size::new(2.0, 2.0) * padding).max(Size::ZERO);
        let limit = match kind {
            Kind::Text => object.get::<FixedWidth>().map(|_| own.width()),
            Kind::Line | Kind::Arrow => Some((0.7 * own.width()).max(11.0 * style.size)),
            Kind::Frame => Some(own.width()),
            _ => Some(inner.width),
        };
        let (mut lines, stretch) = set(&content, imported.as_ref(), style, limit, measure);
        let pitch = style.size * style.line_height;
        match kind {
            Kind::Frame => abridge(&mut lines, 1, style),
            Kind::Foreign => abridge(&mut lines, (inner.height / pitch) as usize, style),
            _ => {}
        }
        let block = Size::new(longest(&lines), lines.len() as f64 * pitch);
        let size = Size::new(limit.unwrap_or(block.width), block.height);

        let mut to_board = geometry::to_board(&placement);
        let mut room_needed = None;
        let area = match kind {
            Kind::Text => {
                room_needed = Some((size, style.share_to_the_left()));
                size.to_rect()
                    + Vec2::new((own.width() - size.width) * style.share_to_the_left(), 0.)
            }
            Kind::Line | Kind::Arrow => {
                to_board = Affine::translate(geometry::origin(&placement).to_vec2());
                let centre = geometry::turn(&placement) * label_centre(object, &placement);
                let left =
                    (size.width - block.width) * style.share_to_the_left() + block.width / 2.;
                Rect::from_origin_size(centre - Vec2::new(left, block.height / 2.0), size)
            }
            Kind::Frame => size.to_rect() - Vec2::new(0.0, block.height + 0.2 * style.size),
            _ => {
                let spare = inner.height - block.height;
                if spare < -0.5 && !content.is_empty() && kind != Kind::Foreign {
                    let height = (block.height + 2.0 * padding) / shares.height;
                    room_needed = Some((Size::new(own.width(), height), 0.0));
                }
                let drop = match object.get_or_default() {
                    VerticalAlign::Top => -spare / 2.0,
                    VerticalAlign::Middle => 0.0,
                    VerticalAlign::Bottom => spare / 2.0,
                };
                Rect::from_center_size(own.center() + Vec2::new(0.0, drop), size)
            }
        };
        let [right, down] = imported.map_or([0.0; 2], |set| set.shift.map(f64::from));
        let area = area + Vec2::new(right, down);
        Some(Self { style, area, wraps: limit.is_some(), lines, to_board, stretch, room_needed })
    }

    pub fn is_blank(&self) -> bool {
        self.lines.iter().all(|line| line.text.trim().is_empty())
    }

    /// The part of the area that the lines take up.
    pub fn block(&self) -> Rect {
        let width = longest(&self.lines);
        let left = self.left_of(width);
        Rect::new(left, self.area.y0, left + width, self.area.y1)
    }

    /// Where to put a `<textarea>` without padding, so that its letters lie on the painted ones.
    pub fn field(&self) -> Rect {
        let face = Typeface::of(self.style.font);
        self.area + Vec2::new(0.0, (face.baseline - face.css_baseline) * self.style.size)
    }

    pub fn runs(&self) -> impl Iterator<Item = TextRun> {
        let TextStyle { font, size, line_height, color, .. } = self.style;
        let first = self.area.y0 + size * (line_height / 2.0 + Typeface::of(font).baseline);
        let written = self.lines.iter().enumerate().filter(|(_, line)| !line.text.is_empty());
        written.map(move |(row, line)| TextRun {
            text: line.text.clone(),
            at: Point::new(self.left_of(line.width), first + row as f64 * size * line_height),
            font,
            size,
            stretch: self.stretch,
            width: line.width,
            right_to_left: line.right_to_left,
            color,
        })
    }

    /// The gap that a connector leaves for its label.
    pub(crate) fn clearing(&self) -> Rect {
        self.block().inset(self.style.padding())
    }

    /// The size that the object should take, and the share along its top edge that stays put.
    pub(crate) fn room_needed(&self) -> Option<(Size, f64)> {
        self.room_needed
    }

    fn left_of(&self, width: f64) -> f64 {
        self.area.x0 + (self.area.width() - width) * self.style.share_to_the_left()
    }
}

/// The shares of a shape's width and height that its label may take. The box within a diamond or an
/// ellipse gets wider and lower, rather than break a word.
fn label_shares(kind: Kind, widest_word: impl FnOnce() -> f64) -> Size {
    match kind {
        Kind::Diamond => {
            let across = widest_word().max(0.5);
            Size::new(across, 1.0 - across)
        }
        Kind::Ellipse => {
            let across = widest_word().max(FRAC_1_SQRT_2);
            Size::new(across, (1.0 - across * across).sqrt())
        }
        _ => Size::new(1.0, 1.0),
    }
}

fn longest(lines: &[Line]) -> f64 {
    lines.iter().map(|line| line.width).fold(0.0, f64::max)
}

/// The lines, and how far they are stretched.
fn set(
    content: &str,
    imported: Option<&Typesetting>,
    style: TextStyle,
    limit: Option<f64>,
    measure: &dyn Measure,
) -> (Vec<Line>, f64) {
    let width_of = |text: &str| match text {
        "" => 0.0,
        _ => measure.width(text, style.font) * style.size,
    };
    let Some(imported) = imported else {
        // The slack absorbs the rounding of a box that was made to fit these very words.
        return (wrap(content, limit.map(|limit| limit + 0.01), &width_of), 1.0);
    };
    let mut lines = wrap(imported.wrapped.as_deref().unwrap_or(content), None, &width_of);
    let stretch = f64::from(imported.width) / longest(&lines);
    // Further off than this, the file's width was made up rather than measured.
    let widest = if matches!(style.font, Font::Sans | Font::Mono) { 1.1 } else { 1.3 };
    let stretch = if (0.7..widest).contains(&stretch) { stretch } else { 1.0 };
    lines.iter_mut().for_each(|line| line.width *= stretch);
    (lines, stretch)
}

/// A hash of all that decides where an object's lines break and lie.
pub(crate) fn typesetting_basis(object: &Object) -> u32 {
    let style = TextStyle::of(object);
    let is_free = object.get() == Some(Kind::Text) && object.get::<FixedWidth>().is_none();
    let own = if is_free { Placement::default() } else { object.get_or_default() };
    let mut bytes = object.get_or_default::<Text>().content.into_bytes();
    bytes.extend([
        style.font as u8,
        style.align as u8,
        object.get_or_default::<VerticalAlign>() as u8,
    ]);
    bytes
        .extend([style.size, own.width, own.height].iter().flat_map(|number| number.to_be_bytes()));
    xxhash_rust::xxh3::xxh3_64(&bytes) as u32
}

fn abridge(lines: &mut Vec<Line>, most: usize, style: TextStyle) {
    if lines.len() > most {
        lines.truncate(most);
        if let Some(last) = lines.last_mut() {
            last.text.push('…');
            last.width += style.size;
        }
    }
}

/// A connector's middle point, or the middle of its middle span.
fn label_centre(object: &Object, placement: &Placement) -> Point {
    let points = geometry::local_points(object, placement);
    let (middle, route) = (points.len() / 2, object.get_or_default());
    let path = geometry::through(&points, route);
    match (object.get::<LabelPosition>(), points.len()) {
        (_, 0) => local_box(placement).center(),
        (Some(position), _) => along(&path, position.0.into()),
        (None, count) if count % 2 == 1 => points[middle],
        _ => match path.segments().nth(middle - 1).filter(|_| route == Route::Curved) {
            Some(span) => along(&kurbo::BezPath::from_path_segments([span].into_iter()), 0.5),
            None => points[middle - 1].midpoint(points[middle]),
        },
    }
}

fn along(path: &kurbo::BezPath, share: f64) -> Point {
    let edges = geometry::edges(path);
    let mut left = share * edges.iter().map(|edge| edge.length()).sum::<f64>();
    for edge in &edges {
        if left < edge.length() {
            return edge.eval(left / edge.length());
        }
        left -= edge.length();
    }
    edges.last().map_or(Point::ZERO, |edge| edge.p1)
}
