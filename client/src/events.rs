use super::KeptEdit;
use protocol::board::ObjectId;
use protocol::region::Bounds;
use protocol::session::{Answer, Refusal};
use std::collections::VecDeque;

/// Past this many changes between two looks, it is cheaper to repaint everything.
const MAX_REPAINTS: usize = 4096;

/// Something that the client's driver must act on.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An object appeared, changed or went. `remote` is true if the relay's news caused it.
    Changed {
        id: ObjectId,
        before: Option<Bounds>,
        after: Option<Bounds>,
        remote: bool,
    },
    /// Anything in this area may have changed.
    Repaint(Bounds),
    /// Someone's cursor, ink, drag or claim changed.
    Live,
    /// Write this to the device's storage, in place of any record with its key.
    Keep(KeptEdit),
    /// Remove the record with this key from the device's storage.
    Forget(String),
    Answer {
        number: u32,
        answer: Answer,
    },
    /// An edit was refused for good. It is now in `Client::refused_work`.
    Refused(Refusal),
    /// The relay wouldn't do something in a lesson, for a cause that is fit to show.
    Declined(String),
    /// The connection is no use. Close it, and make another unless the status is `Refused`.
    Disconnect,
}

/// Events in order, except that those about painting are bounded by merging them.
#[derive(Default)]
pub(super) struct Events {
    painting: VecDeque<Event>,
    live: bool,
    others: VecDeque<Event>,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        let everything = Event::Repaint(Bounds::EVERYWHERE);
        match event {
            Event::Live => self.live = true,
            Event::Changed { .. } | Event::Repaint(_) => {
                if self.painting.len() >= MAX_REPAINTS {
                    self.painting = [everything].into();
                } else if self.painting.back() != Some(&everything) {
                    self.painting.push_back(event);
                }
            }
            _ => self.others.push_back(event),
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        let next = self.painting.pop_front().or_else(|| self.others.pop_front());
        next.or_else(|| std::mem::take(&mut self.live).then_some(Event::Live))
    }
}
