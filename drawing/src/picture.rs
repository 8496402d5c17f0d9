//! The display list: all that a backend needs to know to paint any object.

use kurbo::{Affine, BezPath, Point, Rect, Shape};
use protocol::board::BlobId;
use protocol::board::style::{Color, Font};

/// One object, ready to paint.
///
/// Items are measured from the object's own origin, so they are as exact far out as at the board's
/// centre. Colours are those of the light theme, with the object's opacity in their alpha.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// On the board.
    pub origin: Point,
    /// Turns the items, which are upright, about the object's centre.
    pub turn: Affine,
    /// From the bottom up.
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// By the non-zero rule.
    Fill {
        path: BezPath,
        color: Color,
    },
    /// With round caps and joins. `dash` is the length on, then off.
    Stroke {
        path: BezPath,
        color: Color,
        width: f64,
        dash: Option<[f64; 2]>,
    },
    Text(TextRun),
    Image(ImageItem),
}

/// One line of text.
#[derive(Clone, Debug, PartialEq)]
pub struct TextRun {
    pub text: String,
    /// The left end of the baseline, whichever way the text reads.
    pub at: Point,
    pub font: Font,
    pub size: f64,
    /// Scales it sideways from `at`. It is 1 but for imported text, which keeps its old width.
    pub stretch: f64,
    /// After stretching.
    pub width: f64,
    pub right_to_left: bool,
    pub color: Color,
}

/// Paint the whole image into the unit square under `transform`, clipped to `clip`.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageItem {
    pub blob: BlobId,
    pub clip: Rect,
    pub transform: Affine,
    pub opacity: f64,
}

impl Picture {
    /// From the items' coordinates to those of a surface whose top left shows `corner`.
    ///
    /// The two far-out points cancel here, in f64, before a backend rounds anything to f32.
    pub fn to_surface(&self, corner: Point, scale: f64) -> Affine {
        Affine::scale(scale) * Affine::translate(self.origin - corner) * self.turn
    }

    /// The box on the board round all that it paints, if it paints anything.
    pub fn extent(&self) -> Option<Rect> {
        let extents = self.items.iter().filter_map(|item| item.extent(self.turn));
        Some(extents.reduce(|a, b| a.union(b))? + self.origin.to_vec2())
    }

    pub fn text_runs(&self) -> impl Iterator<Item = &TextRun> {
        self.items.iter().filter_map(|item| match item {
            Item::Text(run) => Some(run),
            _ => None,
        })
    }
}

impl Item {
    fn extent(&self, turn: Affine) -> Option<Rect> {
        let of_path = |path: &BezPath| match path.elements() {
            [] => None,
            _ if turn == Affine::IDENTITY => Some(path.bounding_box()),
            _ => Some((turn * path).bounding_box()),
        };
        match self {
            Self::Fill { path, .. } => of_path(path),
            Self::Stroke { path, width, .. } => {
                Some(of_path(path)?.inflate(width / 2.0, width / 2.0))
            }
            Self::Text(run) => Some(turn.transform_rect_bbox(run.extent())),
            Self::Image(image) => Some(turn.transform_rect_bbox(image.clip)),
        }
    }

    pub(crate) fn fade(&mut self, opacity: f64) {
        match self {
            Self::Fill { color, .. }
            | Self::Stroke { color, .. }
            | Self::Text(TextRun { color, .. }) => *color = faded(*color, opacity),
            Self::Image(image) => image.opacity *= opacity,
        }
    }
}

impl TextRun {
    /// From the tops of accents to the feet of descenders.
    pub fn extent(&self) -> Rect {
        let Point { x, y } = self.at;
        Rect::new(x, y - self.size, x + self.width, y + 0.35 * self.size)
    }
}

pub(crate) fn faded(color: Color, opacity: f64) -> Color {
    let alpha = (f64::from(color.rgba()[3]) * opacity).round() as u8;
    Color(color.0 & !0xff | u32::from(alpha))
}
