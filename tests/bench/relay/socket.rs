//! A client's WebSocket with no task and no buffers of its own, so that it costs the load generator
//! far less than it costs a server.

use anyhow::{Context, Result, ensure};
use std::io::{Cursor, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;
use tokio_tungstenite::tungstenite::protocol::frame::coding::OpCode;
use tokio_tungstenite::tungstenite::protocol::frame::{Frame, FrameHeader};

const PATIENCE: Duration = Duration::from_secs(60);
/// Has Linux drop a TCP socket's bytes and count them, without copying them.
const MSG_TRUNC: i32 = 0x20;
const CLOSED: &str = "the server closed a connection";

pub fn frame(opcode: OpCode, payload: &[u8]) -> Vec<u8> {
    let header = FrameHeader { opcode, mask: Some(*b"mask"), ..FrameHeader::default() };
    let mut bytes = Vec::with_capacity(payload.len() + 14);
    let frame = Frame::from_payload(header, payload.to_vec().into());
    frame.format(&mut bytes).expect("a Vec takes any write");
    bytes
}

pub struct Socket {
    pub stream: TcpStream,
    unread: Vec<u8>,
    unwritten: Vec<u8>,
    /// Bytes since the board opened.
    pub received: u64,
}

impl Socket {
    /// Connects and asks for the upgrade, without waiting for the answer.
    pub fn dial((address, path): (SocketAddr, &str)) -> Result<Self> {
        let mut stream = TcpStream::connect(address).context("cannot connect")?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        // Closing then leaves no port waiting, so the next step has them all.
        socket2::SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: Upgrade\r\n\
             Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
             Sec-WebSocket-Key: cXVhZGJvYXJkIGJlbmNoIQ==\r\n\r\n"
        );
        stream.write_all(request.as_bytes())?;
        Ok(Self { stream, unread: Vec::new(), unwritten: Vec::new(), received: 0 })
    }

    pub fn await_upgrade(&mut self) -> Result<()> {
        loop {
            ensure!(self.fill()?, "the server didn't answer an upgrade");
            if let Some(end) = self.unread.windows(4).position(|bytes| bytes == b"\r\n\r\n") {
                let head = String::from_utf8(self.unread.drain(..end + 4).collect())?;
                ensure!(head.starts_with("HTTP/1.1 101"), "the server answered {head}");
                return Ok(());
            }
        }
    }

    /// Reads once, and says whether anything came.
    pub fn fill(&mut self) -> Result<bool> {
        let mut buffer = [0; 16 * 1024];
        match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
            read => {
                let count = read.ok().filter(|&count| count > 0).context(CLOSED)?;
                self.unread.extend(&buffer[..count]);
                self.received += count as u64;
                Ok(true)
            }
        }
    }

    /// The next whole message among what has been read. No server here sends one in fragments.
    pub fn next_message(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            let mut cursor = Cursor::new(&self.unread);
            let Some((header, length)) = FrameHeader::parse(&mut cursor)? else { return Ok(None) };
            let start = cursor.position() as usize;
            let Some(payload) = self.unread.get(start..start + length as usize) else {
                return Ok(None);
            };
            let payload = payload.to_vec();
            self.unread.drain(..start + payload.len());
            if matches!(header.opcode, OpCode::Data(_)) {
                return Ok(Some(payload));
            }
        }
    }

    /// Counts what has come and drops it.
    pub fn discard(&mut self, scratch: &mut [MaybeUninit<u8>]) -> Result<()> {
        match socket2::SockRef::from(&self.stream).recv_with_flags(scratch, MSG_TRUNC) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            read => self.received += read.ok().filter(|&n| n > 0).context(CLOSED)? as u64,
        }
        Ok(())
    }

    /// Sends whatever the socket will take, and keeps the rest for the next call.
    pub fn send(&mut self, frames: &[u8]) -> Result<()> {
        self.unwritten.extend(frames);
        while !self.unwritten.is_empty() {
            match self.stream.write(&self.unwritten) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => drop(self.unwritten.drain(..written.context(CLOSED)?)),
            }
        }
        Ok(())
    }
}
