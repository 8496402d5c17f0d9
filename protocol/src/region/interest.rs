use super::{Bounds, Cell, Region};
use std::collections::BTreeSet;

/// No viewport needs more, wherever it is. A relay refuses a session that watches more.
pub const MAX_REGIONS: usize = 512;

/// The regions that a viewer watches: those that reach its viewport or a margin round it.
///
/// A region is left later than it is joined, and the level changes later than it could, so a pan
/// along a border or a zoom back and forth doesn't thrash.
#[derive(Clone, Debug)]
pub struct Interest {
    margin: f64,
    viewport: Bounds,
    /// Where the viewport is expected to jump to.
    next: Option<Bounds>,
    level: u8,
    regions: BTreeSet<Region>,
}

impl Default for Interest {
    fn default() -> Self {
        Self::with_margin(0.08)
    }
}

impl Interest {
    /// `margin` is a share of the viewport's longer side, up to a quarter.
    pub fn with_margin(margin: f64) -> Self {
        let margin = margin.clamp(0.0, 0.25);
        Self { margin, viewport: Bounds::default(), next: None, level: 0, regions: BTreeSet::new() }
    }

    /// Moves the viewport. Returns whether the regions changed.
    pub fn look_at(&mut self, viewport: Bounds) -> bool {
        let side = viewport.longest_side();
        let steady = Cell::level_of_side(side / 7)..=Cell::level_of_side(side / 4);
        if self.regions.is_empty() || !steady.contains(&self.level) {
            self.level = Cell::level_of_side(side / 5);
        }

        let margin = (side as f64 * self.margin) as i64;
        let mut wanted = viewport.grown(margin);
        if self.viewport.intersects(viewport) && self.viewport.longest_side().abs_diff(side) < 2 {
            wanted = wanted.union(self.ahead_of_pan(viewport));
        }
        let worth_keeping = wanted.grown(2 * margin);
        let mut regions = BTreeSet::from_iter(Region::covering(wanted, self.level));
        regions.extend(
            Region::covering(worth_keeping, self.level).filter(|r| self.regions.contains(r)),
        );

        // One that is much larger would be seen at another level, in other regions.
        if let Some(next) = self.next.filter(|next| next.longest_side() <= side + side / 2) {
            let ahead = Vec::from_iter(Region::covering(next.grown(margin), self.level));
            if regions.len() + ahead.len() <= MAX_REGIONS {
                regions.extend(ahead);
            }
        }

        self.viewport = viewport;
        let changed = regions != self.regions;
        self.regions = regions;
        changed
    }

    /// Has [`Self::look_at`] take in another area too. Returns whether that is news.
    pub fn expect(&mut self, next: Option<Bounds>) -> bool {
        std::mem::replace(&mut self.next, next) != next
    }

    /// Where the viewport will be if the pan goes on for a few more frames.
    fn ahead_of_pan(&self, viewport: Bounds) -> Bounds {
        let farthest = viewport.longest_side() / 4;
        let lead = |from: i64, to: i64| ((to - from) * 12).clamp(-farthest, farthest);
        viewport.shifted(
            lead(self.viewport.left(), viewport.left()),
            lead(self.viewport.top(), viewport.top()),
        )
    }

    pub fn viewport(&self) -> Bounds {
        self.viewport
    }

    pub fn regions(&self) -> &BTreeSet<Region> {
        &self.regions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn screen() -> [i64; 4] {
        [0, 0, 1920, 1080]
    }

    #[test]
    fn a_pan_back_and_forth_over_a_border_settles() {
        for start in (0..1024).step_by(16) {
            let mut interest = Interest::default();
            let at = |step: i64| Bounds::from(screen()).shifted(start + step % 2 * 8, 0);
            let changes = (0..20).filter(|&step| interest.look_at(at(step))).count();
            assert!(changes <= 3, "{changes} changes at {start}");
        }
    }

    #[test]
    fn a_pan_fetches_ahead() {
        let mut interest = Interest::default();
        interest.look_at(screen().into());
        let ahead = Cell::at(0, 2600, 500);
        assert!(!interest.regions().iter().any(|region| region.contains(ahead)));
        interest.look_at(Bounds::from(screen()).shifted(60, 0));
        assert!(interest.regions().iter().any(|region| region.contains(ahead)));
    }

    #[test]
    fn no_journey_needs_more_than_the_limit() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut interest = Interest::with_margin(0.25);
            let side = rng.i64(100..200) << rng.u8(..28);
            let corner = Cell::at(27, 0, 0).square().right();
            let mut view = Bounds::new(corner - side, corner - side, corner, corner);
            for _ in 0..20 {
                view = view.shifted(rng.i64(-side..side) / 3, rng.i64(-side..side) / 3);
                interest.expect(Some(view.shifted(3 * side, 0).grown(rng.i64(0..side))));
                interest.look_at(view);
                assert!(interest.regions().len() <= MAX_REGIONS, "{}", interest.regions().len());
            }
        }
    }
}
