//! The page's part of a board, as the shared rules read it, and what its frames take along.

use super::Editor;
use client::Client;
use drawing::{kinds, rules};
use protocol::board::{Object, ObjectId};
use protocol::region::Bounds;

pub(super) struct HeldBoard<'a> {
    pub editor: &'a Editor,
    pub client: &'a Client,
}

impl rules::Board for HeldBoard<'_> {
    fn object(&self, id: ObjectId) -> Option<Object> {
        self.client.object(id).cloned()
    }

    fn objects_in(&self, area: Bounds) -> Vec<Object> {
        self.client.objects_in(area).into_iter().cloned().collect()
    }

    fn linked(&self, _: &[ObjectId]) -> Vec<Object> {
        self.editor
            .selection
            .linked
            .iter()
            .filter_map(|&id| self.client.object(id).cloned())
            .collect()
    }

    fn view(&self) -> Option<Bounds> {
        Some(self.editor.camera.view_bounds())
    }
}

impl Editor {
    /// `objects` and what the frames among them hold, bottom first.
    pub(super) fn with_contents(&self, client: &Client, mut objects: Vec<Object>) -> Vec<Object> {
        let frames =
            Vec::from_iter(objects.iter().filter(|it| kinds::of(it).holds_others).cloned());
        if !frames.is_empty() {
            objects.extend(rules::contents(&HeldBoard { editor: self, client }, &frames));
            objects.sort_by_cached_key(Object::paint_order);
            objects.dedup_by_key(|object| object.id());
        }
        objects
    }
}
