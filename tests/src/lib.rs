//! Tests and benchmarks that run the built product.

pub mod cluster;
pub mod conditions;
pub mod people;
pub mod relay;
pub mod spread;
pub mod tls;

#[cfg(target_os = "linux")]
pub mod hosts;

/// The seeds to run: `usual`, unless `SEED` or `SEEDS` names others.
pub fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("a seed is a number");
    match (std::env::var("SEED"), std::env::var("SEEDS")) {
        (Ok(seed), _) => number(&seed)..number(&seed) + 1,
        (_, Ok(range)) => range.split_once("..").map(|(a, b)| number(a)..number(b)).expect("A..B"),
        _ => usual,
    }
}
