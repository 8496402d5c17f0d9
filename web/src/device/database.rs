//! What this browser keeps in IndexedDB: unsent edits, unsent images and the recent boards.
//!
//! Every record is an object with a `version`, and a key that starts with its board's id. A record
//! of a version that this page doesn't know is left alone. The formats never change.

use crate::browser::database::Database;
use crate::browser::describe;
use js_sys::{Object, Reflect, Uint8Array};
use protocol::board::{BoardId, Key};
use protocol::session::Link;
use wasm_bindgen::prelude::*;

/// `BOARD/EDIT`: `key`, of the link that it was made with, and `bytes`, as the client gave them.
pub const EDITS: &str = "edits";
/// `BOARD/IMAGE`: `key`, `bytes` and their media `type`.
pub const IMAGES: &str = "images";
/// `BOARD`: a `link` that is no owner's, that link's `role`, `title`, `opened` and `thumbnail`,
/// and a `view` key to fall back on.
pub const BOARDS: &str = "boards";

const VERSION: f64 = 1.0;

#[derive(Clone)]
pub struct Record(JsValue);

impl Record {
    pub fn new() -> Self {
        Self(Object::new().into()).with("version", VERSION)
    }

    pub fn with(self, field: &str, value: impl Into<JsValue>) -> Self {
        let _ = Reflect::set(&self.0, &field.into(), &value.into());
        self
    }

    pub fn with_bytes(self, bytes: &[u8]) -> Self {
        self.with("bytes", Uint8Array::from(bytes))
    }

    pub fn text(&self, field: &str) -> String {
        self.field(field).as_string().unwrap_or_default()
    }

    pub fn number(&self, field: &str) -> f64 {
        self.field(field).as_f64().unwrap_or_default()
    }

    pub fn link(&self) -> Option<Link> {
        self.text("link").parse().ok()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.field("bytes").dyn_ref().map(Uint8Array::to_vec).unwrap_or_default()
    }

    fn field(&self, field: &str) -> JsValue {
        Reflect::get(&self.0, &field.into()).unwrap_or_default()
    }
}

/// Where the browser forbids storage, every call fails with the cause.
#[derive(Clone, Copy)]
pub struct Device(pub Database);

impl Device {
    pub fn new() -> Self {
        Self(Database::new("quadboard", 1, &[EDITS, IMAGES, BOARDS]))
    }

    /// Queues puts and deletes at once, which takes an open database.
    pub fn write_now(
        &self,
        store: &str,
        changes: Vec<(String, Option<Record>)>,
    ) -> impl Future<Output = Result<(), String>> + use<> {
        let changes: Vec<_> = changes.into_iter().map(|(k, r)| (k, r.map(|r| r.0))).collect();
        let writing = self.0.write(store, &changes);
        async move { writing.await.map_err(|error| describe(&error)) }
    }

    pub async fn open(&self) -> Result<(), String> {
        self.0.open().await.map_err(|error| describe(&error))
    }

    pub async fn write(
        &self,
        store: &str,
        changes: Vec<(String, Option<Record>)>,
    ) -> Result<(), String> {
        self.open().await?;
        self.write_now(store, changes).await
    }

    /// The records whose keys start with `prefix`, in order, each with the rest of its key.
    pub async fn scan(&self, store: &str, prefix: &str) -> Result<Vec<(String, Record)>, String> {
        let found = self.0.scan(store, prefix).await.map_err(|error| describe(&error))?.into_iter();
        let found = found.map(|(key, record)| (key[prefix.len()..].to_owned(), Record(record)));
        Ok(found.filter(|(_, record)| record.number("version") == VERSION).collect())
    }

    /// A board's record in the home page's list.
    pub async fn listing(&self, board: BoardId) -> Result<Option<Record>, String> {
        Ok(self.scan(BOARDS, &board.to_string()).await?.pop().map(|found| found.1))
    }

    pub async fn set_listing(&self, board: BoardId, record: Option<Record>) -> Result<(), String> {
        self.write(BOARDS, vec![(board.to_string(), record)]).await
    }

    /// Notes that the relay has refused a key as replaced. If the board is listed with it, a view
    /// link takes its place: one that was opened before, or else the next link that works.
    pub async fn note_replaced(&self, board: BoardId, key: Key) -> Result<(), String> {
        let Some(record) = self.listing(board).await? else { return Ok(()) };
        let Some(link) = record.link().filter(|link| link.key == key) else { return Ok(()) };
        let record = match record.text("view").parse().ok().filter(|&view| view != key) {
            Some(key) => record.with("link", Link { key, ..link }.to_string()).with("role", "view"),
            None => record.with("role", "replaced"),
        };
        self.set_listing(board, Some(record)).await
    }

    pub async fn unsent_edits(&self, board: BoardId) -> Result<u64, String> {
        self.0.count(EDITS, &format!("{board}/")).await.map_err(|error| describe(&error))
    }

    /// Removes a board from the list, with all its unsent work.
    pub async fn forget(&self, board: BoardId) -> Result<(), String> {
        let prefix = format!("{board}/");
        for store in [EDITS, IMAGES] {
            let found = self.scan(store, &prefix).await?.into_iter();
            self.write(store, found.map(|(key, _)| (format!("{prefix}{key}"), None)).collect())
                .await?;
        }
        self.set_listing(board, None).await
    }
}
