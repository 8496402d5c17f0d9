//! Keeps edits and images on this device from the moment they are made until a relay has them.
//!
//! Tabs share the store. Any tab may send what it finds there, since a second copy of an edit has
//! no effect, and whichever hears that it is saved removes it.

mod records;
mod uploads;

use crate::browser;
use crate::browser::http::Failure;
use crate::device::database::{Device, EDITS, IMAGES, Record};
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use client::{Client, Event, KeptEdit};
use protocol::board::{BlobId, Key, Millis};
use protocol::session::Link;
use records::Records;
use uploads::Uploads;

const REREAD_MS: Millis = 5000;

/// How far the search for work that earlier page loads, or other tabs, have left has got.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Due,
    UnderWay { is_due_again: bool },
    Failed { at: Millis },
    Done,
}

/// The work that the device holds for this board, each record with its key.
pub struct Found {
    edits: Vec<(String, Record)>,
    images: Vec<(String, Record)>,
}

pub struct Outbox {
    /// Of the link in use. The device keeps only its fingerprint.
    pub key: Key,
    pub records: Records,
    pub(super) uploads: Uploads,
    reading: Reading,
    /// Whether the device has answered once, or failed to. Until then it may hold unsaved work.
    pub has_read_device: bool,
}

impl Outbox {
    pub fn new(device: Device, link: &Link) -> Self {
        Self {
            key: link.key,
            records: Records::new(device, link.board),
            uploads: Uploads::default(),
            reading: Reading::Due,
            has_read_device: false,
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

    pub fn add_image(&mut self, client: &mut Client, bytes: &[u8], media_type: &str) -> BlobId {
        let id = BlobId::of(bytes);
        self.records.put(
            IMAGES,
            id.to_string(),
            record_of(self.key, bytes).with("type", media_type),
        );
        if let Ok(file) = browser::blob(bytes, media_type) {
            self.uploads.add(client, id, file);
        }
        id
    }

    pub fn finish_upload(&mut self, client: &mut Client, id: BlobId, sent: Result<(), Failure>) {
        if sent.is_ok() {
            self.records.remove(IMAGES, id.to_string());
        }
        self.uploads.finish(client, id, sent);
    }

    /// Reads the device if that is due. The result goes to [`Self::finish_reading`].
    pub fn start_reading(
        &mut self,
        now: Millis,
    ) -> Option<impl Future<Output = Option<Found>> + use<>> {
        match self.reading {
            Reading::Due => {}
            Reading::Failed { at } if now.abs_diff(at) > REREAD_MS => {}
            _ => return None,
        }
        self.reading = Reading::UnderWay { is_due_again: false };
        let (device, prefix) = (self.records.device, self.records.prefix.clone());
        Some(async move {
            // An image is stored before its edit, so this order finds no edit without its image.
            let edits = device.scan(EDITS, &prefix).await.ok()?;
            Some(Found { edits, images: device.scan(IMAGES, &prefix).await.ok()? })
        })
    }

    pub fn finish_reading(&mut self, client: &mut Client, found: Option<Found>) {
        self.has_read_device = true;
        let Some(found) = found else { return self.reading = Reading::Failed { at: client.now() } };
        let is_due_again = self.reading == Reading::UnderWay { is_due_again: true };
        self.reading = if is_due_again { Reading::Due } else { Reading::Done };
        self.restore(client, found);
    }

    fn restore(&mut self, client: &mut Client, Found { edits, images }: Found) {
        // Sent with a view link, work made with a better one would be refused.
        let may_write = client.facts().is_some_and(|facts| facts.may_write);
        // Version 0.1 kept the key itself.
        let names = [fingerprint(self.key), self.key.to_string()];
        let is_ours = |entry: &(String, Record)| may_write || names.contains(&entry.1.text("key"));

        for (key, record) in images.into_iter().filter(is_ours) {
            if !self.records.knows(IMAGES, &key)
                && let Ok(id) = key.parse()
                && let Ok(file) = browser::blob(&record.bytes(), &record.text("type"))
            {
                self.uploads.add(client, id, file);
                self.records.adopt(IMAGES, key, record);
            }
        }
        for (key, record) in edits.into_iter().filter(is_ours) {
            if self.records.knows(EDITS, &key) {
                continue;
            }
            match client.restore(&KeptEdit { key: key.clone(), record: record.bytes() }) {
                Ok(()) => self.records.adopt(EDITS, key, record),
                Err(cause) => toast_problem(&tr!("unreadable-edit", what = cause.0)),
            }
        }
    }

    pub fn discard_refused_work(&mut self, client: &mut Client) {
        client.discard_refused_work();
        for id in self.uploads.discard_refused(client) {
            self.records.remove(IMAGES, id.to_string());
        }
    }
}

/// How the device stores an edit or an image that was made with this key.
pub fn record_of(key: Key, bytes: &[u8]) -> Record {
    Record::new().with("key", fingerprint(key)).with_bytes(bytes)
}

fn fingerprint(key: Key) -> String {
    BlobId::of(&key.0).to_string()
}
