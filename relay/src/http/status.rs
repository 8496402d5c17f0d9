use super::State;
use super::failure::Failure;
use crate::cluster::{KeeperState, Report};
use crate::status::{Custody, Member, Ring, Status, role};
use axum::Json;
use hub::Standing;

/// Says whether to send people here. What is wrong but doesn't stop that follows the "ok".
pub async fn health(app: State) -> Result<String, Failure> {
    let is_whole = app.relay.health().losses.is_empty();
    let hub = &app.relay.lock().hub;
    let mut warnings = hub.cluster().warnings();
    match (hub.boards().trouble(), hub.boards().standing()) {
        (Some(cause), _) | (None, Standing::Behind(cause)) => {
            return Err(Failure::unavailable(cause.clone()));
        }
        (None, Standing::Partial(cause)) => warnings.push(cause.to_string()),
        (None, Standing::Current) => {}
    }
    warnings.extend((!is_whole).then(|| "Some data is lost to damage.".into()));
    Ok(warnings.iter().fold("ok\n".into(), |text, warning| format!("{text}warning: {warning}\n")))
}

pub async fn report(app: State) -> Json<Status> {
    let name = app.relay.name.clone();
    let alone = Member {
        name: name.clone(),
        role: role(false),
        route: "self".into(),
        public_url: app.public_url.clone(),
    };
    let alone = Ring { members: vec![alone], ..Ring::default() };
    let ring = app.cluster.as_ref().map_or(alone, |cluster| cluster.status());
    let health = app.relay.health().clone();
    let hub = &app.relay.lock().hub;
    let stats = hub.stats();
    let (standing, standing_cause) = match hub.boards().standing() {
        Standing::Current => ("current", None),
        Standing::Partial(cause) => ("partial", Some(cause.to_string())),
        Standing::Behind(cause) => ("behind", Some(cause.to_string())),
    };
    let unerased = health
        .erasure_trouble
        .map(|cause| format!("purged content is still on the disk: {cause}."));
    Json(Status {
        name,
        version: env!("CARGO_PKG_VERSION").into(),
        role: role(hub.boards().is_edge()),
        browsers: stats.browsers,
        boards_open: stats.boards_open,
        cells_held: stats.cells_held,
        custody: hub
            .custody()
            .into_iter()
            .map(|(holders, cells)| Custody { cells, holders })
            .collect(),
        objects_in_memory: stats.objects_in_memory,
        bytes_fed_to_edges: stats.bytes_fed_to_edges,
        unsaved_edits: stats.unsaved_edits,
        reconciled: hub.boards().is_current(),
        trouble: hub.boards().trouble().map(ToString::to_string),
        standing: standing.into(),
        standing_cause,
        damage: hub.boards().damage().map(str::to_owned),
        losses: health.losses,
        warnings: hub.cluster().warnings().into_iter().chain(unerased).collect(),
        mends: health.mends,
        edits: stats.edits,
        live_updates: stats.live_updates,
        live_updates_from_other_relays: stats.remote_live_updates,
        entries_caught_up: stats.caught_up_entries,
        ring,
    })
}

pub async fn check(app: State) -> Json<Report> {
    Json(match &app.cluster {
        Some(cluster) => cluster.checks.check().await,
        None => vec![(app.relay.name.clone(), KeeperState::of(&app.relay).await.ok())],
    })
}
