//! One relay beside Yjs and tldraw. ../README.md has the method and the settings.
//!
//! `cargo bench` runs the workloads that its arguments name. `cargo test` runs our side of each at
//! a token size, which keeps them working, and judges no figure.

mod capacity;
mod cold;
mod endurance;
mod growth;
mod ink;
mod large;
mod load;
mod machine;
mod ours;
mod peer;
mod plan;
mod report;
mod server;
mod settings;
mod socket;

use anyhow::{Context, Result};
use report::Report;
use settings::Settings;

type Workload = fn(&Settings) -> Result<Vec<Report>>;

/// Each with the names of the reports that it makes.
const WORKLOADS: [(&[&str], Workload); 12] = [
    (&["lecture"], capacity::lecture),
    (&["crowd"], capacity::crowd),
    (&["campus"], capacity::campus),
    (&["pair"], capacity::pair),
    (&["open", "memory"], large::open),
    (&["growth"], growth::growth),
    (&["cold"], cold::cold),
    (&["roam", "edge"], large::roam_and_edge),
    (&["elsewhere"], large::elsewhere),
    (&["connections"], endurance::connections),
    (&["overload"], endurance::overload),
    (&["soak"], endurance::soak),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
    if !arguments.iter().any(|word| word == "--bench") {
        // Any argument is a filter or a question meant for the usual test harness.
        return if arguments.is_empty() { smoke() } else { Ok(()) };
    }
    let settings = Settings::from_environment()?;
    for name in names.iter().filter(|name| **name != "report") {
        machine::prepare()?;
        if *name == "fill" {
            return growth::fill(&settings);
        }
        let workload = WORKLOADS.iter().find(|(names, _)| names.contains(&name.as_str()));
        let (_, run) = workload.with_context(|| format!("there is no workload called {name}"))?;
        let steal = machine::Steal::from_now();
        for report in run(&settings).with_context(|| format!("{name} failed"))? {
            report.save(steal.share())?;
        }
    }
    if names.last().is_none_or(|name| *name == "report") { report::summarise() } else { Ok(()) }
}

fn smoke() -> Result<()> {
    if !cfg!(target_os = "linux") {
        tests::conditions::skip("the benchmarks read Linux's /proc");
        return Ok(());
    }
    for (names, run) in WORKLOADS {
        let reports = run(&Settings::smoke()).with_context(|| format!("{} failed", names[0]))?;
        assert_eq!(reports.iter().map(|report| report.name).collect::<Vec<_>>(), names);
        println!("smoke run of {} ... ok", names[0]);
    }
    Ok(())
}
