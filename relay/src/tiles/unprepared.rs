//! The cells of large boards whose tiles are to be drawn before anyone asks, and when each is due.
//!
//! While a board is being filled, a cell is drawn once the filling has moved on from it, so each is
//! drawn about once and few are left at the end. When the board is quiet, the coarsest go first.

use hub::{Batch, CellSummary, Summary};
use protocol::board::BoardId;
use protocol::region::Cell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A board smaller than this is sent whole at any zoom.
const LARGE_BOARD_BYTES: u64 = 512 * 1024;
/// A region within both of these is drawn in milliseconds when it is asked for.
const QUICK_OBJECTS: u64 = 1000;
const QUICK_BYTES: u64 = 256 * 1024;
/// Any more are drawn when they are asked for.
const MAX_CELLS: usize = 50_000;

/// After this long with no edit, all of a board's cells are due.
const QUIET: Duration = Duration::from_secs(2);
/// A program that fills a board doesn't stop to think.
const QUIET_AFTER_FILL: Duration = Duration::from_millis(250);
/// No class changes so many objects a second, on average over so many seconds.
const FILL_RATE: f64 = 1000.0;
const RATE_SECONDS: f64 = 5.0;
/// A pause this long ends a spell of editing.
const SPELL_GAP: Duration = Duration::from_secs(10);
/// On a busy board, a cell is due when it has been left alone for a tenth of the spell so far: the
/// larger a fill, the longer it takes to come back to a place. These are the limits of that.
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(8);
/// One that is never left alone is due after this, or after half of the spell so far. So however
/// edits are scattered, drawing again and again takes a bounded share of the work.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Whether a cell's deep tile is worth drawing unasked, on a board with the totals `whole`.
pub fn is_worth_preparing(cell: CellSummary, whole: Summary) -> bool {
    // The many cells above the whole drawing are seldom seen, and quickly made from their parts.
    let is_above_all = cell.subtree.count == whole.count && cell.own.count == 0;
    is_large(whole) && is_slow(cell.subtree) && !is_above_all
}

pub fn is_large(whole: Summary) -> bool {
    whole.bytes > LARGE_BOARD_BYTES
}

pub fn is_slow(subtree: Summary) -> bool {
    subtree.count > QUICK_OBJECTS || subtree.bytes > QUICK_BYTES
}

/// The first and the latest of some edits.
#[derive(Clone, Copy)]
struct Span {
    first: Instant,
    latest: Instant,
}

struct Board {
    spell: Span,
    /// Objects changed in a second, as a moving average up to the latest edit.
    rate: f64,
    cells: BTreeMap<Cell, Span>,
}

#[derive(Default)]
pub struct Unprepared {
    boards: BTreeMap<BoardId, Board>,
    cells: usize,
}

impl Board {
    fn is_being_filled(&self) -> bool {
        self.rate > FILL_RATE
    }

    fn next_due(&self, now: Instant) -> Option<Cell> {
        let quiet = if self.is_being_filled() { QUIET_AFTER_FILL } else { QUIET };
        if now - self.spell.latest >= quiet {
            return self.cells.keys().copied().max_by_key(|cell| cell.level());
        }
        let spell = now - self.spell.first;
        let rest = (spell / 10).clamp(SHORTEST_REST, LONGEST_REST);
        let due = self.cells.iter().filter(|(_, edits)| {
            now - edits.latest >= rest || now - edits.first >= LONGEST_WAIT.max(spell / 2)
        });
        // Children first, so that each is painted once, for its own tile and for its parent's.
        due.map(|(&cell, _)| cell).min_by_key(|cell| cell.level())
    }
}

impl Unprepared {
    pub fn count(&self) -> usize {
        self.cells
    }

    /// Whether a fill is going on at this moment.
    pub fn is_filling(&self, now: Instant) -> bool {
        let is_busy = |board: &Board| now - board.spell.latest < QUIET_AFTER_FILL;
        self.boards.values().any(|board| board.is_being_filled() && is_busy(board))
    }

    /// The cells of a saved batch that are worth preparing.
    pub fn changed_by(batch: &Batch) -> Vec<(BoardId, Cell)> {
        let whole = |board| batch.summaries.get(&(board, Cell::ROOT)).map(|root| root.subtree);
        let worth = batch.summaries.iter().filter(|&(&(board, _), &cell)| {
            whole(board).is_some_and(|whole| is_worth_preparing(cell, whole))
        });
        worth.map(|(&key, _)| key).collect()
    }

    pub fn add(&mut self, now: Instant, board: BoardId, cell: Cell) {
        if self.cells >= MAX_CELLS {
            return;
        }
        let instant = Span { first: now, latest: now };
        let new = || Board { spell: instant, rate: 0.0, cells: BTreeMap::new() };
        let board = self.boards.entry(board).or_insert_with(new);
        let pause = now - board.spell.latest;
        board.rate *= (-pause.as_secs_f64() / RATE_SECONDS).exp();
        if pause > SPELL_GAP {
            (board.spell, board.rate) = (instant, 0.0);
        }
        board.spell.latest = now;
        self.cells += usize::from(!board.cells.contains_key(&cell));
        board.cells.entry(cell).or_insert(instant).latest = now;
    }

    /// Notes that an edit changed so many of a board's objects.
    pub fn count_objects(&mut self, board: BoardId, objects: usize) {
        if let Some(board) = self.boards.get_mut(&board) {
            board.rate += objects as f64 / RATE_SECONDS;
        }
    }

    /// Takes the next cell that is due, of the boards that are being filled or else of the others.
    pub fn take_due(&mut self, now: Instant, of_fills: bool) -> Option<(BoardId, Cell)> {
        self.boards.retain(|_, it| !it.cells.is_empty() || now - it.spell.latest <= SPELL_GAP);
        let boards = self.boards.iter().filter(|(_, board)| board.is_being_filled() == of_fills);
        let due = boards.filter_map(|(&id, board)| Some((id, board.next_due(now)?)));
        let (board, cell) = due.max_by_key(|(_, cell)| cell.level())?;
        self.boards.get_mut(&board)?.cells.remove(&cell);
        self.cells -= 1;
        Some((board, cell))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fills a square of cells row by row, at the pace of a relay. Gives how many there are, how many
    /// were drawn meanwhile, and the levels of those that were left.
    fn fill(across: i64) -> (usize, usize, Vec<u8>) {
        let (mut unprepared, board, mut now) =
            (Unprepared::default(), BoardId([1; 12]), Instant::now());
        let (mut all, mut drawn) = (std::collections::BTreeSet::new(), 0);
        for screen in 0..across * across {
            now += Duration::from_millis(30);
            for level in 2..9 {
                let cell = Cell::at(level, screen % across * 1920, screen / across * 1080);
                unprepared.add(now, board, cell);
                all.insert(cell);
            }
            unprepared.count_objects(board, 1000);
            drawn += std::iter::from_fn(|| unprepared.take_due(now, true)).count();
        }
        let left = std::iter::from_fn(|| unprepared.take_due(now + QUIET_AFTER_FILL, true));
        let left = left.map(|(_, cell)| cell.level()).collect();
        assert_eq!(unprepared.count(), 0);
        (all.len(), drawn, left)
    }

    #[test]
    fn a_long_fill_draws_each_tile_about_once_and_leaves_few_which_go_coarsest_first() {
        let (cells, drawn, left) = fill(70);
        assert!(drawn + left.len() < cells * 5 / 4, "{drawn} for {cells}");
        assert!(left.len() < cells / 8, "{} of {cells}", left.len());
        assert!(left.is_sorted_by(|a, b| a >= b) && left[0] == 8);
    }
}
