//! Several hosts on one machine, each a network namespace, with faults on the wires between them.
//!
//! The namespaces have no names and no route out. The kernel removes each once its [`Host`] and
//! the processes in it are gone, so runs can overlap and a killed test leaves nothing behind.
//! It needs root (or `unshare -Ur`), `ip`, `nft` and `nsenter`. A failure to set up panics.

use nix::sched::{CloneFlags, setns, unshare};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

/// Hosts and their wiring. Index it for a [`Host`].
pub struct Network {
    pub hosts: Vec<Host>,
    /// Holds the bridges, and routes between them.
    switch: Host,
}

impl Network {
    /// Hosts 10.0.1.1, 10.0.1.2 and so on, on one switch. Gives `None`, and says that the test was
    /// skipped, where namespaces can't be made. In CI that is a failure.
    pub fn lan(hosts: usize) -> Option<Self> {
        Self::lans(&[hosts])
    }

    /// As [`Self::lan`], with a LAN of each size (10.0.1.x, 10.0.2.x, ...) and a router between
    /// them that passes no multicast. Hosts are numbered straight through.
    pub fn lans(sizes: &[usize]) -> Option<Self> {
        let switch = match check_tools().and_then(|()| Host::new(Ipv4Addr::UNSPECIFIED)) {
            Ok(switch) => switch,
            Err(error) => {
                let reason = format!("network namespaces need root, ip, nft and nsenter: {error}");
                assert!(std::env::var_os("CI").is_none(), "{reason}");
                // Written directly, so that the test runner doesn't swallow it.
                _ = writeln!(io::stderr(), "skipped: {reason}");
                return None;
            }
        };
        switch.run(|| std::fs::write("/proc/sys/net/ipv4/ip_forward", "1")).expect("forwarding");
        // Where the kernel has this, it would pass bridged packets through the router's rules too.
        _ = switch.run(|| std::fs::write("/proc/sys/net/bridge/bridge-nf-call-iptables", "0"));
        let mut hosts = Vec::new();
        for (lan, &size) in (1..).zip(sizes) {
            switch.ip_commands(&format!(
                "link add lan{lan} up type bridge mcast_snooping 0
                 address add 10.0.{lan}.254/24 dev lan{lan}"
            ));
            for number in 1..=size as u8 {
                let host = Host::new(Ipv4Addr::new(10, 0, lan, number)).expect("a namespace");
                switch.ip_commands(&format!(
                    "link add port{lan}-{number} up master lan{lan} type veth peer name eth0 netns {}",
                    host.path()
                ));
                // As on a real wire, each datagram travels, and is lost, by itself.
                host.ip_commands(&format!(
                    "link set eth0 up gso_max_segs 1
                     address add {}/24 dev eth0
                     route add default via 10.0.{lan}.254",
                    host.ip
                ));
                hosts.push(host);
            }
        }
        Some(Self { hosts, switch })
    }

    /// Makes every host lose this share of what it receives.
    pub fn set_loss(&self, percent: u32) {
        self.hosts.iter().for_each(|host| host.set_loss(percent));
    }

    /// Silently drops all multicast, as a switch with IGMP snooping and no querier does.
    pub fn drop_multicast(&self, drop: bool) {
        let rule = if drop { "ip daddr 224.0.0.0/4 drop" } else { "" };
        self.hosts.iter().for_each(|host| host.set_rule("multicast", rule));
    }

    /// Drops what one host sends to another. The other direction still works.
    pub fn cut(&self, from: usize, to: usize) {
        self[to].nft(&format!("add rule ip faults cuts ip saddr {} drop", self[from].ip));
    }

    /// Cuts these hosts off from all the others, in both directions.
    pub fn partition(&self, side: &[usize]) {
        for other in (0..self.hosts.len()).filter(|host| !side.contains(host)) {
            for &host in side {
                self.cut(host, other);
                self.cut(other, host);
            }
        }
    }

    /// Undoes all cuts, partitions and [`Host::block`]s.
    pub fn heal(&self) {
        self.hosts.iter().for_each(|host| host.set_rule("cuts", ""));
    }

    /// Counts the packets that cross the router and match an nftables expression.
    pub fn count_routed(&self, expression: &str) -> Counter {
        self.switch.count("routed", expression)
    }
}

impl std::ops::Index<usize> for Network {
    type Output = Host;

    fn index(&self, index: usize) -> &Host {
        &self.hosts[index]
    }
}

/// One host, with loopback and `eth0`. Faults touch only `eth0`.
#[derive(Clone)]
pub struct Host {
    pub ip: Ipv4Addr,
    namespace: Arc<File>,
}

impl Host {
    fn new(ip: Ipv4Addr) -> io::Result<Self> {
        let create = || {
            unshare(CloneFlags::CLONE_NEWNET)?;
            File::open("/proc/thread-self/ns/net")
        };
        let namespace = Arc::new(thread::spawn(create).join().expect("it doesn't panic")?);
        let host = Self { ip, namespace };
        host.ip_commands("link set lo up");
        host.nft(
            "table ip faults {
                 chain loss { }; chain multicast { }; chain cuts { }
                 chain received { type filter hook input priority 0; iif lo accept; \
                                  jump loss; jump multicast; jump cuts; }
                 chain sent { type filter hook postrouting priority 0; oif lo accept; }
                 chain routed { type filter hook forward priority 0; }
             }",
        );
        Ok(host)
    }

    pub fn address(&self, port: u16) -> SocketAddr {
        (self.ip, port).into()
    }

    /// Runs a closure on a thread in this host. The sockets, threads and processes that it makes
    /// stay in the host.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let enter = || {
            setns(&*self.namespace, CloneFlags::CLONE_NEWNET).expect("entering a namespace");
            work()
        };
        thread::scope(|scope| scope.spawn(enter).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// A command that runs in this host. The child's id is the program's own.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net={}", self.path())).arg(program);
        command
    }

    /// Connects to one of this host's TCP ports from inside it, past any faults.
    pub fn connect(&self, port: u16) -> io::Result<TcpStream> {
        self.run(|| TcpStream::connect(self.address(port)))
    }

    /// An address on the test's own loopback that leads to one of this host's TCP ports, for a
    /// browser or an HTTP client. It lasts as long as the test's process.
    pub fn expose(&self, port: u16) -> SocketAddr {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let address = listener.local_addr().expect("it is bound");
        let (ip, namespace) = (self.ip, Arc::downgrade(&self.namespace));
        thread::spawn(move || {
            for outside in listener.incoming().flatten() {
                let Some(namespace) = namespace.upgrade() else { return };
                let Ok(inside) = (Self { ip, namespace }).connect(port) else { continue };
                let (outside, inside) = (Arc::new(outside), Arc::new(inside));
                for (from, to) in [(outside.clone(), inside.clone()), (inside, outside)] {
                    thread::spawn(move || {
                        _ = to.set_nodelay(true);
                        _ = io::copy(&mut &*from, &mut &*to);
                        _ = to.shutdown(Shutdown::Write);
                    });
                }
            }
        });
        address
    }

    /// Loses this share of the packets that this host receives.
    pub fn set_loss(&self, percent: u32) {
        match percent {
            0 => self.set_rule("loss", ""),
            1..100 => self.set_rule("loss", &format!("numgen random mod 100 < {percent} drop")),
            _ => self.set_rule("loss", "drop"),
        }
    }

    /// Drops received packets that match an nftables expression, such as `tcp dport 7420`.
    pub fn block(&self, expression: &str) {
        self.nft(&format!("add rule ip faults cuts {expression} drop"));
    }

    /// Counts the packets that leave this host and match an nftables expression, such as
    /// `udp length > 500`. A run of datagrams that was sent in one call is one packet here.
    pub fn count_sent(&self, expression: &str) -> Counter {
        self.count("sent", expression)
    }

    /// Counts the packets that match and reach this host past its faults.
    pub fn count_received(&self, expression: &str) -> Counter {
        self.count("received", expression)
    }

    fn count(&self, chain: &str, expression: &str) -> Counter {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("count{}", NEXT.fetch_add(1, Ordering::Relaxed));
        self.nft(&format!(
            "add counter ip faults {name}
             add rule ip faults {chain} {expression} counter name {name}"
        ));
        Counter { host: self.clone(), name }
    }

    fn set_rule(&self, chain: &str, rule: &str) {
        let add = if rule.is_empty() { "" } else { &format!("add rule ip faults {chain} {rule}") };
        self.nft(&format!("flush chain ip faults {chain}\n{add}"));
    }

    fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.namespace.as_raw_fd())
    }

    /// Runs `ip` commands, one a line, without the `ip`.
    pub fn ip_commands(&self, script: &str) {
        self.feed("ip", &["-batch", "-"], script);
    }

    fn nft(&self, script: &str) {
        self.feed("nft", &["-f", "-"], script);
    }

    fn feed(&self, program: &str, arguments: &[&str], input: &str) -> String {
        let mut command = self.command(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().expect("nsenter starts");
        _ = writeln!(child.stdin.take().expect("it is piped"), "{input}");
        let output = child.wait_with_output().expect("it ends");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program} refused {input:?}: {complaint}");
        String::from_utf8_lossy(&output.stdout).into()
    }
}

/// Packets counted since it was made.
pub struct Counter {
    host: Host,
    name: String,
}

impl Counter {
    pub fn packets(&self) -> u64 {
        self.read("packets")
    }

    pub fn bytes(&self) -> u64 {
        self.read("bytes")
    }

    fn read(&self, field: &str) -> u64 {
        let listing = self.host.feed("nft", &["list", "counter", "ip", "faults", &self.name], "");
        let mut words = listing.split_whitespace().skip_while(|&word| word != field);
        words.nth(1).and_then(|number| number.parse().ok()).expect("nft lists a counter")
    }
}

fn check_tools() -> io::Result<()> {
    ["ip", "nft", "nsenter"]
        .iter()
        .try_for_each(|tool| Command::new(tool).arg("-V").output().map(drop))
}
