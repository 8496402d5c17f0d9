//! The least that any server must do for a lecture, in a process of its own.
//!
//! It goes round the viewers' sockets, and writes each one frame with whatever the first socket has
//! sent since. It decodes, checks and stores nothing, reads no viewer, and has no event loop.

use crate::socket::Socket;
use anyhow::{Result, ensure};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{Connection, ServerConfig};
use serde::{Deserialize, Serialize};
use socket2::SockRef;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

/// The argument that makes the benchmark's program this.
pub const ROLE: &str = "bare-loop";
/// As in the relay: so many frames are made and then written, between two looks for input.
const SLICE: usize = 96;

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub people: usize,
    /// The files of a certificate and its key.
    pub tls: Option<(String, String)>,
}

pub fn run() -> Result<()> {
    let Setup { people, tls } = serde_json::from_reader(std::io::stdin())?;
    let tls = tls.map(|(chain, key)| server_config(&chain, &key)).transpose()?;
    rlimit::increase_nofile_limit(1 << 20)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    SockRef::from(&listener).listen(4096)?;
    println!("{}", listener.local_addr()?.port());

    let mut sockets = Vec::new();
    for _ in 0..people {
        let mut socket = Socket::accept(listener.accept()?.0, tls.clone())?;
        socket.send(&[0x82, 0])?;
        sockets.push(socket);
    }
    let writer = sockets.remove(0);
    // It ends when the generator hangs up. The generator notices any other end.
    let _ = forward(writer, sockets);
    Ok(())
}

#[allow(deprecated, reason = "the relay uses the same provider")]
fn server_config(chain: &str, key: &str) -> Result<Arc<ServerConfig>> {
    let provider = rustls::crypto::ring::default_provider();
    let (chain, key) = (CertificateDer::from_pem_file(chain)?, PrivateKeyDer::from_pem_file(key)?);
    let config = ServerConfig::builder_with_provider(provider.into());
    let config = config.with_safe_default_protocol_versions()?.with_no_client_auth();
    Ok(config.with_single_cert(vec![chain], key)?.into())
}

fn forward(mut writer: Socket, mut viewers: Vec<Socket>) -> Result<()> {
    // All that the writer has sent, and how much of it each slice of the viewers has had.
    let (mut ink, mut had) = (Vec::new(), vec![0; viewers.len().div_ceil(SLICE)]);
    let (mut frame, mut records) = (Vec::new(), vec![Vec::new(); SLICE]);
    loop {
        if had.iter().all(|&had| had == ink.len()) {
            writer.stream.set_nonblocking(false)?;
            ensure!(take(&mut writer, &mut ink)?, "the writer has gone quiet");
            writer.stream.set_nonblocking(true)?;
        }
        for (slice, had) in viewers.chunks_mut(SLICE).zip(&mut had) {
            take(&mut writer, &mut ink)?;
            let new = &ink[std::mem::replace(had, ink.len())..];
            if new.is_empty() {
                continue;
            }
            frame.clear();
            let header = FrameHeader { opcode: OpCode::Data(Data::Binary), ..Default::default() };
            header.format(new.len() as u64, &mut frame)?;
            frame.extend(new);
            for tls in slice.iter().filter_map(|viewer| viewer.tls.as_ref()) {
                // The processor then waits for many of these at once.
                std::hint::black_box((tls.wants_write(), tls.is_handshaking()));
            }
            for (viewer, records) in slice.iter_mut().zip(&mut records) {
                if let Some(tls) = &mut viewer.tls {
                    encrypt(tls, &frame, records)?;
                }
            }
            for (viewer, records) in slice.iter_mut().zip(&records) {
                viewer.stream.write_all(if viewer.tls.is_some() { records } else { &frame })?;
            }
        }
    }
}

/// Reads once, and says whether anything came.
fn take(writer: &mut Socket, ink: &mut Vec<u8>) -> Result<bool> {
    let came = writer.fill()?;
    while let Some(message) = writer.next_message()? {
        ink.extend(message);
    }
    Ok(came)
}

fn encrypt(tls: &mut Connection, frame: &[u8], records: &mut Vec<u8>) -> Result<()> {
    records.clear();
    tls.writer().write_all(frame)?;
    while tls.wants_write() {
        tls.write_tls(records)?;
    }
    Ok(())
}
