//! What a [`Ring`](super::Ring) hands to its driver and its application.

use super::{MAX_MESSAGE, MemberId, Position, ViewId};
use bytes::Bytes;
use std::sync::Arc;
use std::time::Duration;

/// When a message may be delivered. Both kinds share one order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// As soon as everything before it has been.
    Agreed,
    /// Only once every member has it, which takes a rotation of the token longer.
    Safe,
}

/// Something that happened on the ring.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The next message in the order.
    Message(Message),
    /// The view is ending, and these members go on to the next together. Messages between here
    /// and the next view are known to have reached only them.
    Transition(Vec<MemberId>),
    /// A new view begins. The first event is a view of this member alone.
    View(View),
}

/// A delivered message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who sent it.
    pub sender: MemberId,
    /// What was sent.
    pub payload: Bytes,
    /// How it was sent.
    pub order: Order,
    /// Its place in the order.
    pub position: Position,
}

/// Who is on the ring.
///
/// A member that was in another ring meanwhile is in both `left` and `joined`. Both are empty when
/// the ring has merely replaced a lost token.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    /// The same on every member.
    pub id: ViewId,
    /// In the order in which the token visits them, which is by id.
    pub members: Vec<MemberId>,
    /// Members that did not come with this one from its last view.
    pub joined: Vec<MemberId>,
    /// Members of the last view that did not come along.
    pub left: Vec<MemberId>,
}

/// A packet to send. It may be lost, repeated or overtaken.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transmit {
    /// Who needs it.
    pub to: Destination,
    /// At most [`MAX_PACKET`](super::MAX_PACKET) bytes.
    pub packet: Bytes,
}

/// Who needs a packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// This member, and no other may be given it.
    One(MemberId),
    /// These members, by multicast where that works. Others may be given it too.
    Many(Arc<[MemberId]>),
}

impl Destination {
    /// The members that need the packet.
    pub fn members(&self) -> &[MemberId] {
        match self {
            Self::One(member) => std::slice::from_ref(member),
            Self::Many(members) => members,
        }
    }
}

/// Why a message was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The queue is full. Try again once the ring has moved.
    #[error("the send queue is full")]
    Full,
    /// The message has this many bytes, which is over [`MAX_MESSAGE`].
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE}")]
    TooLong(usize),
}

/// A packet that no member of this version would send. It changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed ring packet")]
#[non_exhaustive]
pub struct BadPacket;

/// Measurements, and counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The smoothed time that the token takes to go round, not counting rests.
    pub rotation: Duration,
    /// Views installed.
    pub views: u64,
    /// Times that the token stayed away for longer than `token_timeout`.
    pub tokens_lost: u64,
    /// Times that a token was sent again for want of a receipt.
    pub token_retransmits: u64,
    /// Packets of messages sent again because a member asked.
    pub retransmits: u64,
    /// Packets of messages sent for the first time.
    pub packets_sent: u64,
    /// Packets of an old view sent again while a new one formed.
    pub packets_recovered: u64,
    /// Messages delivered.
    pub delivered: u64,
    /// Times that this member left the ring because its events went unread.
    pub withdrawals: u64,
    /// Times that this member gave up on one that took the token but no message that it asked for.
    pub stuck_members: u64,
    /// The latest of those.
    pub last_stuck: Option<MemberId>,
}
