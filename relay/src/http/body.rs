//! Reads a request's body within a size and a time.

use super::failure::Failure;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::StreamExt;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

const MAX_POST: ByteSize = ByteSize::kib(64);
/// It lists the ids of a selection.
pub const MAX_EXPORT_POST: ByteSize = ByteSize::mib(2);
/// A body has this long, and then must keep up a slow phone's pace.
const GRACE: Duration = Duration::from_secs(10);
const LEAST_BYTES_PER_SECOND: u64 = 8 * 1024;

/// `what` starts a sentence.
pub async fn read(body: Body, limit: ByteSize, what: &str) -> Result<Bytes, Failure> {
    let too_large = || {
        Failure(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("{what} is over this relay's limit of {limit}."),
        )
    };
    let too_slow = |_| Failure(StatusCode::REQUEST_TIMEOUT, format!("{what} came too slowly."));
    if body.size_hint().lower() > limit.0 {
        return Err(too_large());
    }
    let (started, mut chunks, mut bytes) = (Instant::now(), body.into_data_stream(), Vec::new());
    loop {
        let earned = Duration::from_secs(bytes.len() as u64 / LEAST_BYTES_PER_SECOND);
        let chunk = timeout_at(started + GRACE + earned, chunks.next()).await.map_err(too_slow)?;
        let Some(chunk) = chunk else { return Ok(bytes.into()) };
        let chunk = chunk.map_err(|_| Failure::bad_request(format!("{what} was cut short.")))?;
        if (bytes.len() + chunk.len()) as u64 > limit.0 {
            return Err(too_large());
        }
        bytes.extend(chunk);
    }
}

/// Gives every handler of a POST a body that has all arrived.
pub async fn bound_posts(request: Request, next: Next) -> Result<Response, Failure> {
    if request.method() != Method::POST {
        return Ok(next.run(request).await);
    }
    let (head, body) = request.into_parts();
    let limit = if head.uri.path().ends_with("/export") { MAX_EXPORT_POST } else { MAX_POST };
    let body = read(body, limit, "The request").await?;
    Ok(next.run(Request::from_parts(head, body.into())).await)
}
