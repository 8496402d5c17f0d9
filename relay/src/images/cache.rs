//! The viewers' copies that were wanted lately.
//!
//! Each is found by the parts that it shows, so none is ever out of date. One goes when nobody has
//! asked for it for a while, which also takes a purged image's pixels off the disk.

use crate::transfer::{Spool, is_room_wanted};
use drawing::render::redact::Shown;
use protocol::board::{BlobId, BoardId};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};
use tokio::sync::watch;

const MAX_COPIES: usize = 1024;
const KEPT_FOR: Duration = Duration::from_secs(120);
const TRIM_INTERVAL: Duration = Duration::from_millis(250);

static COPIES: LazyLock<watch::Sender<HashMap<Key, Entry>>> = LazyLock::new(Default::default);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub board: BoardId,
    pub image: BlobId,
    pub shown: Shown,
}

#[derive(Clone)]
pub enum ViewersCopy {
    /// There is nothing to take out.
    AsStored,
    Made(Arc<Spool>),
    /// There is no telling what it holds.
    Unreadable,
}

struct Entry {
    copy: ViewersCopy,
    wanted_at: Instant,
}

pub async fn once_made(key: &Key) -> ViewersCopy {
    let mut made = COPIES.subscribe();
    loop {
        let mut found = None;
        change_quietly(|copies| {
            if let Some(entry) = copies.get_mut(key) {
                (found, entry.wanted_at) = (Some(entry.copy.clone()), Instant::now());
            }
        });
        match found {
            Some(copy) => return copy,
            None => made.changed().await.expect("the sender is static"),
        }
    }
}

pub fn put(key: Key, copy: ViewersCopy) {
    static TRIMMING: Once = Once::new();
    TRIMMING.call_once(|| drop(tokio::spawn(trim())));
    COPIES.send_modify(|copies| {
        if copies.len() >= MAX_COPIES {
            let oldest = copies.values().map(|entry| entry.wanted_at).min();
            copies.retain(|_, entry| Some(entry.wanted_at) != oldest);
        }
        copies.insert(key, Entry { copy, wanted_at: Instant::now() });
    });
}

async fn trim() {
    loop {
        let _ = COPIES.subscribe().wait_for(|copies| !copies.is_empty()).await;
        tokio::time::sleep(TRIM_INTERVAL).await;
        let is_room_wanted = is_room_wanted();
        change_quietly(|copies| {
            copies.retain(|_, entry| match &entry.copy {
                ViewersCopy::Made(spool) if Arc::strong_count(spool) > 1 => true,
                ViewersCopy::Made(spool) if is_room_wanted && spool.is_on_disk() => false,
                _ => entry.wanted_at.elapsed() < KEPT_FOR,
            });
        });
    }
}

/// Wakes nobody who is waiting for a copy.
fn change_quietly(change: impl FnOnce(&mut HashMap<Key, Entry>)) {
    COPIES.send_if_modified(|copies| {
        change(copies);
        false
    });
}
