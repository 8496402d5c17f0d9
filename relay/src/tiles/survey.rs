//! Finds the tiles that a relay's last run left undrawn, or that have been deleted since.

use super::cache::{Cache, Slot};
use super::unprepared::{is_large, is_slow, is_worth_preparing};
use crate::storage::Reader;
use anyhow::Result;
use hub::Store;
use protocol::board::BoardId;
use protocol::region::{Cell, Region};

const BOARDS_AT_ONCE: usize = 256;

/// Visits each cell that is worth preparing, and whose tile is missing or out of date.
pub fn each_unprepared(
    reader: &Reader,
    cache: &Cache,
    mut visit: impl FnMut(BoardId, Cell),
) -> Result<()> {
    let mut boards = reader.boards_after(None, BOARDS_AT_ONCE)?;
    while !boards.is_empty() {
        for &board in &boards {
            let whole = reader.summary(board, Cell::ROOT)?.subtree;
            let mut unvisited = Vec::from_iter(is_large(whole).then_some(Cell::ROOT));
            while let Some(cell) = unvisited.pop() {
                let summary = reader.summary(board, cell)?;
                let drawn = || cache.digest(board, Slot::Tile(Region { cell, deep: true }));
                if is_worth_preparing(summary, whole) && drawn() != Some(summary.subtree.digest) {
                    visit(board, cell);
                }
                unvisited.extend(cell.children().filter(|_| is_slow(summary.subtree)));
            }
        }
        boards = reader.boards_after(boards.last().copied(), BOARDS_AT_ONCE)?;
    }
    Ok(())
}
