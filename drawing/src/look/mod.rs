//! How each kind of object looks, and how much room that takes.
//!
//! Any registers at all give a picture, in bounded time: they may come from anyone, or be a merge
//! that no author saw.

mod hatch;
mod imported_ink;
mod linear;
mod pen;
pub(crate) mod sketch;

use crate::geometry::{self, local_box, rectangle};
use crate::picture::{ImageItem, Item, Picture, faded};
use crate::text::{Measure, TextBox};
use kurbo::{Affine, BezPath, ParamCurve, Point, Rect, Vec2};
use protocol::board::style::{
    Brush, Color, Dash, FillColor, FillStyle, Opacity, Roughness, Streamline, StrokeColor,
    StrokeWidth,
};
use protocol::board::{Change, Image, Kind, Object, Path, PathPoint, Placement};
use protocol::region::Bounds;
use sketch::Hand;

pub(crate) use pen::CORNER;

/// Of a note that has no fill colour.
pub const NOTE_COLOR: Color = Color(0xffec_99ff);
pub(crate) const HIGHLIGHTER_OPACITY: f64 = 0.4;
const THINNEST_INK: f64 = 1e-4;
const FRAME_COLOR: Color = Color(0xbbbb_bbff);
const PLACEHOLDER_COLOR: Color = Color(0x868e_961f);

/// A longer line gets longer dashes instead.
const MAX_DASHES: f64 = 20_000.0;

impl Picture {
    /// An object without a placement has an empty picture. One of a newer kind has a placeholder.
    pub fn of(object: &Object, measure: &dyn Measure) -> Self {
        let Some(placement) = object.get::<Placement>() else { return Self::default() };
        let (kind, area) = (object.get::<Kind>(), local_box(&placement));
        let text = (kind != Some(Kind::Stroke)).then(|| TextBox::of(object, measure)).flatten();
        let text = text.filter(|text| !text.is_blank());

        let mut turn = geometry::turn(&placement);
        let mut items = match kind {
            Some(Kind::Stroke) => stroke(object, &placement),
            Some(Kind::Line | Kind::Arrow) => {
                turn = Affine::IDENTITY;
                linear::items(object, &placement, text.as_ref().map(TextBox::clearing))
            }
            Some(Kind::Rectangle | Kind::Ellipse | Kind::Diamond) => shape(object, &placement),
            Some(Kind::Text) => Vec::new(),
            Some(Kind::Note) => note(object, area),
            Some(Kind::Frame) => frame(object, area),
            Some(Kind::Image) => match object.get() {
                Some(shown) => vec![image(shown, &placement)],
                None => Item::placeholder(area),
            },
            Some(Kind::Foreign) | None => Item::placeholder(area),
        };
        items.extend(text.iter().flat_map(TextBox::runs).map(Item::Text));

        if let Some(Opacity(percent @ ..100)) = object.get() {
            items.iter_mut().for_each(|item| item.fade(f64::from(percent) / 100.0));
        }
        Self { origin: geometry::origin(&placement), turn, items }
    }
}

impl Item {
    /// What stands in for content that can't be shown, such as an image that hasn't arrived.
    pub fn placeholder(area: Rect) -> Vec<Self> {
        let width = (area.size().min_side() / 100.0).max(1e-3);
        let path = rectangle(area, 6.0 * width);
        let dash = dashes(Dash::Dashed, 4.0 * width, &path);
        vec![
            Self::Fill { path: path.clone(), color: PLACEHOLDER_COLOR },
            Self::Stroke { path, color: FRAME_COLOR, width, dash },
        ]
    }
}

/// Ink through `points`, in their coordinates: for a stroke that is still under the pen.
pub fn ink(points: &[PathPoint], brush: Brush, width: f64, color: Color) -> Item {
    inked(pen::outline(points, width.max(THINNEST_INK), brush == Brush::Pen), brush, color)
}

fn inked(path: BezPath, brush: Brush, color: Color) -> Item {
    let opacity = if brush == Brush::Highlighter { HIGHLIGHTER_OPACITY } else { 1.0 };
    Item::Fill { path, color: faded(color, opacity) }
}

/// Bounds that hold all that an object paints, with room for another machine's fonts.
pub fn painted_bounds(object: &Object, measure: &dyn Measure) -> Bounds {
    let placement = object.get_or_default::<Placement>();
    let own_box = geometry::upright_box(&placement);
    if object.get() == Some(Kind::Stroke) {
        // Our pen swells to one and a half times its middling width, and Excalidraw's to twice.
        let swell = if object.get::<Streamline>().is_some() { 1.0 } else { 0.8 };
        let reach = swell * f64::from(object.get_or_default::<StrokeWidth>().0);
        return geometry::bounds_of(own_box.inflate(reach, reach));
    }
    let picture = Picture::of(object, measure);
    let for_text = picture.text_runs().map(|run| 0.25 * run.size + 0.05 * run.width);
    // A copy has another id, and so wobbles another way.
    let roughness = f64::from(object.get_or_default::<Roughness>().0.min(3));
    let for_wobble = roughness * (3.0 + own_box.size().max_side() / 200.0);
    let slack = for_text.fold(for_wobble, f64::max);
    let painted = picture.extent().map_or(own_box, |extent| extent.union(own_box));
    geometry::bounds_of(painted.inflate(slack, slack))
}

/// The placement that an object should have after a change to its text, style or box.
///
/// Free text takes the size of its words, a shape or note grows downwards to hold its label, and
/// the bounds hold all that is painted.
pub fn fit(object: &Object, measure: &dyn Measure) -> Placement {
    let mut placement = object.get_or_default::<Placement>();
    if let Some((size, pinned)) = TextBox::of(object, measure).and_then(|text| text.room_needed()) {
        let pin = |of: &Placement| geometry::to_board(of) * Point::new(pinned * of.width, 0.0);
        let resized = Placement { width: size.width, height: size.height, ..placement };
        let drift = pin(&placement) - pin(&resized);
        placement = Placement { x: resized.x + drift.x, y: resized.y + drift.y, ..resized };
    }
    let placed = object.with(&Change::new(object.id()).set(&placement));
    Placement { bounds: painted_bounds(&placed, measure), ..placement }
}

/// `change` with the placement that [`fit`] gives, unless `before` has that already.
pub fn fitted(before: Option<&Object>, change: Change, measure: &dyn Measure) -> Change {
    let after = before.map_or_else(|| change.preview(), |before| before.with(&change));
    let with_fit = change.clone().set(&fit(&after, measure));
    if with_fit.get::<Placement>() == after.get() { change } else { with_fit }
}

/// Scales heads, dashes and wobble for lines drawn far zoomed in or out. Usual widths give one.
fn detail(line_width: f64) -> f64 {
    (line_width * 2.0).min(1.0).max(line_width / 4.0)
}

fn dashes(dash: Dash, line_width: f64, path: &BezPath) -> Option<[f64; 2]> {
    let (on, off) = match dash {
        Dash::Solid => return None,
        Dash::Dashed => (8.0, 8.0),
        Dash::Dotted => (1.5, 6.0),
    };
    let pattern = [on * detail(line_width), off * detail(line_width) + line_width];
    let length: f64 = path.segments().map(|part| part.start().distance(part.end())).sum();
    let crowding = length / (pattern[0] + pattern[1]) / MAX_DASHES;
    Some(pattern.map(|part| part * crowding.max(1.0)))
}

/// The style of an object's line and fill.
#[derive(Clone, Copy)]
struct Paint {
    color: Color,
    width: f64,
    dash: Dash,
    fill: Color,
    fill_style: FillStyle,
}

impl Paint {
    fn of(object: &Object) -> Self {
        Self {
            color: object.get_or_default::<StrokeColor>().0,
            width: object.get_or_default::<StrokeWidth>().0.into(),
            dash: object.get_or_default(),
            fill: object.get_or_default::<FillColor>().0,
            fill_style: object.get_or_default(),
        }
    }

    fn solid(self) -> Self {
        Self { dash: Dash::Solid, ..self }
    }

    fn stroke(self, path: BezPath) -> Option<Item> {
        let Self { color, width, .. } = self;
        let shows = width > 0.0 && !color.is_transparent();
        shows.then(|| Item::Stroke { dash: dashes(self.dash, width, &path), path, color, width })
    }

    fn fill(self, outline: &BezPath, hand: &mut Hand) -> Option<Item> {
        let color = Some(self.fill).filter(|fill| !fill.is_transparent())?;
        if self.fill_style == FillStyle::Solid {
            return Some(Item::Fill { path: outline.clone(), color });
        }
        let width = if self.width > 0.0 { self.width } else { 2.0 };
        let path = hand.shade(&hatch::lines(outline, self.fill_style, 4.0 * width));
        Some(Item::Stroke { path, color, width: 0.6 * width, dash: None })
    }
}

fn stroke(object: &Object, placement: &Placement) -> Vec<Item> {
    let paint = Paint::of(object);
    let points = object.get_or_default::<Path>().stretched(placement);
    let mut items = Vec::with_capacity(1);
    if !paint.fill.is_transparent() {
        let rim: Vec<Point> = points.iter().map(geometry::point_of).collect();
        if geometry::is_loop(&rim) {
            let paint = Paint { width: paint.width / 4.0, ..paint };
            items.extend(paint.fill(&geometry::polyline(&rim), &mut Hand::of(object, placement)));
        }
    }
    let (brush, width) = (object.get_or_default(), paint.width.max(THINNEST_INK));
    items.push(match object.get() {
        Some(Streamline(percent)) => {
            let lag = 0.85 * f64::from(percent) / 100.0;
            let dabs = imported_ink::dabs(&points, lag, width, brush == Brush::Pen);
            inked(pen::swept(dabs, width), brush, paint.color)
        }
        None => ink(&points, brush, width, paint.color),
    });
    items
}

fn shape(object: &Object, placement: &Placement) -> Vec<Item> {
    let (paint, exact) = (Paint::of(object), geometry::outline(object, placement));
    let mut hand = Hand::of(object, placement);
    let line = hand.trace(object, placement, &exact);
    paint.fill(&exact, &mut hand).into_iter().chain(paint.stroke(line)).collect()
}

pub(crate) fn note_color(object: &Object) -> Color {
    Some(object.get_or_default::<FillColor>().0)
        .filter(|c| !c.is_transparent())
        .unwrap_or(NOTE_COLOR)
}

fn note(object: &Object, area: Rect) -> Vec<Item> {
    let unit = area.size().min_side() / 200.0;
    // Three faint layers make a soft shadow without a blur, which not every backend has.
    let shadow = [1.0, 2.0, 3.0].map(|depth| Item::Fill {
        path: rectangle(
            area.inset(0.5 * depth * unit) + Vec2::new(0.0, 0.9 * depth * unit),
            (6.0 + depth) * unit,
        ),
        color: Color(0x4040_400c),
    });
    let sheet = Item::Fill { path: rectangle(area, 6.0 * unit), color: note_color(object) };
    shadow.into_iter().chain([sheet]).collect()
}

fn frame(object: &Object, area: Rect) -> Vec<Item> {
    let paint = Paint { color: FRAME_COLOR, ..Paint::of(object) }.solid();
    let rim = rectangle(area, (4.0 * paint.width).min(area.size().min_side() / 2.0));
    paint.stroke(rim).into_iter().collect()
}

fn image(image: Image, placement: &Placement) -> Item {
    let area = local_box(placement);
    let [left, top, width, height] = image.part_shown();
    let side = |length: f64, flip: bool| if flip { -length } else { length };
    let transform = Affine::translate((-left - width / 2.0, -top - height / 2.0))
        .then_scale_non_uniform(
            side(area.width() / width, placement.flip_x),
            side(area.height() / height, placement.flip_y),
        )
        .then_translate(area.center().to_vec2());
    Item::Image(ImageItem { blob: image.blob, clip: area, transform, opacity: 1.0 })
}
