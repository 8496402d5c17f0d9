//! Clusters of real relays: on loopback with unicast, or on hosts in network namespaces.

use crate::conditions::eventually;
use crate::hosts::Network;
use crate::relay::{Relay, succeeds};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, Ordering};
use tempfile::TempDir;

pub const BACKBONE_PORT: u16 = 7420;
const HTTP_PORT: u16 = 8080;

/// Index it for a [`Relay`]. They are named r0, r1 and so on.
pub struct Cluster {
    relays: Vec<Relay>,
    folder: TempDir,
    first_backbone: Option<String>,
}

/// An address that no other test has, so a relay can count on its ports when it restarts.
fn own_loopback_address() -> String {
    static TAKEN: AtomicU8 = AtomicU8::new(1);
    let [.., high, low] = std::process::id().to_be_bytes();
    format!("127.{}.{low}.{}", high.max(1), TAKEN.fetch_add(1, Ordering::Relaxed))
}

impl Cluster {
    /// A key, and no relays yet.
    pub fn empty() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let cluster = Self { relays: Vec::new(), folder, first_backbone: None };
        succeeds(&["keygen", &cluster.key_file().to_string_lossy()]);
        cluster
    }

    /// Relays that have formed a ring.
    pub fn on_loopback(relays: usize) -> Self {
        let mut cluster = Self::empty();
        for _ in 0..relays {
            let relay = cluster.prepare_on_loopback(&[]).started();
            cluster.push(relay);
        }
        cluster.await_ring(0..relays);
        cluster
    }

    /// One more relay, not yet started or pushed.
    pub fn prepare_on_loopback(&mut self, flags: &[&str]) -> Relay {
        let address = own_loopback_address();
        let backbone = format!("{address}:{BACKBONE_PORT}");
        let peer = self.first_backbone.get_or_insert(backbone.clone()).clone();
        let network = ["--backbone", &backbone, "--no-multicast", "--peer", &peer];
        self.prepare(&[], &format!("{address}:{HTTP_PORT}"), &[&network, flags].concat())
    }

    /// Starts one more relay on a host, with no more configuration than an admin would give it.
    pub fn start_on(&mut self, network: &Network, host: usize, flags: &[&str]) {
        let command = network[host].command("env");
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let prefix: Vec<_> = words.map(|word| word.to_str().expect("it is ASCII")).collect();
        let url = format!("http://{}", network[host].expose(HTTP_PORT));
        let flags = [&["--public-url", &url], flags].concat();
        let relay = self.prepare(&prefix, &format!("0.0.0.0:{HTTP_PORT}"), &flags).started();
        self.push(relay);
    }

    fn prepare(&self, prefix: &[&str], listen: &str, flags: &[&str]) -> Relay {
        let (name, key) = (format!("r{}", self.len()), self.key_file().display().to_string());
        Relay::stopped(prefix, listen, &[&["--name", &name, "--cluster-key", &key], flags].concat())
    }

    pub fn key_file(&self) -> PathBuf {
        self.folder.path().join("cluster.key")
    }

    /// Waits until these relays are in a ring with just each other, and have caught up.
    pub fn await_ring(&self, members: impl IntoIterator<Item = usize>) {
        let members = Vec::from_iter(members);
        eventually(&format!("relays {members:?} form a ring"), || {
            let mut statuses = members.iter().map(|&relay| self[relay].status());
            statuses.all(|status| status.reconciled && status.ring.members.len() == members.len())
        });
    }

    /// Runs `quadboard check`, which must pass.
    pub fn check(&self, relay: usize) {
        succeeds(&["check", &self[relay].base, "--wait", "60"]);
    }
}

impl Deref for Cluster {
    type Target = Vec<Relay>;

    fn deref(&self) -> &Vec<Relay> {
        &self.relays
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Vec<Relay> {
        &mut self.relays
    }
}
