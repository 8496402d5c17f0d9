//! Many HTTP requests at once over one byte stream, as HTTP/2.
//!
//! Each body has a window of its own, so a slow reader holds up nobody and costs one window of
//! memory. Boards take turns on the stream. And however many requests there are, the network sees
//! one connection, which leaves the relay's other traffic its share of a slow link.

mod body;
#[cfg(test)]
mod tests;

use crate::transfer::{Queue, Turns};
use axum::Router;
use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::{self, HeaderMap, Uri, Version};
use axum::response::Response;
use bytes::Bytes;
use h2::RecvStream;
use h2::client::SendRequest;
use h2::server::SendResponse;
use protocol::board::BoardId;
use std::future::poll_fn;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tower_service::Service;

/// Requests under way. More wait for a place.
const MAX_REQUESTS: usize = 4096;
const MAX_REQUESTS_PER_BOARD: usize = 1024;
const PLACE_TIMEOUT: Duration = Duration::from_secs(60);
/// The bytes of one body that may be sent and unread.
const WINDOW: u32 = 64 << 10;
/// So large that unread bodies never fill it.
const CONNECTION_WINDOW: u32 = 2 * MAX_REQUESTS as u32 * WINDOW;
const MAX_HEAD_BYTES: u32 = 256 << 10;
/// Pieces of bodies that may be waiting to be written.
const TURNS: usize = 4;
const TURNS_PER_BOARD: usize = 2;
/// From the end of a request to the start of its answer. Restoring a large board takes minutes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the body broke off at its source")]
    Source,
    #[error("no place became free")]
    Busy,
    #[error("nothing moved for too long")]
    Stalled,
    #[error(transparent)]
    Broken(#[from] h2::Error),
}

/// The end that asks. The stream closes once this has been dropped and every request has ended.
pub struct Tunnel {
    requests: SendRequest<Bytes>,
    connection: JoinHandle<Result<(), h2::Error>>,
    places: Turns,
    turns: Turns,
}

impl Tunnel {
    pub async fn open(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Self, Error> {
        let (requests, connection) = h2::client::Builder::new()
            .initial_window_size(WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(MAX_HEAD_BYTES)
            .max_local_error_reset_streams(None)
            .enable_push(false)
            .handshake(stream)
            .await?;
        Ok(Self {
            requests,
            connection: tokio::spawn(connection),
            places: Turns::new(MAX_REQUESTS, MAX_REQUESTS_PER_BOARD),
            turns: Turns::new(TURNS, TURNS_PER_BOARD),
        })
    }

    pub fn is_open(&self) -> bool {
        !self.connection.is_finished()
    }

    pub async fn request(&self, request: Request) -> Result<Response, Error> {
        let (mut head, body) = request.into_parts();
        let board = board_in(&head.uri);
        let (places, turns) = (self.places.queue_of(board), self.turns.queue_of(board));
        let place = timeout(PLACE_TIMEOUT, places.take()).await.map_err(|_| Error::Busy)?;

        let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
        let uri = Uri::builder().scheme("http").authority("localhost").path_and_query(path).build();
        (head.uri, head.version) = (uri.map_err(|_| Error::Source)?, Version::HTTP_2);
        keep_end_to_end(&mut head.headers);
        let mut requests = self.requests.clone().ready().await?;
        let empty = body.is_end_stream();
        let (answer, stream) = requests.send_request(http::Request::from_parts(head, ()), empty)?;

        let give_up = async {
            // A refusal ends the upload early, and is then on its way as the answer.
            if !empty && let Err(error @ Error::Source) = body::send(body, stream, turns).await {
                return error;
            }
            tokio::time::sleep(ANSWER_TIMEOUT).await;
            Error::Stalled
        };
        let (mut head, stream) = tokio::select! {
            biased;
            error = give_up => return Err(error),
            answer = answer => answer?.into_parts(),
        };
        head.version = Version::default();
        let body = body::receive(&head.headers, stream, Some(place));
        Ok(Response::from_parts(head, body))
    }
}

/// The board in a path such as `/api/boards/BOARD/export`.
fn board_in(uri: &Uri) -> Option<BoardId> {
    uri.path().split('/').nth(3)?.parse().ok()
}

/// The end that answers. It returns when the stream ends.
pub async fn answer(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: Router,
) -> Result<(), Error> {
    // This end hears that a request is over later than the other does, so it allows more.
    let most = 2 * MAX_REQUESTS;
    let handshake = h2::server::Builder::new()
        .initial_window_size(WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_header_list_size(MAX_HEAD_BYTES)
        .max_concurrent_streams(most as u32)
        // A whole class that closes its tabs is no attack, and must not end the others' requests.
        .max_pending_accept_reset_streams(most)
        .max_local_error_reset_streams(None)
        .handshake(stream);
    let mut connection =
        timeout(HANDSHAKE_TIMEOUT, handshake).await.map_err(|_| Error::Stalled)??;
    let turns = Turns::new(TURNS, TURNS_PER_BOARD);
    while let Some((request, reply)) = connection.accept().await.transpose()? {
        let turns = turns.queue_of(board_in(request.uri()));
        tokio::spawn(answer_one(request, reply, routes.clone(), turns));
    }
    Ok(())
}

async fn answer_one(
    request: http::Request<RecvStream>,
    mut reply: SendResponse<Bytes>,
    mut routes: Router,
    turns: Queue,
) -> Result<(), Error> {
    let (head, stream) = request.into_parts();
    let body = body::receive(&head.headers, stream, None);
    let Ok(response) = tokio::select! {
        response = routes.call(Request::from_parts(head, body)) => response,
        _ = poll_fn(|context| reply.poll_reset(context)) => return Ok(()),
    };
    let (mut head, body) = response.into_parts();
    keep_end_to_end(&mut head.headers);
    let empty = body.is_end_stream();
    let stream = reply.send_response(Response::from_parts(head, ()), empty)?;
    if empty { Ok(()) } else { body::send(body, stream, turns).await }
}

/// Drops the headers that speak of one connection, most of which HTTP/2 forbids.
fn keep_end_to_end(headers: &mut HeaderMap) {
    for name in [
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-connection",
        "te",
        "transfer-encoding",
        "upgrade",
    ] {
        headers.remove(name);
    }
}
