//! The pictures of pages that browsers fetch. Each is drawn once for a crowd, and kept in memory.

use super::stored::Stored;
use super::worker::Error;
use crate::relay::Relay;
use crate::transfer::Turns;
use anyhow::Result;
use bytes::Bytes;
use drawing::pages::{PageId, PagePiece};
use hub::{Store, image_target};
use protocol::board::{BoardId, Object};
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

const MAX_BYTES: usize = 64 << 20;
/// What an entry counts for beside its picture, which bounds their number.
const ENTRY_BYTES: usize = 8 << 10;
const WAIT_FOR_DISK: Duration = Duration::from_secs(2);

/// One at a time for a board, so whoever waits for a picture that is being drawn then finds it.
static DRAWING: Turns = Turns::new(2, 1);
/// Of the relay's readers.
static LOOKING_UP: Turns = Turns::new(3, 2);
static CACHE: Mutex<Cache> = Mutex::new(Cache { entries: BTreeMap::new(), drawn: 0 });

struct Cache {
    /// Each with when it was last wanted.
    entries: BTreeMap<(BoardId, PagePiece), (Bytes, Instant)>,
    drawn: u64,
}

impl Cache {
    fn get(&mut self, board: BoardId, piece: PagePiece) -> Option<Bytes> {
        let (picture, wanted_at) = self.entries.get_mut(&(board, piece))?;
        *wanted_at = Instant::now();
        Some(picture.clone())
    }

    fn put(&mut self, board: BoardId, piece: PagePiece, picture: Bytes) {
        self.drawn += 1;
        self.entries.insert((board, piece), (picture, Instant::now()));
        while self.entries.values().map(|it| it.0.len() + ENTRY_BYTES).sum::<usize>() > MAX_BYTES {
            let oldest = self.entries.values().map(|entry| entry.1).min();
            self.entries.retain(|_, entry| Some(entry.1) != oldest);
        }
    }
}

fn cache() -> MutexGuard<'static, Cache> {
    CACHE.lock().expect("a panic ends the process")
}

pub fn forget(board: BoardId) {
    cache().entries.retain(|key, _| key.0 != board);
}

/// How many pictures have been drawn since the relay started.
pub fn drawn_count() -> u64 {
    cache().drawn
}

pub async fn picture(relay: &Arc<Relay>, board: BoardId, piece: PagePiece) -> Result<Bytes, Error> {
    if let Some(picture) = cache().get(board, piece) {
        return Ok(picture);
    }
    let head = DRAWING.queue(board).await;
    if let Some(picture) = cache().get(board, piece) {
        return Ok(picture);
    }
    let (turn, relay) = (head.take_turn().await, relay.clone());
    // The rest of the crowd wants it, even if this viewer leaves.
    let drawing = tokio::task::spawn_blocking(move || {
        let (_turn, reader) = (turn, relay.folder.reader().map_err(io::Error::other)?);
        let stored = Stored { reader: &reader, board };
        let picture = Bytes::from(stored.draw(piece.page, piece.shares(), piece.side())?);
        cache().put(board, piece, picture.clone());
        Ok(picture)
    });
    drawing.await.map_err(io::Error::other)?
}

/// Whether an object that is on the board now shows a page.
pub async fn is_shown(relay: &Arc<Relay>, board: BoardId, page: PageId) -> Result<bool> {
    if relay.trouble().is_none() {
        let _ = tokio::time::timeout(WAIT_FOR_DISK, relay.flushed()).await;
    }
    let shows = move |object: Option<Object>| {
        object.is_some_and(|it| it.bounds().is_some() && PageId::shown_by(&it) == Some(page))
    };
    let turn = LOOKING_UP.take(board).await;
    let found = relay.read(move |reader| {
        let mut found = Ok(None);
        reader.linked(board, image_target(page.blob), &mut |id| {
            found = reader.object(board, id).map(|object| shows(object).then_some(id));
            match found {
                Ok(None) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        })?;
        Ok(found?)
    });
    let Some(id) = found.await? else { return Ok(false) };
    drop(turn);
    // A delete counts from when it is made, not from when it reaches the disk.
    Ok(shows(relay.lock().hub.boards().object(board, id)?))
}
