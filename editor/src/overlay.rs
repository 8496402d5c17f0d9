//! What to paint over the settled board, as plain data.

use kurbo::{BezPath, Point};
use protocol::board::{Object, ObjectId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    /// Objects to leave out of the settled board, sorted. It stays the same through a drag.
    pub hidden: Vec<ObjectId>,
    /// Unfinished and dragged objects, in painting order.
    pub objects: Vec<Object>,
    /// Handles, outlines and guides, painted above the objects.
    pub marks: Vec<Mark>,
    pub captions: Vec<Caption>,
}

/// A shape in CSS pixels of the window: filled, then stroked with round caps and joins.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub path: BezPath,
    pub fill: Option<Paint>,
    pub stroke: Option<Paint>,
    pub width: f64,
    pub dashed: bool,
}

impl Mark {
    pub fn line(path: BezPath, stroke: Paint, width: f64) -> Self {
        Self { path, fill: None, stroke: Some(stroke), width, dashed: false }
    }

    pub fn filled(self, fill: Paint) -> Self {
        Self { fill: Some(fill), ..self }
    }

    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }
}

/// A colour by its role, which the theme decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    Accent,
    /// The accent at about an eighth of its strength.
    AccentWash,
    /// The board's background.
    Paper,
    /// A middling grey.
    Muted,
    /// The red of snapping guides and of the laser.
    Guide,
}

/// A few words on a small pill whose bottom left corner is `at`, in CSS pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Caption {
    pub at: Point,
    pub text: String,
}
