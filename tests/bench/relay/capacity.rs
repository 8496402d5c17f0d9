//! How many people one core holds, and how little it delays two.

use crate::bare::Bare;
use crate::bracket::Bracket;
use crate::load::{self, Outcome};
use crate::ours::Ours;
use crate::peer::Peer;
use crate::plan::{Group, Plan};
use crate::report::{self, Figure, Report};
use crate::server::Server;
use crate::settings::Settings;
use crate::side::{Side, System};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tests::tls::Certificate;

const P99_LIMIT_MS: f64 = 50.0;
/// Latency runs from the moment of sending, so a generator that fell behind would hide some.
const LATENESS_LIMIT_MS: f64 = 20.0;
/// A step that fails while the hypervisor takes more than this is run once more.
const TOLERABLE_STEAL: f64 = 0.05;

struct Search {
    name: &'static str,
    hertz: u32,
    groups: fn(usize) -> Vec<Group>,
    /// Sizes are multiples of this.
    grain: usize,
    /// Each side, and where it starts if neither the user nor an earlier run says.
    guesses: Vec<(Side, usize)>,
}

pub fn lecture(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |viewers| vec![Group { writers: 1, viewers }];
    let guesses = [8000, 1400, 750, 9000, 6500, 850, 550, 7500];
    let guesses = Side::all().into_iter().zip(guesses).collect();
    let detail = Search { name: "lecture", hertz: 60, groups, grain: 10, guesses }.run(settings)?;
    let who = |tls| if tls { "viewers over TLS" } else { "viewers" };
    let peers = [false, true].map(|tls| beside_peers(&detail, tls, 5.0, who(tls)));
    let bare = [false, true].map(|tls| {
        let [ours, bare] = [System::Ours, System::Bare]
            .map(|system| report::field(&detail, Side { system, tls }, "held"));
        let unit = format!("{}; the peer is a bare loop of writes", who(tls));
        times(ours, bare, 0.8, &unit, "80% of it")
    });
    Ok(vec![Report { name: "lecture", figures: [peers, bare].concat(), detail }])
}

pub fn crowd(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |writers| vec![Group { writers, viewers: 0 }];
    let guesses = Side::USUAL.into_iter().zip([650, 48, 40]).collect();
    let detail = Search { name: "crowd", hertz: 30, groups, grain: 2, guesses }.run(settings)?;
    let figures = vec![beside_peers(&detail, false, 10.0, "people drawing")];
    Ok(vec![Report { name: "crowd", figures, detail }])
}

pub fn campus(settings: &Settings) -> Result<Vec<Report>> {
    let groups = |people| vec![Group { writers: 1, viewers: 9 }; people / 10];
    let guesses = Side::USUAL.into_iter().zip([4000, 190, 170]).collect();
    let detail = Search { name: "campus", hertz: 30, groups, grain: 10, guesses }.run(settings)?;
    let figures = vec![beside_peers(&detail, false, 20.0, "people")];
    Ok(vec![Report { name: "campus", figures, detail }])
}

fn beside_peers(detail: &Value, tls: bool, multiple: f64, who: &str) -> Figure {
    let (ours, peer) = report::ours_and_best(detail, tls, "held", f64::max);
    let unit = format!("{who} with p99 under {P99_LIMIT_MS} ms");
    times(ours, peer, multiple, &unit, &format!("{multiple}x the best peer"))
}

/// A peer that held nobody was not measured, and so is not beaten.
pub fn times(ours: f64, peer: f64, multiple: f64, unit: &str, target: &str) -> Figure {
    Figure::new(ours, peer, unit, target, peer > 0.0 && ours >= multiple * peer)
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
    /// The sides take a step each in turn, since the machine's speed drifts.
    fn run(&self, settings: &Settings) -> Result<Value> {
        let (earlier, mut searches) = (report::earlier(self.name), BTreeMap::new());
        for &(side, guess) in self.guesses.iter().filter(|it| settings.sides.contains(&it.0)) {
            let earlier = report::field(&earlier["detail"], side, "held") as usize;
            let from = settings.from.get(&side).copied().or((earlier > 0).then_some(earlier));
            let from = settings.size(from.unwrap_or(guess), 20);
            searches.insert(side, (Bracket::new(from, self.grain), Vec::new()));
        }
        while searches.values().any(|(bracket, _)| bracket.next.is_some()) {
            for (&side, (bracket, steps)) in &mut searches {
                let Some(size) = bracket.next else { continue };
                let mut outcome = self.step(side, size, settings)?;
                if !holds(&outcome) && outcome.steal > TOLERABLE_STEAL && !settings.smoke {
                    steps.push(outcome);
                    outcome = self.step(side, size, settings)?;
                }
                bracket.record(size, holds(&outcome));
                steps.push(outcome);
                if settings.smoke || settings.at.is_some() {
                    bracket.next = None;
                }
            }
        }
        let sides: Vec<_> = self.guesses.iter().map(|&(side, _)| side).collect();
        report::by_side(self.name, &sides, settings, |side| {
            let (Bracket { held, failed, .. }, steps) = &searches[&side];
            Ok(json!({ "held": held, "failed": failed, "steps": steps }))
        })
    }

    fn step(&self, side: Side, size: usize, settings: &Settings) -> Result<Outcome> {
        let plan = Plan::new(&(self.groups)(size), self.hertz, settings);
        let name = format!("{} {} {size}", self.name, side.name());
        let outcome = run_on(side, &plan, settings).with_context(|| name.clone())?;
        eprintln!("{name}: {}", describe(&outcome));
        ensure!(outcome.is_whole() || !settings.smoke, "ink went missing: {}", json!(outcome));
        Ok(Outcome { recordings: Vec::new(), ..outcome })
    }
}

/// Runs a plan on a new process, with one empty board.
fn run_on(side: Side, plan: &Plan, settings: &Settings) -> Result<Outcome> {
    let server: Box<dyn Server> = match (side.system, side.tls.then(Certificate::make).transpose()?)
    {
        (System::Ours, None) => Box::new(Ours::start(settings)),
        (System::Ours, Some(tls)) => Box::new(Ours::start(settings).with_tls(tls)?),
        (System::Bare, tls) => Box::new(Bare::start(plan, tls.as_ref(), settings)?),
        (peer, tls) => Box::new(Peer::start(peer, None, tls.as_ref())?),
    };
    load::run(&*server, plan)
}

pub fn holds(outcome: &Outcome) -> bool {
    outcome.is_whole()
        && outcome.p99_ms < P99_LIMIT_MS
        && outcome.generator_late_p99_ms < LATENESS_LIMIT_MS
}

/// The whole way from one person's socket to another's, which is more than the relay adds.
pub fn pair(settings: &Settings) -> Result<Vec<Report>> {
    let detail = report::by_side("pair", &Side::USUAL, settings, |side| {
        let plan = Plan::new(&[Group { writers: 2, viewers: 0 }], 60, settings);
        let outcome = run_on(side, &plan, settings)?;
        eprintln!("pair {}: {}", side.name(), describe(&outcome));
        ensure!(outcome.is_whole(), "ink went missing: {}", json!(outcome));
        Ok(json!(outcome))
    })?;
    let figure = |field, unit| {
        let (ours, peer) = report::ours_and_best(&detail, false, field, f64::min);
        Figure::new(ours, peer, unit, "under 2 ms", ours < 2.0)
    };
    let figures = vec![figure("p99_ms", "ms at p99"), figure("p50_ms", "ms at p50")];
    Ok(vec![Report { name: "pair", figures, detail }])
}
