//! Images for those who only view: what the board's objects show of one, and a copy that holds no
//! more than that. A copy is made once for a crowd, off the serving thread, a few at a time.

mod cache;

pub use cache::ViewersCopy;

use crate::painter;
use crate::relay::Relay;
use crate::transfer::{Folder, Spool, Turns};
use anyhow::{Context, Result};
use cache::Key;
use drawing::Part;
use drawing::file::media_type;
use drawing::render::redact::{Shown, redact};
use hub::{Store, image_target};
use protocol::board::{BlobId, BoardId, Object};
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

/// Of the relay's readers, so that a picture on a board many times over leaves the rest free.
static LOOKING_UP: Turns = Turns::new(3, 2);
/// Each holds a file twice.
static STRIPPING: Turns = Turns::new(2, 1);
/// It holds a picture's pixels.
static BLANKING: Turns = Turns::new(1, 1);

const WAIT_FOR_DISK: Duration = Duration::from_secs(2);
/// How many objects the serving thread looks at for one image, while the relay can't save.
const MOST_UNSAVED_CHECKS: usize = 256;

/// The parts of an image that the board shows now.
pub async fn shown(relay: &Arc<Relay>, board: BoardId, image: BlobId) -> Result<Shown> {
    let can_save = relay.trouble().is_none();
    let flushed = tokio::time::timeout(WAIT_FOR_DISK, relay.flushed());
    let is_flushed = can_save && matches!(flushed.await, Ok(Ok(())));

    let turn = LOOKING_UP.take(board).await;
    let (mut shown, ids) = relay
        .read(move |reader| {
            let (mut shown, mut ids, mut failure) = (Shown::default(), Vec::new(), Ok(()));
            reader.linked(board, image_target(image), &mut |id| {
                match reader.object(board, id) {
                    Ok(object) => add(&mut shown, image, object),
                    Err(error) => failure = Err(error),
                }
                ids.extend((ids.len() < MOST_UNSAVED_CHECKS).then_some(id));
                let is_done = failure.is_err() || shown.is_whole() && is_flushed;
                if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            Ok(failure.map(|()| (shown, ids))?)
        })
        .await?;
    drop(turn);
    if !is_flushed {
        // A crop or a delete counts from when it is made, not from when it reaches the disk.
        shown = Shown::default();
        for id in ids {
            add(&mut shown, image, relay.lock().hub.boards().object(board, id)?);
        }
    }
    Ok(shown)
}

fn add(shown: &mut Shown, image: BlobId, object: Option<Object>) {
    let placed = object.filter(|object| object.bounds().is_some());
    if let Some((_, part)) = placed.as_ref().and_then(Part::shown_by).filter(|it| it.0 == image) {
        shown.add(part);
    }
}

pub async fn copy_for_viewers(
    relay: &Arc<Relay>,
    board: BoardId,
    image: BlobId,
    shown: Shown,
) -> Result<ViewersCopy> {
    let turns = if shown.is_whole() { &STRIPPING } else { &BLANKING };
    let key = Key { board, image, shown };
    let head = tokio::select! {
        biased;
        copy = cache::once_made(&key) => return Ok(copy),
        head = turns.queue(board) => head,
    };
    let spool = Spool::growing(Folder::best(relay.folder.path()), board).await?;
    let (turn, relay) = (head.take_turn().await, relay.clone());
    // The rest of the crowd wants it, even if this viewer leaves.
    let making = tokio::spawn(async move {
        let stored = relay.read(move |reader| Ok(reader.image(board, image)?)).await?;
        let (stored, shown) = (stored.context("the image was purged")?, key.shown.clone());
        let needs_deep_stack = media_type(&stored) == Some("image/svg+xml");
        let make = move || make(&stored, &shown, spool);
        let copy = match needs_deep_stack {
            true => painter::run("images", make).await??,
            false => tokio::task::spawn_blocking(make).await??,
        };
        cache::put(key, copy.clone());
        drop(turn);
        Ok(copy)
    });
    making.await?
}

fn make(stored: &[u8], shown: &Shown, mut spool: Spool) -> Result<ViewersCopy> {
    Ok(match painter::contained(|| redact(stored, shown)).ok().flatten() {
        None => ViewersCopy::Unreadable,
        Some(bytes) if bytes == stored => ViewersCopy::AsStored,
        Some(bytes) => {
            spool.write_all(&bytes)?;
            ViewersCopy::Made(Arc::new(spool.finished()))
        }
    })
}
