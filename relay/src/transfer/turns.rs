//! A bound on how many do something at once, shared fairly among boards.
//!
//! Each board has a queue of its own, and only its head waits for a turn. So a board with a
//! thousand requests delays another by no more than a board with a few.

use protocol::board::BoardId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Turns {
    at_once: usize,
    for_one_board: usize,
    /// Made at its first use, so that this can be a static.
    all: OnceLock<Arc<Semaphore>>,
    /// Requests that name no board count as one more board's.
    queues: Mutex<BTreeMap<Option<BoardId>, Weak<Semaphore>>>,
}

/// One board's way to the turns.
pub struct Queue {
    board: Arc<Semaphore>,
    all: Arc<Semaphore>,
}

/// The head of a board's queue.
pub struct Head {
    all: Arc<Semaphore>,
    _place: OwnedSemaphorePermit,
}

/// It ends when it is dropped.
pub struct Turn {
    _turn: OwnedSemaphorePermit,
    _head: Head,
}

impl Turns {
    pub const fn new(at_once: usize, for_one_board: usize) -> Self {
        Self { at_once, for_one_board, all: OnceLock::new(), queues: Mutex::new(BTreeMap::new()) }
    }

    pub async fn take(&self, board: BoardId) -> Turn {
        self.queue_of(Some(board)).take().await
    }

    /// For a caller with something else to wait for, which must hold up its own board alone.
    pub async fn queue(&self, board: BoardId) -> Head {
        self.queue_of(Some(board)).head().await
    }

    pub fn queue_of(&self, id: Option<BoardId>) -> Queue {
        let mut queues = self.queues.lock().expect("a panic ends the process");
        let board = queues.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::new(Semaphore::new(self.for_one_board));
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(id, Arc::downgrade(&queue));
            queue
        });
        Queue { board, all: self.all.get_or_init(|| Semaphore::new(self.at_once).into()).clone() }
    }
}

impl Queue {
    pub async fn take(&self) -> Turn {
        self.head().await.take_turn().await
    }

    async fn head(&self) -> Head {
        Head { all: self.all.clone(), _place: permit_from(&self.board).await }
    }
}

impl Head {
    pub async fn take_turn(self) -> Turn {
        Turn { _turn: permit_from(&self.all).await, _head: self }
    }
}

async fn permit_from(semaphore: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_owned().await.expect("it is never closed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transfer::locked;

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
