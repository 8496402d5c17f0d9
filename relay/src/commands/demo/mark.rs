//! Strokes before they are objects, so that one can be stored at once or replayed by a bot.

use kurbo::Point;
use protocol::board::style::{Color, StrokeColor, StrokeWidth};
use protocol::board::{Change, Kind, ObjectId, Path, PathPoint};

pub type Line = Vec<Point>;

#[derive(Clone)]
pub struct Mark {
    pub points: Vec<PathPoint>,
    pub color: Color,
    pub width: f32,
}

impl Mark {
    /// The pen presses harder in the middle of a stroke, and lifts towards its end.
    pub fn new(line: &[Point], color: Color, width: f64) -> Self {
        let points = line.iter().enumerate().map(|(index, at)| {
            let along = (index as f32 + 0.5) / line.len() as f32;
            PathPoint { x: at.x, y: at.y, pressure: Some(0.3 + 0.33 * (2.9 * along.sqrt()).sin()) }
        });
        Self { points: points.collect(), color, width: width as f32 }
    }

    pub fn to_change(&self, id: ObjectId) -> Change {
        let width = f64::from(self.width);
        let (path, placement) = Path::place(&self.points, width / 16.0, 0.8 * width);
        Change::create(id, Kind::Stroke, &placement)
            .set(&path)
            .set_unless_default(&StrokeColor(self.color))
            .set_unless_default(&StrokeWidth(self.width))
    }
}
