//! The points that every side is given. They are on a grid of quarter units, which each side's
//! format holds exactly, so what arrives is compared for equality.

use protocol::board::PathPoint;
use protocol::region::Bounds;
use tests::people::screen_at;

pub const POINTS_PER_STROKE: usize = 50;
pub const POINTS_PER_TICK: usize = 2;
pub const TICKS_PER_STROKE: usize = POINTS_PER_STROKE / POINTS_PER_TICK;
pub const STROKES_PER_SCREEN: usize = 1000;

pub type Point = [f64; 2];

/// A curl the size of a handwritten word, wholly inside a screen.
pub fn stroke(screen: Bounds, seed: u64) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut x, mut y, mut heading, mut turn) = (0.0, 0.0, random.f64() * 6.3, 0.0);
    let mut points = Vec::with_capacity(POINTS_PER_STROKE);
    for _ in 0..POINTS_PER_STROKE {
        points.push([x, y]);
        turn = turn * 0.8 + (random.f64() - 0.5) * 0.6;
        heading += turn;
        let step = 1.0 + 3.0 * random.f64();
        x += (f64::cos(heading) * step * 4.0).round() / 4.0;
        y += (f64::sin(heading) * step * 4.0).round() / 4.0;
    }
    let mut shift = |axis: usize, low: i64, high: i64| {
        let along = || points.iter().map(|point| point[axis]);
        let (least, most) = (along().fold(0.0, f64::min), along().fold(0.0, f64::max));
        random.i64(low - least as i64 + 2..high - most as i64 - 2) as f64
    };
    let dx = shift(0, screen.left(), screen.right());
    let dy = shift(1, screen.top(), screen.bottom());
    points.into_iter().map(|[x, y]| [x + dx, y + dy]).collect()
}

pub fn path_points(points: &[Point]) -> Vec<PathPoint> {
    points.iter().map(|&[x, y]| PathPoint { x, y, pressure: None }).collect()
}

/// A stored board: a square of full screens.
#[derive(Clone, Copy)]
pub struct Board {
    pub strokes: usize,
}

impl Board {
    fn columns(self) -> usize {
        self.strokes.div_ceil(STROKES_PER_SCREEN).isqrt().max(1)
    }

    pub fn screens(self) -> usize {
        self.strokes.div_ceil(STROKES_PER_SCREEN)
    }

    pub fn screen(self, number: usize) -> Bounds {
        screen_at((number % self.columns()) as i64 * 1920, (number / self.columns()) as i64 * 1080)
    }

    /// The number of a screen that has full ones all round it, on any board large enough.
    pub fn middle(self) -> usize {
        self.columns() / 2 * (self.columns() + 1)
    }

    pub fn strokes_in(self, screen: usize) -> impl Iterator<Item = Vec<Point>> {
        let numbers = screen * STROKES_PER_SCREEN..self.strokes;
        numbers.take(STROKES_PER_SCREEN).map(move |n| stroke(self.screen(screen), n as u64))
    }
}
