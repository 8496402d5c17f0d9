//! What follows from a change: connectors keep to their shapes, frames take things in, and boxes fit.

use crate::scene::Scene;
use drawing::rules::{self, Draft};
use drawing::{repair, table};
use protocol::board::{Change, Image, PlacedCrop, Placement, Register};

pub fn with_all(scene: Scene, changes: Vec<Change>) -> Vec<Change> {
    let changes = rules::with_tables(&scene, with_true_bounds(scene, changes), scene.measure);
    let changes =
        rules::with_frames(&scene, rules::with_connectors(&scene, changes, scene.measure));
    // Again, since cells name the frame that their table has landed in.
    rules::with_tables(&scene, changes, scene.measure)
}

/// A move only shifts whole-numbered bounds, so many small moves would leave them behind.
fn with_true_bounds(scene: Scene, changes: Vec<Change>) -> Vec<Change> {
    let mut draft = Draft::new(&scene, changes);
    for object in draft.placed().into_iter().filter(|it| table::slot(it).is_none()) {
        let bounds = drawing::painted_bounds(&object, scene.measure);
        let placement = Placement { bounds, ..object.get_or_default() };
        draft.add(Change::new(object.id()).set(&placement));
    }
    draft.into_changes()
}

/// Says, with each picture's new box, which crop that is for.
pub fn with_placed_crops(scene: Scene, changes: Vec<Change>) -> Vec<Change> {
    let noted = |change: Change| {
        let held = scene.client.object(change.id());
        let own_crop = |image: Image| PlacedCrop(image.crop);
        let crop = change.get().map(own_crop).or_else(|| repair::placed_crop(held?));
        match crop.or_else(|| held?.get().map(own_crop)) {
            Some(crop) if change.value(Placement::TAG).is_some() => change.set(&crop),
            _ => change,
        }
    };
    changes.into_iter().map(noted).collect()
}
