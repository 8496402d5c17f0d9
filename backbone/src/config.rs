use crate::{DEFAULT_PORT, Error, Key, MAX_ABOUT, MAX_NAME};
use bytes::Bytes;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

/// How a member starts. Only the key and a name are needed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Seals everything that this member sends.
    pub key: Key,
    /// Is accepted as well. To change a running cluster's key, restart the members one at a time,
    /// in three passes: with the new key here, with the two swapped, and with the old one gone.
    pub second_key: Option<Key>,
    /// Shown to admins. It need not be unique. At most [`MAX_NAME`] bytes.
    pub name: String,
    /// Anything that other members should know about this one. At most [`MAX_ABOUT`] bytes.
    pub about: Bytes,
    /// The UDP and TCP address, whose interface also carries multicast. Port 0 takes a free port.
    ///
    /// With none, or with 0.0.0.0, the member listens on every interface and multicasts on the
    /// one that leads to the LAN, passing over those of containers and VPNs. With none it takes
    /// [`DEFAULT_PORT`] if that is free.
    pub address: Option<SocketAddr>,
    /// Members that beacons may not reach, as `HOST` or `HOST:PORT`. One that answers introduces
    /// the rest. Names are looked up again from time to time, and the list may name this member.
    pub peers: Vec<String>,
    /// How far multicast travels.
    pub scope: Scope,
    /// Whether to use multicast at all. It needs IPv4.
    pub multicast: bool,
    /// Where beacons and multicast messages go. Clusters with different keys can share it.
    pub multicast_group: SocketAddrV4,
    /// The ring's timers and bounds.
    pub ring: protocol::ring::Config,
}

impl Config {
    /// A member that finds the others on its subnet by multicast.
    pub fn new(key: Key, name: impl Into<String>) -> Self {
        Self {
            key,
            second_key: None,
            name: name.into(),
            about: Bytes::new(),
            address: None,
            peers: Vec::new(),
            scope: Scope::default(),
            multicast: true,
            multicast_group: SocketAddrV4::new(Ipv4Addr::new(239, 255, 74, 20), DEFAULT_PORT + 1),
            ring: protocol::ring::Config::default(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        Error::check_length("member's name", self.name.len(), MAX_NAME)?;
        Error::check_length("member's description", self.about.len(), MAX_ABOUT)?;
        let group = self.multicast_group;
        if !group.ip().is_multicast() || group.port() == 0 {
            return Err(Error::Config(format!("{group} is not a multicast address and port")));
        }
        if self.multicast && self.address.is_some_and(|address| address.port() == group.port()) {
            let port = group.port();
            return Err(Error::Config(format!(
                "port {port} is used for multicast; choose another"
            )));
        }
        self.peers.iter().try_for_each(|peer| crate::address::split_peer(peer).map(drop))
    }
}

/// How far multicast travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// This machine only. With no address given, the member listens on 127.0.0.1.
    Host,
    /// Up to the first router.
    #[default]
    Subnet,
    /// Through up to 15 routers, where they route multicast.
    Site,
}

impl Scope {
    pub(crate) fn time_to_live(self) -> u32 {
        match self {
            Self::Host => 0,
            Self::Subnet => 1,
            Self::Site => 16,
        }
    }
}

impl std::str::FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "host" => Ok(Self::Host),
            "subnet" => Ok(Self::Subnet),
            "site" => Ok(Self::Site),
            _ => Err(Error::Config(format!("{text:?} is not a scope; use host, subnet or site"))),
        }
    }
}
