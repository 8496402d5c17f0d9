//! People work at random while everything breaks at random. Then the faults stop.

use crate::browser::screen_at;
use crate::editing::{moved, note};
use crate::races::FAR_AWAY;
use crate::seeds;
use crate::world::{KEYS, Weather, World};
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{Change, Object, Text};
use protocol::session::InkStyle;
use std::collections::BTreeMap;

const HOUR: i64 = 3_600_000;

/// How often each hard case came up.
pub type Reached = BTreeMap<&'static str, usize>;

/// The runs with edges must reach each of these.
const INTERLEAVINGS: [&str; 13] = [
    "a recolour just before a move to an edge's cell",
    "a recolour just after a move to an edge's cell",
    "two moves racing",
    "two moves across a partition",
    "a keeper and a browser back after a month",
    "a crash with unsynced writes",
    "an edit sent again after its relay went",
    "an edge joining a cell with no keeper in reach",
    "a relay's clock stepping forwards",
    "a relay's clock stepping backwards",
    "a paused relay resuming with an old token",
    "a region copied from its leader",
    "a complete region compared with the keeper's",
];

fn work(world: &mut World, browser: usize) {
    let mut rng = world.rng.fork();
    let client = world.client(browser);
    let in_view: Vec<_> = client.objects_in(client.viewport()).into_iter().cloned().collect();
    let (x, y) =
        (client.viewport().left() + rng.i64(0..1200), client.viewport().top() + rng.i64(0..800));
    let change = match (rng.u8(..12), rng.choice(&in_view)) {
        (0, _) => {
            return client.look_at(screen_at(rng.i64(-1..3) * 900, 0).grown(rng.i64(0..2) * 1500));
        }
        (1, _) => return drop(client.undo()),
        (2, _) => return drop(client.redo()),
        (3, object) => {
            let id = client.new_id();
            client.ink(id, InkStyle::default(), &[Default::default()]);
            return client.claim(&Vec::from_iter(object.map(Object::id)));
        }
        (4, Some(object)) => Change::delete(object.id()),
        (5 | 6, Some(object)) => moved(object, rng.i64(-1500..1500) as f64),
        (7, Some(object)) => Change::new(object.id()).set(&StrokeColor(Color(rng.u32(..)))),
        (8, Some(object)) => Change::new(object.id()).set(&Text::new(rng.u32(..).to_string())),
        _ => note(client.new_id(), x as f64, y as f64, f64::from(10 << rng.u8(..9))),
    };
    client.commit(vec![change]).unwrap();
}

fn break_something(world: &mut World, reached: &mut Reached) {
    let (now, duration) = (world.now, world.rng.u64(100..3000));
    let (relay, other) =
        (world.rng.usize(..world.relays.len()), world.rng.usize(..world.relays.len()));
    let browser = world.rng.usize(..world.browsers.len());
    let fault = match world.rng.u8(..11) {
        0 | 1 => match world.relays[relay].process.take() {
            Some(process) if process.has_unsynced_writes() => "a crash with unsynced writes",
            Some(_) => "a crash",
            None => {
                world.start_relay(relay);
                "a restart"
            }
        },
        2 => {
            let side: Vec<_> = (0..world.relays.len()).filter(|_| world.rng.bool()).collect();
            world.partition(&side);
            "a partition"
        }
        3 => {
            world.cuts.insert((relay, other));
            "a one-way cut"
        }
        4 => {
            world.cuts.clear();
            "a heal"
        }
        5 => {
            world.relays[relay].paused_until = now + duration;
            "a pause"
        }
        6 => {
            let error = world.rng.i64(-3 * HOUR..3 * HOUR);
            match std::mem::replace(&mut world.relays[relay].clock_error, error) < error {
                true => "a relay's clock stepping forwards",
                false => "a relay's clock stepping backwards",
            }
        }
        7 if world.seed.is_multiple_of(3) => {
            world.relays[relay].disk_fails_until = now + duration;
            "a failing disk"
        }
        8 => {
            world.disconnect(browser, duration);
            world.browsers[browser].clock_error = world.rng.i64(-HOUR..HOUR);
            world.browsers[browser].reload(now);
            "a reload"
        }
        _ => {
            world.disconnect(browser, duration / 4);
            world.browsers[browser].relay = relay;
            "a move to another relay"
        }
    };
    *reached.entry(fault).or_default() += 1;
}

fn run(seed: u64, keepers: usize, edges: usize, reached: &mut Reached) {
    let (mut world, relays) = (World::with_edges(seed, keepers, edges), keepers + edges);
    let mut rng = world.rng.fork();
    let people = rng.usize(2..6);
    for _ in 0..people {
        world.add_browser(KEYS.edit, rng.usize(..relays));
    }
    if edges > 0 {
        let bystander = world.add_browser(KEYS.edit, relays - 1);
        world.client(bystander).look_at(screen_at(FAR_AWAY, 0));
    }
    world.weather = Weather {
        loss: [0, 1, 10][rng.usize(..3)],
        duplication: [0, 5][rng.usize(..2)],
        packet_delay: [0, 10, 30][rng.usize(..3)] / (1 + relays as u64 / 8),
        browser_delay: [0, 30, 300][rng.usize(..3)],
        disk_delay: [0, 20, 200][rng.usize(..3)],
    };
    let mut races = Vec::new();
    for _ in 0..150 {
        if rng.u8(..100) < 8 {
            break_something(&mut world, reached);
        }
        let browser = rng.usize(..people);
        let viewport = world.client(browser).viewport();
        if edges > 0 && rng.u8(..100) < 8 {
            races.extend(world.start_race(browser, (browser + 1) % people));
        } else {
            work(&mut world, browser);
        }
        if world.client(browser).viewport() != viewport && world.is_on_a_lost_edge(browser) {
            *reached.entry("an edge joining a cell with no keeper in reach").or_default() += 1;
        }
        world.run_for(rng.u64(1..60));
    }
    world.heal();
    world.settle();

    // All must still work afterwards.
    (0..world.browsers.len()).for_each(|browser| work(&mut world, browser));
    world.settle();
    for browser in &world.browsers {
        assert!(browser.storage.is_empty(), "an edit was refused; replay with SEED={seed}");
    }
    races.iter().for_each(|race| world.count_race(race, reached));
    if edges > 0 && keepers > 1 {
        world.return_after_a_month(reached);
    }
    let hubs = world.relays.iter().filter_map(|relay| Some(&relay.process.as_ref()?.hub));
    let copied: u64 = hubs.map(|hub| hub.stats().regions_copied_from_edges).sum();
    let promises = world.promises;
    for (case, count) in [
        ("an edit saved on two disks", promises.saved_on_two),
        ("a region copied from its leader", copied as usize),
        ("an edit stamped again", promises.restamped),
        ("an edit sent again after its relay went", promises.unsaved_when_cut_off),
        ("a paused relay resuming with an old token", promises.old_tokens),
        ("a complete region compared with the keeper's", world.feeds.regions_compared),
    ] {
        *reached.entry(case).or_default() += count;
    }
}

#[test]
fn on_one_relay_no_saved_edit_is_lost_and_every_viewer_ends_with_exactly_its_cells() {
    let mut reached = Reached::new();
    seeds(0..100).for_each(|seed| run(seed, 1, 0, &mut reached));
    assert!(seeds(0..100).count() < 50 || reached["a crash with unsynced writes"] > 0);
}

#[test]
fn a_cluster_loses_no_saved_edit_and_converges_once_the_faults_stop() {
    let mut reached = Reached::new();
    for seed in seeds(0..150) {
        let relays = match seed % 50 {
            49 => 32,
            24 => 12,
            other => 2 + other as usize % 4,
        };
        run(seed, relays, 0, &mut reached);
    }
    if seeds(0..150).count() >= 50 {
        assert_eq!(reached.values().filter(|&&count| count > 0).count(), 16, "{reached:#?}");
    }
}

#[test]
fn viewers_who_roam_through_edges_end_with_exactly_what_the_keepers_have() {
    let mut reached = Reached::new();
    for seed in seeds(0..100) {
        run(seed, 1 + seed as usize % 2, 2 + seed as usize % 4 / 2, &mut reached);
    }
    assert!(seeds(0..100).count() < 50 || reached["a region copied from its leader"] > 0);
    let unreached = INTERLEAVINGS.iter().find(|case| reached.get(*case).is_none_or(|&n| n == 0));
    assert!(seeds(0..100).count() < 100 || unreached.is_none(), "no {unreached:?}: {reached:#?}");
    println!("{reached:#?}");
}

/// A browser trusted its own copy of an object over a complete region's; a keeper that an edge
/// kept reminding never turned to the keeper that had the edge's entries; a browser missed an object
/// that moved out of a region while it was checking that region again.
#[test]
fn runs_that_once_failed_pass() {
    for (seed, keepers, edges) in [(1340, 1, 2), (1686, 4, 0), (1711, 2, 3), (5178, 1, 0)] {
        run(seed, keepers, edges, &mut Reached::new());
    }
}

/// The checks must be able to fail. Each of these does to the world what a bug would.
mod planted_bugs {
    use super::*;
    use crate::disk::Disk;
    use crate::world::BOARD;
    use protocol::session::hub::Batch;

    fn world_with_a_note() -> World {
        let mut world = World::new(1, 2);
        let author = world.add_browser(KEYS.edit, 0);
        world.settle();
        let id = world.client(author).new_id();
        world.client(author).commit(vec![note(id, 0.0, 0.0, 50.0)]).unwrap();
        world
    }

    #[test]
    #[should_panic = "is on no disk"]
    fn saying_saved_before_the_sync_is_caught() {
        let mut world = world_with_a_note();
        world.weather.disk_delay = 100_000;
        world.run_for(20);
        for relay in &mut world.relays {
            let hub = &mut relay.process.as_mut().unwrap().hub;
            hub.handle_durable(hub.latest_batch());
        }
        world.run_for(1000);
    }

    #[test]
    #[should_panic = "one disk of several"]
    fn settling_for_one_disk_is_caught() {
        let mut world = world_with_a_note();
        world.partition(&[0]);
        world.relays[0].process.as_mut().unwrap().hub.handle_view(&[]);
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
        let mut world = world_with_a_note();
        world.settle();
        for index in 0..2 {
            world.relays[index].disk = Disk::default();
            world.start_relay(index);
        }
        world.settle();
    }
}
