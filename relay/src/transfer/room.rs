//! Shares out the disk among transfers.
//!
//! Together they get half of what is free, so saving goes on. A board gets more only while it holds
//! no more than is left, so there is always some for the next board.

use super::locked;
use protocol::board::BoardId;
use protocol::session::Cause;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use tokio::sync::watch;

const MOST: Amount = Amount { files: 512, bytes: 4 << 30 };
/// With this much free, the data folder is used whatever the temporary folder has.
const AMPLE_BYTES: u64 = 1 << 30;
const PATIENCE: Duration = Duration::from_secs(20);

static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { all: Amount { files: 0, bytes: 0 }, boards: BTreeMap::new() });
static FREED: LazyLock<watch::Sender<()>> = LazyLock::new(Default::default);

#[derive(Debug, thiserror::Error)]
#[error("{}", Cause::NoRoomForTransfer)]
pub struct NoRoom;

#[derive(Clone, Copy, Default)]
struct Amount {
    files: u64,
    bytes: u64,
}

#[derive(Default)]
struct Ledger {
    all: Amount,
    boards: BTreeMap<BoardId, Amount>,
}

impl Ledger {
    fn admits(&self, board: BoardId, bytes: u64, free: u64) -> bool {
        let own = self.boards.get(&board).copied().unwrap_or_default();
        let files_left = MOST.files.saturating_sub(self.all.files);
        let bytes_left = MOST.bytes.min(free / 2).saturating_sub(self.all.bytes);
        own.files < files_left && own.bytes + bytes <= bytes_left
    }

    fn change(&mut self, board: BoardId, change: impl Fn(&mut Amount)) {
        let own = self.boards.entry(board).or_default();
        change(own);
        change(&mut self.all);
        if own.files == 0 {
            self.boards.remove(&board);
        }
    }
}

/// Where a transfer's files go. They have no names, so a crash leaves none behind.
#[derive(Clone)]
pub struct Folder {
    path: Arc<Path>,
    was_free: u64,
}

impl Folder {
    /// The data folder, since the temporary one is often small, or is memory. But a relay whose
    /// disk is full or failing is just the one to get a copy from.
    pub fn best(data: &Path) -> Self {
        let of = |path: PathBuf| Self { was_free: free_in(&path), path: path.into() };
        let data = of(data.to_owned());
        let temporary = (data.was_free < AMPLE_BYTES).then(|| of(std::env::temp_dir()));
        temporary.filter(|temporary| temporary.was_free > data.was_free).unwrap_or(data)
    }

    /// Makes a file here or, failing that, in the temporary folder.
    pub fn make<T>(&self, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
        make(&self.path).or_else(|_| make(&std::env::temp_dir()))
    }

    /// Stops a file of unknown size before it fills the disk.
    pub fn check_room(&self) -> io::Result<()> {
        match free_in(&self.path) >= self.was_free / 4 {
            true => Ok(()),
            false => Err(io::Error::new(io::ErrorKind::StorageFull, NoRoom)),
        }
    }
}

fn free_in(folder: &Path) -> u64 {
    fs4::available_space(folder).unwrap_or(0)
}

/// A board's hold on the room for one file.
pub struct Claim {
    board: BoardId,
    bytes: u64,
}

impl Claim {
    pub async fn wait(folder: &Folder, board: BoardId, bytes: u64) -> Result<Self, NoRoom> {
        let mut freed = FREED.subscribe();
        let admitted = freed.wait_for(|()| {
            let (free, mut ledger) = (free_in(&folder.path), locked(&LEDGER));
            let admits = ledger.admits(board, bytes, free);
            if admits {
                ledger.change(board, |held| {
                    *held = Amount { files: held.files + 1, bytes: held.bytes + bytes };
                });
            }
            admits
        });
        let in_time = tokio::time::timeout(PATIENCE, admitted).await.is_ok();
        if in_time { Ok(Self { board, bytes }) } else { Err(NoRoom) }
    }

    /// Counts a file that has outgrown its claim.
    pub fn raise_to(&mut self, bytes: u64) {
        let more = bytes.saturating_sub(self.bytes);
        locked(&LEDGER).change(self.board, |held| held.bytes += more);
        self.bytes += more;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        locked(&LEDGER).change(self.board, |held| {
            *held = Amount { files: held.files - 1, bytes: held.bytes - self.bytes };
        });
        FREED.send_replace(());
    }
}

/// Whether a transfer is waiting, so that whatever is only cached should go.
pub fn is_room_wanted() -> bool {
    FREED.receiver_count() > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boards_that_take_all_they_can_leave_room_for_another() {
        for (free, size) in [(200 << 20, 8 << 20), (1 << 40, 20 << 20), (1 << 40, 50_000)] {
            let mut ledger = Ledger::default();
            for board in [1, 2].map(|number| BoardId([number; 12])) {
                assert!(ledger.admits(board, size, free));
                while ledger.admits(board, size, free) {
                    ledger.change(board, |held| {
                        *held = Amount { files: held.files + 1, bytes: held.bytes + size };
                    });
                }
            }
            assert!(ledger.all.bytes <= free / 2 && ledger.all.files <= MOST.files);
            assert!(ledger.admits(BoardId([3; 12]), size, free));
        }
    }
}
