//! Keeps the fuzz targets working, and what they once found from coming back.

use fuzz::TARGETS;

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

/// A finding is an input that once caused a panic. Its name starts with its target's.
#[test]
fn no_finding_causes_a_panic() {
    let findings = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/findings"));
    for file in findings.into_iter().flatten() {
        let file = file.unwrap();
        let name = file.file_name().into_string().unwrap();
        let target = TARGETS.iter().find(|target| name.starts_with(&format!("{}-", target.name)));
        println!("{name}");
        (target.expect("it names a target").run)(&std::fs::read(file.path()).unwrap());
    }
}
