//! A board's past: looking at it, going back to it, and purging it.
//!
//! A restore or a take-back is ordinary edits by a contributor of its own, so taking back that
//! contributor undoes it.

mod discards;
mod job;
pub(crate) mod looking;
pub(crate) mod moments;
mod plan;
mod rewind;

pub(crate) use job::Job;
pub use rewind::{Undone, each_patch};

use crate::random;
use crate::relay::Relay;
use crate::storage::Reader;
use crate::storage::past::{Board, By, GO_ON, Tables, each_edit};
use anyhow::{Context, Result};
use hub::purge::purges_board;
use hub::{BOARD_RECORD, Holdings};
use protocol::board::{BoardId, Millis, PersonId};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// The author of purges, which are no part of history.
const PURGER: PersonId = PersonId([0; 12]);
/// Starts the person and session ids of restores and take-backs.
const REWINDER_MARK: [u8; 4] = [0; 4];

/// Work on history can take seconds, and must leave readers for images, tiles and exports.
static TURNS: Semaphore = Semaphore::const_new(3);

fn is_rewinder(id: &[u8]) -> bool {
    id.starts_with(&REWINDER_MARK)
}

fn rewinder_id<const N: usize>() -> [u8; N] {
    let mut id = random::bytes();
    id[..REWINDER_MARK.len()].copy_from_slice(&REWINDER_MARK);
    id
}

fn on_board<T>(
    reader: &Reader,
    board: BoardId,
    read: impl FnOnce(Tables, &Board) -> Result<T>,
) -> Result<T> {
    reader.tables(|tables| {
        read(tables, &Board::find(tables, board)?.context("the board isn't stored")?)
    })
}

/// Reads a snapshot that has every edit so far.
pub(crate) async fn read<T: Send + 'static>(
    relay: &Arc<Relay>,
    read: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
) -> Result<T> {
    let turn = TURNS.acquire().await?;
    relay.flushed().await?;
    relay.read(move |reader| (reader.snapshot(read), turn).0).await
}

/// The log entries that have purged a board, or some of it.
pub fn purges(reader: &Reader, board: BoardId) -> Result<Holdings> {
    on_board(reader, board, |tables, board| {
        let is_gone = board.object(tables, BOARD_RECORD)?.as_ref().is_some_and(purges_board);
        let (by, mut entries) =
            (if is_gone { By::Anyone } else { By::Only(Some(PURGER)) }, Holdings::new());
        each_edit(tables, board, by, 0..=Millis::MAX, |edit| {
            entries.entry(edit.origin).or_default().insert(edit.number.range());
            GO_ON
        })?;
        Ok(entries)
    })
}
