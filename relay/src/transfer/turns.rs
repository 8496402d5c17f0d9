//! A bound on how many do something at once, shared fairly among boards.
//!
//! Each board has a queue of its own, and only its head waits for a turn. So a board with a
//! thousand requests delays another by no more than a board with a few.

use super::locked;
use protocol::board::BoardId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

pub struct Turns {
    all: Semaphore,
    for_one_board: usize,
    queues: Mutex<BTreeMap<BoardId, Weak<Semaphore>>>,
}

/// The head of a board's queue.
pub struct Head {
    turns: &'static Turns,
    _place: OwnedSemaphorePermit,
}

pub struct Turn {
    _turn: SemaphorePermit<'static>,
    _head: Head,
}

impl Turns {
    pub const fn new(at_once: usize, for_one_board: usize) -> Self {
        Self {
            all: Semaphore::const_new(at_once),
            for_one_board,
            queues: Mutex::new(BTreeMap::new()),
        }
    }

    pub async fn take(&'static self, board: BoardId) -> Turn {
        self.queue(board).await.take_turn().await
    }

    /// For a caller with something else to wait for, which must hold up its own board alone.
    pub async fn queue(&'static self, board: BoardId) -> Head {
        let place = self.queue_of(board).acquire_owned().await;
        Head { turns: self, _place: place.expect("it is never closed") }
    }

    fn queue_of(&self, board: BoardId) -> Arc<Semaphore> {
        let mut queues = locked(&self.queues);
        queues.get(&board).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::new(Semaphore::new(self.for_one_board));
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(board, Arc::downgrade(&queue));
            queue
        })
    }
}

impl Head {
    pub async fn take_turn(self) -> Turn {
        Turn { _turn: self.turns.all.acquire().await.expect("it is never closed"), _head: self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_board_with_a_long_queue_delays_another_by_one_turn() {
        static TURNS: Turns = Turns::new(1, 1);
        let served = &Mutex::new(Vec::new());
        let requests = [1, 1, 1, 1, 2].map(|board| async move {
            let _turn = TURNS.take(BoardId([board; 12])).await;
            tokio::task::yield_now().await;
            locked(served).push(board);
        });
        futures_util::future::join_all(requests).await;
        assert_eq!(*locked(served), [1, 2, 1, 1, 1]);
    }
}
