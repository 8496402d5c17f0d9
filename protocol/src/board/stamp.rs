use super::SessionId;
use crate::wire::{Reader, put_unsigned};

/// Milliseconds since 1970.
pub type Millis = u64;

/// When and by whom a register was written. The higher stamp wins.
///
/// Only the author stamps a write, so sending it twice has no second effect. An undo raises
/// `step` alone, which lets anyone else's later write beat it. So does a relay's repair, by less, so
/// that an undo beats a repair that it hasn't seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stamp {
    pub time: Millis,
    pub session: SessionId,
    pub step: u32,
}

const STEPS_PER_UNDO: u32 = 1024;

impl Stamp {
    /// Beats every real stamp. It marks previews, and no relay accepts it.
    pub const PREVIEW: Self = Self { time: u64::MAX, session: SessionId([0; 8]), step: 0 };

    /// A stamp at `now`, or as soon after as beats `overwritten`.
    pub fn after(overwritten: Option<Self>, now: Millis, session: SessionId) -> Self {
        let time = overwritten.map_or(now, |stamp| now.max(stamp.time.saturating_add(1)));
        Self { time, session, step: 0 }
    }

    pub fn next_undo(self) -> Self {
        Self { step: self.before_repairs().step.saturating_add(STEPS_PER_UNDO), ..self }
    }

    pub fn next_repair(self) -> Self {
        Self { step: self.step.saturating_add(1), ..self }
    }

    pub fn repairs(self) -> u32 {
        self.step % STEPS_PER_UNDO
    }

    /// The stamp of the write or the undo that this repairs.
    pub fn before_repairs(self) -> Self {
        Self { step: self.step - self.repairs(), ..self }
    }

    /// The stamp of the write that this undoes, redoes or repairs.
    pub fn original(self) -> Self {
        Self { step: 0, ..self }
    }

    pub fn put(self, out: &mut Vec<u8>) {
        put_unsigned(out, self.time);
        out.extend(self.session.0);
        put_unsigned(out, self.step.into());
    }

    pub fn read(from: &mut Reader) -> Option<Self> {
        let (time, session) = (from.unsigned()?, SessionId(from.array()?));
        Some(Self { time, session, step: from.unsigned()?.try_into().ok()? })
    }
}
