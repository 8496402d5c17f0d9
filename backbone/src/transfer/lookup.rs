//! Keeps the driver's list of configured peers fresh.

use crate::driver::Shared;
use crate::{Problem, address, lock};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

const LOOK_UP_EVERY: Duration = Duration::from_secs(5);

/// Finds only addresses of the same family as `own`.
pub async fn run(shared: Arc<Shared>, own: IpAddr, peers: Vec<String>) {
    let mut peers: Vec<_> = peers.iter().filter_map(|it| address::split_peer(it).ok()).collect();
    // Plain addresses first, so that they never wait for a name server.
    peers.sort_by_key(|(host, _)| host.parse::<IpAddr>().is_err());
    let mut found = vec![Vec::<SocketAddr>::new(); peers.len()];
    for round in (0u64..).take_while(|_| !peers.is_empty()) {
        for (index, (host, port)) in peers.iter().enumerate() {
            if !found[index].is_empty() && !round.is_multiple_of(12) {
                continue;
            }
            match resolve(host, *port, own).await {
                Ok(addresses) => found[index] = addresses,
                Err(error) => shared.warnings.raise(Problem::PeerUnreachable, None, || {
                    format!("cannot look up peer {host}: {error}. It will be tried again.")
                }),
            }
            *lock(&shared.resolved) = Some(found.concat());
            _ = shared.waker.wake();
        }
        tokio::time::sleep(LOOK_UP_EVERY).await;
    }
}

async fn resolve(host: &str, port: u16, own: IpAddr) -> io::Result<Vec<SocketAddr>> {
    let all = tokio::net::lookup_host((host, port)).await?;
    let usable: Vec<_> = all.filter(|address| address.is_ipv4() == own.is_ipv4()).collect();
    if usable.is_empty() {
        return Err(io::Error::other(format!("it has no address of the same family as {own}")));
    }
    Ok(usable)
}
