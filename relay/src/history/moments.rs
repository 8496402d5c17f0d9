//! Whether a time that someone gives has a place in a board's history.
//!
//! A board's time never runs backwards. So after a relay with a fast clock has written to it, its
//! edits are dated in the future until the real time catches up, and when they were really made is
//! not known.

use crate::storage::past::{Board, By, STOP, Tables, each_edit};
use anyhow::Result;
use chrono::{DateTime, SecondsFormat};
use protocol::board::Millis;
use protocol::session::Refusal;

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
        let cause = format!("{time} is in the future: it is now {now}. Check the time's zone.");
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
        let cause = format!(
            "That time can't be placed: a relay with a fast clock has written to this board, so every \
             edit{} is dated in the future. Give one of the moments that its history lists.",
            if last_normal == 0 { String::new() } else { format!(" after {}", exact(last_normal)) }
        );
        return Err(Refusal::denied(cause).into());
    }
    Ok(())
}
