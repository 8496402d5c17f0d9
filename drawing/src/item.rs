//! The things that a backend paints: fills, strokes, lines of text and images.

use crate::geometry::rectangle;
use kurbo::{Affine, BezPath, ParamCurve, Point, Rect, Shape, Vec2};
use protocol::board::BlobId;
use protocol::board::style::{Color, Dash, Font};

pub(crate) const FRAME_COLOR: Color = Color(0xbbbb_bbff);
const PLACEHOLDER_COLOR: Color = Color(0x868e_961f);
/// A longer line gets longer dashes instead.
const MAX_DASHES: f64 = 20_000.0;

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

/// One line of text, or the part of one that has one style.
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
    /// Our fonts have one face each, so bold letters are outlined and italic ones are slanted.
    pub is_bold: bool,
    pub is_italic: bool,
    /// An address with one of the schemes that may be opened.
    pub link: Option<String>,
}

/// Paint the whole image into the unit square under `transform`, clipped to `clip`.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageItem {
    pub blob: BlobId,
    /// Which page is the image, if the blob is a PDF.
    pub page: Option<u32>,
    pub clip: Rect,
    pub transform: Affine,
    pub opacity: f64,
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

    pub(crate) fn extent(&self, turn: Affine) -> Option<Rect> {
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

    /// For the items that text is made of.
    pub(crate) fn moved(self, by: Vec2) -> Self {
        match self {
            Self::Fill { path, color } => Self::Fill { path: Affine::translate(by) * path, color },
            Self::Text(run) => Self::Text(TextRun { at: run.at + by, ..run }),
            other => other,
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
    /// From upright letters of its size, on a baseline that starts at the origin, to its picture.
    pub fn place(&self) -> Affine {
        let slant = if self.is_italic { -0.2 } else { 0.0 };
        Affine::new([self.stretch, 0.0, slant, 1.0, self.at.x, self.at.y])
    }

    /// The width of the line, with round joins, that is drawn round each bold letter.
    pub fn outline_width(&self) -> Option<f64> {
        self.is_bold.then_some(0.045 * self.size)
    }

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

/// Scales heads, dashes and wobble for lines drawn far zoomed in or out. Usual widths give one.
pub(crate) fn detail(line_width: f64) -> f64 {
    (line_width * 2.0).min(1.0).max(line_width / 4.0)
}

pub(crate) fn dashes(dash: Dash, line_width: f64, path: &BezPath) -> Option<[f64; 2]> {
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
