//! Counts the bytes that requests took from the network, as the browser itself reports them.
//!
//! Unlike the size of a body, that allows for headers, failed requests and the browser's cache.

use super::leak;
use js_sys::{Array, Function, Object, Reflect};
use std::cell::Cell;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type PerformanceObserver;

    #[wasm_bindgen(constructor)]
    fn new(callback: &Function) -> PerformanceObserver;

    #[wasm_bindgen(method)]
    fn observe(this: &PerformanceObserver, options: &Object);

    type EntryList;

    #[wasm_bindgen(method, js_name = getEntries)]
    fn entries(this: &EntryList) -> Array;
}

/// A running total, since the page began to load, for the addresses that `counts` accepts. It stays
/// `None` where the browser gives no sizes, as Safari doesn't before 16.4.
pub fn count(counts: fn(&str) -> bool) -> &'static Cell<Option<u64>> {
    let total = leak(Cell::new(None));
    let add = Closure::<dyn Fn(EntryList)>::new(move |list: EntryList| {
        for entry in list.entries() {
            let field = |name: &str| Reflect::get(&entry, &name.into()).unwrap_or_default();
            if let Some(size) = field("transferSize").as_f64()
                && field("name").as_string().is_some_and(|address| counts(&address))
            {
                total.set(Some(total.get().unwrap_or(0) + size as u64));
            }
        }
    });
    let options = Object::new();
    let _ = Reflect::set(&options, &"type".into(), &"resource".into());
    let _ = Reflect::set(&options, &"buffered".into(), &true.into());
    PerformanceObserver::new(add.into_js_value().unchecked_ref()).observe(&options);
    total
}
