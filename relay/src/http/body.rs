//! Reads a request's body within a size and a time, and sends a response's in small pieces.
//!
//! However slow a connection is, it holds a piece or two of a large body in memory.

use super::failure::Failure;
use crate::relay::Relay;
use crate::transfer::{Folder, NoRoom, PIECE_BYTES, Spool, off_thread};
use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::StreamExt;
use protocol::board::BoardId;
use protocol::session::Cause;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

const MAX_POST: ByteSize = ByteSize::kib(64);
/// It lists the ids of a selection.
pub const MAX_EXPORT_POST: ByteSize = ByteSize::mib(2);
/// A body has this long, and then must keep up a slow phone's pace.
const GRACE: Duration = Duration::from_secs(10);
const LEAST_BYTES_PER_SECOND: u64 = 8 * 1024;
/// A download that takes nothing for this long is ended.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// What a body is called when it is refused.
#[derive(Clone, Copy)]
pub enum Content {
    Image,
    Pdf,
    Request,
}

impl Content {
    pub fn check_length(self, length: u64, limit: ByteSize) -> Result<(), Failure> {
        let cause = match self {
            _ if length <= limit.0 => return Ok(()),
            Self::Image => Cause::ImageTooLarge { limit: limit.to_string() },
            Self::Pdf => Cause::PdfTooLarge { limit: limit.to_string() },
            Self::Request => Cause::RequestTooLarge { limit: limit.to_string() },
        };
        Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, cause))
    }
}

struct Arriving {
    chunks: BodyDataStream,
    limit: ByteSize,
    what: Content,
    started: Option<Instant>,
    length: u64,
}

impl Arriving {
    fn new(body: Body, limit: ByteSize, what: Content) -> Result<Self, Failure> {
        what.check_length(body.size_hint().lower(), limit)?;
        Ok(Self { chunks: body.into_data_stream(), limit, what, started: None, length: 0 })
    }

    async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        let (too_slow, cut_short) = match self.what {
            Content::Image => (Cause::ImageTooSlow, Cause::ImageCutShort),
            Content::Pdf | Content::Request => (Cause::RequestTooSlow, Cause::RequestCutShort),
        };
        let earned = Duration::from_secs(self.length / LEAST_BYTES_PER_SECOND);
        let deadline = *self.started.get_or_insert_with(Instant::now) + GRACE + earned;
        let chunk = timeout_at(deadline, self.chunks.next())
            .await
            .map_err(|_| Failure::new(StatusCode::REQUEST_TIMEOUT, too_slow))?
            .transpose()
            .map_err(|_| Failure::new(StatusCode::BAD_REQUEST, cut_short))?;
        self.length += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        self.what.check_length(self.length, self.limit).map(|()| chunk)
    }
}

/// Reads a body that may be large, within its board's share of the disk.
pub async fn receive(
    relay: &Relay,
    board: BoardId,
    body: Body,
    limit: ByteSize,
    what: Content,
) -> Result<Spool, Failure> {
    let most = body.size_hint().upper().unwrap_or(limit.0);
    let mut arriving = Arriving::new(body, limit, what)?;
    let spool = Spool::up_to(Folder::best(relay.folder.path()), board, most).await;
    let mut spool = spool.map_err(failure)?;
    while let Some(chunk) = arriving.next().await? {
        let written = off_thread(move || spool.write_all(&chunk).map(|()| spool));
        spool = written.await.map_err(failure)?;
    }
    Ok(spool.finished())
}

/// Gives every handler of a POST a body that has all arrived. An export or a PDF's import reads its
/// own, which may be large, once it has checked the key.
pub async fn bound_posts(request: Request, next: Next) -> Result<Response, Failure> {
    let reads_its_own = ["/export", "/pdf"].iter().any(|end| request.uri().path().ends_with(end));
    if request.method() != Method::POST || reads_its_own {
        return Ok(next.run(request).await);
    }
    let (head, body) = request.into_parts();
    let (mut arriving, mut bytes) = (Arriving::new(body, MAX_POST, Content::Request)?, Vec::new());
    while let Some(chunk) = arriving.next().await? {
        bytes.extend_from_slice(&chunk);
    }
    Ok(next.run(Request::from_parts(head, bytes.into())).await)
}

/// A want of room may pass, so it asks the caller to try again.
pub fn failure(error: impl Into<anyhow::Error>) -> Failure {
    let error = error.into();
    let is_full = |cause: &(dyn std::error::Error + 'static)| {
        let kind = cause.downcast_ref().map(io::Error::kind);
        cause.is::<NoRoom>() || kind == Some(io::ErrorKind::StorageFull)
    };
    match error.chain().any(is_full) {
        true => Failure::unavailable(Cause::NoRoomForTransfer),
        false => error.into(),
    }
}

pub async fn send(spool: Arc<Spool>) -> Result<Body, Failure> {
    send_in_pieces(spool.length(), move |start| {
        let spool = spool.clone();
        async move { Ok(off_thread(move || spool.read(start, PIECE_BYTES)).await?) }
    })
    .await
}

/// Reads each piece when the connection has taken the last. A failure after the first breaks the
/// download, so that half of a file never looks whole.
pub async fn send_in_pieces<Piece: Future<Output = anyhow::Result<Vec<u8>>> + Send>(
    length: u64,
    piece_at: impl Fn(u64) -> Piece + Send + 'static,
) -> Result<Body, Failure> {
    if length == 0 {
        return Ok(Body::empty());
    }
    let first = piece_at(0).await?;
    let (mut sent, mut next) = (first.len() as u64, Some(first));
    // The body asks for each piece, so none is read ahead to wait in memory.
    let (asking, mut asked) = mpsc::channel::<oneshot::Sender<_>>(1);
    tokio::spawn(async move {
        while let Ok(Some(asker)) = timeout(STALL_TIMEOUT, asked.recv()).await {
            let piece = match next.take() {
                Some(first) => Ok(Some(first)),
                None if sent >= length => Ok(None),
                None => piece_at(sent).await.map(|piece| {
                    sent += piece.len() as u64;
                    Some(piece).filter(|piece| !piece.is_empty())
                }),
            };
            let _ = asker.send(piece);
        }
    });
    Ok(Body::from_stream(futures_util::stream::try_unfold(asking, async |asking| {
        let (asker, answer) = oneshot::channel();
        anyhow::ensure!(asking.send(asker).await.is_ok(), "the download stalled");
        Ok(answer.await??.map(|piece| (piece, asking)))
    })))
}
