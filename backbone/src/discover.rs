use crate::frame::Control;
use crate::seal::{MAX_DATAGRAM, Sealer};
use crate::{Config, Error, MemberId, address, interface, socket};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

const ASK_EVERY: Duration = Duration::from_millis(200);

/// A member that answered [`discover`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// Its id, which is new for each start.
    pub id: MemberId,
    /// Its [`Config::name`].
    pub name: String,
    /// Its [`Config::about`].
    pub about: Bytes,
    /// Its backbone address.
    pub address: SocketAddr,
}

/// Lists, by name, the members with this key that answer within `time`, without joining them.
///
/// It asks by multicast and at the configured peers, from a free port of the configured address,
/// so it can run beside a member. It blocks for all of `time`; a second is plenty.
pub fn discover(config: &Config, time: Duration) -> Result<Vec<Found>, Error> {
    config.check()?;
    let binding = address::choose(config)?;
    let ip = binding.address.ip();
    let failed = |cause| Error::Start {
        action: format!("ask from {ip}"),
        cause,
        advice: interface::advice(),
    };
    let socket = UdpSocket::bind((ip, 0)).map_err(failed)?;
    socket.set_read_timeout(Some(ASK_EVERY / 4)).map_err(failed)?;
    let mut targets = Vec::new();
    if let Some(interface) = binding.interface {
        socket::aim_multicast(&(&socket).into(), config, interface).map_err(failed)?;
        targets.push(config.multicast_group.into());
    }
    for peer in &config.peers {
        let found = address::split_peer(peer)?.to_socket_addrs();
        targets.extend(found.map_err(Error::start(format!("look up peer {peer}")))?);
    }

    let mut sealer = Sealer::new(crate::new_id(), config);
    let mut found = BTreeMap::new();
    let (started, mut ask_after) = (Instant::now(), Duration::ZERO);
    while started.elapsed() < time {
        if started.elapsed() >= ask_after {
            ask_after += ASK_EVERY;
            let mut query = Vec::new();
            sealer.seal(None, &[&Control::Query.encode()], &mut query);
            // One that can't be reached is one that doesn't answer.
            targets.iter().for_each(|target| _ = socket.send_to(&query, target));
        }
        let mut buffer = [0; MAX_DATAGRAM];
        if let Ok((length, address)) = socket.recv_from(&mut buffer)
            && let Ok(answer) = sealer.open(&mut buffer[..length])
            && answer.addressed
            && let Some(Control::Profile(profile)) = Control::decode(answer.frame)
        {
            let id = answer.sender;
            found.insert(id, Found { id, name: profile.name, about: profile.about, address });
        }
    }
    let mut found: Vec<_> = found.into_values().collect();
    found.sort_by(|a, b| (&a.name, a.address).cmp(&(&b.name, b.address)));
    Ok(found)
}
