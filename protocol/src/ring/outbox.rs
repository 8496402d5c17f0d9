//! Messages waiting for the token, and how they are cut and packed into entries.
//!
//! An entry's payload is a run of pieces. Each has a 16-bit header, of three flags and a length.

use super::Order;
use super::packet::{Content, MAX_PAYLOAD};
use bytes::{BufMut, Bytes};
use std::collections::VecDeque;

pub const FIRST: u16 = 1 << 15;
pub const LAST: u16 = 1 << 14;
pub const SAFE: u16 = 1 << 13;
pub const LENGTH: u16 = SAFE - 1;

/// What a queued message or event costs beyond its bytes, so that empty ones are bounded too.
pub const OVERHEAD: usize = 96;

#[derive(Default)]
pub struct Outbox {
    messages: VecDeque<(Bytes, Order)>,
    bytes: usize,
    /// While this is `Some`, these are sent and ordinary messages wait.
    greetings: Option<VecDeque<(Bytes, Order)>>,
    /// How much of the front message has been packed.
    packed: usize,
}

impl Outbox {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn push(&mut self, message: Bytes, order: Order) {
        self.bytes += message.len() + OVERHEAD;
        self.messages.push_back((message, order));
    }

    /// Begins a view. A half-sent message starts again, since its pieces belong to the old one.
    pub fn restart(&mut self, with_greetings: bool) {
        self.packed = 0;
        self.greetings = with_greetings.then(VecDeque::new);
    }

    pub fn push_greeting(&mut self, message: Bytes) {
        if let Some(greetings) = &mut self.greetings {
            greetings.push_back((message, Order::Agreed));
        }
    }

    pub fn end_greetings(&mut self) {
        if self.greetings.take().is_some() {
            self.packed = 0;
        }
    }

    pub fn is_ready(&self) -> bool {
        !self.greetings.as_ref().unwrap_or(&self.messages).is_empty()
    }

    /// Fills one entry, if anything is ready.
    pub fn pack(&mut self) -> Option<(Content, Bytes)> {
        if !self.is_ready() {
            return None;
        }
        let counted = self.greetings.is_none();
        let queue = self.greetings.as_mut().unwrap_or(&mut self.messages);
        let mut payload = Vec::with_capacity(MAX_PAYLOAD);
        let mut content = Content::Agreed;
        while let Some((message, order)) = queue.front()
            && payload.len() + 2 < MAX_PAYLOAD
        {
            let rest = &message[self.packed..];
            let piece = &rest[..rest.len().min(MAX_PAYLOAD - payload.len() - 2)];
            let last = piece.len() == rest.len();
            let safe = last && *order == Order::Safe;
            let flag = |flag, set| if set { flag } else { 0 };
            let flags = flag(FIRST, self.packed == 0) | flag(LAST, last) | flag(SAFE, safe);
            payload.put_u16(flags | piece.len() as u16);
            payload.extend_from_slice(piece);
            self.packed += piece.len();
            if safe {
                content = Content::Safe;
            }
            if last {
                self.bytes -= if counted { message.len() + OVERHEAD } else { 0 };
                self.packed = 0;
                queue.pop_front();
            }
        }
        Some((content, payload.into()))
    }
}
