use super::State;
use super::failure::Failure;
use crate::cluster::{KeeperState, Report};
use crate::status::{Custody, Member, Ring, Status, role};
use axum::Json;
use axum::http::StatusCode;

pub async fn health(app: State) -> Result<&'static str, Failure> {
    match app.relay.lock().hub.trouble() {
        Some(trouble) => Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, trouble)),
        None => Ok("ok\n"),
    }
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
    let hub = &app.relay.lock().hub;
    let stats = hub.stats();
    Json(Status {
        name,
        version: env!("CARGO_PKG_VERSION").into(),
        role: role(hub.is_edge()),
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
        reconciled: hub.is_reconciled(),
        trouble: hub.trouble().map(str::to_owned),
        edits: stats.edits,
        live_updates: stats.live_updates,
        live_updates_from_other_relays: stats.remote_live_updates,
        entries_caught_up: stats.caught_up_entries,
        ring,
    })
}

pub async fn check(app: State) -> Json<Report> {
    Json(match &app.cluster {
        Some(cluster) => cluster.check().await,
        None => vec![(app.relay.name.clone(), KeeperState::of(&app.relay).await.ok())],
    })
}
