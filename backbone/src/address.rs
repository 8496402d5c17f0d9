//! Where to listen, and on which interface to multicast.

use crate::{Config, DEFAULT_PORT, Error, Scope, interface};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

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

fn default_interface(config: &Config) -> Result<Ipv4Addr, Error> {
    interface::for_lan(config.multicast_group).ok_or_else(|| {
        let advice = interface::advice();
        Error::Config(format!(
            "no interface but loopback has an IPv4 address for multicast{advice}"
        ))
    })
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
        await_choice(host, &config, [10, 0, 9, 1]);
        host.ip_commands("link delete eth1");
        assert_eq!(chosen().unwrap(), Some(host.ip));
        host.ip_commands("link delete eth0");
        assert!(chosen().unwrap_err().to_string().contains("127.0.0.1 (lo)"));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn multicast_stays_on_the_lan_beside_a_container_bridge_or_a_vpn() {
        let config = Config::new(crate::Key::generate(), "");
        // Each is listed before the LAN's interface, which is made anew for that.
        for other in [
            "link add other up type bridge
             link add idle master other type veth peer name unplugged
             address add 172.17.0.1/16 dev other",
            "link add docker0 up type veth peer name container
             link set container up
             address add 172.17.0.1/16 dev docker0",
            "link add tap0 up type veth peer name far
             link set far up
             address add 10.8.0.2/24 dev tap0
             route add default via 10.8.0.1",
        ] {
            let Some(network) = crate::hosts::Network::lan(1) else { return };
            network[0].ip_commands(&format!(
                "link delete eth0
                 {other}
                 link add eth1 up type veth peer name switch
                 link set switch up
                 address add 10.0.9.1/24 dev eth1"
            ));
            await_choice(&network[0], &config, [10, 0, 9, 1]);
        }
    }

    /// The kernel takes a moment to report that a new link is up.
    #[cfg(target_os = "linux")]
    #[track_caller]
    fn await_choice(host: &crate::hosts::Host, config: &Config, expected: [u8; 4]) {
        let chosen = || host.run(|| choose(config)).unwrap().interface;
        for _ in (0..600).take_while(|_| chosen() != Some(expected.into())) {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        assert_eq!(chosen(), Some(expected.into()));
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
