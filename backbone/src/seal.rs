//! Encrypts and authenticates datagrams, with XChaCha20-Poly1305.
//!
//! ```text
//! "QB" | version | addressed | key fingerprint (4) | sender (8) | counter (8) | frame | tag (16)
//! ```
//!
//! The nonce is the sender, the counter and, if the datagram is addressed, its recipient. So one
//! that was meant for a member can't be played to another. `replay` sees to the counter.

use crate::{Config, Key, MemberId};
use chacha20poly1305::{AeadInPlace, KeyInit, Tag, XChaCha20Poly1305, XNonce};

pub const VERSION: u8 = 1;
pub const MAGIC: [u8; 2] = *b"QB";
pub const MAX_DATAGRAM: usize = 1200;
pub const MAX_FRAME: usize = MAX_DATAGRAM - HEADER - TAG;
const HEADER: usize = 24;
const TAG: usize = 16;

pub struct Sealer {
    me: MemberId,
    counter: u64,
    /// The first seals; all open.
    keys: Vec<([u8; 4], XChaCha20Poly1305)>,
}

#[derive(Debug, PartialEq)]
pub struct Opened<'a> {
    pub sender: MemberId,
    pub counter: u64,
    /// Whether it was sealed for this run of this member alone.
    pub addressed: bool,
    pub frame: &'a [u8],
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Own,
    OtherKey,
    OtherVersion(u8),
    Garbage,
}

impl Sealer {
    pub fn new(me: MemberId, config: &Config) -> Self {
        let prepare = |key: &Key| {
            let secret = key.derive("quadboard backbone 1 datagrams");
            (key.fingerprint(), XChaCha20Poly1305::new(&secret.into()))
        };
        let keys = std::iter::once(&config.key).chain(&config.second_key).map(prepare).collect();
        Self { me, counter: 0, keys }
    }

    pub fn sealed_length(parts: &[&[u8]]) -> usize {
        HEADER + parts.iter().map(|part| part.len()).sum::<usize>() + TAG
    }

    /// Appends a datagram to `out`.
    pub fn seal(&mut self, recipient: Option<MemberId>, parts: &[&[u8]], out: &mut Vec<u8>) {
        self.counter += 1;
        let (start, (fingerprint, cipher)) = (out.len(), &self.keys[0]);
        out.extend(MAGIC);
        out.extend([VERSION, recipient.is_some().into()]);
        out.extend(fingerprint);
        out.extend(self.me.0.to_be_bytes());
        out.extend(self.counter.to_be_bytes());
        parts.iter().for_each(|part| out.extend_from_slice(part));
        let (header, frame) = out[start..].split_at_mut(HEADER);
        let tag = cipher.encrypt_in_place_detached(&nonce(header, recipient), header, frame);
        out.extend(tag.expect("a datagram is far below the cipher's limit"));
    }

    pub fn open<'a>(&self, datagram: &'a mut [u8]) -> Result<Opened<'a>, Refusal> {
        if !(HEADER + TAG..=MAX_DATAGRAM).contains(&datagram.len()) || datagram[..2] != MAGIC {
            return Err(Refusal::Garbage);
        }
        let (header, rest) = datagram.split_at_mut(HEADER);
        let (frame, tag) = rest.split_at_mut(rest.len() - TAG);
        let number = |at: usize| u64::from_be_bytes(std::array::from_fn(|i| header[at + i]));
        let (sender, counter, addressed) = (MemberId(number(8)), number(16), header[3] != 0);
        if header[2] != VERSION {
            return Err(Refusal::OtherVersion(header[2]));
        } else if sender == self.me {
            return Err(Refusal::Own);
        }
        let key = self.keys.iter().find(|(fingerprint, _)| header[4..8] == *fingerprint);
        let (_, cipher) = key.ok_or(Refusal::OtherKey)?;
        let nonce = nonce(header, addressed.then_some(self.me));
        let opened = cipher.decrypt_in_place_detached(&nonce, header, frame, Tag::from_slice(tag));
        opened.map(|()| Opened { sender, counter, addressed, frame }).map_err(|_| Refusal::Garbage)
    }
}

fn nonce(header: &[u8], recipient: Option<MemberId>) -> XNonce {
    let mut nonce = XNonce::default();
    nonce[..16].copy_from_slice(&header[8..]);
    nonce[16..].copy_from_slice(&recipient.map_or(0, |member| member.0).to_be_bytes());
    nonce
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sealer(id: u64) -> Sealer {
        Sealer::new(MemberId(id), &Config::new(Key::from_bytes([7; 32]), ""))
    }

    fn hello_for(recipient: u64) -> Vec<u8> {
        let mut datagram = Vec::new();
        sealer(1).seal(Some(MemberId(recipient)), &[b"hel", b"lo"], &mut datagram);
        datagram
    }

    #[test]
    fn the_bytes_of_the_first_version_stay_as_they_are() {
        assert_eq!(
            format!("{:x}", bytes::Bytes::from(hello_for(2))),
            "514201011052f82200000000000000010000000000000001dd65e7cc2bd17a7dd170e50c96cde757a7ed8db1f2"
        );
    }

    #[test]
    fn only_the_recipient_opens_a_datagram_and_only_if_every_bit_is_intact() {
        assert_eq!(sealer(2).open(&mut hello_for(2)).unwrap().frame, b"hello");
        assert_eq!(sealer(3).open(&mut hello_for(2)), Err(Refusal::Garbage));
        for bit in 0..hello_for(2).len() * 8 {
            let mut datagram = hello_for(2);
            datagram[bit / 8] ^= 1 << (bit % 8);
            assert!(sealer(2).open(&mut datagram).is_err(), "bit {bit} is not protected");
        }
    }
}
