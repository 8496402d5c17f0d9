//! People work at random while everything breaks at random. Then the faults stop.

use crate::browser::screen_at;
use crate::races::FAR_AWAY;
use crate::seeds;
use crate::world::{BOARD, CLASS, KEYS, Reached, SCRAP, Weather, World};
use hub::Limits;
use std::ops::Range;

/// The runs of every set-up must reach each of these.
const ANYWHERE: [&str; 23] = [
    "a crash with unsynced writes",
    "a relay's clock stepping forwards",
    "a relay's clock stepping backwards",
    "a full disk",
    "a full backlog",
    "a read that failed",
    "a read of a damaged row",
    "damage found by the scrub",
    "a reload",
    "an edit sent again after its relay went",
    "an edit stamped again",
    "a board's time ahead of its relay's clock",
    "live ink seen",
    "an image saved",
    "an upload refused",
    "an image purged",
    "a purge",
    "a board deleted",
    "a link replaced",
    "an owner link replaced",
    "an order in a lesson",
    "a drop in the middle of a part in a lesson",
    "a keeper serving what it has",
];
const ON_ONE_KEEPER: [&str; 1] = ["damage that no keeper could mend"];
const IN_A_CLUSTER: [&str; 13] = [
    "a partition",
    "a one-way cut",
    "a blocked port",
    "an edit saved on two disks",
    "a keeper meeting one that has more",
    "a page sent to another relay",
    "a full keeper standing aside",
    "a silent keeper given up on",
    "damage mended from another keeper",
    "a purged image kept because it is in use",
    "saving past a keeper whose port is blocked",
    "saving past a keeper whose disk hangs",
    "saving past a keeper whose disk is full",
];
const WITH_EDGES: [&str; 10] = [
    "a recolour just before a move to an edge's cell",
    "a recolour just after a move to an edge's cell",
    "two moves racing",
    "two moves across a partition",
    "a keeper and a browser back after a month",
    "an edge joining a cell with no keeper in reach",
    "a paused relay resuming with an old token",
    "a region copied from its leader",
    "a complete region compared with the keeper's",
    "an edit saved on two disks",
];

fn run(seed: u64, keepers: usize, edges: usize) -> Reached {
    // A backlog this small fills in the seconds for which a disk is full.
    let backlog_bytes = if seed % 4 == 1 { 6000 } else { Limits::default().backlog_bytes };
    let limits = Limits { backlog_bytes, ..Limits::default() };
    let (mut world, relays) = (World::with_limits(seed, keepers, edges, limits), keepers + edges);
    let mut rng = world.rng.fork();
    let people = rng.usize(2..6);
    for _ in 0..people {
        world.add_browser(KEYS.edit, rng.usize(..relays));
    }
    let mut class = Vec::from(
        [KEYS.owner, KEYS.edit, KEYS.view]
            .map(|key| world.add_browser_on(CLASS, key, rng.usize(..relays))),
    );
    let scribbler = world.add_browser_on(SCRAP, KEYS.edit, rng.usize(..relays));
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
        kilobyte_delay: [0, 1, 10][rng.usize(..3)],
    };
    let mut races = Vec::new();
    for _ in 0..200 {
        if rng.u8(..100) < 7 {
            world.break_something();
        }
        let browser = rng.usize(..people);
        let viewport = world.client(browser).viewport();
        match rng.u8(..100) {
            0..8 if edges > 0 => races.extend(world.start_race(browser, (browser + 1) % people)),
            8..16 => world.administer(&mut class),
            16..26 => world.take_part(&class),
            26..34 => world.work(class[rng.usize(..class.len())]),
            34..38 => world.work(scribbler),
            _ => world.work(browser),
        }
        if world.client(browser).viewport() != viewport && world.is_on_a_lost_edge(browser) {
            world.reach("an edge joining a cell with no keeper in reach");
        }
        world.run_for(rng.u64(1..60));
    }
    world.heal();
    world.settle();

    // All must still work afterwards.
    (0..world.browsers.len()).for_each(|browser| world.work(browser));
    world.settle();
    if !world.records_were_damaged(BOARD) {
        let mut browsers = world.browsers.iter().filter(|browser| browser.board() == BOARD);
        world.require(browsers.all(|browser| browser.storage.is_empty()), "an edit was refused");
        races.iter().for_each(|race| world.count_race(race));
        if keepers > 1 && seed % 5 < 2 {
            world.save_past_a_lasting_fault(rng.u8(..3));
            world.heal();
            world.settle();
        } else if edges > 0 && keepers > 1 {
            world.return_after_a_month();
        }
    }
    count_up(world)
}

fn count_up(World { relays, mut reached, .. }: World) -> Reached {
    for relay in relays {
        let health = relay.disk.1.borrow();
        let copied =
            relay.process.map_or(0, |process| process.hub.stats().regions_copied_from_edges);
        for (case, count) in [
            ("a region copied from its leader", copied as usize),
            ("a read that failed", health.failed_reads),
            ("a read of a damaged row", health.damaged_reads),
        ] {
            *reached.entry(case).or_default() += count;
        }
    }
    reached
}

/// Runs each seed on the keepers and edges that `set_up` gives it. Unless only a few seeds were asked
/// for, each of the `cases` must then have come up. `--nocapture` prints in how many runs each did.
fn run_all(usual: Range<u64>, set_up: impl Fn(usize) -> (usize, usize), cases: &[&str]) {
    let (seeds, mut runs) = (seeds(usual.clone()), Reached::new());
    for seed in seeds.clone() {
        let (keepers, edges) = set_up(seed as usize);
        for (case, count) in run(seed, keepers, edges) {
            *runs.entry(case).or_default() += usize::from(count > 0);
        }
    }
    println!("{runs:#?}");
    let unreached =
        ANYWHERE.iter().chain(cases).filter(|case| runs.get(*case).is_none_or(|&n| n == 0));
    let unreached = Vec::from_iter(unreached);
    assert!(seeds.count() < usual.count() || unreached.is_empty(), "no run had {unreached:?}");
}

#[test]
fn on_one_relay_no_saved_edit_is_lost_and_every_viewer_ends_with_exactly_its_cells() {
    run_all(0..100, |_| (1, 0), &ON_ONE_KEEPER);
}

#[test]
fn a_cluster_loses_no_saved_edit_and_converges_once_the_faults_stop() {
    let keepers = |seed| match seed % 150 {
        149 => 32,
        24 | 74 => 12,
        other => 2 + other / 4 % 4,
    };
    run_all(0..150, |seed| (keepers(seed), 0), &IN_A_CLUSTER);
}

#[test]
fn viewers_who_roam_through_edges_end_with_exactly_what_the_keepers_have() {
    run_all(0..100, |seed| (1 + seed / 4 % 2, 2 + seed / 8 % 2), &WITH_EDGES);
}
