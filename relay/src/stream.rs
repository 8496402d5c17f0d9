//! The TCP connection under a WebSocket, with its TLS once the handshake is over.
//!
//! Encrypting is kept apart from writing, so that a write is the same with TLS as without. Reading
//! never writes: whatever TLS has to say, such as a new key, goes out before the next frame.

use rustls::ServerConnection;
use socket2::SockRef;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

pub struct Stream {
    socket: TcpStream,
    tls: Option<Box<ServerConnection>>,
}

impl Stream {
    pub fn plain(socket: TcpStream) -> Self {
        Self { socket, tls: None }
    }

    pub fn encrypted(socket: TcpStream, mut tls: ServerConnection) -> Self {
        // It is given one frame at a time, and is emptied at once.
        tls.set_buffer_limit(None);
        Self { socket, tls: Some(Box::new(tls)) }
    }

    pub fn is_encrypted(&self) -> bool {
        self.tls.is_some()
    }

    /// Brings some of its TLS state into the processor's cache.
    pub fn warm(&self) {
        if let Some(tls) = &self.tls {
            std::hint::black_box((tls.wants_write(), tls.is_handshaking()));
        }
    }

    /// Appends the bytes as they go on the wire, where they must be written whole and in order.
    pub fn encode(&mut self, bytes: &[u8], encoded: &mut Vec<u8>) -> io::Result<()> {
        let Some(tls) = &mut self.tls else { return encoded.write_all(bytes) };
        tls.writer().write_all(bytes)?;
        while tls.wants_write() {
            tls.write_tls(encoded)?;
        }
        Ok(())
    }

    pub fn poll_write(&mut self, context: &mut Context, encoded: &[u8]) -> Poll<io::Result<usize>> {
        // Asking tokio first whether the socket is writable, as it nearly always is, took a sixth
        // of a lecture's time in cache misses.
        match SockRef::from(&self.socket).send(encoded) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                Pin::new(&mut self.socket).poll_write(context, encoded)
            }
            sent => Poll::Ready(sent),
        }
    }

    pub fn poll_read(
        &mut self,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let Some(tls) = &mut self.tls else {
            return Pin::new(&mut self.socket).poll_read(context, buffer);
        };
        let mut socket = Polled { socket: &mut self.socket, context };
        loop {
            match tls.reader().read(buffer.initialize_unfilled()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(|count| buffer.advance(count))),
            }
            match tls.read_tls(&mut socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
                read => read?,
            };
            tls.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

impl Drop for Stream {
    /// Closing with input unread resets the connection, so the orderly end is sent first.
    fn drop(&mut self) {
        let _ = SockRef::from(&self.socket).shutdown(Shutdown::Write);
    }
}

/// A socket as rustls reads it. After `WouldBlock`, the task is woken when there is more.
struct Polled<'a, 'b> {
    socket: &'a mut TcpStream,
    context: &'a mut Context<'b>,
}

impl Read for Polled<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(buffer);
        match Pin::new(&mut *self.socket).poll_read(self.context, &mut buffer) {
            Poll::Ready(read) => read.map(|()| buffer.filled().len()),
            Poll::Pending => Err(ErrorKind::WouldBlock.into()),
        }
    }
}
