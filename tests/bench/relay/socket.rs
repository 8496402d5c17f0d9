//! A WebSocket with no task and hardly a buffer, so that it costs the load generator far less than
//! it costs a server.

use anyhow::{Context, Result, ensure};
use rustls::crypto::ring::cipher_suite::TLS13_AES_128_GCM_SHA256;
use rustls::{ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection};
use std::io::{Cursor, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::sync::Arc;
use std::time::Duration;
use tests::tls::Certificate;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::frame::{Frame, FrameHeader};

pub const BINARY: OpCode = OpCode::Data(Data::Binary);
const HOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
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

/// Where on loopback a server's WebSocket is.
#[derive(Clone)]
pub struct Address {
    pub port: u16,
    pub path: &'static str,
    pub tls: Option<Arc<ClientConfig>>,
}

impl Address {
    /// With a certificate, every server is asked for the suite that browsers prefer.
    pub fn new(port: u16, path: &'static str, tls: Option<&Certificate>) -> Result<Self> {
        let tls = tls.map(|tls| tls.client(TLS13_AES_128_GCM_SHA256)).transpose()?;
        Ok(Self { port, path, tls })
    }
}

pub struct Socket {
    pub stream: TcpStream,
    pub tls: Option<Box<Connection>>,
    unread: Vec<u8>,
    unwritten: Vec<u8>,
    /// Bytes on the wire since the board opened.
    pub received: u64,
}

impl Socket {
    fn new(stream: TcpStream, tls: Option<Connection>) -> Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let tls = tls.map(Box::new);
        Ok(Self { stream, tls, unread: Vec::new(), unwritten: Vec::new(), received: 0 })
    }

    fn request(Address { port, path, tls }: Address, headers: &str) -> Result<Self> {
        let stream = TcpStream::connect((HOST, port)).context("cannot connect")?;
        // Closing then leaves no port waiting, so the next step has them all.
        socket2::SockRef::from(&stream).set_linger(Some(Duration::ZERO))?;
        let tls = tls.map(|config| ClientConnection::new(config, HOST.into())).transpose()?;
        let mut socket = Self::new(stream, tls.map(Into::into))?;
        let head = format!("GET {path} HTTP/1.1\r\nHost: {HOST}:{port}\r\n{headers}\r\n");
        socket.send(head.as_bytes())?;
        Ok(socket)
    }

    /// Connects and asks for the upgrade, without waiting for the answer.
    pub fn dial(address: Address) -> Result<Self> {
        let headers = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                       Sec-WebSocket-Key: cXVhZGJvYXJkIGJlbmNoIQ==\r\n";
        Self::request(address, headers)
    }

    /// All that comes in answer to an ordinary request.
    pub fn get(address: Address) -> Result<String> {
        let mut socket = Self::request(address, "Connection: close\r\n")?;
        while socket.fill().unwrap_or(false) {}
        Ok(String::from_utf8(socket.unread)?)
    }

    /// The server's end, as much of it as [`Self::dial`] needs.
    pub fn accept(stream: TcpStream, tls: Option<Arc<ServerConfig>>) -> Result<Self> {
        let tls = tls.map(ServerConnection::new).transpose()?;
        let mut socket = Self::new(stream, tls.map(Into::into))?;
        socket.await_head()?;
        socket.send(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")?;
        Ok(socket)
    }

    fn await_head(&mut self) -> Result<String> {
        loop {
            if let Some(end) = self.unread.windows(4).position(|bytes| bytes == b"\r\n\r\n") {
                return Ok(String::from_utf8(self.unread.drain(..end + 4).collect())?);
            }
            ensure!(self.fill()?, "an upgrade didn't come");
        }
    }

    /// Finishes the TLS handshake, if there is one. The request goes out with its last message.
    pub fn shake_hands(&mut self) -> Result<()> {
        while self.tls.as_ref().is_some_and(|tls| tls.is_handshaking()) {
            ensure!(self.fill()?, "the server didn't finish a TLS handshake");
        }
        Ok(())
    }

    pub fn await_upgrade(&mut self) -> Result<()> {
        let head = self.await_head()?;
        ensure!(head.starts_with("HTTP/1.1 101"), "the server answered {head}");
        Ok(())
    }

    /// Reads once, and says whether anything came.
    pub fn fill(&mut self) -> Result<bool> {
        let mut buffer = [0; 16 * 1024];
        let count = match self.stream.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
            read => read.ok().filter(|&count| count > 0).context(CLOSED)?,
        };
        self.received += count as u64;
        let mut bytes = &buffer[..count];
        let Some(tls) = &mut self.tls else {
            self.unread.extend(bytes);
            return Ok(true);
        };
        while !bytes.is_empty() {
            ensure!(tls.read_tls(&mut bytes)? > 0, CLOSED);
            let start = self.unread.len();
            self.unread.resize(start + tls.process_new_packets()?.plaintext_bytes_to_read(), 0);
            tls.reader().read_exact(&mut self.unread[start..])?;
        }
        // The handshake may have an answer.
        self.queue(&[])?;
        self.send(&[]).map(|()| true)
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
            let mask = header.mask.unwrap_or_default().into_iter().cycle();
            let payload: Vec<u8> =
                payload.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect();
            self.unread.drain(..start + payload.len());
            if matches!(header.opcode, OpCode::Data(_)) {
                return Ok(Some(payload));
            }
        }
    }

    /// Counts what has come and drops it, undecrypted. The socket can then only be written.
    pub fn discard(&mut self, scratch: &mut [MaybeUninit<u8>]) -> Result<()> {
        match socket2::SockRef::from(&self.stream).recv_with_flags(scratch, MSG_TRUNC) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            read => self.received += read.ok().filter(|&n| n > 0).context(CLOSED)? as u64,
        }
        Ok(())
    }

    fn queue(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(tls) = &mut self.tls else {
            self.unwritten.extend(bytes);
            return Ok(());
        };
        tls.writer().write_all(bytes)?;
        while tls.wants_write() {
            tls.write_tls(&mut self.unwritten)?;
        }
        Ok(())
    }

    /// Sends whatever the socket will take, and keeps the rest for the next call.
    pub fn send(&mut self, frames: &[u8]) -> Result<()> {
        if !frames.is_empty() {
            self.queue(frames)?;
        }
        while !self.unwritten.is_empty() {
            match self.stream.write(&self.unwritten) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => drop(self.unwritten.drain(..written.context(CLOSED)?)),
            }
        }
        Ok(())
    }
}
