use super::App;
use super::failure::Failure;
use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::{HeaderMap, StatusCode, header, request::Parts};
use protocol::board::{BoardId, Key};
use protocol::session::{Refusal, Role};
use std::sync::Arc;

/// Proof that a request's key opens the `{board}` in its path. A handler asks for it as an argument.
pub struct Access {
    pub board: BoardId,
    pub key: Key,
    pub role: Role,
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    Some(headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?.trim())
}

impl FromRequestParts<Arc<App>> for Access {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let path = parts.extract::<RawPathParams>().await.map_err(Failure::bad_request)?;
        let board = path.iter().find(|(name, _)| *name == "board").map(|(_, board)| board.parse());
        let key = bearer(&parts.headers).ok_or_else(|| {
            Failure::new(
                StatusCode::UNAUTHORIZED,
                "Send the link's key as Authorization: Bearer KEY.",
            )
        })?;
        let (Some(Ok(board)), Ok(key)) = (board, key.parse()) else {
            return Err(Refusal::WrongKey.into());
        };
        let role = app.relay.with(|hub| hub.access(board, key))?;
        Ok(Self { board, key, role })
    }
}
