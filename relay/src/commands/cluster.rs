//! The commands that set up a cluster and look after it.

use crate::cluster::{KeeperState, NetworkFlags, Report};
use crate::remote::Api;
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const DISCOVERY_TIME: Duration = Duration::from_millis(1500);

#[derive(clap::Args)]
pub struct Keygen {
    /// Where to write it. An existing file is never overwritten
    file: PathBuf,
}

impl Keygen {
    pub fn run(self) -> Result<()> {
        backbone::Key::create(&self.file)?;
        let file = self.file.display();
        eprintln!("Wrote {file}. Copy it to each relay, and start them with --cluster-key {file}");
        eprintln!("Keep it secret: whoever has it can read and change every board.");
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Discover {
    /// The cluster's key
    #[arg(long, env = "QUADBOARD_CLUSTER_KEY", value_name = "FILE")]
    cluster_key: PathBuf,
    #[command(flatten)]
    network: NetworkFlags,
}

impl Discover {
    pub fn run(self) -> Result<()> {
        let config = self.network.config(&self.cluster_key, "discover")?;
        let found = backbone::discover(&config, DISCOVERY_TIME)?;
        ensure!(
            !found.is_empty(),
            "no relay with that key answered\n  Name the interface with --backbone, widen --scope, \
             or name a relay with --peer."
        );
        for relay in found {
            let (name, url) = (relay.name.escape_debug().to_string(), relay.about.escape_ascii());
            println!("{name:<16} {:<22} {url}", relay.address);
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// The address of any relay of the cluster
    base: String,
    /// How long keepers that are behind may take to catch up
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    wait: u64,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let (api, started) = (Api::new(&self.base), Instant::now());
        loop {
            let report: Report = api.post_json("api/check", &())?;
            ensure!(!report.is_empty(), "that relay is an edge, and no keeper is in its ring");
            let verdict = judge(&report);
            if matches!(verdict, Verdict::Unsettled(_)) && started.elapsed().as_secs() < self.wait {
                std::thread::sleep(Duration::from_millis(500));
                continue;
            }
            for (name, state) in &report {
                let name = name.escape_debug().to_string();
                describe(state.as_ref()).iter().for_each(|line| println!("{name:<16} {line}"));
            }
            match verdict {
                Verdict::Same => println!("Every keeper holds the same boards."),
                Verdict::Unsettled(fault) | Verdict::Faulty(fault) => bail!(fault),
            }
            return Ok(());
        }
    }
}

enum Verdict {
    Same,
    /// It may pass by itself.
    Unsettled(String),
    Faulty(String),
}

fn describe(state: Option<&KeeperState>) -> Vec<String> {
    match state {
        None => vec!["no answer".into()],
        Some(KeeperState { damage: Some(cause), .. }) => vec![format!("damaged: {cause}")],
        Some(KeeperState { log, boards, losses, .. }) => {
            let hashes = format!("edits {log:016x}  boards {boards:016x}");
            [hashes]
                .into_iter()
                .chain(losses.iter().map(|loss| format!("lost from {loss}")))
                .collect()
        }
    }
}

/// Each keeper has verified itself, so none is blamed for merely differing from the others.
fn judge(report: &Report) -> Verdict {
    let named = |test: fn(&KeeperState) -> bool| {
        let names = report.iter().filter(|(_, state)| state.as_ref().is_some_and(test));
        let names = Vec::from_iter(names.map(|(name, _)| name.escape_debug().to_string()));
        (!names.is_empty()).then(|| names.join(" and "))
    };
    let states: Vec<_> = report.iter().filter_map(|(_, state)| state.as_ref()).collect();
    if let Some(names) = named(|state| state.damage.is_some()) {
        Verdict::Faulty(format!(
            "the database of {names} is damaged\n  It mends itself, from the other keepers if there \
             are any. Check again in a moment, and see `quadboard status` there if this lasts."
        ))
    } else if let Some(names) = named(|state| !state.losses.is_empty()) {
        let fault = format!(
            "damage to {names} destroyed something that no other keeper has supplied\n  Start a \
             keeper that has it, or one on a backup. Or accept it there with `quadboard losses --accept`."
        );
        if report.len() > 1 { Verdict::Unsettled(fault) } else { Verdict::Faulty(fault) }
    } else if states.iter().any(|a| states.iter().any(|b| a.log == b.log && a != b)) {
        Verdict::Faulty(
            "keepers that have had the same edits hold different boards, though each one's database \
             verifies\n  Back up every one of them, and compare their exports before replacing any."
                .into(),
        )
    } else if states.len() < report.len() {
        Verdict::Unsettled("not every keeper answered; see their logs".into())
    } else if states.windows(2).any(|pair| pair[0] != pair[1]) {
        let fault = "the keepers have not had the same edits: one is behind, or people are drawing";
        Verdict::Unsettled(fault.into())
    } else {
        Verdict::Same
    }
}
