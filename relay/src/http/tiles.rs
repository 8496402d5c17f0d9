//! Overview tiles. One that is out of date is served at once, and says so, while it is redrawn. So is a
//! rough picture in place of one that would take a while.

use super::State;
use super::access::Access;
use super::export::ThemeName;
use super::failure::Failure;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use drawing::render::overview::Rendition;
use hub::Store;
use protocol::region::{Cell, Region};
use serde::Deserialize;
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

const STALE: HeaderName = HeaderName::from_static("quadboard-stale");
const DEFAULT_BUDGET: usize = 20_000;

/// How long to wait for a tile when there is none to show meanwhile.
const WAIT_FOR_FIRST: Duration = Duration::from_secs(2);
/// An idle relay redraws in about this long, which saves sending the old tile as well.
const WAIT_FOR_NEWER: Duration = Duration::from_millis(200);

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    deep: bool,
    /// The digest that the viewer was told of.
    v: Option<u64>,
    budget: Option<usize>,
    #[serde(default)]
    theme: ThemeName,
}

pub async fn get(
    app: State,
    Access { board, .. }: Access,
    Path((_, cell)): Path<(String, u64)>,
    Query(wanted): Query<Wanted>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    let region =
        Region { cell: Cell::try_from(cell).map_err(Failure::bad_request)?, deep: wanted.deep };
    let (relay, budget) = (&app.relay, wanted.budget.unwrap_or(DEFAULT_BUDGET));
    let look_up = || {
        let tiles = relay.tiles.clone();
        relay.read(move |reader| {
            Ok((
                reader.summary(board, region.cell)?.of_region(region),
                tiles.stored(board, region, budget),
            ))
        })
    };
    // A relay that can't save can still show what it has.
    let is_flushed =
        matches!(tokio::time::timeout(WAIT_FOR_FIRST, relay.flushed()).await, Ok(Ok(())));
    let (summary, mut tile) = look_up().await?;
    if summary.count == 0 && is_flushed {
        return Ok((StatusCode::NO_CONTENT, [(header::CACHE_CONTROL, "no-store")]).into_response());
    }
    let rough = || {
        let tiles = relay.tiles.clone();
        relay.read(move |reader| tiles.rough(reader, board, region, budget))
    };
    let drawn_within = async |patience| {
        tokio::time::timeout(patience, relay.tiles.drawn(board, region)).await.is_ok()
    };
    let mut current = summary.digest;
    if tile.as_ref().is_none_or(|tile| tile.digest != current) {
        if tile.is_none()
            && relay.tiles.is_behind()
            && let Some(rough) = rough().await?
        {
            relay.tiles.want_later(board, region);
            return Ok(respond(&rough, None, false, wanted.theme, &request));
        }
        let waiting = relay.tiles.want(board, region);
        let mut is_drawn = (tile.is_none() || waiting == 0) && drawn_within(WAIT_FOR_NEWER).await;
        if tile.is_none() && !is_drawn {
            if let Some(rough) = rough().await? {
                return Ok(respond(&rough, None, false, wanted.theme, &request));
            }
            is_drawn = drawn_within(WAIT_FOR_FIRST - WAIT_FOR_NEWER).await;
        }
        if is_drawn {
            let (later, redrawn) = look_up().await?;
            tile = redrawn;
            current = tile
                .as_ref()
                .map(|tile| tile.digest)
                .filter(|&d| d == later.digest)
                .unwrap_or(current);
        }
    }
    let Some(tile) = tile else {
        let building =
            Failure::in_english(StatusCode::SERVICE_UNAVAILABLE, "This tile is being drawn.");
        return Ok(([(header::RETRY_AFTER, "1")], building).into_response());
    };

    let is_fresh = is_flushed && tile.digest == current || Some(tile.digest) == wanted.v;
    Ok(respond(&tile.rendition, Some(tile.digest), is_fresh, wanted.theme, &request))
}

/// A rough picture has no digest.
fn respond(
    rendition: &Rendition,
    digest: Option<u64>,
    is_fresh: bool,
    theme: ThemeName,
    request: &HeaderMap,
) -> Response {
    let (name, size) = (digest.unwrap_or_else(|| xxh3_64(&rendition.rows)), rendition.png_size());
    // A cache keeps a response's headers across a 304, so staleness must be part of the tag.
    let tag = format!("\"{name:x}-{size}-{theme:?}-{is_fresh}\"");
    // Asking each time is what lets a revoked link, or a purge, take effect.
    let headers = [(header::CACHE_CONTROL, "private, no-cache"), (header::ETAG, &tag)];
    let stale = (!is_fresh).then_some([(STALE, "1")]);
    if request.get(header::IF_NONE_MATCH).is_some_and(|held| *held == tag) {
        return (StatusCode::NOT_MODIFIED, stale, headers, ()).into_response();
    }
    let png = rendition.to_png(theme.into());
    (stale, headers, [(header::CONTENT_TYPE, "image/png")], png).into_response()
}
