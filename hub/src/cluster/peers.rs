//! What this relay knows of the others in its view, and the one rule for who counts as a copy.

use super::queue::SendQueue;
use crate::holdings::{EntryNumber, Origin, Sequences};
use crate::messages::{PeerMessage, Report};
use crate::time::TICK_MS;
use protocol::ring::MemberId;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A keeper is asked for its receipt after this long, and no longer waited for after the second.
const REMIND_TICKS: u64 = 1000 / TICK_MS;
const OVERDUE_TICKS: u64 = 5000 / TICK_MS;

/// Until its hello comes it counts as a sound keeper, so that nothing is called saved too soon.
#[derive(Default)]
pub struct Peer {
    /// `None` until its hello comes.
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
}

impl Peer {
    pub fn is_keeper(&self) -> bool {
        self.origin.is_some() && !self.is_edge
    }

    /// Whether it is a keeper that is current and can save.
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

#[derive(Default)]
pub struct Peers(pub BTreeMap<MemberId, Peer>);

impl Peers {
    pub fn contains(&self, member: MemberId) -> bool {
        self.0.contains_key(&member)
    }

    /// For a member that has just been heard from, and so is in the view.
    pub fn get_mut(&mut self, member: MemberId) -> &mut Peer {
        self.0.entry(member).or_default()
    }

    pub fn is(&self, member: MemberId, test: impl Fn(&Peer) -> bool) -> bool {
        self.0.get(&member).is_some_and(test)
    }

    pub fn any(&self, test: impl Fn(&Peer) -> bool) -> bool {
        self.0.values().any(test)
    }

    pub fn those(&self, test: impl Fn(&Peer) -> bool) -> Vec<MemberId> {
        self.0.iter().filter(|(_, peer)| test(peer)).map(|(&member, _)| member).collect()
    }

    /// How many other keepers count as copies. An edit is saved once two keepers have it, or all
    /// that count.
    pub fn copy_keepers(&self) -> usize {
        self.0.values().filter(|peer| !peer.is_edge && peer.why_no_copy().is_none()).count()
    }

    /// How many other relays have one of our entries on a sound disk.
    pub fn copies_of(&self, entry: EntryNumber) -> usize {
        let has_it = |peer: &&Peer| peer.stored.contains(entry) && !peer.report.is_damaged;
        self.0.values().filter(has_it).count()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |peer: &Peer| {
            let (name, cause) = (peer.name.escape_debug(), peer.why_no_copy()?);
            Some(format!("keeper {name} does not count as a copy: {cause}."))
        };
        self.0.values().filter(|peer| peer.is_keeper()).filter_map(warning).collect()
    }

    /// Sees how each keeper is getting on with these entries of ours, and reminds the slow ones.
    pub fn tick_receipts(
        &mut self,
        queue: &mut SendQueue,
        origin: Origin,
        entries: RangeInclusive<u64>,
        can_supply_them: bool,
        being_supplied: &[MemberId],
    ) {
        for (&member, peer) in self.0.iter_mut().filter(|(_, peer)| !peer.is_edge) {
            if peer.stored.missing_from(*entries.start()..peer.confirming + 1).is_empty() {
                (peer.confirming, peer.waited) = (*entries.end(), 0);
                continue;
            }
            peer.waited += u64::from(!being_supplied.contains(&member));
            if peer.waited >= REMIND_TICKS {
                let overdue = Some(peer.waited > OVERDUE_TICKS && can_supply_them);
                let through = EntryNumber(peer.confirming);
                let reminder = PeerMessage::Reminder { origin, through, overdue };
                queue.send_live(vec![member], &reminder);
            }
        }
    }

    /// Whether a relay has joined, and has yet to say what it has.
    pub fn has_stranger(&self) -> bool {
        self.any(|peer| !peer.is_introduced)
    }

    pub fn has_writable_keeper(&self) -> bool {
        self.any(|peer| !peer.is_edge && peer.report.can_write)
    }

    /// The keepers that an edge can follow: the sound ones or, failing that, any that serve.
    pub fn keepers_to_follow(&self) -> Vec<MemberId> {
        match self.any(Peer::is_sound_keeper) {
            true => self.those(Peer::is_sound_keeper),
            false => self.those(|peer| peer.is_keeper() && peer.report.is_serving),
        }
    }

    /// Where a page can move to.
    pub fn public_urls(&self) -> Vec<String> {
        let usable = self.0.values().filter(|peer| peer.report.can_write && peer.report.is_serving);
        usable.filter_map(|peer| peer.public_url.clone()).collect()
    }
}
