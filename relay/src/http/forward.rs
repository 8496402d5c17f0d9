//! An edge has no disk, so it passes the board routes (images, tiles, export, history, new boards) to
//! its keeper, which also checks the key.

use super::State;
use super::failure::Failure;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{self, HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::sync::{Semaphore, mpsc, oneshot};

const CHUNK: usize = 32 * 1024;
/// A browser that takes nothing for this long loses its turn.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

static AGENT: LazyLock<ureq::Agent> = LazyLock::new(crate::remote::agent);
/// Each holds a thread.
static REQUESTS: Semaphore = Semaphore::const_new(16);
/// Each may hold a whole image.
static UPLOADS: Semaphore = Semaphore::const_new(2);

pub async fn to_keeper(app: State, request: Request, next: Next) -> Response {
    if !app.relay.is_edge() || !request.uri().path().starts_with("/api/boards") {
        return next.run(request).await;
    }
    forward(app, request).await.into_response()
}

fn unavailable(cause: impl std::fmt::Display) -> Failure {
    Failure(StatusCode::SERVICE_UNAVAILABLE, format!("This relay has no disk, and {cause}."))
}

/// Drops the headers that speak of one connection, or of the page's origin.
fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in [header::HOST, header::CONNECTION, header::TRANSFER_ENCODING, header::ORIGIN] {
        headers.remove(name);
    }
    headers
}

async fn forward(app: State, request: Request) -> Result<Response, Failure> {
    let keeper =
        app.relay.lock().hub.keeper_url().ok_or_else(|| unavailable("no keeper is in reach"))?;
    let (mut head, body) = request.into_parts();
    let upload = if head.method == http::Method::PUT { UPLOADS.acquire().await.ok() } else { None };
    let body = match upload {
        Some(_) => super::body::read(body, app.limits.max_image_size, "The image").await?,
        None => super::body::read(body, super::body::MAX_EXPORT_POST, "The request").await?,
    };
    let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
    head.uri = format!("{keeper}{path}").parse().map_err(unavailable)?;
    (head.headers, head.version) = (end_to_end(head.headers), http::Version::HTTP_11);
    head.extensions.clear();

    let (answer, answered) = oneshot::channel();
    let (chunks, mut arriving) = mpsc::channel(4);
    let (turn, runtime) = (REQUESTS.acquire().await, tokio::runtime::Handle::current());
    let agent = AGENT.clone();
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let response = match head.method {
            http::Method::GET => agent.run(http::Request::from_parts(head, ())),
            _ => agent.run(http::Request::from_parts(head, &body[..])),
        };
        drop((body, upload));
        let (head, body) = match response {
            Ok(response) => response.into_parts(),
            Err(error) => return drop(answer.send(Err(error))),
        };
        let _ = answer.send(Ok(head));
        let mut body = body.into_reader();
        loop {
            let mut chunk = Vec::new();
            let read = body.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
            let more = read.as_ref().is_ok_and(|&length| length == CHUNK);
            // An error breaks the browser's download too, so that half an export never looks whole.
            let sent = chunks.send_timeout(read.map(|_| Some(Bytes::from(chunk))), STALL_TIMEOUT);
            if runtime.block_on(sent).is_err() {
                return;
            } else if !more {
                return drop(runtime.block_on(chunks.send_timeout(Ok(None), STALL_TIMEOUT)));
            }
        }
    });

    let mut head = answered.await.map_err(unavailable)?.map_err(|error| {
        tracing::warn!("cannot reach the keeper at {keeper}; check its --public-url: {error}");
        unavailable("its keeper doesn't answer")
    })?;
    head.headers = end_to_end(head.headers);
    let body = futures_util::stream::poll_fn(move |context| {
        let cut_short = || Err(std::io::ErrorKind::UnexpectedEof.into());
        arriving.poll_recv(context).map(|chunk| chunk.unwrap_or_else(cut_short).transpose())
    });
    Ok(Response::from_parts(head, Body::from_stream(body)))
}
