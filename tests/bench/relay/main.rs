//! One relay beside Yjs and tldraw. ../README.md has the method and the settings.
//!
//! `cargo bench` runs the workloads that its arguments name. `cargo test` runs our side of each at
//! a token size, which keeps them working, and judges no figure. It then plants a fault for each check.

mod bare;
mod bare_loop;
mod bracket;
mod capacity;
mod cold;
mod endurance;
mod growth;
mod ink;
mod large;
mod load;
mod machine;
mod open;
mod ours;
mod peer;
mod plan;
mod planted;
mod process;
mod report;
mod results;
mod server;
mod settings;
mod side;
mod socket;

use anyhow::{Context, Result};
use report::{Report, Runs};
use settings::Settings;
use std::collections::BTreeMap;

type Workload = fn(&Settings) -> Result<Vec<Report>>;

/// Each with the names of the reports that it makes.
const WORKLOADS: [(&[&str], Workload); 12] = [
    (&["lecture"], capacity::lecture),
    (&["crowd"], capacity::crowd),
    (&["campus"], capacity::campus),
    (&["pair"], capacity::pair),
    (&["open", "memory"], open::open),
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
    if arguments == [bare_loop::ROLE] {
        return bare_loop::run();
    }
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
        // A soak's samples are its runs, and `growth` repeats its small fill itself.
        let is_long = ["soak", "growth"].contains(&name.as_str());
        let runs = tests::spread::runs()?.unwrap_or(if is_long { 1 } else { 3 });
        repeat(*run, runs, settings.clone()).with_context(|| format!("{name} failed"))?;
    }
    if names.last().is_none_or(|name| *name == "report") { results::summarise() } else { Ok(()) }
}

/// Saves after each run, which is how the next knows where to start.
fn repeat(run: Workload, runs: usize, mut settings: Settings) -> Result<()> {
    let (steal, mut by_name) = (machine::Steal::from_now(), BTreeMap::<_, Runs>::new());
    for _ in 0..runs {
        for report in run(&settings)? {
            let so_far = by_name.entry(report.name).or_default();
            so_far.add(report);
            so_far.save(steal.share())?;
        }
        settings.from.clear();
    }
    Ok(())
}

fn smoke() -> Result<()> {
    if !cfg!(target_os = "linux") {
        tests::conditions::skip("the benchmarks read Linux's /proc");
        return Ok(());
    }
    let mut settings = Settings::smoke();
    if tests::tls::Certificate::make().is_err() {
        tests::conditions::skip("the sides with TLS need openssl");
        settings.sides.retain(|side| !side.tls);
    }
    for (names, run) in WORKLOADS {
        let reports = run(&settings).with_context(|| format!("{} failed", names[0]))?;
        assert_eq!(reports.iter().map(|report| report.name).collect::<Vec<_>>(), names);
        println!("smoke run of {} ... ok", names[0]);
    }
    planted::run()?;
    println!("planted faults ... ok");
    Ok(())
}
