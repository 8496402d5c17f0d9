//! Requests to a relay, with errors that can be shown as they are.

use super::dom::window;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Headers, RequestInit, Response};

#[derive(Clone, Debug)]
pub struct Failure {
    /// The HTTP status, or `None` if no answer came.
    pub status: Option<u16>,
    pub message: String,
}

impl Failure {
    /// Whether the request itself was at fault, so that repeating it is no use.
    pub fn is_final(&self) -> bool {
        self.status.is_some_and(|code| (400..500).contains(&code) && ![408, 429].contains(&code))
    }
}

impl From<JsValue> for Failure {
    fn from(_: JsValue) -> Self {
        // Browsers don't tell scripts why a request failed.
        Self { status: None, message: "the relay can't be reached".into() }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// Sends a request, with `key` as its bearer token. Any status but success is a failure.
pub async fn request(
    method: &str,
    url: &str,
    key: Option<&str>,
    body: Option<&Blob>,
) -> Result<Response, Failure> {
    let (options, headers) = (RequestInit::new(), Headers::new()?);
    if let Some(key) = key {
        headers.set("Authorization", &format!("Bearer {key}"))?;
    }
    options.set_method(method);
    options.set_headers(&headers);
    if let Some(body) = body {
        options.set_body(body);
    }
    let response = JsFuture::from(window().fetch_with_str_and_init(url, &options)).await?;
    let response: Response = response.unchecked_into();
    if response.ok() {
        return Ok(response);
    }
    // A proxy in front of the relay answers with a whole page, which is no use as a message.
    let plain =
        response.headers().get("Content-Type")?.is_some_and(|t| t.starts_with("text/plain"));
    let status = response.status();
    let message = match plain {
        true => text(&response).await?.trim().to_owned(),
        false => format!("the relay answered with status {status}"),
    };
    Err(Failure { status: Some(status), message })
}

pub async fn text(response: &Response) -> Result<String, Failure> {
    Ok(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default())
}

pub async fn bytes(response: &Response) -> Result<Vec<u8>, Failure> {
    Ok(Uint8Array::new(&JsFuture::from(response.array_buffer()?).await?).to_vec())
}

pub async fn blob(response: &Response) -> Result<Blob, Failure> {
    Ok(JsFuture::from(response.blob()?).await?.unchecked_into())
}
