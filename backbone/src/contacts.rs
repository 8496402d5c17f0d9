//! Addresses worth calling though no known member is there: configured peers, and lost ones.

use crate::warnings::{Problem, Warnings};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

/// How long someone may fail to answer before the admin is told.
pub const PATIENCE: Duration = Duration::from_secs(4);
/// A partition may hide a member for long, while those who could introduce it are gone.
const REMEMBER: Duration = Duration::from_secs(24 * 3600);
const MAX_LOST: usize = 64;

#[derive(Default)]
pub struct Contacts {
    /// With when each last answered, or was added.
    configured: BTreeMap<SocketAddr, Duration>,
    lost: BTreeMap<SocketAddr, Duration>,
}

impl Contacts {
    /// Returns whether there is a new address.
    pub fn configure(&mut self, now: Duration, addresses: Vec<SocketAddr>) -> bool {
        let before = std::mem::take(&mut self.configured);
        let since = |address| (address, before.get(&address).copied().unwrap_or(now));
        self.configured = addresses.into_iter().map(since).collect();
        self.configured.keys().any(|address| !before.contains_key(address))
    }

    pub fn lose(&mut self, now: Duration, address: SocketAddr) {
        self.lost.insert(address, now);
        if self.lost.len() > MAX_LOST {
            let oldest = self.lost.iter().min_by_key(|(_, since)| **since).map(|(&it, _)| it);
            self.lost.retain(|&address, _| Some(address) != oldest);
        }
    }

    pub fn answered(&mut self, now: Duration, address: SocketAddr) {
        self.lost.remove(&address);
        if let Some(since) = self.configured.get_mut(&address) {
            *since = now;
        }
    }

    /// The addresses to call now. Members that were lost long ago are called one time in ten.
    pub fn due(&mut self, now: Duration, round: u64, warnings: &Warnings) -> Vec<SocketAddr> {
        self.lost.retain(|_, since| now < *since + REMEMBER);
        for (&address, _) in self.configured.iter().filter(|(_, since)| now > **since + PATIENCE) {
            warnings.raise(Problem::PeerUnreachable, Some(address), || {
                format!(
                    "peer {address} does not answer. Check that it is running with the same \
                     cluster key, and that no firewall blocks UDP port {}.",
                    address.port()
                )
            });
        }
        let recent = |since: Duration| now < since + Duration::from_secs(60);
        let lost =
            self.lost.iter().filter(|(_, since)| recent(**since) || round.is_multiple_of(10));
        self.configured.keys().chain(lost.map(|(address, _)| address)).copied().collect()
    }
}
