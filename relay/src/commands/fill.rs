//! Adds many objects to a board, in bounded memory, and shows how far that has got.

use crate::remote::Session;
use anyhow::Result;
use protocol::board::Change;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

const CHANGES_PER_COMMIT: usize = 400;
const MAX_UNSAVED_BYTES: usize = 2 << 20;

/// Returns once all are saved. They stack in the order given, unless they have an `Order`.
pub async fn fill(session: &mut Session, mut changes: impl Iterator<Item = Change>) -> Result<()> {
    loop {
        let some: Vec<_> = changes.by_ref().take(CHANGES_PER_COMMIT).collect();
        if some.is_empty() {
            return session.saved().await;
        }
        session.client.commit(some)?;
        session.client.forget_history();
        session.step(Duration::ZERO).await?;
        session
            .until("the relay to save", |client| client.unsaved_bytes() < MAX_UNSAVED_BYTES)
            .await?;
    }
}

/// A count on standard error: one line that is rewritten or, in a log, a line now and then.
pub struct Progress {
    what: &'static str,
    total: usize,
    done: usize,
    shown_at: Instant,
    was_shown: bool,
    is_terminal: bool,
}

impl Progress {
    pub fn new(what: &'static str, total: usize) -> Self {
        let is_terminal = std::io::stderr().is_terminal();
        Self { what, total, done: 0, shown_at: Instant::now(), was_shown: false, is_terminal }
    }

    pub fn start_at(&mut self, done: usize) {
        self.done = done;
    }

    pub fn done(&self) -> usize {
        self.done
    }

    pub fn advance(&mut self) {
        self.done += 1;
        if self.shown_at.elapsed()
            > Duration::from_millis(if self.is_terminal { 100 } else { 2000 })
        {
            self.show();
        }
    }

    pub fn show(&mut self) {
        let Self { what, total, done, .. } = *self;
        let (start, end) = if self.is_terminal { ("\r", "") } else { ("", "\n") };
        eprint!("{start}{:3}%  {done} of {total} {what}{end}", 100 * done / total.max(1));
        (self.shown_at, self.was_shown) = (Instant::now(), true);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.was_shown {
            self.show();
            eprint!("{}", if self.is_terminal { "\n" } else { "" });
        }
    }
}
