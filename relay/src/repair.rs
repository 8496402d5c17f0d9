//! Keeps drawings coherent where no page can: when two edits cross, when a take-back or a script
//! moves a shape, and when the sides of a split merge.
//!
//! A repair raises only the step of the stamp that it replaces. So it beats nobody's later work, stays
//! its first author's to undo, and comes out the same on every keeper.

use drawing::{Measure, connector, kinds, pieces, repair, rules, table};
use hub::{Batch, Store, Stored};
use protocol::board::{
    BoardId, Change, Kind, Object, ObjectId, ParentFrame, Path, Piece, Placement, Register, Text,
    Write,
};
use protocol::region::{Bounds, Region};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

/// Only a keeper that fills from nothing gets this far behind, and then another has checked them.
const MAX_WAITING: usize = 200_000;
const MAX_PER_TURN: usize = 256;
/// Keepers that never agree about an arrow give up after this many tries.
const MAX_REPAIRS: u32 = 8;
/// Between a copy of rescued words and what it steps aside from, and how often it does.
const COPY_GAP: f64 = 24.0;
const MAX_SIDESTEPS: usize = 8;

/// What last changed an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Repair,
    Edit,
    /// A relay made it, to keep words that a merge would have lost.
    Rescue,
}

/// The objects that have changed, and have yet to be checked.
#[derive(Default)]
pub struct Waiting {
    objects: BTreeMap<(BoardId, ObjectId), Reason>,
    last_board: BoardId,
}

/// Some of one board's.
pub struct Turn {
    pub board: BoardId,
    objects: BTreeMap<ObjectId, Reason>,
}

impl Waiting {
    /// Says whether anything waits.
    pub fn note(&mut self, batch: &Batch) -> bool {
        for entry in &batch.entries {
            for patch in entry.patches.iter().filter(|patch| !patch.id().is_record()) {
                let Some(object) = batch.objects.get(&(entry.board, patch.id())) else { continue };
                // Any change to a table's part, even its deletion, can leave the others out of place.
                if let Some(table) = table::owner(object) {
                    self.add(entry.board, table, Reason::Edit);
                    continue;
                }
                let writes = |tag| patch.write(tag).is_some();
                let reason = match entry.author {
                    None if writes(Kind::TAG) && writes(Text::TAG) => Reason::Rescue,
                    None if writes(Placement::TAG) => Reason::Repair,
                    _ => Reason::Edit,
                };
                // Most edits are strokes or whole new objects, which nothing can have crossed.
                let is_new =
                    object == patch && patch.stamp(Kind::TAG) == patch.stamp(Placement::TAG);
                let stands_alone = is_new || kinds::of(object).is_ink;
                let is_linked = connector::targets(object) != [None; 2]
                    || object.get::<ParentFrame>().is_some()
                    || object.get::<Piece>().is_some();
                if object.cell().is_some()
                    && (!stands_alone || is_linked || reason == Reason::Rescue)
                {
                    self.add(entry.board, patch.id(), reason);
                }
            }
        }
        !self.objects.is_empty()
    }

    fn add(&mut self, board: BoardId, id: ObjectId, reason: Reason) {
        if self.objects.len() < MAX_WAITING {
            let held = self.objects.entry((board, id)).or_insert(reason);
            *held = reason.max(*held);
        }
    }

    /// Boards take turns.
    pub fn next_turn(&mut self) -> Option<Turn> {
        let (first, last) = (ObjectId([0; 16]), ObjectId([0xff; 16]));
        let later = self.objects.range((self.last_board, last)..);
        let &(board, _) = later.chain(&self.objects).next()?.0;
        self.last_board = board;
        let taken = self.objects.extract_if((board, first)..=(board, last), |_, _| true);
        let objects = taken.take(MAX_PER_TURN).map(|((_, id), reason)| (id, reason)).collect();
        Some(Turn { board, objects })
    }

    pub fn put_back(&mut self, turn: &Turn) {
        turn.objects.iter().for_each(|(&id, &reason)| self.add(turn.board, id, reason));
    }
}

impl Turn {
    /// What follows from these patches is found when they have been saved in their turn.
    pub fn repairs(&self, store: &impl Store, measure: &dyn Measure) -> Stored<Vec<Object>> {
        let mut view = View { store, measure, board: self.board, repaired: BTreeMap::new() };
        let (mut dependants, mut rubbed) = (BTreeMap::new(), BTreeSet::new());
        let mut patches = Vec::new();
        for (&id, &reason) in &self.objects {
            let Some(stored) = store.object(self.board, id)? else { continue };
            if kinds::of(&stored).is_table {
                let (mended, others) = view.mend_table(&stored)?;
                patches.extend(mended);
                dependants.extend(others.into_iter().chain([id]).map(|id| (id, reason)));
                continue;
            }
            let Some(object) = view.object(id)? else { continue };
            patches.extend(view.mend_box(&object, reason)?);
            rubbed.extend(pieces::piece(&object).map(|piece| piece.of));
            let linked =
                if connector::is_bindable(&object) { view.linked(id)? } else { Vec::new() };
            for id in linked.into_iter().chain([id]) {
                let held = dependants.entry(id).or_insert(reason);
                *held = reason.max(*held);
            }
        }
        for (id, reason) in dependants {
            patches.extend(view.mend_connector(id, reason)?);
            patches.extend(view.mend_membership(id)?);
        }
        for stroke in rubbed {
            let all = view.linked(stroke)?.into_iter().filter_map(|id| view.object(id).transpose());
            patches.extend(pieces::reconciled(all.collect::<Stored<_>>()?, measure));
        }
        Ok(patches)
    }
}

/// A board, with the repairs so far.
struct View<'a, S> {
    store: &'a S,
    measure: &'a dyn Measure,
    board: BoardId,
    repaired: BTreeMap<ObjectId, Object>,
}

impl<S: Store> View<'_, S> {
    fn object(&self, id: ObjectId) -> Stored<Option<Object>> {
        match self.repaired.get(&id) {
            Some(object) => Ok(Some(object.clone())),
            None => Ok(self.store.object(self.board, id)?.filter(|object| object.cell().is_some())),
        }
    }

    fn linked(&self, target: ObjectId) -> Stored<Vec<ObjectId>> {
        let mut ids = Vec::new();
        self.store.linked(self.board, target, &mut |id| {
            ids.push(id);
            ControlFlow::Continue(())
        })?;
        Ok(ids)
    }

    fn apply(&mut self, object: &Object, change: Option<Change>) -> Option<Object> {
        let change = change.filter(|change| change.check_size().is_ok())?;
        let stamped = |write| {
            let Write { tag, .. } = write;
            Some(Write { stamp: object.stamp(tag)?.next_repair(), ..write })
        };
        let patch =
            Object::from_writes(object.id(), change.writes(Default::default()).filter_map(stamped));
        self.repaired.insert(object.id(), object.merge(&patch).object);
        Some(patch)
    }

    fn mend_box(&mut self, object: &Object, reason: Reason) -> Stored<Option<Object>> {
        // One person's box fits their words by their own fonts, which this machine may lack.
        let placer = object.stamp(Placement::TAG).map(|stamp| stamp.session);
        let is_shared = object.writes().any(|write| Some(write.stamp.session) != placer);
        let change = match reason {
            Reason::Rescue => self.set_apart(object)?,
            Reason::Edit if is_shared => repair::refitted(object, self.measure),
            Reason::Edit | Reason::Repair => None,
        };
        Ok(self.apply(object, change.or_else(|| repair::recropped(object, self.measure))))
    }

    /// Gives the patches, and the objects that name the table but are no part of it.
    fn mend_table(&mut self, object: &Object) -> Stored<(Vec<Object>, Vec<ObjectId>)> {
        let linked =
            self.linked(object.id())?.into_iter().filter_map(|id| self.object(id).transpose());
        let linked: Vec<_> = linked.collect::<Stored<_>>()?;
        let others = linked.iter().filter(|it| table::slot(it).is_none()).map(Object::id).collect();
        let stored = |id| self.store.object(self.board, id);
        let patches = table::mend(object, linked, &stored, self.measure)?;
        if let Some(patch) = patches.iter().find(|patch| patch.id() == object.id()) {
            self.repaired.insert(object.id(), object.merge(patch).object);
        }
        Ok((patches, others))
    }

    /// Sizes a copy for its words, and moves it to the right until it covers nobody else's.
    fn set_apart(&self, copy: &Object) -> Stored<Option<Change>> {
        let refit = repair::refitted(copy, self.measure);
        let held = copy.get_or_default::<Placement>();
        let mut placement = refit.and_then(|change| change.get()).unwrap_or(held);
        let is_unmoved = copy.stamp(Placement::TAG).map(|stamp| stamp.original())
            == copy.stamp(Kind::TAG).map(|stamp| stamp.original());
        for _ in 0..if is_unmoved { MAX_SIDESTEPS } else { 0 } {
            let Some(edge) = self.end_of_words_in(placement.bounds, copy.id())? else { break };
            placement = placement.moved((edge - placement.bounds.left()) as f64 + COPY_GAP, 0.0);
        }
        Ok((placement != held).then(|| Change::new(copy.id()).set(&placement)))
    }

    /// The right edge of the texts, notes and labelled shapes that reach into an area.
    fn end_of_words_in(&self, area: Bounds, except: ObjectId) -> Stored<Option<i64>> {
        let mut edge = None;
        let mut consider = |object: &Object| {
            let has_words = object.get::<Text>().is_some() && !kinds::of(object).holds_others;
            let has_words = has_words || kinds::of(object).is_table;
            let covered = |bounds: &Bounds| bounds.intersects(area) && has_words;
            let bounds = object.bounds().filter(|_| object.id() != except).filter(covered);
            edge = edge.max(bounds.map(Bounds::right));
        };
        self.repaired.values().for_each(&mut consider);
        for region in Region::around(area) {
            self.store.scan(self.board, region, &mut |object| {
                if !self.repaired.contains_key(&object.id()) {
                    consider(&object);
                }
                ControlFlow::Continue(())
            })?;
        }
        Ok(edge)
    }

    fn mend_connector(&mut self, id: ObjectId, reason: Reason) -> Stored<Option<Object>> {
        let Some(line) = self.object(id)? else { return Ok(None) };
        let Some(routed) = line.stamp(Path::TAG) else { return Ok(None) };
        let [start, end] =
            connector::targets(&line).map(|id| id.map(|id| self.object(id)).transpose());
        let shapes = [start?.flatten(), end?.flatten()];
        if reason == Reason::Repair && routed.repairs() >= MAX_REPAIRS {
            return Ok(None);
        }
        let change = repair::settled(&line, shapes.each_ref().map(Option::as_ref), self.measure);
        Ok(self.apply(&line, change))
    }

    fn mend_membership(&mut self, id: ObjectId) -> Stored<Option<Object>> {
        let Some(object) = self.object(id)? else { return Ok(None) };
        let Some(ParentFrame(frame)) = object.get() else { return Ok(None) };
        let change = self.object(frame)?.and_then(|frame| rules::left_its_frame(&object, &frame));
        Ok(self.apply(&object, change))
    }
}
