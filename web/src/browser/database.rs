//! IndexedDB as a few maps from text to records.
//!
//! A write is queued by the call itself, not by awaiting its result. So writes take effect in the
//! order of the calls, and one made just before the page closes is not left behind.
//!
//! A browser may close the connection, as iOS does in the background, or never answer. Every call
//! here ends, and one that fails gives up its connection so that the next can open another.

use super::dom::{self, window};
use super::time;
use catalogue::tr;
use js_sys::{Array, Function, Promise, Reflect};
use std::cell::{Cell, RefCell};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, IdbDatabase, IdbKeyRange, IdbObjectStore, IdbRequest, IdbTransactionMode};

const OPENING_MS: u32 = 4000;
/// Enough for a slow phone to move a hundred megabytes.
const WORKING_MS: u32 = 20_000;

#[derive(Clone, Copy)]
pub struct Database(&'static Shared);

struct Shared {
    name: &'static str,
    version: u32,
    stores: &'static [&'static str],
    connection: RefCell<Option<IdbDatabase>>,
    losses: Cell<u32>,
}

impl Database {
    /// Those of `stores` that it lacks are made when it is first opened.
    pub fn new(name: &'static str, version: u32, stores: &'static [&str]) -> Self {
        let (connection, losses) = Default::default();
        Self(Box::leak(Box::new(Shared { name, version, stores, connection, losses })))
    }

    pub fn is_open(&self) -> bool {
        self.0.connection.borrow().is_some()
    }

    /// How many connections have ended. What was stored may have gone with one, as when the person
    /// clears the site's data.
    pub fn losses(&self) -> u32 {
        self.0.losses.get()
    }

    /// Makes a connection, unless there is one. One that comes too late is still used.
    pub async fn open(&self) -> Result<(), JsValue> {
        if self.is_open() {
            return Ok(());
        }
        let factory = window().indexed_db()?.ok_or_else(|| tr!("storage-missing"))?;
        let request = factory.open_with_u32(self.0.name, self.0.version)?;
        let on = |name, act: fn(&Self, IdbDatabase)| {
            let (database, opening) = (*self, request.clone());
            dom::on(&request, name, move |_: Event| {
                if let Ok(connection) = opening.result() {
                    act(&database, connection.unchecked_into());
                }
            });
        };
        on("upgradeneeded", Self::make_stores);
        on("success", Self::adopt);
        // The answer is awaited after those listeners have run.
        time::within(OPENING_MS, answer(&request)).await.ok_or_else(silent)?.map(drop)
    }

    fn make_stores(&self, connection: IdbDatabase) {
        let existing = connection.object_store_names();
        for store in self.0.stores.iter().filter(|store| !existing.contains(store)) {
            let _ = connection.create_object_store(store);
        }
    }

    fn adopt(&self, connection: IdbDatabase) {
        if self.is_open() {
            return connection.close();
        }
        // Staying open would leave a tab with a newer version of the page waiting for ever.
        for name in ["close", "versionchange"] {
            let (database, ended) = (*self, connection.clone());
            dom::on(&connection, name, move |_: Event| database.give_up(&ended));
        }
        self.0.connection.replace(Some(connection));
    }

    fn give_up(&self, connection: &IdbDatabase) {
        connection.close();
        if self.0.connection.borrow_mut().take_if(|current| current == connection).is_some() {
            self.0.losses.set(self.losses() + 1);
        }
    }

    /// Starts something on the connection at once, and gives that up if it fails.
    fn run<T, F: Future<Output = Result<T, JsValue>>>(
        &self,
        start: &dyn Fn(&IdbDatabase) -> Result<F, JsValue>,
    ) -> impl Future<Output = Result<T, JsValue>> + use<T, F> {
        let (database, connection) = (*self, self.0.connection.borrow().clone());
        let started = connection.map(|connection| (start(&connection), connection));
        async move {
            let (work, connection) = started.ok_or_else(|| tr!("storage-closed"))?;
            let result = async { time::within(WORKING_MS, work?).await.ok_or_else(silent)? }.await;
            result.inspect_err(|_| database.give_up(&connection))
        }
    }

    /// Puts each record, or deletes the key where there is none, all or nothing. It needs an
    /// [open](Self::open) connection.
    pub fn write(
        &self,
        store: &str,
        changes: &[(String, Option<JsValue>)],
    ) -> impl Future<Output = Result<(), JsValue>> + use<> {
        self.run(&|connection| write(connection, store, changes))
    }

    pub async fn count(&self, store: &str, prefix: &str) -> Result<u64, JsValue> {
        let range = starting_with(prefix)?;
        let count = self.read(store, &|store| Ok(answer(&store.count_with_key(&range)?))).await?;
        Ok(count.as_f64().unwrap_or_default() as u64)
    }

    /// Every record whose key starts with `prefix`, in order of key.
    pub async fn scan(&self, store: &str, prefix: &str) -> Result<Vec<(String, JsValue)>, JsValue> {
        let range = starting_with(prefix)?;
        let start = |store: IdbObjectStore| {
            let keys = answer(&store.get_all_keys_with_key(&range)?);
            let records = answer(&store.get_all_with_key(&range)?);
            Ok(async { Ok((Array::from(&keys.await?), Array::from(&records.await?))) })
        };
        let (keys, records) = self.read(store, &start).await?;
        Ok(keys.iter().map(|key| key.as_string().unwrap_or_default()).zip(records.iter()).collect())
    }

    /// A connection may be found dead only by using it, so a read gets a second try.
    async fn read<T, F: Future<Output = Result<T, JsValue>>>(
        &self,
        store: &str,
        start: &dyn Fn(IdbObjectStore) -> Result<F, JsValue>,
    ) -> Result<T, JsValue> {
        let start = |it: &IdbDatabase| start(it.transaction_with_str(store)?.object_store(store)?);
        self.open().await?;
        if let Ok(found) = self.run(&start).await {
            return Ok(found);
        }
        self.open().await?;
        self.run(&start).await
    }
}

fn write(
    connection: &IdbDatabase,
    store: &str,
    changes: &[(String, Option<JsValue>)],
) -> Result<impl Future<Output = Result<(), JsValue>> + use<>, JsValue> {
    let writing = connection.transaction_with_str_and_mode(store, IdbTransactionMode::Readwrite)?;
    let store = writing.object_store(store)?;
    for (key, record) in changes {
        match record {
            Some(record) => store.put_with_key(record, &key.into())?,
            None => store.delete(&key.into())?,
        };
    }
    // Without this the commit waits for the page's next turn, which may never come.
    Reflect::get(&writing, &"commit".into())?.unchecked_into::<Function>().call0(&writing)?;
    let ended = JsFuture::from(Promise::new(&mut |done, failed| {
        writing.set_oncomplete(Some(&done));
        writing.set_onabort(Some(&failed));
    }));
    Ok(
        async move { ended.await.map(drop).map_err(|event| writing.error().map_or(event, Into::into)) },
    )
}

fn starting_with(prefix: &str) -> Result<JsValue, JsValue> {
    Ok(IdbKeyRange::bound(&prefix.into(), &format!("{prefix}\u{ffff}").into())?.into())
}

fn answer(request: &IdbRequest) -> impl Future<Output = Result<JsValue, JsValue>> + use<> {
    let request = request.clone();
    let ended = JsFuture::from(Promise::new(&mut |done, failed| {
        request.set_onsuccess(Some(&done));
        request.set_onerror(Some(&failed));
    }));
    async move {
        match ended.await {
            Ok(_) => request.result(),
            Err(event) => Err(request.error()?.map_or(event, Into::into)),
        }
    }
}

fn silent() -> JsValue {
    tr!("storage-silent").into()
}
