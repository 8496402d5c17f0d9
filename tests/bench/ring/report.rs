//! Collects figures, and writes them to `target/bench/`.

use crate::cluster::System;
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use tests::spread::Spread;

/// Named figures, of which the first is the headline.
pub type Figures = Vec<(&'static str, f64)>;

pub struct Goal {
    pub unit: &'static str,
    pub target: &'static str,
    /// Takes our medians, and the better of the medians of the peer's set-ups for each.
    pub met: fn(&[f64], &[f64]) -> bool,
}

#[derive(Default)]
pub struct Results {
    rows: Vec<Row>,
    peer_failures: Vec<String>,
}

struct Row {
    name: &'static str,
    system: System,
    hosts: usize,
    figures: Figures,
    steal: f64,
}

impl Results {
    pub fn measure(
        &mut self,
        name: &'static str,
        system: System,
        hosts: usize,
        measure: impl FnOnce() -> Result<Figures>,
    ) -> Result<()> {
        let steal = Steal::start();
        let figures = measure().with_context(|| format!("{name} on {}", system.name()))?;
        let listed: Vec<_> =
            figures.iter().map(|(name, value)| format!("{name} {value:.2}")).collect();
        eprintln!("{name:13}{hosts} hosts  {:18}{}", system.name(), listed.join(", "));
        self.rows.push(Row { name, system, hosts, figures, steal: steal.share() });
        Ok(())
    }

    pub fn fail(&mut self, hosts: usize, error: &anyhow::Error) {
        let failure = format!("{hosts} hosts: {error:#}");
        eprintln!("the peer failed with {failure}");
        self.peer_failures.push(failure);
    }

    /// The figures of one workload, system and size, over its runs.
    fn spreads(&self, name: &str, system: System, hosts: usize) -> Vec<(&'static str, Spread)> {
        let wanted = |row: &&Row| (row.name, row.system, row.hosts) == (name, system, hosts);
        let rows: Vec<_> = self.rows.iter().filter(wanted).collect();
        let figures = rows.first().into_iter().flat_map(|row| row.figures.iter().enumerate());
        let spread = |index: usize| Spread::of(rows.iter().map(|row| row.figures[index].1));
        figures.filter_map(|(index, &(figure, _))| Some((figure, spread(index)?))).collect()
    }

    pub fn write(&self, name: &str, goal: Goal, runs: usize) -> Result<()> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.name == name).collect();
        let mut sizes: Vec<_> = rows.iter().map(|row| row.hosts).collect();
        sizes.dedup();
        let headline: Vec<_> = rows.iter().filter(|row| row.hosts == sizes[0]).collect();
        let [ours, default, tuned] = System::ALL.map(|system| self.spreads(name, system, sizes[0]));
        let best = |index: usize| {
            let set_ups = [&default, &tuned].into_iter().filter_map(|it| Some(it.get(index)?.1));
            let order = |a: &Spread, b: &Spread| a.median.total_cmp(&b.median);
            // Only `ring` has rates, and they are its first two figures.
            if name == "ring" && index < 2 { set_ups.max_by(order) } else { set_ups.min_by(order) }
        };
        let peer: Vec<_> = (0..ours.len()).filter_map(best).collect();
        let ours: Vec<_> = ours.iter().map(|figure| figure.1).collect();
        let medians = |spreads: &[Spread]| Vec::from_iter(spreads.iter().map(|it| it.median));
        // A set-up that gave no figure was not measured, and so is not beaten.
        let complete = headline.len() == runs * System::ALL.len();

        let mut by_size = Vec::new();
        for (hosts, system) in sizes.iter().flat_map(|&n| System::ALL.map(|system| (n, system))) {
            let mut entry = json!({ "system": system.name(), "hosts": hosts });
            for (figure, Spread { median, range }) in self.spreads(name, system, hosts) {
                entry[figure] = rounded(median);
                entry[format!("{figure}_spread")] = json!(range.map(rounded));
            }
            by_size.push(entry);
        }
        let each_run = rows.iter().map(|row| {
            let mut run =
                Map::from_iter(row.figures.iter().map(|&(name, it)| (name.into(), rounded(it))));
            run.insert("system".into(), row.system.name().into());
            run.insert("hosts".into(), row.hosts.into());
            run.insert("steal".into(), rounded(row.steal));
            run
        });
        write(json!({
            "name": name, "unit": goal.unit, "target": goal.target, "hosts": sizes[0],
            "ours": rounded(ours[0].median), "peer": peer.first().map(|it| rounded(it.median)),
            "spread": {
                "ours": ours[0].range.map(rounded),
                "peer": peer.first().map(|it| it.range.map(rounded)),
            },
            "met": complete && (goal.met)(&medians(&ours), &medians(&peer)), "complete": complete,
            "steal": rounded(headline.iter().map(|row| row.steal).fold(0.0, f64::max)),
            "note": "The peer is Corosync's better set-up. Quadboard encrypts and Corosync doesn't; \
                     Corosync's clients reach it through a local daemon, whose CPU is counted.",
            "medians": by_size, "runs": each_run.collect::<Vec<_>>(),
            "run_count": runs, "peer_failures": self.peer_failures,
        }))
    }
}

pub fn rounded(value: f64) -> Value {
    ((value * 1000.0).round() / 1000.0).into()
}

pub fn folder() -> Result<PathBuf> {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn write(result: Value) -> Result<()> {
    let name = result["name"].as_str().context("a result has a name")?;
    let [ours, peer, met] = ["ours", "peer", "met"].map(|key| &result[key]);
    println!("{name}: ours {ours}, peer {peer} ({}); target met: {met}", result["unit"]);
    Ok(std::fs::write(folder()?.join(format!("{name}.json")), format!("{result:#}\n"))?)
}

/// The share of processor time that the hypervisor gave to others.
pub struct Steal([f64; 2]);

impl Steal {
    pub fn start() -> Self {
        let stat = std::fs::read_to_string("/proc/stat").unwrap_or_default();
        let ticks: Vec<f64> =
            stat.split_whitespace().skip(1).take(8).flat_map(str::parse).collect();
        Self([ticks.get(7).copied().unwrap_or(0.0), ticks.iter().sum()])
    }

    pub fn share(&self) -> f64 {
        let Self([stolen, all]) = Self::start();
        (stolen - self.0[0]) / (all - self.0[1]).max(1.0)
    }
}
