//! Edges, in the cases that are particular to them. Relay 0 is the keeper, and 1 and 2 are edges.

use crate::browser::screen_at;
use crate::editing::{note, recolour};
use crate::faults::FOR_GOOD;
use crate::world::{BOARD, CLASS, KEYS, World};
use client::{Holding, Status};
use hub::{Caller, Stats, Store};
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{Change, ObjectId, PathPoint};
use protocol::session::lesson::LessonCommand;
use protocol::session::{Cause, InkStyle, Refusal, Role};

impl World {
    /// One person, on a relay, has drawn 200 notes on the first screen.
    fn busy(relay: usize) -> (Self, Vec<ObjectId>) {
        let mut world = Self::with_edges(0, 1, 2);
        let author = world.add_browser(KEYS.edit, relay);
        let ids: Vec<_> = (0..200).map(|_| world.client(author).new_id()).collect();
        let notes = ids.iter().zip(0..).map(|(&id, i)| note(id, f64::from(i) * 5.0, 100.0, 20.0));
        world.client(author).commit(notes.collect()).unwrap();
        world.settle();
        (world, ids)
    }

    /// The view link was replaced, or its holder removed, and then the keeper went. Edge 2 was cut
    /// off from that, and still is. Gives an owner on edge 1, and the one who is shut out on edge 2.
    fn with_a_missed(refusal: &Refusal) -> (Self, usize, usize) {
        let mut world = Self::with_edges(0, 1, 2);
        let author = world.add_browser_on(CLASS, KEYS.owner, 1);
        let ousted = world.add_browser_on(CLASS, KEYS.view, 2);
        world.settle();
        world.partition(&[2]);
        world.run_for(3000);
        if *refusal == Refusal::Removed {
            let person = world.client(ousted).person();
            assert!(world.give_order(author, LessonCommand::Remove { person }));
        } else {
            world.replace_link(0, Role::View);
        }
        world.run_for(1000);
        world.relays[0].process = None;
        (world, author, ousted)
    }

    /// Live ink is in no entry, so nothing that is stored brings news of a revocation.
    fn scribble(&mut self, author: usize, duration: u32, mut check: impl FnMut(&mut Self)) {
        let stroke = self.client(author).new_id();
        for x in 0..duration / 8 {
            let point = PathPoint { x: f64::from(x % 500), y: 0.0, pressure: None };
            self.client(author).ink(stroke, InkStyle::default(), &[point]);
            self.run_for(8);
            check(self);
        }
    }

    fn stats(&mut self, relay: usize) -> Stats {
        self.hub(relay).stats()
    }
}

#[test]
fn a_second_edge_gets_a_busy_region_from_its_leader_or_if_that_dies_from_the_keeper() {
    for leader_dies in [false, true] {
        let (mut world, _) = World::busy(1);
        let before = world.stats(0).bytes_fed_to_edges;
        let viewer = world.add_browser(KEYS.view, 2);
        if leader_dies {
            world.relays[1].paused_until = FOR_GOOD;
            world.disconnect(0, FOR_GOOD);
        }
        world.run_for(3000);
        assert_eq!(world.client(viewer).objects_in(screen_at(0, 0)).len(), 200);
        assert_eq!(world.client(viewer).status(), Status::Saved);
        assert_eq!(world.stats(0).bytes_fed_to_edges > before, leader_dies);
    }
}

#[test]
fn an_edge_that_holds_only_the_new_cell_ends_with_a_move_and_a_recolour_in_either_order() {
    for late in [0, 1] {
        let (mut world, ids) = World::busy(0);
        world.add_browser(KEYS.edit, 1);
        let far = world.add_browser(KEYS.view, 2);
        world.client(far).look_at(screen_at(50_000, 0));
        world.settle();
        world.disconnect(late, 300);
        world.edit(1, recolour(ids[0], 9));
        world.shift(0, ids[0], 50_000.0);
        world.settle();
        assert_eq!(world.client(far).object(ids[0]).unwrap().get(), Some(StrokeColor(Color(9))));
    }
}

#[test]
fn with_no_keeper_a_region_is_never_called_complete_and_work_is_never_called_saved() {
    let (mut world, _) = World::busy(0);
    world.disconnect(0, FOR_GOOD);
    world.relays[0].process = None;
    world.run_for(3000);
    let (writer, viewer) = (world.add_browser(KEYS.edit, 1), world.add_browser(KEYS.view, 2));
    let id = world.client(writer).new_id();
    world.edit(writer, note(id, 0.0, 0.0, 20.0));
    world.run_for(3000);

    assert!(world.client(viewer).object(id).is_some());
    assert!(world.client(viewer).regions().all(|(_, holding)| holding != Holding::Complete));
    assert_eq!(world.client(writer).status(), Status::Saving);
    assert!(world.client(writer).facts().unwrap().trouble.is_some());
    assert_eq!(world.client(writer).facts().unwrap().trouble_code, Some(Cause::NoKeeper));

    world.heal();
    world.settle();
    assert_eq!(world.client(viewer).objects_in(screen_at(0, 0)).len(), 201);
    assert_eq!(world.client(writer).facts().unwrap().trouble, None);
}

#[test]
fn an_edge_hands_its_work_to_another_which_brings_it_to_the_keeper() {
    let (mut world, ids) = World::busy(1);
    world.relays[0].process = None;
    world.relays[2].process = None;
    world.run_for(3000);
    world.edit(0, Change::delete(ids[0]));
    world.run_for(100);
    world.disconnect(0, FOR_GOOD);

    world.hub(1).begin_hand_over();
    world.run_for(5000);
    assert_eq!(world.hub(1).entries_only_here(), 1);
    world.start_relay(2);
    world.run_for(5000);
    assert_eq!(world.hub(1).entries_only_here(), 0);

    world.relays[1].process = None;
    world.start_relay(0);
    world.run_for(8000);
    assert_eq!(world.relays[0].disk.object(BOARD, ids[0]).unwrap().unwrap().cell(), None);
    assert_eq!(world.hub(2).entries_only_here(), 0);
}

#[test]
fn an_edge_lets_go_of_what_nobody_looks_at() {
    let (mut world, _) = World::busy(1);
    assert!(world.stats(1).objects_in_memory >= 200);
    world.client(0).look_at(screen_at(50_000, 0));
    world.run_for(3000);
    // The three boards' records remain.
    assert_eq!(world.stats(1).objects_in_memory, 15);
}

#[test]
fn live_ink_never_overtakes_the_revocation_or_removal_that_an_edge_missed() {
    for refusal in [Refusal::Revoked, Refusal::Removed] {
        for (seed, is_open_when_they_meet) in (0..4).flat_map(|it| [(it, true), (it, false)]) {
            let (mut world, author, ousted) = World::with_a_missed(&refusal);
            world.disconnect(author, if is_open_when_they_meet { 0 } else { 6000 });
            world.run_for(3000);

            // A slow ring gives what is sent directly the time to get ahead.
            (world.rng, world.weather.packet_delay) = (fastrand::Rng::with_seed(seed), 20 * seed);
            world.cuts.clear();
            world.scribble(author, 6000, |world| {
                assert_eq!(world.client(ousted).peers().count(), 0, "{refusal:?}, seed {seed}");
            });
            assert_eq!(world.client(ousted).status(), Status::Refused(refusal.clone()));
            assert_eq!(world.client(ousted).objects_in(screen_at(0, 0)).len(), 0);
            world.heal();
            world.settle();
        }
    }
}

#[test]
fn an_edge_that_missed_a_revocation_or_removal_learns_of_it_with_the_entries_that_another_retains()
{
    for refusal in [Refusal::Revoked, Refusal::Removed] {
        let (mut world, author, ousted) = World::with_a_missed(&refusal);
        world.run_for(3000);
        let id = world.client(author).new_id();
        world.edit(author, note(id, 0.0, 0.0, 20.0));
        world.run_for(100);
        world.disconnect(author, FOR_GOOD);
        world.run_for(1000);

        world.cuts.clear();
        world.run_for(3000);
        assert_eq!(world.client(ousted).objects_in(screen_at(0, 0)).len(), 0, "{refusal:?}");
        assert_eq!(world.client(ousted).status(), Status::Refused(refusal));
        world.heal();
        world.settle();
    }
}

#[test]
fn an_edge_that_missed_a_readmission_does_not_remove_the_person_again() {
    let (mut world, author, person) = World::with_a_missed(&Refusal::Removed);
    world.heal();
    world.settle();
    let bystander = world.add_browser_on(CLASS, KEYS.edit, 2);
    world.settle();
    world.partition(&[2]);
    world.run_for(3000);
    let readmit = LessonCommand::Readmit { person: world.client(person).person() };
    assert!(world.give_order(author, readmit));
    world.run_for(1000);
    world.relays[0].process = None;
    world.run_for(3000);

    world.cuts.clear();
    world.scribble(author, 4000, |_| {});
    let caller = Caller { key: KEYS.view, person: Some(world.client(person).person()) };
    assert_eq!(
        [1, 2].map(|edge| world.hub(edge).authorize(CLASS, caller).ok()),
        [Some(Role::View); 2]
    );
    assert_eq!(world.client(bystander).peers().count(), 1);
}
