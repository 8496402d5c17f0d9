//! Keepers that are behind, full, damaged or wrong about the time, in the cases that matter most.

use crate::browser::screen_at;
use crate::disk::Row;
use crate::editing::note;
use crate::faults::{FOR_GOOD, HOUR};
use crate::world::{BOARD, CLASS, KEYS, World};
use client::Status;
use hub::{Caller, Limits, Standing};
use protocol::board::{BoardId, Change, Image, Text, ZOrder};
use protocol::session::{Refusal, Role};

impl World {
    /// Adds notes to the main board, each in an edit of its own, and about 400 bytes to the log.
    fn fill(&mut self, person: usize, notes: usize) {
        for index in 0..notes {
            let id = self.client(person).new_id();
            let text = Text::new("words ".repeat(40));
            self.edit(person, note(id, index as f64, 0.0, 20.0).set(&text));
        }
    }

    /// The second keeper's side either uploads the file again, or copies the picture that shows it.
    pub fn purge_an_image_while_it_is_added_elsewhere(&mut self, uploads_again: bool) {
        let (purger, adder) = (self.add_browser(KEYS.edit, 0), self.add_browser(KEYS.edit, 1));
        self.add_picture(purger, 1, 0.0, 0.0);
        self.settle();
        let image: Image = self.client(adder).objects_in(screen_at(0, 0))[0].get().unwrap();
        self.partition(&[0]);
        self.run_for(3000);
        self.client(purger).undo();
        if uploads_again {
            self.add_picture(adder, 1, 200.0, 0.0);
        } else {
            let id = self.client(adder).new_id();
            self.edit(adder, note(id, 200.0, 0.0, 60.0).set(&image));
        }
        self.run_for(500);
        self.purge_deleted(0, BOARD);
        self.run_for(500);
        assert!(!self.relays[0].disk.contents().has_image(BOARD, image.blob));
        self.heal();
        self.settle();
        assert!(self.keepers().all(|relay| relay.disk.contents().has_image(BOARD, image.blob)));
    }
}

#[test]
fn an_empty_keeper_never_honours_a_replaced_link_and_sends_pages_to_one_that_is_current() {
    let mut world = World::new(0, 2);
    let author = world.add_browser(KEYS.edit, 0);
    world.fill(author, 1500);
    world.replace_link(0, Role::Edit);
    world.settle();
    world.weather.kilobyte_delay = 10;
    world.start_empty(1);

    let (ousted, student) =
        (world.add_browser_on(CLASS, KEYS.edit, 1), world.add_browser(KEYS.view, 1));
    let mut was_served_meanwhile = false;
    while world.hub(1).boards().standing() != Standing::Current {
        let answer = world.hub(1).authorize(CLASS, Caller { key: KEYS.edit, person: None });
        assert!(matches!(answer, Err(Refusal::Later { .. })), "{answer:?}");
        was_served_meanwhile |= world.client(student).status() == Status::Saved;
        world.run_for(20);
    }
    assert!(was_served_meanwhile);
    assert_eq!(world.client(ousted).status(), Status::Refused(Refusal::Revoked));
    assert_eq!(world.client(ousted).facts(), None);
}

#[test]
fn when_a_split_heals_a_revoked_link_gets_nothing_more_and_everyone_else_keeps_their_seat() {
    let mut world = World::new(0, 2);
    let (ousted, stays) =
        (world.add_browser_on(CLASS, KEYS.view, 1), world.add_browser_on(CLASS, KEYS.edit, 1));
    world.settle();
    let seat = world.client(stays).seat();
    world.partition(&[0]);
    world.run_for(3000);
    world.replace_link(0, Role::View);
    world.run_for(500);
    world.heal();
    world.settle();
    assert_eq!(world.client(ousted).status(), Status::Refused(Refusal::Revoked));
    assert_eq!(world.client(ousted).objects_in(screen_at(0, 0)).len(), 0);
    assert_eq!(world.client(stays).objects_in(screen_at(0, 0)).len(), 1);
    assert_eq!(world.client(stays).seat(), seat);
}

#[test]
fn a_keeper_whose_disk_is_full_stands_aside_and_is_current_again_once_it_has_room() {
    let mut world =
        World::with_limits(0, 2, 0, Limits { backlog_bytes: 20_000, ..Limits::default() });
    let (author, viewer) = (world.add_browser(KEYS.edit, 0), world.add_browser(KEYS.view, 1));
    world.settle();
    world.relays[1].disk_full_until = FOR_GOOD;
    world.fill(author, 200);
    world.run_for(5000);
    assert!(matches!(world.hub(1).boards().standing(), Standing::Behind(_)));
    assert_eq!(world.client(author).status(), Status::Saved);
    assert_eq!(world.client(viewer).objects_in(screen_at(0, 0)).len(), 200);
    assert!(world.client(viewer).relays().is_empty());
    world.heal();
    world.settle();
}

#[test]
fn a_keeper_that_is_left_alone_halfway_serves_what_it_has_and_says_so() {
    let mut world = World::new(0, 2);
    let author = world.add_browser(KEYS.edit, 0);
    world.settle();
    world.relays[1].process = None;
    world.run_for(2000);
    world.fill(author, 50);
    world.relays[1].port_blocked_until = FOR_GOOD;
    world.start_relay(1);
    world.run_for(3000);
    assert!(matches!(world.hub(1).boards().standing(), Standing::Behind(_)));
    world.relays[0].process = None;
    world.run_for(5000);
    assert!(matches!(world.hub(1).boards().standing(), Standing::Partial(_)));
    assert!(!world.client(author).facts().unwrap().reconciled);
    world.fill(author, 1);
    world.run_for(500);
    assert_eq!(world.client(author).status(), Status::Saved);
    world.heal();
    world.settle();
}

#[test]
fn keepers_that_each_lack_the_others_work_and_cannot_fetch_it_both_go_on() {
    let mut world = World::new(0, 2);
    let people = [0, 1].map(|relay| world.add_browser(KEYS.edit, relay));
    world.partition(&[0]);
    world.run_for(3000);
    people.into_iter().for_each(|person| world.fill(person, 1));
    world.heal();
    world.relays.iter_mut().for_each(|relay| relay.port_blocked_until = FOR_GOOD);
    world.run_for(25_000);
    for person in people {
        world.fill(person, 1);
        world.run_for(10_000);
        assert_eq!(world.client(person).status(), Status::Saved);
        assert!(!world.client(person).facts().unwrap().reconciled);
    }
    world.heal();
    world.settle();
}

#[test]
fn a_keeper_that_cannot_fetch_an_image_stops_passing_for_current() {
    let mut world = World::new(0, 3);
    world.save_past_a_lasting_fault(0);
    assert!(world.hub(2).may_lack_images());
    world.run_for(20_000);
    assert!(matches!(world.hub(2).boards().standing(), Standing::Behind(_)));
    assert_eq!(world.hub(0).cluster().warnings().len(), 1);
}

#[test]
fn large_images_cross_a_slow_link_once_and_a_small_one_does_not_wait_for_them() {
    let mut world = World::new(0, 2);
    let people = [0; 4].map(|relay| world.add_browser(KEYS.edit, relay));
    world.settle();
    (world.weather.kilobyte_delay, world.watch.supplied_bytes) = (12, 0);
    for (file, &person) in (0..3).zip(&people) {
        world.add_image(person, vec![file; 600_000].into(), 0.0, 0.0);
    }
    world.run_for(1000);
    world.add_image(people[3], vec![9; 50_000].into(), 0.0, 0.0);
    world.run_for(1000);
    assert_eq!(people.map(|person| world.client(person).unsaved_edits()), [1, 1, 1, 0]);
    world.settle();
    assert!(world.watch.supplied_bytes < 1_900_000, "{} bytes", world.watch.supplied_bytes);
    assert_eq!(world.reached["an edit saved on two disks"], 4);
}

#[test]
fn a_damaged_keeper_is_mended_from_the_other_which_saves_meanwhile() {
    let mut world = World::new(0, 2);
    let author = world.add_browser(KEYS.edit, 0);
    world.fill(author, 3);
    world.settle();
    let id = world.client(author).objects_in(screen_at(0, 0))[0].id();
    world.relays[1].disk_full_until = FOR_GOOD;
    world.damage(1, Row::Object(BOARD, id), 0);
    world.fill(author, 1);
    world.run_for(500);
    assert_eq!(world.client(author).status(), Status::Saved);
    assert!(world.hub(0).cluster().warnings()[0].contains("damaged"));
    world.heal();
    world.settle();
    assert!(world.relays[1].disk.contents().objects.contains_key(&(BOARD, id)));
}

#[test]
fn an_image_that_is_in_use_across_a_split_outlives_its_purge() {
    for uploads_again in [true, false] {
        World::new(0, 2).purge_an_image_while_it_is_added_elsewhere(uploads_again);
    }
}

#[test]
fn a_purge_between_an_upload_and_its_edit_leaves_the_image() {
    let mut world = World::new(0, 1);
    let person = world.add_browser(KEYS.edit, 0);
    world.settle();
    world.weather.browser_delay = 100_000;
    world.add_picture(person, 1, 0.0, 0.0);
    world.run_for(200);
    world.purge_deleted(0, BOARD);
    world.heal();
    world.disconnect(person, 100);
    world.settle();
    let image: Image = world.client(person).objects_in(screen_at(0, 0))[0].get().unwrap();
    assert!(world.relays[0].disk.contents().has_image(BOARD, image.blob));
    assert_eq!(world.reached["an image purged"], 1);
}

#[test]
fn work_after_a_fast_clocks_is_dated_later_and_goes_on_top_through_a_keeper_or_an_edge() {
    for relay in [1, 2] {
        let mut world = World::with_edges(0, 2, 1);
        world.relays[0].clock_error = 2 * HOUR;
        let early = world.add_browser(KEYS.edit, 0);
        world.settle();
        world.fill(early, 1);
        world.settle();
        let before = world.relays[0].disk.contents().latest_time(BOARD);

        // They look elsewhere, so they never see the earlier note.
        world.start_relay(relay);
        world.settle();
        let late = world.add_browser(KEYS.edit, relay);
        world.client(late).look_at(screen_at(90_000, 0));
        world.settle();
        let id = world.client(late).new_id();
        world.edit(late, note(id, 0.0, 0.0, 20.0));
        world.settle();
        assert!(world.relays[0].disk.contents().latest_time(BOARD) > before);
        let orders = world.client(early).objects_in(screen_at(0, 0));
        assert_eq!(orders[1].id(), id, "{:?}", orders[1].get::<ZOrder>());
    }
}

#[test]
fn an_edge_gets_the_links_of_thousands_of_boards_in_bounded_transfers() {
    let mut world = World::with_edges(0, 1, 2);
    let board = |index: u32| BoardId(std::array::from_fn(|i| index.to_be_bytes()[i % 4] ^ 0x55));
    world.relays[1].process = None;
    world.relays[2].process = None;
    world.run_for(3000);
    for index in 0..2500 {
        world.hub(0).write(board(index), KEYS.grants()).unwrap();
    }
    world.run_for(100);
    let opens_the_last = |world: &mut World, edge| {
        world.start_relay(edge);
        world.run_for(5000);
        world.hub(edge).authorize(board(2499), Caller { key: KEYS.view, person: None })
    };
    assert_eq!(opens_the_last(&mut world, 1), Ok(Role::View));
    // With no keeper, the other edge gets them from the first.
    world.relays[0].process = None;
    world.run_for(3000);
    assert_eq!(opens_the_last(&mut world, 2), Ok(Role::View));
}

#[test]
fn a_delete_through_an_edge_is_saved_though_its_keeper_goes_before_the_second_has_it() {
    let mut world = World::with_edges(0, 2, 1);
    let person = world.add_browser(KEYS.edit, 2);
    world.fill(person, 1);
    world.settle();
    let id = world.client(person).objects_in(screen_at(0, 0))[0].id();
    let followed =
        world.hub(2).boards().keeper().and_then(|keeper| world.relay_of(keeper.0)).unwrap();
    world.relays[1 - followed].disk_hangs_until = FOR_GOOD;
    world.edit(person, Change::delete(id));
    world.run_for(1500);
    world.relays[followed].process = None;
    world.relays[1 - followed].end_faults();
    world.start_relay(1 - followed);
    world.run_for(10_000);
    assert_eq!(world.client(person).status(), Status::Saved);
}
