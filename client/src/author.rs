//! Turns this person's changes into stamped patches, and records how to take each back.

use crate::followers;
use crate::undo::{Direction, History, Reversed, Reverted, Swap};
use crate::view::View;
use protocol::board::style::Typesetting;
use protocol::board::{
    Change, Deleted, Deletion, Kind, Millis, Object, ObjectId, Register, SessionId, Stamp, Text,
    Write, ZOrder,
};
use rustc_hash::FxHashMap;

/// When a change is stamped.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Now,
    /// Just after what it overwrites, so that it beats nothing which anyone has done since.
    Backdated,
}

pub struct Author {
    pub session: SessionId,
    pub history: History,
    /// Whether the latest undo or redo left something because of someone else's work.
    pub spared_work: bool,
    /// The swap that the latest undo couldn't take back.
    pub spared_swap: Option<Swap>,
}

impl Author {
    pub fn new(session: SessionId) -> Self {
        Self { session, history: History::default(), spared_work: false, spared_swap: None }
    }

    /// Stamps changes, and adds them to the latest step of the history. `now` is the board's time.
    pub fn record(
        &mut self,
        view: &mut View,
        now: Millis,
        when: When,
        changes: Vec<Change>,
    ) -> Vec<Object> {
        let mut patches = Vec::new();
        for change in changes {
            let patch = self.stamp(view, now, when, change);
            self.history.record(&patch, view.version_shown(patch.id()));
            patches.push(patch);
        }
        patches
    }

    pub fn stamp(&self, view: &mut View, now: Millis, when: When, mut change: Change) -> Object {
        let is_new = view.version_shown(change.id()).is_none() && change.value(Kind::TAG).is_some();
        if is_new && change.value(ZOrder::TAG).is_none() {
            change = change.set(&view.next_order(now));
        }
        let (before, time) =
            (view.version_shown(change.id()), if when == When::Now { now } else { 0 });
        let retypes = change.value(Text::TAG).is_some();
        if retypes && before.is_some_and(|it| Typesetting::has_old_words(&it.with(&change))) {
            change = change.clear::<Typesetting>();
        }
        let overwritten = change.writes(Stamp::PREVIEW).flat_map(|write| {
            let own = self.history.latest_stamp(change.id(), write.tag);
            own.max(before.and_then(|before| before.stamp(write.tag)))
        });
        let stamp = Stamp::after(overwritten.max(), time, self.session);
        self.naming_what_was_seen(change.stamped(stamp), before, false)
    }

    /// Says, in a text or a deletion, how much of other people's work its author had seen.
    fn naming_what_was_seen(
        &self,
        patch: Object,
        before: Option<&Object>,
        unmakes: bool,
    ) -> Object {
        let text = patch.get::<Text>().map(|text| {
            let replaces = before.and_then(|before| match before.stamp(Text::TAG)? {
                own if own.session == self.session => before.get::<Text>()?.replaces,
                other => Some(other),
            });
            Text { replaces, ..text }.encode()
        });
        // Deleting again what isn't held has seen as much as the first time did.
        let is_held = before.is_some_and(|it| it.write(Kind::TAG).is_some());
        let is_named = !is_held && patch.get::<Deletion>().is_some();
        let deletion = patch.get::<Deleted>().filter(|_| !is_named).map(|_| match unmakes {
            true => Deletion::undoing(before, self.session).encode(),
            false => Deletion::of(before).encode(),
        });
        if text.is_none() && deletion.is_none() {
            return patch;
        }
        let writes = patch.writes().map(|write| match (write.tag, &text, &deletion) {
            (Text::TAG, Some(value), _) | (Deleted::TAG, _, Some(value)) => {
                Write { value, ..write }
            }
            _ => write,
        });
        Object::from_writes(patch.id(), writes)
    }

    /// Takes back the latest step in a direction. Gives its patches, and the connectors that followed
    /// its shapes as they lay before it.
    pub fn revert(
        &mut self,
        view: &mut View,
        now: Millis,
        direction: Direction,
    ) -> (Vec<Object>, Vec<Object>) {
        let Reverted { patches: steps, spared, swap } =
            self.history.revert(direction, |id| view.version_shown(id), now);
        (self.spared_work, self.spared_swap) = (spared, swap);
        let (mut patches, mut changed, mut followed) = (Vec::new(), Vec::new(), Vec::new());
        for Reversed { patch, restored, is_making, followers } in steps {
            let id = patch.id();
            changed.extend(view.object(id).or(restored.as_ref()).cloned());
            followed.extend(followers);
            let patch = self.naming_what_was_seen(patch, view.version_shown(id), is_making);
            if restored.is_some() && view.version_shown(id).is_none() {
                view.set_overlay(id, restored);
            }
            patches.push(patch);
        }
        followers::note(&mut self.history, view, &changed);
        (patches, followed)
    }
}

/// Two changes with one stamp would be ordered by value, not by which came last.
pub fn one_for_each_object(changes: Vec<Change>) -> Vec<Change> {
    let (mut joined, mut places) = (Vec::<Change>::new(), FxHashMap::<ObjectId, usize>::default());
    for change in changes.into_iter().filter(|change| !change.is_empty()) {
        match places.get(&change.id()) {
            Some(&place) => joined[place] = joined[place].clone().then(change),
            None => {
                places.insert(change.id(), joined.len());
                joined.push(change);
            }
        }
    }
    joined
}
