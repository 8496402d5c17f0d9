//! Where to listen, and on which interface to multicast.

use crate::{Config, DEFAULT_PORT, Error, Scope};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};

pub struct Binding {
    pub address: SocketAddr,
    /// Whether another port will do if this one is taken.
    pub any_port: bool,
    /// The address of the interface for multicast, if it is used.
    pub interface: Option<Ipv4Addr>,
}

pub fn choose(config: &Config) -> Result<Binding, Error> {
    let default = match config.scope {
        Scope::Host => Ipv4Addr::LOCALHOST,
        Scope::Subnet | Scope::Site => Ipv4Addr::UNSPECIFIED,
    };
    let address = config.address.unwrap_or((default, DEFAULT_PORT).into());
    let interface = match address.ip() {
        _ if !config.multicast => None,
        IpAddr::V4(ip) if !ip.is_unspecified() => Some(ip),
        IpAddr::V4(_) if config.scope == Scope::Host => Some(Ipv4Addr::LOCALHOST),
        IpAddr::V4(_) => Some(default_interface(config)?),
        IpAddr::V6(_) if config.peers.is_empty() => {
            return Err(Error::Config(format!(
                "multicast needs an IPv4 address, not {address}; name peers, or turn multicast off"
            )));
        }
        IpAddr::V6(_) => None,
    };
    Ok(Binding { address, any_port: config.address.is_none(), interface })
}

/// The interface that the routing table picks or, on a LAN with no gateway, the first there is.
fn default_interface(config: &Config) -> Result<Ipv4Addr, Error> {
    // Connecting a UDP socket sends nothing.
    let routed = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))
        .and_then(|probe| probe.connect(config.multicast_group).and_then(|()| probe.local_addr()));
    let candidates = routed.ok().map(|address| address.ip()).into_iter().chain(own_addresses());
    let mut usable = candidates.filter_map(|ip| match ip {
        IpAddr::V4(ip) if !ip.is_loopback() && !ip.is_unspecified() => Some(ip),
        _ => None,
    });
    usable.next().ok_or_else(|| {
        let advice = advice();
        Error::Config(format!(
            "no interface but loopback has an IPv4 address for multicast{advice}"
        ))
    })
}

pub fn own_addresses() -> Vec<IpAddr> {
    if_addrs::get_if_addrs().unwrap_or_default().iter().map(if_addrs::Interface::ip).collect()
}

/// The remedy for a wrong address or interface.
pub fn advice() -> String {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let listed: Vec<_> = (interfaces.iter().filter(|interface| interface.ip().is_ipv4()))
        .map(|interface| format!("{} ({})", interface.ip(), interface.name))
        .collect();
    format!("\n  This host has {}. Choose one as the backbone's address.", listed.join(", "))
}

/// The host and port in `HOST`, `HOST:PORT` or an address of either family.
pub fn split_peer(peer: &str) -> Result<(String, u16), Error> {
    let peer = peer.trim();
    if let Ok(address) = peer.parse::<SocketAddr>() {
        return Ok((address.ip().to_string(), address.port()));
    }
    if let Ok(ip) = peer.trim_matches(['[', ']']).parse::<IpAddr>() {
        return Ok((ip.to_string(), DEFAULT_PORT));
    }
    let (host, port) = match peer.split_once(':') {
        Some((host, port)) => (host, port.parse().ok()),
        None => (peer, Some(DEFAULT_PORT)),
    };
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
    match port {
        Some(port) if !host.is_empty() && host.chars().all(is_name) => Ok((host.into(), port)),
        _ => {
            Err(Error::Config(format!("{peer:?} is not a peer's address; write HOST or HOST:PORT")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn with_no_address_multicast_uses_the_routed_interface_or_else_the_first() {
        let Some(network) = crate::hosts::Network::lan(1) else { return };
        let (host, config) = (&network[0], Config::new(crate::Key::generate(), ""));
        let chosen = || host.run(|| choose(&config)).map(|binding| binding.interface);
        host.ip_commands(
            "link add eth1 up type veth peer name spare
             link set spare up
             address add 10.0.9.1/24 dev eth1
             route replace default via 10.0.9.254",
        );
        assert_eq!(chosen().unwrap(), Some(Ipv4Addr::new(10, 0, 9, 1)));
        host.ip_commands("link delete eth1");
        assert_eq!(chosen().unwrap(), Some(host.ip));
        host.ip_commands("link delete eth0");
        assert!(chosen().unwrap_err().to_string().contains("127.0.0.1 (lo)"));
    }

    #[test]
    fn peers_are_read_as_admins_write_them() {
        for (text, host, port) in [
            ("hall-1.example.edu", "hall-1.example.edu", DEFAULT_PORT),
            (" hall:9 ", "hall", 9),
            ("10.0.0.1", "10.0.0.1", DEFAULT_PORT),
            ("10.0.0.1:9", "10.0.0.1", 9),
            ("[::1]:9", "::1", 9),
            ("[::1]", "::1", DEFAULT_PORT),
            ("::1", "::1", DEFAULT_PORT),
        ] {
            assert_eq!(split_peer(text).unwrap(), (host.into(), port));
        }
        for text in ["", "http://hall:8080", "hall:", "hall:99999", "a b"] {
            assert!(split_peer(text).is_err(), "{text:?} was accepted");
        }
    }
}
