//! How many people one core holds, and how little it delays two.

use crate::load::{self, Outcome};
use crate::plan::{Group, Plan};
use crate::report::{self, Figure, Report};
use crate::server::Side;
use crate::settings::Settings;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

const P99_LIMIT_MS: f64 = 50.0;
/// A search steps by this factor until it has the limit between two sizes, and then halves the gap.
const STRIDE: f64 = 1.4;
const PRECISION: f64 = 1.1;
/// A step that fails while the hypervisor takes more than this is run once more.
const TOLERABLE_STEAL: f64 = 0.05;
/// Loopback has about 28,000 ports for one address.
const MOST_PEOPLE: usize = 19_000;

struct Search {
    name: &'static str,
    unit: &'static str,
    /// The target, as a multiple of the best peer.
    times: f64,
    hertz: u32,
    groups: fn(usize) -> Vec<Group>,
    /// Sizes are multiples of this.
    grain: usize,
    /// Where each side starts, if neither the user nor an earlier run says.
    guesses: [usize; 3],
}

pub fn lecture(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |viewers| vec![Group { writers: 1, viewers }];
    let (unit, guesses) = ("viewers", [5000, 900, 500]);
    Search { name: "lecture", unit, times: 5.0, hertz: 60, groups, grain: 10, guesses }
        .run(settings)
}

pub fn crowd(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |writers| vec![Group { writers, viewers: 0 }];
    let (unit, guesses) = ("people drawing", [400, 40, 44]);
    Search { name: "crowd", unit, times: 10.0, hertz: 30, groups, grain: 2, guesses }.run(settings)
}

pub fn campus(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |people| vec![Group { writers: 1, viewers: 9 }; people / 10];
    let (unit, guesses) = ("people", [3000, 130, 150]);
    Search { name: "campus", unit, times: 20.0, hertz: 30, groups, grain: 10, guesses }
        .run(settings)
}

pub fn describe(outcome: &Outcome) -> String {
    format!(
        "p50 {:.2} ms, p99 {:.2} ms, {}; server {:.0}%, generator {:.0}% and {:.1} ms late, \
         steal {:.0}%",
        outcome.p50_ms,
        outcome.p99_ms,
        if outcome.is_whole() { "all arrived" } else { "NOT ALL ARRIVED" },
        outcome.server_cpu * 100.0,
        outcome.generator_cpu * 100.0,
        outcome.generator_late_p99_ms,
        outcome.steal * 100.0,
    )
}

impl Search {
    fn run(&self, settings: &Settings) -> Result<Vec<Report>> {
        let earlier = report::earlier(self.name);
        let mut detail = report::by_side(self.name, settings, |side| {
            let earlier = earlier["detail"][side.name()]["held"].as_u64().filter(|&held| held > 0);
            let from = settings.from.get(&side).copied().or(earlier.map(|held| held as usize));
            self.search(side, from.unwrap_or(self.guesses[side as usize]), settings)
        })?;
        let (ours, peer) = report::ours_and_best(&detail, "held", f64::max);
        detail["ratio"] = json!(ours / peer);
        let unit = format!("{} with p99 under {P99_LIMIT_MS} ms", self.unit);
        let target = format!("{}x the best peer", self.times);
        let figure = Figure::new(ours, peer, &unit, &target, ours >= self.times * peer);
        Ok(vec![Report { name: self.name, figures: vec![figure], detail }])
    }

    fn search(&self, side: Side, from: usize, settings: &Settings) -> Result<Value> {
        let rounded = |size: f64| ((size / self.grain as f64).round() as usize).max(1) * self.grain;
        let (mut held, mut failed, mut steps) = (0, None, Vec::new());
        let mut size = rounded(settings.size(from, 20) as f64);
        loop {
            let mut outcome = self.step(side, size, settings)?;
            if !holds(&outcome) && outcome.steal > TOLERABLE_STEAL && !settings.smoke {
                steps.push(outcome);
                outcome = self.step(side, size, settings)?;
            }
            if holds(&outcome) {
                held = size
            } else {
                failed = Some(size)
            }
            steps.push(outcome);
            size = rounded(match failed {
                None => (size as f64 * STRIDE).max((size + self.grain) as f64),
                Some(failed) if held == 0 => failed as f64 / STRIDE,
                Some(failed) => ((held * failed) as f64).sqrt(),
            })
            .min(MOST_PEOPLE);
            let close = failed.is_some_and(|failed| failed as f64 <= held as f64 * PRECISION);
            if close || size == held || Some(size) == failed || settings.size(0, 1) > 0 {
                return Ok(json!({ "held": held, "failed": failed, "steps": steps }));
            }
        }
    }

    fn step(&self, side: Side, size: usize, settings: &Settings) -> Result<Outcome> {
        let plan = Plan::new(&(self.groups)(size), self.hertz, settings);
        let outcome = load::run(&*side.start(settings)?, &plan)?;
        eprintln!("{} {} {size}: {}", self.name, side.name(), describe(&outcome));
        ensure!(outcome.is_whole() || !settings.smoke, "ink went missing: {}", json!(outcome));
        Ok(Outcome { recordings: Vec::new(), ..outcome })
    }
}

fn holds(outcome: &Outcome) -> bool {
    outcome.is_whole() && outcome.p99_ms < P99_LIMIT_MS
}

/// The whole way from one person's socket to another's, which is more than the relay adds.
pub fn pair(settings: &Settings) -> Result<Vec<Report>> {
    let detail = report::by_side("pair", settings, |side| {
        let plan = Plan::new(&[Group { writers: 2, viewers: 0 }], 60, settings);
        let outcome = load::run(&*side.start(settings)?, &plan)?;
        eprintln!("pair {}: {}", side.name(), describe(&outcome));
        ensure!(outcome.is_whole(), "ink went missing: {}", json!(outcome));
        Ok(json!(outcome))
    })?;
    let figure = |field, unit| {
        let (ours, peer) = report::ours_and_best(&detail, field, f64::min);
        Figure::new(ours, peer, unit, "under 2 ms", ours < 2.0)
    };
    let figures = vec![figure("p99_ms", "ms at p99"), figure("p50_ms", "ms at p50")];
    Ok(vec![Report { name: "pair", figures, detail }])
}
