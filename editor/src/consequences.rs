//! What follows from a change: connectors keep to their shapes, and boxes fit what is in them.

use super::Context;
use super::frames::HeldBoard;
use drawing::connector::targets;
use drawing::repair;
use drawing::rules::{self, Draft, sorted_ids};
use protocol::board::{
    Change, EndBinding, Image, Object, PlacedCrop, Placement, Register, StartBinding,
};

impl Context<'_> {
    /// Changes the box of each object. A selected connector that leaves all its shapes behind lets go.
    pub fn transformed(&self, objects: &[Object], how: impl Fn(&Object) -> Change) -> Vec<Change> {
        let ids = sorted_ids(objects);
        let transform = |object: &Object| {
            let mut change = how(object);
            let bound: Vec<_> = targets(object).into_iter().flatten().collect();
            let leaves_them = bound.iter().all(|shape| ids.binary_search(shape).is_err());
            if !bound.is_empty() && leaves_them && self.editor.selection.has(object.id()) {
                change = change.clear::<StartBinding>().clear::<EndBinding>();
            }
            let shape = |p: Placement| (p.width, p.height, p.angle, p.flip_x, p.flip_y);
            let only_moved = change.get().map(shape) == object.get().map(shape);
            if only_moved { change } else { self.fitted(Some(object), change) }
        };
        objects.iter().map(transform).collect()
    }

    /// A move only shifts whole-numbered bounds, so many small moves would leave them behind.
    pub fn with_true_bounds(&self, changes: Vec<Change>) -> Vec<Change> {
        let board = self.held_board();
        let mut draft = Draft::new(&board, changes);
        for object in draft.placed() {
            let bounds = drawing::painted_bounds(&object, &*self.editor.measure);
            let placement = Placement { bounds, ..object.get_or_default() };
            draft.add(Change::new(object.id()).set(&placement));
        }
        draft.into_changes()
    }

    fn held_board(&self) -> HeldBoard<'_> {
        HeldBoard { editor: self.editor, client: self.client }
    }

    pub fn with_connectors(&self, changes: Vec<Change>) -> Vec<Change> {
        rules::with_connectors(&self.held_board(), changes, &*self.editor.measure)
    }

    pub fn with_frames(&self, changes: Vec<Change>) -> Vec<Change> {
        rules::with_frames(&self.held_board(), changes)
    }

    pub fn repair_after_undo(&mut self, touched: &[Object]) {
        let repairs = rules::after_undo(
            &self.held_board(),
            touched,
            self.client.session(),
            &*self.editor.measure,
        );
        self.client.follow_up(repairs);
    }

    /// Says, with each picture's new box, which crop that is for.
    pub fn with_placed_crops(&self, changes: Vec<Change>) -> Vec<Change> {
        let noted = |change: Change| {
            let held = self.client.object(change.id());
            let own_crop = |image: Image| PlacedCrop(image.crop);
            let crop = change.get().map(own_crop).or_else(|| repair::placed_crop(held?));
            match crop.or_else(|| held?.get().map(own_crop)) {
                Some(crop) if change.value(Placement::TAG).is_some() => change.set(&crop),
                _ => change,
            }
        };
        changes.into_iter().map(noted).collect()
    }
}
