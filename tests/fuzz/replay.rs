//! A short, seeded run of every fuzz target, which needs no fuzzer.

use fuzz::TARGETS;
use std::cell::Cell;

const INPUTS_PER_TARGET: u64 = 300;

#[test]
fn every_seed_is_understood_so_that_fuzzing_starts_inside_the_decoder() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty() && !(target.run)(b"\xc1"), "{}", target.name);
        for (number, seed) in seeds.iter().enumerate() {
            assert!((target.run)(seed), "{} made nothing of seed {number}", target.name);
        }
    }
}

fn damage(input: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    let Some(at) = rng.choice(0..input.len()) else { return };
    let run = at..input.len().min(at + rng.usize(1..40));
    match rng.u8(..8) {
        0 => input.truncate(at),
        1 => drop(input.drain(run)),
        2 => drop(input.splice(at..at, input[run].to_vec())),
        3 => input[at] = 0,
        4 => input[at] = 255,
        5 => input[at] = rng.u8(..),
        _ => input[at] ^= 1 << rng.u8(..8),
    }
}

#[test]
fn no_damaged_seed_causes_a_panic() {
    // A runtime catches the panics of its tasks, so they are noted as they happen.
    thread_local!(static PANICKED: Cell<bool> = const { Cell::new(false) });
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANICKED.set(true);
        report(panic);
    }));

    let mut never_understood = Vec::new();
    for target in TARGETS {
        let (name, seeds, mut understood) = (target.name, (target.seeds)(), 0);
        for number in 0..INPUTS_PER_TARGET {
            let mut rng = fastrand::Rng::with_seed(number);
            let mut input = seeds[rng.usize(..seeds.len())].clone();
            (0..rng.u8(1..4)).for_each(|_| damage(&mut input, &mut rng));
            let outcome = std::panic::catch_unwind(|| (target.run)(&input));
            assert!(!PANICKED.get(), "{name} panicked on input {number}: {}", input.escape_ascii());
            understood += u64::from(outcome.unwrap());
        }
        never_understood.extend((understood == 0).then_some(name));
    }
    assert!(never_understood.is_empty(), "no damaged input got far into {never_understood:?}");
}
