//! Sets an object's words in lines, where its kind's [`Label`] says that they go.

use super::formatted::{self, Setting};
use super::wrap::words;
use super::{Line, Measure, Typeface, wrap};
use crate::geometry::{self, local_box};
use crate::item::{Item, TextRun};
use crate::kinds::{self, Label};
use kurbo::{Affine, ParamCurve, Point, Rect, Size, Vec2};
use protocol::board::style::{
    Color, FixedWidth, Font, FontSize, LabelPosition, LineHeight, Route, TextAlign, TextColor,
    Typesetting, VerticalAlign,
};
use protocol::board::{Hyperlink, Object, Placement, Text};

const CAPTION_SIZE: f32 = 14.0;
/// Of the width of a shape that tapers. Nearer its points, the shape would have to be very tall.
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
    /// All that formatted text paints, from the corner of its block. Literal text has just its lines.
    formatted: Option<Vec<Item>>,
    stretch: f64,
    padding: f64,
    room_needed: Option<(Size, f64)>,
}

impl TextStyle {
    pub fn of(object: &Object) -> Self {
        let traits = kinds::of(object);
        let is_caption = !traits.takes_typing() || traits.label == Label::Title;
        let size = if is_caption { FontSize(CAPTION_SIZE) } else { FontSize::default() };
        let is_free = matches!(traits.label, Label::Free | Label::Title);
        Self {
            font: if is_caption { Font::Sans } else { object.get_or_default() },
            size: object.get().unwrap_or(size).0.into(),
            line_height: object.get_or_default::<LineHeight>().0.into(),
            align: object.get().unwrap_or(if is_free {
                TextAlign::Left
            } else {
                TextAlign::Centre
            }),
            color: object.get().map_or_else(|| (traits.label_color)(object), |TextColor(own)| own),
        }
    }

    pub(crate) fn share_to_the_left(self) -> f64 {
        match self.align {
            TextAlign::Left => 0.0,
            TextAlign::Centre => 0.5,
            TextAlign::Right => 1.0,
        }
    }
}

impl TextBox {
    /// There is one for every object that can have text, even while it has none.
    pub fn of(object: &Object, measure: &dyn Measure) -> Option<Self> {
        let traits = Some(kinds::of(object)).filter(|traits| traits.label != Label::None)?;
        let (label, placement) = (traits.label, object.get::<Placement>()?);
        let text = object.get_or_default::<Text>();
        let is_formatted = text.is_markup && traits.takes_typing() && label != Label::Title;
        let content = match label {
            Label::Placeholder if object.get::<Text>().is_none() => {
                object.get::<Hyperlink>().map(|link| link.0).unwrap_or_default()
            }
            _ => text.words(),
        };
        let (style, own) = (TextStyle::of(object), local_box(&placement));
        let imported = object
            .get::<Typesetting>()
            .filter(|set| !is_formatted && set.basis == typesetting_basis(object));
        let padding = (traits.label_padding)(own.width(), style.size);
        let label_box = (traits.label_box)(&|| {
            // Imported lines are broken already.
            let words = words(if imported.is_some() { "" } else { &content });
            let widths = words.map(|word| measure.width(word, style.font) * style.size);
            let shares = widths.map(|width| (width + 2.0 * padding) / own.width());
            shares.filter(|&share| share <= WIDEST_WORD).fold(0.0, f64::max)
        });
        let shares = label_box.size;
        let room = Size::new(own.width() * shares.width, own.height() * shares.height);
        let inner = (room - Size::new(2.0, 2.0) * padding).max(Size::ZERO);
        let limit = match label {
            Label::Free => object.get::<FixedWidth>().map(|_| own.width()),
            Label::OnLine => Some((0.7 * own.width()).max(11.0 * style.size)),
            Label::Title => Some(own.width()),
            _ => Some(inner.width),
        };
        let mut formatted = is_formatted.then(|| {
            let TextStyle { font, size, line_height, color, .. } = style;
            let share_to_the_left = style.share_to_the_left();
            let setting =
                Setting { font, size, line_height, color, share_to_the_left, limit, measure };
            formatted::set(&text, setting)
        });
        let (mut lines, stretch) = match &mut formatted {
            Some(formatted) => (std::mem::take(&mut formatted.lines), 1.0),
            None => set(&content, imported.as_ref(), style, limit, measure),
        };
        let pitch = style.size * style.line_height;
        match label {
            Label::Title => abridge(&mut lines, 1, style),
            Label::Placeholder => abridge(&mut lines, (inner.height / pitch) as usize, style),
            _ => {}
        }
        let height = formatted.as_ref().map_or(lines.len() as f64 * pitch, |it| it.height);
        let block = Size::new(longest(&lines), height);
        let size = Size::new(limit.unwrap_or(block.width), block.height);

        let mut to_board = geometry::to_board(&placement);
        let mut room_needed = None;
        let area = match label {
            Label::Free => {
                room_needed = Some((size, style.share_to_the_left()));
                size.to_rect()
                    + Vec2::new((own.width() - size.width) * style.share_to_the_left(), 0.)
            }
            Label::OnLine => {
                to_board = Affine::translate(geometry::origin(&placement).to_vec2());
                let centre = geometry::turn(&placement) * label_centre(object, &placement);
                let left =
                    (size.width - block.width) * style.share_to_the_left() + block.width / 2.;
                Rect::from_origin_size(centre - Vec2::new(left, block.height / 2.0), size)
            }
            Label::Title => size.to_rect() - Vec2::new(0.0, block.height + 0.2 * style.size),
            _ => {
                let spare = inner.height - block.height;
                if spare < -0.5 && !content.is_empty() && label != Label::Placeholder {
                    let height = (block.height + 2.0 * padding) / shares.height;
                    room_needed = Some((Size::new(own.width(), height), 0.0));
                }
                let drop = match object.get_or_default() {
                    VerticalAlign::Top => -spare / 2.0,
                    VerticalAlign::Middle => 0.0,
                    VerticalAlign::Bottom => spare / 2.0,
                };
                let way = if placement.flip_y { -1.0 } else { 1.0 };
                let drop = drop + way * label_box.drop * own.height();
                Rect::from_center_size(own.center() + Vec2::new(0.0, drop), size)
            }
        };
        let [right, down] = imported.map_or([0.0; 2], |set| set.shift.map(f64::from));
        let area = area + Vec2::new(right, down);
        let wraps = limit.is_some();
        let formatted = formatted.map(|it| it.items);
        Some(Self { style, area, wraps, lines, to_board, formatted, stretch, padding, room_needed })
    }

    pub fn is_blank(&self) -> bool {
        self.formatted.as_ref().is_none_or(Vec::is_empty)
            && self.lines.iter().all(|line| line.text.trim().is_empty())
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

    /// All that it paints.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        let corner = self.block().origin().to_vec2();
        let formatted = self.formatted.iter().flatten().map(move |item| item.clone().moved(corner));
        formatted.chain(self.literal_runs().filter(|_| self.formatted.is_none()).map(Item::Text))
    }

    pub fn runs(&self) -> impl Iterator<Item = TextRun> {
        self.items().filter_map(|item| if let Item::Text(run) = item { Some(run) } else { None })
    }

    /// The address of the link at a point of the board.
    pub fn link_at(&self, point: Point) -> Option<String> {
        let point = self.to_board.inverse() * point;
        self.runs().filter(|run| run.extent().contains(point)).find_map(|run| run.link)
    }

    fn literal_runs(&self) -> impl Iterator<Item = TextRun> {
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
            is_bold: false,
            is_italic: false,
            link: None,
        })
    }

    /// The gap that a connector leaves for its label.
    pub(crate) fn clearing(&self) -> Rect {
        self.block().inset(self.padding)
    }

    /// The size that the object should take, and the share along its top edge that stays put.
    pub(crate) fn room_needed(&self) -> Option<(Size, f64)> {
        self.room_needed
    }

    fn left_of(&self, width: f64) -> f64 {
        self.area.x0 + (self.area.width() - width) * self.style.share_to_the_left()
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
    let is_free = kinds::of(object).label == Label::Free && object.get::<FixedWidth>().is_none();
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
