//! Making boards, and reading and replacing their links.

use super::State;
use super::access::Access;
use super::failure::Failure;
use crate::random;
use axum::Json;
use protocol::board::{BoardId, Key};
use protocol::session::Role;
use protocol::session::hub::Keys;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NewBoard {
    pub title: String,
}

/// A board's id and those of its keys that the asker may have.
#[derive(Serialize, Deserialize)]
pub struct BoardKeys {
    pub board: String,
    pub owner: Option<String>,
    pub edit: Option<String>,
    pub view: Option<String>,
}

#[derive(Deserialize)]
pub struct Rotation {
    rotate: Role,
}

pub async fn create(app: State, Json(new): Json<NewBoard>) -> Result<Json<BoardKeys>, Failure> {
    let (board, keys) = (BoardId(random::bytes()), random::keys());
    app.relay.save(|hub| hub.create_board(board, keys, &new.title)).await?;
    tracing::info!(%board, "a board was made");
    links(app, Access { board, key: keys.owner, role: Role::Owner }).await
}

pub async fn links(app: State, access: Access) -> Result<Json<BoardKeys>, Failure> {
    let links = app.relay.with(|hub| hub.links(access.board, access.key))?;
    let text = |key: Option<Key>| key.map(|key| key.to_string());
    Ok(Json(BoardKeys {
        board: access.board.to_string(),
        owner: text(links.owner),
        edit: text(links.edit),
        view: text(links.view),
    }))
}

pub async fn rotate(
    app: State,
    access: Access,
    Json(Rotation { rotate }): Json<Rotation>,
) -> Result<Json<BoardKeys>, Failure> {
    let fresh = Keys { owner: access.key, ..random::keys() };
    app.relay.save(|hub| hub.rotate(access.board, fresh, rotate)).await?;
    tracing::info!(board = %access.board, link = ?rotate, "a link was replaced");
    links(app, access).await
}
