//! What the hosts say of a run, and the checks that it must pass before any figure is taken from it.

use anyhow::{Context, Result, ensure};

/// One host's line.
#[derive(Clone, Debug)]
pub struct Tally {
    sent: u64,
    delivered: u64,
    order_hash: u64,
    seconds: f64,
    /// Members that it saw leave.
    losses: u64,
    latencies_ms: Vec<f64>,
}

impl std::str::FromStr for Tally {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> Result<Self> {
        let numbers: Vec<f64> =
            line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let (&[sent, delivered, hash, seconds, losses], latencies) =
            numbers.split_first_chunk().context("a result is cut short")?;
        let [sent, delivered, order_hash, losses] =
            [sent, delivered, hash, losses].map(|n| n as u64);
        let latencies_ms = latencies.iter().map(|microseconds| microseconds / 1000.0).collect();
        Ok(Self { sent, delivered, order_hash, seconds, losses, latencies_ms })
    }
}

pub fn losses(hosts: &[Tally]) -> u64 {
    hosts.iter().map(|host| host.losses).sum()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Flood,
    Paced,
    /// Paced, and the tallies are those of the survivors.
    OneKilled,
}

pub struct Run {
    /// Messages a second, as delivered by the slowest host.
    pub rate: f64,
    latencies_ms: Vec<f64>,
}

impl Run {
    pub fn checked(hosts: &[Tally], load: Load) -> Result<Self> {
        let killed = u64::from(load == Load::OneKilled);
        let lost: Vec<_> = hosts.iter().map(|host| host.losses).collect();
        ensure!(
            lost.iter().all(|&lost| lost == killed),
            "each host should have lost {killed} members, but they lost {lost:?}"
        );
        let orders: Vec<_> = hosts.iter().map(|host| (host.delivered, host.order_hash)).collect();
        ensure!(orders.iter().all(|it| *it == orders[0]), "the hosts disagree: {orders:?}");
        let (sent, came) = (hosts.iter().map(|host| host.sent).sum::<u64>(), orders[0].0);
        // Nobody knows how many the dead host sent.
        let all_came = came == sent || came > sent && killed > 0;
        ensure!(sent > 0 && all_came, "{sent} messages were sent, and {came} came");
        for Tally { sent, latencies_ms, .. } in hosts.iter().filter(|_| load != Load::Flood) {
            let timed = latencies_ms.len() as u64;
            ensure!(timed == *sent, "a host got back {timed} of its own {sent} messages");
        }
        let rates = hosts.iter().map(|host| host.delivered as f64 / host.seconds);
        let mut latencies_ms: Vec<_> =
            hosts.iter().flat_map(|host| &host.latencies_ms).copied().collect();
        latencies_ms.sort_by(f64::total_cmp);
        Ok(Self { rate: rates.fold(f64::MAX, f64::min), latencies_ms })
    }

    pub fn latency(&self, share: f64) -> f64 {
        self.latencies_ms[((self.latencies_ms.len() - 1) as f64 * share) as usize]
    }
}
