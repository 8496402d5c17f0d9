//! The backbone beside Corosync, on hosts made of network namespaces.
//!
//! `ONLY=NAME` runs one workload, `HOSTS=3` one size, and `RUNS=1` one run. Each workload writes
//! `target/bench/NAME.json`, whose headline is for the first size. It needs root, a C compiler, and
//! Debian's `corosync` and `libcpg-dev`. `false-alarm` takes ten minutes, and runs only by name.

mod cluster;
mod member;
mod report;
mod scale;
mod tally;

use anyhow::{Context, Result, ensure};
use cluster::{Cluster, System};
use report::{Figures, Goal, Results};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tally::{Load, Run};
use tests::hosts::Network;

/// In the order in which they share a cluster. The last kills a host.
const WORKLOADS: [&str; 5] = ["idle", "ring-latency", "ring-loss", "ring", "failover"];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [role, rest @ ..] = &arguments[..]
        && role == "member"
    {
        return member::run(rest);
    }
    let only = std::env::var("ONLY").ok().filter(|only| !only.is_empty());
    let wanted = |name: &str| only.as_deref().is_none_or(|only| only == name);
    if only.as_deref() == Some("false-alarm") {
        return false_alarm();
    }
    let workloads: Vec<_> = WORKLOADS.into_iter().filter(|name| wanted(name)).collect();
    ensure!(wanted("ring-scale") || !workloads.is_empty(), "there is no benchmark named {only:?}");
    if wanted("ring-scale") {
        scale::run()?;
    }
    if workloads.is_empty() {
        return Ok(());
    }

    let sizes = std::env::var("HOSTS").unwrap_or("3,5,8".into());
    let (runs, mut results) = (tests::spread::runs()?.unwrap_or(3), Results::default());
    for (index, size) in sizes.split(',').enumerate() {
        let hosts = size.trim().parse().context("HOSTS is a list of numbers")?;
        // The headline size gets the longer runs.
        let seconds = if index == 0 { 2 } else { 1 };
        // The systems take turns, since the machine's speed drifts.
        for system in System::ALL.repeat(runs) {
            take_turn(system, hosts, seconds, &workloads, &mut results)?;
        }
    }
    workloads.into_iter().try_for_each(|name| results.write(name, goal(name), runs))
}

/// Runs each workload once, on one cluster for as long as that lasts.
fn take_turn(
    system: System,
    hosts: usize,
    seconds: u64,
    workloads: &[&'static str],
    results: &mut Results,
) -> Result<()> {
    let mut sound = None;
    for &name in workloads {
        // Corosync sometimes loses a member, or stops on an assertion. It gets three tries; we get one.
        for _ in 0..3 {
            let cluster = sound.take().map_or_else(|| Cluster::start(system, network(hosts)?), Ok);
            let measured = cluster.and_then(|mut cluster| {
                results.measure(name, system, hosts, || measure(name, &mut cluster, seconds))?;
                Ok(cluster)
            });
            match measured {
                Err(error) if system != System::Quadboard => results.fail(hosts, &error),
                measured => {
                    sound = Some(measured?);
                    break;
                }
            }
        }
    }
    Ok(())
}

fn network(hosts: usize) -> Result<Network> {
    Network::lan(hosts).context("this benchmark needs network namespaces")
}

fn measure(name: &str, cluster: &mut Cluster, seconds: u64) -> Result<Figures> {
    let time = Duration::from_secs(seconds);
    Ok(match name {
        "idle" => {
            let processor = cluster
                .processor_share(|_| {
                    std::thread::sleep(2 * time);
                    Ok(())
                })?
                .1;
            // A ring that had fallen apart would be idle too.
            cluster.run(Duration::from_millis(100), 200, 100)?;
            vec![("cpu_percent", processor)]
        }
        "ring-latency" => {
            let (run, processor) = cluster.processor_share(|it| it.run(2 * time, 200, 100))?;
            vec![
                ("p50_ms", run.latency(0.5)),
                ("p99_ms", run.latency(0.99)),
                ("cpu_percent", processor),
            ]
        }
        "ring-loss" => {
            cluster.network.set_loss(1);
            let run = cluster.run(2 * time, 200, 100)?;
            cluster.network.set_loss(0);
            vec![("p99_ms", run.latency(0.99)), ("p50_ms", run.latency(0.5))]
        }
        "ring" => {
            let (small, processor) = cluster.processor_share(|it| it.run(time, 200, 0))?;
            vec![
                ("messages_per_second", small.rate),
                ("at_1000_bytes", cluster.run(time, 1000, 0)?.rate),
                ("cpu_us_per_message_per_host", processor * 1e4 / small.rate),
            ]
        }
        _ => vec![("pause_ms", cluster.run_and_kill_one()?.latency(1.0))],
    })
}

fn goal(name: &str) -> Goal {
    match name {
        "idle" => {
            Goal { unit: "% of a core per host", target: "under 0.5", met: |ours, _| ours[0] < 0.5 }
        }
        "ring-latency" => Goal {
            unit: "ms to own delivery at the median, with 100 messages/s from each host",
            target: "no slower at the median or the 99th percentile, at half the CPU",
            met: |ours, peer| ours[0] <= peer[0] && ours[1] <= peer[1] && ours[2] <= peer[2] / 2.0,
        },
        "ring-loss" => Goal {
            unit: "ms to own delivery at the 99th percentile, with 1% loss",
            target: "1/20 of the peer",
            met: |ours, peer| ours[0] <= peer[0] / 20.0,
        },
        "ring" => Goal {
            unit: "200-byte messages/s delivered on every host",
            target: "2x the peer",
            met: |ours, peer| ours[0] >= 2.0 * peer[0],
        },
        _ => Goal {
            unit: "ms of pause after kill -9 of one host",
            target: "under 1,000 with default settings",
            met: |ours, _| ours[0] < 1000.0,
        },
    }
}

/// Counts the members lost in ten minutes of light traffic while every core is kept busy.
/// `BUSY_THREADS` sets how many threads spin, for a machine that is loaded already.
fn false_alarm() -> Result<()> {
    let threads = match std::env::var("BUSY_THREADS") {
        Ok(number) => number.parse().context("BUSY_THREADS is a number")?,
        Err(_) => 2 * std::thread::available_parallelism()?.get(),
    };
    let mut cluster = Cluster::start(System::Quadboard, network(3)?)?;
    let (done, steal) = (AtomicBool::new(false), report::Steal::start());
    let hosts = std::thread::scope(|scope| {
        (0..threads).for_each(|_| {
            _ = scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            })
        });
        let run = cluster.run_unchecked(Duration::from_secs(600), 200, 20);
        done.store(true, Ordering::Relaxed);
        run
    })?;
    let losses = tally::losses(&hosts);
    // After a loss the hosts' deliveries differ, and the target is missed anyway.
    let run = (losses == 0).then(|| Run::checked(&hosts, Load::Paced)).transpose()?;
    report::write(serde_json::json!({
        "name": "false-alarm", "ours": losses, "peer": null, "target": 0, "met": losses == 0,
        "unit": "members lost in 10 minutes", "steal": steal.share(), "busy_threads": threads,
        "longest_delay_ms": run.map(|run| run.latency(1.0)),
    }))
}
