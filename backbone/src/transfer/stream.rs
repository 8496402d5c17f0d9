//! Bytes in both directions over a link of their own. A stream that breaks never seems to have ended.
//!
//! A record's first byte says whether data follows or that direction ends. An empty record shows
//! that an idle sender is still there.

use super::link::{Half, Link, PATIENCE, invalid};
use crate::MemberId;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, ReadBuf};

const DATA: u8 = 0;
const END: u8 = 1;
/// Waits in each direction between the application and the link. It is also the longest record.
const BUFFER: usize = 32 << 10;
const HEARTBEAT: Duration = Duration::from_secs(2);

/// An encrypted byte stream to one member, on a TCP connection of its own.
///
/// A read gives zero bytes only once the other end has shut its side down or dropped it. Reads
/// and writes fail when the member has been silent for ten seconds, or has left so much unread
/// that nothing could be sent for as long.
#[derive(Debug)]
pub struct Stream {
    member: MemberId,
    pipe: DuplexStream,
    ended: Arc<AtomicBool>,
}

impl Stream {
    /// The stream works for as long as the future runs.
    pub(crate) fn over<S: AsyncRead + AsyncWrite + Unpin>(
        mut link: Link<S>,
        member: MemberId,
    ) -> (Self, impl Future<Output = io::Result<()>>) {
        let ((pipe, far_end), ended) = (tokio::io::duplex(BUFFER), Arc::<AtomicBool>::default());
        let stream = Self { member, pipe, ended: ended.clone() };
        let carry = async move {
            let ((reader, writer), (source, sink)) = (link.split(), tokio::io::split(far_end));
            tokio::try_join!(send(source, writer), receive(reader, sink, &ended)).map(drop)
        };
        (stream, carry)
    }

    /// Who is at the other end.
    pub fn member(&self) -> MemberId {
        self.member
    }
}

async fn send(
    mut source: impl AsyncRead + Unpin,
    mut link: Half<'_, impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    let mut record = vec![DATA; 1 + BUFFER];
    loop {
        match tokio::time::timeout(HEARTBEAT, source.read(&mut record[1..])).await {
            Ok(read) => match read? {
                0 => return link.write(&[END]).await,
                length => link.write(&record[..1 + length]).await?,
            },
            Err(_idle) => link.write(&[]).await?,
        }
    }
}

async fn receive(
    mut link: Half<'_, impl AsyncRead + Unpin>,
    mut sink: impl AsyncWrite + Unpin,
    ended: &AtomicBool,
) -> io::Result<()> {
    let mut record = Vec::new();
    loop {
        record.clear();
        link.read(PATIENCE, &mut record).await?;
        match &record[..] {
            [] => {}
            [DATA, bytes @ ..] => sink.write_all(bytes).await?,
            [END] => {
                ended.store(true, Ordering::Release);
                return sink.shutdown().await;
            }
            _ => return Err(invalid("bad record")),
        }
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        ready!(Pin::new(&mut self.pipe).poll_read(context, buffer))?;
        if room > 0 && buffer.remaining() == room && !self.ended.load(Ordering::Acquire) {
            let cause = format!("the stream to member {} broke", self.member);
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::ConnectionAborted, cause)));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.pipe).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_shutdown(context)
    }
}
