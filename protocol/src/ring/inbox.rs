//! Turns entries back into messages, and keeps events until the application reads them.

use super::outbox::{FIRST, LAST, LENGTH, OVERHEAD, SAFE};
use super::packet::{Content, Entry};
use super::{Event, MAX_HEADER, MAX_MESSAGE, MemberId, Message, Order, Position, ViewId};
use bytes::Buf;
use std::collections::{BTreeMap, VecDeque};

#[derive(Default)]
pub struct Inbox {
    events: VecDeque<Event>,
    bytes: usize,
    /// The start of each sender's unfinished message.
    unfinished: BTreeMap<MemberId, Vec<u8>>,
    pub delivered: u64,
}

impl Inbox {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn push(&mut self, event: Event) {
        if let Event::View(_) = event {
            self.unfinished.clear();
        }
        self.bytes += weight(&event);
        self.events.push_back(event);
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop_front().inspect(|event| self.bytes -= weight(event))
    }

    /// Delivers the messages that end in this entry. Every member skips a malformed one alike.
    pub fn unpack(&mut self, view: ViewId, members: &[MemberId], entry: &Entry) {
        if entry.content == Content::Recovered {
            return;
        }
        let Some(&sender) = members.get(usize::from(entry.sender)) else { return };
        let mut rest = entry.payload.clone();
        let mut index = entry.sequence << 16;
        while let Ok(header) = rest.try_get_u16()
            && usize::from(header & LENGTH) <= rest.len()
        {
            index += 1;
            let piece = rest.split_to((header & LENGTH).into());
            let payload = if header & (FIRST | LAST) == FIRST | LAST {
                piece
            } else {
                let start = self.unfinished.remove(&sender);
                let start = if header & FIRST != 0 { Some(Vec::new()) } else { start };
                let fits = |start: &Vec<u8>| start.len() + piece.len() <= MAX_MESSAGE + MAX_HEADER;
                let Some(mut message) = start.filter(fits) else { continue };
                message.extend_from_slice(&piece);
                if header & LAST == 0 {
                    self.unfinished.insert(sender, message);
                    continue;
                }
                message.into()
            };
            let order = if header & SAFE != 0 { Order::Safe } else { Order::Agreed };
            let position = Position { view, index };
            self.delivered += 1;
            self.push(Event::Message(Message { sender, payload, order, position }));
        }
    }
}

fn weight(event: &Event) -> usize {
    match event {
        Event::Message(message) => OVERHEAD + message.payload.len(),
        Event::Transition(_) | Event::View(_) => OVERHEAD,
    }
}
