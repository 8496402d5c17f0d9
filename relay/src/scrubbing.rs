//! Decides when the writer stops to wipe purged content from the data folder.
//!
//! That rewrites the whole database, and nothing is saved meanwhile. So it waits for a purge's last
//! batch, and however often people purge, it takes a small share of the writer's time.

use crate::storage::Writer;
use protocol::board::BoardId;
use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_millis(500);
const REST_FACTOR: u32 = 20;
const RETRY: Duration = Duration::from_secs(10);

pub struct Scrubber {
    due: Option<Instant>,
    rested: Instant,
}

impl Scrubber {
    /// It is due at once, in case the last run of the relay left any.
    pub fn new() -> Self {
        Self { due: Some(Instant::now()), rested: Instant::now() }
    }

    pub fn note_purge(&mut self) {
        self.due = Some(self.rested.max(Instant::now() + QUIET));
    }

    /// How long the writer may wait for a batch.
    pub fn patience(&self) -> Duration {
        self.due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()))
    }

    /// `forget` removes what is kept of a board outside the database.
    pub fn run_if_due(
        &mut self,
        writer: &mut Writer,
        forget: impl Fn(BoardId) -> anyhow::Result<()>,
    ) {
        let started = Instant::now();
        if self.due.take_if(|due| *due <= started).is_none() {
            return;
        }
        let scrubbed = writer.scrub(forget);
        self.rested = Instant::now() + started.elapsed() * REST_FACTOR;
        if let Err(error) = scrubbed {
            tracing::warn!("purged content is still on the disk, until a later try: {error:#}");
            self.due = Some(self.rested + RETRY);
        }
    }
}
