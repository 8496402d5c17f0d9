//! Ink from a pen or a highlighter.

use super::line;
use super::traits::{Property, Subject, Traits};
use crate::geometry;
use crate::item::{Item, faded};
use crate::paint::sketch::{Hand, ROOMY};
use crate::paint::{Paint, imported_ink, pen};
use kurbo::{BezPath, Point};
use protocol::board::style::{Brush, Color, Streamline};
use protocol::board::{Path, PathPoint};

pub const HIGHLIGHTER_OPACITY: f64 = 0.4;
const THINNEST_INK: f64 = 1e-4;

pub const STROKE: Traits = Traits {
    name: "stroke",
    properties: |object| match object.get() {
        Some(Brush::Highlighter) => vec![Property::Highlight, Property::Width],
        _ => vec![Property::Stroke, Property::Width, Property::Brush, Property::Opacity],
    },
    mirrors: true,
    is_snap_target: false,
    is_ink: true,
    is_bindable: false,
    outline: |object, placement| geometry::polyline(&geometry::local_points(object, placement)),
    look,
    body: line::body,
    ..Traits::BOX
};

/// Ink through `points`, in their coordinates: for a stroke that is still under the pen.
pub fn ink(points: &[PathPoint], brush: Brush, width: f64, color: Color) -> Item {
    inked(pen::outline(points, width.max(THINNEST_INK), brush == Brush::Pen), brush, color)
}

fn inked(path: BezPath, brush: Brush, color: Color) -> Item {
    let opacity = if brush == Brush::Highlighter { HIGHLIGHTER_OPACITY } else { 1.0 };
    Item::Fill { path, color: faded(color, opacity) }
}

fn look(&Subject { object, placement, .. }: &Subject) -> Vec<Item> {
    let paint = Paint::of(object);
    let points = object.get_or_default::<Path>().stretched(placement);
    let mut items = Vec::with_capacity(1);
    if !paint.fill.is_transparent() {
        let rim: Vec<Point> = points.iter().map(geometry::point_of).collect();
        if geometry::is_loop(&rim) {
            let paint = Paint { width: paint.width / 4.0, ..paint };
            items.extend(
                paint.fill(&geometry::polyline(&rim), &mut Hand::of(object, placement, ROOMY)),
            );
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
