//! What pages send while the relay is behind. Catching up after a short split takes a moment, and
//! their sessions then carry on where they were.

use crate::connection::ConnectionId;
use crate::time::{Now, TICK_MS};

const HOLD_TICKS: u64 = 3000 / TICK_MS;
const MAX_HELD_BYTES: usize = 16 << 20;
/// What a held frame costs beyond its bytes.
const FRAME_OVERHEAD: usize = 64;

pub struct Hold {
    /// The tick at which the relay fell behind.
    since: u64,
    frames: Vec<(ConnectionId, Vec<u8>)>,
    bytes: usize,
}

impl Hold {
    pub fn new(now: Now) -> Self {
        Self { since: now.ticks, frames: Vec::new(), bytes: 0 }
    }

    /// Returns false if the frame has to be refused.
    pub fn keep(&mut self, now: Now, id: ConnectionId, frame: &[u8]) -> bool {
        let has_room = !self.has_lapsed(now) && self.bytes < MAX_HELD_BYTES;
        if has_room {
            self.bytes += frame.len() + FRAME_OVERHEAD;
            self.frames.push((id, frame.to_vec()));
        }
        has_room
    }

    pub fn has_lapsed(&self, now: Now) -> bool {
        now.ticks - self.since >= HOLD_TICKS
    }

    pub fn take_frames(&mut self) -> Vec<(ConnectionId, Vec<u8>)> {
        std::mem::take(&mut self.frames)
    }
}
