//! Who has a board open, on every relay: a count and a sample, so its cost doesn't grow with the crowd.

use super::cluster::MemberId;
use super::{ConnectionId, Hub, Store};
use protocol::board::Millis;
use protocol::session::{Member, Seat, ToClient};
use protocol::wire;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const SAMPLE_SIZE: usize = 16;
/// A relay repeats its totals this often while they change, for the others' X-ray overlays.
const TOTALS_INTERVAL_MS: u64 = 1000;

/// One relay's share of a board's roster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    /// Of sessions. Browsers are told the number of people, which the lesson knows.
    pub count: u32,
    pub sample: Vec<Member>,
    /// Running totals of the edits and live updates that its guests have made.
    pub messages: u64,
    pub bytes: u64,
}

/// The other relays' shares of one board's roster.
pub type Elsewhere = BTreeMap<MemberId, Presence>;

#[derive(Default)]
pub struct Roster {
    pub here: Presence,
    changed_here: bool,
    changed_elsewhere: bool,
    totals_changed: bool,
    shared_at: Millis,
    sent_at: Millis,
    /// The whole roster as last sent, which is also what a newcomer gets.
    message: Vec<u8>,
}

impl Roster {
    pub fn changed(&mut self) {
        self.changed_here = true;
    }

    pub fn changed_elsewhere(&mut self) {
        self.changed_elsewhere = true;
    }

    pub fn moved(&mut self, seat: Seat) {
        self.changed_here |= self.here.sample.iter().any(|member| member.seat == seat);
    }

    pub fn count_message(&mut self, bytes: usize) {
        self.here.messages += 1;
        self.here.bytes += bytes as u64;
        self.totals_changed = true;
    }
}

/// The larger the crowd, the less one arrival matters, and the more it costs to tell everyone.
fn interval_ms(count: usize) -> u64 {
    match count {
        0..=4 => 0,
        5..=100 => 1000,
        _ => 3000,
    }
}

/// Those who may write come first, and among equals those who came first.
fn sample<'a>(members: impl Iterator<Item = &'a Member>) -> Vec<Member> {
    let mut members: Vec<_> = members.collect();
    members.sort_by_key(|member| Reverse(member.role));
    members.into_iter().take(SAMPLE_SIZE).cloned().collect()
}

impl<S: Store> Hub<S> {
    pub(super) fn greet_with_roster(&mut self, id: ConnectionId) {
        let room = self.rooms.get_mut(&self.guests[&id].board).expect("a guest's room is open");
        self.outboxes.send_live(id, &room.roster.message);
        room.roster.changed();
    }

    pub(super) fn update_rosters(&mut self) {
        for (&board, room) in &mut self.rooms {
            let roster = &mut room.roster;
            let due = self.now.abs_diff(roster.sent_at) >= interval_ms(room.guests.len());
            let share_roster = due && std::mem::take(&mut roster.changed_here);
            if share_roster {
                roster.here.count = room.guests.len() as u32;
                roster.here.sample = sample(room.guests.iter().map(|id| &self.guests[id].member));
            }
            let totals_due = self.now.abs_diff(roster.shared_at) >= TOTALS_INTERVAL_MS;
            if share_roster || roster.totals_changed && totals_due {
                (roster.totals_changed, roster.shared_at) = (false, self.now);
                self.cluster.share_presence(board, &roster.here);
            }
            if !(due && std::mem::take(&mut roster.changed_elsewhere) | share_roster) {
                continue;
            }

            let shares = || [&roster.here].into_iter().chain(self.cluster.presence(board));
            let count = self.lessons.people_at(board);
            let sample = sample(shares().flat_map(|share| &share.sample));
            let message = wire::encode(&ToClient::Roster { count, sample });
            if message != roster.message {
                room.guests.iter().for_each(|&id| self.outboxes.send_bytes(id, &message));
                (roster.message, roster.sent_at) = (message, self.now);
            }
        }
        self.rooms.retain(|_, room| !room.guests.is_empty() || room.roster.changed_here);
    }
}
