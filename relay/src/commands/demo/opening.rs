//! Makes room for the first visitor, who arrives while the board is being filled.

use crate::commands::fill::fill;
use crate::remote::{Api, Session};
use anyhow::Result;
use client::Holding;
use drawing::geometry::bounds_of;
use kurbo::Rect;
use protocol::board::Change;
use protocol::session::Link;
use std::time::{Duration, Instant};

const TILE_PATIENCE: Duration = Duration::from_secs(5);
const GENTLE_STEP: Duration = Duration::from_millis(100);
const GENTLE_STEPS: usize = 300;
const CHANGES_A_STEP: usize = 800;

/// Has the relay draw its overview of an area now. An old tile is served at once, but a first one
/// would have to wait its turn in the fill. If this fails, the visitor only waits longer.
pub async fn draw_tiles(link: &Link, area: Rect) {
    let drawing = async {
        let mut session = Session::open(link, "Bot that looks ahead").await?;
        session.client.look_at(bounds_of(area));
        session.loaded().await?;
        for (region, holding) in Vec::from_iter(session.client.regions()) {
            if matches!(holding, Holding::Overview { .. }) {
                let path = format!("tiles/{}?deep={}", u64::from(region.cell), region.deep);
                let api = Api::of_board(link);
                tokio::task::spawn_blocking(move || api.get(&path).map(drop)).await??;
            }
        }
        anyhow::Ok(())
    };
    let _ = tokio::time::timeout(TILE_PATIENCE, drawing).await;
}

/// Fills slowly for half a minute, since the relays and the browser may share one small machine.
pub async fn fill_gently(
    session: &mut Session,
    changes: &mut impl Iterator<Item = Change>,
) -> Result<()> {
    for _ in 0..GENTLE_STEPS {
        let started = Instant::now();
        let some: Vec<_> = changes.by_ref().take(CHANGES_A_STEP).collect();
        if some.is_empty() {
            break;
        }
        fill(session, some.into_iter()).await?;
        session.run_for(GENTLE_STEP.saturating_sub(started.elapsed())).await?;
    }
    Ok(())
}
