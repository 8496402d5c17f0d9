//! No typed word is lost.

use super::*;

#[test]
fn a_delete_takes_no_words_that_it_has_not_seen_whichever_comes_first() {
    for late in [A, B] {
        let mut world = World::new();
        let id = world.note(A, (300.0, 300.0), "old");
        world.drop_out(late);
        world.add_words(B, id, " new");
        world.delete(A, id);
        world.settle();
        assert_eq!(world.texts(), ["old new"]);
        world.delete(A, id);
        assert!(world.texts().is_empty());
    }
}

#[test]
fn words_saved_while_someone_was_away_with_the_note_open_join_theirs() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.by(B, |it| it.open_text(id));
    world.drop_out(B);
    world.pass(5000);
    world.add_words(A, id, " budget");
    world.settle();
    world.by(B, |it| it.type_on(" tea"));
    assert_eq!(world.texts(), ["agenda budget tea"]);
    world.undo_and_wait(B);
    assert_eq!(world.texts(), ["agenda budget"]);
}

#[test]
fn rescued_words_cover_neither_each_other_nor_a_neighbour() {
    let mut world = World::new();
    let id = world.note(A, (200.0, 300.0), "agenda");
    world.note(A, (430.0, 300.0), "neighbour");
    [A, B, C].into_iter().for_each(|who| world.drop_out(who));
    for (who, words) in [(A, " ann"), (B, " bob"), (C, " cat")] {
        world.add_words(who, id, words);
    }
    world.settle();
    assert_eq!(world.texts(), ["agenda ann", "agenda bob", "agenda cat", "neighbour"]);
    let areas = Vec::from_iter(world.relay.objects().iter().map(area));
    assert!(areas.iter().all(|a| areas.iter().filter(|b| a.overlaps(**b)).count() == 1));
}

#[test]
fn whoever_comes_second_to_a_text_gets_a_field_below_it_and_no_key_runs_as_a_shortcut() {
    for gap in [0, 1000] {
        let mut world = World::new();
        let id = world.note(A, (300.0, 300.0), "agenda");
        world.people.iter_mut().for_each(|person| person.delay = 40);
        world.act(A, |it| it.open_text(id));
        world.pass(gap);
        world.act(B, |it| it.open_text(id));
        world.pass(400);
        world.by(B, |it| {
            it.key("Backspace");
            it.key("r");
            it.type_on("red");
        });
        assert_eq!(world.texts(), ["agenda", "red"]);
        assert!(
            world.was_told(B, "Ann is working") && world.people[B].editor.tool() == Tool::Select
        );
    }
}

#[test]
fn work_under_way_when_the_right_to_write_goes_is_kept_and_sent_when_it_returns() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.act(A, |it| {
        it.open_text(id);
        it.type_on(" typed");
    });
    world.act(B, |it| {
        it.take(Tool::Pen);
        it.point(Input::PointerDown, (600.0, 100.0));
        it.point(Input::PointerMove, (700.0, 150.0));
    });
    world.drop_out(C);
    world.order(LessonCommand::ReadOnly { on: true });
    world.make(C, Tool::Ellipse, &[(700.0, 600.0)]);
    world.act(B, |it| it.point(Input::PointerUp, (700.0, 200.0)));
    world.settle();
    world.reload(C);
    world.settle();
    assert!(world.people[A].field().is_none() && world.texts() == ["agenda"]);
    for person in &world.people {
        assert_eq!(person.status(), Status::NotSaved);
        assert_eq!(person.client.refused_work().unwrap().0.len(), 1);
    }

    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    assert_eq!((world.texts(), world.relay.objects().len()), (vec!["agenda typed".into()], 3));
    assert!(world.people.iter().all(|it| it.status() == Status::Saved && it.device.is_empty()));

    // The typist's next Backspace was meant for a letter.
    world.by(A, |it| it.run(Command::Delete));
    assert_eq!(world.texts(), ["agenda typed"]);
}

#[test]
fn an_owner_link_that_is_pasted_or_imported_into_a_text_becomes_the_view_link() {
    let mut world = World::new();
    let keys = crate::relay::KEYS;
    world.people[A] = Person::new("Ann", keys.owner, world.now);
    world.settle();
    world.note(A, (300.0, 300.0), &format!("Join: #key={}", keys.owner));
    world.by(A, |it| {
        let placement = Placement::upright(0.0, 0.0, 400.0, 400.0, 0.0);
        let note = Change::create(it.client.new_id(), Kind::Note, &placement);
        let file = vec![note.set(&Text::new(format!("Join: #key={}", keys.owner)))];
        it.with(|editor, client, now| editor.import(client, now, file, Landing::InPlace))
    });
    assert_eq!(world.texts(), [(); 2].map(|()| format!("Join: #key={}", keys.view)));
}

#[test]
fn a_label_that_was_undone_takes_nobody_elses_words_with_it() {
    for late in [A, B] {
        let mut world = World::new();
        let id = world.make(C, Tool::Rectangle, &[(300.0, 300.0)]);
        [A, B].into_iter().for_each(|who| world.drop_out(who));
        world.add_words(B, id, "theirs");
        world.add_words(A, id, "mine");
        world.undo(A);
        world.people[A + B - late].is_offline = false;
        world.pass(1000);
        world.settle();
        assert_eq!(world.texts(), ["theirs"]);
    }
}

#[test]
fn words_that_reach_a_rescued_copy_late_survive_their_authors_change_to_it() {
    let changes: [fn(&mut World, ObjectId); 2] =
        [|world, copy| world.add_words(B, copy, " more"), |world, copy| world.delete(B, copy)];
    for (change, is_late) in changes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut world = World::new();
        let id = world.note(A, (200.0, 300.0), "agenda");
        [B, C].into_iter().for_each(|who| world.drop_out(who));
        // Bob's first words lose to Ann's, his next beat those, and then they lose to Cat's.
        world.add_words(B, id, " first");
        world.add_words(A, id, " ann");
        world.add_words(B, id, " second");
        world.add_words(C, id, " cat");
        world.come_back(B);
        let is_copy = |it: &Object| words_of(it) == ["agenda", "first"];
        let copy = world.relay.objects().into_iter().find(is_copy).unwrap().id();
        world.people[B].is_offline = is_late;
        change(&mut world, copy);
        world.come_back(C);
        world.settle();
        assert!(world.texts().contains(&"agenda first second".into()), "{:?}", world.texts());
        no_word_is_lost(&world);
    }
}

#[test]
fn typing_that_loses_its_right_keeps_the_words_that_came_meanwhile() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.by(B, |it| it.open_text(id));
    world.drop_out(B);
    world.pass(5000);
    world.add_words(A, id, " budget");
    world.order(LessonCommand::ReadOnly { on: true });
    world.pass(1000);
    // Ann's words and the loss of the right reach Bob together, before his own are saved.
    world.act(B, |it| it.type_on(" tea"));
    world.settle();
    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    no_word_is_lost(&world);
}

#[test]
fn typing_on_offline_in_a_new_text_that_someone_has_deleted_keeps_the_latest_words() {
    let mut world = World::new();
    let id = world.by(A, |it| {
        draw(it, Tool::Text, &[(300.0, 300.0)]);
        it.type_on("tea");
        it.field().unwrap().id
    });
    world.by(B, |it| it.client.commit(vec![Change::delete(id)]).unwrap());
    world.drop_out(A);
    world.by(A, |it| it.set_field("tea cake"));
    world.by(A, |it| it.set_field("buns tea cake"));
    world.by(A, Person::finish_typing);
    world.add_words(A, id, " jam");
    world.settle();
    assert_eq!(world.texts(), ["buns tea cake jam"]);
}

#[test]
fn undoing_a_making_spares_anothers_words_that_were_typed_on_as_the_right_to_write_went() {
    let mut world = World::new();
    let note = world.note(A, (400.0, 300.0), "");
    world.add_words(B, note, "dog");
    world.by(A, |it| it.open_text(note));
    world.act(A, |it| it.type_on(" cat"));
    world.order(LessonCommand::ReadOnly { on: true });
    world.pass(1000);
    assert_eq!(world.texts(), ["dog"]);
    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    world.undo_and_wait(A);
    assert_eq!(world.texts(), ["dog cat"]);
}

#[test]
fn refused_words_that_end_in_an_undo_bring_back_a_note_that_was_deleted_meanwhile() {
    let mut world = World::new();
    let note = world.note(B, (300.0, 300.0), "first");
    world.drop_out(A);
    world.by(A, |it| {
        it.select(&[note]);
        it.run(Command::SetStyle(Property::Paper, 0xa5d8_ffff));
    });
    world.add_words(A, note, " kept");
    world.add_words(A, note, " undone");
    world.undo_and_wait(A);
    world.delete(B, note);
    world.order(LessonCommand::ReadOnly { on: true });
    world.pass(1000);
    world.come_back(A);
    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    assert_eq!(world.texts(), ["first kept"]);
}

#[test]
fn words_that_are_refused_while_their_text_is_open_again_stay_in_it() {
    let mut world = World::new();
    let note = world.note(B, (300.0, 300.0), "first");
    world.order(LessonCommand::ReadOnly { on: true });
    world.act(A, |it| {
        for words in [" second", " third"] {
            it.open_text(note);
            it.type_on(words);
        }
    });
    world.settle();
    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    assert_eq!(world.texts(), ["first second third"]);
}
