use crate::time::Now;

/// A view whose regions hold more than this is served as tiles, which keeps it under a megabyte.
pub const VIEW_BYTES: u64 = 640 * 1024;
/// A region that grows past this while it is being watched turns into a tile.
pub const MAX_REGION_BYTES: u64 = 2 * VIEW_BYTES;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of the objects on one board. Past it, they can be changed and deleted, but not added.
    pub board_bytes: u64,
    /// For each session, not each address: a whole class can sit behind one.
    pub live_bytes_per_second: usize,
    /// Of what waits in memory for the disk. Past it, edits wait in the browsers.
    pub backlog_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { board_bytes: 16 << 30, live_bytes_per_second: 512 * 1024, backlog_bytes: 96 << 20 }
    }
}

/// What one session may spend in each second.
pub struct RateLimit {
    per_second: usize,
    second: u64,
    spent: usize,
}

impl RateLimit {
    pub fn new(per_second: usize) -> Self {
        Self { per_second, second: 0, spent: 0 }
    }

    /// Returns whether the cost was within the limit.
    pub fn spend(&mut self, now: Now, cost: usize) -> bool {
        if self.second != now.wall / 1000 {
            (self.second, self.spent) = (now.wall / 1000, 0);
        }
        self.spent += cost;
        self.spent <= self.per_second
    }
}
