//! The owner takes back one person's changes.

use super::*;

#[test]
fn taking_back_a_second_vandal_does_not_bring_back_the_first_ones_work() {
    let mut world = World::new();
    let good = world.note(A, (300.0, 300.0), "agenda");
    world.add_words(B, good, " rude");
    world.note(B, (600.0, 300.0), "ruder");
    world.by(C, |it| it.run(Command::SelectAll));
    world.by(C, |it| it.run(Command::Delete));
    world.take_back(B);
    world.settle();
    assert!(world.texts().is_empty());
    world.take_back(C);
    world.settle();
    assert_eq!(world.texts(), ["agenda"]);
}

#[test]
fn taking_back_whoever_undeleted_a_note_leaves_what_others_then_wrote_in_it() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.type_back(C, id, |world| world.delete(B, id));
    world.add_words(A, id, " ann");
    world.take_back(C);
    world.settle();
    assert_eq!(world.texts(), ["agenda cat ann"]);
}

#[test]
fn taking_back_a_notes_maker_again_leaves_what_others_have_written_in_it_since() {
    let mut world = World::new();
    let id = world.note(B, (300.0, 300.0), "agenda");
    world.by(B, |it| it.open_text(id));
    world.take_back(B);
    world.settle();
    world.by(B, |it| it.type_on(" again"));
    world.by(B, Person::finish_typing);
    world.retype(C, id, "cat");
    world.take_back(B);
    world.settle();
    assert_eq!(world.texts(), ["cat"]);
}

#[test]
fn taking_back_whoever_undeleted_a_note_leaves_what_its_deleter_then_wrote_in_it() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.type_back(C, id, |world| world.delete(B, id));
    world.retype(B, id, "bob");
    world.take_back(C);
    world.settle();
    assert_eq!(world.texts(), ["bob"]);
}

#[test]
fn a_take_back_that_restores_an_undone_making_spares_work_that_is_on_its_way() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.type_back(C, id, |world| world.undo_and_wait(A));
    world.drop_out(B);
    world.carry(B, id, (50.0, 50.0));
    world.take_back(C);
    world.pass(1000);
    assert_eq!(world.relay.objects(), []);
    world.settle();
    assert_eq!(world.texts(), ["agenda"]);
}

#[test]
fn taking_back_a_notes_maker_again_leaves_the_words_that_the_first_time_put_back() {
    let mut world = World::new();
    let note = world.note(A, (300.0, 300.0), "first");
    world.retype(B, note, "kept");
    world.add_words(A, note, " spam");
    for _ in 0..2 {
        world.take_back(A);
        world.settle();
        assert_eq!(world.texts(), ["kept"]);
    }
}
