//! The UDP sockets. Runs of datagrams cross into the kernel together where it can split them.

use crate::address::Binding;
use crate::seal::{MAX_DATAGRAM, Sealer};
use crate::{Config, Counters, Error, MemberId, interface};
use mio::net::UdpSocket;
use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Socket, Type};
use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpListener};

const WANTED_BUFFER: usize = 4 << 20;
/// What Linux charges a receive buffer for one full datagram.
const DATAGRAM_COST: usize = 2304;
/// The most that the kernel hands over, or takes, as one.
const MAX_RUN: usize = 65_000;
const RUNS_PER_CALL: usize = 8;

pub struct Sockets {
    pub address: SocketAddr,
    pub unicast: Endpoint,
    /// Only receives. Multicast is sent from the other socket, so that it shows where to answer.
    pub multicast: Option<Endpoint>,
    pub group: SocketAddrV4,
}

pub struct Endpoint {
    pub socket: UdpSocket,
    state: UdpSocketState,
}

pub fn open(config: &Config, binding: &Binding) -> Result<(Sockets, TcpListener), Error> {
    let (socket, listener) = bind_both(binding)?;
    let address = listener.local_addr().map_err(Error::start("read the socket's address"))?;
    let unicast = Endpoint::new(socket).map_err(Error::start("set up the UDP socket"))?;
    let group = config.multicast_group;
    let multicast = binding.interface.map(|interface| {
        aim_multicast(&(&unicast.socket).into(), config, interface)
            .and_then(|()| join(group, interface))
            .map_err(|cause| Error::Start {
                action: format!("join multicast group {group} on {interface}"),
                cause,
                advice: interface::advice(),
            })
    });
    let multicast = multicast.transpose()?;
    let buffer = socket2::SockRef::from(&unicast.socket).recv_buffer_size().unwrap_or(usize::MAX);
    if buffer < config.ring.window * DATAGRAM_COST {
        tracing::warn!(
            "the UDP receive buffer is only {buffer} bytes, so bursts will be lost and sent again. \
             Raise net.core.rmem_max to {WANTED_BUFFER}."
        );
    }
    match binding.interface.map(interface::describe) {
        Some(interface) => tracing::info!("backbone on {address}, with multicast on {interface}"),
        None => tracing::info!("backbone on {address}, without multicast"),
    }
    Ok((Sockets { address, unicast, multicast, group }, listener))
}

/// Binds one port for both UDP and TCP.
fn bind_both(binding: &Binding) -> Result<(Socket, TcpListener), Error> {
    let mut address = binding.address;
    let mut tries = 0;
    loop {
        let bound = std::net::UdpSocket::bind(address)
            .and_then(|udp| Ok((TcpListener::bind(udp.local_addr()?)?, udp)));
        let cause = match bound {
            Ok((listener, udp)) => return Ok((udp.into(), listener)),
            Err(cause) => cause,
        };
        let taken = cause.kind() == io::ErrorKind::AddrInUse;
        tries += 1;
        if taken && binding.any_port && address.port() != 0 {
            tracing::warn!("{address} is taken, so the backbone uses another port");
            address.set_port(0);
        } else if !(taken && address.port() == 0 && tries < 20) {
            let advice =
                if taken { "\n  Choose another port.".into() } else { interface::advice() };
            return Err(Error::Start { action: format!("listen on {address}"), cause, advice });
        }
    }
}

pub fn aim_multicast(
    socket: &socket2::SockRef,
    config: &Config,
    interface: Ipv4Addr,
) -> io::Result<()> {
    socket.set_multicast_if_v4(&interface)?;
    socket.set_multicast_ttl_v4(config.scope.time_to_live())?;
    socket.set_multicast_loop_v4(true)
}

fn join(group: SocketAddrV4, interface: Ipv4Addr) -> io::Result<Endpoint> {
    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    // Otherwise Linux also delivers what other sockets joined, on other interfaces.
    #[cfg(target_os = "linux")]
    socket.set_multicast_all_v4(false)?;
    // Binding to the group keeps other traffic for the port out, but Windows binds only to its own
    // addresses.
    let local = if cfg!(windows) { Ipv4Addr::UNSPECIFIED } else { *group.ip() };
    socket.bind(&SocketAddrV4::new(local, group.port()).into())?;
    socket.join_multicast_v4(group.ip(), &interface)?;
    Endpoint::new(socket)
}

impl Endpoint {
    fn new(socket: Socket) -> io::Result<Self> {
        // A refusal leaves the default size, which `open` reads back.
        _ = socket.set_recv_buffer_size(WANTED_BUFFER);
        _ = socket.set_send_buffer_size(WANTED_BUFFER);
        let state = UdpSocketState::new((&socket).into())?;
        Ok(Self { socket: UdpSocket::from_std(socket.into()), state })
    }
}

pub struct Reader {
    buffer: Vec<u8>,
    runs: [RecvMeta; RUNS_PER_CALL],
    filled: usize,
}

impl Reader {
    const SLOT: usize = 1 << 16;

    pub fn new() -> Self {
        Self { buffer: vec![0; RUNS_PER_CALL * Self::SLOT], runs: Default::default(), filled: 0 }
    }

    /// Reads once. Returns whether more may be waiting.
    pub fn read(&mut self, from: &Endpoint) -> bool {
        let mut slots = self.buffer.chunks_mut(Self::SLOT).map(IoSliceMut::new);
        let mut slots: [_; RUNS_PER_CALL] =
            std::array::from_fn(|_| slots.next().expect("sized so"));
        self.filled =
            from.state.recv((&from.socket).into(), &mut slots, &mut self.runs).unwrap_or(0);
        self.filled >= RUNS_PER_CALL.min(quinn_udp::BATCH_SIZE)
    }

    pub fn datagrams(&mut self) -> impl Iterator<Item = (SocketAddr, &mut [u8])> {
        let runs = self.buffer.chunks_mut(Self::SLOT).zip(&self.runs[..self.filled]);
        runs.flat_map(|(slot, run)| {
            slot[..run.len].chunks_mut(run.stride.max(1)).map(|datagram| (run.addr, datagram))
        })
    }
}

/// Where a datagram goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// Only this member can open it.
    Member(MemberId, SocketAddr),
    /// Whoever is at this address.
    Address(SocketAddr),
    /// `here` says whether members on this host need it too.
    Multicast { here: bool },
}

pub struct Writer {
    pub sockets: Sockets,
    pub sealer: Sealer,
    pub counters: Counters,
    /// Datagrams for one target, all of `stride` bytes but perhaps the last.
    run: Vec<u8>,
    stride: usize,
    target: Target,
    looping: bool,
}

impl Writer {
    pub fn new(sockets: Sockets, sealer: Sealer) -> Self {
        let (run, counters, target) =
            (Vec::new(), Counters::default(), Target::Multicast { here: true });
        Self { sockets, sealer, counters, run, stride: 0, target, looping: true }
    }

    /// Seals the parts as one datagram. It may wait for [`Self::flush`].
    pub fn send(&mut self, target: Target, parts: &[&[u8]]) {
        let length = Sealer::sealed_length(parts);
        debug_assert!(length <= MAX_DATAGRAM);
        let room = MAX_RUN.min(self.stride * self.sockets.unicast.state.max_gso_segments());
        let extends = target == self.target
            && length <= self.stride
            && self.run.len().is_multiple_of(self.stride)
            && self.run.len() + length <= room;
        if !extends || self.run.is_empty() {
            self.flush();
            (self.target, self.stride) = (target, length);
        }
        let recipient = if let Target::Member(member, _) = target { Some(member) } else { None };
        self.sealer.seal(recipient, parts, &mut self.run);
    }

    pub fn flush(&mut self) {
        if self.run.is_empty() {
            return;
        }
        let Endpoint { socket, state } = &self.sockets.unicast;
        let (destination, count) = match self.target {
            Target::Member(_, address) | Target::Address(address) => {
                (address, &mut self.counters.unicast_sent)
            }
            Target::Multicast { here } => {
                if self.looping != here && socket.set_multicast_loop_v4(here).is_ok() {
                    self.looping = here;
                }
                (self.sockets.group.into(), &mut self.counters.multicast_sent)
            }
        };
        let datagrams = self.run.len().div_ceil(self.stride) as u64;
        let segment_size = (datagrams > 1).then_some(self.stride);
        let transmit =
            Transmit { destination, ecn: None, contents: &self.run, segment_size, src_ip: None };
        // To the ring, a datagram that can't be sent is one more that was lost.
        if state.try_send(socket.into(), &transmit).is_ok() {
            *count += datagrams;
            self.counters.bytes_sent += self.run.len() as u64;
        } else {
            self.counters.send_failures += datagrams;
        }
        self.run.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_member_on_a_host_takes_another_port_unless_one_was_named() {
        let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = taken.local_addr().unwrap();
        let bind = |any_port| bind_both(&Binding { address, any_port, interface: None });
        assert_ne!(bind(true).unwrap().1.local_addr().unwrap(), address);
        assert!(bind(false).is_err());
    }
}
