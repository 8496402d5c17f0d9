//! How far this keeper has got with erasing what was purged from a board.

use crate::relay::Relay;
use hub::Holdings;
use protocol::board::BoardId;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The purges of one board, as log entries.
#[derive(Clone, Serialize, Deserialize)]
pub struct Purges {
    pub board: BoardId,
    pub entries: Holdings,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    Erased,
    Erasing,
    Stuck(String),
}

/// How far this keeper has got.
pub async fn progress(relay: &Arc<Relay>, purges: Purges) -> Progress {
    let Purges { board, entries } = purges;
    // In this order: a purge is queued for erasure as it is written.
    let read =
        relay.read(move |reader| Ok(reader.holds(&entries)? && reader.is_erased(board)?)).await;
    let cannot_save = relay.trouble().map(|cause| cause.to_string());
    match read {
        Ok(true) => Progress::Erased,
        Ok(false) => {
            let trouble = relay.health().erasure_trouble.clone().or(cannot_save);
            trouble.map_or(Progress::Erasing, Progress::Stuck)
        }
        Err(error) => Progress::Stuck(error.to_string()),
    }
}
