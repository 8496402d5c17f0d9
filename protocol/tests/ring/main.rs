//! Drives the real ring and groups over a simulated network.
//!
//! `SEED=n` replays one seed. `SEEDS=from..to` runs a range in place of the usual one.

mod chaos;
mod checker;
mod custody;
mod history;
mod planted;
mod scenarios;
mod world;

/// Names the seed that fails. Returns whether the usual seeds were run, which reach every hard case.
fn for_each_seed(usual: std::ops::Range<u64>, mut run: impl FnMut(u64)) -> bool {
    let number = |text: &str| text.parse::<u64>().expect("seeds are numbers");
    let chosen = match (std::env::var("SEED"), std::env::var("SEEDS")) {
        (Ok(seed), _) => Some(number(&seed)..number(&seed) + 1),
        (_, Ok(range)) => range.split_once("..").map(|(from, to)| number(from)..number(to)),
        _ => None,
    };
    for seed in chosen.clone().unwrap_or(usual) {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(seed)));
        assert!(outcome.is_ok(), "replay with SEED={seed}");
    }
    chosen.is_none()
}
