//! What images and exports share on their way in and out: turns at the work that takes memory, and
//! room on the disk for the time that a slow connection takes.
//!
//! Nobody holds a turn while waiting for a browser, and no board can take all of either.

mod room;
mod spool;
mod turns;

pub use room::{Folder, NoRoom, is_room_wanted};
pub use spool::{PIECE_BYTES, Spool};
pub use turns::{Queue, Turn, Turns};

use std::sync::{Mutex, MutexGuard};
use tokio::sync::Semaphore;

/// Each is a thread.
static AT_THE_DISK: Semaphore = Semaphore::const_new(4);

/// Does a short piece of blocking work on another thread.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> std::io::Result<T> {
    let permit = AT_THE_DISK.acquire().await;
    tokio::task::spawn_blocking(move || (work(), permit).0).await?
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends the process")
}
