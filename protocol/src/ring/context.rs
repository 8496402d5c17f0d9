//! What a member keeps from one view to the next, and every phase works on.

use super::courier::Courier;
use super::inbox::Inbox;
use super::outbox::Outbox;
use super::packet::Packet;
use super::{Config, Destination, MemberId, Statistics, Transmit};
use std::collections::VecDeque;
use std::time::Duration;

/// A driver that stops taking packets loses the oldest, as a full network would.
const MAX_TRANSMITS: usize = 8192;

pub struct Context {
    pub me: MemberId,
    pub config: Config,
    pub outbox: Outbox,
    pub inbox: Inbox,
    pub courier: Courier,
    pub statistics: Statistics,
    pub transmits: VecDeque<Transmit>,
    /// Bytes of events that the layer above has taken, but its application hasn't.
    pub unread_above: usize,
}

impl Context {
    pub fn new(me: MemberId, config: Config) -> Self {
        Self {
            me,
            config,
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            courier: Courier::default(),
            statistics: Statistics::default(),
            transmits: VecDeque::new(),
            unread_above: 0,
        }
    }

    pub fn transmit(&mut self, to: Destination, packet: &Packet) {
        if self.transmits.len() == MAX_TRANSMITS {
            self.transmits.pop_front();
        }
        self.transmits.push_back(Transmit { to, packet: packet.encode() });
    }

    pub fn unicast(&mut self, to: MemberId, packet: &Packet) {
        self.transmit(Destination::One(to), packet);
    }

    /// Sends a token of either kind, and keeps sending it until it is known to have arrived.
    pub fn pass(&mut self, now: Duration, to: MemberId, token: Packet) {
        self.unicast(to, &token);
        self.courier.watch(now, to, token);
    }

    pub fn unread(&self) -> usize {
        self.inbox.bytes() + self.unread_above
    }

    pub fn is_congested(&self) -> bool {
        self.unread() > self.config.event_queue
    }
}
