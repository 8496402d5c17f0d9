//! Decks: the owner's lock, the board's paper, and what followers know of the next slide.

use crate::browser::screen_at;
use crate::editing::note;
use crate::world::{BOARD, KEYS, World};
use protocol::board::style::Color;
use protocol::board::{Change, Locked, OwnerLocked, Paper, Ruling};
use protocol::session::lesson::OnSlide;
use protocol::session::{Cause, Refusal};

/// Nobody's window is there, so no page or edge holds what is.
const FAR: f64 = 900_000.0;

#[test]
fn only_an_owner_changes_what_an_owner_locked_even_through_an_edge_that_never_held_it() {
    let mut world = World::with_edges(0, 1, 2);
    let owner = world.add_browser(KEYS.owner, 1);
    let editors = [0, 2].map(|relay| world.add_browser(KEYS.edit, relay));
    world.settle();
    let id = world.client(owner).new_id();
    world.edit(owner, note(id, FAR, 0.0, 80.0).set(&Locked).set(&OwnerLocked));
    world.settle();
    let stored = |world: &mut World| world.hub(0).boards().object(BOARD, id).unwrap().unwrap();
    let locked = stored(&mut world);

    let tries = [Change::delete(id), Change::new(id).clear::<Locked>(), note(id, 0.0, 0.0, 9.0)];
    for editor in editors {
        for (change, count) in tries.clone().into_iter().zip(1..) {
            world.edit(editor, change);
            world.run_for(500);
            let client = world.client(editor);
            let cause = client.refused_work().map(|(_, cause)| cause.clone());
            assert_eq!(cause, Some(Refusal::denied(Cause::LockedByOwner)));
            assert_eq!(client.refused_edits(), count);
        }
    }
    assert_eq!(stored(&mut world), locked);

    world.edit(owner, Change::new(id).clear::<Locked>().clear::<OwnerLocked>());
    world.run_for(1000);
    world.edit(editors[1], Change::delete(id));
    world.run_for(1000);
    assert_eq!(stored(&mut world).bounds(), None);
}

#[test]
fn the_boards_paper_reaches_everyone_and_a_viewer_cannot_set_it() {
    let mut world = World::with_edges(0, 1, 1);
    let (editor, viewer) = (world.add_browser(KEYS.edit, 1), world.add_browser(KEYS.view, 0));
    world.settle();
    let paper = Paper { ruling: Ruling::Squared, color: Color(0xfff9_dbff) };
    world.client(editor).set_paper(paper);
    world.run_for(500);
    world.client(viewer).set_paper(Paper::default());
    world.run_for(500);
    assert_eq!([editor, viewer].map(|it| world.client(it).paper()), [paper; 2]);
}

#[test]
fn a_latecomer_on_another_relay_is_told_of_the_next_slide_and_fetches_it() {
    let mut world = World::with_edges(0, 1, 1);
    let owner = world.add_browser(KEYS.owner, 0);
    world.settle();
    let id = world.client(owner).new_id();
    world.edit(owner, note(id, FAR + 100.0, 100.0, 80.0));
    let slide = Some(OnSlide { frame: screen_at(0, 0), next: Some(screen_at(FAR as i64, 0)) });
    world.client(owner).stand_on(slide);
    world.client(owner).present(true);
    world.run_for(500);
    let student = world.add_browser(KEYS.view, 1);
    world.run_for(2000);
    assert_eq!(world.client(student).lesson().presenters_slide, slide);
    assert!(world.client(student).object(id).is_none());
    world.client(student).stand_on(slide);
    world.run_for(2000);
    assert!(world.client(student).object(id).is_some());
}
