//! A fuzz target for every decoder of ours. Each goes on to use what it decoded, as the product
//! would, because a value that is well formed can still be absurd.

// The files that it borrows have tests that need their own crates.
#![cfg(not(test))]

mod connections;
mod datagrams;
mod drawings;
mod sessions;

// These decoders are private, so their source is compiled here, with stand-ins for the little that
// it needs of its own crate.
#[allow(dead_code)]
#[path = "../../../backbone/src/frame.rs"]
mod frame;
#[allow(dead_code)]
#[path = "../../../backbone/src/transfer/link.rs"]
mod link;
#[allow(dead_code)]
#[path = "../../../backbone/src/live.rs"]
mod live;
#[allow(dead_code)]
#[path = "../../../backbone/src/pieces.rs"]
mod pieces;
#[allow(dead_code)]
#[path = "../../../backbone/src/seal.rs"]
mod seal;
#[allow(dead_code)]
#[path = "../../../backbone/src/transfer/stream.rs"]
mod stream;
#[allow(dead_code)]
#[path = "../../../relay/src/transfer/turns.rs"]
mod transfer;
#[allow(dead_code)]
#[path = "../../../relay/src/http/forward/tunnel/mod.rs"]
mod tunnel;
use connections::MAX_TRANSFER;
use datagrams::{Config, Key, MAX_LIVE};
use protocol::ring::MemberId;

pub struct Target {
    pub name: &'static str,
    /// Says whether any of the input was understood.
    pub run: fn(&[u8]) -> bool,
    /// Good inputs, to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target { name: "relay", run: sessions::relay, seeds: sessions::relay_seeds },
    Target { name: "client", run: sessions::client, seeds: sessions::client_seeds },
    Target { name: "keeper", run: sessions::keeper, seeds: sessions::keeper_seeds },
    Target { name: "small", run: sessions::small, seeds: sessions::small_seeds },
    Target { name: "datagram", run: datagrams::datagram, seeds: datagrams::datagram_seeds },
    Target { name: "ring", run: datagrams::ring, seeds: datagrams::ring_seeds },
    Target { name: "transfer", run: connections::transfer, seeds: connections::transfer_seeds },
    Target { name: "forward", run: connections::forward, seeds: connections::forward_seeds },
    Target { name: "object", run: drawings::object, seeds: drawings::object_seeds },
    Target { name: "import", run: drawings::import, seeds: drawings::import_seeds },
    Target { name: "document", run: drawings::document, seeds: drawings::document_seeds },
];

/// Makes one input of several packets.
fn joined(packets: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for packet in packets {
        bytes.extend((packet.as_ref().len() as u16).to_be_bytes());
        bytes.extend(packet.as_ref());
    }
    bytes
}

fn packets(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = u16::from_be_bytes(*bytes.split_off(..2)?.first_chunk()?);
        bytes.split_off(..bytes.len().min(length.into()))
    })
}
