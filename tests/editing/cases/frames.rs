//! A frame holds what is inside it.

use super::*;

#[test]
fn a_frame_across_an_arrow_or_half_a_group_tears_neither() {
    let mut world = World::new();
    let [left, right, _] = world.diagram();
    let halves = [(400.0, 400.0), (800.0, 400.0)].map(|at| world.make(A, Tool::Ellipse, &[at]));
    world.by(A, |it| {
        it.select(&halves);
        it.run(Command::Group);
    });
    let frame = world.make(A, Tool::Frame, &[(300.0, 50.0), (500.0, 500.0)]);
    for nudged in [left, halves[0]] {
        world.by(A, |it| {
            it.select(&[nudged]);
            it.key("ArrowDown");
        });
    }
    let before = [left, right, halves[0], halves[1]].map(|id| area(&world.stored(id)));
    world.carry(A, frame, (0.0, 200.0));
    assert_eq!([left, right, halves[0], halves[1]].map(|id| area(&world.stored(id))), before);
    assert_eq!(drawing_is_coherent(&world), 2);
}

#[test]
fn a_frame_takes_along_what_is_inside_it_however_that_came_about() {
    const ROUND_IT: [At; 2] = [(150.0, 150.0), (450.0, 450.0)];
    let ways: [fn(&mut World) -> ObjectId; 3] = [
        |world| {
            let first = world.make(A, Tool::Frame, &ROUND_IT);
            world.delete(A, first);
            world.make(A, Tool::Frame, &ROUND_IT)
        },
        |world| {
            world.make(A, Tool::Frame, &ROUND_IT);
            world.make(A, Tool::Frame, &[(100.0, 100.0), (500.0, 500.0)])
        },
        |world| {
            let frame = world.make(A, Tool::Frame, &[(550.0, 150.0), (850.0, 450.0)]);
            world.carry(A, frame, (-400.0, 0.0));
            frame
        },
    ];
    for way in ways {
        let mut world = World::new();
        world.note(B, (300.0, 300.0), "inside");
        let frame = way(&mut world);
        let tops =
            |world: &World| Vec::from_iter(world.relay.objects().iter().map(|it| area(it).y0));
        let expected = Vec::from_iter(tops(&world).iter().map(|top| top + 100.0));
        world.carry(A, frame, (0.0, 100.0));
        assert_eq!(tops(&world), expected);
    }
}

#[test]
fn a_frames_duplicate_takes_its_own_contents_and_leaves_the_originals() {
    let mut world = World::new();
    let frame = world.make(A, Tool::Frame, &[(550.0, 100.0), (950.0, 500.0)]);
    let note = world.note(B, (300.0, 300.0), "inside");
    world.carry(A, frame, (-450.0, 0.0));
    world.by(A, |it| it.run(Command::Duplicate));
    let copy = world.relay.objects().into_iter().rfind(|it| it.get() == Some(Kind::Frame)).unwrap();
    let before = area(&world.stored(note));
    world.carry(A, copy.id(), (450.0, 0.0));
    let right = world.relay.objects().iter().filter(|it| area(it).x0 > 500.0).count();
    assert_eq!((area(&world.stored(note)), right), (before, 2));
}

#[test]
fn cutting_a_frame_leaves_a_locked_picture_and_a_pasted_copy_is_unlocked() {
    let mut world = World::new();
    world.by(A, |it| add_picture(it, (300.0, 300.0)));
    world.by(A, |it| it.run(Command::ToggleLock));
    let picture = world.relay.objects()[0].id();
    assert!(world.by(A, |it| !it.editor.can_cut(&it.client)));
    world.make(A, Tool::Frame, &[(150.0, 150.0), (450.0, 450.0)]);
    let copied = world.by(A, |it| it.editor.copy(&it.client));
    world.by(A, |it| it.with(Editor::cut));
    assert_eq!(Vec::from_iter(world.relay.objects().iter().map(Object::id)), [picture]);
    world.by(A, |it| it.with(|editor, client, now| editor.paste(client, now, &copied, None)));
    assert!(world.by(A, |it| it.editor.selection().len() == 2
        && !it.editor.has_locked_selection(&it.client)));
}

#[test]
fn an_inner_frame_that_its_group_holds_back_keeps_what_is_in_it() {
    let mut world = World::new();
    let inner = world.make(A, Tool::Frame, &[(150.0, 150.0), (450.0, 450.0)]);
    let note = world.note(B, (300.0, 300.0), "inside");
    let outside = world.make(A, Tool::Ellipse, &[(800.0, 400.0)]);
    world.by(A, |it| {
        it.select(&[inner, outside]);
        it.run(Command::Group);
    });
    let outer = world.make(A, Tool::Frame, &[(100.0, 100.0), (500.0, 500.0)]);
    let before = [inner, note].map(|id| area(&world.stored(id)));
    world.carry(A, outer, (0.0, 20.0));
    assert_eq!(area(&world.stored(outer)).y0, 120.0);
    assert_eq!([inner, note].map(|id| area(&world.stored(id))), before);
}
