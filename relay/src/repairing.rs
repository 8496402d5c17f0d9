//! Makes [`repair`](crate::repair)s in the background, a moment after the edits that need them.

use crate::painter;
use crate::relay::Relay;
use crate::repair::{Turn, Waiting};
use anyhow::Result;
use drawing::render::fonts::FontFiles;
use hub::Batch;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use tokio::sync::Notify;

/// A large change comes as several edits, and only the last leaves the drawing whole.
const GATHERING: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Repairer {
    waiting: Mutex<Waiting>,
    has_work: Notify,
}

impl Repairer {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().expect("a panic ends the process")
    }

    pub fn handle_saved(&self, batch: &Batch) {
        if self.waiting().note(batch) {
            self.has_work.notify_one();
        }
    }

    pub async fn run(self: Arc<Self>, relay: Arc<Relay>) {
        loop {
            self.has_work.notified().await;
            tokio::time::sleep(GATHERING).await;
            while let Some(turn) = { self.waiting().next_turn() }.map(Arc::new) {
                if take_turn(&relay, turn.clone()).await.is_err() {
                    self.waiting().put_back(&turn);
                    tokio::time::sleep(GATHERING).await;
                }
            }
        }
    }
}

/// Fails if it is to be tried again.
async fn take_turn(relay: &Arc<Relay>, turn: Arc<Turn>) -> Result<()> {
    // Halfway through catching up, a board only seems to be awry.
    relay.lock().hub.boards().standing().check()?;
    relay.flushed().await?;
    let board = turn.board;
    let found = relay.read(move |reader| {
        reader.snapshot(|reader| match painter::contained(|| turn.repairs(reader, &FontFiles)) {
            Ok(patches) => Ok(patches?),
            Err(error) => {
                tracing::warn!(%board, "cannot check a drawing: {error}");
                Ok(Vec::new())
            }
        })
    });
    let patches = found.await?;
    Ok(relay.with(|hub| patches.into_iter().try_for_each(|patch| hub.repair(board, patch)))?)
}
