//! Starts a relay, and the tasks and threads that keep it going.

use crate::relay::Relay;
use crate::repairing::Repairer;
use crate::saving::Saver;
use crate::scrubbing::scrub_for_ever;
use crate::storage::DataFolder;
use anyhow::Result;
use hub::Limits;
use std::sync::Arc;

pub fn start(name: String, folder: DataFolder, limits: Limits) -> Result<Arc<Relay>> {
    // The writer comes first, since it brings an older folder up to date.
    let writer = folder.exists().then(|| folder.writer()).transpose()?;
    let (relay, jobs) = Relay::new(name, folder, limits)?;
    let relay = Arc::new(relay);
    if let Some(writer) = writer {
        let (repairer, database) = (Arc::new(Repairer::default()), relay.folder.database.clone());
        let saver = Saver::new(relay.clone(), repairer.clone(), writer);
        let thread = |name: &str| std::thread::Builder::new().name(name.into());
        thread("writer").spawn(move || saver.run(&jobs))?;
        tokio::spawn(relay.clone().watch_for_damage());
        tokio::spawn(repairer.run(relay.clone()));
        thread("scrub").spawn(move || scrub_for_ever(&database))?;
    }
    tokio::spawn(tokio::task::unconstrained(relay.clone().sweep()));
    tokio::spawn(relay.clone().tick());
    Ok(relay)
}
