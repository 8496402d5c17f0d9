//! Puts together what was cut to fit datagrams, and cuts frames for a path that drops long ones.
//!
//! ```text
//! PIECE | serial (4) | piece | pieces | bytes
//! ```

use crate::MemberId;
use crate::frame::PIECE;
use crate::seal::{MAX_DATAGRAM, MAX_FRAME};
use std::collections::VecDeque;

/// With its headers this is under the 576 bytes that every IPv4 host must accept.
pub const SHORT_DATAGRAM: usize = 512;
pub const SHORT_FRAME: usize = SHORT_DATAGRAM - (MAX_DATAGRAM - MAX_FRAME);
const HEADER: usize = 7;
const MAX_UNFINISHED: usize = 64;

/// Where a piece belongs.
#[derive(Clone, Copy)]
pub struct Label {
    pub serial: u32,
    pub piece: u8,
    pub pieces: u8,
}

#[derive(Default)]
pub struct Assembler(VecDeque<Unfinished>);

struct Unfinished {
    sender: MemberId,
    serial: u32,
    pieces: Vec<Option<Vec<u8>>>,
}

impl Label {
    pub fn put(self, frame: &mut Vec<u8>) {
        frame.extend(self.serial.to_be_bytes());
        frame.extend([self.piece, self.pieces]);
    }

    /// Gives the rest of the frame too.
    pub fn read(frame: &[u8]) -> Option<(Self, &[u8])> {
        let (&[a, b, c, d, piece, pieces], rest) = frame.split_first_chunk()?;
        Some((Self { serial: u32::from_be_bytes([a, b, c, d]), piece, pieces }, rest))
    }
}

impl Assembler {
    /// Returns the whole that this piece completes.
    pub fn add(&mut self, sender: MemberId, label: Label, bytes: &[u8]) -> Option<Vec<u8>> {
        let Label { serial, piece, pieces } = label;
        if pieces == 1 {
            return Some(bytes.to_vec());
        }
        let found = self.0.iter().position(|it| (it.sender, it.serial) == (sender, serial));
        let mut whole = found
            .and_then(|index| self.0.remove(index))
            .unwrap_or_else(|| Unfinished { sender, serial, pieces: vec![None; pieces.into()] });
        *whole.pieces.get_mut(usize::from(piece))? = Some(bytes.to_vec());
        if whole.pieces.iter().all(Option::is_some) {
            return Some(whole.pieces.into_iter().flatten().collect::<Vec<_>>().concat());
        }
        self.0.truncate(MAX_UNFINISHED - 1);
        self.0.push_front(whole);
        None
    }
}

#[derive(Default)]
pub struct Pieces {
    serial: u32,
    assembler: Assembler,
}

impl Pieces {
    /// Cuts a frame into ones of at most [`SHORT_FRAME`] bytes.
    pub fn cut(&mut self, frame: &[u8]) -> Vec<Vec<u8>> {
        self.serial = self.serial.wrapping_add(1);
        let chunks = frame.chunks(SHORT_FRAME - HEADER);
        let (serial, pieces) = (self.serial, chunks.len() as u8);
        let wrap = |(piece, bytes): (u8, &[u8])| {
            let mut frame = vec![PIECE];
            Label { serial, piece, pieces }.put(&mut frame);
            frame.extend_from_slice(bytes);
            frame
        };
        (0..).zip(chunks).map(wrap).collect()
    }

    /// Takes a piece without its first byte. Returns the frame that it completes.
    pub fn receive(&mut self, sender: MemberId, piece: &[u8]) -> Option<Vec<u8>> {
        let (label, bytes) = Label::read(piece)?;
        self.assembler.add(sender, label, bytes).filter(|frame| frame.len() <= MAX_FRAME)
    }
}
