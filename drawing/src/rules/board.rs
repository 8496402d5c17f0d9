use protocol::board::{Change, Object, ObjectId, Placement};
use protocol::region::Bounds;
use rustc_hash::FxHashMap;

/// As much of a board as the caller holds. What it lacks is left for a keeper to repair.
pub trait Board {
    fn object(&self, id: ObjectId) -> Option<Object>;

    /// The objects on the board whose bounds meet an area.
    fn objects_in(&self, area: Bounds) -> Vec<Object>;

    /// The objects that are known to name any of `ids`, however far away. It may give others too.
    fn linked(&self, ids: &[ObjectId]) -> Vec<Object>;

    /// What a person has on screen. A page has no index of links, so it searches there as well.
    fn view(&self) -> Option<Bounds> {
        None
    }
}

/// Changes in their order, one for each object, and the board as it will be after them.
pub struct Draft<'a> {
    board: &'a dyn Board,
    changes: Vec<Change>,
    /// Each changed object, with its place in `changes`.
    after: FxHashMap<ObjectId, (usize, Object)>,
}

impl<'a> Draft<'a> {
    pub fn new(board: &'a dyn Board, changes: Vec<Change>) -> Self {
        let mut draft = Self { board, changes: Vec::new(), after: FxHashMap::default() };
        changes.into_iter().for_each(|change| draft.add(change));
        draft
    }

    pub fn add(&mut self, change: Change) {
        if let Some((place, object)) = self.after.get_mut(&change.id()) {
            *object = object.with(&change);
            self.changes[*place] = self.changes[*place].clone().then(change);
        } else {
            let object = self.board.object(change.id());
            let object = object.map_or_else(|| change.preview(), |before| before.with(&change));
            self.after.insert(change.id(), (self.changes.len(), object));
            self.changes.push(change);
        }
    }

    pub fn object(&self, id: ObjectId) -> Option<Object> {
        self.after.get(&id).map(|after| after.1.clone()).or_else(|| self.board.object(id))
    }

    pub fn touches(&self, id: ObjectId) -> bool {
        self.after.contains_key(&id)
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.after.keys().copied()
    }

    /// The objects that end up on the board, in a new place or size.
    pub fn placed(&self) -> Vec<Object> {
        let placed = self.after.values().filter(|(place, object)| {
            self.changes[*place].get::<Placement>().is_some() && object.bounds().is_some()
        });
        placed.map(|after| after.1.clone()).collect()
    }

    pub fn into_changes(self) -> Vec<Change> {
        self.changes
    }
}

pub fn sorted_ids(objects: &[Object]) -> Vec<ObjectId> {
    let mut ids: Vec<_> = objects.iter().map(Object::id).collect();
    ids.sort();
    ids
}

pub(super) fn bounds_of_all(objects: &[Object]) -> Option<Bounds> {
    objects.iter().filter_map(Object::bounds).reduce(Bounds::union)
}
