//! The slow background scrub, which finds damage in what nobody reads before another keeper's copy
//! is needed. It takes a tenth of a core at most, and reads about 10 MB a second at most.

use crate::storage::{Database, Scrub};
use std::sync::Arc;
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const PAUSE_FACTOR: u32 = 9;
/// Between passes it rests so many times as long as one took, and no less than the shortest rest.
const REST_FACTOR: u32 = 50;
const SHORTEST_REST: Duration = Duration::from_secs(60);
const LONGEST_REST: Duration = Duration::from_secs(24 * 3600);

/// The first pass starts at once.
pub fn scrub_for_ever(database: &Arc<Database>) {
    let reader = database.reader();
    loop {
        let (mut scrub, started) = (Scrub::default(), Instant::now());
        loop {
            let slice_started = Instant::now();
            // The reader reports damage. After any error, the same slice is tried again.
            match database.damage().is_none().then(|| scrub.step(&reader)) {
                Some(Ok(true)) => break,
                Some(Ok(false)) => {}
                Some(Err(error)) if database.damage().is_none() => {
                    tracing::warn!("cannot scrub the database just now: {error:#}");
                    std::thread::sleep(SHORTEST_REST);
                    continue;
                }
                Some(Err(_)) | None => {}
            }
            std::thread::sleep(SHORTEST_PAUSE.max(slice_started.elapsed() * PAUSE_FACTOR));
        }
        std::thread::sleep((started.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST));
    }
}
