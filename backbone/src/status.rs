use crate::{MemberId, ViewId, Warning};
use bytes::Bytes;
use std::net::SocketAddr;

/// A member's picture of its ring. It may be ahead of the events that have been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The current view.
    pub view: ViewId,
    /// Its members, this one included, in ring order.
    pub members: Vec<Member>,
    /// The token's rotation time, retransmits and the like.
    pub ring: protocol::ring::Statistics,
    /// Traffic since the start.
    pub counters: Counters,
    /// What is wrong now. Each is also logged through `tracing`.
    pub warnings: Vec<Warning>,
}

/// One member of the ring.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its id, which is new for each start.
    pub id: MemberId,
    /// Its [`Config::name`](crate::Config::name), or its id until that has arrived.
    pub name: String,
    /// Its [`Config::about`](crate::Config::about), or nothing until that has arrived.
    pub about: Bytes,
    /// Where its datagrams come from, unless none has come directly.
    pub address: Option<SocketAddr>,
    /// How this member's messages get to it.
    pub route: Route,
}

/// How messages get to a member. It displays as `self`, `multicast`, `forwarded` or `unicast`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// It is this member.
    Local,
    /// It hears this member's multicast.
    Multicast,
    /// One copy goes to its LAN, and a member there multicasts it.
    Forwarded,
    /// It gets a copy of its own.
    Unicast,
}

impl std::fmt::Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Local => "self",
            Self::Multicast => "multicast",
            Self::Forwarded => "forwarded",
            Self::Unicast => "unicast",
        })
    }
}

/// Traffic since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Datagrams sent to one member.
    pub unicast_sent: u64,
    /// Datagrams sent by multicast.
    pub multicast_sent: u64,
    /// Bytes in both.
    pub bytes_sent: u64,
    /// Datagrams that the system refused to send.
    pub send_failures: u64,
    /// Datagrams received and accepted.
    pub received: u64,
    /// Bytes in those.
    pub bytes_received: u64,
    /// Datagrams with another key or version, forged or malformed.
    pub rejected: u64,
    /// Datagrams seen before, or from a sender that hasn't shown that it is alive.
    pub replayed: u64,
    /// Datagrams multicast on behalf of a member on another LAN.
    pub forwarded: u64,
    /// Live messages received.
    pub live_received: u64,
    /// Live messages dropped here because a queue was full.
    pub live_dropped: u64,
    /// Bytes in acknowledged transfers to other members.
    pub transfer_bytes_sent: u64,
    /// Bytes in transfers from other members.
    pub transfer_bytes_received: u64,
}
