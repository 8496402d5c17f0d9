//! Making boards, and reading and replacing their links.

use super::State;
use super::access::{Access, until_serving};
use super::failure::Failure;
use crate::random;
use axum::Json;
use hub::Keys;
use protocol::board::{BoardId, Key};
use protocol::session::Role;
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
    /// The new owner key. An owner who chooses it isn't locked out if the answer is lost.
    owner: Option<String>,
}

pub async fn create(app: State, Json(new): Json<NewBoard>) -> Result<Json<BoardKeys>, Failure> {
    let (board, keys) = (BoardId(random::bytes()), random::keys());
    until_serving(&app.relay).await?;
    app.relay.save(|hub| hub.create_board(board, keys, &new.title)).await?;
    tracing::info!(%board, "a board was made");
    keys_of(&app, board, keys.owner)
}

pub async fn links(app: State, access: Access) -> Result<Json<BoardKeys>, Failure> {
    keys_of(&app, access.board, access.caller.key)
}

fn keys_of(app: &State, board: BoardId, key: Key) -> Result<Json<BoardKeys>, Failure> {
    let links = app.relay.with(|hub| hub.links(board, key))?;
    let text = |key: Option<Key>| key.map(|key| key.to_string());
    Ok(Json(BoardKeys {
        board: board.to_string(),
        owner: text(links.owner),
        edit: text(links.edit),
        view: text(links.view),
    }))
}

pub async fn rotate(
    app: State,
    access: Access,
    Json(Rotation { rotate, owner: chosen }): Json<Rotation>,
) -> Result<Json<BoardKeys>, Failure> {
    let (board, owner, random) = (access.board, access.caller.key, random::keys());
    let chosen = chosen.map(|key| key.parse()).transpose().map_err(Failure::bad_request)?;
    let fresh = Keys { owner: chosen.unwrap_or(random.owner), ..random };
    app.relay.enforce(|hub| hub.rotate(board, owner, fresh, rotate)).await?;
    tracing::info!(%board, link = ?rotate, "a link was replaced");
    keys_of(&app, board, if rotate == Role::Owner { fresh.owner } else { owner })
}
