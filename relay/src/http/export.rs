//! Exports. Each is written to a nameless file first, so that a failure is an error and not half a
//! download, and the notes on what was left out can go in a header.

use super::State;
use super::access::Access;
use super::failure::Failure;
use crate::export::{Export, Format, Part, parse_region};
use crate::painter;
use crate::relay::Relay;
use axum::body::Body;
use axum::extract::Query;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::IntoResponse;
use drawing::Theme;
use drawing::render::Options;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::board::{BoardId, Kind};
use protocol::session::hub::Store;
use serde::Deserialize;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit, mpsc, oneshot};

pub const NOTES: HeaderName = HeaderName::from_static("quadboard-notes");

/// Proxies refuse long headers.
const MAX_NOTES_LENGTH: usize = 1000;
const CHUNK_BYTES: u64 = 256 * 1024;
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// Writing one takes a core and a raster's memory, and sending one a file's room on the disk.
static WRITERS: Semaphore = Semaphore::const_new(2);
static FILES: Semaphore = Semaphore::const_new(16);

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
    Access { board, .. }: Access,
    Query(wanted): Query<Wanted>,
    selection: String,
) -> Result<impl IntoResponse, Failure> {
    let Wanted { format, theme, transparent, scale, .. } = wanted;
    if scale.is_some_and(|scale| !(1e-9..=64.0).contains(&scale)) {
        return Err(Failure::bad_request("The scale must be above 0, and at most 64."));
    }
    let relay = app.relay.clone();
    // A relay whose disk is failing is just the one to get a copy from.
    let has_trouble = relay.lock().hub.trouble().is_some();
    let is_whole = !has_trouble && relay.flushed().await.is_ok();
    let part = part(&relay, board, &wanted, selection.trim()).await?;
    let title = relay.with(|hub| hub.title(board))?;
    let disposition = disposition(&title, format);
    let options = Options { title, area: None, theme: theme.into(), transparent, scale };

    let place = FILES.acquire().await.ok();
    let Written { file, length, mut notes } =
        write(&relay, Export { board, format, part, options }).await?;
    if !is_whole {
        notes
            .insert(0, "The relay can't save just now, so the latest edits may be missing.".into());
    }

    let notes: String = notes.join("\n").chars().take(MAX_NOTES_LENGTH).collect();
    let headers = [
        (header::CONTENT_TYPE, format.media_type().to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, disposition),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'".to_owned()),
        (header::CACHE_CONTROL, "no-store".to_owned()),
        (NOTES, utf8_percent_encode(&notes, NON_ALPHANUMERIC).to_string()),
    ];
    Ok((headers, stream(file, place)))
}

struct Written {
    file: File,
    length: u64,
    notes: Vec<String>,
}

/// Writes on a thread of its own, which gives up if this future is dropped.
async fn write(relay: &Relay, export: Export) -> anyhow::Result<Written> {
    let (turn, reader) = (WRITERS.acquire().await?, relay.folder.reader()?);
    let (sender, written) = oneshot::channel();
    painter::spawn("export", move || {
        let result = painter::contained(|| {
            let mut out = BufWriter::with_capacity(CHUNK_BYTES as usize, tempfile::tempfile()?);
            let notes = export.write(&reader, &|| sender.is_closed(), &mut out)?.notes();
            let mut file = out.into_inner()?;
            let length = file.stream_position()?;
            file.rewind()?;
            anyhow::Ok(Written { file, length, notes })
        });
        drop((turn, sender.send(result)));
    })?;
    written.await??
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
                found.filter(|frame| frame.get() == Some(Kind::Frame) && frame.bounds().is_some());
            frame
                .map(Part::Frame)
                .ok_or(Failure::new(StatusCode::NOT_FOUND, "The board has no such frame."))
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

/// Sends a file, and lets go of it and its `place` if the reader stalls.
fn stream(file: File, place: Option<SemaphorePermit<'static>>) -> Body {
    let (sender, mut chunks) = mpsc::channel::<io::Result<Vec<u8>>>(2);
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || {
        let _place = place;
        loop {
            let mut chunk = Vec::new();
            let read = (&file).take(CHUNK_BYTES).read_to_end(&mut chunk);
            if matches!(read, Ok(0))
                || runtime
                    .block_on(sender.send_timeout(read.map(|_| chunk), STALL_TIMEOUT))
                    .is_err()
            {
                break;
            }
        }
    });
    Body::from_stream(futures_util::stream::poll_fn(move |context| chunks.poll_recv(context)))
}
