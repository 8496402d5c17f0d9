//! One browser's WebSocket.
//!
//! Tungstenite reads. Writes go straight from the hub's sweep to the socket, which saves waking a
//! task for each viewer, and leaves no write buffer resident between frames. A connection's task
//! writes only what the socket wouldn't take at once.

use crate::relay::{Core, Hub, Relay};
use futures_util::StreamExt;
use protocol::session::Refusal;
use protocol::session::hub::{ConnectionId, Transmit};
use rustc_hash::FxHashMap;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

/// The default of 128 KiB is resident, and would be most of a connection's memory.
const READ_BUFFER: usize = 4096;
/// Also how long a connection has to say hello, and to take its goodbye.
const CHECK_INTERVAL: Duration = Duration::from_secs(10);
/// Browsers answer pings even in a hidden tab, so this much silence means that it has gone.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
const PING_AFTER: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Sockets(FxHashMap<ConnectionId, Outlet>);

struct Outlet {
    stream: Box<dyn AsyncWrite + Send + Unpin>,
    /// Frames that the socket has yet to take, from `written` on.
    unwritten: Vec<u8>,
    written: usize,
    /// Whether there is any of that, or the stream has some of its own to flush.
    busy: bool,
    /// The last frame is among them.
    ending: bool,
    failed: bool,
    task: Waker,
}

impl Outlet {
    fn push(&mut self, opcode: OpCode, payload: &[u8]) {
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        self.unwritten.reserve(header.len(payload.len() as u64) + payload.len());
        header.format(payload.len() as u64, &mut self.unwritten).expect("a Vec takes any write");
        self.unwritten.extend_from_slice(payload);
        self.busy = true;
    }

    /// Takes the hub's next frame, and says whether there was one.
    fn refill(&mut self, hub: &mut Hub, id: ConnectionId) -> bool {
        match hub.poll_transmit(id) {
            Transmit::Frame(frame) => self.push(OpCode::Data(Data::Binary), &frame),
            Transmit::Close if !self.ending => {
                self.ending = true;
                self.push(OpCode::Control(Control::Close), &[]);
            }
            Transmit::Close | Transmit::Nothing => return false,
        }
        true
    }

    fn poll_drain(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        while self.written < self.unwritten.len() {
            let rest = &self.unwritten[self.written..];
            match ready!(Pin::new(&mut self.stream).poll_write(context, rest))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
        }
        (self.unwritten, self.written) = (Vec::new(), 0);
        ready!(Pin::new(&mut self.stream).poll_flush(context))?;
        self.busy = false;
        Poll::Ready(Ok(()))
    }

    /// Writes one frame at most, so that no connection holds up the others. Whatever happens next,
    /// it is the connection's own task that is woken.
    fn advance(&mut self, hub: &mut Hub, id: ConnectionId) {
        let task = self.task.clone();
        if !self.busy {
            self.refill(hub, id);
        }
        match self.poll_drain(&mut Context::from_waker(&task)) {
            Poll::Pending => {}
            Poll::Ready(Ok(())) if !self.ending && !self.refill(hub, id) => {}
            Poll::Ready(drained) => {
                self.failed |= drained.is_err();
                task.wake();
            }
        }
    }

    fn is_finished(&self) -> bool {
        self.failed || self.ending && !self.busy
    }
}

impl Sockets {
    pub fn write(&mut self, hub: &mut Hub, id: ConnectionId) {
        if let Some(outlet) = self.0.get_mut(&id) {
            outlet.advance(hub, id);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn send_control(&mut self, id: ConnectionId, control: Control, payload: &[u8]) {
        // A socket that is behind has no use for more, and this keeps what waits bounded.
        if let Some(outlet) = self.0.get_mut(&id).filter(|outlet| !outlet.busy) {
            outlet.push(OpCode::Control(control), payload);
            outlet.ending |= control == Control::Close;
        }
    }
}

/// Serves a connection that has been upgraded, until it ends.
pub async fn serve(
    relay: Arc<Relay>,
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    max_message_bytes: usize,
) {
    let (input, output) = tokio::io::split(stream);
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .write_buffer_size(0)
        .max_message_size(Some(max_message_bytes))
        .max_frame_size(Some(max_message_bytes));
    // Its own pongs and closes go nowhere: they could land in the middle of one of our frames.
    let input = tokio::io::join(input, tokio::io::sink());
    let mut input = WebSocketStream::from_raw_socket(input, Role::Server, Some(config)).await;

    let task = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let id = relay.with_core(|Core { hub, sockets, .. }| {
        let (id, stream, unwritten) = (hub.connect(), Box::new(output), Vec::new());
        sockets.0.insert(
            id,
            Outlet {
                stream,
                unwritten,
                written: 0,
                busy: false,
                ending: false,
                failed: false,
                task,
            },
        );
        id
    });
    let mut output_finished = std::pin::pin!(poll_fn(|_| {
        let Core { hub, sockets, .. } = &mut *relay.lock();
        let outlet = sockets.0.get_mut(&id).expect("only this task removes it");
        if outlet.busy && !outlet.failed {
            outlet.advance(hub, id);
        }
        if outlet.is_finished() { Poll::Ready(()) } else { Poll::Pending }
    }));

    let mut checks =
        tokio::time::interval_at((Instant::now() + CHECK_INTERVAL).into(), CHECK_INTERVAL);
    checks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (mut heard_at, mut reading) = (Instant::now(), true);
    loop {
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
            message = input.next(), if reading => {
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
                        relay.with(|hub| hub.dismiss(id, Refusal::denied("Messages must be binary.")));
                    }
                    Some(Err(Error::Capacity(_))) => {
                        let cause = format!("A message is over the limit of {max_message_bytes} bytes.");
                        relay.with(|hub| hub.dismiss(id, Refusal::Denied { cause }));
                        reading = false;
                    }
                    Some(Err(_)) | None => break,
                }
            }
        }
    }
    relay.with_core(|core| {
        core.hub.disconnect(id);
        core.sockets.0.remove(&id);
    });
}
