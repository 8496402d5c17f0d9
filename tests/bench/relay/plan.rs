//! Who looks where, who writes, and when.

use crate::ink::{self, Point, TICKS_PER_STROKE};
use crate::settings::Settings;
use protocol::region::Bounds;
use std::time::Duration;
use tests::people::screen_at;

const PROBES: usize = 16;
const GROUP_SPACING: i64 = 20_000;

/// People who share a screen. Groups are far apart on one board.
#[derive(Clone, Copy)]
pub struct Group {
    pub writers: usize,
    pub viewers: usize,
}

pub struct Person {
    pub screen: Bounds,
    /// Their number among the writers.
    pub writer: Option<usize>,
    /// Whether what they receive is recorded and decoded.
    pub is_probe: bool,
}

pub struct Plan {
    /// In the order that they join.
    pub people: Vec<Person>,
    /// Each writer's place in `people`.
    pub writers: Vec<usize>,
    /// The places of those who have someone else's ink to receive.
    pub listeners: Vec<usize>,
    /// The share of a probe's bytes that each of them must get.
    pub least_share: f64,
    period: Duration,
    pub warm_up: Duration,
    pub end: Duration,
    /// How long stragglers are waited for, and how long a silence means that there are none.
    pub patience: Duration,
    pub silence: Duration,
}

impl Plan {
    pub fn new(groups: &[Group], hertz: u32, settings: &Settings) -> Self {
        let (mut people, mut writers, mut listeners) = (Vec::new(), Vec::new(), Vec::new());
        for (number, group) in (0..).zip(groups) {
            let screen = screen_at(number % 40 * GROUP_SPACING, number / 40 * GROUP_SPACING);
            for place in 0..group.writers + group.viewers {
                let writer = (place < group.writers).then_some(writers.len());
                writers.extend(writer.map(|_| people.len()));
                if group.writers > usize::from(writer.is_some()) {
                    listeners.push(people.len());
                }
                people.push(Person { screen, writer, is_probe: false });
            }
        }
        for probe in 0..PROBES {
            people[listeners[probe * (listeners.len() - 1) / (PROBES - 1)]].is_probe = true;
        }
        let plan = Self {
            people,
            writers,
            listeners,
            // Groups' writers start at different times, and the roster is much of a token run.
            least_share: if groups.len() == 1 && !settings.smoke { 0.9 } else { 0.75 },
            period: Duration::from_secs(1) / hertz,
            warm_up: Duration::from_secs_f64(settings.warm_up),
            end: Duration::from_secs_f64(settings.warm_up + settings.seconds),
            patience: Duration::from_secs(1),
            silence: Duration::from_millis(200),
        };
        if settings.smoke { plan.patient() } else { plan }
    }

    /// For a run in which ink may be very late.
    pub fn patient(self) -> Self {
        Self { patience: Duration::from_secs(60), ..self }
    }

    /// Writers start one after another over the length of a stroke, so that neither their ticks nor
    /// their finished strokes come all at once.
    pub fn time_of(&self, writer: usize, tick: usize) -> Duration {
        let phase = (writer as f64 * 0.618_033_988_75).fract() * TICKS_PER_STROKE as f64;
        self.period.mul_f64(phase + tick as f64)
    }

    pub fn ticks(&self, writer: usize) -> usize {
        self.end.saturating_sub(self.time_of(writer, 0)).div_duration_f64(self.period) as usize
    }

    pub fn strokes_begun(&self, writer: usize) -> usize {
        self.ticks(writer).div_ceil(TICKS_PER_STROKE)
    }

    pub fn strokes_finished(&self) -> usize {
        (0..self.writers.len()).map(|writer| self.ticks(writer) / TICKS_PER_STROKE).sum()
    }

    pub fn screen_of(&self, writer: usize) -> Bounds {
        self.people[self.writers[writer]].screen
    }

    pub fn stroke(&self, writer: usize, number: usize) -> Vec<Point> {
        ink::stroke(self.screen_of(writer), (writer as u64) << 32 | number as u64)
    }
}
