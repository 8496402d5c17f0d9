//! Puts every request for a board through the hub's one access policy.

use super::App;
use super::failure::Failure;
use crate::relay::Relay;
use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::{HeaderMap, StatusCode, header, request::Parts};
use hub::Caller;
use protocol::board::{BoardId, PersonId};
use protocol::session::{Refusal, Role};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A relay is usually behind for only a moment, as when it starts or another joins.
const PATIENCE: Duration = Duration::from_secs(3);
const RECHECK: Duration = Duration::from_millis(20);

/// Proof that a request's key opens the `{board}` in its path. A handler asks for it as an argument.
pub struct Access {
    pub board: BoardId,
    pub caller: Caller,
    pub role: Role,
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    Some(headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?.trim())
}

/// Reads `KEY`, or `KEY.SECRET` with the secret that makes a browser a person.
pub fn caller_in(token: &str) -> Option<Caller> {
    let (key, person) = match token.split_once('.') {
        Some((key, secret)) => (key, Some(PersonId::of(secret.parse().ok()?))),
        None => (token, None),
    };
    Some(Caller { key: key.parse().ok()?, person })
}

/// Waits a little for a relay that is behind to catch up.
pub async fn until_serving(relay: &Relay) -> Result<(), Refusal> {
    let started = Instant::now();
    loop {
        let serving = relay.lock().hub.boards().standing().check();
        if serving.is_ok() || started.elapsed() > PATIENCE {
            return serving;
        }
        tokio::time::sleep(RECHECK).await;
    }
}

impl FromRequestParts<Arc<App>> for Access {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let path = parts.extract::<RawPathParams>().await.map_err(Failure::bad_request)?;
        let board = path.iter().find(|(name, _)| *name == "board").map(|(_, board)| board.parse());
        let token = bearer(&parts.headers).ok_or_else(|| {
            Failure::in_english(
                StatusCode::UNAUTHORIZED,
                "Send the link's key as Authorization: Bearer KEY.",
            )
        })?;
        let (Some(Ok(board)), Some(caller)) = (board, caller_in(token)) else {
            return Err(Refusal::WrongKey.into());
        };
        until_serving(&app.relay).await?;
        let role = app.relay.with(|hub| hub.authorize(board, caller))?;
        Ok(Self { board, caller, role })
    }
}
