//! What this relay knows of the others in its view.

use super::{Cluster, MemberId, PeerMessage};
use crate::session::hub::edge::EdgeMessage;
use crate::session::hub::{Holdings, Origin, Sequences};

/// Until its hello comes it counts as a keeper, so that nothing is called saved too soon.
#[derive(Default)]
pub struct Peer {
    pub origin: Option<Origin>,
    pub name: String,
    pub public_url: Option<String>,
    pub is_edge: bool,
    pub unwritable: bool,
    /// Which of our entries are on its disk.
    pub stored: Sequences,
    /// What it said that it has, since this edge began to stop.
    pub retains: Holdings,
    /// Whether we have pulled all that it had when we met.
    pub reconciled: bool,
    /// Whether it may have something that we lack.
    pub worth_asking: bool,
    /// What it has, if it is waiting for the rest, and the batch that must be durable first.
    pub wants: Option<(Holdings, u64)>,
}

impl Cluster {
    pub(super) fn is_reconciled(&self) -> bool {
        self.is_settled() && self.peers.values().all(|peer| peer.reconciled || peer.is_edge)
    }

    pub fn writable_keepers(&self) -> usize {
        self.peers.values().filter(|peer| !peer.is_edge && !peer.unwritable).count()
    }

    /// The keepers that an edge can follow: those that can save or, failing that, any.
    pub fn keepers(&self) -> Vec<MemberId> {
        let any = self.writable_keepers() == 0;
        let usable =
            |peer: &Peer| peer.origin.is_some() && !peer.is_edge && (any || !peer.unwritable);
        self.peers.iter().filter(|(_, peer)| usable(peer)).map(|(&member, _)| member).collect()
    }

    fn edges(&self) -> Vec<MemberId> {
        self.peers.iter().filter(|(_, peer)| peer.is_edge).map(|(&member, _)| member).collect()
    }

    pub fn other_edge(&self, turn: u64) -> Option<MemberId> {
        let edges = self.edges();
        edges.get(turn.checked_rem(edges.len() as u64)? as usize).copied()
    }

    /// How many other relays have one of our entries on disk.
    pub fn copies_of(&self, entry: u64) -> usize {
        self.peers.values().filter(|peer| peer.stored.contains(entry)).count()
    }

    pub fn an_edge_has(&self, origin: Origin, number: u64) -> bool {
        let mut held =
            self.peers.values().filter(|p| p.is_edge).filter_map(|p| p.retains.get(&origin));
        held.any(|held| held.contains(number))
    }

    pub fn url_of(&self, member: MemberId) -> Option<String> {
        self.peers.get(&member)?.public_url.clone()
    }

    /// Where a page can move to.
    pub fn public_urls(&self) -> Vec<String> {
        let usable = self.peers.values().filter(|peer| !peer.unwritable);
        usable.filter_map(|peer| peer.public_url.clone()).collect()
    }

    pub fn urge_others_to_pull(&mut self) {
        self.send_live(self.peers.keys().copied().collect(), &PeerMessage::Leaving);
    }

    pub fn transfer_edge_message(&mut self, to: MemberId, message: EdgeMessage) {
        self.transfer(to, &PeerMessage::Edge { message });
    }
}
