//! The checks must be able to fail. Each test here does to the world what a bug would.

use crate::disk::{Disk, Row};
use crate::editing::note;
use crate::faults::HOUR;
use crate::world::{BOARD, CLASS, KEYS, World};
use hub::Batch;
use protocol::board::{Change, ObjectId};
use protocol::session::Role;

/// A fault in a relay's driver or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    IgnoresNewcomers,
    HidesDamage,
    SkipsWhatItCannotRead,
    NeverEndsASupply,
    KeepsPurgedImages,
    ErasesEveryUpload,
    ForgetsTheTime,
    ReadsRecordsAsFirstWritten,
}

impl World {
    /// Two keepers, and a note on its way to the first.
    fn with_a_note_in_hand() -> (Self, ObjectId) {
        let mut world = World::new(1, 2);
        let author = world.add_browser(KEYS.edit, 0);
        world.settle();
        let id = world.client(author).new_id();
        world.client(author).commit(vec![note(id, 0.0, 0.0, 50.0)]).unwrap();
        (world, id)
    }

    fn plant(&mut self, relay: usize, bug: Bug) {
        self.relays[relay].disk.1.borrow_mut().bug = Some(bug);
    }

    pub fn start_empty(&mut self, relay: usize) {
        self.relays[relay].disk = Disk::default();
        self.start_relay(relay);
    }
}

#[test]
#[should_panic = "is on no disk"]
fn saying_saved_before_the_sync_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.weather.disk_delay = 100_000;
    world.run_for(20);
    for relay in 0..2 {
        let hub = world.hub(relay);
        hub.handle_durable(hub.boards().latest_batch());
    }
    world.run_for(1000);
}

#[test]
#[should_panic = "one disk of several"]
fn settling_for_one_disk_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.partition(&[0]);
    world.hub(0).handle_view(Default::default(), &[]);
    world.run_for(100);
}

#[test]
#[should_panic = "differs from the keeper's"]
fn a_change_that_an_edge_is_not_told_of_is_caught() {
    let mut world = World::with_edges(1, 1, 1);
    world.add_browser(KEYS.view, 1);
    world.settle();
    let id = world.client(0).new_id();
    let objects = [((BOARD, id), note(id, 0.0, 0.0, 50.0).preview())].into();
    world.relays[0].disk.write(&Batch { objects, ..Batch::default() });
    world.run_for(2000);
}

#[test]
#[should_panic = "a saved edit is lost"]
fn losing_a_saved_edit_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.settle();
    (0..2).for_each(|relay| world.start_empty(relay));
    world.settle();
}

#[test]
#[should_panic = "lacks entries passes for current"]
fn an_empty_keeper_that_calls_itself_current_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.run_for(1000);
    world.relays[1].disk = Disk::default();
    world.plant(1, Bug::IgnoresNewcomers);
    world.start_relay(1);
    world.run_for(5000);
}

#[test]
#[should_panic = "damaged keeper passes for current"]
fn damage_that_is_found_and_not_reported_is_caught() {
    let (mut world, id) = World::with_a_note_in_hand();
    world.settle();
    world.plant(0, Bug::HidesDamage);
    world.damage(0, Row::Object(BOARD, id), 0);
    world.run_for(1000);
}

#[test]
#[should_panic = "hold different boards"]
fn a_copy_that_leaves_out_what_could_not_be_read_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.settle();
    world.plant(0, Bug::SkipsWhatItCannotRead);
    for _ in 0..20 {
        let id = world.client(0).new_id();
        world.edit(0, note(id, 0.0, 0.0, 50.0));
    }
    world.settle();
    world.relays[0].reads_fail_until = world.now + 5000;
    world.start_empty(1);
    world.settle();
}

#[test]
#[should_panic = "holds up saving"]
fn waiting_for_ever_on_a_keeper_whose_port_is_blocked_is_caught() {
    let (mut world, _) = World::with_a_note_in_hand();
    world.settle();
    world.plant(0, Bug::NeverEndsASupply);
    world.save_past_a_lasting_fault(0);
}

#[test]
#[should_panic = "a purged image is still there"]
fn a_purge_that_leaves_an_image_is_caught() {
    let mut world = World::new(1, 1);
    world.plant(0, Bug::KeepsPurgedImages);
    let person = world.add_browser(KEYS.edit, 0);
    world.add_picture(person, 1, 0.0, 0.0);
    world.settle();
    world.client(person).undo();
    world.settle();
    world.purge_deleted(0, BOARD);
    world.settle();
}

#[test]
#[should_panic = "an image in use is gone"]
fn a_purge_that_takes_someone_elses_copy_of_an_image_is_caught() {
    let mut world = World::new(1, 2);
    (0..2).for_each(|relay| world.plant(relay, Bug::ErasesEveryUpload));
    world.purge_an_image_while_it_is_added_elsewhere(true);
}

#[test]
#[should_panic = "time ran backwards"]
fn a_clock_that_is_set_back_over_a_restart_is_caught() {
    let (mut world, id) = World::with_a_note_in_hand();
    world.settle();
    world.plant(0, Bug::ForgetsTheTime);
    world.relays[0].clock_error = -HOUR;
    world.start_relay(0);
    world.browsers[0].offline_until = world.now + 3000;
    world.settle();
    world.browsers[0].relay = 0;
    world.disconnect(0, 0);
    world.edit(0, Change::delete(id));
    world.settle();
}

#[test]
#[should_panic = "revoked link"]
fn a_keeper_that_overlooks_a_revocation_is_caught() {
    let mut world = World::new(1, 1);
    world.replace_link(0, Role::View);
    world.settle();
    world.plant(0, Bug::ReadsRecordsAsFirstWritten);
    world.add_browser_on(CLASS, KEYS.view, 0);
    world.settle();
}
