//! What [`Groups`](super::Groups) hands to its application.

use super::{MAX_GROUPS, MAX_NAME};
use crate::ring::{MAX_MESSAGE, MemberId, Order, Position, SendError, View};
use bytes::Bytes;
use std::borrow::Borrow;
use std::fmt;

/// A group's name: any bytes, up to [`MAX_NAME`]. Cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupName(Bytes);

impl GroupName {
    /// Copies a name from text or bytes.
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self(Bytes::copy_from_slice(name.as_ref()))
    }

    /// The name's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for GroupName {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for GroupName {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl PartialEq<&str> for GroupName {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Debug for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

/// Something that happened on the ring or in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The next message, in a group that this member is in.
    Message(Delivery),
    /// A group's members changed. This comes for every group, joined or not.
    Group(GroupView),
    /// See [`ring::Event::Transition`](crate::ring::Event::Transition).
    Transition(Vec<MemberId>),
    /// The ring's members changed. The changes to groups follow.
    View(View),
}

/// A message delivered in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The group that it was sent to.
    pub group: GroupName,
    /// Who sent it.
    pub sender: MemberId,
    /// What was sent.
    pub payload: Bytes,
    /// How it was sent.
    pub order: Order,
    /// Its place in the order that all groups share.
    pub position: Position,
}

/// Who is in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupView {
    /// The group.
    pub group: GroupName,
    /// Longest-standing first. Empty once the last member has gone.
    pub members: Vec<MemberId>,
    /// Members that weren't in this member's last view of the group. When rings merge, each side
    /// sees the other join.
    pub joined: Vec<MemberId>,
    /// Members that left the group or the ring.
    pub left: Vec<MemberId>,
    /// Where in the order the change took effect.
    pub position: Position,
}

impl GroupView {
    /// The longest-standing member.
    pub fn leader(&self) -> Option<MemberId> {
        self.members.first().copied()
    }
}

/// Why a request was not accepted. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The queue is full. Try again once the ring has moved.
    #[error("the send queue is full")]
    Full,
    /// The message has this many bytes, which is over [`MAX_MESSAGE`].
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE}")]
    TooLong(usize),
    /// The name has this many bytes, which is over [`MAX_NAME`].
    #[error("a group name of {0} bytes is over the limit of {MAX_NAME}")]
    NameTooLong(usize),
    /// This member is in [`MAX_GROUPS`] groups already.
    #[error("a member can be in at most {MAX_GROUPS} groups")]
    TooManyGroups,
    /// This member has not asked to join the group.
    #[error("only a group's members can send to it; join it first")]
    NotJoined,
}

impl From<SendError> for Error {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Full => Self::Full,
            SendError::TooLong(length) => Self::TooLong(length),
        }
    }
}
