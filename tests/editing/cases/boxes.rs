//! A box fits its content, and stays where it was put.

use super::*;

#[test]
fn a_crop_and_someone_elses_move_leave_a_picture_in_shape() {
    for is_at_once in [true, false] {
        let mut world = World::new();
        world.by(A, |it| add_picture(it, (300.0, 300.0)));
        let id = world.relay.objects()[0].id();
        world.people[B].is_offline = is_at_once;
        world.by(A, |it| {
            it.run(Command::Crop);
            it.drag(&[(405.0, 355.0), (305.0, 355.0)]);
        });
        world.carry(B, id, (0.0, 200.0));
        world.settle();
        assert_eq!(area(&world.stored(id)).round(), kurbo::Rect::new(200.0, 450.0, 300.0, 550.0));
        world.undo_and_wait(A);
        assert_eq!(area(&world.stored(id)).round(), kurbo::Rect::new(200.0, 450.0, 400.0, 550.0));
        assert_eq!(proportions(&world.stored(id)), Some(2.0));
    }
}

#[test]
fn undoing_a_cut_to_a_text_that_someone_has_moved_makes_room_for_it() {
    let mut world = World::new();
    let id = world.by(A, |it| {
        draw(it, Tool::Text, &[(300.0, 300.0)]);
        it.type_on("one\ntwo\nthree");
        it.finish_typing();
        it.editor.selection()[0]
    });
    let whole = area(&world.stored(id));
    world.by(A, |it| {
        it.open_text(id);
        it.set_field("one");
        it.finish_typing();
    });
    world.carry(B, id, (0.0, 100.0));
    world.drop_out(A);
    world.undo(A);
    let shown = area(world.people[A].client.object(id).unwrap());
    assert_eq!(shown.round(), (whole + kurbo::Vec2::new(0.0, 100.0)).round());
}

#[test]
fn typing_in_a_note_does_not_take_it_back_to_where_it_was_opened() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    let first = area(&world.stored(id));
    world.carry(A, id, (200.0, 0.0));
    world.by(B, |it| it.open_text(id));
    world.undo_and_wait(A);
    world.by(B, |it| it.type_on(" tea"));
    assert_eq!((area(&world.stored(id)), world.texts()), (first, vec!["agenda tea".into()]));
}

#[test]
fn an_import_lands_clear_of_drawings_that_are_out_of_view() {
    let mut world = World::new();
    let wall = |it: &mut Person, x: f64, width| {
        Change::create(
            it.client.new_id(),
            Kind::Rectangle,
            &Placement::upright(x, 300.0, width, 200.0, 2.0),
        )
    };
    world.by(A, |it| {
        let row = (0..60).map(|step| wall(it, f64::from(step) * 400.0, 300.0)).collect();
        it.client.commit(row).unwrap();
    });
    let file = vec![wall(&mut world.people[B], 0.0, 900.0)];
    let id = file[0].id();
    world.by(B, |it| {
        it.with(|editor, client, now| editor.import(client, now, file, Landing::Clear(None)))
    });
    world.settle();
    let place = area(&world.stored(id));
    assert_eq!(world.relay.objects().iter().filter(|it| area(it).overlaps(place)).count(), 1);
}

#[test]
fn a_copy_of_a_note_that_is_waiting_for_its_repair_fits_its_words() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.outgrow(B, id);
    world.by(B, |it| it.run(Command::Duplicate));
    world.settle();
    assert_eq!(world.relay.objects().len(), 2);
    drawing_is_coherent(&world);
}

#[test]
fn an_undo_leaves_no_box_as_it_was_before_its_repair() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    // All of it is Ann's own, so no relay takes the box for one that two edits have crossed in.
    world.outgrow(A, id);
    world.carry(A, id, (50.0, 0.0));
    world.undo(A);
    world.settle();
    drawing_is_coherent(&world);
}
