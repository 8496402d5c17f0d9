//! A body's way through the tunnel, in either direction. It moves no faster than it is read at the
//! far end, and one that breaks ends in an error there.

use super::Error;
use crate::transfer::{Queue, Turn};
use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::StreamExt;
use h2::{Reason, RecvStream, SendStream};
use hyper::body::{Frame, SizeHint};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

/// What is sent in one turn.
const PIECE: usize = 16 << 10;
/// A body's first bytes need no turn if they are this few, since they cost little more than its head.
const SMALL: usize = 4 << 10;
/// A body ends when its source has given nothing, or its reader has taken nothing, for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(120);

/// Holds its turn until the connection has written it, so that little ever waits there.
struct Piece {
    bytes: Bytes,
    _turn: Turn,
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub async fn send(body: Body, mut stream: SendStream<Bytes>, turns: Queue) -> Result<(), Error> {
    let sent = send_pieces(body, &mut stream, turns).await;
    if sent.is_err() {
        stream.send_reset(Reason::CANCEL);
    }
    sent
}

async fn send_pieces(
    body: Body,
    stream: &mut SendStream<Bytes>,
    turns: Queue,
) -> Result<(), Error> {
    let (mut chunks, mut first) = (body.into_data_stream(), true);
    while let Some(chunk) = while_wanted(stream, chunks.next()).await? {
        let mut chunk = chunk.map_err(|_| Error::Source)?;
        if std::mem::take(&mut first) && chunk.len() <= SMALL {
            stream.send_data(chunk, false)?;
            continue;
        }
        while !chunk.is_empty() {
            // Room first, so that a slow reader never holds a turn.
            let room = room_for(stream, chunk.len().min(PIECE)).await?;
            let _turn = while_wanted(stream, turns.take()).await?;
            let piece = Piece { bytes: chunk.split_to(room), _turn };
            stream.send_data(Bytes::from_owner(piece), false)?;
        }
    }
    Ok(stream.send_data(Bytes::new(), true)?)
}

/// Waits until the far end can take some of `wanted` bytes, and says how many.
async fn room_for(stream: &mut SendStream<Bytes>, wanted: usize) -> Result<usize, Error> {
    stream.reserve_capacity(wanted);
    while stream.capacity() == 0 {
        let more = poll_fn(|context| stream.poll_capacity(context));
        let more = tokio::time::timeout(STALL_TIMEOUT, more).await.map_err(|_| Error::Stalled)?;
        more.unwrap_or(Err(Reason::CANCEL.into()))?;
    }
    Ok(stream.capacity().min(wanted))
}

async fn while_wanted<T>(
    stream: &mut SendStream<Bytes>,
    step: impl Future<Output = T>,
) -> Result<T, Error> {
    tokio::select! {
        biased;
        reason = poll_fn(|context| stream.poll_reset(context)) => Err(Error::Broken(reason?.into())),
        done = tokio::time::timeout(STALL_TIMEOUT, step) => done.map_err(|_| Error::Stalled),
    }
}

/// The body keeps `place` for as long as it lasts.
pub fn receive(headers: &HeaderMap, stream: RecvStream, place: Option<Turn>) -> Body {
    let length = headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    match stream.is_end_stream() {
        true => Body::empty(),
        false => Body::new(Received { stream, left: length, _place: place }),
    }
}

struct Received {
    stream: RecvStream,
    /// How many bytes are to come, if that was declared. `h2` holds the sender to it.
    left: Option<u64>,
    _place: Option<Turn>,
}

impl HttpBody for Received {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let Some(bytes) = ready!(self.stream.poll_data(context)?) else { return Poll::Ready(None) };
        self.stream.flow_control().release_capacity(bytes.len())?;
        self.left = self.left.map(|left| left.saturating_sub(bytes.len() as u64));
        Poll::Ready(Some(Ok(Frame::data(bytes))))
    }

    fn size_hint(&self) -> SizeHint {
        self.left.map(SizeHint::with_exact).unwrap_or_default()
    }
}
