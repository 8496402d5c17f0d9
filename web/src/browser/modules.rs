//! Fetches and runs the parts of the page that the first screen does without.
//!
//! Their folder is named after their content, and `index.html` names the folder. So a relay of
//! another build has no such file, and never gives a module that this page would misread.

use super::http::Request;
use super::location::home_url;
use super::{describe, dom};
use catalogue::tr;
use js_sys::{Function, Object, Promise, Reflect, Uint8Array, WebAssembly};
use modules::Module;
use protocol::wire;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::marker::PhantomData;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, future_to_promise};

thread_local! {
    /// The modules that are here or on their way, by name. One that fails is asked for again.
    static COMPILED: RefCell<FxHashMap<&'static str, Promise>> = RefCell::default();
}

/// A running module. Its memory is its own, and is freed with it.
pub struct Instance<M> {
    exports: Object,
    module: PhantomData<M>,
}

impl<M: Module> Instance<M> {
    /// Fetches the module unless it is here, from `relay` or else from the relay that served the
    /// page. An error is a clause that says why not.
    pub async fn start(relay: &str) -> Result<Self, String> {
        let exports = instantiate(M::NAME, relay).await.map_err(|error| describe(&error))?;
        Ok(Self { exports, module: PhantomData })
    }

    /// Fails only if the module panics or runs out of memory.
    pub fn ask(&self, question: M::Question) -> Result<M::Answer, String> {
        let answer = exchange(&self.exports, wire::encode(&question)).ok();
        answer.and_then(|bytes| wire::decode(&bytes).ok()).ok_or_else(|| tr!("module-stopped"))
    }
}

/// Fetches a module ahead of its use. A failure is told only to someone who then needs it.
pub fn prefetch<M: Module>(relay: &str) {
    let compiled = JsFuture::from(compiled(M::NAME, relay));
    wasm_bindgen_futures::spawn_local(async { drop(compiled.await) });
}

async fn instantiate(name: &'static str, relay: &str) -> Result<Object, JsValue> {
    let module = JsFuture::from(compiled(name, relay)).await?;
    let instance = WebAssembly::instantiate_module(module.unchecked_ref(), &Object::new());
    Ok(JsFuture::from(instance).await?.unchecked_into::<WebAssembly::Instance>().exports())
}

fn compiled(name: &'static str, relay: &str) -> Promise {
    let relay = relay.to_owned();
    let attempt = async move {
        let mut module = fetch(name, &relay).await;
        if module.is_err() && relay != home_url() {
            module = fetch(name, &home_url()).await;
        }
        module.inspect_err(|_| drop(COMPILED.with_borrow_mut(|all| all.remove(name))))
    };
    COMPILED.with_borrow_mut(|all| {
        all.entry(name).or_insert_with(|| future_to_promise(attempt)).clone()
    })
}

async fn fetch(name: &str, relay: &str) -> Result<JsValue, JsValue> {
    let folder = dom::body().get_attribute("data-modules").unwrap_or_default();
    let response = Request::new("GET", &format!("{folder}/{name}.wasm")).send_to(relay).await;
    let file = response.and_then(|it| it.body()).map_err(|failure| match failure.status {
        Some(404) => tr!("module-outdated"),
        _ => tr!("module-not-loaded", cause = failure.message),
    })?;
    let bytes = JsFuture::from(file.array_buffer()).await?;
    let module = JsFuture::from(WebAssembly::compile(&bytes)).await;
    module.map_err(|_| tr!("module-not-loaded", cause = tr!("request-garbled")).into())
}

/// The page's side of [`modules::export`].
fn exchange(exports: &Object, question: Vec<u8>) -> Result<Vec<u8>, JsValue> {
    let export = |name: &str| Reflect::get(exports, &name.into());
    let call = |name, argument: u32| {
        let result = export(name)?.unchecked_into::<Function>().call1(exports, &argument.into())?;
        // Wasm's integers come out signed.
        Ok::<_, JsValue>(result.as_f64().unwrap_or_default() as i32 as u32)
    };
    // Any call may grow the memory, which ends every view of it.
    let buffer = |length| {
        let address = call("address", 0)?;
        let memory = export("memory")?.unchecked_into::<WebAssembly::Memory>().buffer();
        Ok::<_, JsValue>(Uint8Array::new_with_byte_offset_and_length(&memory, address, length))
    };
    let length = question.len() as u32;
    call("resize", length)?;
    buffer(length)?.copy_from(&question);
    Ok(buffer(call("answer", 0)?)?.to_vec())
}
