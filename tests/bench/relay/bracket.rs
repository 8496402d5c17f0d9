//! The search for the largest size that holds. It is quickest when it starts near the answer.

/// It ends when a size that held and one that failed are this close.
const PRECISION: f64 = 1.1;
/// Until then it strides, further each time, and once it has both it halves the gap.
const FIRST_STRIDE: f64 = 1.09;
const LONGEST_STRIDE: f64 = 1.4;
/// Loopback has about 28,000 ports for one address.
const MOST_PEOPLE: usize = 19_000;

pub struct Bracket {
    pub held: usize,
    pub failed: Option<usize>,
    /// The size to try, or `None` at the end.
    pub next: Option<usize>,
    /// Sizes are multiples of this.
    grain: usize,
    stride: f64,
}

impl Bracket {
    pub fn new(from: usize, grain: usize) -> Self {
        let next = Some(((from + grain / 2) / grain).max(1) * grain);
        Self { held: 0, failed: None, next, grain, stride: FIRST_STRIDE }
    }

    pub fn record(&mut self, size: usize, holds: bool) {
        if holds {
            self.held = size;
        } else {
            self.failed = Some(size);
        }
        let (held, grain) = (self.held, self.grain);
        let grains = |size: f64| size / grain as f64;
        let next = match self.failed {
            None => (grains(held as f64 * self.stride) as usize * grain).max(held + grain),
            Some(failed) if held == 0 => {
                (grains(failed as f64 / self.stride).ceil() as usize * grain).min(failed - grain)
            }
            Some(failed) if failed as f64 <= held as f64 * PRECISION => held,
            Some(failed) => grains(((held * failed) as f64).sqrt()).round() as usize * grain,
        };
        self.stride = self.stride.powi(2).min(LONGEST_STRIDE);
        let is_new = |&next: &usize| next > held && Some(next) != self.failed;
        self.next = Some(next.min(MOST_PEOPLE)).filter(is_new);
    }
}
