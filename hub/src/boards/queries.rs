//! Answers questions about the parts of a board that a client doesn't hold.

use super::ledger::Ledger;
use crate::store::{ALL_FRAMES, ALL_PAGES, Store, Stored, Visit};
use protocol::board::{BoardId, Object, ObjectId, Target, Text};
use protocol::region::{Bounds, Cell, Region};
use protocol::session::{Answer, Query};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::ControlFlow;

/// About 25,000 strokes.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_SEARCH_RESULTS: usize = 200;
/// How many objects a question may look at. It runs on the thread that serves everyone.
const MAX_VISITS: usize = 100_000;
const PATCHES: usize = 400;
/// How many objects are read to make an extent's boxes tight, rather than cell-shaped.
const EXACT_BUDGET: u64 = 6000;

/// The objects found so far.
struct Found {
    objects: BTreeMap<ObjectId, Object>,
    bytes: usize,
    visits: usize,
    most: usize,
    complete: bool,
}

impl Found {
    fn consider(
        &mut self,
        object: Option<Object>,
        wanted: impl Fn(&Object) -> bool,
    ) -> ControlFlow<()> {
        self.visits += 1;
        if self.visits > MAX_VISITS
            || self.bytes > MAX_ANSWER_BYTES
            || self.objects.len() >= self.most
        {
            self.complete = false;
            return ControlFlow::Break(());
        }
        if let Some(object) = object.filter(|object| object.cell().is_some() && wanted(object)) {
            self.bytes += object.as_bytes().len();
            self.objects.insert(object.id(), object);
        }
        ControlFlow::Continue(())
    }
}

/// An answer, and the objects that it names.
pub fn look_up(
    ledger: &mut Ledger<impl Store>,
    board: BoardId,
    query: Query,
) -> Stored<(Vec<Object>, Answer)> {
    let answer = match query {
        Query::Extent => {
            let patches = patches(ledger, board)?;
            let bounds = patches.iter().map(|patch| patch.0).reduce(Bounds::union);
            Answer::Extent { bounds, patches }
        }
        Query::Pulse => {
            let stored = ledger.summary(board, Region::EVERYTHING)?;
            // The relay that has the session adds the traffic.
            Answer::Pulse {
                objects: stored.count,
                stored_bytes: stored.bytes,
                messages: 0,
                bytes: 0,
            }
        }
        Query::Holders | Query::Unknown => Answer::Unavailable,
        query => {
            let Found { objects, complete, .. } = find(ledger, board, query)?;
            let (ids, objects) = objects.into_iter().unzip();
            return Ok((objects, Answer::Objects { ids, complete }));
        }
    };
    Ok((Vec::new(), answer))
}

fn find(ledger: &mut Ledger<impl Store>, board: BoardId, query: Query) -> Stored<Found> {
    let most = if let Query::Search { .. } = query { MAX_SEARCH_RESULTS } else { usize::MAX };
    let mut found = Found { objects: BTreeMap::new(), bytes: 0, visits: 0, most, complete: true };
    let mut candidates = Vec::new();
    let mut collect = |id| {
        candidates.push(id);
        if candidates.len() > most.min(MAX_VISITS) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let wanted: Box<dyn Fn(&Object) -> bool> = match query {
        Query::Within { area } => {
            let touches = |o: &Object| o.bounds().is_some_and(|bounds| bounds.intersects(area));
            scan_near(ledger, board, area, &mut |object| found.consider(Some(object), touches))?;
            return Ok(found);
        }
        Query::Objects { ids } => {
            let ids = BTreeSet::from_iter(ids);
            let _ = ids.iter().copied().try_for_each(collect);
            Box::new(move |object| ids.contains(&object.id()))
        }
        Query::Linked { ids } => {
            let ids = BTreeSet::from_iter(ids);
            for &target in &ids {
                ledger.store.linked(board, target, &mut collect)?;
            }
            Box::new(move |object| object.references().iter().any(|id| ids.contains(id)))
        }
        Query::Frames => {
            ledger.store.linked(board, ALL_FRAMES, &mut collect)?;
            Box::new(|object| object.targets().contains(&Target::AllFrames))
        }
        Query::Pages => {
            ledger.store.linked(board, ALL_PAGES, &mut collect)?;
            Box::new(|object| object.targets().contains(&Target::AllPages))
        }
        Query::Search { text } if !Text::searchable(&text).is_empty() => {
            let needle = Text::searchable(&text);
            ledger.store.search(board, &needle, &mut collect)?;
            Box::new(move |object| {
                let text = object.get::<Text>();
                text.is_some_and(|text| Text::searchable(&text.words()).contains(&needle))
            })
        }
        _ => return Ok(found),
    };
    // The store's indexes know nothing of what is still on its way there.
    let unwritten = ledger.unwritten_in(board, Region::EVERYTHING);
    let unwritten: Vec<_> = unwritten.filter(|o| wanted(o)).map(Object::id).collect();
    for id in candidates.into_iter().chain(unwritten) {
        if found.consider(ledger.object(board, id)?, &wanted).is_break() {
            break;
        }
    }
    Ok(found)
}

/// Visits the objects of every cell that reaches into an area.
fn scan_near(
    ledger: &mut Ledger<impl Store>,
    board: BoardId,
    area: Bounds,
    visit: Visit<Object>,
) -> Stored<()> {
    let (mut cells, mut flow) = (vec![Cell::ROOT], ControlFlow::Continue(()));
    while let Some(cell) = cells.pop().filter(|_| flow.is_continue()) {
        let summary = ledger.cell_summary(board, cell)?;
        let region = Region { cell, deep: area.contains(cell.square()) };
        if summary.of_region(region).count > 0 {
            ledger.scan(board, region, &mut |object| {
                flow = visit(object);
                flow
            })?;
        }
        if !region.deep && summary.subtree.count > summary.own.count {
            cells.extend(cell.children().filter(|child| child.reach().intersects(area)));
        }
    }
    Ok(())
}

/// Cuts a board's content into a few hundred boxes, from its summaries.
fn patches(ledger: &mut Ledger<impl Store>, board: BoardId) -> Stored<Vec<(Bounds, u64)>> {
    let (mut open, mut regions) = (VecDeque::from([Cell::ROOT]), Vec::new());
    let mut level = Cell::ROOT.level() + 1;
    while let Some(&cell) = open.front() {
        // Stop only between levels, so that all patches are of one grain.
        if cell.level() != std::mem::replace(&mut level, cell.level()) && open.len() > PATCHES / 4 {
            break;
        }
        open.pop_front();
        regions.push(Region { cell, deep: false });
        for child in cell.children() {
            if ledger.cell_summary(board, child)?.subtree.count > 0 {
                open.push_back(child);
            }
        }
    }
    regions.extend(open.into_iter().map(|cell| Region { cell, deep: true }));

    let mut counted = Vec::new();
    for region in regions {
        counted.push((ledger.summary(board, region)?.count, region));
    }
    counted.retain(|(count, _)| *count > 0);
    counted.sort_unstable();
    let (mut budget, mut patches) = (EXACT_BUDGET, Vec::new());
    for (count, region) in counted {
        let mut tight = None;
        if let Some(left) = budget.checked_sub(count) {
            budget = left;
            ledger.scan(board, region, &mut |object| {
                tight = [tight, object.bounds()].into_iter().flatten().reduce(Bounds::union);
                ControlFlow::Continue(())
            })?;
        }
        patches.push((tight.unwrap_or(region.cell.square()), count));
    }
    Ok(patches)
}
