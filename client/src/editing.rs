//! Turns changes into stamped edits, and follows each edit until it is saved or refused.

use super::pending::{Edit, KeptEdit};
use super::refused::{own_patches, with_on_top};
use super::undo::{Direction, Reversed, Reverted, Swap};
use super::{Client, Event};
use protocol::board::style::Typesetting;
use protocol::board::{
    BlobId, Change, Deleted, Deletion, Kind, MAX_EDIT_BYTES, Millis, Object, ObjectId, Register,
    Stamp, Text, Write, ZOrder,
};
use protocol::session::Refusal;
use protocol::wire::Malformed;
use rustc_hash::FxHashMap;

const BUSY_PAUSE_MS: u64 = 1000;
const MAX_RESTAMPS: u8 = 3;

/// Why changes were not made. None of them was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    #[error("You may view this board, but not change it.")]
    ReadOnly,
    #[error("That is too large to add: {}.", .0.0)]
    TooLarge(Malformed),
    #[error("Too much work is waiting to be saved. Reconnect before you add more.")]
    Full,
}

impl Client {
    pub fn new_id(&mut self) -> ObjectId {
        self.ids_made += 1;
        let seed = [&self.config.secret.0[..], &self.config.seed.to_be_bytes()].concat();
        ObjectId::nth(&seed, self.ids_made)
    }

    /// A stacking key above everything so far, whatever the clocks that made the others said.
    pub fn next_order(&mut self) -> ZOrder {
        let time = self.board_time();
        let (latest, count) = self.latest_order;
        self.latest_order =
            if time > latest { (time, 0) } else { (latest, count.saturating_add(1)) };
        ZOrder::top(self.latest_order.0, self.latest_order.1)
    }

    pub(super) fn note_order(&mut self, object: &Object) {
        if let Some(made) = object.get::<ZOrder>().as_ref().and_then(ZOrder::as_top) {
            self.latest_order = self.latest_order.max(made);
        }
    }

    /// Makes changes, as one undo step. New objects without an `ZOrder` go on top, in turn.
    pub fn commit(&mut self, changes: Vec<Change>) -> Result<(), CommitError> {
        self.commit_as(changes, true)
    }

    /// Makes changes as part of the latest undo step, as while typing.
    pub fn amend(&mut self, changes: Vec<Change>) -> Result<(), CommitError> {
        self.commit_as(changes, !self.can_undo())
    }

    /// Adds what follows from the undo or redo that was just made, such as a connector's new route.
    /// It is taken back with that, and beats nothing that anyone has done meanwhile.
    pub fn follow_up(&mut self, mut changes: Vec<Change>) {
        changes.retain(|change| change.check_size().is_ok());
        self.record_and_queue(one_for_each_object(changes), 0);
    }

    pub fn check_writable(&self) -> Result<(), CommitError> {
        match () {
            () if !self.may_write() => Err(CommitError::ReadOnly),
            () if self.pending.is_full() => Err(CommitError::Full),
            () => Ok(()),
        }
    }

    /// Shows an object as it was last seen, so that the next commit can change it, though someone
    /// has deleted it or taken it out of view.
    pub fn recall(&mut self, object: &Object) {
        // No later change could be stamped above a preview.
        let writes = object.writes().map(|write| match write.stamp {
            Stamp::PREVIEW => Write { stamp: Stamp::default(), ..write },
            _ => write,
        });
        let object = &Object::from_writes(object.id(), writes);
        let held = self.version_shown(object.id());
        let merged = held.map_or_else(|| object.clone(), |held| held.merge(object).object);
        self.set_overlay(object.id(), Some(merged));
    }

    fn commit_as(&mut self, changes: Vec<Change>, new_step: bool) -> Result<(), CommitError> {
        self.check_writable()?;
        let changes = one_for_each_object(changes);
        changes.iter().try_for_each(Change::check_size).map_err(CommitError::TooLarge)?;
        if !changes.is_empty() {
            self.history.begin_work(new_step);
            self.record_and_queue(changes, self.board_time());
        }
        Ok(())
    }

    fn record_and_queue(&mut self, changes: Vec<Change>, time: Millis) {
        let mut patches = Vec::new();
        for change in changes {
            let before = self.version_shown(change.id()).cloned();
            let patch = self.stamp(change, before.as_ref(), time);
            self.history.record(&patch, before.as_ref());
            patches.push(patch);
        }
        self.queue(patches);
    }

    fn stamp(&mut self, mut change: Change, before: Option<&Object>, time: Millis) -> Object {
        let is_new = before.is_none() && change.value(Kind::TAG).is_some();
        if is_new && change.value(ZOrder::TAG).is_none() {
            change = change.set(&self.next_order());
        }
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
        let deletion = patch.get::<Deleted>().map(|_| match unmakes {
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

    pub fn can_undo(&self) -> bool {
        self.history.can(Direction::Undo)
    }

    pub fn can_redo(&self) -> bool {
        self.history.can(Direction::Redo)
    }

    /// Takes back this person's latest step, and gives the objects that it touched.
    pub fn undo(&mut self) -> Vec<ObjectId> {
        self.revert(Direction::Undo)
    }

    pub fn redo(&mut self) -> Vec<ObjectId> {
        self.revert(Direction::Redo)
    }

    /// Whether the latest undo or redo left something on the board because of someone else's work.
    pub fn undo_spared_work(&self) -> bool {
        self.undo_spared_work
    }

    /// The swap that the latest undo couldn't take back, because what it gave has changed since.
    pub fn take_spared_swap(&mut self) -> Option<Swap> {
        self.spared_swap.take()
    }

    /// Makes changes in place of the undo that was just spared. A redo takes them back.
    pub fn undo_by(&mut self, mut changes: Vec<Change>) {
        changes.retain(|change| change.check_size().is_ok());
        self.undo_spared_work = false;
        if !changes.is_empty() {
            self.history.begin_undo();
            self.record_and_queue(changes, self.board_time());
        }
    }

    /// Drops the undo history, which a program that only adds has no use for.
    pub fn forget_history(&mut self) {
        self.history = Default::default();
    }

    fn revert(&mut self, direction: Direction) -> Vec<ObjectId> {
        if !self.may_write() {
            return Vec::new();
        }
        let shown = |id| self.overlay.get(&id).or_else(|| self.cache.get(id));
        let now = self.board_time();
        let Reverted { patches: steps, spared, swap } = self.history.revert(direction, shown, now);
        (self.undo_spared_work, self.spared_swap) = (spared, swap);
        let (mut patches, mut changed, mut followed) = (Vec::new(), Vec::new(), Vec::new());
        for Reversed { patch, restored, is_making, followers } in steps {
            let id = patch.id();
            changed.extend(self.object(id).or(restored.as_ref()).cloned());
            followed.extend(followers);
            let patch = self.naming_what_was_seen(patch, self.version_shown(id), is_making);
            if restored.is_some() && self.version_shown(id).is_none() {
                self.set_overlay(id, restored);
            }
            patches.push(patch);
        }
        let mut ids = Vec::from_iter(patches.iter().map(Object::id));
        self.note_followers(&changed);
        self.queue(patches);
        let put_back = self.put_back_followers(&followed);
        ids.extend(Vec::from_iter(put_back.into_iter().filter(|id| !ids.contains(id))));
        ids
    }

    fn queue(&mut self, patches: Vec<Object>) {
        self.queue_as(self.config.seed, patches, 0);
    }

    fn queue_as(&mut self, seed: u64, patches: Vec<Object>, restamps: u8) {
        for objects in in_edits(patches) {
            let edit = Edit { key: self.new_key(), seed, objects, restamps };
            self.events.push(Event::Keep(edit.to_kept(None)));
            self.add_pending(edit);
        }
    }

    fn new_key(&mut self) -> String {
        self.edits_made += 1;
        format!("{:012x}-{:016x}-{:08x}", self.started, self.config.seed, self.edits_made)
    }

    fn add_pending(&mut self, edit: Edit) {
        for patch in &edit.objects {
            self.note_order(patch);
            let shown = self.version_shown(patch.id());
            let merged = shown.map_or_else(|| patch.clone(), |shown| shown.merge(patch).object);
            self.set_overlay(patch.id(), Some(merged));
        }
        self.pending.push(edit);
    }

    /// Takes up an edit that an earlier page load left in the device's storage.
    pub fn restore(&mut self, kept: &KeptEdit) -> Result<(), Malformed> {
        match Edit::from_kept(kept)? {
            (edit, None) => self.add_pending(edit),
            (edit, Some(_)) if self.is_allowed_to_write() => self.retry(edit),
            (edit, Some(cause)) => self.refused.push(edit, cause),
        }
        Ok(())
    }

    /// Holds back edits that show this image, until [`Self::blob_saved`].
    pub fn await_blob(&mut self, blob: BlobId) {
        self.pending.uploading.insert(blob);
    }

    pub fn blob_saved(&mut self, blob: BlobId) {
        self.pending.uploading.remove(&blob);
    }

    /// A relay won't take this image, so the edits that wait for it become refused work. When they
    /// are retried they wait for it again.
    pub fn blob_refused(&mut self, blob: BlobId, cause: &str) {
        for number in self.pending.showing(blob) {
            self.handle_refused(number, Refusal::Denied { cause: cause.to_owned(), code: None });
        }
    }

    pub fn is_waiting_for_blob(&self, blob: BlobId) -> bool {
        !self.pending.showing(blob).is_empty()
    }

    pub(super) fn handle_saved(&mut self, number: u64) {
        let Some(edit) = self.pending.remove(number) else { return };
        for id in edit.objects.iter().map(Object::id) {
            if self.pending.touches(id) {
                continue;
            }
            self.restamped.remove(&id);
            // Where the relay doesn't send us every edit, ours is the best copy that we have.
            // Where it does, its copy wins: ours may build on a write that was lost in a crash.
            if !self.cache.get(id).and_then(Object::cell).is_some_and(|c| self.is_complete(c)) {
                let unwatched = |o: &&Object| o.cell().is_some_and(|c| !self.is_complete(c));
                match self.overlay.get(&id).filter(unwatched).cloned() {
                    Some(shown) => self.put_confirmed(shown, false),
                    None => self.remove_confirmed(id),
                }
            }
            self.set_overlay(id, None);
        }
        self.events.push(Event::Forget(edit.key));
    }

    pub(super) fn handle_refused(&mut self, number: u64, refusal: Refusal) {
        if let Refusal::Later { .. } = refusal {
            self.pending.send_again(number);
            self.paused_until = self.now + BUSY_PAUSE_MS;
            return;
        }
        let Some(edit) = self.pending.remove(number) else { return };
        let shown: Vec<_> = edit.objects.iter().map(|patch| self.rebuild_overlay(patch)).collect();
        // Its stamps will never be on the board, so no undo may build on them.
        self.forget_history();
        if refusal == Refusal::Stamp && edit.restamps < MAX_RESTAMPS {
            let restamped = edit.objects.iter().map(|p| self.restamp(p, edit.restamps)).collect();
            self.queue_as(self.config.seed, restamped, edit.restamps + 1);
            self.events.push(Event::Forget(edit.key));
        } else {
            self.keep_refused(Edit { objects: shown, ..edit }, refusal);
        }
    }

    fn keep_refused(&mut self, edit: Edit, refusal: Refusal) {
        self.events.push(Event::Keep(edit.to_kept(Some(refusal.to_string()))));
        self.refused.push(edit, refusal.to_string());
        self.events.push(Event::Refused(refusal));
    }

    /// Keeps changes that were under way when [`Self::check_writable`] began to fail. They are sent
    /// when that is allowed, and are no part of any undo step.
    pub fn set_aside(&mut self, changes: Vec<Change>) {
        let stamp = |change: Change| {
            let before = self.version_shown(change.id()).cloned();
            self.stamp(change, before.as_ref(), self.board_time())
        };
        let patches: Vec<_> = one_for_each_object(changes).into_iter().map(stamp).collect();
        if self.facts.is_none() || self.is_allowed_to_write() {
            return self.queue(patches);
        }
        let objects = patches.iter().map(|patch| self.rebuild_overlay(patch)).collect();
        let edit = Edit { key: self.new_key(), seed: self.config.seed, objects, restamps: 0 };
        self.keep_refused(edit, Refusal::ReadOnly);
    }

    /// Stamps a patch by the relay's clock, after what is confirmed and what was restamped before it.
    fn restamp(&mut self, patch: &Object, restamps: u8) -> Object {
        // If that is refused too, what we took for confirmed was lost in a crash.
        let confirmed = self.cache.get(patch.id()).filter(|_| restamps == 0);
        let confirmed = confirmed.into_iter().flat_map(Object::writes);
        let earlier = self.restamped.get(&patch.id()).filter(|earlier| earlier.1 == restamps);
        let overwritten = confirmed.map(|write| write.stamp).chain(earlier.map(|e| e.0)).max();
        let stamp = Stamp::after(overwritten, self.board_time(), self.session);
        self.restamped.insert(patch.id(), (stamp, restamps));
        Change::from(patch.clone()).stamped(stamp)
    }

    /// Shows an object without a patch that is no longer pending. Gives how it looked with it.
    fn rebuild_overlay(&mut self, without: &Object) -> Object {
        let id = without.id();
        let shown = self.version_shown(id).map(|shown| with_on_top(shown, without));
        let parts = self.cache.get(id).into_iter().chain(self.pending.patches(id));
        let rebuilt = Object::from_writes(id, parts.flat_map(Object::writes));
        self.set_overlay(id, self.pending.touches(id).then_some(rebuilt));
        shown.unwrap_or_else(|| without.clone())
    }

    /// The work that relays refused, as whole objects to export, and the latest cause.
    pub fn refused_work(&self) -> Option<(Vec<Object>, &str)> {
        Some((self.refused.objects(self.person), self.refused.latest_cause()?))
    }

    pub fn refused_edits(&self) -> usize {
        self.refused.count()
    }

    /// Sends refused work again, if a relay has said that this client may write. That also happens
    /// by itself, whenever the right returns.
    pub fn retry_refused_work(&mut self) {
        if self.is_allowed_to_write() {
            self.refused.take().for_each(|edit| self.retry(edit));
        }
    }

    fn is_allowed_to_write(&self) -> bool {
        self.facts.as_ref().is_some_and(|facts| facts.may_write)
    }

    fn retry(&mut self, edit: Edit) {
        self.queue_as(edit.seed, own_patches(&edit, self.person), 0);
        self.events.push(Event::Forget(edit.key));
    }

    /// The objects that edits not yet saved have touched, as they are shown.
    pub fn unsaved_work(&self) -> impl Iterator<Item = &Object> {
        self.overlay.values().filter(|object| object.cell().is_some())
    }

    pub fn discard_refused_work(&mut self) {
        for edit in self.refused.take() {
            self.events.push(Event::Forget(edit.key));
        }
    }
}

/// Cuts patches into edits of a size that a relay takes.
fn in_edits(patches: Vec<Object>) -> Vec<Vec<Object>> {
    let (mut edits, mut room) = (Vec::<Vec<Object>>::new(), 0);
    for patch in patches {
        let size = patch.as_bytes().len();
        match edits.last_mut().filter(|_| size <= room) {
            Some(edit) => edit.push(patch),
            None => {
                edits.push(vec![patch]);
                room = MAX_EDIT_BYTES;
            }
        }
        room = room.saturating_sub(size);
    }
    edits
}

/// Two changes with one stamp would be ordered by value, not by which came last.
fn one_for_each_object(changes: Vec<Change>) -> Vec<Change> {
    let (mut joined, mut places) = (Vec::<Change>::new(), FxHashMap::<_, usize>::default());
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
