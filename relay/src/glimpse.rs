//! A picture of a first screen, for a page that is still waiting for its wasm.
//!
//! It is only a head start, so it never queues. One is drawn at a time, for all who ask for that
//! one, and whoever asks for another meanwhile goes without.

use crate::painter;
use crate::pdf;
use crate::relay::Relay;
use crate::storage::Reader;
use anyhow::{Context, Result};
use bytes::Bytes;
use drawing::Theme;
use drawing::file::pdfs::{Pdfs, Pixels};
use drawing::file::{Held, Source, Visit};
use drawing::geometry::bounds_of;
use drawing::render::{Options, page_file, png};
use hub::{ALL_FRAMES, BOARD_RECORD, Store, Summary};
use kurbo::{Rect, Size};
use protocol::board::{BlobId, BoardId, Paper};
use protocol::region::{Bounds, Region};
use protocol::session::View;
use std::collections::VecDeque;
use std::io;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::{Semaphore, watch};

/// Of a screen's objects. Any more would take longer to draw than the wasm takes to arrive.
const MOST_BYTES: u64 = 1 << 20;
/// By then the page has painted the board itself.
pub const PATIENCE: Duration = Duration::from_secs(3);
const MOST_KEPT: usize = 16;

static DRAWING: Semaphore = Semaphore::const_new(1);
/// The oldest is first.
static KEPT: Mutex<VecDeque<(Key, Picture)>> = Mutex::new(VecDeque::new());

/// `None` while it is being drawn.
type Picture = watch::Receiver<Option<Bytes>>;

#[derive(Clone, Copy, PartialEq)]
pub struct Screen {
    pub board: BoardId,
    /// Without one, the page opens at the origin or on the first slide.
    pub at: Option<View>,
    pub size: Size,
    pub theme: Theme,
}

/// A picture is good for as long as nothing in it has changed.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    screen: Screen,
    digest: u64,
    paper: Paper,
}

fn kept() -> MutexGuard<'static, VecDeque<(Key, Picture)>> {
    KEPT.lock().expect("a panic ends the process")
}

pub fn forget(board: BoardId) {
    kept().retain(|(key, _)| key.screen.board != board);
}

/// A PNG or a JPEG. `None` if there is nothing to show, or too much, or no time.
pub async fn picture(relay: &Arc<Relay>, screen: Screen) -> Result<Option<Bytes>> {
    // What has just been deleted or cropped must not show.
    relay.flushed().await?;
    let Some(key) = relay.read(move |reader| screen.key(reader)).await? else { return Ok(None) };
    let Some(mut picture) = find_or_start(relay, key) else { return Ok(None) };
    Ok(picture.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()))
}

fn find_or_start(relay: &Arc<Relay>, key: Key) -> Option<Picture> {
    let mut kept = kept();
    if let Some((_, picture)) = kept.iter().find(|it| it.0 == key) {
        return Some(picture.clone());
    }
    let (turn, (sender, picture)) = (DRAWING.try_acquire().ok()?, watch::channel(None));
    let relay = relay.clone();
    let drawing = move || {
        let drawn = painter::contained(|| key.draw(&relay.folder.reader()?));
        drop(turn);
        match drawn.flatten() {
            Ok(file) => drop(sender.send(Some(file.into()))),
            Err(error) => tracing::debug!("cannot draw a first screen: {error:#}"),
        }
    };
    painter::spawn("glimpse", drawing).ok()?;
    if kept.len() >= MOST_KEPT {
        kept.pop_front();
    }
    kept.push_back((key, picture.clone()));
    Some(picture)
}

impl Screen {
    fn view(self) -> View {
        self.at.unwrap_or(View { x: 0.0, y: 0.0, zoom: 1.0 })
    }

    fn area(self) -> Rect {
        let View { x, y, zoom } = self.view();
        Rect::from_center_size((x, y), self.size / zoom)
    }

    fn key(self, reader: &Reader) -> Result<Option<Key>> {
        let (mut all, mut may_be_deck) = (Summary::default(), false);
        if self.at.is_none() {
            reader.linked(self.board, ALL_FRAMES, &mut |_| {
                may_be_deck = true;
                ControlFlow::Break(())
            })?;
        }
        let paper = reader.snapshot(|reader| {
            for region in Region::around(bounds_of(self.area())) {
                all.add(reader.summary(self.board, region.cell)?.of_region(region));
            }
            anyhow::Ok(reader.object(self.board, BOARD_RECORD)?.and_then(|record| record.get()))
        })?;
        let key = Key { screen: self, digest: all.digest, paper: paper.unwrap_or_default() };
        Ok((!may_be_deck && (1..=MOST_BYTES).contains(&all.bytes)).then_some(key))
    }
}

impl Key {
    fn draw(self, reader: &Reader) -> Result<Vec<u8>> {
        let Screen { board, theme, .. } = self.screen;
        let (area, mut objects) = (self.screen.area(), Vec::new());
        for region in Region::around(bounds_of(area)) {
            reader.scan(board, region, &mut |object| {
                objects.push(object);
                ControlFlow::Continue(())
            })?;
        }
        let mut held = Held::new(objects, &[]);
        held.paper = self.paper;
        let (area, scale) = (Some(area), Some(self.screen.view().zoom));
        let source = WithImages {
            held,
            stored: pdf::Stored { reader, board },
            deadline: Instant::now() + PATIENCE,
        };
        let pixmap =
            png::paint(&source, &Options { area, theme, scale, ..Options::default() })?.pixmap;
        let (width, height) = (pixmap.width(), pixmap.height());
        page_file::encode_roughly(&Pixels { width, height, rgba: pixmap.take() })
            .context("the picture could not be packed")
    }
}

struct WithImages<'a> {
    held: Held<'a>,
    stored: pdf::Stored<'a>,
    /// Small objects may show large images.
    deadline: Instant,
}

impl Source for WithImages<'_> {
    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        self.held.each_in(area, &mut |object| match Instant::now() < self.deadline {
            true => visit(object),
            false => Err(io::ErrorKind::TimedOut.into()),
        })
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        self.stored.reader.blob(self.stored.board, id).map_err(io::Error::other)
    }

    fn pdfs(&self) -> &dyn Pdfs {
        &self.stored
    }

    fn paper(&self) -> Paper {
        self.held.paper
    }
}
