//! Turns other people's movements, which arrive in batches, back into smooth ones.

/// Batches this close together are shown as they come: waiting would only add delay.
const SMOOTH_ENOUGH_MS: f64 = 40.0;
/// A longer gap is a pause in the movement, not the spacing of batches.
const LONGEST_BATCH_MS: f64 = 300.0;

/// Within this many pixels of one's own pointer, someone's movements are shown as they come.
pub const DANGER_ZONE: f64 = 160.0;

/// A number that moves to each new value over the time that the value took to come.
#[derive(Clone, Copy, Debug)]
pub struct Replay {
    from: f64,
    to: f64,
    arrived: f64,
    duration: f64,
}

impl Replay {
    pub fn new(value: f64, now: f64) -> Self {
        Self { from: value, to: value, arrived: now, duration: 0.0 }
    }

    /// Takes the latest value, and gives the one to show.
    pub fn follow(&mut self, latest: f64, now: f64) -> f64 {
        if latest != self.to {
            let gap = now - self.arrived;
            let duration =
                if (SMOOTH_ENOUGH_MS..LONGEST_BATCH_MS).contains(&gap) { gap } else { 0. };
            *self = Self { from: self.value(now), to: latest, arrived: now, duration };
        }
        self.value(now)
    }

    pub fn is_moving(&self, now: f64) -> bool {
        now < self.arrived + self.duration
    }

    fn value(&self, now: f64) -> f64 {
        match self.is_moving(now) {
            true => self.from + (self.to - self.from) * (now - self.arrived) / self.duration,
            false => self.to,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is shown in each 20 ms frame, of a steady movement reported every `batch` frames.
    fn shown(batch: u32) -> Vec<f64> {
        let mut replay = Replay::new(0.0, 0.0);
        (0..30)
            .map(|frame| replay.follow((frame / batch * batch).into(), (frame * 20).into()))
            .collect()
    }

    #[test]
    fn sparse_batches_become_a_steady_movement() {
        assert!(shown(10)[10..].windows(2).all(|pair| (pair[1] - pair[0] - 1.0).abs() < 1e-9));
    }

    #[test]
    fn frequent_batches_are_not_delayed() {
        assert_eq!(shown(1), (0..30).map(f64::from).collect::<Vec<_>>());
    }
}
