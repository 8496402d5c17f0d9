//! The connectors that follow a shape through an undo, so that a redo leaves them as they were.
//!
//! It may be a relay that moves them, in no undo step: only it knows where a deleted shape has got
//! to. And nothing moves back an end whose shape is gone again, or that still touches it somewhere.

use crate::undo::History;
use crate::view::View;
use protocol::board::{
    Change, EndBinding, Object, Path, Placement, Register, SessionId, StartBinding,
};
use protocol::region::Bounds;
use rustc_hash::FxHashSet;

/// Takes the objects that an undo or a redo is about to change or bring back.
pub fn note(history: &mut History, view: &View, changed: &[Object]) {
    let Some(area) = changed.iter().filter_map(Object::bounds).reduce(Bounds::union) else {
        return;
    };
    let shapes = FxHashSet::from_iter(changed.iter().map(Object::id));
    // One that the step itself loosened is bound again meanwhile, so a relay may reroute it too.
    let has_ends =
        |it: &&Object| it.stamp(StartBinding::TAG).or(it.stamp(EndBinding::TAG)).is_some();
    let mut bound = Vec::from_iter(changed.iter().filter(has_ends).map(|it| (it.id(), it.clone())));
    for object in view.objects_in(area.union(view.viewport())) {
        let ends = [
            object.get().map(|StartBinding(start)| start.target),
            object.get().map(|EndBinding(end)| end.target),
        ];
        let shape = ends.into_iter().flatten().find(|shape| shapes.contains(shape));
        bound.extend(shape.map(|shape| (shape, object.clone())));
    }
    bound.iter().for_each(|(shape, connector)| history.note_follower(*shape, connector));
}

/// The changes that make connectors lie as they did. One that someone else has changed since stays.
pub fn put_back(view: &View, session: SessionId, connectors: &[Object]) -> Vec<Change> {
    let put_back = |was: &Object| {
        let now = view.object(was.id())?;
        let has_only_followed = |tag| {
            let [was, now] = [was, now].map(|it| it.stamp(tag).map(|stamp| stamp.original()));
            was == now || now.is_some_and(|now| now.session == session)
        };
        let value = |object: &Object, tag| object.write(tag).map(|write| write.value.to_vec());
        let is_same = |tag| value(was, tag) == value(now, tag);
        let (route, ends) = ([Path::TAG, Placement::TAG], [StartBinding::TAG, EndBinding::TAG]);
        let is_due =
            route.into_iter().chain(ends).all(has_only_followed) && ends.into_iter().all(is_same);
        let set = |change: Change, tag| Some(change.set_raw(tag, value(was, tag)?));
        let mut to_write = route.into_iter().filter(|_| !route.into_iter().all(is_same));
        to_write.try_fold(Change::new(was.id()), set).filter(|_| is_due)
    };
    connectors.iter().filter_map(put_back).collect()
}
