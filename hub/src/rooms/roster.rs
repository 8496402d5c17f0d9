//! What everyone at a board is told of who else is there: a count and a sample, so that its cost
//! doesn't grow with the crowd.
//!
//! The lesson's `Attendance` alone says who is present. A roster adds what that leaves out because it
//! changes too often to share for everyone: where a few of them are looking, and the board's traffic.

use crate::cluster::Cluster;
use crate::context::Context;
use crate::lessons::Attendance;
use crate::messages::{PeerMessage, Presence};
use crate::session::Session;
use protocol::board::{BoardId, Millis};
use protocol::session::{Member, Seat, ToClient};
use protocol::wire;
use std::cmp::Reverse;

const SAMPLE_SIZE: usize = 16;
/// A relay repeats its totals this often while they change, for the others' X-ray overlays.
const TOTALS_INTERVAL_MS: u64 = 1000;

#[derive(Default)]
pub struct Roster {
    here: Presence,
    /// What is news since it was last shared or sent.
    pub changed_here: bool,
    pub changed_elsewhere: bool,
    totals_changed: bool,
    /// With the other relays, and to the browsers.
    shared_at: Millis,
    sent_at: Millis,
    /// The whole roster as last sent, which is also what a newcomer gets.
    pub message: Vec<u8>,
}

impl Roster {
    pub fn moved(&mut self, seat: Seat) {
        self.changed_here |= self.here.sample.iter().any(|member| member.seat == seat);
    }

    pub fn count_message(&mut self, bytes: usize) {
        self.here.messages += 1;
        self.here.bytes += bytes as u64;
        self.totals_changed = true;
    }

    /// Running totals of the messages made on a board on every relay, and of their bytes.
    pub fn traffic(&self, cluster: &Cluster, board: BoardId) -> (u64, u64) {
        cluster.presence(board).fold((self.here.messages, self.here.bytes), |sum, share| {
            (sum.0.wrapping_add(share.messages), sum.1.wrapping_add(share.bytes))
        })
    }

    /// `sessions` are this relay's, in order of arrival.
    pub fn update<'a>(
        &mut self,
        cx: &mut Context,
        board: BoardId,
        sessions: impl ExactSizeIterator<Item = &'a Session> + Clone,
        attendance: &Attendance,
    ) {
        let is_due = cx.now.since(self.sent_at) >= interval_ms(sessions.len());
        let has_news = is_due && std::mem::take(&mut self.changed_here);
        if has_news {
            self.here.count = sessions.len() as u32;
            self.here.sample = sample(sessions.clone().map(|session| &session.member));
        }
        if has_news || self.totals_changed && cx.now.since(self.shared_at) >= TOTALS_INTERVAL_MS {
            (self.totals_changed, self.shared_at) = (false, cx.now.wall);
            cx.cluster.broadcast(&PeerMessage::Presence { board, presence: self.here.clone() });
        }
        if !(is_due && std::mem::take(&mut self.changed_elsewhere) | has_news) {
            return;
        }
        let shares = [&self.here].into_iter().chain(cx.cluster.presence(board));
        let offered = shares.flat_map(|share| &share.sample);
        let sample = sample(offered.filter(|member| attendance.is_present(member.seat)));
        let count = attendance.people_present() as u32;
        let message = wire::encode(&ToClient::Roster { count, sample });
        if message != self.message {
            sessions.for_each(|session| cx.outboxes.send_bytes(session.id, &message));
            (self.message, self.sent_at) = (message, cx.now.wall);
        }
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
