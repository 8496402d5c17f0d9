//! Boards in simulation: the real clients, hubs and rings, on a network and disks that misbehave.
//!
//! A seed decides everything. `SEED=7` replays one run and prints what happens in it, and `SEEDS=1000..2000` runs others.

mod browser;
mod chaos;
mod checks;
mod disk;
mod edges;
mod editing;
mod faults;
mod feeds;
mod formats;
mod lessons;
mod mending;
mod merging;
mod planted;
mod races;
mod relay;
mod requests;
mod returning;
mod rules;
mod slides;
mod standing;
mod work;
mod world;

/// The seeds to run: `usual`, unless the environment names others.
fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("a seed is a number");
    match (std::env::var("SEED"), std::env::var("SEEDS")) {
        (Ok(seed), _) => number(&seed)..number(&seed) + 1,
        (_, Ok(range)) => range.split_once("..").map(|(a, b)| number(a)..number(b)).expect("A..B"),
        _ => usual,
    }
}
