use std::time::Duration;

/// A member's timers and bounds. The defaults suit a campus network.
///
/// A crash pauses the ring for about `token_timeout + gather_timeout`. A member that stalls for
/// less than that, minus `rest`, keeps its place. All members should use the same timers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// How long without a sign of the token before members check who is still there.
    pub token_timeout: Duration,
    /// How long a member may stay silent during that check.
    pub gather_timeout: Duration,
    /// How long an idle token rests between rotations. Keep it well under `token_timeout`.
    pub rest: Duration,
    /// How long a member that doesn't read its events may hold the ring back. It then withdraws,
    /// and returns once it has read them.
    pub stall_timeout: Duration,
    /// New packets in one rotation, shared among the members. They should fit a receive buffer.
    pub window: usize,
    /// Bytes waiting to be sent, beyond which `send` refuses.
    pub send_queue: usize,
    /// Bytes of unread events, beyond which this member asks all senders to wait.
    pub event_queue: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            token_timeout: Duration::from_millis(350),
            gather_timeout: Duration::from_millis(400),
            rest: Duration::from_millis(100),
            stall_timeout: Duration::from_secs(5),
            window: 150,
            send_queue: 1 << 20,
            event_queue: 4 << 20,
        }
    }
}
