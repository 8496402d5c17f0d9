//! What waits to be written to each connection, bounded in bytes.
//!
//! A slow reader first loses live updates, and past the bound its connection. It then reconnects
//! and compares digests, which costs less than sending it the backlog would have.

use crate::connection::{ConnectionId, ConnectionMap};
use protocol::board::Millis;
use protocol::session::lesson::News;
use protocol::session::{Cause, Refusal, ToClient};
use protocol::wire;
use smallvec::SmallVec;
use std::collections::VecDeque;

/// A frame is closed at this length, so that a slow link still shows signs of life.
const FRAME_TARGET: usize = 48 * 1024;
/// Enough for some live ink and a finished stroke. So much is kept inside the outbox, so that giving
/// ink to a hall walks through one table, and not through a buffer of each viewer's.
const SMALL_FRAME: usize = 512;
/// Room for the driver to add its own header.
const FRAME_SLACK: usize = 8;
/// Past this, live updates are dropped, and regions and answers wait their turn.
const BEHIND: usize = 256 * 1024;
const MAX_BYTES: usize = 8 << 20;
/// When all outboxes together hold this much, one that is behind is closed.
const MAX_TOTAL_BYTES: usize = 256 << 20;
/// When they hold this much the relay itself is behind, and live updates make way for edits.
const CROWDED_BYTES: usize = MAX_TOTAL_BYTES / 8;
const SHARE_WHEN_CROWDED: usize = 12 * 1024;
const BEAT_MS: u64 = 1700;

pub enum Transmit {
    Frame(Vec<u8>),
    Nothing,
    /// Everything has been taken, the goodbye included.
    Close,
}

#[derive(Default)]
struct Outbox {
    full_frames: VecDeque<Vec<u8>>,
    open_frame: SmallVec<[u8; SMALL_FRAME]>,
    bytes: usize,
    /// Whether the driver knows that there is something to take.
    announced: bool,
    /// Its goodbye is queued.
    closing: bool,
    sent_at: Millis,
}

impl Outbox {
    fn close_frame(&mut self) -> Vec<u8> {
        if self.open_frame.spilled() {
            return std::mem::take(&mut self.open_frame).into_vec();
        }
        let mut frame = Vec::with_capacity(self.open_frame.len() + FRAME_SLACK);
        frame.extend_from_slice(&self.open_frame);
        self.open_frame.clear();
        frame
    }
}

#[derive(Default)]
pub struct Outboxes {
    boxes: ConnectionMap<Outbox>,
    /// The connections that have something to take, since the last sweep.
    pub ready: Vec<ConnectionId>,
    /// Closed for falling behind. Their seats must go now, however long their sockets linger.
    pub overflowed: Vec<ConnectionId>,
    pub total_bytes: usize,
    pub sent_bytes: u64,
    pub dropped_live_bytes: u64,
    pub overflows: u64,
    /// While this is set, only goodbyes go out.
    is_held: bool,
}

impl Outboxes {
    pub fn open(&mut self, id: ConnectionId, now: Millis) {
        self.boxes.insert(id, Outbox { sent_at: now, ..Outbox::default() });
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.total_bytes -= self.boxes.remove(&id).map_or(0, |outbox| outbox.bytes);
    }

    pub fn send(&mut self, id: ConnectionId, message: &ToClient) {
        self.send_bytes(id, &wire::encode(message));
    }

    pub fn tell(&mut self, id: ConnectionId, news: News) {
        self.send(id, &ToClient::Lesson { news });
    }

    /// Says why a request was not carried out. The session goes on.
    pub fn decline(&mut self, id: ConnectionId, refusal: Refusal) {
        self.tell(id, News::Declined { cause: refusal.to_string(), refusal: Some(refusal) });
    }

    pub fn send_to_all(&mut self, ids: impl IntoIterator<Item = ConnectionId>, message: &ToClient) {
        let message = wire::encode(message);
        ids.into_iter().for_each(|id| self.send_bytes(id, &message));
    }

    /// Queues whole messages that must arrive.
    pub fn send_bytes(&mut self, id: ConnectionId, messages: &[u8]) {
        self.queue(id, messages, false);
    }

    /// Queues whole messages that may be dropped.
    pub fn send_live(&mut self, id: ConnectionId, messages: &[u8]) {
        self.queue(id, messages, true);
    }

    fn queue(&mut self, id: ConnectionId, messages: &[u8], droppable: bool) {
        let Some(outbox) = self.boxes.get_mut(&id).filter(|outbox| !outbox.closing) else { return };
        let room_for_live =
            if self.total_bytes > CROWDED_BYTES { SHARE_WHEN_CROWDED } else { BEHIND };
        if droppable && outbox.bytes > room_for_live {
            self.dropped_live_bytes += messages.len() as u64;
            return;
        }
        if outbox.bytes > if self.total_bytes > MAX_TOTAL_BYTES { BEHIND } else { MAX_BYTES } {
            self.discard(id);
            self.overflows += 1;
            self.overflowed.push(id);
            return self.close(id, Refusal::later(Cause::SlowReader));
        }
        outbox.open_frame.extend_from_slice(messages);
        if outbox.open_frame.len() >= FRAME_TARGET {
            let frame = outbox.close_frame();
            outbox.full_frames.push_back(frame);
        }
        outbox.bytes += messages.len();
        self.total_bytes += messages.len();
        if !std::mem::replace(&mut outbox.announced, true) {
            self.ready.push(id);
        }
    }

    fn discard(&mut self, id: ConnectionId) {
        if let Some(outbox) = self.boxes.get_mut(&id).filter(|outbox| !outbox.closing) {
            self.total_bytes -= std::mem::take(&mut outbox.bytes);
            (outbox.full_frames, outbox.open_frame) = Default::default();
        }
    }

    pub fn hold(&mut self) {
        self.is_held = true;
    }

    pub fn resume(&mut self) {
        if std::mem::take(&mut self.is_held) {
            Vec::from_iter(self.boxes.keys().copied()).into_iter().for_each(|id| self.announce(id));
        }
    }

    /// Says goodbye after whatever is queued, and takes nothing more.
    pub fn close(&mut self, id: ConnectionId, refusal: Refusal) {
        self.close_after(id, None, refusal);
    }

    pub fn close_after(&mut self, id: ConnectionId, last: Option<&ToClient>, refusal: Refusal) {
        // What was held back may have been written after this connection's link was revoked.
        if self.is_held {
            self.discard(id);
        }
        if let Some(last) = last {
            self.send(id, last);
        }
        self.send(id, &ToClient::Goodbye { refusal });
        if let Some(outbox) = self.boxes.get_mut(&id) {
            outbox.closing = true;
            // A driver that is stuck in a write must hear of this too.
            self.ready.push(id);
        }
    }

    pub fn is_closing(&self, id: ConnectionId) -> bool {
        self.boxes.get(&id).is_none_or(|outbox| outbox.closing)
    }

    /// Whether it holds less than a frame, so that it is time to give it more to do.
    pub fn wants_more(&self, id: ConnectionId) -> bool {
        let has_room = |outbox: &Outbox| !outbox.closing && outbox.bytes < FRAME_TARGET;
        !self.is_held && self.boxes.get(&id).is_some_and(has_room)
    }

    pub fn is_backed_up(&self, id: ConnectionId) -> bool {
        self.total_bytes > 2 * CROWDED_BYTES
            && self.boxes.get(&id).is_some_and(|outbox| outbox.bytes > SHARE_WHEN_CROWDED)
    }

    pub fn announce(&mut self, id: ConnectionId) {
        if let Some(outbox) = self.boxes.get_mut(&id).filter(|outbox| !outbox.announced) {
            outbox.announced = true;
            self.ready.push(id);
        }
    }

    pub fn poll_transmit(&mut self, id: ConnectionId, now: Millis) -> Transmit {
        let Some(outbox) = self.boxes.get_mut(&id) else { return Transmit::Close };
        if outbox.bytes == 0 || self.is_held && !outbox.closing {
            outbox.announced = false;
            return if outbox.closing { Transmit::Close } else { Transmit::Nothing };
        }
        let frame = outbox.full_frames.pop_front().unwrap_or_else(|| outbox.close_frame());
        outbox.bytes -= frame.len();
        outbox.sent_at = now;
        self.total_bytes -= frame.len();
        self.sent_bytes += frame.len() as u64;
        Transmit::Frame(frame)
    }

    pub fn beat(&mut self, now: Millis) {
        let quiet = |outbox: &Outbox| outbox.bytes == 0 && now.abs_diff(outbox.sent_at) >= BEAT_MS;
        let due: Vec<_> = self.boxes.iter().filter(|(_, o)| quiet(o)).map(|(&id, _)| id).collect();
        self.send_to_all(due, &ToClient::Beat);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_live_updates_leaves_room_for_everyones_edits() {
        let (mut outboxes, crowd) = (Outboxes::default(), (0..1500).map(ConnectionId));
        crowd.clone().for_each(|id| outboxes.open(id, 0));
        for _ in 0..40 {
            crowd.clone().for_each(|id| outboxes.send_live(id, &[0; 8000]));
            crowd.clone().for_each(|id| outboxes.send_bytes(id, &[0; 200]));
        }
        assert_eq!(outboxes.overflows, 0);
        assert!(outboxes.dropped_live_bytes > 0 && outboxes.total_bytes < 2 * CROWDED_BYTES);
    }

    #[test]
    fn when_edits_pile_up_only_those_who_have_much_to_take_are_held_back() {
        let (mut outboxes, bystander) = (Outboxes::default(), ConnectionId(1000));
        (0..=1000).for_each(|id| outboxes.open(ConnectionId(id), 0));
        outboxes.send_bytes(bystander, &[0; 200]);
        outboxes.send_bytes(ConnectionId(0), &[0; 100_000]);
        assert!(!outboxes.is_backed_up(ConnectionId(0)));
        (1..1000).for_each(|id| outboxes.send_bytes(ConnectionId(id), &[0; 100_000]));
        assert!(outboxes.is_backed_up(ConnectionId(0)) && !outboxes.is_backed_up(bystander));
        outboxes.poll_transmit(ConnectionId(0), 0);
        assert!(!outboxes.is_backed_up(ConnectionId(0)));
    }
}
