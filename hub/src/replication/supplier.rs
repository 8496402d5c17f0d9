//! Our side of another relay's catching up.

use crate::holdings::{self, EntryNumber, Holdings, Origin};
use crate::store::BatchNumber;

#[derive(Default)]
pub struct Supplier {
    /// Its latest question, until that is answered.
    pub want: Option<Want>,
    sending: Option<Sending>,
    last_failed: bool,
}

pub struct Want {
    pub have: Holdings,
    pub round: Option<u64>,
    /// The batch that must be durable before the store shows all that we had when it asked.
    pub batch: BatchNumber,
}

/// A supply that is on its way.
#[derive(Clone, Copy)]
struct Sending {
    first_entry: Option<(Origin, EntryNumber)>,
}

impl Supplier {
    /// The transport ends a supply that stops moving, so one that is on its way is moving.
    pub fn is_making_progress(&self) -> bool {
        self.sending.is_some_and(|sending| sending.first_entry.is_some()) && !self.last_failed
    }

    /// Forgets what was asked by a relay that has started over.
    pub fn forget_want(&mut self) {
        (self.want, self.last_failed) = (None, false);
    }

    /// The question to answer now, if its batch can be read.
    pub fn take_due(&mut self, is_readable: impl Fn(BatchNumber) -> bool) -> Option<Want> {
        self.want.take_if(|want| self.sending.is_none() && is_readable(want.batch))
    }

    pub fn begin(&mut self, first_entry: Option<(Origin, EntryNumber)>) {
        self.sending = Some(Sending { first_entry });
    }

    pub fn end(&mut self, succeeded: bool) {
        self.last_failed = !succeeded;
        let delivered = self.sending.take().and_then(|it| it.first_entry).filter(|_| succeeded);
        if let Some((origin, number)) = delivered {
            // It asked again before this arrived, and would get the same entries twice.
            self.want.take_if(|want| !holdings::has(&want.have, origin, number));
        }
    }
}
