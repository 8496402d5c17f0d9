//! The one rule for whether a relay is current.
//!
//! A relay that lacks what a keeper in reach has can't vouch for any board: the entry that it lacks
//! may be the one that revokes a link. So it sends and takes nothing until it has caught up, and if
//! that takes long it sends its pages to another relay. Only where no relay in reach can do better
//! does it serve what it has, and then it says so.

use crate::cluster::{Cluster, Peer};
use protocol::ring::MemberId;
use protocol::session::{Cause, Refusal};

/// Sockets, HTTP, search, export, backup, failover and the health check all go by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It has everything that any keeper in reach is known to have.
    #[default]
    Current,
    /// It may lack something, but no relay in reach can do better. It serves, and says so.
    Partial(&'static Cause),
    /// It serves nothing of any board.
    Behind(&'static Cause),
}

/// How a keeper's catching up is going.
#[derive(Clone, Copy)]
pub struct Progress {
    /// Another keeper is known to have entries that this one lacks.
    pub lacks_entries: bool,
    /// Nothing that is awaited has come for a long time.
    pub has_stalled: bool,
}

impl Standing {
    /// The refusal to give, if the relay isn't serving.
    pub fn check(self) -> Result<(), Refusal> {
        match self {
            Self::Behind(cause) => Err(Refusal::later(cause.clone())),
            Self::Current | Self::Partial(_) => Ok(()),
        }
    }

    pub(super) fn of_keeper(
        cluster: &Cluster,
        progress: Progress,
        is_damaged: bool,
        can_save: bool,
    ) -> Self {
        let lacks = progress.lacks_entries;
        let can_supply = |peer: &Peer| peer.is_keeper() && !peer.report.is_damaged;
        if !cluster.is_settled() {
            Self::Behind(&Cause::Starting)
        } else if cluster.peers.any(Peer::is_sound_keeper) {
            match () {
                () if is_damaged => Self::Behind(&Cause::Damaged),
                () if !can_save => Self::Behind(&Cause::AnotherCanSave),
                () if lacks => Self::Behind(&Cause::CatchingUp),
                () => Self::Current,
            }
        } else if is_damaged {
            Self::Partial(&Cause::Damaged)
        } else if !lacks {
            Self::Current
        } else if !progress.has_stalled && cluster.peers.any(can_supply) {
            Self::Behind(&Cause::CatchingUp)
        } else {
            Self::Partial(&Cause::CutOff)
        }
    }

    /// An edge is as current as its keeper, once it has that keeper's records.
    pub(super) fn of_edge(cluster: &Cluster, records_from: Option<MemberId>) -> Self {
        match records_from {
            Some(keeper) if cluster.peers.is(keeper, |it| it.report.is_current) => Self::Current,
            Some(_) => Self::Partial(&Cause::CutOff),
            None if cluster.peers.any(Peer::is_keeper) || !cluster.is_settled() => {
                Self::Behind(&Cause::CatchingUp)
            }
            None => Self::Partial(&Cause::NoKeeper),
        }
    }

    /// A keeper's standing while a newcomer has yet to say what it has. That takes a moment, so the
    /// other relays needn't hear of it.
    pub(super) fn beside_a_stranger(self, progress: Progress) -> Self {
        match self {
            Self::Behind(_) => self,
            _ if !progress.has_stalled => Self::Behind(&Cause::CatchingUp),
            Self::Current => Self::Partial(&Cause::CutOff),
            Self::Partial(_) => self,
        }
    }
}
