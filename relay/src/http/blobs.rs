//! Images. The relay checks that a name is its content's hash, and serves it as bytes that a browser
//! won't run.
//!
//! An editing link gets the file as it is stored. A view link gets no metadata, and only the parts
//! that objects show, unless its holder has the pen.

use super::State;
use super::access::Access;
use super::body::{self, Content};
use super::failure::Failure;
use crate::images::{self, ViewersCopy};
use crate::relay::Relay;
use crate::storage::IMAGE_CHUNK_BYTES;
use crate::transfer::{Turns, off_thread};
use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use drawing::Part;
use drawing::render::redact::Shown;
use protocol::board::{BlobId, BoardId};
use protocol::session::{Cause, Refusal, Role};
use std::sync::Arc;

/// The parts that a view link's copy holds, so that a page knows when to ask for another.
const SHOWN: HeaderName = HeaderName::from_static("quadboard-shown");
/// Proxies refuse long headers.
const MOST_PARTS_LISTED: usize = 32;

/// An upload is in memory only from when it has all arrived until it is saved.
static SAVING: Turns = Turns::new(3, 1);
/// Of the relay's readers, so that a crowd's downloads hold up nothing else that reads.
static SENDING: Turns = Turns::new(5, 4);

fn blob_in(path: &(String, String)) -> Result<BlobId, Failure> {
    path.1.parse().map_err(Failure::bad_request)
}

pub async fn get(
    app: State,
    Access { board, role, caller, .. }: Access,
    Path(path): Path<(String, String)>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    let (relay, id) = (&app.relay, blob_in(&path)?);
    let shown = match role {
        Role::Edit | Role::Owner => None,
        Role::View if relay.with(|hub| hub.may_write(board, caller))? => Some(Shown::whole()),
        Role::View => Some(images::shown(relay, board, id).await?),
    };
    let length = relay.read(move |reader| Ok(reader.image_size(board, id)?)).await?;
    let is_hidden = shown.as_ref().is_some_and(|shown| shown.parts().is_empty());
    let length = length.filter(|_| !is_hidden).ok_or_else(|| not_found(relay))?;

    let parts = shown.iter().flat_map(Shown::parts).map(Part::to_string).collect::<Vec<_>>();
    let tag = format!("\"{}\"", BlobId::of(format!("{id} {}", parts.join(" ")).as_bytes()));
    let listed = parts[..parts.len().min(MOST_PARTS_LISTED)].join(" ");
    // Asking each time is what lets a revoked link, a purge or a new crop take effect.
    let validity = (
        [(header::CACHE_CONTROL, "private, no-cache"), (header::ETAG, &tag)],
        shown.is_some().then_some([(SHOWN, listed)]),
    );
    if is_among(&tag, &request) {
        return Ok((StatusCode::NOT_MODIFIED, validity, ()).into_response());
    }

    let copy = match shown {
        Some(shown) => images::copy_for_viewers(relay, board, id, shown).await,
        None => Ok(ViewersCopy::AsStored),
    };
    let (length, body) = match copy.map_err(body::failure)? {
        ViewersCopy::AsStored => (length, stored(relay.clone(), board, id, length).await?),
        ViewersCopy::Made(spool) => (spool.length(), body::send(spool).await?),
        ViewersCopy::Unreadable => {
            return Err(Failure::new(StatusCode::UNPROCESSABLE_ENTITY, Cause::ImageUnreadable));
        }
    };
    let content = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_LENGTH, &length.to_string()),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    ];
    Ok((validity, content, body).into_response())
}

pub fn not_found(relay: &Relay) -> Failure {
    match relay.lock().hub.may_lack_images() {
        true => Refusal::later(Cause::ImageNotHereYet).into(),
        false => Failure::new(StatusCode::NOT_FOUND, Cause::NoSuchImage),
    }
}

/// A proxy that compresses may have made the tag a weak one.
pub fn is_among(tag: &str, request: &HeaderMap) -> bool {
    let held = request.get(header::IF_NONE_MATCH).and_then(|held| held.to_str().ok());
    held.is_some_and(|held| held.split(',').any(|held| held.trim().trim_start_matches("W/") == tag))
}

async fn stored(
    relay: Arc<Relay>,
    board: BoardId,
    id: BlobId,
    length: u64,
) -> Result<Body, Failure> {
    let chunk_at = move |start: u64| {
        let (relay, index) = (relay.clone(), start / IMAGE_CHUNK_BYTES as u64);
        async move {
            let _turn = SENDING.take(board).await;
            let chunk = relay.read(move |reader| Ok(reader.image_chunk(board, id, index)?)).await?;
            chunk.ok_or_else(|| anyhow::anyhow!("the image was purged"))
        }
    };
    body::send_in_pieces(length, chunk_at).await
}

pub async fn put(
    app: State,
    Access { board, caller, .. }: Access,
    Path(path): Path<(String, String)>,
    body: Body,
) -> Result<StatusCode, Failure> {
    let (relay, id, limit) = (app.relay.clone(), blob_in(&path)?, app.limits.max_image_size);
    let declared = axum::body::HttpBody::size_hint(&body).lower();
    relay.with(|hub| hub.authorize_upload(board, caller, declared.min(limit.0)))?;
    let spool = body::receive(&relay, board, body, limit, Content::Image).await?;
    let turn = if spool.is_on_disk() { Some(SAVING.take(board).await) } else { None };
    // The hub keeps the image until it is saved, so the turn must outlast a browser that leaves.
    let saving = tokio::spawn(async move {
        let read = off_thread(move || spool.read_all().map(|bytes| (BlobId::of(&bytes), bytes)));
        let (hash, bytes) = read.await.map_err(body::failure)?;
        if hash != id {
            return Err(Failure::bad_request("The image's name is not the hash of its content."));
        }
        relay.save(|hub| hub.put_image(board, caller, bytes.into())).await?;
        drop(turn);
        Ok(StatusCode::NO_CONTENT)
    });
    saving.await.map_err(body::failure)?
}
