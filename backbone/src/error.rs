use crate::MemberId;
use std::io;

/// Why something could not be done. The message includes the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting makes no sense.
    #[error("{0}")]
    Config(String),
    /// A key could not be read or written.
    #[error("{0}")]
    Key(String),
    /// A socket or a thread could not be set up.
    #[error("cannot {action}: {cause}{advice}")]
    #[non_exhaustive]
    Start {
        /// What was tried.
        action: String,
        /// What the system said.
        cause: io::Error,
        /// What to do about it, on a line of its own, or nothing.
        advice: String,
    },
    /// Something is over its limit.
    #[error("a {what} of {length} bytes is over the limit of {limit}")]
    #[non_exhaustive]
    TooLong {
        /// What it is.
        what: &'static str,
        /// Its length in bytes.
        length: usize,
        /// The most allowed.
        limit: usize,
    },
    /// The queue is full. Try again later.
    #[error("the send queue is full")]
    Full,
    /// This member has not joined the group.
    #[error("only a group's members can send to it; join it first")]
    NotJoined,
    /// This member is in as many groups as it can be.
    #[error("a member can be in at most {} groups", protocol::group::MAX_GROUPS)]
    TooManyGroups,
    /// A transfer was not acknowledged, though it may have arrived; or a stream did not open.
    #[error("cannot transfer to member {member}: {cause}")]
    #[non_exhaustive]
    Transfer {
        /// Whom it was for.
        member: MemberId,
        /// What went wrong.
        cause: io::Error,
    },
    /// The backbone has been shut down.
    #[error("the backbone has stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn check_length(
        what: &'static str,
        length: usize,
        limit: usize,
    ) -> Result<(), Self> {
        if length > limit { Err(Self::TooLong { what, length, limit }) } else { Ok(()) }
    }

    pub(crate) fn start(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Start { action: action.into(), cause, advice: String::new() }
    }
}
