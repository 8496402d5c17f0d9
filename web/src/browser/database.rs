//! IndexedDB as a few maps from text to records.
//!
//! A write is queued by the call itself, not by awaiting its result. So writes take effect in the
//! order of the calls, and one made just before the page closes is not left behind.

use super::dom::{self, window};
use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, IdbDatabase, IdbKeyRange, IdbRequest, IdbTransactionMode};

#[derive(Clone)]
pub struct Database(IdbDatabase);

impl Database {
    /// Opens a database, making those of `stores` that it lacks.
    pub async fn open(name: &str, version: u32, stores: &'static [&str]) -> Result<Self, JsValue> {
        let factory = window().indexed_db()?.ok_or("this browser has no IndexedDB")?;
        let request = factory.open_with_u32(name, version)?;
        let upgrading = request.clone();
        dom::on(&request, "upgradeneeded", move |_: Event| {
            let Ok(database) = upgrading.result().map(IdbDatabase::unchecked_from_js) else {
                return;
            };
            for store in stores.iter().filter(|s| !database.object_store_names().contains(s)) {
                let _ = database.create_object_store(store);
            }
        });
        let database: IdbDatabase = answer(&request).await?.unchecked_into();
        // Staying open would leave a tab with a newer version of the page waiting for ever.
        let outdated = database.clone();
        dom::on(&database, "versionchange", move |_: Event| outdated.close());
        Ok(Self(database))
    }

    /// Puts each record, or deletes the key where there is none, all or nothing.
    pub fn write(
        &self,
        store: &str,
        changes: &[(String, Option<JsValue>)],
    ) -> impl Future<Output = Result<(), JsValue>> + use<> {
        let queued = (|| {
            let writing =
                self.0.transaction_with_str_and_mode(store, IdbTransactionMode::Readwrite)?;
            let store = writing.object_store(store)?;
            for (key, record) in changes {
                match record {
                    Some(record) => store.put_with_key(record, &key.into())?,
                    None => store.delete(&key.into())?,
                };
            }
            // Without this the commit waits for the page's next turn, which may never come.
            Reflect::get(&writing, &"commit".into())?
                .unchecked_into::<Function>()
                .call0(&writing)?;
            let ended = Promise::new(&mut |done, failed| {
                writing.set_oncomplete(Some(&done));
                writing.set_onabort(Some(&failed));
            });
            Ok::<_, JsValue>((writing, JsFuture::from(ended)))
        })();
        async move {
            let (writing, ended) = queued?;
            ended.await.map(drop).map_err(|event| writing.error().map_or(event, Into::into))
        }
    }

    pub async fn count(&self, store: &str, prefix: &str) -> Result<u64, JsValue> {
        let store = self.0.transaction_with_str(store)?.object_store(store)?;
        let count = answer(&store.count_with_key(&starting_with(prefix)?)?).await?;
        Ok(count.as_f64().unwrap_or_default() as u64)
    }

    /// Every record whose key starts with `prefix`, in order of key.
    pub async fn scan(&self, store: &str, prefix: &str) -> Result<Vec<(String, JsValue)>, JsValue> {
        let range = starting_with(prefix)?;
        let store = self.0.transaction_with_str(store)?.object_store(store)?;
        let keys = answer(&store.get_all_keys_with_key(&range)?);
        let records = answer(&store.get_all_with_key(&range)?);
        let (keys, records) = (Array::from(&keys.await?), Array::from(&records.await?));
        Ok(keys.iter().map(|key| key.as_string().unwrap_or_default()).zip(records.iter()).collect())
    }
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
