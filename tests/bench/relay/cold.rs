//! A crowd looks at a board the moment that it has been filled, and again once every tile is drawn.
//!
//! Viewers ask for tiles as the page does, but through bare sockets, so that the generator is never
//! what they wait for.

use crate::growth::await_tiles;
use crate::ink::Board;
use crate::machine;
use crate::ours::{Ours, block_on};
use crate::report::{Figure, Report};
use crate::settings::Settings;
use anyhow::{Context, Result, bail, ensure};
use client::Holding;
use drawing::render::Pixmap;
use futures_util::future::try_join_all;
use protocol::region::Bounds;
use protocol::session::Link;
use quadboard::remote::Session;
use serde::Serialize;
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

/// These three are the page's own, from web/src/render/overviews.rs.
const FETCHES: usize = 5;
const VIEW_BYTES: usize = 850_000;
const RETRY: Duration = Duration::from_millis(400);
const PATIENCE: Duration = Duration::from_secs(300);
/// One picture in so many is decoded afterwards, and must have ink.
const SAMPLED: usize = 50;

/// What a crowd was sent.
#[derive(Default)]
struct Seen {
    pictures: usize,
    /// The paths of those that were marked stale.
    stale: Vec<String>,
    samples: Vec<Vec<u8>>,
}

/// Seconds are from the start, until every viewer has had a picture of every tile.
#[derive(Serialize)]
struct Visit {
    fit_all_seconds: f64,
    seconds: f64,
    /// Until those that were stale have been fetched again, and aren't.
    sharp_seconds: f64,
    pictures: usize,
    stale: usize,
    relay_cpu_share: f64,
    generator_cpu_share: f64,
}

struct Connection(BufReader<TcpStream>);

impl Connection {
    async fn open(link: &Link) -> Result<Self> {
        let stream = TcpStream::connect(link.base.trim_start_matches("http://")).await?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Gives the picture and whether it is stale, or `None` if the relay says to ask again.
    async fn get(&mut self, link: &Link, path: &str) -> Result<Option<(Vec<u8>, bool)>> {
        let (Link { board, key, .. }, host) = (link, link.base.trim_start_matches("http://"));
        let request = format!(
            "GET /api/boards/{board}/{path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {key}\r\n\r\n"
        );
        self.0.write_all(request.as_bytes()).await?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head).await? > 0, "the relay closed a connection");
        }
        let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
        let mut body = vec![0; header("content-length: ").unwrap_or("0").parse()?];
        self.0.read_exact(&mut body).await?;
        match head.split(' ').nth(1) {
            Some("200") => Ok(Some((body, header("quadboard-stale").is_some()))),
            Some("503") => Ok(None),
            _ => bail!("a tile was answered with {head}"),
        }
    }
}

/// Fetches tiles a few at a time, asking again for each until there is a picture, or a fresh one.
async fn fetch(
    link: &Link,
    connections: &mut [Connection],
    paths: Vec<String>,
    (seen, must_be_fresh): (&RefCell<Seen>, bool),
) -> Result<()> {
    let due = paths.into_iter().map(|path| (Instant::now(), path));
    let due = &RefCell::new(std::collections::VecDeque::from_iter(due));
    let next = || due.borrow_mut().pop_front();
    let fetchers = connections.iter_mut().map(|connection| async move {
        while let Some((at, path)) = next() {
            if at > Instant::now() {
                tokio::time::sleep_until(at.into()).await;
            }
            match connection.get(link, &path).await? {
                Some((png, is_stale)) if !(is_stale && must_be_fresh) => {
                    let Seen { pictures, stale, samples } = &mut *seen.borrow_mut();
                    samples.extend(pictures.is_multiple_of(SAMPLED).then_some(png));
                    stale.extend(is_stale.then_some(path));
                    *pictures += 1;
                }
                _ => due.borrow_mut().push_back((Instant::now() + RETRY, path)),
            }
        }
        anyhow::Ok(())
    });
    let fetched = tokio::time::timeout(PATIENCE, try_join_all(fetchers)).await;
    fetched.context("a viewer never had its picture")?.map(drop)
}

struct Viewer<'a> {
    link: &'a Link,
    session: Session,
    connections: Vec<Connection>,
}

impl<'a> Viewer<'a> {
    async fn arrive(link: &'a Link) -> Result<Self> {
        let session = Session::open(link, "Viewer").await?;
        let connections = try_join_all((0..FETCHES).map(|_| Connection::open(link))).await?;
        Ok(Self { link, session, connections })
    }

    /// Returns once it has the view's objects, and a picture of each of its tiles.
    async fn look_at(&mut self, view: Bounds, seen: &RefCell<Seen>) -> Result<()> {
        self.session.client.look_at(view);
        self.session.loaded().await?;
        let tiles = self.session.client.regions().filter_map(|(region, holding)| match holding {
            Holding::Overview { version } if region.cell.reach().intersects(view) => {
                Some((u64::from(region.cell), region.deep, version))
            }
            _ => None,
        });
        let tiles: Vec<_> = tiles.collect();
        let budget = VIEW_BYTES / tiles.len().max(1).next_multiple_of(4);
        let path =
            |(cell, deep, version)| format!("tiles/{cell}?deep={deep}&v={version}&budget={budget}");
        let paths = tiles.into_iter().map(path).collect();
        tokio::select! {
            fetched = fetch(self.link, &mut self.connections, paths, (seen, false)) => fetched,
            ended = self.session.run_for(2 * PATIENCE) => ended,
        }
    }
}

/// A window so many screens across.
fn window((x, y): (i64, i64), screens: i64) -> Bounds {
    Bounds::new(x - 960 * screens, y - 540 * screens, x + 960 * screens, y + 540 * screens)
}

/// All fit the whole board in their windows. Then, if they `zoom`, each goes in on a place of its
/// own, halving its window until that is at 100%.
fn visit(ours: &Ours, board: Board, viewers: u64, zoom: bool) -> Result<Visit> {
    let screens = (0..board.screens()).map(|screen| board.screen(screen));
    let extent = screens.reduce(Bounds::union).context("the board is empty")?;
    let across = (extent.width() / 1920).max(extent.height() / 1080);
    let cpu = || [ours.relay.pid(), std::process::id()].map(machine::cpu_seconds);
    let (link, seen, started, cpu_before) =
        (&ours.link, &RefCell::default(), Instant::now(), cpu());
    let visit = block_on(async {
        let fit_all = (0..viewers).map(|_| async {
            let mut viewer = Viewer::arrive(link).await?;
            viewer.look_at(window(extent.centre(), across), seen).await.map(|()| viewer)
        });
        let mut crowd = try_join_all(fit_all).await?;
        let fit_all_seconds = started.elapsed().as_secs_f64();
        let zooms = crowd.iter_mut().zip(0..).filter(|_| zoom).map(|(viewer, seed)| async move {
            let place = board.screen(fastrand::Rng::with_seed(seed).usize(..board.screens()));
            for halvings in (0..=((across - 1).max(1)).ilog2()).rev() {
                viewer.look_at(window(place.centre(), 1 << halvings), seen).await?;
            }
            anyhow::Ok(())
        });
        try_join_all(zooms).await?;
        let seconds = started.elapsed().as_secs_f64();
        let mut shares = [0.0; 2];
        for (share, (before, after)) in shares.iter_mut().zip(cpu_before.into_iter().zip(cpu())) {
            *share = (after? - before?) / seconds;
        }
        drop(crowd);

        let (pictures, stale) = (seen.borrow().pictures, seen.borrow().stale.clone());
        if zoom && !stale.is_empty() {
            let paths = Vec::from_iter(BTreeSet::from_iter(stale.iter().cloned()));
            fetch(link, &mut [Connection::open(link).await?], paths, (seen, true)).await?;
        }
        Ok(Visit {
            fit_all_seconds,
            seconds,
            sharp_seconds: if zoom { started.elapsed().as_secs_f64() } else { f64::NAN },
            pictures,
            stale: stale.len(),
            relay_cpu_share: shares[0],
            generator_cpu_share: shares[1],
        })
    })?;
    ensure!(visit.pictures > 0, "the board is too small to be shown as tiles");
    for png in &seen.borrow().samples {
        let has_ink = Pixmap::decode_png(png)?.pixels().iter().any(|pixel| pixel.alpha() > 0);
        ensure!(has_ink, "a viewer was sent a blank picture");
    }
    eprintln!("visited {}", json!(visit));
    Ok(visit)
}

pub fn cold(settings: &Settings) -> Result<Vec<Report>> {
    let board = Board { strokes: settings.size(1_000_000, 5000) };
    let (mut ours, viewers) = (Ours::start(settings), if settings.smoke { 1 } else { 100 });
    ours.fill(board)?;
    let cold = visit(&ours, board, viewers, true)?;
    await_tiles(&ours)?;
    let warm = visit(&ours, board, viewers, true)?;
    ensure!(warm.stale == 0, "the warm relay sent {} stale tiles", warm.stale);
    ensure!(warm.pictures == cold.pictures, "the two crowds didn't see the same tiles");

    ours.relay.stop();
    std::fs::remove_dir_all(ours.relay.data().join("tiles"))?;
    ours.relay.restart();
    let no_tiles = visit(&ours, board, viewers, false)?;

    let figure = |cold: f64, warm: f64, what: &str| {
        let unit = format!(
            "s until {viewers} viewers have {what}, by a picture that may be rough; the peer is a warm relay"
        );
        Figure::new(cold, warm, &unit, "within 3x", cold <= 3.0 * warm)
    };
    let figures = vec![
        figure(cold.seconds, warm.seconds, "fitted all and zoomed in, just after a fill"),
        figure(cold.fit_all_seconds, warm.fit_all_seconds, "fitted all, just after a fill"),
        figure(no_tiles.fit_all_seconds, warm.fit_all_seconds, "fitted all, with tiles/ deleted"),
    ];
    let detail =
        json!({ "strokes": board.strokes, "cold": cold, "warm": warm, "no_tiles": no_tiles });
    Ok(vec![Report { name: "cold", figures, detail }])
}
