//! Images. The relay checks that a name is its content's hash, and serves it as bytes that a browser
//! won't run.

use super::State;
use super::access::Access;
use super::failure::Failure;
use axum::body::Body;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use protocol::board::BlobId;
use tokio::sync::Semaphore;

/// Uploads are held in memory, so only so many are read at once.
static UPLOADS: Semaphore = Semaphore::const_new(8);

fn blob_in(path: &(String, String)) -> Result<BlobId, Failure> {
    path.1.parse().map_err(Failure::bad_request)
}

pub async fn get(
    app: State,
    Access { board, .. }: Access,
    Path(path): Path<(String, String)>,
) -> Result<impl IntoResponse, Failure> {
    let id = blob_in(&path)?;
    let blob = app.relay.read(move |reader| Ok(reader.blob(board, id)?)).await?;
    let blob = blob.ok_or(Failure::new(StatusCode::NOT_FOUND, "This board has no such image."))?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (header::CACHE_CONTROL, "private, max-age=31536000, immutable"),
    ];
    Ok((headers, blob))
}

pub async fn put(
    app: State,
    Access { board, caller, .. }: Access,
    Path(path): Path<(String, String)>,
    body: Body,
) -> Result<StatusCode, Failure> {
    let id = blob_in(&path)?;
    app.relay.with(|hub| hub.authorize_upload(board, caller, 0))?;
    let _turn = UPLOADS.acquire().await;
    let blob = super::body::read(body, app.limits.max_image_size, "The image").await?;
    if BlobId::of(&blob) != id {
        return Err(Failure::bad_request("The image's name is not the hash of its content."));
    }
    app.relay.save(|hub| hub.put_image(board, caller, blob)).await?;
    Ok(StatusCode::NO_CONTENT)
}
