//! History and purging. History shows what was deleted, so all of it is for the owner alone.

use super::State;
use super::access::Access;
use super::failure::Failure;
use crate::deleting::until_erased;
use crate::history::{self, Job, looking};
use axum::Json;
use axum::extract::Query;
use axum::http::header;
use axum::response::IntoResponse;
use hub::grant_of;
use protocol::board::Millis;
use protocol::region::Bounds;
use protocol::session::history::{Purge, Rewind, Rewound};
use protocol::session::{Cause, Refusal, Role};
use protocol::wire;
use serde::Deserialize;

const UNCACHED: [(header::HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

#[derive(Deserialize)]
pub struct Sight {
    at: Millis,
    left: i64,
    top: i64,
    right: i64,
    bottom: i64,
}

fn job(app: &State, access: &Access) -> Result<Job, Refusal> {
    if access.role != Role::Owner {
        return Err(Refusal::denied(Cause::NeedsOwnerLink));
    }
    Ok(Job { relay: app.relay.clone(), board: access.board, link: grant_of(access.caller.key) })
}

pub fn failure(error: anyhow::Error) -> Failure {
    error.downcast::<Refusal>().map_or_else(Failure::from, Failure::from)
}

/// The database's numbers are signed.
fn storable(time: Millis) -> Millis {
    time.min(i64::MAX as Millis)
}

pub async fn timeline(app: State, access: Access) -> Result<impl IntoResponse, Failure> {
    let Job { relay, board, .. } = job(&app, &access)?;
    let timeline = history::read(&relay, move |reader| looking::timeline(reader, board)).await;
    Ok((UNCACHED, Json(timeline.map_err(failure)?)))
}

pub async fn view(
    app: State,
    access: Access,
    Query(Sight { at, left, top, right, bottom }): Query<Sight>,
) -> Result<impl IntoResponse, Failure> {
    let Job { relay, board, .. } = job(&app, &access)?;
    let area = Bounds::new(left, top, right, bottom);
    let view =
        history::read(&relay, move |reader| looking::view(reader, board, storable(at), area));
    Ok((UNCACHED, wire::encode(&view.await.map_err(failure)?)))
}

pub async fn rewind(
    app: State,
    access: Access,
    Json(rewind): Json<Rewind>,
) -> Result<Json<Rewound>, Failure> {
    let job = job(&app, &access)?;
    let done = match rewind {
        Rewind::Restore { to } => job.restore(storable(to)).await,
        Rewind::TakeBack { id, after } => {
            let person = id.parse().map_err(Failure::bad_request)?;
            job.take_back(person, storable(after.unwrap_or(0))).await
        }
    };
    done.map(Json).map_err(failure)
}

pub async fn purge(app: State, access: Access, what: Json<Purge>) -> Result<Json<Purge>, Failure> {
    let job = job(&app, &access)?;
    let board = job.board;
    match what.0 {
        Purge::Board => _ = app.relay.enforce(|hub| hub.purge_board(board)).await?,
        Purge::Deleted => job.purge_deleted().await.map_err(failure)?,
    }
    until_erased(&app.relay, app.cluster.as_deref(), board).await?;
    Ok(what)
}
