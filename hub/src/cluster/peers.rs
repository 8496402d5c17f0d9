//! What this relay knows of the others in its view, and the one rule for who counts as a copy.

use super::catch_up::Supplier;
use super::{Cluster, MemberId, PeerMessage, Report};
use crate::edge::EdgeMessage;
use crate::{Holdings, Origin, Sequences, TICK_MS, holdings};

/// A keeper is asked for its receipt after this long, and no longer waited for after the second.
const REMIND_TICKS: u64 = 1000 / TICK_MS;
const OVERDUE_TICKS: u64 = 5000 / TICK_MS;

/// Until its hello comes it counts as a sound keeper, so that nothing is called saved too soon.
#[derive(Default)]
pub struct Peer {
    pub origin: Option<Origin>,
    pub name: String,
    pub public_url: Option<String>,
    pub is_edge: bool,
    pub report: Report,
    /// Whether we know what it has.
    pub is_introduced: bool,
    /// Which of our entries are on its disk.
    pub stored: Sequences,
    /// The entry of ours up to which it is to confirm next, and the ticks that it has taken so far.
    pub confirming: u64,
    pub waited: u64,
    /// What it said that it has, since this edge began to stop.
    pub retains: Holdings,
    /// Whether it has said that it has no more for us, since we last learnt of anything missing.
    pub is_drained: bool,
    /// Whether it may have something that we lack, and whether it has said that it does.
    pub worth_asking: bool,
    pub has_reminded: bool,
    pub supplier: Supplier,
}

impl Peer {
    pub fn is_keeper(&self) -> bool {
        self.origin.is_some() && !self.is_edge
    }

    pub fn is_sound_keeper(&self) -> bool {
        self.is_keeper() && self.report.is_current && self.report.can_write
    }

    /// Why saving doesn't wait for a keeper, if it doesn't.
    fn why_no_copy(&self) -> Option<&'static str> {
        match self.report {
            Report { is_damaged: true, .. } => Some("its database is damaged"),
            Report { can_write: false, .. } => Some("it cannot save"),
            Report { is_serving: false, .. } => Some("it is catching up"),
            _ if self.waited > OVERDUE_TICKS => Some(
                "it does not confirm what it is sent. Check its disk, and that its backbone port is \
                 open for TCP",
            ),
            _ => None,
        }
    }
}

impl Cluster {
    /// How many other keepers count as copies. An edit is saved once two keepers have it, or all
    /// that count.
    pub fn copy_keepers(&self) -> usize {
        self.peers.values().filter(|peer| !peer.is_edge && peer.why_no_copy().is_none()).count()
    }

    /// How many other relays have one of our entries on a sound disk.
    pub fn copies_of(&self, entry: u64) -> usize {
        let has_it = |peer: &&Peer| peer.stored.contains(entry) && !peer.report.is_damaged;
        self.peers.values().filter(has_it).count()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |peer: &Peer| {
            let (name, cause) = (peer.name.escape_debug(), peer.why_no_copy()?);
            Some(format!("keeper {name} does not count as a copy: {cause}."))
        };
        self.peers.values().filter(|peer| peer.is_keeper()).filter_map(warning).collect()
    }

    /// Sees how each keeper is getting on with these entries of ours.
    pub(super) fn tick_receipts(&mut self, origin: Origin, first: u64, last: u64) {
        let mut reminders = Vec::new();
        for (&member, peer) in self.peers.iter_mut().filter(|(_, peer)| !peer.is_edge) {
            if peer.stored.missing_from(first..peer.confirming + 1).is_empty() {
                (peer.confirming, peer.waited) = (last, 0);
                continue;
            }
            peer.waited += u64::from(!peer.supplier.is_making_progress());
            if peer.waited >= REMIND_TICKS {
                // An edge can't supply all that it has made, so its word makes nobody behind.
                let overdue = Some(peer.waited > OVERDUE_TICKS && !self.is_edge);
                let through = peer.confirming;
                reminders.push((member, PeerMessage::Reminder { origin, through, overdue }));
            }
        }
        reminders.into_iter().for_each(|(to, reminder)| self.send_live(vec![to], &reminder));
    }

    pub fn has_keeper(&self) -> bool {
        self.peers.values().any(Peer::is_keeper)
    }

    /// Whether some other keeper is current and can save.
    pub fn has_sound_keeper(&self) -> bool {
        self.peers.values().any(Peer::is_sound_keeper)
    }

    pub fn is_current(&self, member: MemberId) -> bool {
        self.peers.get(&member).is_some_and(|peer| peer.report.is_current)
    }

    pub fn was_reminded(&self) -> bool {
        self.peers.values().any(|peer| peer.has_reminded)
    }

    pub fn writable_keepers(&self) -> usize {
        self.peers.values().filter(|peer| !peer.is_edge && peer.report.can_write).count()
    }

    /// The keepers that an edge can follow: the sound ones or, failing that, any that serve.
    pub fn keepers(&self) -> Vec<MemberId> {
        let any = !self.has_sound_keeper();
        let usable = |peer: &Peer| {
            peer.is_sound_keeper() || any && peer.is_keeper() && peer.report.is_serving
        };
        self.peers.iter().filter(|(_, peer)| usable(peer)).map(|(&member, _)| member).collect()
    }

    fn edges(&self) -> Vec<MemberId> {
        self.peers.iter().filter(|(_, peer)| peer.is_edge).map(|(&member, _)| member).collect()
    }

    pub fn other_edge(&self, turn: u64) -> Option<MemberId> {
        let edges = self.edges();
        edges.get(turn.checked_rem(edges.len() as u64)? as usize).copied()
    }

    pub fn an_edge_has(&self, origin: Origin, number: u64) -> bool {
        self.peers.values().any(|peer| peer.is_edge && holdings::has(&peer.retains, origin, number))
    }

    /// Where a page can move to.
    pub fn public_urls(&self) -> Vec<String> {
        let usable =
            self.peers.values().filter(|peer| peer.report.can_write && peer.report.is_serving);
        usable.filter_map(|peer| peer.public_url.clone()).collect()
    }

    pub fn urge_others_to_pull(&mut self) {
        self.send_live(self.peers.keys().copied().collect(), &PeerMessage::Leaving);
    }

    pub fn transfer_edge_message(&mut self, to: MemberId, message: EdgeMessage) {
        self.transfer(to, &PeerMessage::Edge { message });
    }
}
