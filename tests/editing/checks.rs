//! What must hold whatever people have done. None of it asks how the product gets there.

use crate::diary::{is_out_of_shape, words_of};
use crate::person::Person;
use crate::tables::{each_is_a_grid, grown_back};
use crate::world::{Bug, PEOPLE, World, described, is_traced};
use client::Status;
use drawing::geometry::upright_box;
use drawing::{Estimate, connector, hit};
use kurbo::Rect;
use protocol::board::grid::{CellHeight, Refilled, Slot};
use protocol::board::{
    Groups, Kind, Locked, Object, ObjectId, ParentFrame, Piece, PlacedCrop, Placement, Register,
    Tag, Text,
};
use std::collections::{BTreeMap, BTreeSet};

pub fn area(object: &Object) -> Rect {
    upright_box(&object.get_or_default())
}

pub fn status_is_true(world: &World, who: usize) {
    let person = &world.people[who];
    let is_buggy = world.bug == Some(Bug::StatusIgnoresTheField);
    if Status::Saved == if is_buggy { person.client.status() } else { person.status() } {
        let unsaved = world.diary.unsaved.iter().find(|(_, author)| **author == who);
        assert!(
            unsaved.is_none() && person.device.is_empty(),
            "it says saved, but not of {unsaved:?}"
        );
    }
}

pub fn no_word_is_lost(world: &World) {
    let on_the_board = BTreeSet::from_iter(world.relay.objects().iter().flat_map(words_of));
    for (word, who) in world.diary.owed().filter(|(word, _)| !on_the_board.contains(*word)) {
        let kept = world.people[who].client.refused_work().map(|work| work.0).unwrap_or_default();
        assert!(kept.iter().any(|it| words_of(it).contains(word)), "the word {word} is lost");
    }
}

pub fn no_undo_took_anothers_work(world: &World) {
    for work in
        world.diary.work.iter().filter(|it| !world.diary.dropped_objects.contains(&it.object))
    {
        // A piece of a stroke gives way to smaller ones.
        let object = world.relay.object(work.object).filter(|it| it.get::<Piece>().is_none());
        let stands = |it: &Object| {
            it.deliberate_writes()
                .any(|it| (it.tag, it.stamp.before_repairs()) == (work.tag, work.stamp))
        };
        let is_gone = object
            .as_ref()
            .is_some_and(|it| stands(it) && it.write(Kind::TAG).is_some() && it.cell().is_none());
        assert!(!is_gone, "an undo took someone else's work: register {} of {object:?}", work.tag);
    }
}

pub fn everyone_sees_the_board(world: &World) {
    let stored = world.relay.objects();
    for person in &world.people {
        let view = person.client.viewport();
        let in_view = stored.iter().filter(|it| it.bounds().is_some_and(|it| it.intersects(view)));
        assert_eq!(person.client.objects_in(view), Vec::from_iter(in_view), "a page differs");
    }
}

/// Gives the number of bound ends.
pub fn drawing_is_coherent(world: &World) -> usize {
    let objects = BTreeMap::from_iter(world.relay.objects().into_iter().map(|it| (it.id(), it)));
    each_is_a_grid(&world.relay.objects());
    let mut bound_ends = 0;
    for object in objects.values() {
        let points = connector::points(object);
        for (binding, end) in
            connector::bindings(object).iter().zip([points.first(), points.last()])
        {
            let Some((binding, &end)) = binding.zip(end) else { continue };
            let Some(shape) = objects.get(&binding.target) else { continue };
            let reach = f64::from(binding.gap.unwrap_or(0.0)) + 2.0;
            // An anchor may lie between a round shape and the corner of its box.
            let touches = hit::point(shape, end, reach) || area(shape).inset(1.0).contains(end);
            assert!(
                touches,
                "an arrow is loose: {object:?} ends at {end:?}, off {:?} {shape:?}",
                area(shape)
            );
            bound_ends += 1;
        }
        let (held, needed) =
            (object.get_or_default::<Placement>(), drawing::fit(object, &Estimate));
        let slack = 0.5 * drawing::text::TextStyle::of(object).size;
        let fits = (held.height - needed.height).abs() <= slack
            && (held.width - needed.width).abs() <= slack + 0.06 * held.width;
        assert!(fits, "a box doesn't fit its words: {object:?} has {held:?} for {needed:?}");
        let is_squashed = is_out_of_shape(object) && !world.diary.stretched.contains(&object.id());
        assert!(!is_squashed, "a picture is squashed: {object:?}");
    }
    bound_ends
}

/// Nudges each frame. Gives the number of things that had to come along.
pub fn frames_hold_what_is_inside(world: &mut World) -> usize {
    let is_frame = |it: &&Object| it.get() == Some(Kind::Frame);
    let outermost = |it: &Object| it.get::<Groups>().and_then(|groups| groups.0.last().copied());
    let is_free = |it: &&Object| it.get::<Locked>().is_none() && outermost(it).is_none();
    let (all, mut carried) = (world.relay.objects(), 0);
    for id in all.iter().filter(is_frame).filter(is_free).map(Object::id).take(2) {
        let (before, frame) = (world.relay.objects(), world.relay.object(id).unwrap());
        world.people[0].look_at(area(&frame).center().into());
        world.settle();
        world.act(0, |it| it.select(&[id]));
        world.settle();
        world.act(0, |it| it.key("ArrowRight"));
        world.settle();

        let after = |it: &Object| world.relay.object(it.id()).unwrap();
        let moved = |it: &Object| (area(&after(it)).x0 - area(it).x0 - 1.0).abs() < 0.1;
        let is_bound = |it: &Object| connector::targets(it) != [None; 2];
        let unit_of = |object: &Object| {
            let is_with = |it: &&Object| {
                it.id() == object.id()
                    || outermost(it).is_some() && outermost(it) == outermost(object)
            };
            Vec::from_iter(before.iter().filter(is_with))
        };
        // What lies in two frames may stay with the other, if that or its group sticks out of this one.
        let sticks_out = |it: &&Object| !area(&frame).inset(-1.0).contains_rect(area(it));
        let rivals = before.iter().filter(is_frame).filter(|it| it.id() != id);
        let rivals = rivals.filter(|it| unit_of(it).iter().any(sticks_out));
        let rivals = Vec::from_iter(rivals.map(area));
        let is_inside = |it: &Object| {
            area(&frame).inset(-1.0).contains_rect(area(it))
                && !rivals.iter().any(|rival| rival.overlaps(area(it)))
        };
        // A table's parts go wherever it does.
        for object in before.iter().filter(|it| it.id() != id && it.get::<Slot>().is_none()) {
            let unit = unit_of(object);
            assert_eq!(
                connector::targets(&after(object)),
                connector::targets(object),
                "a frame tore an arrow off"
            );
            if is_bound(object) {
                continue;
            }
            let whole = unit.iter().all(|it| is_bound(it) || moved(it) == moved(object));
            assert!(whole, "a frame tore a group apart");
            let is_held = unit.iter().all(|it| is_inside(it));
            assert!(!is_held || moved(object) && moved(&frame), "a frame left {object:?} behind");
            carried += usize::from(is_held);
        }
    }
    carried
}

/// What can be seen of each object.
fn picture(world: &World) -> BTreeMap<(ObjectId, Tag), Vec<u8>> {
    let mut picture = BTreeMap::new();
    for object in world.relay.objects() {
        for write in object.writes().filter(|write| !write.value.is_empty()) {
            let value = match write.tag {
                ParentFrame::TAG | PlacedCrop::TAG | CellHeight::TAG | Refilled::TAG => continue,
                Text::TAG => object.get_or_default::<Text>().content.into(),
                _ => write.value.into(),
            };
            picture.insert((object.id(), write.tag), value);
        }
    }
    picture
}

/// Gives the number of steps that were undone.
pub fn undoing_and_redoing_all_changes_nothing(world: &mut World, who: usize) -> usize {
    let repeat = |world: &mut World, can: fn(&Person) -> bool, step: fn(&mut World, usize)| {
        let mut steps = 0;
        while can(&world.people[who]) {
            step(world, who);
            world.people[who].look_home();
            steps += 1;
        }
        world.settle();
        if is_traced() {
            println!("== person {who} has gone through {steps} steps");
        }
        steps
    };
    repeat(world, |it| it.client.can_redo(), World::redo);
    let (before, objects) = (picture(world), world.relay.objects());
    let steps = repeat(world, |it| it.client.can_undo(), World::undo);
    no_word_is_lost(world);
    no_undo_took_anothers_work(world);
    drawing_is_coherent(world);
    repeat(world, |it| it.client.can_redo(), World::redo);
    let after = picture(world);
    let excused = grown_back(&objects, &world.relay.objects());
    let keys = before.keys().chain(after.keys());
    let differing =
        keys.filter(|key| !excused.contains(&key.0)).find(|key| before.get(key) != after.get(key));
    assert!(
        differing.is_none(),
        "redoing all gave another picture: {differing:?} {:?}",
        differing.and_then(|key| world.relay.object(key.0)).as_ref().map(described)
    );
    steps
}

/// Ends whatever people are in the middle of.
pub fn let_go(world: &mut World) {
    for who in PEOPLE {
        world.act(who, |it| {
            it.held = Default::default();
            it.take(editor::Tool::Select);
            it.look_home();
        });
    }
    world.settle();
}
