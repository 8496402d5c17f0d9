//! The trail of this person's own laser pointer.

use crate::{Camera, Mark, Paint};
use kurbo::{Line, QuadBez, Shape};
use protocol::board::Millis;
use std::collections::VecDeque;

const FADE_MILLIS: Millis = 900;

#[derive(Default)]
pub struct Trail(VecDeque<(Line, Millis)>);

impl Trail {
    /// In pixels.
    pub const WIDTH: f64 = 5.0;

    pub fn extend(&mut self, line: Line, now: Millis) {
        self.fade(now);
        self.0.push_back((line, now));
    }

    /// Returns whether any was left.
    pub fn fade(&mut self, now: Millis) -> bool {
        let had_any = !self.0.is_empty();
        self.0.retain(|(_, drawn)| now.abs_diff(*drawn) < FADE_MILLIS);
        had_any
    }

    pub fn marks(&self, camera: Camera, now: Millis) -> impl Iterator<Item = Mark> {
        self.0.iter().enumerate().map(move |(index, &(line, drawn))| {
            // Each piece bends from the middle of one step to the middle of the next.
            let next = self
                .0
                .get(index + 1)
                .map(|next| next.0)
                .filter(|next| next.p0 == line.p1 && next.p1 != next.p0);
            let points = [line.midpoint(), line.p1, next.map_or(line.p1, |next| next.midpoint())];
            let [from, via, to] = points.map(|point| camera.screen_point(point));
            let age = (now.abs_diff(drawn) as f64 / FADE_MILLIS as f64).min(0.99);
            Mark::line(
                QuadBez::new(from, via, to).to_path(0.1),
                Paint::Guide,
                Self::WIDTH * (1.0 - age * age),
            )
        })
    }
}
