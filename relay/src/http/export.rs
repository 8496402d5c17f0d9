//! Exports. Each is written to a spool first, so that a failure is an error and not half a
//! download, and the notes on what was left out can go in a header.

use super::State;
use super::access::Access;
use super::body::{self, Content};
use super::failure::Failure;
use crate::export::{Export, Format, Part, parse_region};
use crate::painter;
use crate::relay::Relay;
use crate::transfer::{Folder, Spool, Turn, Turns, off_thread};
use axum::body::Body;
use axum::extract::Query;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::IntoResponse;
use drawing::render::Options;
use drawing::{Theme, kinds};
use hub::{Standing, Store};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::board::BoardId;
use protocol::session::{Cause, Refusal, Role};
use serde::Deserialize;
use std::io::{BufWriter, IntoInnerError};
use std::sync::Arc;
use tokio::sync::oneshot;

pub const NOTES: HeaderName = HeaderName::from_static("quadboard-notes");

const UNSAVED: &str = "The relay can't save just now, so the latest edits may be missing.";

/// Proxies refuse long headers.
const MAX_NOTES_LENGTH: usize = 1000;
const BUFFER_BYTES: usize = 256 * 1024;

/// Writing one takes a core and a raster's memory. Sending one takes only its board's share of disk.
static WRITING: Turns = Turns::new(2, 1);

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeName {
    #[default]
    Light,
    Dark,
}

impl From<ThemeName> for Theme {
    fn from(name: ThemeName) -> Self {
        match name {
            ThemeName::Light => Self::Light,
            ThemeName::Dark => Self::Dark,
        }
    }
}

#[derive(Deserialize)]
pub struct Wanted {
    format: Format,
    region: Option<String>,
    frame: Option<String>,
    #[serde(default)]
    theme: ThemeName,
    #[serde(default)]
    transparent: bool,
    scale: Option<f64>,
}

/// `selection` is the body of a POST: object ids with commas between them.
pub async fn send(
    app: State,
    Access { board, role, .. }: Access,
    Query(wanted): Query<Wanted>,
    selection: Body,
) -> Result<impl IntoResponse, Failure> {
    let Wanted { format, theme, transparent, scale, .. } = wanted;
    if scale.is_some_and(|scale| !(1e-9..=64.0).contains(&scale)) {
        return Err(Failure::bad_request("The scale must be above 0, and at most 64."));
    }
    let relay = app.relay.clone();
    let selection =
        body::receive(&relay, board, selection, body::MAX_EXPORT_POST, Content::Request).await?;
    let Ready { folder, spool, turn, mut notes } = get_ready(&relay, board).await?;
    let selection = off_thread(move || selection.read_all()).await.map_err(body::failure)?;
    let part = part(&relay, board, &wanted, String::from_utf8_lossy(&selection).trim()).await?;
    let title = relay.with(|hub| hub.title(board))?;
    let disposition = disposition(&title, format);
    let (theme, is_for_viewer) = (theme.into(), role == Role::View);
    let options = Options { title, area: None, theme, transparent, scale, is_for_viewer };
    let export = Export { board, format, part, options };
    let written = write(&relay, export, folder, spool, turn).await.map_err(body::failure)?;
    let length = written.spool.length();
    notes.extend(written.notes);

    let notes: String = notes.join("\n").chars().take(MAX_NOTES_LENGTH).collect();
    let headers = [
        (header::CONTENT_TYPE, format.media_type().to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, disposition),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'".to_owned()),
        (header::CACHE_CONTROL, "no-store".to_owned()),
        (NOTES, utf8_percent_encode(&notes, NON_ALPHANUMERIC).to_string()),
    ];
    Ok((headers, body::send(Arc::new(written.spool)).await?))
}

/// All of a board as a `.quadboard` file for someone with a role, and the notes on it.
pub async fn whole(
    relay: &Arc<Relay>,
    board: BoardId,
    role: Role,
) -> Result<(Spool, Vec<String>), Failure> {
    let Ready { folder, spool, turn, notes } = get_ready(relay, board).await?;
    let options = Options { is_for_viewer: role == Role::View, ..Options::default() };
    let export = Export { board, format: Format::Quadboard, part: Part::Board, options };
    let written = write(relay, export, folder, spool, turn).await.map_err(body::failure)?;
    Ok((written.spool, [notes, written.notes].concat()))
}

struct Ready {
    folder: Folder,
    spool: Spool,
    turn: Turn,
    /// On why the relay may not have all of the board.
    notes: Vec<String>,
}

async fn get_ready(relay: &Relay, board: BoardId) -> Result<Ready, Failure> {
    // A relay whose disk is failing is just the one to get a copy from.
    let can_save = relay.trouble().is_none() && relay.flushed().await.is_ok();
    let head = WRITING.queue(board).await;
    let folder = Folder::best(relay.folder.path());
    let spool = Spool::growing(folder.clone(), board).await.map_err(body::failure)?;
    let turn = head.take_turn().await;

    let notes = Vec::from_iter(match relay.lock().hub.boards().standing() {
        Standing::Behind(cause) => return Err(Refusal::later(cause.clone()).into()),
        Standing::Partial(cause) => Some(format!("{cause} So this export may be incomplete.")),
        Standing::Current if can_save => None,
        Standing::Current => Some(UNSAVED.to_owned()),
    });
    Ok(Ready { folder, spool, turn, notes })
}

struct Written {
    spool: Spool,
    notes: Vec<String>,
}

/// Writes on a thread of its own, which gives up if this future is dropped.
async fn write(
    relay: &Relay,
    export: Export,
    folder: Folder,
    spool: Spool,
    turn: Turn,
) -> anyhow::Result<Written> {
    let (reader, (waiter, _waiting)) = (relay.folder.reader()?, oneshot::channel::<()>());
    let written = painter::run("export", move || {
        let (_turn, mut out) = (turn, BufWriter::with_capacity(BUFFER_BYTES, spool));
        let notes = export.write(&reader, folder, &|| waiter.is_closed(), &mut out)?;
        let spool = out.into_inner().map_err(IntoInnerError::into_error)?.finished();
        Ok(Written { spool, notes })
    });
    written.await?
}

async fn part(
    relay: &Arc<Relay>,
    board: BoardId,
    wanted: &Wanted,
    selection: &str,
) -> Result<Part, Failure> {
    if !selection.is_empty() {
        let ids = selection.split(',').map(|id| id.trim().parse()).collect::<Result<_, _>>();
        return Ok(Part::Selection(ids.map_err(Failure::bad_request)?));
    }
    match (&wanted.region, &wanted.frame) {
        (None, None) => Ok(Part::Board),
        (Some(region), None) => {
            Ok(Part::Region(parse_region(region).map_err(Failure::bad_request)?))
        }
        (None, Some(id)) => {
            let id = id.parse().map_err(Failure::bad_request)?;
            let found = relay.read(move |reader| Ok(reader.object(board, id)?)).await?;
            let frame =
                found.filter(|frame| kinds::of(frame).holds_others && frame.bounds().is_some());
            frame.map(Part::Frame).ok_or(Failure::new(StatusCode::NOT_FOUND, Cause::NoSuchFrame))
        }
        (Some(_), Some(_)) => Err(Failure::bad_request("Name a region or a frame, not both.")),
    }
}

fn disposition(title: &str, format: Format) -> String {
    let name = if title.trim().is_empty() { "board" } else { title.trim() };
    format!(
        "attachment; filename*=UTF-8''{}.{}",
        utf8_percent_encode(name, NON_ALPHANUMERIC),
        format.extension()
    )
}
