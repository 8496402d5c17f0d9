//! Particular races between people, each with the outcome that the manual promises.

use crate::browser::screen_at;
use crate::world::{BOARD, KEYS, World};
use client::{Holding, Status};
use hub::Keys;
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{Change, Key, Kind, Object, ObjectId, Placement, Text};
use protocol::session::{Refusal, Role};

const A: usize = 0;
const B: usize = 1;
pub const MONTH: i64 = 30 * 24 * 3_600_000;

pub fn note(id: ObjectId, x: f64, y: f64, size: f64) -> Change {
    Change::create(id, Kind::Note, &Placement::upright(x, y, size, size, 1.0))
}

pub fn moved(object: &Object, dx: f64) -> Change {
    Change::new(object.id()).set(&object.get::<Placement>().unwrap().moved(dx, 0.0))
}

pub fn recolour(id: ObjectId, color: u32) -> Change {
    Change::new(id).set(&StrokeColor(Color(color)))
}

impl World {
    /// Two people, on the first and the last relay, who both see a note that A made.
    fn with_a_note(relays: usize) -> (Self, ObjectId) {
        let mut world = Self::new(0, relays);
        world.add_browser(KEYS.edit, 0);
        world.add_browser(KEYS.edit, relays - 1);
        let id = world.client(A).new_id();
        world.edit(A, note(id, 100.0, 100.0, 80.0).set(&Text::new("first")));
        world.settle();
        (world, id)
    }

    pub fn edit(&mut self, person: usize, change: Change) {
        self.client(person).commit(vec![change]).unwrap();
        self.run_for(8);
    }

    pub fn shift(&mut self, person: usize, id: ObjectId, dx: f64) {
        let change = moved(self.client(person).object(id).unwrap(), dx);
        self.edit(person, change);
    }

    fn colour_of(&mut self, id: ObjectId) -> Option<u32> {
        self.settle();
        self.client(A).object(id).unwrap().get::<StrokeColor>().map(|color| color.0.0)
    }

    fn texts(&mut self) -> Vec<String> {
        self.heal();
        self.settle();
        let objects = self.client(A).objects_in(screen_at(0, 0));
        let mut texts: Vec<_> = objects.iter().map(|o| o.get::<Text>().unwrap().content).collect();
        texts.sort();
        texts
    }

    pub fn let_time_pass(&mut self, milliseconds: i64) {
        self.relays.iter_mut().for_each(|relay| relay.clock_error += milliseconds);
        self.browsers.iter_mut().for_each(|browser| browser.clock_error += milliseconds);
    }
}

#[test]
fn undo_takes_back_only_ones_own_work() {
    let (mut world, _) = World::with_a_note(1);
    for (person, text) in [(B, "b1"), (A, "a1"), (B, "b2")] {
        let id = world.client(person).new_id();
        world.edit(person, note(id, 300.0, 300.0, 50.0).set(&Text::new(text)));
    }
    (0..10).for_each(|_| drop(world.client(B).undo()));
    assert_eq!(world.texts(), ["a1", "first"]);
    (0..10).for_each(|_| drop(world.client(B).redo()));
    assert_eq!(world.texts(), ["a1", "b1", "b2", "first"]);
}

#[test]
fn an_undo_loses_to_a_later_write_that_it_had_not_seen() {
    let (mut world, id) = World::with_a_note(2);
    world.edit(A, recolour(id, 1));
    world.settle();
    world.disconnect(A, 500);
    world.edit(B, recolour(id, 2));
    world.run_for(200);
    assert_eq!(world.client(A).undo(), [id]);
    assert_eq!(world.colour_of(id), Some(2));
}

#[test]
fn undo_stops_at_what_someone_else_wrote_in_between() {
    let (mut world, id) = World::with_a_note(1);
    for (person, color) in [(B, 1), (A, 2), (B, 3)] {
        world.edit(person, recolour(id, color));
        world.settle();
    }
    world.client(B).undo();
    assert_eq!(world.colour_of(id), Some(2));
    assert_eq!(world.client(B).undo(), []);
}

#[test]
fn a_delete_beats_an_edit_and_undoing_it_offline_shows_the_object_at_once() {
    let (mut world, id) = World::with_a_note(1);
    world.relays[0].process = None;
    world.edit(A, Change::delete(id));
    world.edit(B, recolour(id, 7));
    assert_eq!(world.texts(), [""; 0]);

    world.disconnect(A, 500);
    world.client(A).undo();
    assert!(world.client(A).object(id).is_some());
    assert_eq!(world.colour_of(id), Some(7));
}

#[test]
fn a_recolour_survives_a_move_to_another_cell_whichever_comes_first() {
    for late in [A, B] {
        let (mut world, id) = World::with_a_note(2);
        let far = world.add_browser(KEYS.view, 1);
        world.client(far).look_at(screen_at(50_000, 0));
        world.settle();
        world.disconnect(late, 300);
        world.edit(B, recolour(id, 9));
        world.shift(A, id, 50_000.0);
        world.settle();
        assert_eq!(world.client(far).object(id).unwrap().get(), Some(StrokeColor(Color(9))));
    }
}

#[test]
fn moves_on_both_sides_of_a_partition_leave_one_object_and_no_ghost() {
    let (mut world, id) = World::with_a_note(2);
    world.partition(&[0]);
    for (person, x) in [(A, 20_000), (B, -20_000)] {
        world.shift(person, id, x as f64);
        world.client(person).look_at(screen_at(x, 0));
    }
    world.run_for(3000);
    assert!([A, B].iter().all(|&person| world.client(person).status() == Status::Saved));
    world.heal();
    world.settle();
    assert_eq!(world.client(A).objects_in(screen_at(20_000, 0)).len(), 0);
    assert_eq!(world.client(B).objects_in(screen_at(-20_000, 0)).len(), 1);
}

#[test]
fn typing_that_two_people_did_unseen_is_all_kept_once() {
    let (mut world, id) = World::with_a_note(3);
    world.partition(&[0]);
    for (person, text) in [(A, "from a"), (A, "from a, longer"), (B, "from b")] {
        world.edit(person, Change::new(id).set(&Text::new(text)));
    }
    world.run_for(3000);
    assert_eq!(world.texts(), ["from a, longer", "from b"]);
}

#[test]
fn offline_typing_is_kept_however_often_the_text_was_replaced_meanwhile() {
    let (mut world, id) = World::with_a_note(1);
    let c = world.add_browser(KEYS.edit, 0);
    world.disconnect(A, 100_000);
    for (person, text) in [(A, "offline"), (B, "second"), (c, "third")] {
        world.run_for(200);
        world.edit(person, Change::new(id).set(&Text::new(text)));
    }
    assert_eq!(world.texts(), ["offline", "third"]);
}

#[test]
fn text_replaced_in_turn_leaves_no_copies() {
    let (mut world, id) = World::with_a_note(3);
    for (person, text) in [(B, "two"), (B, "three"), (A, "four"), (B, "five")] {
        world.edit(person, Change::new(id).set(&Text::new(text)));
        world.settle();
    }
    world.client(B).undo();
    assert_eq!(world.texts(), ["four"]);
}

#[test]
fn after_a_month_away_a_laptop_overwrites_nothing_and_a_keeper_revives_nothing() {
    let (mut world, id) = World::with_a_note(2);
    let doomed = world.client(A).new_id();
    world.edit(A, note(doomed, 400.0, 100.0, 50.0).set(&Text::new("doomed")));
    let leaked = world.add_browser(KEYS.view, 1);
    world.settle();
    world.relays[1].process = None;
    for away in [B, leaked] {
        world.disconnect(away, u64::from(u32::MAX));
    }
    world.edit(B, recolour(id, 1));
    world.shift(B, doomed, 10.0);

    world.let_time_pass(MONTH);
    world.run_for(6000);
    world.edit(A, recolour(id, 2));
    world.edit(A, Change::delete(doomed));
    let fresh = Keys { owner: KEYS.owner, edit: Key([8; 16]), view: Key([9; 16]) };
    world.relays[0]
        .running(world.now)
        .unwrap()
        .hub
        .rotate(BOARD, KEYS.owner, fresh, Role::View)
        .unwrap();

    assert_eq!(world.texts(), ["first"]);
    assert_eq!(world.colour_of(id), Some(2));
    assert_eq!(world.client(leaked).status(), Status::Refused(Refusal::Revoked));
}

#[test]
fn of_two_who_reach_for_one_object_on_two_relays_exactly_one_gets_it_until_they_vanish() {
    let (mut world, id) = World::with_a_note(2);
    [A, B].into_iter().for_each(|person| world.client(person).claim(&[id]));
    world.run_for(3000);
    let losers: Vec<_> =
        [A, B].into_iter().filter(|&p| world.client(p).claimed_by(id).is_some()).collect();
    let [loser] = losers[..] else { panic!("{losers:?} were told that it is taken") };
    let winner = 1 - loser;
    assert_eq!(world.client(loser).claimed_by(id).unwrap().name, format!("Person {winner}"));

    world.relays[winner].process = None;
    world.disconnect(winner, 100_000);
    world.run_for(6000);
    assert_eq!(world.client(loser).claimed_by(id), None);
}

#[test]
fn a_view_over_its_budget_is_served_as_tiles_and_whole_again_once_zoomed_in() {
    let (mut world, _) = World::with_a_note(1);
    let spread = (0..12_000).map(|i| (f64::from(i % 120) * 100.0, f64::from(i / 120) * 100.0));
    let notes = spread.map(|(x, y)| note(world.client(A).new_id(), x, y, 40.0)).collect();
    world.client(A).commit(notes).unwrap();
    world.run_for(200);

    let viewer = world.add_browser(KEYS.view, 0);
    world.client(viewer).look_at(screen_at(5000, 5000).grown(6000));
    world.run_for(200);
    let client = world.client(viewer);
    assert_eq!(client.status(), Status::Saved);
    assert!(client.regions().any(|(_, holding)| matches!(holding, Holding::Overview { .. })));
    assert!(client.traffic().bytes < 50_000, "{:?}", client.traffic());

    client.look_at(screen_at(5000, 5000));
    world.run_for(200);
    assert_eq!(world.client(viewer).objects_in(screen_at(5000, 5000)).len(), 13 * 9);
}

#[test]
fn a_flood_of_costly_questions_is_answered_in_full_but_a_few_a_second() {
    let (mut world, _) = World::with_a_note(1);
    let before = world.client(A).traffic().messages;
    (0..60).for_each(|_| _ = world.client(A).ask(protocol::session::Query::Extent));
    world.run_for(900);
    assert!(world.client(A).traffic().messages - before < 20);
    world.run_for(12_000);
    assert!(world.client(A).traffic().messages - before >= 60);
}
