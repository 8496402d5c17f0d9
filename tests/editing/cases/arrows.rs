//! An arrow keeps to its shapes.

use super::*;
use protocol::board::{EndBinding, StartBinding};

#[test]
fn an_arrow_that_is_undeleted_goes_to_where_its_box_is_now() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.by(A, |it| it.key("ArrowDown"));
    world.undo_and_wait(A);
    world.delete(A, arrow);
    world.carry(B, left, (0.0, 300.0));
    world.undo_and_wait(A);
    assert_eq!(drawing_is_coherent(&world), 2);
}

#[test]
fn an_arrow_follows_both_ends_moved_at_once_and_a_take_back() {
    let mut world = World::new();
    let [left, right, _] = world.diagram();
    world.drop_out(B);
    world.carry(B, left, (0.0, 300.0));
    world.carry(C, right, (200.0, 100.0));
    world.settle();
    assert_eq!(drawing_is_coherent(&world), 2);
    world.carry(C, right, (0.0, 100.0));
    world.take_back(B);
    world.settle();
    assert_eq!((area(&world.stored(left)).center().y, drawing_is_coherent(&world)), (200.0, 2));
}

#[test]
fn an_elbowed_arrow_that_is_dragged_away_keeps_its_bends_through_undo_and_redo() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.by(A, |it| {
        it.run(Command::SetStyle(Property::Route, protocol::board::style::Route::Elbowed as u32))
    });
    world.carry(A, left, (0.0, 150.0));
    let bound = connector::points(&world.stored(arrow));
    let grip = bound[1].midpoint(bound[2]);
    world.by(A, |it| it.drag(&[grip.into(), (grip.x, grip.y + 300.0)]));
    let free = connector::points(&world.stored(arrow));
    assert_eq!(
        (bound.len(), free.len(), connector::targets(&world.stored(arrow))),
        (4, 4, [None; 2])
    );
    world.undo_and_wait(A);
    assert_eq!(connector::points(&world.stored(arrow)), bound);
    world.redo(A);
    world.settle();
    assert_eq!(connector::points(&world.stored(arrow)), free);
}

#[test]
fn redoing_the_deletion_of_a_box_that_had_moved_unseen_leaves_its_arrow_as_it_was() {
    let mut world = World::new();
    let [left, ..] = world.diagram();
    world.drop_out(C);
    world.delete(B, left);
    // As from a page that doesn't hold the arrow.
    world.shift_alone(C, left, (0.0, 300.0));
    world.settle();
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, B), 1);
}

#[test]
fn redoing_a_boxs_growth_aims_its_arrow_afresh_though_it_still_touches() {
    for is_in_view in [true, false] {
        let mut world = World::new();
        let tall = world.make(A, Tool::Rectangle, &[(200.0, 100.0), (360.0, 200.0)]);
        world.reshape(B, tall, |placement| Placement { height: 9000.0, ..placement });
        let far = if is_in_view { 600.0 } else { 4600.0 };
        world.by(C, |it| it.look_at((500.0, far)));
        let arrow = world.make(C, Tool::Arrow, &[(800.0, far), (200.0, far)]);
        let before = area(&world.stored(arrow)).round();
        world.undo_and_wait(B);
        assert_eq!(drawing_is_coherent(&world), 1);
        world.redo(B);
        world.settle();
        assert_eq!(area(&world.stored(arrow)).round(), before);
    }
}

#[test]
fn an_undo_leaves_no_arrow_as_it_was_before_its_repair() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.drop_out(A);
    // A step that leaves the arrow just short of its box, as two edits that cross can.
    world.shift_alone(A, arrow, (10.0, 0.0));
    world.carry(A, left, (0.0, 100.0));
    world.undo(A);
    world.settle();
    assert_eq!(drawing_is_coherent(&world), 2);
}

#[test]
fn redoing_a_boxs_growth_leaves_an_arrow_that_never_followed_it() {
    let mut world = World::new();
    let [left, ..] = world.diagram();
    world.reshape(B, left, |placement| Placement { height: 300.0, ..placement });
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, B), 1);
}

#[test]
fn redoing_an_arrows_turn_brings_back_its_shape_though_it_followed_a_box_meanwhile() {
    let mut world = World::new();
    let (from, to) = ((200.0, 200.0), (600.0, 400.0));
    let [left, _] = [from, to].map(|at| world.make(A, Tool::Rectangle, &[at]));
    let arrow = world.make(A, Tool::Arrow, &[from, to]);
    world.by(A, |it| {
        let placement: Placement = it.client.object(arrow).unwrap().get_or_default();
        let turned = Change::new(arrow).set(&Placement { angle: 1.0, ..placement });
        it.client.commit(vec![turned.clear::<StartBinding>().clear::<EndBinding>()]).unwrap();
    });
    let free = connector::points(&world.stored(arrow));
    (0..2).for_each(|_| world.undo_and_wait(A));
    world.carry(B, left, (0.0, 400.0));
    (0..2).for_each(|_| world.redo(A));
    world.settle();
    assert_eq!(connector::points(&world.stored(arrow)), free);
}

#[test]
fn undoing_an_arrows_loosening_leaves_it_where_someone_else_has_put_it_since() {
    for has_heard in [true, false] {
        let mut world = World::new();
        let [.., arrow] = world.diagram();
        world.carry(A, arrow, (0.0, 200.0));
        if !has_heard {
            world.drop_out(A);
        }
        world.carry(B, arrow, (0.0, 100.0));
        let put = connector::points(&world.stored(arrow));
        assert!(put[0].y > 450.0);
        world.undo_and_wait(A);
        world.come_back(A);
        world.settle();
        assert_eq!(connector::points(&world.stored(arrow)), put);
    }
}

#[test]
fn an_arrow_is_aimed_afresh_when_a_page_that_holds_one_of_its_shapes_moves_that() {
    let mut world = World::new();
    let [left, right, arrow] = world.diagram();
    // Its ends go on touching both boxes, so only its aim is wrong.
    world.shift_alone(B, right, (0.0, 30.0));
    world.settle();
    let [left, right, arrow] = [left, right, arrow].map(|id| world.stored(id));
    assert_eq!(connector::reroute(&arrow, Some(&left), Some(&right), &drawing::Estimate), None);
}

#[test]
fn redoing_an_arrows_loosening_brings_back_its_shape_though_a_relay_rerouted_it_meanwhile() {
    let mut world = World::new();
    let (from, to) = ((200.0, 200.0), (600.0, 400.0));
    let [left, _] = [from, to].map(|at| world.make(B, Tool::Rectangle, &[at]));
    let arrow = world.make(B, Tool::Arrow, &[from, to]);
    world.by(A, |it| {
        it.select(&[arrow]);
        it.key("ArrowDown");
    });
    world.carry(B, left, (0.0, 10.0));
    assert_eq!(undoing_and_redoing_all_changes_nothing(&mut world, A), 1);
}

#[test]
fn an_arrow_that_has_lost_a_shape_keeps_its_route_when_it_is_restyled() {
    let mut world = World::new();
    let (from, to) = ((200.0, 200.0), (300.0, 200.0));
    let [_, right] = [from, to].map(|at| world.make(A, Tool::Rectangle, &[at]));
    let arrow = world.make(A, Tool::Arrow, &[from, to]);
    world.delete(A, right);
    let before = connector::points(&world.stored(arrow));
    world.by(B, |it| {
        it.select(&[arrow]);
        it.run(Command::SetStyle(Property::Opacity, 50));
    });
    world.settle();
    assert_eq!(connector::points(&world.stored(arrow)), before);
}
