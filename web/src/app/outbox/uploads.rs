//! Images that no relay has yet. An edit that shows one is never sent before it.
//!
//! When a relay refuses an image, those edits become refused work. Whatever retries them retries
//! the image first.

use crate::browser::http::Failure;
use client::Client;
use protocol::board::{BlobId, Millis};
use std::collections::BTreeMap;
use web_sys::Blob;

const RETRY_MS: Millis = 1500;
/// A browser makes six requests to a host at once, and the rest are for what is on screen.
const MAX_SENDING: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting { since: Millis },
    Sending,
    Refused,
}

struct Upload {
    file: Blob,
    state: State,
    /// Whether the last try was refused, though the socket said that this person may write.
    was_forbidden: bool,
}

#[derive(Default)]
pub struct Uploads(BTreeMap<BlobId, Upload>);

impl Uploads {
    pub fn file(&self, id: BlobId) -> Option<Blob> {
        Some(self.0.get(&id)?.file.clone())
    }

    pub fn add(&mut self, client: &mut Client, id: BlobId, file: Blob) {
        client.await_blob(id);
        let state = State::Waiting { since: 0 };
        self.0.entry(id).or_insert(Upload { file, state, was_forbidden: false });
    }

    /// Gives up the refused images that no edit is waiting for, and says which they were.
    pub fn discard_refused(&mut self, client: &mut Client) -> Vec<BlobId> {
        let refused = self.0.iter().filter(|(_, upload)| upload.state == State::Refused);
        let ids = refused.map(|(&id, _)| id).filter(|&id| !client.is_waiting_for_blob(id));
        let ids: Vec<_> = ids.collect();
        for &id in &ids {
            self.0.remove(&id);
            client.blob_saved(id);
        }
        ids
    }

    /// The images to send now. Each must end in [`Self::finish`].
    pub fn take_due(&mut self, client: &Client) -> Vec<(BlobId, Blob)> {
        let sending = self.0.values().filter(|upload| upload.state == State::Sending).count();
        let is_due = |&(&id, ref upload): &(&BlobId, &mut Upload)| match upload.state {
            _ if client.seat().is_none() => false,
            State::Waiting { since } => client.now().abs_diff(since) >= RETRY_MS,
            State::Sending => false,
            State::Refused => client.is_waiting_for_blob(id),
        };
        let due = self.0.iter_mut().filter(is_due).take(MAX_SENDING - sending);
        due.map(|(&id, upload)| {
            upload.state = State::Sending;
            (id, upload.file.clone())
        })
        .collect()
    }

    pub fn finish(&mut self, client: &mut Client, id: BlobId, result: Result<(), Failure>) {
        let Err(failure) = result else {
            self.0.remove(&id);
            return client.blob_saved(id);
        };
        let Some(upload) = self.0.get_mut(&id) else { return };
        // Rights may have changed while the request was on its way, so a surprise gets a second try.
        let is_surprise =
            failure.status == Some(403) && client.may_write() && !upload.was_forbidden;
        upload.was_forbidden = is_surprise;
        if failure.is_final() && !is_surprise && client.seat().is_some() {
            upload.state = State::Refused;
            client.blob_refused(id, &failure.message);
        } else {
            upload.state = State::Waiting { since: client.now() };
        }
    }
}
