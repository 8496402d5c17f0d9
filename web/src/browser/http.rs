//! Requests to a relay, with errors that can be shown as they are.
//!
//! A request ends when nothing has moved for too long, so a slow one may take any time. Dropping
//! its future cancels it. `fetch` says nothing of an upload's progress, hence `XMLHttpRequest`.

use super::time;
use crate::refusals;
use catalogue::tr;
use js_sys::{Function, Promise};
use protocol::session::Refusal;
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ProgressEvent, XmlHttpRequest, XmlHttpRequestResponseType};

const PATIENCE_MS: f64 = 30_000.0;
/// For an answer that begins only when a long job is done, such as an export.
const JOB_PATIENCE_MS: f64 = 900_000.0;
const CHECK_MS: u32 = 250;

#[derive(Clone, Debug)]
pub struct Failure {
    /// The HTTP status, or `None` if no answer came.
    pub status: Option<u16>,
    pub message: String,
    /// What the relay gave as its reason, if that has a code.
    pub refusal: Option<Refusal>,
}

impl Failure {
    pub fn unanswered(message: String) -> Self {
        Self { status: None, message, refusal: None }
    }

    /// Whether the request itself was at fault, so that repeating it is no use.
    pub fn is_final(&self) -> bool {
        self.status.is_some_and(|code| (400..500).contains(&code) && ![408, 429].contains(&code))
    }
}

impl From<JsValue> for Failure {
    fn from(_: JsValue) -> Self {
        // Browsers don't tell scripts why a request failed.
        Self::unanswered(tr!("request-unreachable"))
    }
}

/// Lets someone other than a request's sender watch it, or cancel it.
#[derive(Clone, Default)]
pub struct Transfer(Rc<Progress>);

#[derive(Default)]
struct Progress {
    moved_at: Cell<f64>,
    share_sent: Cell<f64>,
    share_received: Cell<Option<f64>>,
    is_cancelled: Cell<bool>,
}

impl Transfer {
    pub fn cancel(&self) {
        self.0.is_cancelled.set(true);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.get()
    }

    /// How much of the body has gone, from 0 to 1.
    pub fn share_sent(&self) -> f64 {
        self.0.share_sent.get()
    }

    /// How much of the answer is here, from 0 to 1, once it has begun.
    pub fn share_received(&self) -> Option<f64> {
        self.0.share_received.get()
    }
}

pub struct Request {
    method: String,
    /// Under a relay's base URL.
    path: String,
    key: Option<String>,
    body: Option<Blob>,
    patience_ms: f64,
    pub is_repeatable: bool,
    pub transfer: Transfer,
}

impl Request {
    pub fn new(method: &str, path: &str) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            key: None,
            body: None,
            patience_ms: PATIENCE_MS,
            is_repeatable: method != "POST",
            transfer: Transfer::default(),
        }
    }

    /// Sends this as the bearer token.
    pub fn with_key(self, key: Option<String>) -> Self {
        Self { key, ..self }
    }

    pub fn with_body(self, body: Option<&Blob>) -> Self {
        Self { body: body.cloned(), ..self }
    }

    pub fn watched_by(self, transfer: &Transfer) -> Self {
        Self { transfer: transfer.clone(), ..self }
    }

    /// For a POST that does no harm if it is done twice.
    pub fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    /// For work that may keep the relay quiet for minutes.
    pub fn long_job(self) -> Self {
        Self { patience_ms: JOB_PATIENCE_MS, ..self }
    }

    /// Sends it to the relay at `base`. Any status but success is a failure.
    pub async fn send_to(&self, base: &str) -> Result<Response, Failure> {
        self.send_until(base, &|_| false).await
    }

    /// As [`Self::send_to`], but `gives_up` is asked now and then whether to stop early. It is told
    /// for how many milliseconds nothing has moved.
    pub async fn send_until(
        &self,
        base: &str,
        gives_up: &dyn Fn(f64) -> bool,
    ) -> Result<Response, Failure> {
        let exchange = Exchange::start(base, self)?;
        while exchange.request.ready_state() != XmlHttpRequest::DONE {
            let quiet_ms = time::precise() - self.transfer.0.moved_at.get();
            if self.transfer.is_cancelled() {
                return Err(Failure::unanswered(tr!("request-cancelled")));
            } else if quiet_ms > self.patience_ms || gives_up(quiet_ms) {
                return Err(Failure::unanswered(tr!("request-timed-out")));
            }
            let ended = Promise::new(&mut |end, _| exchange.request.set_onloadend(Some(&end)));
            time::within(CHECK_MS, JsFuture::from(ended)).await;
        }
        let response = Response(exchange.request.clone());
        let status = match response.0.status()? {
            0 => return Err(JsValue::NULL.into()),
            200..300 => return Ok(response),
            status => status,
        };
        let refusal = response.header(Refusal::HEADER).and_then(|it| Refusal::from_header(&it));
        let message = match (&refusal, response.header("Content-Type")) {
            (Some(refusal), _) => refusals::explain(refusal),
            (_, Some(kind)) if kind.starts_with("text/plain") => {
                response.text().await?.trim().into()
            }
            // A proxy in front of the relay answers with a whole page, which is no use as a message.
            _ => tr!("request-status", status),
        };
        Err(Failure { status: Some(status), message, refusal })
    }
}

/// A request on its way, which stops when this is dropped.
struct Exchange {
    request: XmlHttpRequest,
    _listener: Closure<dyn Fn(ProgressEvent)>,
}

impl Exchange {
    fn start(base: &str, wanted: &Request) -> Result<Self, JsValue> {
        let (request, progress) = (XmlHttpRequest::new()?, wanted.transfer.0.clone());
        request.open(&wanted.method, &format!("{base}{}", wanted.path))?;
        request.set_response_type(XmlHttpRequestResponseType::Blob);
        if let Some(key) = &wanted.key {
            request.set_request_header("Authorization", &format!("Bearer {key}"))?;
        }
        progress.moved_at.set(time::precise());
        progress.share_sent.set(0.0);
        progress.share_received.set(None);
        let listener = Closure::<dyn Fn(ProgressEvent)>::new(move |event: ProgressEvent| {
            progress.moved_at.set(time::precise());
            let is_answer = event.target().is_some_and(|it| it.has_type::<XmlHttpRequest>());
            if is_answer && event.total() > 0.0 {
                progress.share_received.set(Some(event.loaded() / event.total()));
            } else if event.total() > 0.0 {
                progress.share_sent.set(event.loaded() / event.total());
            }
        });
        let callback: &Function = listener.as_ref().unchecked_ref();
        request.set_onprogress(Some(callback));
        if wanted.body.is_some() {
            request.upload()?.set_onprogress(Some(callback));
        }
        let exchange = Self { request, _listener: listener };
        exchange.request.send_with_opt_blob(wanted.body.as_ref())?;
        Ok(exchange)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.request.set_onprogress(None);
        let _ = self.request.upload().map(|upload| upload.set_onprogress(None));
        if self.request.ready_state() != XmlHttpRequest::DONE {
            let _ = self.request.abort();
        }
    }
}

/// An answer that has all arrived.
pub struct Response(XmlHttpRequest);

impl Response {
    pub fn header(&self, name: &str) -> Option<String> {
        self.0.get_response_header(name).ok()?
    }

    pub fn body(&self) -> Result<Blob, Failure> {
        // Some browsers give an empty body as null.
        Ok(self.0.response()?.dyn_into().or_else(|_| Blob::new())?)
    }

    pub async fn text(&self) -> Result<String, Failure> {
        Ok(JsFuture::from(self.body()?.text()).await?.as_string().unwrap_or_default())
    }

    pub async fn bytes(&self) -> Result<Vec<u8>, Failure> {
        Ok(super::blobs::bytes_of(&self.body()?).await?)
    }
}
