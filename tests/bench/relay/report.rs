//! A workload's figures, and target/bench/NAME.json, which has their medians over its runs.

use crate::machine;
use crate::settings::Settings;
use crate::side::{Side, System};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use tests::spread::Spread;

/// Marks the detail of a side that wasn't asked for.
const KEPT: &str = "from_an_earlier_run";

/// One measure beside a peer's, a baseline or a limit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Figure {
    pub ours: Value,
    pub peer: Value,
    pub unit: String,
    pub target: Value,
    pub met: bool,
    /// `{"ours": [least, most], "peer": [least, most]}`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub spread: Value,
    /// Ours over the peer's, run by run: `{"median": ..., "spread": [least, most]}`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub ratio: Value,
}

impl Figure {
    pub fn new(ours: f64, peer: f64, unit: &str, target: &str, met: bool) -> Self {
        let (ours, peer, target) = (json!(ours), json!(peer), json!(target));
        Self { ours, peer, unit: unit.into(), target, met, spread: Value::Null, ratio: Value::Null }
    }

    /// The target is met if most of the runs met it, which is to say that the median run did.
    fn median(runs: &[&Self]) -> Self {
        let of =
            |value: fn(&Self) -> Option<f64>| Spread::of(runs.iter().filter_map(|it| value(it)));
        let (ours, peer) = (of(|it| it.ours.as_f64()), of(|it| it.peer.as_f64()));
        let ratio = of(|it| Some(it.ours.as_f64()? / it.peer.as_f64().filter(|&it| it != 0.0)?));
        Self {
            ours: json!(ours.map(|it| it.median)),
            peer: json!(peer.map(|it| it.median)),
            met: 2 * runs.iter().filter(|it| it.met).count() > runs.len(),
            spread: json!({ "ours": ours.map(|it| it.range), "peer": peer.map(|it| it.range) }),
            ratio: json!(ratio.map(|it| json!({ "median": it.median, "spread": it.range }))),
            ..runs[0].clone()
        }
    }

    pub fn under(ours: f64, limit: f64, unit: &str) -> Self {
        let unit = format!("{unit}; the peer is the limit");
        Self::new(ours, limit, &unit, &format!("under {limit}"), ours < limit)
    }
}

pub struct Report {
    pub name: &'static str,
    /// The headline comes first.
    pub figures: Vec<Figure>,
    pub detail: Value,
}

pub fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("bench")
}

/// The reports of one name, a run each.
#[derive(Default)]
pub struct Runs(Vec<Report>);

impl Runs {
    pub fn add(&mut self, report: Report) {
        self.0.push(report);
    }

    pub fn summary(&self) -> Value {
        let figures = (0..self.0[0].figures.len()).map(|index| {
            Figure::median(&Vec::from_iter(self.0.iter().filter_map(|run| run.figures.get(index))))
        });
        let figures: Vec<_> = figures.collect();
        let mut summary = json!(figures[0]);
        summary["name"] = json!(self.0[0].name);
        summary["met"] = json!(figures.iter().all(|figure| figure.met));
        summary["figures"] = json!(figures);
        summary["detail"] = medians(&Vec::from_iter(self.0.iter().map(|run| &run.detail)));
        let runs = self.0.iter().map(|run| json!({ "figures": run.figures, "detail": run.detail }));
        (summary["runs"], summary["run_count"]) = (runs.collect(), json!(self.0.len()));
        let mut sides = self.0[0].detail.as_object().into_iter().flatten();
        summary["mixes_runs"] = json!(sides.any(|(_, side)| side[KEPT] == true));
        summary
    }

    pub fn save(&self, steal: f64) -> Result<()> {
        let (name, mut summary) = (self.0[0].name, self.summary());
        summary["machine"] = json!({ "processor": machine::processor(), "steal": steal });
        for Figure { ours, peer, unit, .. } in self.0.last().iter().flat_map(|run| &run.figures) {
            let [ours, peer] = [ours, peer].map(|it| it.as_f64().unwrap_or(f64::NAN));
            println!("{name}, run {}: {ours:.2} beside {peer:.2} ({unit})", self.0.len());
        }
        fs::create_dir_all(folder())?;
        Ok(fs::write(folder().join(format!("{name}.json")), format!("{summary:#}\n"))?)
    }
}

/// The runs' details as one: each number is a median, and has a `NAME_spread` if the runs differ.
/// Lists are left to the runs.
fn medians(details: &[&Value]) -> Value {
    let Some(first) = details[0].as_object() else { return details[0].clone() };
    let mut merged = json!({});
    for (key, _) in first.iter().filter(|(_, value)| !value.is_array()) {
        let values: Vec<_> = details.iter().map(|detail| &detail[key]).collect();
        match Spread::of(values.iter().filter_map(|value| value.as_f64())) {
            Some(Spread { median, range }) if range[0] < range[1] => {
                merged[key] = json!(median);
                merged[format!("{key}_spread")] = json!(range);
            }
            _ => merged[key] = medians(&values),
        }
    }
    merged
}

/// What the last run of a workload reported, or null.
pub fn earlier(name: &str) -> Value {
    let text = fs::read(folder().join(format!("{name}.json"))).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// Measures the sides that were asked for. The others keep their earlier results, marked as such.
pub fn by_side(
    name: &str,
    sides: &[Side],
    settings: &Settings,
    mut measure: impl FnMut(Side) -> Result<Value>,
) -> Result<Value> {
    let mut detail = json!({});
    for &side in sides {
        if settings.sides.contains(&side) {
            detail[side.name()] =
                measure(side).with_context(|| format!("measuring {}", side.name()))?;
        } else if let mut kept @ Value::Object(_) = earlier(name)["detail"][side.name()].take() {
            kept[KEPT] = json!(true);
            detail[side.name()] = kept;
        }
    }
    Ok(detail)
}

/// One number of a side's result, or NaN if that side wasn't run.
pub fn field(detail: &Value, side: Side, name: &str) -> f64 {
    detail[side.name()][name].as_f64().unwrap_or(f64::NAN)
}

/// One field of our result, and of the peer that `better` picks. That is NaN unless both were run.
pub fn ours_and_best(
    detail: &Value,
    tls: bool,
    name: &str,
    better: fn(f64, f64) -> f64,
) -> (f64, f64) {
    let of = |system| field(detail, Side { system, tls }, name);
    let [yjs, tldraw] = System::PEERS.map(of);
    (of(System::Ours), if yjs.is_nan() || tldraw.is_nan() { f64::NAN } else { better(yjs, tldraw) })
}
