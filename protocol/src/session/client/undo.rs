//! Undo and redo of one person's own work.
//!
//! An undo takes this session's latest stamp on a register and raises only its step. So anyone
//! else's later write beats it on every replica, even a write that is still on its way here.

use crate::board::{Deleted, Kind, Object, ObjectId, Register, Stamp, Tag, Write};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

const MAX_STEPS: usize = 1000;
/// A step that holds more objects than this alone is still kept.
const MAX_OBJECTS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

/// How to put one object back.
struct Reversal {
    /// The object as it was. It is all we have of one that has been deleted since.
    before: Option<Object>,
    /// Each register's earlier value, and the run that replaced it.
    values: FxHashMap<Tag, (Vec<u8>, u64)>,
}

type Step = FxHashMap<ObjectId, Reversal>;

/// This session's latest write to a register.
#[derive(Clone, Copy)]
struct Own {
    stamp: Stamp,
    /// Numbers an unbroken run of our writes. Writing over someone else's starts a new one.
    run: u64,
}

#[derive(Default)]
pub struct History {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    own: FxHashMap<(ObjectId, Tag), Own>,
    runs: u64,
}

/// A patch that an undo or a redo makes, and the object that it brings back, if any.
pub struct Reverted {
    pub patch: Object,
    pub restores: Option<Object>,
}

impl History {
    pub fn can(&self, direction: Direction) -> bool {
        !(if direction == Direction::Undo { &self.undo } else { &self.redo }).is_empty()
    }

    pub fn latest_stamp(&self, id: ObjectId, tag: Tag) -> Option<Stamp> {
        self.own.get(&(id, tag)).map(|own| own.stamp)
    }

    pub fn begin_step(&mut self) {
        let objects: usize = self.undo.iter().map(Step::len).sum();
        if self.undo.len() >= MAX_STEPS + MAX_STEPS / 10 || objects > MAX_OBJECTS {
            self.undo.drain(..self.undo.len().div_ceil(11));
            let kept: FxHashSet<_> = self.undo.iter().flat_map(Step::keys).collect();
            self.own.retain(|(id, _), _| kept.contains(id));
        }
        self.undo.push_back(Step::default());
    }

    /// Adds a patch to the latest step.
    pub fn record(&mut self, patch: &Object, before: Option<&Object>) {
        self.redo.clear();
        let id = patch.id();
        let Some(step) = self.undo.back_mut() else { return };
        let reversal = step
            .entry(id)
            .or_insert_with(|| Reversal { before: before.cloned(), values: FxHashMap::default() });

        let mut note = |tag, stamp, earlier: Option<Write>, unset: &[u8]| {
            let run = match self.own.get(&(id, tag)) {
                Some(own) if earlier.is_none_or(|write| write.stamp <= own.stamp) => own.run,
                _ => {
                    self.runs += 1;
                    self.runs
                }
            };
            self.own.insert((id, tag), Own { stamp, run });
            let value = earlier.map_or(unset, |write| write.value);
            reversal.values.entry(tag).or_insert_with(|| (value.to_vec(), run));
        };
        match (before, patch.stamp(Kind::TAG)) {
            // To undo a creation is to delete.
            (None, Some(made)) => note(Deleted::TAG, made, None, &Deleted.encode()),
            // With no earlier values known, only a deletion can be taken back.
            (None, None) => {
                if let Some(stamp) = patch.stamp(Deleted::TAG) {
                    note(Deleted::TAG, stamp, None, &[]);
                }
            }
            (Some(before), _) => {
                for write in patch.writes() {
                    note(write.tag, write.stamp, before.write(write.tag), &[]);
                }
            }
        }
    }

    /// Takes back the latest step of which anything is left, and notes how to take that back.
    pub fn revert<'a>(
        &mut self,
        direction: Direction,
        shown: impl Fn(ObjectId) -> Option<&'a Object>,
    ) -> Vec<Reverted> {
        let (from, to) = match direction {
            Direction::Undo => (&mut self.undo, &mut self.redo),
            Direction::Redo => (&mut self.redo, &mut self.undo),
        };
        while let Some(step) = from.pop_back() {
            let (mut reverted, mut inverse) = (Vec::new(), Step::default());
            for (id, reversal) in step {
                if let Some((done, back)) = reverse(id, reversal, shown(id), &mut self.own) {
                    reverted.push(done);
                    inverse.insert(id, back);
                }
            }
            if !reverted.is_empty() {
                to.push_back(inverse);
                return reverted;
            }
        }
        Vec::new()
    }
}

fn reverse(
    id: ObjectId,
    reversal: Reversal,
    shown: Option<&Object>,
    own: &mut FxHashMap<(ObjectId, Tag), Own>,
) -> Option<(Reverted, Reversal)> {
    let mut writes = Vec::new();
    let mut back = Reversal { before: shown.cloned(), values: FxHashMap::default() };
    for (&tag, (value, run)) in &reversal.values {
        let current = shown.and_then(|object| object.write(tag));
        let Some(own) = own.get_mut(&(id, tag)) else { continue };
        if own.run != *run || current.is_some_and(|write| write.stamp > own.stamp) {
            continue;
        }
        own.stamp = own.stamp.next_step();
        writes.push(Write { tag, stamp: own.stamp, value });
        if tag == Deleted::TAG {
            let opposite = if value.is_empty() { Deleted.encode() } else { Vec::new() };
            back.values.insert(tag, (opposite, *run));
        } else if shown.is_some() {
            back.values.insert(tag, (current.map_or(Vec::new(), |w| w.value.to_vec()), *run));
        }
    }
    let undeletes = writes.iter().any(|write| write.tag == Deleted::TAG && write.value.is_empty());
    let patch = (!writes.is_empty()).then(|| Object::from_writes(id, writes))?;
    Some((Reverted { patch, restores: reversal.before.filter(|_| undeletes) }, back))
}
