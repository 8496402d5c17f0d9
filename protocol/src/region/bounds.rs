use serde::{Deserialize, Serialize};

/// A board reaches this far from its origin along each axis.
pub const COORDINATE_LIMIT: i64 = 40_000_000_000;

/// A box of whole board units, edges included. It is never inverted and never off the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[i64; 4]", into = "[i64; 4]")]
pub struct Bounds {
    left: i64,
    top: i64,
    right: i64,
    bottom: i64,
}

impl Bounds {
    pub const EVERYWHERE: Self = Self {
        left: -COORDINATE_LIMIT,
        top: -COORDINATE_LIMIT,
        right: COORDINATE_LIMIT,
        bottom: COORDINATE_LIMIT,
    };

    /// The box between two corners, cut off at the board's limit.
    pub fn new(x0: i64, y0: i64, x1: i64, y1: i64) -> Self {
        let [x0, y0, x1, y1] =
            [x0, y0, x1, y1].map(|edge| edge.clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT));
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    /// The smallest box that holds two corners.
    pub fn around(x0: f64, y0: f64, x1: f64, y1: f64) -> Self {
        Self::new(
            x0.min(x1).floor() as i64,
            y0.min(y1).floor() as i64,
            x0.max(x1).ceil() as i64,
            y0.max(y1).ceil() as i64,
        )
    }

    pub fn left(self) -> i64 {
        self.left
    }

    pub fn top(self) -> i64 {
        self.top
    }

    pub fn right(self) -> i64 {
        self.right
    }

    pub fn bottom(self) -> i64 {
        self.bottom
    }

    pub fn width(self) -> i64 {
        self.right - self.left
    }

    pub fn height(self) -> i64 {
        self.bottom - self.top
    }

    pub fn longest_side(self) -> i64 {
        self.width().max(self.height())
    }

    pub fn centre(self) -> (i64, i64) {
        ((self.left + self.right) >> 1, (self.top + self.bottom) >> 1)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.left <= other.right
            && other.left <= self.right
            && self.top <= other.bottom
            && other.top <= self.bottom
    }

    pub fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn grown(self, by: i64) -> Self {
        Self::new(
            self.left.saturating_sub(by),
            self.top.saturating_sub(by),
            self.right.saturating_add(by),
            self.bottom.saturating_add(by),
        )
    }

    pub fn shifted(self, dx: i64, dy: i64) -> Self {
        Self::new(
            self.left.saturating_add(dx),
            self.top.saturating_add(dy),
            self.right.saturating_add(dx),
            self.bottom.saturating_add(dy),
        )
    }
}

impl From<[i64; 4]> for Bounds {
    fn from([x0, y0, x1, y1]: [i64; 4]) -> Self {
        Self::new(x0, y0, x1, y1)
    }
}

impl From<Bounds> for [i64; 4] {
    fn from(bounds: Bounds) -> Self {
        [bounds.left, bounds.top, bounds.right, bounds.bottom]
    }
}
