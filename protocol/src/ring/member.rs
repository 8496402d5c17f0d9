use super::context::Context;
use super::membership::Membership;
use super::packet::Packet;
use super::{
    BadPacket, Config, Event, MAX_MESSAGE, MemberId, Order, SendError, Statistics, Transmit, ViewId,
};
use bytes::Bytes;
use std::time::Duration;

/// One member of a ring.
///
/// Times are durations since any fixed moment, and must never go back. After any call that takes
/// `&mut self`, drain [`poll_transmit`](Self::poll_transmit) and ask
/// [`poll_timeout`](Self::poll_timeout) again.
pub struct Ring {
    cx: Context,
    membership: Membership,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Active,
    Congested {
        since: Duration,
    },
    /// Alone until the application has read its events.
    Withdrawn,
    Left,
}

impl Ring {
    /// Starts a ring of this member alone.
    pub fn new(me: MemberId, config: Config, now: Duration) -> Self {
        Self::start(me, config, now, false)
    }

    /// With `greets`, each view carries only greetings until [`Self::end_greetings`].
    pub(crate) fn start(me: MemberId, config: Config, now: Duration, greets: bool) -> Self {
        let mut cx = Context::new(me, config);
        let membership = Membership::alone(now, &mut cx, greets);
        Self { cx, membership, standing: Standing::Active }
    }

    /// This member's id.
    pub fn id(&self) -> MemberId {
        self.cx.me
    }

    /// The latest view, whose event may still be unread.
    pub fn view(&self) -> ViewId {
        self.membership.circuit.view
    }

    /// The members of that view.
    pub fn members(&self) -> &[MemberId] {
        &self.membership.circuit.members
    }

    /// Measurements, and counts since the start.
    pub fn statistics(&self) -> Statistics {
        Statistics { delivered: self.cx.inbox.delivered, ..self.cx.statistics }
    }

    /// Queues a message for every member, this one included. It is delivered in whichever view
    /// is current when its turn comes.
    pub fn send(&mut self, payload: Bytes, order: Order) -> Result<(), SendError> {
        if payload.len() > MAX_MESSAGE {
            return Err(SendError::TooLong(payload.len()));
        }
        self.enqueue(payload, order)
    }

    pub(crate) fn enqueue(&mut self, payload: Bytes, order: Order) -> Result<(), SendError> {
        if !self.has_room() {
            return Err(SendError::Full);
        }
        self.cx.outbox.push(payload, order);
        Ok(())
    }

    /// Whether [`send`](Self::send) would take a message now.
    pub fn has_room(&self) -> bool {
        self.cx.outbox.bytes() <= self.cx.config.send_queue
    }

    /// Whether every member has all that this one was asked to send.
    pub fn is_flushed(&self) -> bool {
        self.cx.outbox.bytes() == 0
            && self.membership.is_operational()
            && self.membership.circuit.own_entries_are_safe()
    }

    /// Leaves for good, and tells the others so that they go on at once. To lose no message, wait
    /// for [`is_flushed`](Self::is_flushed) first.
    pub fn leave(&mut self, now: Duration) {
        self.standing = Standing::Left;
        self.membership.withdraw(now, &mut self.cx);
    }

    /// Reports that `member` can be reached. If it is on another ring, the two will merge. Repeat
    /// this a few times a second for every member in reach that isn't in the view.
    pub fn handle_neighbour(&mut self, now: Duration, member: MemberId) {
        if self.is_sociable() {
            self.membership.invite(now, &mut self.cx, member);
        }
    }

    /// Takes a packet that `from` sent.
    pub fn handle_packet(
        &mut self,
        now: Duration,
        from: MemberId,
        packet: Bytes,
    ) -> Result<(), BadPacket> {
        let packet = Packet::decode(packet)?;
        if from != self.cx.me && self.is_sociable() {
            self.membership.handle_packet(now, &mut self.cx, from, packet);
        }
        Ok(())
    }

    fn is_sociable(&self) -> bool {
        matches!(self.standing, Standing::Active | Standing::Congested { .. })
    }

    /// Does whatever is due. Hand over any packets that have arrived first. An early call is harmless.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.review_standing(now);
        self.membership.handle_timeout(now, &mut self.cx);
        if let Some((to, token)) = self.cx.courier.poll_resend(now) {
            self.cx.statistics.token_retransmits += 1;
            self.cx.unicast(to, &token);
        }
    }

    fn review_standing(&mut self, now: Duration) {
        match self.standing {
            Standing::Active if self.cx.is_congested() => {
                self.standing = Standing::Congested { since: now };
            }
            Standing::Congested { since } if now >= since + self.cx.config.stall_timeout => {
                self.standing = Standing::Withdrawn;
                self.cx.statistics.withdrawals += 1;
                self.membership.withdraw(now, &mut self.cx);
            }
            _ => {}
        }
    }

    /// When to call [`handle_timeout`](Self::handle_timeout). A time in the past means at once.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let standing = match self.standing {
            Standing::Active if self.cx.is_congested() => Some(Duration::ZERO),
            Standing::Congested { since } => Some(since + self.cx.config.stall_timeout),
            _ => None,
        };
        let timers =
            [standing, self.membership.poll_timeout(&self.cx), self.cx.courier.poll_timeout()];
        timers.into_iter().flatten().min()
    }

    /// The next packet to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.cx.transmits.pop_front()
    }

    /// The next event. Leaving events unread slows every sender on the ring.
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.cx.inbox.pop();
        self.recover_standing();
        event
    }

    fn recover_standing(&mut self) {
        if self.standing != Standing::Left && !self.cx.is_congested() {
            self.standing = Standing::Active;
        }
    }

    /// As `poll_event`, for a layer that queues events again and reports how many bytes it holds.
    pub(crate) fn take_event(&mut self) -> Option<Event> {
        self.cx.inbox.pop()
    }

    pub(crate) fn set_unread_above(&mut self, bytes: usize) {
        self.cx.unread_above = bytes;
        self.recover_standing();
    }

    /// Queues a message ahead of all others, to be sent in this view or not at all.
    pub(crate) fn greet(&mut self, view: ViewId, payload: Bytes) {
        if view == self.membership.circuit.view {
            self.cx.outbox.push_greeting(payload);
        }
    }

    pub(crate) fn end_greetings(&mut self, view: ViewId) {
        if view == self.membership.circuit.view {
            self.cx.outbox.end_greetings();
        }
    }
}
