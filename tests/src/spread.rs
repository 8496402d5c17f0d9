//! What the benchmarks report of a figure that was measured several times.

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub median: f64,
    /// The least and the most.
    pub range: [f64; 2],
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let range = [*values.first()?, *values.last()?];
        let median = (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0;
        Some(Self { median, range })
    }
}

/// How many runs `RUNS` asks for, if it is set.
pub fn runs() -> Result<Option<usize>> {
    let parse = |text: String| {
        let runs = text.parse().ok().filter(|&runs| runs > 0);
        runs.with_context(|| format!("RUNS is a number from 1 up, not {text}"))
    };
    std::env::var("RUNS").ok().filter(|text| !text.is_empty()).map(parse).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wild_run_shows_in_the_range_and_not_in_the_median() {
        assert_eq!(
            Spread::of([900.0, 2.0, 3.0]),
            Some(Spread { median: 3.0, range: [2.0, 900.0] })
        );
        assert_eq!(Spread::of([4.0, 2.0]), Some(Spread { median: 3.0, range: [2.0, 4.0] }));
        assert_eq!(Spread::of([]), None);
    }
}
