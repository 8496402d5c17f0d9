//! Keeps edits and images on this device from the moment they are made until a relay has them.
//!
//! Tabs share the store. Any tab may send what it finds there, since a second copy of an edit has
//! no effect, and whichever hears that it is saved removes it.

use super::device::{Device, EDITS, IMAGES, Record};
use super::{App, Board, toast_problem};
use crate::browser::{self, time};
use protocol::board::{BlobId, Key};
use protocol::session::{Event, KeptEdit, Link};
use rustc_hash::{FxHashMap, FxHashSet};
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

const UPLOAD_RETRY_MS: u32 = 1500;

pub(super) struct Outbox {
    device: Device,
    prefix: String,
    /// Of the link in use. The device keeps only its fingerprint.
    pub key: Key,
    /// The edits that the client has, by their keys.
    held: FxHashSet<String>,
    unwritten: Vec<(String, Option<Record>)>,
    uploads: FxHashMap<BlobId, Blob>,
    /// Why some of the unsent work is not on the device, and so would go with this tab.
    pub failure: Option<String>,
}

impl Outbox {
    pub fn new(device: Device, link: &Link) -> Self {
        Self {
            device,
            prefix: format!("{}/", link.board),
            key: link.key,
            held: FxHashSet::default(),
            unwritten: Vec::new(),
            uploads: FxHashMap::default(),
            failure: None,
        }
    }

    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::Keep(KeptEdit { key, record }) => {
                self.held.insert(key.clone());
                self.unwritten.push((format!("{}{key}", self.prefix), Some(self.record(record))));
            }
            Event::Forget(key) => {
                self.held.remove(key);
                self.unwritten.push((format!("{}{key}", self.prefix), None));
                self.failure.take_if(|_| self.held.is_empty());
            }
            _ => {}
        }
    }

    pub fn flush(&mut self, app: &App) {
        if !self.unwritten.is_empty() {
            let changes = std::mem::take(&mut self.unwritten);
            self.write(app, EDITS, changes);
        }
    }

    /// An image that no relay has yet.
    pub fn image(&self, id: BlobId) -> Option<Blob> {
        self.uploads.get(&id).cloned()
    }

    fn record(&self, bytes: &[u8]) -> Record {
        Record::new().with("key", fingerprint(self.key)).with_bytes(bytes)
    }

    fn write(&self, app: &App, store: &str, changes: Vec<(String, Option<Record>)>) {
        let keeps = changes.iter().any(|(_, record)| record.is_some());
        let (app, writing) = (app.clone(), self.device.write(store, changes));
        spawn_local(async move {
            if let (Err(cause), true) = (writing.await, keeps) {
                app.with(|board| board.outbox.failure = Some(cause));
            }
        });
    }
}

fn fingerprint(key: Key) -> String {
    BlobId::of(&key.0).to_string()
}

impl App {
    /// Takes an image for objects to show. It is kept on the device until a relay has it, and
    /// edits that show it wait until then.
    pub fn add_image(&self, bytes: &[u8], media_type: &str) -> BlobId {
        let id = BlobId::of(bytes);
        self.with(|board| {
            let outbox = &board.outbox;
            let record = outbox.record(bytes).with("type", media_type);
            outbox.write(self, IMAGES, vec![(format!("{}{id}", outbox.prefix), Some(record))]);
            self.start_upload(board, id, bytes, media_type);
        });
        id
    }

    /// Hands the client whatever earlier page loads, or other tabs, have left unsent.
    pub(super) async fn take_up_kept_work(&self) {
        let (device, prefix) = self.read(|b| (b.outbox.device.clone(), b.outbox.prefix.clone()));
        // An image is stored before its edit, so this order finds no edit without its image.
        let edits = device.scan(EDITS, &prefix).await;
        let images = device.scan(IMAGES, &prefix).await;
        self.with(|board| {
            // Sent with a view link, work made with a better one would be refused for good.
            let may_write = board.client.facts().is_some_and(|facts| facts.may_write);
            // Version 0.1 kept the key itself.
            let names = [fingerprint(board.outbox.key), board.outbox.key.to_string()];
            let is_ours =
                |entry: &(String, Record)| may_write || names.contains(&entry.1.text("key"));

            for (id, record) in images.into_iter().filter(is_ours) {
                if let Ok(id) = id.parse() {
                    self.start_upload(board, id, &record.bytes(), &record.text("type"));
                }
            }
            for (key, record) in edits.into_iter().filter(is_ours) {
                if board.outbox.held.contains(&key) {
                    continue;
                }
                match board.client.restore(&KeptEdit { key: key.clone(), record: record.bytes() }) {
                    Ok(()) => drop(board.outbox.held.insert(key)),
                    Err(cause) => toast_problem(&format!(
                        "This device holds {}. It has been kept, but not sent.",
                        cause.0
                    )),
                }
            }
        });
    }

    fn start_upload(&self, board: &mut Board, id: BlobId, bytes: &[u8], media_type: &str) {
        let Ok(blob) = browser::blob(bytes, media_type) else { return };
        if board.outbox.uploads.insert(id, blob.clone()).is_none() {
            board.client.await_blob(id);
            spawn_local(self.clone().upload(id, blob));
        }
    }

    async fn upload(self, id: BlobId, blob: Blob) {
        let refusal = loop {
            match self.fetch("PUT", &format!("blobs/{id}"), Some(&blob)).await {
                Ok(_) => break None,
                Err(failure) if failure.is_final() => break Some(failure),
                Err(_) => time::sleep(UPLOAD_RETRY_MS).await,
            }
        };
        self.with(|board| {
            board.client.blob_saved(id);
            if let Some(cause) = refusal {
                // It stays on the device, for a later visit to try again.
                return toast_problem(&format!("An image was not saved: {cause}"));
            }
            board.outbox.uploads.remove(&id);
            board.outbox.write(&self, IMAGES, vec![(format!("{}{id}", board.outbox.prefix), None)]);
        });
    }
}
