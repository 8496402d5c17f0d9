//! What waits for the transport. It is bounded, and the hub recovers from whatever is dropped.

use crate::messages::PeerMessage;
use crate::messages::edge::EdgeMessage;
use crate::transport::{Full, Transport};
use protocol::ring::{MemberId, Order};
use protocol::wire;
use std::collections::VecDeque;

pub const MAX_BROADCAST_BYTES: usize = 192 * 1024;
/// While the transport is this far behind, entries are left for the others to pull.
const MAX_QUEUED_BROADCAST_BYTES: usize = 16 << 20;
const MAX_DIRECT_MESSAGES: usize = 4096;

enum Route {
    Live(Vec<MemberId>),
    Transfer(MemberId),
    Supply(MemberId),
}

#[derive(Default)]
pub struct SendQueue {
    broadcasts: VecDeque<(Order, Vec<u8>)>,
    broadcast_bytes: usize,
    /// Whether a broadcast was dropped since the relay last introduced itself.
    pub overflowed: bool,
    direct: VecDeque<(Route, Vec<u8>)>,
}

impl SendQueue {
    /// Returns whether there was room.
    pub fn broadcast(&mut self, order: Order, message: &PeerMessage) -> bool {
        let bytes = wire::encode(message);
        if self.broadcast_bytes > MAX_QUEUED_BROADCAST_BYTES || bytes.len() > MAX_BROADCAST_BYTES {
            self.overflowed = true;
            return false;
        }
        self.broadcast_bytes += bytes.len();
        self.broadcasts.push_back((order, bytes));
        true
    }

    pub fn send_live(&mut self, to: Vec<MemberId>, message: &PeerMessage) {
        if !to.is_empty() && self.direct.len() < MAX_DIRECT_MESSAGES {
            self.direct.push_back((Route::Live(to), wire::encode(message)));
        }
    }

    pub fn transfer(&mut self, to: MemberId, message: &PeerMessage) {
        if self.direct.len() < MAX_DIRECT_MESSAGES {
            self.direct.push_back((Route::Transfer(to), wire::encode(message)));
        }
    }

    pub fn transfer_edge(&mut self, to: MemberId, message: EdgeMessage) {
        self.transfer(to, &PeerMessage::Edge { message });
    }

    /// It is never dropped, since there is one for each member at most.
    pub fn supply(&mut self, to: MemberId, message: &PeerMessage) {
        self.direct.push_back((Route::Supply(to), wire::encode(message)));
    }

    /// Whether the others missed a broadcast, and there is room to tell them everything afresh.
    pub fn needs_introduction(&self) -> bool {
        self.overflowed && self.broadcasts.is_empty()
    }

    pub fn transmit(&mut self, transport: &mut impl Transport) -> Result<(), Full> {
        for (route, message) in self.direct.drain(..) {
            match route {
                Route::Live(to) => transport.send_live(&to, message),
                Route::Transfer(to) => transport.transfer(to, message),
                Route::Supply(to) => transport.supply(to, message),
            }
        }
        while let Some((order, message)) = self.broadcasts.front() {
            transport.broadcast(*order, message)?;
            self.broadcast_bytes -= message.len();
            self.broadcasts.pop_front();
        }
        Ok(())
    }
}
