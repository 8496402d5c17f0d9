//! Two people rub at one stroke.

use super::*;

fn rub_at(world: &mut World, who: usize, x: f64) {
    world.by(who, |it| {
        it.take(Tool::Eraser);
        it.run(Command::SetStyle(Property::EraseParts, 1));
        it.drag(&[(x, 250.0), (x, 350.0)]);
    });
}

/// Where each stroke starts and ends, to the nearest fifty.
fn inked(world: &World) -> Vec<[i64; 2]> {
    let ends = |it: &Object| [area(it).x0, area(it).x1].map(|x| (x / 50.0).round() as i64 * 50);
    let mut spans = Vec::from_iter(world.relay.objects().iter().map(ends));
    spans.sort();
    spans
}

/// How many strokes cross a place.
fn layers_at(world: &World, x: f64) -> usize {
    world.relay.objects().iter().filter(|it| (area(it).x0..area(it).x1).contains(&x)).count()
}

#[test]
fn two_erasures_of_one_stroke_both_hold_and_double_nothing() {
    for is_at_once in [true, false] {
        let mut world = World::new();
        world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
        world.people[B].is_offline = is_at_once;
        rub_at(&mut world, A, 300.0);
        rub_at(&mut world, B, 500.0);
        rub_at(&mut world, B, 700.0);
        world.settle();
        let all = [[100, 300], [300, 500], [500, 700], [700, 900]];
        assert_eq!(inked(&world), all);
    }
}

#[test]
fn undoing_an_erasure_that_hid_anothers_brings_the_stroke_back() {
    let mut world = World::new();
    world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
    world.drop_out(B);
    rub_at(&mut world, A, 300.0);
    rub_at(&mut world, B, 300.0);
    world.settle();
    assert_eq!(inked(&world), [[100, 300], [300, 900]]);
    world.undo_and_wait(A);
    assert_eq!(inked(&world), [[100, 900]]);
}

#[test]
fn each_of_two_who_rubbed_at_one_stroke_can_undo_and_redo_their_own_part() {
    for (is_at_once, first) in [(true, A), (true, B), (false, A), (false, B)] {
        let mut world = World::new();
        world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
        world.people[B].is_offline = is_at_once;
        rub_at(&mut world, A, 300.0);
        rub_at(&mut world, B, 500.0);
        world.settle();
        let layers = |world: &World| [200.0, 300.0, 400.0, 500.0].map(|x| layers_at(world, x));
        world.undo_and_wait(first);
        assert_eq!(layers(&world), [1, usize::from(first == A), 1, usize::from(first == B)]);
        world.undo_and_wait(A + B - first);
        assert_eq!(layers(&world), [1; 4]);
        [A, B].into_iter().for_each(|who| world.redo(who));
        world.settle();
        assert_eq!(layers(&world), [1, 0, 1, 0]);
        assert!(!world.was_told(A, "so it stays") && !world.was_told(B, "so it stays"));
    }
}

#[test]
fn undoing_and_redoing_an_erasure_leaves_out_a_piece_that_someone_has_deleted() {
    let mut world = World::new();
    world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
    rub_at(&mut world, A, 300.0);
    let piece = world.relay.objects().iter().find(|it| area(it).x0 > 200.0).unwrap().id();
    world.carry(A, piece, (0.0, 100.0));
    world.delete(B, piece);
    undoing_and_redoing_all_changes_nothing(&mut world, A);
    assert_eq!(inked(&world), [[100, 300]]);
}

#[test]
fn a_note_that_comes_back_with_unseen_words_is_not_erased_again_when_the_view_has_loaded() {
    let mut world = World::new();
    let note = world.note(A, (400.0, 300.0), "dog");
    world.people[B].delay = 600;
    world.by(B, |it| it.look_at((50_000.0, 0.0)));
    world.pass(2000);
    world.add_words(A, note, " cat");
    world.by(B, |it| {
        it.look_home();
        it.take(Tool::Eraser);
        it.drag(&[(150.0, 300.0), (400.0, 300.0)]);
        assert!(it.client.object(note).is_none());
    });
    world.settle();
    assert_eq!(world.texts(), ["dog cat"]);
}

#[test]
fn undoing_a_pieces_deletion_rubs_out_nothing_that_someone_else_has_left() {
    let mut world = World::new();
    world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
    world.drop_out(B);
    rub_at(&mut world, A, 700.0);
    let piece = world.relay.objects().iter().find(|it| area(it).x0 > 600.0).unwrap().id();
    world.delete(A, piece);
    rub_at(&mut world, B, 300.0);
    world.settle();
    let before = inked(&world);
    world.undo_and_wait(A);
    world.redo(A);
    world.settle();
    assert_eq!(inked(&world), before);
}
