//! Whether a time that someone gives has a place in a board's history.
//!
//! A board's time never runs backwards. So after a relay with a fast clock has written to it, its
//! edits are dated in the future until the real time catches up, and when they were really made is
//! not known.

use crate::storage::past::{Board, By, STOP, Tables, each_edit};
use anyhow::Result;
use chrono::{DateTime, SecondsFormat};
use protocol::board::Millis;
use protocol::session::{Cause, Refusal};

/// Clocks that are right differ by less than this.
pub const CLOCK_SKEW_MS: u64 = 60_000;

/// To the millisecond, so that it can be given back as it is.
pub fn exact(time: Millis) -> String {
    let time =
        DateTime::from_timestamp_millis(time as i64).unwrap_or(DateTime::<chrono::Utc>::MAX_UTC);
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub fn check(tables: Tables, board: &Board, time: Millis, now: Millis) -> Result<()> {
    let present = now + CLOCK_SKEW_MS;
    if time > present && time > board.latest_time + CLOCK_SKEW_MS {
        let (time, now) = (exact(time), exact(now));
        let cause = Cause::TimeInFuture { time, now };
        return Err(Refusal::denied(cause).into());
    }
    if board.latest_time <= present || time > present {
        return Ok(());
    }
    let mut last_normal = 0;
    each_edit(tables, board, By::Anyone, 0..=present, |edit| {
        last_normal = edit.time;
        STOP
    })?;
    if time > last_normal {
        let cause = match last_normal {
            0 => Cause::AllEditsMisdated,
            time => Cause::LaterEditsMisdated { time: exact(time) },
        };
        return Err(Refusal::denied(cause).into());
    }
    Ok(())
}
