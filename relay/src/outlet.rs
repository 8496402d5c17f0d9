//! The writing end of each WebSocket.
//!
//! Writes go straight from the hub's sweep to the socket, which saves waking a task for each viewer,
//! and leaves no write buffer resident between frames. A connection's task writes only what the
//! socket wouldn't take at once.

use crate::encryption::Encryption;
use hub::{ConnectionId, ConnectionMap, Hub, Store, Transmit};
use socket2::SockRef;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::AsyncWrite;
use tokio::net::tcp::OwnedWriteHalf;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, Data, OpCode};

pub struct Output {
    pub socket: OwnedWriteHalf,
    pub encryption: Option<Encryption>,
}

impl Output {
    /// Brings the socket's descriptor into the processor's cache.
    fn warm(&self) {
        std::hint::black_box(SockRef::from(self.socket.as_ref()));
    }

    fn poll_write(&mut self, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        // Asking tokio first whether the socket is writable, as it nearly always is, took a sixth
        // of a lecture's time in cache misses.
        match SockRef::from(self.socket.as_ref()).send(bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Pin::new(&mut self.socket).poll_write(context, bytes)
            }
            sent => Poll::Ready(sent),
        }
    }
}

#[derive(Default)]
pub struct Sockets(ConnectionMap<Outlet>);

struct Outlet {
    output: Output,
    /// The frame, as it goes on the wire, that the socket has yet to take, from `written` on.
    unwritten: Vec<u8>,
    written: usize,
    /// Whether there is any of that.
    busy: bool,
    /// That frame is the last.
    ending: bool,
    failed: bool,
    /// The task has stopped reading until more has been written.
    holds_input_back: bool,
    task: Waker,
}

impl Outlet {
    /// Makes a frame in the payload's own memory. Call it only when the outlet isn't busy.
    fn load(&mut self, opcode: OpCode, mut payload: Vec<u8>) {
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        let (length, header_length) = (payload.len() as u64, header.len(payload.len() as u64));
        header.format(length, &mut payload).expect("a Vec takes any write");
        payload.rotate_right(header_length);
        if let Some(encryption) = &self.output.encryption {
            let records = encryption.encrypt(&payload);
            self.failed |= records.is_err();
            payload = records.unwrap_or_default();
        }
        (self.unwritten, self.busy) = (payload, true);
    }

    /// Takes the hub's next frame, and says whether there was one.
    fn refill(&mut self, hub: &mut Hub<impl Store>, id: ConnectionId) -> bool {
        hub.respond(id);
        match hub.poll_transmit(id) {
            Transmit::Frame(frame) => self.load(OpCode::Data(Data::Binary), frame),
            Transmit::Close if !self.ending => {
                self.ending = true;
                self.load(OpCode::Control(Control::Close), Vec::new());
            }
            Transmit::Close | Transmit::Nothing => return false,
        }
        true
    }

    fn poll_drain(&mut self) -> Poll<io::Result<()>> {
        if self.failed {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        let context = &mut Context::from_waker(&self.task);
        while self.written < self.unwritten.len() {
            let rest = &self.unwritten[self.written..];
            match ready!(self.output.poll_write(context, rest))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
        }
        (self.unwritten, self.written) = (Vec::new(), 0);
        self.busy = false;
        Poll::Ready(Ok(()))
    }

    /// Writes one frame at most, so that no connection holds up the others. Whatever happens next,
    /// it is the connection's own task that is woken.
    fn advance(&mut self, hub: &mut Hub<impl Store>, id: ConnectionId) {
        if !self.busy {
            self.refill(hub, id);
        }
        match self.poll_drain() {
            Poll::Pending => {}
            Poll::Ready(Ok(())) if !self.ending && !self.refill(hub, id) => {
                if std::mem::take(&mut self.holds_input_back) {
                    self.task.wake_by_ref();
                }
            }
            Poll::Ready(drained) => {
                self.failed |= drained.is_err();
                self.task.wake_by_ref();
            }
        }
    }
}

impl Sockets {
    /// `task` is woken whenever it should call [`Self::poll_finished`].
    pub fn add(&mut self, id: ConnectionId, output: Output, task: Waker) {
        let [busy, ending, failed, holds_input_back] = [false; 4];
        let outlet = Outlet {
            output,
            unwritten: Vec::new(),
            written: 0,
            busy,
            ending,
            failed,
            holds_input_back,
            task,
        };
        self.0.insert(id, outlet);
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.0.remove(&id);
    }

    /// Writes what the sweep had to leave. It is ready when nothing more will be written.
    pub fn poll_finished(&mut self, hub: &mut Hub<impl Store>, id: ConnectionId) -> Poll<()> {
        let Some(outlet) = self.0.get_mut(&id) else { return Poll::Ready(()) };
        if outlet.busy && !outlet.failed {
            outlet.advance(hub, id);
        }
        if outlet.failed || outlet.ending && !outlet.busy { Poll::Ready(()) } else { Poll::Pending }
    }

    /// Takes and encrypts all their frames first: the processor then waits for many cold buffers at
    /// once, which it can't do with a system call between each two.
    pub fn write(&mut self, hub: &mut Hub<impl Store>, ids: &[ConnectionId]) {
        for &id in ids {
            if let Some(outlet) = self.0.get_mut(&id).filter(|outlet| !outlet.busy) {
                outlet.output.warm();
                outlet.refill(hub, id);
            }
        }
        for &id in ids {
            if let Some(outlet) = self.0.get_mut(&id) {
                outlet.advance(hub, id);
            }
        }
    }

    /// If not, the connection's task is woken when that may have changed.
    pub fn may_read(&mut self, hub: &Hub<impl Store>, id: ConnectionId) -> bool {
        let backed_up = hub.is_backed_up(id);
        if let Some(outlet) = self.0.get_mut(&id).filter(|_| backed_up) {
            outlet.holds_input_back = true;
        }
        !backed_up
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn send_control(&mut self, id: ConnectionId, control: Control, payload: &[u8]) {
        // A socket that is behind has no use for more, and this keeps what waits bounded.
        if let Some(outlet) = self.0.get_mut(&id).filter(|outlet| !outlet.busy) {
            outlet.load(OpCode::Control(control), payload.to_vec());
            outlet.ending |= control == Control::Close;
        }
    }
}
