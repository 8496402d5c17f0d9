//! The part of an image that a crop leaves, in a form that the page and the relay compare exactly.

use crate::kinds;
use kurbo::Rect;
use protocol::board::{BlobId, Image, Object};
use std::fmt;

/// Left, top, right and bottom, in millionths of the upright picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part([u32; 4]);

const ALL: u32 = 1_000_000;

impl Part {
    pub const WHOLE: Self = Self([0, 0, ALL, ALL]);

    /// What an object that is on the board shows, and of which image.
    pub fn shown_by(object: &Object) -> Option<(BlobId, Self)> {
        let image = object.get::<Image>().filter(|_| kinds::of(object).shows_image)?;
        let [left, top, width, height] = image.part_shown();
        Some((image.blob, Self::of(Rect::new(left, top, left + width, top + height))?))
    }

    /// `shares` are of the whole picture. `None` if they hold nothing of it.
    pub fn of(shares: Rect) -> Option<Self> {
        let edges = [shares.x0, shares.y0, shares.x1, shares.y1];
        let edges = edges.map(|share| ((share * f64::from(ALL) + 0.5) as u32).min(ALL));
        (edges[0] < edges[2] && edges[1] < edges[3]).then_some(Self(edges))
    }

    pub fn shares(self) -> Rect {
        let [left, top, right, bottom] = self.0.map(|edge| f64::from(edge) / f64::from(ALL));
        Rect::new(left, top, right, bottom)
    }

    pub fn contains(self, other: Self) -> bool {
        let (outer, inner) = (self.0, other.0);
        (0..2).all(|at| outer[at] <= inner[at] && inner[at + 2] <= outer[at + 2])
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let mut edges = text.split(',').map(|edge| edge.parse().ok());
        Some(Self([edges.next()??, edges.next()??, edges.next()??, edges.next()??]))
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [left, top, right, bottom] = self.0;
        write!(f, "{left},{top},{right},{bottom}")
    }
}
