//! Something scarce, given out so that no board can take it all or make another wait long.
//!
//! A request queues first among its board's, and only then among everyone's. So each board has few
//! in the common queue, however many it has in all.

use protocol::board::BoardId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Shares {
    common: Arc<Semaphore>,
    per_board: usize,
    /// Requests that name no board count as one more board's.
    boards: Mutex<HashMap<Option<BoardId>, Weak<Semaphore>>>,
}

/// One board's way to the shares.
pub struct Queue {
    board: Arc<Semaphore>,
    common: Arc<Semaphore>,
}

/// It is given back when it is dropped.
pub struct Share {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Shares {
    pub fn new(in_all: usize, per_board: usize) -> Self {
        Self { common: Arc::new(Semaphore::new(in_all)), per_board, boards: Mutex::default() }
    }

    /// The queue of the board in a path such as `/api/boards/BOARD/export`.
    pub fn queue_for(&self, path: &str) -> Queue {
        let id = path.split('/').nth(3).and_then(|id| id.parse().ok());
        let mut boards = self.boards.lock().expect("a panic ends the process");
        if boards.len() == boards.capacity() {
            boards.retain(|_, board| board.strong_count() > 0);
        }
        let board = boards.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let board = Arc::new(Semaphore::new(self.per_board));
            boards.insert(id, Arc::downgrade(&board));
            board
        });
        Queue { board, common: self.common.clone() }
    }
}

impl Queue {
    pub async fn take(&self) -> Share {
        let take = async |from: &Arc<Semaphore>| {
            from.clone().acquire_owned().await.expect("it is never closed")
        };
        Share { _permits: [take(&self.board).await, take(&self.common).await] }
    }
}
