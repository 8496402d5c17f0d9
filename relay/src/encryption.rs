//! TLS on a WebSocket, once its handshake is over.
//!
//! Encrypting is kept apart from writing, so that `outlet` treats every socket alike. Only the
//! outlet writes: whatever TLS itself has to say, such as a new key, goes out before the next frame.

use rustls::ServerConnection;
use std::io::{self, ErrorKind, Read, Write};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::tcp::OwnedReadHalf;

/// What a record adds to its contents, at most.
const RECORD_OVERHEAD: usize = 29;

/// One connection's keys, shared by its reader and its outlet.
#[derive(Clone)]
pub struct Encryption(Arc<Mutex<ServerConnection>>);

impl Encryption {
    pub fn new(mut connection: ServerConnection) -> Self {
        // It is given one frame at a time, and is emptied at once.
        connection.set_buffer_limit(None);
        Self(Arc::new(Mutex::new(connection)))
    }

    fn lock(&self) -> MutexGuard<'_, ServerConnection> {
        self.0.lock().expect("a panic ends the process")
    }

    /// Gives the records for these bytes, which must be sent whole and in order.
    pub fn encrypt(&self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut connection = self.lock();
        connection.writer().write_all(bytes)?;
        let mut records = Vec::with_capacity(bytes.len() + RECORD_OVERHEAD);
        while connection.wants_write() {
            connection.write_tls(&mut records)?;
        }
        Ok(records)
    }
}

/// Reads a socket, and gives what it decrypts to.
pub struct Decrypted {
    pub socket: OwnedReadHalf,
    pub encryption: Encryption,
}

impl AsyncRead for Decrypted {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let Self { socket, encryption } = self.get_mut();
        let (mut connection, mut socket) = (encryption.lock(), Polled { socket, context });
        loop {
            match connection.reader().read(buffer.initialize_unfilled()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(|count| buffer.advance(count))),
            }
            match connection.read_tls(&mut socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
                read => read?,
            };
            connection.process_new_packets().map_err(io::Error::other)?;
        }
    }
}

/// A socket as rustls reads it. After `WouldBlock`, the task is woken when there is more.
struct Polled<'a, 'b> {
    socket: &'a mut OwnedReadHalf,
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
