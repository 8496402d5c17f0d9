use crate::side::{Side, System};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::str::FromStr;

#[derive(Clone)]
pub struct Settings {
    /// Token sizes, no peers, and no pinning to cores.
    pub smoke: bool,
    pub sides: Vec<Side>,
    /// Where each side's search starts.
    pub from: BTreeMap<Side, usize>,
    /// One size to run at, in place of a search or a workload's usual size.
    pub at: Option<usize>,
    /// Seconds of each step that aren't measured, and then seconds that are.
    pub warm_up: f64,
    pub seconds: f64,
    pub soak_seconds: f64,
}

fn variable<T: FromStr>(name: &str) -> Result<Option<T>> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty());
    text.map(|text| text.parse().ok().with_context(|| format!("{name} cannot be {text}")))
        .transpose()
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let sides = variable::<String>("SIDES")?;
        let sides = sides.map(|list| list.split(',').map(str::parse).collect::<Result<_>>());
        let mut from = BTreeMap::new();
        for item in variable::<String>("FROM")?.iter().flat_map(|list| list.split(',')) {
            let (side, size) = item.split_once('=').unwrap_or(("ours", item));
            from.insert(side.parse()?, size.parse().context("FROM looks like ours=6000,yjs=900")?);
        }
        Ok(Self {
            smoke: false,
            sides: sides.transpose()?.unwrap_or_else(Side::all),
            from,
            at: variable("AT")?,
            warm_up: 1.5,
            seconds: variable("STEP_SECONDS")?.unwrap_or(2.5),
            soak_seconds: variable("SOAK_SECONDS")?.unwrap_or(1200.0),
        })
    }

    pub fn smoke() -> Self {
        Self {
            smoke: true,
            sides: Side::all()
                .into_iter()
                .filter(|it| !System::PEERS.contains(&it.system))
                .collect(),
            from: BTreeMap::new(),
            at: None,
            warm_up: 0.0,
            seconds: 0.9,
            soak_seconds: 0.9,
        }
    }

    pub fn size(&self, usual: usize, token: usize) -> usize {
        if self.smoke { token } else { self.at.unwrap_or(usual) }
    }
}
