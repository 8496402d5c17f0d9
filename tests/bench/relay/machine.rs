//! What Linux says about processes and cores.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::process::{Command, Stdio};

/// What a server is run through. The load generator has core 1.
pub const ON_SERVER_CORE: [&str; 3] = ["taskset", "--cpu-list", "0"];
const TICKS_PER_SECOND: f64 = 100.0;

pub fn prepare() -> Result<()> {
    rlimit::increase_nofile_limit(1 << 20)?;
    let pinned = Command::new("taskset")
        .args(["--pid", "--cpu-list", "1", &std::process::id().to_string()])
        .stdout(Stdio::null())
        .status();
    ensure!(pinned.is_ok_and(|status| status.success()), "benchmarks need taskset and two cores");
    Ok(())
}

/// The processor time that a process has used, in all its threads and in the kernel.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks: Result<Vec<f64>, _> = fields.skip(11).take(2).map(str::parse).collect();
    Ok(ticks?.iter().sum::<f64>() / TICKS_PER_SECOND)
}

fn megabytes(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field));
    let kibibytes: f64 = line.context("the server has died")?.replace("kB", "").trim().parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}

pub fn resident_mb(pid: u32) -> Result<f64> {
    megabytes(pid, "VmRSS:")
}

pub fn peak_mb(pid: u32) -> Result<f64> {
    megabytes(pid, "VmHWM:")
}

pub fn processor() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    name.map_or(String::new(), |(_, name)| name.to_owned())
}

/// The time that a hypervisor gave to others.
pub struct Steal(Vec<f64>);

impl Steal {
    pub fn from_now() -> Self {
        let stat = fs::read_to_string("/proc/stat").unwrap_or_default();
        Self(stat.split_whitespace().skip(1).take(8).flat_map(str::parse).collect())
    }

    pub fn share(&self) -> f64 {
        let spent: Vec<_> = Self::from_now().0.iter().zip(&self.0).map(|(a, b)| a - b).collect();
        spent.last().unwrap_or(&0.0) / spent.iter().sum::<f64>().max(1.0)
    }
}
