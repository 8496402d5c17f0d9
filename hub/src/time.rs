use protocol::board::Millis;

/// How often a driver calls [`Hub::tick`](crate::Hub::tick).
pub const TICK_MS: u64 = 250;

#[derive(Clone, Copy)]
pub struct Now {
    /// The wall clock, which can be wrong and can jump.
    pub wall: Millis,
    /// Since the relay started. What must not end early when the clock jumps is timed by these.
    pub ticks: u64,
}

impl Now {
    /// A clock that was set back counts as having moved on, so that nothing waits for hours.
    pub fn since(self, wall: Millis) -> u64 {
        self.wall.abs_diff(wall)
    }
}
