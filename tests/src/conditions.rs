//! Waiting for things, and skipping what a machine can't run.

use std::time::{Duration, Instant};

/// Generous, because tests share the machine. A test that passes never waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Says that a test can't run here. In CI that is a failure.
pub fn skip(because: &str) {
    use std::io::Write;
    assert!(std::env::var_os("CI").is_none(), "in CI no test may skip, but {because}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // The test harness hides `eprintln!`.
    let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {because}");
}
