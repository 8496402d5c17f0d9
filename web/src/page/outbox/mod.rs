//! Keeps edits and images on this device from the moment they are made until a relay has them.
//!
//! Tabs share the store. Any tab may send what it finds there, since a second copy of an edit has
//! no effect, and whichever hears that it is saved removes it.

mod records;
mod uploads;

use super::device::{Device, EDITS, IMAGES, Record};
use super::{App, Board, toast_problem};
use crate::browser;
use client::{Client, Event, KeptEdit};
use protocol::board::{BlobId, Key, Millis};
use protocol::session::Link;
use records::Records;
use uploads::Uploads;
use web_sys::Blob;

const REREAD_MS: Millis = 5000;

/// How far the search for work that earlier page loads, or other tabs, have left has got.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Due,
    UnderWay { is_due_again: bool },
    Failed { at: Millis },
    Done,
}

pub(super) struct Outbox {
    /// Of the link in use. The device keeps only its fingerprint.
    pub key: Key,
    pub records: Records,
    uploads: Uploads,
    reading: Reading,
    /// Whether the device has answered once, or failed to. Until then it may hold unsaved work.
    pub has_looked: bool,
}

impl Outbox {
    pub fn new(device: Device, link: &Link) -> Self {
        Self {
            key: link.key,
            records: Records::new(device, link.board),
            uploads: Uploads::default(),
            reading: Reading::Due,
            has_looked: false,
        }
    }

    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::Keep(KeptEdit { key, record }) => {
                self.records.put(EDITS, key.clone(), record_of(self.key, record));
            }
            Event::Forget(key) => self.records.remove(EDITS, key.clone()),
            _ => {}
        }
    }

    /// Looks on the device again for work to send.
    pub fn read_again(&mut self) {
        self.reading = match self.reading {
            Reading::UnderWay { .. } => Reading::UnderWay { is_due_again: true },
            _ => Reading::Due,
        };
    }

    pub fn flush(&mut self, app: &App, client: &Client) {
        self.records.flush(app, client.now());
        self.uploads.start_due(app, client);
        let is_due = match self.reading {
            Reading::Due => true,
            Reading::Failed { at } => client.now().abs_diff(at) > REREAD_MS,
            Reading::UnderWay { .. } | Reading::Done => false,
        };
        if is_due {
            self.reading = Reading::UnderWay { is_due_again: false };
            let (device, prefix) = (self.records.device.clone(), self.records.prefix.clone());
            wasm_bindgen_futures::spawn_local(read(app.clone(), device, prefix));
        }
    }

    /// An image that no relay has yet.
    pub fn image(&self, id: BlobId) -> Option<Blob> {
        self.uploads.file(id)
    }

    pub fn discard_refused_work(&mut self, client: &mut Client) {
        client.discard_refused_work();
        for id in self.uploads.discard_refused(client) {
            self.records.remove(IMAGES, id.to_string());
        }
    }
}

/// How the device stores an edit or an image that was made with this key.
pub(super) fn record_of(key: Key, bytes: &[u8]) -> Record {
    Record::new().with("key", fingerprint(key)).with_bytes(bytes)
}

fn fingerprint(key: Key) -> String {
    BlobId::of(&key.0).to_string()
}

impl App {
    /// Takes an image for objects to show. It is kept on the device until a relay has it, and
    /// edits that show it wait until then.
    pub fn add_image(&self, bytes: &[u8], media_type: &str) -> BlobId {
        let id = BlobId::of(bytes);
        self.with(|Board { outbox, client, .. }| {
            let record = record_of(outbox.key, bytes).with("type", media_type);
            outbox.records.put(IMAGES, id.to_string(), record);
            if let Ok(file) = browser::blob(bytes, media_type) {
                outbox.uploads.add(client, id, file);
            }
        });
        id
    }
}

async fn read(app: App, device: Device, prefix: String) {
    // An image is stored before its edit, so this order finds no edit without its image.
    let found: Result<_, String> =
        async { Ok((device.scan(EDITS, &prefix).await?, device.scan(IMAGES, &prefix).await?)) }
            .await;
    app.with(|board| {
        board.outbox.has_looked = true;
        board.outbox.reading = match (&found, board.outbox.reading) {
            (Err(_), _) => Reading::Failed { at: board.now() },
            (Ok(_), Reading::UnderWay { is_due_again: true }) => Reading::Due,
            (Ok(_), _) => Reading::Done,
        };
        if let Ok((edits, images)) = found {
            take_up(board, edits, images);
        }
    });
}

fn take_up(board: &mut Board, edits: Vec<(String, Record)>, images: Vec<(String, Record)>) {
    let Board { outbox, client, .. } = board;
    // Sent with a view link, work made with a better one would be refused.
    let may_write = client.facts().is_some_and(|facts| facts.may_write);
    // Version 0.1 kept the key itself.
    let names = [fingerprint(outbox.key), outbox.key.to_string()];
    let is_ours = |entry: &(String, Record)| may_write || names.contains(&entry.1.text("key"));

    for (key, record) in images.into_iter().filter(is_ours) {
        if !outbox.records.knows(IMAGES, &key)
            && let Ok(id) = key.parse()
            && let Ok(file) = browser::blob(&record.bytes(), &record.text("type"))
        {
            outbox.uploads.add(client, id, file);
            outbox.records.adopt(IMAGES, key, record);
        }
    }
    for (key, record) in edits.into_iter().filter(is_ours) {
        if outbox.records.knows(EDITS, &key) {
            continue;
        }
        match client.restore(&KeptEdit { key: key.clone(), record: record.bytes() }) {
            Ok(()) => outbox.records.adopt(EDITS, key, record),
            Err(cause) => toast_problem(&format!(
                "This device holds {}. It has been kept, but not sent.",
                cause.0
            )),
        }
    }
}
