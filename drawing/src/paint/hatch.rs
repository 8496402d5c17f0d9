//! Fills made of lines. They are cut to the shape here, so no backend needs to clip.

use crate::geometry;
use kurbo::{Affine, BezPath, Line, Point, Shape};
use protocol::board::style::FillStyle;

const SLANT: f64 = -0.855;

/// A larger shape gets wider gaps instead, which bounds the work for any object.
const MAX_ROWS: f64 = 600.0;
const MAX_LINES: usize = 20_000;

/// The lines that fill `outline`, about `gap` apart.
pub fn lines(outline: &BezPath, style: FillStyle, gap: f64) -> Vec<Line> {
    let mut lines = rows(outline, SLANT, gap);
    match style {
        FillStyle::Solid | FillStyle::Hatch => {}
        FillStyle::CrossHatch => {
            lines.extend(rows(outline, SLANT + std::f64::consts::FRAC_PI_2, gap));
        }
        FillStyle::Zigzag => {
            // Only neighbours are joined: a longer stroke could cross a hollow in the shape.
            let returns =
                lines.windows(2).filter(|pair| pair[0].p1.distance(pair[1].p1) < 4. * gap);
            lines.extend(returns.map(|pair| Line::new(pair[0].p1, pair[1].p0)).collect::<Vec<_>>());
        }
    }
    lines
}

fn rows(outline: &BezPath, angle: f64, gap: f64) -> Vec<Line> {
    let mut level = Affine::rotate(-angle) * outline;
    if level.elements().is_empty() {
        return Vec::new();
    }
    level.close_path();
    let (area, edges) = (level.bounding_box(), geometry::edges(&level));
    let gap = gap.max(area.height() / MAX_ROWS).max(1e-6);
    let back = Affine::rotate(angle);

    let mut lines = Vec::new();
    for row in 0..(area.height() / gap).round() as u32 {
        let y = area.y0 + (f64::from(row) + 0.5) * gap;
        let crossed = edges.iter().filter(|edge| (edge.p0.y <= y) != (edge.p1.y <= y));
        let mut cuts: Vec<Point> = crossed
            .map(|edge| edge.p0.lerp(edge.p1, (y - edge.p0.y) / (edge.p1.y - edge.p0.y)))
            .collect();
        cuts.sort_by(|a, b| a.x.total_cmp(&b.x));
        lines.extend(cuts.chunks_exact(2).map(|cut| back * Line::new(cut[0], cut[1])));
        if lines.len() > MAX_LINES {
            break;
        }
    }
    lines
}
