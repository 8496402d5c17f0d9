//! Picks the interface that leads to the LAN. The routing table alone can't tell: a VPN takes the
//! default route, and a LAN with no gateway has none.

use if_addrs::{IfAddr, Interface};
use std::cmp::Reverse;
use std::net::{IpAddr, Ipv4Addr, SocketAddrV4, UdpSocket};

/// How the interfaces of containers, virtual machines and VPNs are named, in lower case.
const VIRTUAL: &[&str] = &[
    "docker",
    "br-",
    "podman",
    "cni",
    "flannel",
    "cali",
    "cilium",
    "kube",
    "lxc",
    "lxd",
    "incus",
    "veth",
    "virbr",
    "vboxnet",
    "virtualbox",
    "vmnet",
    "vmware",
    "bridge1",
    "tun",
    "tap",
    "utun",
    "wg",
    "zt",
    "zerotier",
    "tailscale",
    "vpn",
    "openvpn",
    "ppp",
    "ipsec",
];

/// The IPv4 address of the likeliest interface, unless there is only loopback.
pub fn for_lan(group: SocketAddrV4) -> Option<Ipv4Addr> {
    // Connecting a UDP socket sends nothing.
    let routed = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))
        .and_then(|probe| probe.connect(group).and_then(|()| probe.local_addr()));
    let routed = routed.ok().map(|address| address.ip());
    let ranked = all().into_iter().filter_map(|interface| {
        let IfAddr::V4(address) = &interface.addr else { return None };
        let name = interface.name.to_lowercase();
        // What counts most comes first. A tunnel has no broadcast address, whatever its name.
        let merits = [
            interface.is_oper_up(),
            address.broadcast.is_some(),
            !VIRTUAL.iter().any(|prefix| name.starts_with(prefix)),
            routed == Some(interface.ip()),
            !interface.is_link_local(),
        ];
        (!interface.is_loopback()).then_some((merits, address.ip))
    });
    ranked.min_by_key(|&(merits, _)| Reverse(merits)).map(|(_, ip)| ip)
}

pub fn own_addresses() -> Vec<IpAddr> {
    all().iter().map(Interface::ip).collect()
}

/// An address of this host, with its interface's name.
pub fn describe(ip: Ipv4Addr) -> String {
    all().iter().find(|interface| interface.ip() == ip).map_or_else(|| ip.to_string(), label)
}

/// The remedy for a wrong address or interface.
pub fn advice() -> String {
    let listed: Vec<_> = all().iter().filter(|it| it.ip().is_ipv4()).map(label).collect();
    format!("\n  This host has {}. Choose one as the backbone's address.", listed.join(", "))
}

fn label(interface: &Interface) -> String {
    format!("{} ({})", interface.ip(), interface.name)
}

fn all() -> Vec<Interface> {
    if_addrs::get_if_addrs().unwrap_or_default()
}
