//! Cuts live messages into frames, and puts them together again.
//!
//! ```text
//! LIVE | serial (4) | piece | pieces | count of readers | readers (4 each) | bytes
//! ```
//!
//! The readers are those whom this copy is for, by the low half of their ids. Others drop it.

use crate::frame::{LIVE, MAX_INNER};
use crate::pieces::{Assembler, Label};
use crate::{MAX_LIVE, MemberId};
use bytes::{BufMut, Bytes};

#[derive(Default)]
pub struct Live {
    serial: u32,
    assembler: Assembler,
}

impl Live {
    pub fn cut(&mut self, readers: &[MemberId], payload: &[u8]) -> Vec<Vec<u8>> {
        self.serial = self.serial.wrapping_add(1);
        let room = MAX_INNER - 8 - 4 * readers.len();
        let pieces = payload.len().div_ceil(room).max(1);
        let frame = |piece: usize| {
            let bytes = &payload[piece * room..payload.len().min((piece + 1) * room)];
            let mut frame = Vec::with_capacity(MAX_INNER - room + bytes.len());
            frame.put_u8(LIVE);
            Label { serial: self.serial, piece: piece as u8, pieces: pieces as u8 }.put(&mut frame);
            frame.put_u8(readers.len() as u8);
            readers.iter().for_each(|reader| frame.put_u32(reader.0 as u32));
            frame.extend_from_slice(bytes);
            frame
        };
        (0..pieces).map(frame).collect()
    }

    /// Takes a frame without its first byte. Returns the message that it completes.
    pub fn receive(&mut self, me: MemberId, sender: MemberId, frame: &[u8]) -> Option<Bytes> {
        let (label, rest) = Label::read(frame)?;
        let (&readers, rest) = rest.split_first()?;
        let (readers, bytes) = rest.split_at_checked(4 * usize::from(readers))?;
        if !readers.chunks(4).any(|reader| reader == (me.0 as u32).to_be_bytes()) {
            return None;
        }
        let whole = self.assembler.add(sender, label, bytes)?;
        (whole.len() <= MAX_LIVE).then(|| whole.into())
    }
}
