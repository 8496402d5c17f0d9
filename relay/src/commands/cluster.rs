//! The commands that set up a cluster and look after it.

use crate::cluster::{NetworkFlags, Report};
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
            let states: Vec<_> = report.iter().filter_map(|(_, state)| *state).collect();
            let damaged = states.iter().any(|a| states.iter().any(|b| a.log == b.log && a != b));
            let all_answered = states.len() == report.len();
            let same = all_answered && states.windows(2).all(|pair| pair[0] == pair[1]);
            if !same && !damaged && started.elapsed().as_secs() < self.wait {
                std::thread::sleep(Duration::from_millis(500));
                continue;
            }
            for (name, state) in report {
                let state =
                    state.map(|s| format!("edits {:016x}  boards {:016x}", s.log, s.boards));
                let name = name.escape_debug().to_string();
                println!("{name:<16} {}", state.as_deref().unwrap_or("no answer"));
            }
            if damaged {
                bail!(
                    "keepers that have had the same edits hold different boards\n  The odd one out \
                     has a damaged database. Stop it, move its data folder aside, and start it \
                     again: it will catch up."
                );
            }
            ensure!(all_answered, "not every keeper answered; see their logs");
            ensure!(
                same,
                "the keepers have not had the same edits: one is behind, or people are drawing"
            );
            println!("Every keeper holds the same boards.");
            return Ok(());
        }
    }
}
