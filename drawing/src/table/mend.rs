//! Makes a table whole again after edits have crossed. Every keeper comes to the same patches.
//!
//! A table has the rows and columns whose own objects are on the board, and one cell where each two
//! cross. A part that a deletion left behind goes too, unless someone has worked on it. Then it brings
//! back its row, its column and its table, with all that was in them.

use super::layout::{Refit, laid_out};
use super::parts::{Table, new_part, slot};
use crate::Measure;
use protocol::board::grid::{ColumnWidth, Dimension, Grid, Refilled, Slot, Track};
use protocol::board::{
    Change, Deleted, Deletion, Kind, Object, ObjectId, Purged, Register, SessionId, Stamp, Text,
    Write,
};
use std::collections::BTreeMap;

/// Of the parts that a keeper makes or deletes. In a person's name, a deletion would beat their words.
const KEEPER: SessionId = SessionId([0; 8]);
/// The part may only be on its way, and must then beat this.
const MAKING: Stamp = Stamp { time: 1, session: KEEPER, step: 0 };
/// Of a column that has lost its own, in multiples of the font's size.
const USUAL_WIDTH: f32 = 8.0;

/// The patches that put a table right, whether or not it is on the board. `linked` are the objects on
/// the board that name it, and `stored` gives any object in any state.
pub fn mend<E>(
    table: &Object,
    linked: Vec<Object>,
    stored: &dyn Fn(ObjectId) -> Result<Option<Object>, E>,
    measure: &dyn Measure,
) -> Result<Vec<Object>, E> {
    let Some(before) = Table::of(table) else { return Ok(Vec::new()) };
    let own = |it: Object| Some((slot(&it).filter(|slot| slot.table == table.id())?, it));
    let parts = Vec::from_iter(linked.into_iter().filter_map(own));
    let objects = parts.iter().map(|part| &part.1).chain([table]).map(|it| (it.id(), it.clone()));
    let mut mender = Mender { stored, objects: objects.collect(), patches: BTreeMap::new() };

    let is_wanted = table.bounds().is_some() || parts.iter().any(|(_, part)| is_worked_on(part));
    if !is_wanted {
        parts.iter().for_each(|(_, part)| mender.delete(part));
        return Ok(mender.patches.into_values().collect());
    }
    if table.get::<Deleted>().is_some() {
        mender.repair(Change::new(table.id()).clear::<Deleted>());
    }
    let rows = mender.tracks(&before, Dimension::Rows, &parts)?;
    let grid = Grid { rows, columns: mender.tracks(&before, Dimension::Columns, &parts)? };
    if !grid.is_valid() {
        return Ok(Vec::new());
    }
    for (slot, part) in parts.iter().filter(|(slot, _)| slot.is_cell()) {
        if grid.find(Dimension::Rows, slot).and(grid.find(Dimension::Columns, slot)).is_err() {
            mender.delete(part);
        }
    }
    let after = Table { object: mender.objects[&table.id()].clone(), grid };
    for slot in after.cells() {
        mender.bring_back(&slot, Change::new(slot.id()))?;
    }
    let part = |id: ObjectId| mender.objects.get(&id).filter(|it| it.bounds().is_some()).cloned();
    for change in laid_out(&after, &Refit::Everything, &part, measure) {
        mender.repair(change);
    }
    Ok(mender.patches.into_values().collect())
}

fn work_in(part: &Object) -> impl Iterator<Item = Write<'_>> {
    let has_words = part.get::<Text>().is_some_and(|text| !text.content.trim().is_empty());
    let work = part.deliberate_writes().filter(|write| !write.value.is_empty());
    work.filter(move |write| has_words || write.tag != Text::TAG)
}

fn digest_of_work(part: &Object) -> Option<Refilled> {
    let mut stamps = Vec::new();
    work_in(part).for_each(|write| write.stamp.original().put(&mut stamps));
    (!stamps.is_empty()).then(|| Refilled(xxhash_rust::xxh3::xxh3_64(&stamps)))
}

/// Whether a part that is on the board has work in it which nobody has seen and deleted.
fn is_worked_on(part: &Object) -> bool {
    digest_of_work(part).is_some_and(|digest| part.get() != Some(digest))
}

/// Whether a track was deleted only because its table was to go, which has stayed or come back.
fn went_with(track: &Object, table: &Object) -> bool {
    let deleted = |object: &Object| object.stamp(Deleted::TAG).map(Stamp::original);
    let is_unmade =
        matches!(track.get(), Some(Deletion::Undone { .. } | Deletion::TakenBack { .. }));
    deleted(track).is_some_and(|stamp| stamp.session == KEEPER || Some(stamp) == deleted(table))
        || is_unmade && track.stamp(Kind::TAG) == table.stamp(Kind::TAG)
}

struct Mender<'a, E> {
    stored: &'a dyn Fn(ObjectId) -> Result<Option<Object>, E>,
    /// Those that have been read, with the patches so far.
    objects: BTreeMap<ObjectId, Object>,
    patches: BTreeMap<ObjectId, Object>,
}

impl<E> Mender<'_, E> {
    /// One that was never made has no registers.
    fn object(&mut self, id: ObjectId) -> Result<Object, E> {
        if let Some(object) = self.objects.get(&id) {
            return Ok(object.clone());
        }
        let object = (self.stored)(id)?.unwrap_or_else(|| Object::from_writes(id, []));
        self.objects.insert(id, object.clone());
        Ok(object)
    }

    fn add(&mut self, patch: Object) {
        for held in [&mut self.objects, &mut self.patches] {
            let merged = held.get(&patch.id()).map(|held| held.merge(&patch).object);
            held.insert(patch.id(), merged.unwrap_or_else(|| patch.clone()));
        }
    }

    fn repair(&mut self, change: Change) {
        let Some(object) = self.objects.get(&change.id()) else { return };
        let stamp = |tag| object.stamp(tag).or(object.stamp(Kind::TAG)).unwrap_or(MAKING);
        let writes =
            change.writes(MAKING).map(|it| Write { stamp: stamp(it.tag).next_repair(), ..it });
        self.add(Object::from_writes(change.id(), writes));
    }

    fn delete(&mut self, part: &Object) {
        let stamp = Stamp::after(part.stamp(Deleted::TAG).or(part.stamp(Kind::TAG)), 0, KEEPER);
        self.add(Change::new(part.id()).set(&Deletion::of(Some(part))).stamped(stamp));
    }

    /// Puts a part on the board, unless it was purged. If it has to be made, it gets `extra` too.
    fn bring_back(&mut self, slot: &Slot, extra: Change) -> Result<(), E> {
        let part = self.object(slot.id())?;
        if part.write(Purged::TAG).is_some() {
            return Ok(());
        }
        if part.write(Kind::TAG).is_none() {
            self.add(new_part(slot).then(extra).stamped(MAKING));
        }
        if part.get::<Deleted>().is_some() {
            let mut change = Change::new(part.id()).clear::<Deleted>();
            let is_taken_back = matches!(part.get(), Some(Deletion::TakenBack { .. }));
            if is_taken_back && part.get::<Text>().is_some() {
                change = change.clear::<Text>();
            }
            self.repair(change);
            if let Some(digest) = digest_of_work(&self.objects[&part.id()]) {
                self.repair(Change::new(part.id()).set(&digest));
            }
        }
        Ok(())
    }

    /// The rows or the columns that the table should have, all put on the board.
    fn tracks(
        &mut self,
        table: &Table,
        dimension: Dimension,
        parts: &[(Slot, Object)],
    ) -> Result<Vec<Track>, E> {
        let listed = table.grid.tracks(dimension);
        let mut sizes = BTreeMap::new();
        for (slot, _) in parts.iter().filter(|(slot, part)| !slot.is_cell() || is_worked_on(part)) {
            sizes.extend(slot.key(dimension).map(|key| (key, USUAL_WIDTH * table.font_size())));
        }
        for Track { key, size } in listed {
            let track = self.object(Slot::of_track(table.id(), dimension, key).id())?;
            let is_gone = track.write(Purged::TAG).is_some()
                || track.get::<Deleted>().is_some() && !went_with(&track, &table.object);
            if !is_gone || sizes.contains_key(key) {
                sizes.insert(key, *size);
            }
        }
        // Two people can each delete one of the last two.
        if sizes.is_empty() {
            sizes.insert(&listed[0].key, listed[0].size);
        }
        let mut tracks = Vec::new();
        for (key, size) in sizes {
            let slot = Slot::of_track(table.id(), dimension, key);
            let (plain, is_row) = (Change::new(slot.id()), dimension == Dimension::Rows);
            self.bring_back(&slot, if is_row { plain } else { plain.set(&ColumnWidth(size)) })?;
            let size = self.object(slot.id())?.get().map_or(size, |ColumnWidth(width)| width);
            tracks.push(Track { key: key.clone(), size });
        }
        Ok(tracks)
    }
}
