//! What paper looks like: its colour, and its lines or dots.

use crate::item::Item;
use crate::picture::Picture;
use kurbo::{BezPath, Line, Point, Rect, Shape};
use protocol::board::style::Color;
use protocol::board::{Paper, Ruling};

/// Between two lines, in board units. It is twice the grid that shapes snap to.
const SPACING: f64 = 40.0;
/// In pixels. Lines that would be closer are thinned out, or the paper would turn grey.
const CLOSEST: f64 = 7.0;
const MAX_LINES: f64 = 500.0;
/// They are translucent, so that they suit any colour of paper.
pub(crate) const LINE_COLOR: Color = Color(0x4a6f_a538);
const DOT_COLOR: Color = Color(0x4a5f_8070);

/// A stretch of paper.
#[derive(Clone, Copy)]
pub(crate) struct Ground {
    pub paper: Paper,
    /// Where it ends, or `None` for the board's own.
    pub edges: Option<Rect>,
}

impl Ground {
    /// What of it is in view, at so many pixels to a unit. Neighbouring views join up.
    pub fn picture(self, view: Rect, scale: f64) -> Option<Picture> {
        let spacing = spacing(view, scale);
        // A dot just outside the view reaches into it.
        let around = view.inset(spacing / 4.0);
        let area = self.edges.map_or(around, |edges| edges.intersect(around));
        if area.is_zero_area() {
            return None;
        }
        let origin = area.origin();
        let sheet = area.with_origin(Point::ZERO).to_path(1.0);
        let mut path = BezPath::new();
        for line in self.lines(area, spacing) {
            path.move_to((line.p0 - origin).to_point());
            path.line_to((line.p1 - origin).to_point());
        }
        let width = (1.0 / scale).max(1.0);
        let ruling = match self.paper.ruling {
            _ if path.is_empty() => None,
            Ruling::Dotted => {
                let (width, dash) = ((2.0 * width).max(3.0), Some([0.01, spacing - 0.01]));
                Some(Item::Stroke { path, color: DOT_COLOR, width, dash })
            }
            _ => Some(Item::Stroke { path, color: LINE_COLOR, width, dash: None }),
        };
        let fill = Item::Fill { path: sheet, color: self.paper.color };
        let items = [fill].into_iter().chain(ruling).collect();
        Some(Picture { origin, items, ..Picture::default() })
    }

    /// Its lines across an area, or those along which its dots lie.
    pub fn lines(self, area: Rect, spacing: f64) -> Vec<Line> {
        let anchor = self.edges.map_or(Point::ZERO, |edges| edges.origin());
        let within = |anchor: f64, from: f64, to: f64| -> Vec<f64> {
            let steps = ((from - anchor) / spacing + 1e-3).ceil() as i64
                ..=((to - anchor) / spacing - 1e-3).floor() as i64;
            steps.map(|step| anchor + step as f64 * spacing).collect()
        };
        let (xs, ys) = (within(anchor.x, area.x0, area.x1), within(anchor.y, area.y0, area.y1));
        let rows = |x0: f64, x1: f64| ys.iter().map(move |&y| Line::new((x0, y), (x1, y)));
        let columns = xs.iter().map(|&x| Line::new((x, area.y0), (x, area.y1)));
        match (self.paper.ruling, xs.first().zip(xs.last())) {
            (Ruling::Plain, _) | (Ruling::Dotted, None) => Vec::new(),
            (Ruling::Ruled, _) => rows(area.x0, area.x1).collect(),
            (Ruling::Squared, _) => rows(area.x0, area.x1).chain(columns).collect(),
            (Ruling::Dotted, Some((&first, &last))) => rows(first, last + spacing / 8.0).collect(),
        }
    }
}

pub(crate) fn spacing(view: Rect, scale: f64) -> f64 {
    let least = (CLOSEST / scale).max(view.size().max_side() / MAX_LINES);
    SPACING * (least / SPACING).log2().ceil().max(0.0).exp2()
}

/// The faintest wash that looks like a colour on white.
pub(crate) fn as_wash(color: Color) -> Color {
    let [red, green, blue, _] = color.rgba();
    let alpha = 255 - red.min(green).min(blue);
    let channel = |own: u8| (255 - u32::from(255 - own) * 255 / u32::from(alpha.max(1))) as u8;
    Color(u32::from_be_bytes([channel(red), channel(green), channel(blue), alpha]))
}
