//! Importing a PDF, and the pictures of its pages. A view link gets only those that the board shows.

use super::State;
use super::access::Access;
use super::blobs::{is_among, not_found};
use super::body::{self, Content};
use super::failure::Failure;
use crate::pdf::{self, Upload};
use crate::transfer::{Turn, Turns};
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytesize::ByteSize;
use drawing::file::media_type;
use drawing::pages::{MAX_PDF_BYTES, PageId, PagePiece};
use protocol::session::{Cause, Role};
use protocol::wire;
use serde::Deserialize;

/// Each has a child process.
static IMPORTING: Turns = Turns::new(2, 1);

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    pages: String,
    /// How many bytes at the body's start are the password. Proxies log addresses and headers.
    #[serde(default)]
    password_bytes: u16,
    /// Stores nothing, and gives no pages.
    #[serde(default)]
    count_only: bool,
}

#[derive(Deserialize)]
pub struct Wanted {
    level: u8,
    #[serde(default)]
    column: u32,
    #[serde(default)]
    row: u32,
}

impl From<pdf::Error> for Failure {
    fn from(error: pdf::Error) -> Self {
        match error {
            pdf::Error::Refused(cause) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause),
            error => body::failure(error),
        }
    }
}

/// Stores the chosen pages. Gives the file's count of pages, and an object for each to put on the board.
pub async fn import(
    app: State,
    Access { board, caller, .. }: Access,
    Query(choice): Query<Choice>,
    body: Body,
) -> Result<impl IntoResponse, Failure> {
    let (relay, most_bytes) = (&app.relay, app.limits.max_image_size.0);
    relay.with(|hub| hub.authorize_upload(board, caller, 0))?;
    let limit = ByteSize(MAX_PDF_BYTES as u64);
    let spool = body::receive(relay, board, body, limit, Content::Pdf).await?;
    let (mut upload, mut turn) = holding(IMPORTING.take(board).await, move || {
        let mut upload = Upload::open(&spool, choice.password_bytes)?;
        if !choice.count_only {
            upload.choose(&choice.pages)?;
        }
        Ok(upload)
    })
    .await?;

    let mut pages = Vec::new();
    while !upload.is_done() {
        let (file, objects);
        (((file, objects), upload), turn) =
            holding(turn, move || Ok((upload.next_part(most_bytes)?, upload))).await?;
        relay.with(|hub| hub.authorize_upload(board, caller, file.len() as u64))?;
        relay.save(|hub| hub.put_image(board, caller, file.into())).await?;
        pages.extend(objects);
    }
    Ok(([(header::CACHE_CONTROL, "no-store")], wire::encode(&(upload.count, pages))))
}

/// Works on another thread. The turn lasts as long as that does, even if the caller leaves.
async fn holding<T: Send + 'static>(
    turn: Turn,
    work: impl FnOnce() -> Result<T, pdf::Error> + Send + 'static,
) -> Result<(T, Turn), Failure> {
    let working = tokio::task::spawn_blocking(move || work().map(|result| (result, turn)));
    Ok(working.await.map_err(body::failure)??)
}

pub async fn page(
    app: State,
    Access { board, role, .. }: Access,
    Path((_, blob, index)): Path<(String, String, u32)>,
    Query(Wanted { level, column, row }): Query<Wanted>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    let (relay, blob) = (&app.relay, blob.parse().map_err(Failure::bad_request)?);
    let piece = PagePiece::new(PageId { blob, index }, level, column, row);
    let piece = piece.ok_or_else(|| Failure::bad_request("A page has no such level or piece."))?;
    if role == Role::View && !pdf::is_shown(relay, board, piece.page).await? {
        return Err(Failure::new(StatusCode::NOT_FOUND, Cause::NoSuchPage));
    }
    let stored = relay.read(move |reader| Ok(reader.image_size(board, blob)?)).await?;
    stored.ok_or_else(|| not_found(relay))?;

    // Asking each time is what lets a revoked link, a purge or a delete take effect.
    let tag = concat!('"', env!("CARGO_PKG_VERSION"), '"');
    let validity = [(header::CACHE_CONTROL, "private, no-cache"), (header::ETAG, tag)];
    if is_among(tag, &request) {
        return Ok((StatusCode::NOT_MODIFIED, validity, ()).into_response());
    }
    let picture = pdf::picture(relay, board, piece).await?;
    let kind = if media_type(&picture) == Some("image/jpeg") { "image/jpeg" } else { "image/png" };
    Ok((validity, [(header::CONTENT_TYPE, kind)], picture).into_response())
}
