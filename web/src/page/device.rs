//! What this browser keeps in IndexedDB: unsent edits, unsent images and the recent boards.
//!
//! Every record is an object with a `version`, and a key that starts with its board's id. A record
//! of a version that this page doesn't know is left alone. The formats never change.

use crate::browser::database::Database;
use crate::browser::describe;
use js_sys::{Object, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

/// `BOARD/EDIT`: `key`, of the link that it was made with, and `bytes`, as the client gave them.
pub const EDITS: &str = "edits";
/// `BOARD/IMAGE`: `key`, `bytes` and their media `type`.
pub const IMAGES: &str = "images";
/// `BOARD`: a `link` that is no owner's, that link's `role`, `title`, `opened` and `thumbnail`.
pub const BOARDS: &str = "boards";

const VERSION: f64 = 1.0;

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

    pub fn bytes(&self) -> Vec<u8> {
        self.field("bytes").dyn_ref().map(Uint8Array::to_vec).unwrap_or_default()
    }

    fn field(&self, field: &str) -> JsValue {
        Reflect::get(&self.0, &field.into()).unwrap_or_default()
    }
}

/// Where the browser forbids storage, nothing is found and every write fails with the cause.
#[derive(Clone)]
pub struct Device(Result<Database, JsValue>);

impl Device {
    pub async fn open() -> Self {
        Self(Database::open("quadboard", 1, &[EDITS, IMAGES, BOARDS]).await)
    }

    /// Queues puts and deletes at once. Awaiting the result is optional.
    pub fn write(
        &self,
        store: &str,
        changes: Vec<(String, Option<Record>)>,
    ) -> impl Future<Output = Result<(), String>> + use<> {
        let changes: Vec<_> = changes.into_iter().map(|(k, r)| (k, r.map(|r| r.0))).collect();
        let writing = self.0.clone().map(|database| database.write(store, &changes));
        async move { async { writing?.await }.await.map_err(|error| describe(&error)) }
    }

    /// The records whose keys start with `prefix`, in order, each with the rest of its key.
    pub async fn scan(&self, store: &str, prefix: &str) -> Vec<(String, Record)> {
        let Ok(database) = &self.0 else { return Vec::new() };
        let found = database.scan(store, prefix).await.unwrap_or_default().into_iter();
        let found = found.map(|(key, record)| (key[prefix.len()..].to_owned(), Record(record)));
        found.filter(|(_, record)| record.number("version") == VERSION).collect()
    }

    pub async fn count(&self, store: &str, prefix: &str) -> u64 {
        let Ok(database) = &self.0 else { return 0 };
        database.count(store, prefix).await.unwrap_or(0)
    }
}
