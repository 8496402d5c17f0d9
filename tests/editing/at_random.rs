//! Random runs, and a planted bug for each check to catch.

use crate::world::{Bug, PEOPLE, World, is_traced};
use crate::{actions, checks, tables};
use fastrand::Rng;
use protocol::board::Kind;
use protocol::session::lesson::LessonCommand;
use std::collections::BTreeMap;
use std::panic::catch_unwind;

const ACTIONS: usize = 100;
const USUAL_SEEDS: std::ops::Range<u64> = 0..40;
/// From here on, every run has tables.
const FIRST_OF_TABLE_SEEDS: u64 = 1_000_000;

/// How often each case that matters came up.
type Reached = BTreeMap<&'static str, usize>;

fn run(seed: u64, bug: Option<Bug>) -> Reached {
    let (mut rng, mut world, mut reached) = (Rng::with_seed(seed), World::new(), Reached::new());
    world.bug = bug;
    for person in &mut world.people {
        person.delay = rng.choice([0, 40, 40, 160, 600]).unwrap();
    }
    actions::set_the_scene(&mut world, &mut rng);
    // Cells soon outnumber all else, so only some runs are about them.
    let has_tables = seed % 4 == 3 || seed >= FIRST_OF_TABLE_SEEDS;
    if has_tables {
        tables::set_the_scene(&mut world, &mut rng);
    }
    for _ in 0..ACTIONS {
        let who = rng.usize(..PEOPLE.len());
        let before = is_traced().then(|| world.people[who].objects());
        let what = match has_tables && rng.u8(..3) == 0 {
            true => tables::act(&mut world, who, &mut rng),
            false => actions::act(&mut world, who, &mut rng),
        };
        if let Some(before) = before {
            let (after, field) = (world.people[who].objects(), world.people[who].field());
            println!(
                "{} person {who} {what}; field {:?}",
                world.now,
                field.map(|it| (it.id, it.content))
            );
            before
                .iter()
                .filter(|old| after.iter().all(|new| new.id() != old.id()))
                .for_each(|it| println!("  - {:?}", it.id()));
            after
                .iter()
                .filter(|new| !before.contains(new))
                .for_each(|it| println!("  + {:?} {it:?}", it.get::<Kind>()));
        }
        *reached.entry(what).or_default() += 1;
        world.pass(rng.choice([0, 40, 120, 700]).unwrap());
    }
    checks::let_go(&mut world);
    checks::no_word_is_lost(&world);
    let stranded = world.people.iter().filter(|it| it.client.refused_work().is_some()).count();

    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    assert!(world.people.iter().all(|it| it.device.is_empty()), "work is stranded");
    checks::no_word_is_lost(&world);
    checks::no_undo_took_anothers_work(&world);
    checks::everyone_sees_the_board(&world);
    let told = |words: &str| {
        world.people.iter().flat_map(|it| &it.notices).filter(|it| it.contains(words)).count()
    };
    reached.extend([
        ("refused work to download", stranded),
        ("an undo that spared something", told("so it stays")),
        ("typing that gave way", told("words go below")),
        ("typing that lost its right", world.people.iter().map(|it| it.interruptions).sum()),
        ("a copy made by the relay", world.relay.rescues),
        ("a repair by the relay", world.relay.repairs),
        ("a bound end", checks::drawing_is_coherent(&world)),
        ("a settled table", tables::each_is_a_grid(&world.relay.objects())),
    ]);
    let undone =
        checks::undoing_and_redoing_all_changes_nothing(&mut world, rng.usize(..PEOPLE.len()));
    reached.extend([
        ("a step undone at the end", undone),
        ("a thing in a frame", checks::frames_hold_what_is_inside(&mut world)),
    ]);
    checks::drawing_is_coherent(&world);
    reached
}

fn failure(seed: u64, bug: Option<Bug>, reached: &mut Reached) -> Option<String> {
    match catch_unwind(|| run(seed, bug)) {
        Ok(counts) => {
            counts.into_iter().for_each(|(case, count)| {
                *reached.entry(case).or_default() += usize::from(count > 0)
            });
            None
        }
        Err(panic) => Some(
            panic
                .downcast_ref::<String>()
                .cloned()
                .or(panic.downcast_ref::<&str>().map(|it| it.to_string()))
                .unwrap_or_default(),
        ),
    }
}

#[test]
fn whatever_three_people_do_no_work_is_lost_and_the_drawing_stays_coherent() {
    let (seeds, mut runs) = (tests::seeds(USUAL_SEEDS), Reached::new());
    let failed = Vec::from_iter(
        seeds
            .clone()
            .filter_map(|seed| Some(format!("SEED={seed}: {}", failure(seed, None, &mut runs)?))),
    );
    println!("The runs in which each case came up: {runs:#?}");
    assert!(failed.is_empty(), "{}", failed.join("\n"));
    let unreached = Vec::from_iter(runs.iter().filter(|(_, runs)| **runs == 0));
    assert!(
        seeds.count() < USUAL_SEEDS.count() || unreached.is_empty(),
        "no run had {unreached:?}"
    );
}

#[test]
fn each_check_catches_a_planted_bug() {
    for (bug, complaint) in [
        (Bug::StatusIgnoresTheField, "it says saved"),
        (Bug::ReloadForgets, "it says saved"),
        (Bug::ClaimsToHaveSeenAll, "is lost"),
        (Bug::DeletesBlindly, "took someone else's work"),
        (Bug::LosesRedoneText, "another picture"),
        (Bug::NeverRepairs(Kind::Arrow), "an arrow is loose"),
        (Bug::NeverRepairs(Kind::Text), "doesn't fit its words"),
        (Bug::NeverRepairs(Kind::Image), "a picture is squashed"),
        (Bug::NeverRepairs(Kind::Cell), "a table is no grid"),
        (Bug::MovesOneThingAtATime, "a frame"),
    ] {
        let catches = |&seed: &u64| {
            failure(seed, Some(bug), &mut Reached::new()).is_some_and(|it| it.contains(complaint))
        };
        // Few runs crop and resize one picture at once, so that search starts near one that does.
        let first = if complaint.contains("squashed") { 475 } else { 0 };
        let caught = (first..first + 300).find(catches);
        println!("{bug:?} is caught by seed {caught:?}");
        assert!(caught.is_some(), "{bug:?} went unnoticed");
    }
}
