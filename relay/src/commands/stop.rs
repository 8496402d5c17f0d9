//! Stopping a relay without losing work.

use crate::relay::Relay;
use anyhow::{Result, bail, ensure};
use protocol::session::{Cause, Refusal};
use std::time::{Duration, Instant};

/// How long a relay that is told to stop waits for its last edits to be saved, and its goodbyes sent.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

const HAND_OVER_REPORTS: Duration = Duration::from_secs(30);

#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

pub async fn shut_down(relay: &Relay) -> Result<()> {
    tracing::info!("stopping");
    let drained = async {
        let _ = relay.flushed().await;
        dismiss_everyone(relay);
        let flushed = relay.flushed().await;
        // A stalled socket needs no goodbye.
        for _ in (0..50).take_while(|_| relay.lock().sockets.count() > 0) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        flushed
    };
    let saved = matches!(tokio::time::timeout(STOP_TIMEOUT, drained).await, Ok(Ok(())));
    if let Err(error) = relay.close().await {
        tracing::warn!("boards.sqlite is not whole without the files beside it: {error:#}");
    }
    ensure!(
        saved,
        "stopped with edits that could not be saved; their authors' browsers still have them"
    );
    Ok(())
}

fn dismiss_everyone(relay: &Relay) {
    relay.with(|hub| hub.close_all(&Refusal::later(Cause::Stopping)));
}

/// Waits until another relay has all that an edge holds, or for a second signal.
pub async fn hand_over(relay: &Relay) -> Result<()> {
    let mut forced = std::pin::pin!(stop_signal()?);
    let mut report_at = Instant::now() + Duration::from_secs(2);
    relay.with(|hub| hub.begin_hand_over());
    loop {
        let (only_here, alone) =
            relay.with(|hub| (hub.entries_only_here(), hub.cluster().is_alone()));
        if only_here == 0 {
            return Ok(());
        }
        // With nowhere else to go, people may as well go on drawing here.
        if !alone {
            dismiss_everyone(relay);
        }
        if Instant::now() >= report_at {
            report_at += HAND_OVER_REPORTS;
            tracing::warn!(
                "not stopping: this edge holds {only_here} edits that no other relay has. Start a \
                 keeper, or signal again to stop anyway"
            );
        }
        tokio::select! {
            () = tokio::time::sleep(Duration::from_millis(50)) => {}
            () = &mut forced => bail!(
                "stopped with {only_here} edits unsaved; their authors' browsers still have them"
            ),
        }
    }
}
