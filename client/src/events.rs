use crate::pending::KeptEdit;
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
    /// The relay wouldn't do something in a lesson, or change the title.
    Declined(Refusal),
    /// The connection is no use. Close it, and make another unless the status is `Refused`.
    Disconnect,
}

/// The events that are about painting, which are bounded by merging them.
#[derive(Default)]
pub struct Repaints(VecDeque<Event>);

impl Repaints {
    pub fn push(&mut self, event: Event) {
        let everything = Event::Repaint(Bounds::EVERYWHERE);
        if self.0.len() >= MAX_REPAINTS {
            self.0 = [everything].into();
        } else if self.0.back() != Some(&everything) {
            self.0.push_back(event);
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop_front()
    }
}
