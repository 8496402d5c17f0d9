//! Collects figures, and writes them to `target/bench/`.

use crate::cluster::System;
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

/// Named figures, of which the first is the headline.
pub type Figures = Vec<(&'static str, f64)>;

pub struct Goal {
    pub unit: &'static str,
    pub target: &'static str,
    /// Takes our figures, and the best that any of the peer's set-ups reached for each.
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

    pub fn write(&self, name: &str, goal: Goal) -> Result<()> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.name == name).collect();
        let headline: Vec<_> = rows.iter().filter(|row| row.hosts == rows[0].hosts).collect();
        ensure!(headline.len() > 1, "{name} has no figure for Corosync");
        let ours: Vec<_> = headline[0].figures.iter().map(|figure| figure.1).collect();
        let better = if name == "ring" { f64::max } else { f64::min };
        let best =
            |index: usize| headline[1..].iter().map(|row| row.figures[index].1).reduce(better);
        let peer: Vec<_> = (0..ours.len()).filter_map(best).collect();
        let runs = rows.iter().map(|row| {
            let mut run =
                Map::from_iter(row.figures.iter().map(|&(name, it)| (name.into(), rounded(it))));
            run.insert("system".into(), row.system.name().into());
            run.insert("hosts".into(), row.hosts.into());
            run.insert("steal".into(), rounded(row.steal));
            run
        });
        write(json!({
            "name": name, "ours": rounded(ours[0]), "peer": rounded(peer[0]), "unit": goal.unit,
            "target": goal.target, "met": (goal.met)(&ours, &peer), "hosts": rows[0].hosts,
            "steal": rounded(headline.iter().map(|row| row.steal).fold(0.0, f64::max)),
            "note": "The peer is Corosync's better set-up. Quadboard encrypts and Corosync doesn't; \
                     Corosync's clients reach it through a local daemon, whose CPU is counted.",
            "runs": runs.collect::<Vec<_>>(), "peer_failures": self.peer_failures,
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
