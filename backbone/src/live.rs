//! Cuts live messages into frames, and puts them together again.
//!
//! ```text
//! LIVE | serial (4) | piece | pieces | count of readers | readers (4 each) | bytes
//! ```
//!
//! The readers are those whom this copy is for, by the low half of their ids. Others drop it.

use crate::frame::{LIVE, MAX_INNER};
use crate::{MAX_LIVE, MemberId};
use bytes::{Buf, BufMut, Bytes};
use std::collections::VecDeque;

const MAX_UNFINISHED: usize = 64;

#[derive(Default)]
pub struct Live {
    serial: u32,
    unfinished: VecDeque<Unfinished>,
}

struct Unfinished {
    sender: MemberId,
    serial: u32,
    pieces: Vec<Option<Vec<u8>>>,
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
            frame.put_u32(self.serial);
            frame.extend([piece as u8, pieces as u8, readers.len() as u8]);
            readers.iter().for_each(|reader| frame.put_u32(reader.0 as u32));
            frame.extend_from_slice(bytes);
            frame
        };
        (0..pieces).map(frame).collect()
    }

    /// Takes a frame without its first byte. Returns the message that it completes.
    pub fn receive(&mut self, me: MemberId, sender: MemberId, mut frame: &[u8]) -> Option<Bytes> {
        let serial = frame.try_get_u32().ok()?;
        let (&[piece, pieces, readers], rest) = frame.split_first_chunk()?;
        let (readers, bytes) = rest.split_at_checked(4 * usize::from(readers))?;
        if !readers.chunks(4).any(|reader| reader == (me.0 as u32).to_be_bytes()) {
            return None;
        } else if pieces == 1 {
            return Some(Bytes::copy_from_slice(bytes));
        }
        let found =
            self.unfinished.iter().position(|it| (it.sender, it.serial) == (sender, serial));
        let mut message = found
            .and_then(|index| self.unfinished.remove(index))
            .unwrap_or_else(|| Unfinished { sender, serial, pieces: vec![None; pieces.into()] });
        *message.pieces.get_mut(usize::from(piece))? = Some(bytes.to_vec());
        if message.pieces.iter().all(Option::is_some) {
            let whole = message.pieces.into_iter().flatten().collect::<Vec<_>>().concat();
            return (whole.len() <= MAX_LIVE).then(|| whole.into());
        }
        self.unfinished.truncate(MAX_UNFINISHED - 1);
        self.unfinished.push_front(message);
        None
    }
}
