//! Starts either system on every host, and drives both through the same line protocol.
//!
//! A client prints `ready` once all hosts are in its group. For each line `MILLISECONDS BYTES RATE`
//! it sends for that long (flat out, if the rate is 0), then an end mark. Once it has every
//! member's mark it prints `SENT DELIVERED ORDER_HASH SECONDS LOSSES`, then the microseconds that
//! each of its own paced messages took to be delivered.

use crate::tally::{Load, Run, Tally};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use tests::hosts::{Host, Network};

const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Quadboard,
    Corosync,
    CorosyncTuned,
}

impl System {
    pub const ALL: [Self; 3] = [Self::Quadboard, Self::Corosync, Self::CorosyncTuned];

    pub fn name(self) -> &'static str {
        match self {
            Self::Quadboard => "quadboard",
            Self::Corosync => "corosync default",
            Self::CorosyncTuned => "corosync tuned",
        }
    }
}

pub struct Cluster {
    members: Vec<Member>,
    pub network: Network,
    _folder: tempfile::TempDir,
}

struct Member {
    client: Process,
    daemon: Option<Process>,
    lines: Receiver<String>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Cluster {
    pub fn start(system: System, network: Network) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let hosts = network.hosts.len().to_string();
        let mut members = Vec::new();
        if system == System::Quadboard {
            let key = folder.path().join("key");
            backbone::Key::create(&key)?;
            for host in &network.hosts {
                let mut command = host.command(std::env::current_exe()?);
                command.args(["member", &hosts, &host.ip.to_string()]).arg(&key);
                members.push(Member::start(command, None)?);
            }
        } else {
            let (config, client) =
                (folder.path().join("corosync.conf"), build_client(folder.path())?);
            std::fs::write(&config, corosync_config(system, &network.hosts))?;
            for host in &network.hosts {
                let daemon = start_daemon(host, &config)?;
                let mut command = Command::new("nsenter");
                command.args(["--net", "--mount", "--target", &daemon.0.id().to_string()]);
                command.arg(&client).arg(&hosts);
                members.push(Member::start(command, Some(daemon))?);
            }
        }
        for member in &members {
            member
                .lines
                .recv_timeout(PATIENCE)
                .with_context(|| format!("starting {}", system.name()))?;
        }
        // Lets routes settle.
        std::thread::sleep(Duration::from_millis(500));
        Ok(Self { members, network, _folder: folder })
    }

    /// Every host sends `rate` messages a second, or floods if that is 0.
    pub fn run(&mut self, time: Duration, bytes: usize, rate: u32) -> Result<Run> {
        let load = if rate == 0 { Load::Flood } else { Load::Paced };
        Run::checked(&self.run_unchecked(time, bytes, rate)?, load)
    }

    pub fn run_unchecked(&mut self, time: Duration, bytes: usize, rate: u32) -> Result<Vec<Tally>> {
        self.begin(time, bytes, rate)?;
        self.collect(time)
    }

    pub fn run_and_kill_one(&mut self) -> Result<Run> {
        let time = Duration::from_millis(600);
        self.begin(time, 200, 100)?;
        std::thread::sleep(time / 2);
        let Member { client, daemon, .. } = self.members.pop().context("there is a host")?;
        // The daemon first, or it would tell the others that its client had gone.
        drop((daemon, client));
        Run::checked(&self.collect(time)?, Load::OneKilled)
    }

    fn begin(&mut self, time: Duration, bytes: usize, rate: u32) -> Result<()> {
        for member in &mut self.members {
            let input = member.client.0.stdin.as_mut().context("it is piped")?;
            input.write_all(format!("{} {bytes} {rate}\n", time.as_millis()).as_bytes())?;
        }
        Ok(())
    }

    fn collect(&self, time: Duration) -> Result<Vec<Tally>> {
        let tally = |member: &Member| {
            member.lines.recv_timeout(time + PATIENCE).context("a host gave no result")?.parse()
        };
        self.members.iter().map(tally).collect()
    }

    /// Also gives the percentage of a core that each host used meanwhile.
    pub fn processor_share<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, f64)> {
        let (before, started) = (self.processor_seconds()?, Instant::now());
        let outcome = work(self)?;
        let share = (self.processor_seconds()? - before) / started.elapsed().as_secs_f64();
        Ok((outcome, 100.0 * share / self.members.len() as f64))
    }

    fn processor_seconds(&self) -> Result<f64> {
        let mut nanoseconds = 0.0;
        for process in self.members.iter().flat_map(|it| it.daemon.iter().chain([&it.client])) {
            for thread in std::fs::read_dir(format!("/proc/{}/task", process.0.id()))? {
                let times = std::fs::read_to_string(thread?.path().join("schedstat"))?;
                nanoseconds += times.split(' ').next().unwrap_or_default().parse::<f64>()?;
            }
        }
        Ok(nanoseconds / 1e9)
    }
}

impl Member {
    fn start(mut command: Command, daemon: Option<Process>) -> Result<Self> {
        let mut client = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let output = BufReader::new(client.0.stdout.take().context("it is piped")?);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self { client, daemon, lines })
    }
}

fn build_client(folder: &Path) -> Result<PathBuf> {
    let (source, program) = (folder.join("client.c"), folder.join("client"));
    std::fs::write(&source, include_str!("corosync_client.c"))?;
    let mut compiler = Command::new("cc");
    compiler
        .args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"])
        .args([&program, &source])
        .arg("-lcpg");
    let built = compiler.status().context("running cc")?.success();
    ensure!(built, "cannot build Corosync's client; install corosync and libcpg-dev");
    Ok(program)
}

/// Each daemon gets its own lock file, state and shared memory, which vanish with it.
fn start_daemon(host: &Host, config: &Path) -> Result<Process> {
    let script = r#"for folder in /run /dev/shm /var/lib/corosync; do mount -t tmpfs none $folder || exit; done
                    echo; exec setpriv --pdeathsig KILL corosync -f -c "$0""#;
    let mut command = host.command("unshare");
    command.args(["--mount", "sh", "-c", script]).arg(config).stdout(Stdio::piped());
    let mut daemon = Process(command.spawn()?);
    let output = daemon.0.stdout.as_mut().context("it is piped")?;
    ensure!(BufReader::new(output).read_line(&mut String::new())? > 0, "cannot isolate Corosync");
    Ok(daemon)
}

fn corosync_config(system: System, hosts: &[Host]) -> String {
    // Multicast, a short timeout that doesn't grow with the ring, and a window larger than ours.
    let tuning =
        "transport: udp\n token: 300\n token_coefficient: 0\n window_size: 300\n max_messages: 100";
    let tuning = if system == System::CorosyncTuned { tuning } else { "" };
    let node = |(id, host): (u32, &Host)| {
        format!("node {{\n nodeid: {id}\n ring0_addr: {}\n }}\n", host.ip)
    };
    let nodes: String = (1..).zip(hosts).map(node).collect();
    format!(
        "totem {{\n version: 2\n cluster_name: bench\n crypto_cipher: none\n crypto_hash: none\n {tuning}\n }}\n\
         logging {{\n to_stderr: no\n to_syslog: no\n }}\n\
         nodelist {{\n {nodes} }}\n"
    )
}
