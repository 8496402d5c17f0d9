//! From a datagram to whoever it is for.

use super::Driver;
use crate::frame::{CONTROL, Control, FORWARD, FORWARDED, LIVE, MAX_INNER, PIECE, RING};
use crate::seal::{Opened, Refusal, VERSION};
use crate::socket::Target;
use crate::{Event, MemberId, Problem};
use bytes::Bytes;
use std::net::SocketAddr;
use std::time::Duration;

impl Driver {
    pub(super) fn receive(
        &mut self,
        now: Duration,
        source: SocketAddr,
        datagram: &mut [u8],
        by_multicast: bool,
    ) {
        let length = datagram.len() as u64;
        let datagram = match self.writer.sealer.open(datagram) {
            Ok(opened) => opened,
            Err(refusal) => return self.refuse(now, source, refusal),
        };
        if self.peers.admit(now, &datagram, by_multicast) {
            if self.unpack(now, source, &datagram).is_none() {
                self.writer.counters.rejected += 1;
                return;
            }
        } else if self.peers.known.contains_key(&datagram.sender)
            || !self.peers.handle_stranger(now, source, &datagram)
        {
            self.writer.counters.replayed += 1;
            return;
        }
        self.writer.counters.received += 1;
        self.writer.counters.bytes_received += length;
    }

    fn refuse(&mut self, now: Duration, source: SocketAddr, refusal: Refusal) {
        let warnings = &self.shared.warnings;
        match refusal {
            // The list of peers may name this member too.
            Refusal::Own => return self.peers.contacts.answered(now, source),
            Refusal::OtherKey => warnings.raise(Problem::OtherKey, Some(source), || {
                format!(
                    "{source} uses another cluster key, and is ignored. If it belongs to this \
                     cluster, give both the same key file."
                )
            }),
            Refusal::OtherVersion(version) => {
                warnings.raise(Problem::OtherVersion, Some(source), || {
                    format!(
                        "{source} speaks version {version} of the backbone protocol, and is \
                         ignored. This member speaks version {VERSION}; upgrade the older one."
                    )
                });
            }
            Refusal::Garbage => {}
        }
        self.writer.counters.rejected += 1;
    }

    /// As [`Self::dispatch`], for a frame that may be a piece of another.
    fn unpack(&mut self, now: Duration, source: SocketAddr, datagram: &Opened) -> Option<()> {
        let [PIECE, piece @ ..] = datagram.frame else {
            return self.dispatch(now, source, datagram);
        };
        self.peers.got_piece = true;
        let Some(frame) = &self.pieces.receive(datagram.sender, piece) else { return Some(()) };
        self.dispatch(now, source, &Opened { frame, ..*datagram })
    }

    /// Gives `None` for a malformed frame.
    fn dispatch(&mut self, now: Duration, source: SocketAddr, datagram: &Opened) -> Option<()> {
        let (sender, frame) = (datagram.sender, datagram.frame);
        match frame.split_first()? {
            (&CONTROL, _) => {
                self.peers.handle_control(now, source, datagram, Control::decode(frame)?)
            }
            (&FORWARD, inner) if inner.len() <= MAX_INNER => {
                self.handle_inner(now, sender, inner)?;
                if self.writer.sockets.multicast.is_some() {
                    let lan = Target::Multicast { here: self.shares_host };
                    self.writer.send(lan, &[&[FORWARDED], &sender.0.to_be_bytes(), inner]);
                    self.writer.counters.forwarded += 1;
                }
            }
            (&FORWARDED, rest) => {
                let (origin, inner) = rest.split_first_chunk()?;
                self.handle_inner(now, MemberId(u64::from_be_bytes(*origin)), inner)?;
            }
            _ => self.handle_inner(now, sender, frame)?,
        }
        Some(())
    }

    fn handle_inner(&mut self, now: Duration, sender: MemberId, frame: &[u8]) -> Option<()> {
        match frame.split_first()? {
            (&RING, packet) => {
                self.groups.handle_packet(now, sender, Bytes::copy_from_slice(packet)).ok()
            }
            (&LIVE, piece) => {
                if let Some(payload) = self.live.receive(self.shared.me, sender, piece) {
                    self.writer.counters.live_received += 1;
                    self.arrived_live.push(Event::Live { sender, payload });
                }
                Some(())
            }
            _ => None,
        }
    }
}
