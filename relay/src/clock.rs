use protocol::board::Millis;
use std::time::SystemTime;

/// The wall clock.
pub fn now() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Millis)
}
