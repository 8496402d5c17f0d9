//! One TCP connection between two members, under Noise with the cluster key as its shared secret.
//!
//! The caller opens with `"QB" | version | key fingerprint (4) | its id (8) | the callee's id (8)`,
//! which the handshake authenticates. After that every record has a 16-bit length. A transfer is a
//! record with its length, then its bytes; an empty record acknowledges it.

use crate::seal::{MAGIC, VERSION};
use crate::{Key, MAX_TRANSFER, MemberId};
use bytes::Bytes;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const PREAMBLE: usize = 23;
const TAG: usize = 16;
const MAX_RECORD: usize = u16::MAX as usize;
/// How long any one step may take.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Link {
    stream: TcpStream,
    noise: snow::TransportState,
}

impl Link {
    pub async fn connect(from: IpAddr, to: SocketAddr) -> io::Result<TcpStream> {
        let socket = if to.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.bind((from, 0).into())?;
        within(PATIENCE, socket.connect(to)).await
    }

    pub async fn call(
        mut stream: TcpStream,
        key: &Key,
        me: MemberId,
        callee: MemberId,
    ) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let preamble = preamble(key, me, callee);
        let mut noise = handshake(key, &preamble, true).map_err(invalid)?;
        stream.write_all(&preamble).await?;
        write_record(&mut stream, 64, |out| noise.write_message(&[], out)).await?;
        noise.read_message(&read_record(&mut stream, PATIENCE).await?, &mut []).map_err(invalid)?;
        Ok(Self { stream, noise: noise.into_transport_mode().map_err(invalid)? })
    }

    /// Returns the caller's id too.
    pub async fn answer(
        mut stream: TcpStream,
        keys: &[Key],
        me: MemberId,
    ) -> io::Result<(Self, MemberId)> {
        stream.set_nodelay(true)?;
        let mut heard = [0; PREAMBLE];
        stream.read_exact(&mut heard).await?;
        let caller = MemberId(u64::from_be_bytes(std::array::from_fn(|i| heard[7 + i])));
        let key = keys.iter().find(|key| preamble(key, caller, me) == heard);
        let key = key.ok_or_else(|| invalid("the call is for another key, version or member"))?;
        let mut noise = handshake(key, &heard, false).map_err(invalid)?;
        noise.read_message(&read_record(&mut stream, PATIENCE).await?, &mut []).map_err(invalid)?;
        write_record(&mut stream, 64, |out| noise.write_message(&[], out)).await?;
        Ok((Self { stream, noise: noise.into_transport_mode().map_err(invalid)? }, caller))
    }

    /// Whether the other end has hung up on an idle link.
    pub fn is_closed(&self) -> bool {
        !self
            .stream
            .try_read(&mut [0])
            .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    pub async fn send(&mut self, payload: &[u8]) -> io::Result<()> {
        self.write(&(payload.len() as u32).to_be_bytes()).await?;
        for piece in payload.chunks(MAX_RECORD - TAG) {
            self.write(piece).await?;
        }
        self.read(PATIENCE, &mut Vec::new()).await
    }

    /// Waits for the next transfer to begin, and returns its length.
    pub async fn next_length(&mut self, idle: Duration) -> io::Result<usize> {
        let mut header = Vec::new();
        self.read(idle, &mut header).await?;
        let length = header.try_into().ok().map(|header| u32::from_be_bytes(header) as usize);
        length.filter(|&length| length <= MAX_TRANSFER).ok_or_else(|| invalid("bad length"))
    }

    pub async fn receive(&mut self, length: usize) -> io::Result<Bytes> {
        let mut payload = Vec::with_capacity(length + TAG);
        while payload.len() < length {
            self.read(PATIENCE, &mut payload).await?;
        }
        if payload.len() == length { Ok(payload.into()) } else { Err(invalid("bad length")) }
    }

    pub async fn acknowledge(&mut self) -> io::Result<()> {
        self.write(&[]).await
    }

    async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let seal = |out: &mut [u8]| self.noise.write_message(bytes, out);
        write_record(&mut self.stream, bytes.len() + TAG, seal).await
    }

    async fn read(&mut self, patience: Duration, onto: &mut Vec<u8>) -> io::Result<()> {
        let (record, start) = (read_record(&mut self.stream, patience).await?, onto.len());
        onto.resize(start + record.len(), 0);
        let length = self.noise.read_message(&record, &mut onto[start..]).map_err(invalid)?;
        onto.truncate(start + length);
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
    stream: &mut TcpStream,
    room: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
) -> io::Result<()> {
    let mut record = vec![0; 2 + room];
    let length = fill(&mut record[2..]).map_err(invalid)?;
    record[..2].copy_from_slice(&(length as u16).to_be_bytes());
    within(PATIENCE, stream.write_all(&record[..2 + length])).await
}

async fn read_record(stream: &mut TcpStream, patience: Duration) -> io::Result<Vec<u8>> {
    let mut record = vec![0; within(patience, stream.read_u16()).await?.into()];
    within(PATIENCE, stream.read_exact(&mut record)).await?;
    Ok(record)
}

pub async fn within<T>(time: Duration, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(time, step).await?
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
