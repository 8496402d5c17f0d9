//! Follows each stamped edit until it is saved, and keeps what is refused. Until then the view shows
//! it on top of what the relay has confirmed.

use crate::connection::Connection;
use crate::events::Event;
use crate::pending::{Edit, KeptEdit, Pending};
use crate::refused::{RefusedWork, own_patches, with_on_top};
use crate::view::View;
use protocol::board::{
    Change, MAX_EDIT_BYTES, Millis, Object, ObjectId, PersonId, SessionId, Stamp,
};
use protocol::session::{EditNumber, Refusal, ToRelay};
use protocol::wire::{Malformed, pack};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const BUSY_PAUSE_MS: u64 = 1000;
const MAX_RESTAMPS: u8 = 3;

#[derive(Default)]
pub struct Outbox {
    person: PersonId,
    /// With `started` and a count, it makes the keys of the device's records.
    seed: u64,
    started: Millis,
    edits_made: u64,
    pub pending: Pending,
    pub refused: RefusedWork,
    /// A relay that was busy is sent no edits until then.
    paused_until: Millis,
    /// The last new stamp given to each object whose edits were refused for theirs, and which try.
    restamped: FxHashMap<ObjectId, (Stamp, u8)>,
    pub events: VecDeque<Event>,
}

impl Outbox {
    pub fn new(person: PersonId, seed: u64, started: Millis) -> Self {
        Self { person, seed, started, ..Self::default() }
    }

    pub fn queue(&mut self, view: &mut View, patches: Vec<Object>) {
        self.queue_as(view, self.seed, patches, 0);
    }

    fn queue_as(&mut self, view: &mut View, seed: u64, patches: Vec<Object>, restamps: u8) {
        for objects in pack(patches, MAX_EDIT_BYTES, |patch| patch.as_bytes().len()) {
            let edit = Edit { key: self.new_key(), seed, objects, restamps };
            self.events.push_back(Event::Keep(edit.to_kept(None)));
            self.add_pending(view, edit);
        }
    }

    fn new_key(&mut self) -> String {
        self.edits_made += 1;
        format!("{:012x}-{:016x}-{:08x}", self.started, self.seed, self.edits_made)
    }

    fn add_pending(&mut self, view: &mut View, edit: Edit) {
        for patch in &edit.objects {
            view.note_order(patch);
            let shown = view.version_shown(patch.id());
            let merged = shown.map_or_else(|| patch.clone(), |shown| shown.merge(patch).object);
            view.set_overlay(patch.id(), Some(merged));
        }
        self.pending.push(edit);
    }

    pub fn restore(
        &mut self,
        view: &mut View,
        may_write: bool,
        kept: &KeptEdit,
    ) -> Result<(), Malformed> {
        match Edit::from_kept(kept)? {
            (edit, None) => self.add_pending(view, edit),
            (edit, Some(_)) if may_write => self.retry(view, edit),
            (edit, Some(cause)) => self.refused.push(edit, Refusal::Denied { cause, code: None }),
        }
        Ok(())
    }

    pub fn next_to_send(&mut self, now: Millis) -> Option<ToRelay> {
        if now < self.paused_until { None } else { self.pending.next_to_send() }
    }

    pub fn handle_saved(&mut self, view: &mut View, number: EditNumber) {
        let Some(edit) = self.pending.remove(number) else { return };
        for id in edit.objects.iter().map(Object::id) {
            if self.pending.touches(id) {
                continue;
            }
            self.restamped.remove(&id);
            // Where the relay doesn't send us every edit, ours is the best copy that we have.
            // Where it does, its copy wins: ours may build on a write that was lost in a crash.
            if !view.cache.get(id).and_then(Object::cell).is_some_and(|c| view.is_complete(c)) {
                let unwatched = |o: &&Object| o.cell().is_some_and(|c| !view.is_complete(c));
                match view.overlay.get(&id).filter(unwatched).cloned() {
                    Some(shown) => view.put_confirmed(shown, false),
                    None => view.remove_confirmed(id),
                }
            }
            view.set_overlay(id, None);
        }
        self.events.push_back(Event::Forget(edit.key));
    }

    /// Returns whether the edit's stamps will never be on the board.
    pub fn handle_refused(
        &mut self,
        view: &mut View,
        connection: &Connection,
        number: EditNumber,
        refusal: Refusal,
    ) -> bool {
        if let Refusal::Later { .. } = refusal {
            self.pending.send_again(number);
            self.paused_until = connection.now + BUSY_PAUSE_MS;
            return false;
        }
        let Some(edit) = self.pending.remove(number) else { return false };
        let shown = edit.objects.iter().map(|patch| self.rebuild_overlay(view, patch)).collect();
        if refusal == Refusal::Stamp && edit.restamps < MAX_RESTAMPS {
            let restamp = |patch| self.restamp(view, connection.board_time(), patch, edit.restamps);
            let restamped = edit.objects.iter().map(restamp).collect();
            self.queue_as(view, self.seed, restamped, edit.restamps + 1);
            self.events.push_back(Event::Forget(edit.key));
        } else {
            self.keep_refused(Edit { objects: shown, ..edit }, refusal);
        }
        true
    }

    /// Keeps patches as refused work, without sending them.
    pub fn set_aside(&mut self, view: &mut View, patches: &[Object]) {
        let objects = patches.iter().map(|patch| self.rebuild_overlay(view, patch)).collect();
        let edit = Edit { key: self.new_key(), seed: self.seed, objects, restamps: 0 };
        self.keep_refused(edit, Refusal::ReadOnly);
    }

    fn keep_refused(&mut self, edit: Edit, refusal: Refusal) {
        self.events.push_back(Event::Keep(edit.to_kept(Some(refusal.to_string()))));
        self.refused.push(edit, refusal.clone());
        self.events.push_back(Event::Refused(refusal));
    }

    /// Stamps a patch by the relay's clock, after what is confirmed and what was restamped before it.
    fn restamp(&mut self, view: &View, time: Millis, patch: &Object, restamps: u8) -> Object {
        // If that is refused too, what we took for confirmed was lost in a crash.
        let confirmed = view.cache.get(patch.id()).filter(|_| restamps == 0);
        let confirmed = confirmed.into_iter().flat_map(Object::writes);
        let earlier = self.restamped.get(&patch.id()).filter(|earlier| earlier.1 == restamps);
        let overwritten = confirmed.map(|write| write.stamp).chain(earlier.map(|e| e.0)).max();
        let stamp = Stamp::after(overwritten, time, SessionId::of(self.person, self.seed));
        self.restamped.insert(patch.id(), (stamp, restamps));
        Change::from(patch.clone()).stamped(stamp)
    }

    /// Shows an object without a patch that is no longer pending. Gives how it looked with it.
    fn rebuild_overlay(&mut self, view: &mut View, without: &Object) -> Object {
        let id = without.id();
        let shown = view.version_shown(id).map(|shown| with_on_top(shown, without));
        let parts = view.cache.get(id).into_iter().chain(self.pending.patches(id));
        let rebuilt = Object::from_writes(id, parts.flat_map(Object::writes));
        view.set_overlay(id, self.pending.touches(id).then_some(rebuilt));
        shown.unwrap_or_else(|| without.clone())
    }

    pub fn retry_refused(&mut self, view: &mut View) {
        self.refused.take().for_each(|edit| self.retry(view, edit));
    }

    fn retry(&mut self, view: &mut View, edit: Edit) {
        self.queue_as(view, edit.seed, own_patches(&edit, self.person), 0);
        self.events.push_back(Event::Forget(edit.key));
    }

    pub fn discard_refused(&mut self) {
        for edit in self.refused.take() {
            self.events.push_back(Event::Forget(edit.key));
        }
    }
}
