//! One connection between two members, under Noise with the cluster key as its shared secret.
//!
//! The caller opens with `"QB" | version | key fingerprint (4) | its id (8) | the callee's id (8)`,
//! which the handshake authenticates. After that every record has a 16-bit length. A transfer is a
//! record with its length, then its bytes; an empty record acknowledges it. In place of a length
//! the caller may ask for a stream, which then has the connection to itself.

use crate::seal::{MAGIC, VERSION};
use crate::{Key, MAX_TRANSFER, MemberId};
use bytes::Bytes;
use snow::StatelessTransportState as Cipher;
use std::io;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const PREAMBLE: usize = 23;
const TAG: usize = 16;
const MAX_RECORD: usize = u16::MAX as usize;
/// No transfer is this long, so a member that knows no streams hangs up.
const STREAM: u32 = u32::MAX;
/// How long any one step may take.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Link<S> {
    socket: S,
    cipher: Cipher,
    records_read: u64,
    records_written: u64,
}

/// What a caller wants next.
pub enum Request {
    Transfer { length: usize },
    Stream,
}

/// One direction of a link.
pub struct Half<'a, S> {
    socket: S,
    cipher: &'a Cipher,
    /// The count of records so far, which is the next one's nonce.
    records: &'a mut u64,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Link<S> {
    pub async fn call(
        mut socket: S,
        key: &Key,
        me: MemberId,
        callee: MemberId,
    ) -> io::Result<Self> {
        let preamble = preamble(key, me, callee);
        let mut noise = handshake(key, &preamble, true).map_err(invalid)?;
        socket.write_all(&preamble).await?;
        write_record(&mut socket, 64, |out| noise.write_message(&[], out)).await?;
        noise.read_message(&read_record(&mut socket, PATIENCE).await?, &mut []).map_err(invalid)?;
        Self::new(socket, noise)
    }

    /// Returns the caller's id too.
    pub async fn answer(mut socket: S, keys: &[Key], me: MemberId) -> io::Result<(Self, MemberId)> {
        let mut heard = [0; PREAMBLE];
        socket.read_exact(&mut heard).await?;
        let caller = MemberId(u64::from_be_bytes(std::array::from_fn(|i| heard[7 + i])));
        let key = keys.iter().find(|key| preamble(key, caller, me) == heard);
        let key = key.ok_or_else(|| invalid("the call is for another key, version or member"))?;
        let mut noise = handshake(key, &heard, false).map_err(invalid)?;
        noise.read_message(&read_record(&mut socket, PATIENCE).await?, &mut []).map_err(invalid)?;
        write_record(&mut socket, 64, |out| noise.write_message(&[], out)).await?;
        Ok((Self::new(socket, noise)?, caller))
    }

    fn new(socket: S, noise: snow::HandshakeState) -> io::Result<Self> {
        let cipher = noise.into_stateless_transport_mode().map_err(invalid)?;
        Ok(Self { socket, cipher, records_read: 0, records_written: 0 })
    }

    pub fn socket(&self) -> &S {
        &self.socket
    }

    pub async fn send(&mut self, payload: &[u8]) -> io::Result<()> {
        self.writer().write(&(payload.len() as u32).to_be_bytes()).await?;
        for piece in payload.chunks(MAX_RECORD - TAG) {
            self.writer().write(piece).await?;
        }
        self.reader().read(PATIENCE, &mut Vec::new()).await
    }

    pub async fn request_stream(&mut self) -> io::Result<()> {
        self.writer().write(&STREAM.to_be_bytes()).await?;
        self.reader().read(PATIENCE, &mut Vec::new()).await
    }

    pub async fn next_request(&mut self, idle: Duration) -> io::Result<Request> {
        let mut header = Vec::new();
        self.reader().read(idle, &mut header).await?;
        match header.try_into().map(u32::from_be_bytes) {
            Ok(STREAM) => Ok(Request::Stream),
            Ok(length) if length as usize <= MAX_TRANSFER => {
                Ok(Request::Transfer { length: length as usize })
            }
            _ => Err(invalid("bad length")),
        }
    }

    pub async fn receive(&mut self, length: usize) -> io::Result<Bytes> {
        let mut payload = Vec::with_capacity(length + TAG);
        while payload.len() < length {
            self.reader().read(PATIENCE, &mut payload).await?;
        }
        if payload.len() == length { Ok(payload.into()) } else { Err(invalid("bad length")) }
    }

    /// Answers a request of either kind.
    pub async fn acknowledge(&mut self) -> io::Result<()> {
        self.writer().write(&[]).await
    }

    /// For reading and writing at the same time.
    pub fn split(
        &mut self,
    ) -> (Half<'_, impl AsyncRead + Unpin>, Half<'_, impl AsyncWrite + Unpin>) {
        let ((reader, writer), cipher) = (tokio::io::split(&mut self.socket), &self.cipher);
        (
            Half { socket: reader, cipher, records: &mut self.records_read },
            Half { socket: writer, cipher, records: &mut self.records_written },
        )
    }

    fn reader(&mut self) -> Half<'_, &mut S> {
        Half { socket: &mut self.socket, cipher: &self.cipher, records: &mut self.records_read }
    }

    fn writer(&mut self) -> Half<'_, &mut S> {
        Half { socket: &mut self.socket, cipher: &self.cipher, records: &mut self.records_written }
    }
}

impl<S: AsyncWrite + Unpin> Half<'_, S> {
    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (cipher, nonce) = (self.cipher, *self.records);
        *self.records += 1;
        let seal = |out: &mut [u8]| cipher.write_message(nonce, bytes, out);
        write_record(&mut self.socket, bytes.len() + TAG, seal).await
    }
}

impl<S: AsyncRead + Unpin> Half<'_, S> {
    /// Appends the next record's bytes.
    pub async fn read(&mut self, patience: Duration, onto: &mut Vec<u8>) -> io::Result<()> {
        let (record, start) = (read_record(&mut self.socket, patience).await?, onto.len());
        onto.resize(start + record.len(), 0);
        let opened = self.cipher.read_message(*self.records, &record, &mut onto[start..]);
        onto.truncate(start + opened.map_err(invalid)?);
        *self.records += 1;
        Ok(())
    }
}

fn preamble(key: &Key, caller: MemberId, callee: MemberId) -> Vec<u8> {
    let ids = [caller.0.to_be_bytes(), callee.0.to_be_bytes()];
    [&MAGIC[..], &[VERSION], &key.fingerprint(), ids.as_flattened()].concat()
}

fn handshake(key: &Key, preamble: &[u8], calls: bool) -> Result<snow::HandshakeState, snow::Error> {
    let secret = key.derive("quadboard backbone 1 transfers");
    let builder = snow::Builder::new(PATTERN.parse()?).psk(0, &secret)?.prologue(preamble)?;
    if calls { builder.build_initiator() } else { builder.build_responder() }
}

async fn write_record(
    socket: &mut (impl AsyncWrite + Unpin),
    room: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
) -> io::Result<()> {
    let mut record = vec![0; 2 + room];
    let length = fill(&mut record[2..]).map_err(invalid)?;
    record[..2].copy_from_slice(&(length as u16).to_be_bytes());
    within(PATIENCE, socket.write_all(&record[..2 + length])).await
}

async fn read_record(
    socket: &mut (impl AsyncRead + Unpin),
    patience: Duration,
) -> io::Result<Vec<u8>> {
    let mut record = vec![0; within(patience, socket.read_u16()).await?.into()];
    within(PATIENCE, socket.read_exact(&mut record)).await?;
    Ok(record)
}

pub async fn within<T>(time: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(time, step).await?
}

pub fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
