//! The picture of a first screen that a page shows while its wasm arrives.

use super::State;
use super::access::Access;
use super::export::ThemeName;
use super::failure::Failure;
use crate::glimpse::{self, PATIENCE, Screen};
use axum::extract::Query;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use drawing::file::media_type;
use kurbo::Size;
use protocol::region::COORDINATE_LIMIT;
use protocol::session::View;
use serde::Deserialize;

const MAX_SIDE: u16 = 2560;

#[derive(Deserialize)]
pub struct Wanted {
    /// As a link has it.
    at: Option<String>,
    width: u16,
    height: u16,
    #[serde(default)]
    theme: ThemeName,
}

pub async fn get(
    app: State,
    Access { board, .. }: Access,
    Query(Wanted { at, width, height, theme }): Query<Wanted>,
) -> Result<Response, Failure> {
    if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        return Err(Failure::bad_request(format!("A side is from 1 to {MAX_SIDE} pixels.")));
    }
    let is_on_board = |it: &View| {
        it.x.abs().max(it.y.abs()) <= COORDINATE_LIMIT as f64 && (1e-4..=32.0).contains(&it.zoom)
    };
    let bad_place = || Failure::bad_request("`at` is X,Y,ZOOM, with a zoom from 0.0001 to 32.");
    let at = at.map(|at| View::parse(&at).filter(is_on_board).ok_or_else(bad_place)).transpose()?;
    let size = Size::new(width.into(), height.into());
    let picture = glimpse::picture(&app.relay, Screen { board, at, size, theme: theme.into() });
    let uncached = (header::CACHE_CONTROL, "no-store");
    Ok(match tokio::time::timeout(PATIENCE, picture).await {
        Ok(Ok(Some(file))) => {
            let kind = (header::CONTENT_TYPE, media_type(&file).unwrap_or_default());
            ([uncached, kind], file).into_response()
        }
        Ok(Err(error)) => return Err(error.into()),
        Ok(Ok(None)) | Err(_) => (StatusCode::NO_CONTENT, [uncached]).into_response(),
    })
}
