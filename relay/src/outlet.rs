//! Every WebSocket's stream, and the writing of it.
//!
//! Writes go straight from the hub's sweep to the socket, which saves waking a task for each viewer,
//! and leaves no write buffer resident between frames. A connection's task writes only what the
//! socket wouldn't take at once.
//!
//! A write to one of thousands of sockets finds none of its memory in the processor's cache. So the
//! streams lie side by side in one table, in the order of the sweep, and small frames share buffers.

use crate::stream::Stream;
use hub::{ConnectionId, ConnectionMap, Hub, Store, Transmit};
use std::io;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::ReadBuf;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Control, Data, OpCode};

/// The largest buffer that is used again, and how many are kept: more than a slice of a sweep needs.
const SMALL_BUFFER: usize = 2048;
const MAX_SPARE_BUFFERS: usize = 128;

#[derive(Default)]
pub struct Sockets {
    outlets: ConnectionMap<Outlet>,
    spare: Spare,
}

/// Empty buffers.
#[derive(Default)]
struct Spare(Vec<Vec<u8>>);

impl Spare {
    /// It has room for a frame of this length, and for what TLS adds to it.
    fn take(&mut self, length: usize) -> Vec<u8> {
        let room = length + length / 512 + 64;
        let spare = if room <= SMALL_BUFFER { self.0.pop() } else { None };
        spare.unwrap_or_else(|| Vec::with_capacity(room.max(SMALL_BUFFER)))
    }

    fn put_back(&mut self, mut buffer: Vec<u8>) {
        if buffer.capacity() == SMALL_BUFFER && self.0.len() < MAX_SPARE_BUFFERS {
            buffer.clear();
            self.0.push(buffer);
        }
    }
}

struct Outlet {
    stream: Stream,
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
    /// Call it only when the outlet isn't busy.
    fn load(&mut self, spare: &mut Spare, opcode: OpCode, mut payload: Vec<u8>) {
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        let (length, header_length) = (payload.len() as u64, header.len(payload.len() as u64));
        header.format(length, &mut payload).expect("a Vec takes any write");
        payload.rotate_right(header_length);
        self.busy = true;
        if payload.len() > SMALL_BUFFER && !self.stream.is_encrypted() {
            self.unwritten = payload;
        } else {
            self.unwritten = spare.take(payload.len());
            self.failed |= self.stream.encode(&payload, &mut self.unwritten).is_err();
        }
    }

    /// Takes the hub's next frame, and says whether there was one.
    fn refill(&mut self, spare: &mut Spare, hub: &mut Hub<impl Store>, id: ConnectionId) -> bool {
        hub.respond(id);
        match hub.poll_transmit(id) {
            Transmit::Frame(frame) => self.load(spare, OpCode::Data(Data::Binary), frame),
            Transmit::Close if !self.ending => {
                self.ending = true;
                self.load(spare, OpCode::Control(Control::Close), Vec::new());
            }
            Transmit::Close | Transmit::Nothing => return false,
        }
        true
    }

    fn poll_drain(&mut self, spare: &mut Spare) -> Poll<io::Result<()>> {
        if self.failed {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        let context = &mut Context::from_waker(&self.task);
        while self.written < self.unwritten.len() {
            let rest = &self.unwritten[self.written..];
            match ready!(self.stream.poll_write(context, rest))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
        }
        spare.put_back(std::mem::take(&mut self.unwritten));
        (self.written, self.busy) = (0, false);
        Poll::Ready(Ok(()))
    }

    /// Writes one frame at most, so that no connection holds up the others. Whatever happens next,
    /// it is the connection's own task that is woken.
    fn advance(&mut self, spare: &mut Spare, hub: &mut Hub<impl Store>, id: ConnectionId) {
        if !self.busy {
            self.refill(spare, hub, id);
        }
        match self.poll_drain(spare) {
            Poll::Pending => {}
            Poll::Ready(Ok(())) if !self.ending && !self.refill(spare, hub, id) => {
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
    pub fn add(&mut self, id: ConnectionId, stream: Stream, task: Waker) {
        let [busy, ending, failed, holds_input_back] = [false; 4];
        let outlet = Outlet {
            stream,
            unwritten: Vec::new(),
            written: 0,
            busy,
            ending,
            failed,
            holds_input_back,
            task,
        };
        self.outlets.insert(id, outlet);
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.outlets.remove(&id);
    }

    /// Writes what the sweep had to leave. It is ready when nothing more will be written.
    pub fn poll_finished(&mut self, hub: &mut Hub<impl Store>, id: ConnectionId) -> Poll<()> {
        let Some(outlet) = self.outlets.get_mut(&id) else { return Poll::Ready(()) };
        if outlet.busy && !outlet.failed {
            outlet.advance(&mut self.spare, hub, id);
        }
        if outlet.failed || outlet.ending && !outlet.busy { Poll::Ready(()) } else { Poll::Pending }
    }

    /// Takes and encrypts all their frames first: the processor then waits for many cold buffers at
    /// once, which it can't do with a system call between each two.
    pub fn write(&mut self, hub: &mut Hub<impl Store>, ids: &[ConnectionId]) {
        for outlet in ids.iter().filter_map(|id| self.outlets.get(id)) {
            outlet.stream.warm();
        }
        for &id in ids {
            if let Some(outlet) = self.outlets.get_mut(&id).filter(|outlet| !outlet.busy) {
                outlet.refill(&mut self.spare, hub, id);
            }
        }
        for &id in ids {
            if let Some(outlet) = self.outlets.get_mut(&id) {
                outlet.advance(&mut self.spare, hub, id);
            }
        }
    }

    /// If not, the connection's task is woken when that may have changed.
    pub fn may_read(&mut self, hub: &Hub<impl Store>, id: ConnectionId) -> bool {
        let backed_up = hub.is_backed_up(id);
        if let Some(outlet) = self.outlets.get_mut(&id).filter(|_| backed_up) {
            outlet.holds_input_back = true;
        }
        !backed_up
    }

    /// Gives what the browser sent, decrypted.
    pub fn poll_read(
        &mut self,
        id: ConnectionId,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let Some(outlet) = self.outlets.get_mut(&id) else { return Poll::Ready(Ok(())) };
        outlet.stream.poll_read(context, buffer)
    }

    pub fn count(&self) -> usize {
        self.outlets.len()
    }

    pub fn send_control(&mut self, id: ConnectionId, control: Control, payload: &[u8]) {
        // A socket that is behind has no use for more, and this keeps what waits bounded.
        if let Some(outlet) = self.outlets.get_mut(&id).filter(|outlet| !outlet.busy) {
            outlet.load(&mut self.spare, OpCode::Control(control), payload.to_vec());
            outlet.ending |= control == Control::Close;
        }
    }
}
