//! libFuzzer on the target that `FUZZ_TARGET` names. `make fuzz` builds and runs it.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<&fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    fuzz::TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

fn write_seeds() {
    let Some(corpus) = std::env::var_os("FUZZ_CORPUS") else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        let file = std::path::Path::new(&corpus).join(format!("seed-{number}"));
        std::fs::write(file, seed).expect("FUZZ_CORPUS is a folder");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
