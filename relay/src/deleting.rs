//! Waits until what was purged is in no file, on this keeper and on every other in reach. Only then
//! may anyone be told that it is deleted.

use crate::cluster::Cluster;
use crate::erasing::{Progress, Purges, progress};
use crate::history;
use crate::relay::Relay;
use anyhow::{Result, bail};
use protocol::board::BoardId;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Under what the command line waits for an answer.
pub const LONGEST_WAIT: Duration = Duration::from_secs(240);
/// A keeper that can't go on for this long is not waited for.
const STUCK_TIMEOUT: Duration = Duration::from_secs(15);
const RECHECK: Duration = Duration::from_millis(50);

pub async fn until_erased(
    relay: &Arc<Relay>,
    cluster: Option<&Cluster>,
    board: BoardId,
) -> Result<()> {
    const PURGED: &str = "It can no longer be read, but its bytes are still on the disk of";
    const REMEDY: &str = "They will be erased as soon as that is possible.";
    if let Some(cause) = relay.trouble().filter(|_| cluster.is_none()) {
        bail!("{PURGED} this relay. {cause} {REMEDY} If the relay stops first, delete it again.");
    }
    let entries = match history::read(relay, move |reader| history::purges(reader, board)).await {
        Ok(entries) => entries,
        // Not a refusal: asking again would be told that the board is gone.
        Err(error) => bail!("{PURGED} this relay ({error}). {REMEDY}"),
    };
    let (purges, started) = (Purges { board, entries }, Instant::now());
    let mut last_moving = started;
    loop {
        let mut all = vec![("this relay".to_owned(), progress(relay, purges.clone()).await)];
        if let Some(cluster) = cluster {
            let others = cluster.checks.erasure_progress(&purges).await.into_iter();
            all.extend(others.map(|(name, progress)| (format!("keeper {name}"), progress)));
        }
        all.retain(|(_, progress)| *progress != Progress::Erased);
        if all.iter().any(|(_, progress)| *progress == Progress::Erasing) {
            last_moving = Instant::now();
        }
        if all.is_empty() {
            return Ok(());
        }
        if last_moving.elapsed() > STUCK_TIMEOUT || started.elapsed() > LONGEST_WAIT {
            let told = all.into_iter().map(|(name, progress)| match progress {
                Progress::Stuck(cause) => format!("{name} ({})", cause.trim_end_matches('.')),
                Progress::Erased | Progress::Erasing => format!("{name} (it is still erasing)"),
            });
            bail!("{PURGED} {}. {REMEDY}", Vec::from_iter(told).join(" and "));
        }
        tokio::time::sleep(RECHECK + started.elapsed() / 50).await;
    }
}
