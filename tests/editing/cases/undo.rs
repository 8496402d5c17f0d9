//! An undo takes nobody else's work.

use super::*;

#[test]
fn undoing_the_making_of_what_someone_has_worked_on_leaves_it_and_says_why() {
    let works: [fn(&mut World, ObjectId); 3] = [
        |world, id| world.add_words(B, id, " theirs"),
        |world, id| world.carry(B, id, (50.0, 50.0)),
        |world, id| {
            world.by(B, |it| it.select(&[id]));
            world.by(B, |it| it.run(Command::ToggleLock));
        },
    ];
    for (work, is_seen) in works.into_iter().flat_map(|work| [(work, true), (work, false)]) {
        let mut world = World::new();
        let earlier = world.make(A, Tool::Ellipse, &[(700.0, 600.0)]);
        let id = world.note(A, (300.0, 300.0), "mine");
        world.people[A].is_offline = !is_seen;
        work(&mut world, id);
        let worked_on = words_of(&world.stored(id));
        world.undo(A);
        world.settle();
        assert!([id, earlier].iter().all(|&id| world.stored(id).cell().is_some()));
        assert_eq!(words_of(&world.stored(id)), worked_on);
        assert!(world.was_told(A, "so it stays"));
    }
}

#[test]
fn work_that_was_undone_and_an_arrow_that_only_followed_stop_no_undo() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.carry(B, left, (0.0, 200.0));
    world.undo_and_wait(A);
    assert_eq!(world.stored(arrow).cell(), None);

    let note = world.note(A, (300.0, 600.0), "mine");
    world.add_words(B, note, " theirs");
    world.undo_and_wait(B);
    world.undo_and_wait(A);
    assert_eq!(world.stored(note).cell(), None);
}

#[test]
fn redoing_and_undoing_again_takes_no_work_that_came_during_the_first_undo() {
    for waits in [false, true] {
        let mut world = World::new();
        let id = world.make(A, Tool::Rectangle, &[(300.0, 300.0)]);
        world.drop_out(A);
        world.carry(B, id, (50.0, 50.0));
        world.undo(A);
        world.people[A].is_offline = !waits;
        world.pass(1000);
        world.redo(A);
        world.settle();
        world.undo_and_wait(A);
        assert!(world.stored(id).cell().is_some());
    }
}

#[test]
fn undoing_typing_in_what_someone_has_deleted_does_not_bring_it_back() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.drop_out(A);
    world.delete(A, id);
    world.carry(B, id, (50.0, 0.0));
    world.retype(B, id, "");
    world.settle();
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, B), 2);
    assert_eq!(world.relay.objects(), []);
}

fn fade(world: &mut World, who: usize, id: ObjectId, percent: u32) {
    world.by(who, |it| {
        it.select(&[id]);
        it.run(Command::SetStyle(Property::Opacity, percent));
    });
}

#[test]
fn redoing_two_changes_to_something_far_away_brings_back_both() {
    let mut world = World::new();
    let shape = world.make(B, Tool::Rectangle, &[(200.0, 200.0)]);
    fade(&mut world, A, shape, 50);
    world.carry(A, shape, (0.0, 100.0));
    world.shift_alone(B, shape, (0.0, 50_000.0));
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, A), 2);
}

#[test]
fn undoing_changes_to_something_that_its_maker_has_undone_does_not_bring_it_back() {
    let mut world = World::new();
    world.by(B, |it| add_picture(it, (300.0, 300.0)));
    let picture = world.relay.objects()[0].id();
    fade(&mut world, B, picture, 70);
    world.by(B, |it| add_picture(it, (600.0, 300.0)));
    let picture = world.relay.objects()[1].id();
    [50, 70].into_iter().for_each(|percent| fade(&mut world, A, picture, percent));
    world.undo_and_wait(B);
    assert_eq!(world.relay.objects().len(), 1);
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, A), 2);
}

#[test]
fn a_redo_that_comes_before_the_relays_revival_makes_nobodys_work_its_own() {
    let mut world = World::new();
    let shape = world.make(A, Tool::Rectangle, &[(200.0, 200.0)]);
    world.people[A].delay = 600;
    world.undo(A);
    world.act(B, |it| {
        it.select(&[shape]);
        it.key("ArrowDown");
    });
    world.pass(880);
    world.redo(A);
    world.settle();
    world.undo(A);
    world.settle();
    assert_eq!(world.relay.objects().len(), 1);
}

#[test]
fn redoing_a_deletion_reaches_a_note_that_someone_had_carried_far_away() {
    let mut world = World::new();
    let note = world.note(B, (300.0, 300.0), "agenda");
    world.drop_out(A);
    world.delete(A, note);
    world.shift_alone(B, note, (0.0, 50_000.0));
    world.settle();
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, A), 1);
}
