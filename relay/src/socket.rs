//! One browser's WebSocket. Tungstenite reads it, and `outlet` writes it.

use crate::relay::{Core, Relay};
use crate::stream::Stream;
use futures_util::StreamExt;
use hub::ConnectionId;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use protocol::session::{Cause, Refusal};
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::server::TlsStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::Control;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

/// The default of 128 KiB is resident, and would be most of a connection's memory.
const READ_BUFFER: usize = 4096;
/// Also how long a connection has to say hello, and to take its goodbye.
const CHECK_INTERVAL: Duration = Duration::from_secs(10);
/// Browsers answer pings even in a hidden tab, so this much silence means that it has gone.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
const PING_AFTER: Duration = Duration::from_secs(20);

/// Reads a stream that is kept with its outlet.
struct Input<'a>(&'a Relay, ConnectionId);

impl AsyncRead for Input<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.0.lock().sockets.poll_read(self.1, context, buffer)
    }
}

/// Gives the stream of a connection that came through the listener, and what was read ahead on it.
fn stream_of(connection: Upgraded) -> Option<(Stream, Vec<u8>)> {
    match connection.downcast::<TokioIo<TcpStream>>() {
        Ok(plain) => Some((Stream::plain(plain.io.into_inner()), plain.read_buf.to_vec())),
        Err(other) => {
            let encrypted = other.downcast::<TokioIo<TlsStream<TcpStream>>>().ok()?;
            let (socket, tls) = encrypted.io.into_inner().into_inner();
            Some((Stream::encrypted(socket, tls), encrypted.read_buf.to_vec()))
        }
    }
}

/// Serves a connection that has been upgraded, until it ends.
pub async fn serve(relay: Arc<Relay>, connection: Upgraded, max_message_bytes: usize) {
    let Some((stream, already_read)) = stream_of(connection) else { return };
    let task = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let id = relay.with_core(|Core { hub, sockets, .. }| {
        let id = hub.connect();
        sockets.add(id, stream, task);
        id
    });

    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .write_buffer_size(0)
        .max_message_size(Some(max_message_bytes))
        .max_frame_size(Some(max_message_bytes));
    // Its own pongs and closes go nowhere: they could land in the middle of one of our frames.
    let input = tokio::io::join(Input(&relay, id), tokio::io::sink());
    let mut input =
        WebSocketStream::from_partially_read(input, already_read, Role::Server, Some(config)).await;

    let mut output_finished = std::pin::pin!(poll_fn(|_| {
        let Core { hub, sockets, .. } = &mut *relay.lock();
        sockets.poll_finished(hub, id)
    }));

    let mut checks =
        tokio::time::interval_at((Instant::now() + CHECK_INTERVAL).into(), CHECK_INTERVAL);
    checks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (mut heard_at, mut reading) = (Instant::now(), true);
    let may_read = || {
        let Core { hub, sockets, .. } = &mut *relay.lock();
        sockets.may_read(hub, id)
    };
    loop {
        let next = poll_fn(|cx| if may_read() { input.poll_next_unpin(cx) } else { Poll::Pending });
        tokio::select! {
            biased;
            () = &mut output_finished => break,
            _ = checks.tick() => {
                let mut core = relay.lock();
                if !core.hub.is_admitted(id) || core.hub.is_closing(id) || heard_at.elapsed() > SILENCE_LIMIT {
                    break;
                } else if heard_at.elapsed() > PING_AFTER {
                    core.sockets.send_control(id, Control::Ping, &[]);
                }
            }
            message = next, if reading => {
                heard_at = Instant::now();
                match message {
                    Some(Ok(Message::Binary(frame))) => relay.with(|hub| hub.handle_frame(id, &frame)),
                    Some(Ok(Message::Ping(payload))) => {
                        relay.lock().sockets.send_control(id, Control::Pong, &payload);
                    }
                    Some(Ok(Message::Pong(_))) => {}
                    Some(Ok(Message::Close(_))) => {
                        relay.lock().sockets.send_control(id, Control::Close, &[]);
                    }
                    Some(Ok(_)) => {
                        relay.with(|hub| hub.close(id, Refusal::denied(Cause::NotBinary)));
                    }
                    Some(Err(Error::Capacity(_))) => {
                        let cause = Cause::MessageTooLarge { limit: max_message_bytes };
                        relay.with(|hub| hub.close(id, Refusal::denied(cause)));
                        reading = false;
                    }
                    Some(Err(_)) | None => break,
                }
            }
        }
    }
    relay.with_core(|core| {
        core.hub.disconnect(id);
        core.sockets.remove(id);
    });
}
