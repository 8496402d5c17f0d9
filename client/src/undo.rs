//! Undo and redo of one person's own work, and of nobody else's.
//!
//! An undo takes this session's latest stamp on a register and raises only its step. So anyone
//! else's later write beats it on every replica, even a write that is still on its way here.

use super::refused::with_on_top;
use protocol::board::{
    Change, Deleted, EndBinding, Kind, Millis, Object, ObjectId, Path, Placement, Register, Stamp,
    StartBinding, Tag, Text, Write,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

const MAX_STEPS: usize = 1000;
/// A step that holds more objects than this alone is still kept.
const MAX_OBJECTS: usize = 200_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    #[default]
    Undo,
    Redo,
}

/// How to put one object back.
struct Reversal {
    /// Before it was made, it is as if deleted.
    before: Object,
    /// As the step left it.
    after: Object,
    /// The registers to put back, each with the run that replaced its value.
    runs: FxHashMap<Tag, u64>,
    /// Whether the step, or the one that it undoes, made the object.
    is_making: bool,
    /// When the step was undone or redone.
    since: Millis,
    /// The connectors that were bound to it, as they lay before the step was undone or redone.
    followers: Vec<Object>,
}

type Step = FxHashMap<ObjectId, Reversal>;

/// This session's latest write to a register.
#[derive(Clone, Copy)]
struct Own {
    stamp: Stamp,
    /// Numbers an unbroken run of our writes. Writing over someone else's starts a new one.
    run: u64,
    follows_another: bool,
    /// Whether it left the register unset.
    is_empty: bool,
}

#[derive(Default)]
pub struct History {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    /// What would take back the latest thing done.
    way_back: Direction,
    own: FxHashMap<(ObjectId, Tag), Own>,
    runs: u64,
    /// What we have made or undeleted, and a relay has since said is gone from where we look.
    gone: FxHashSet<ObjectId>,
}

#[derive(Default)]
pub struct Reverted {
    pub patches: Vec<Reversed>,
    /// Whether something was left on the board because of someone else's work.
    pub spared: bool,
    pub swap: Option<Swap>,
}

/// A step that put some objects in place of others, as the eraser does with a stroke's pieces.
pub struct Swap {
    pub taken: Vec<Object>,
    pub given: Vec<Object>,
}

pub struct Reversed {
    pub patch: Object,
    /// The object that it brings back, if any.
    pub restored: Option<Object>,
    pub is_making: bool,
    pub followers: Vec<Object>,
}

/// What a step's patches bring back, unless that takes the place of something else.
pub fn undeleted(patches: &[Object]) -> Vec<ObjectId> {
    let is_swap = patches.iter().any(is_deleted);
    let undeletes = |patch: &&Object| !is_swap && patch.write(Deleted::TAG).is_some();
    patches.iter().filter(undeletes).map(Object::id).collect()
}

fn is_deleted(object: &Object) -> bool {
    object.get::<Deleted>().is_some()
}

impl Reversal {
    fn deletes(&self) -> bool {
        is_deleted(&self.before) && !is_deleted(&self.after)
    }

    fn restores(&self) -> bool {
        !is_deleted(&self.before) && is_deleted(&self.after)
    }
}

impl History {
    pub fn can(&self, direction: Direction) -> bool {
        !(if direction == Direction::Undo { &self.undo } else { &self.redo }).is_empty()
    }

    fn steps(&mut self, direction: Direction) -> &mut VecDeque<Step> {
        if direction == Direction::Undo { &mut self.undo } else { &mut self.redo }
    }

    pub fn latest_stamp(&self, id: ObjectId, tag: Tag) -> Option<Stamp> {
        self.own.get(&(id, tag)).map(|own| own.stamp)
    }

    /// What is recorded next is new work, in a step of its own or in the latest.
    pub fn begin_work(&mut self, is_new_step: bool) {
        self.redo.clear();
        self.way_back = Direction::Undo;
        if !is_new_step {
            return;
        }
        let objects: usize = self.undo.iter().map(Step::len).sum();
        if self.undo.len() >= MAX_STEPS + MAX_STEPS / 10 || objects > MAX_OBJECTS {
            self.undo.drain(..self.undo.len().div_ceil(11));
            let kept: FxHashSet<_> = self.undo.iter().flat_map(Step::keys).collect();
            self.own.retain(|(id, _), _| kept.contains(id));
            self.gone.retain(|id| kept.contains(id));
        }
        self.undo.push_back(Step::default());
    }

    /// What is recorded next stands for an undo, and a redo takes it back.
    pub fn begin_undo(&mut self) {
        self.way_back = Direction::Redo;
        self.redo.push_back(Step::default());
    }

    /// Adds a patch to the latest work, undo or redo.
    pub fn record(&mut self, patch: &Object, before: Option<&Object>) {
        let id = patch.id();
        let Some(mut step) = self.steps(self.way_back).pop_back() else { return };
        let made = patch.write(Kind::TAG).filter(|_| before.is_none());
        let reversal = step.entry(id).or_insert_with(|| {
            let unknown = if made.is_some() { Change::delete(id) } else { Change::new(id) };
            let after = before.unwrap_or(patch).clone();
            let before = before.cloned().unwrap_or_else(|| unknown.into());
            Reversal {
                before,
                after,
                runs: FxHashMap::default(),
                is_making: made.is_some(),
                since: 0,
                followers: Vec::new(),
            }
        });
        if reversal.after != *patch {
            reversal.after = with_on_top(&reversal.after, patch);
        }
        // With no earlier values known, only a making or a deletion can be taken back.
        let is_known = reversal.before.write(Kind::TAG).is_some();
        let unmade = made.map(|made| Write { tag: Deleted::TAG, value: &[], ..made });
        for write @ Write { tag, .. } in patch.writes().filter(|_| made.is_none()).chain(unmade) {
            let run = self.note_own(id, write, before.and_then(|before| before.stamp(tag)));
            if is_known || tag == Deleted::TAG {
                reversal.runs.entry(tag).or_insert(run);
            }
        }
        self.steps(self.way_back).push_back(step);
    }

    fn note_own(&mut self, id: ObjectId, write: Write, replaced: Option<Stamp>) -> u64 {
        let (Write { tag, stamp, .. }, is_empty) = (write, write.value.is_empty());
        let own = match self.own.get(&(id, tag)) {
            Some(&own) if own.is_latest(replaced) => Own { stamp, is_empty, ..own },
            _ => {
                self.runs += 1;
                let follows_another = replaced.is_some_and(|old| old.session != stamp.session);
                Own { stamp, run: self.runs, follows_another, is_empty }
            }
        };
        self.own.insert((id, tag), own);
        own.run
    }

    /// Notes how a connector lay before the latest undo or redo changed its shape.
    pub fn note_follower(&mut self, shape: ObjectId, connector: &Object) {
        if let Some(reversal) =
            self.steps(self.way_back).back_mut().and_then(|it| it.get_mut(&shape))
        {
            reversal.followers.push(connector.clone());
        }
    }

    pub fn note_presence(&mut self, id: ObjectId, is_here: bool) {
        if is_here {
            self.gone.remove(&id);
        } else if self.own.contains_key(&(id, Deleted::TAG)) {
            self.gone.insert(id);
        }
    }

    /// Takes back the latest step of which anything is left, and notes how to take that back.
    pub fn revert<'a>(
        &mut self,
        direction: Direction,
        shown: impl Fn(ObjectId) -> Option<&'a Object>,
        now: Millis,
    ) -> Reverted {
        let mut reverted = Reverted::default();
        while let Some(mut step) = self.steps(direction).pop_back() {
            // Such as a stroke for its pieces. Half of that would double the ink, or lose it.
            let is_swap =
                step.values().any(Reversal::deletes) && step.values().any(Reversal::restores);
            // What a relay has brought back, or what has stayed deleted, is past this step's reach.
            // Something undeleted that is gone from view may only have been moved.
            let is_gone = |id, is_making| {
                is_making && self.gone.contains(&id)
                    || self.own.get(&(id, Deleted::TAG)).is_some_and(|own| !own.is_empty)
            };
            step.retain(|&id, reversal| match shown(id).filter(|object| object.cell().is_some()) {
                Some(_) => !reversal.restores() || is_swap,
                None => !reversal.deletes() || !is_gone(id, reversal.is_making) || is_swap,
            });
            let count = step.len();
            let swap = (is_swap && direction == Direction::Undo).then(|| Swap {
                taken: step
                    .values()
                    .filter(|it| it.restores())
                    .map(|it| it.before.clone())
                    .collect(),
                given: step.values().filter(|it| it.deletes()).map(|it| it.after.clone()).collect(),
            });
            // An earlier undo of something that isn't held shows only the registers that it wrote.
            step.retain(|&id, reversal| {
                match shown(id).filter(|it| !is_swap || it.cell().is_some()) {
                    _ if !reversal.deletes() => true,
                    Some(object) => !self.has_others_work(object, reversal),
                    None => !is_swap,
                }
            });
            reverted.spared = step.len() < count;
            if is_swap && reverted.spared {
                reverted.swap = swap;
                break;
            }
            let mut inverse = Step::default();
            for (id, reversal) in step {
                let restores = reversal.restores();
                if let Some(own) =
                    self.own.get_mut(&(id, Deleted::TAG)).filter(|_| is_swap && restores)
                {
                    // It must beat the deletion by anyone else who rubbed at that stroke.
                    own.stamp = Stamp::after(Some(own.stamp), now, own.stamp.session);
                }
                let Some(patch) = self.reverse(&reversal, shown(id)) else { continue };
                // Of something that isn't held, only what earlier undos wrote is shown. A redo
                // would blank the rest.
                let before = match shown(id) {
                    Some(whole) if whole.write(Kind::TAG).is_some() => whole.clone(),
                    Some(part) => with_on_top(&reversal.after, part),
                    None => reversal.after.clone(),
                };
                let (after, mut runs) = (with_on_top(&before, &patch), reversal.runs);
                runs.retain(|&tag, _| patch.write(tag).is_some());
                let (restored, is_making) = (restores.then(|| after.clone()), reversal.is_making);
                // Work that has come since a making was undone is no part of what a redo makes.
                let after = if restores && is_making {
                    with_on_top(&reversal.before, &patch)
                } else {
                    after
                };
                let followers = reversal.followers;
                reverted.patches.push(Reversed { patch, restored, is_making, followers });
                let (since, followers) = (now, Vec::new());
                inverse.insert(id, Reversal { before, after, runs, is_making, since, followers });
            }
            if !inverse.is_empty() {
                self.way_back =
                    if direction == Direction::Undo { Direction::Redo } else { Direction::Undo };
                self.steps(self.way_back).push_back(inverse);
            }
            if reverted.spared || !reverted.patches.is_empty() {
                break;
            }
        }
        reverted
    }

    /// Whether someone else has changed an object since a step put it on the board.
    fn has_others_work(&self, object: &Object, reversal: &Reversal) -> bool {
        let own = |tag| self.own.get(&(object.id(), tag));
        let Some(made) = own(Deleted::TAG) else { return true };
        let is_others = |write: Write| {
            // An edit that had lost to a deletion is no reason not to redo that. New words never lose.
            let has_new_words =
                write.tag == Text::TAG && write.stamp.step == 0 && !says_the_same(write, &[]);
            if !reversal.is_making && !has_new_words && write.stamp.time <= reversal.since {
                return false;
            }
            // Typing that was set aside is in no step, but it names the text that it carried on.
            let follows_another = own(write.tag).is_some_and(|own| own.follows_another)
                || write.tag == Text::TAG
                    && Text::decode(write.value).is_some_and(|it| it.replaces.is_some());
            let is_by_another =
                write.stamp.session != made.stamp.session || reversal.is_making && follows_another;
            let left = reversal.after.write(write.tag).map_or(&[][..], |left| left.value);
            // A bend writes a connector's bindings again, as they were.
            let is_bend = matches!(write.tag, StartBinding::TAG | EndBinding::TAG)
                && write.stamp.session != made.stamp.session
                && write.stamp.step == 0
                && reversal.after.stamp(write.tag) != Some(write.stamp);
            is_bend || is_by_another && !says_the_same(write, left)
        };
        reversal.runs.get(&Deleted::TAG) != Some(&made.run)
            || !made.is_latest(object.stamp(Deleted::TAG))
            || object.deliberate_writes().any(is_others)
    }

    fn reverse(&mut self, reversal: &Reversal, shown: Option<&Object>) -> Option<Object> {
        let (id, mut writes) = (reversal.before.id(), Vec::new());
        for (&tag, &run) in &reversal.runs {
            let current = shown.and_then(|object| object.stamp(tag));
            let own = self.own.get_mut(&(id, tag));
            if let Some(own) = own.filter(|own| own.run == run && own.is_latest(current)) {
                own.stamp = own.stamp.max(current.unwrap_or_default()).next_undo();
                let value = reversal.before.write(tag).map_or(&[][..], |write| write.value);
                own.is_empty = value.is_empty();
                writes.push(Write { tag, stamp: own.stamp, value });
            }
        }
        // A path is drawn in its box. If we have rerouted it since, the old box needs the old path.
        let path = shown.and_then(|object| object.write(Path::TAG));
        if writes.iter().any(|write| write.tag == Placement::TAG)
            && !reversal.runs.contains_key(&Path::TAG)
            && let Some((now, was)) = path.zip(reversal.before.write(Path::TAG))
            && now.value != was.value
            && let Some(own) = self.own.get_mut(&(id, Path::TAG))
            && own.is_latest(Some(now.stamp))
        {
            own.stamp = own.stamp.max(now.stamp).next_undo();
            writes.push(Write { stamp: own.stamp, ..was });
        }
        (!writes.is_empty()).then(|| Object::from_writes(id, writes))
    }
}

impl Own {
    /// A relay's repair of our write is still ours.
    fn is_latest(self, current: Option<Stamp>) -> bool {
        current.is_none_or(|current| current.original() <= self.stamp)
    }
}

fn says_the_same(write: Write, value: &[u8]) -> bool {
    let words = |value| Text::decode(value).unwrap_or_default().source();
    write.value == value
        || write.tag == Text::TAG && words(write.value).trim() == words(value).trim()
}
