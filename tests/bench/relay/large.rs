//! Large boards: that cost follows what is on screen, and not the board or the crowd elsewhere on it.

use crate::growth::await_tiles;
use crate::ink::Board;
use crate::load::{self, percentile};
use crate::machine;
use crate::ours::{Ours, block_on, messages};
use crate::plan::{Group, Plan};
use crate::report::{Figure, Report};
use crate::server::Server;
use crate::settings::Settings;
use anyhow::{Result, ensure};
use client::Holding;
use protocol::region::Bounds;
use protocol::session::{Link, ToClient};
use quadboard::remote::{Api, Session};
use serde_json::json;
use std::time::{Duration, Instant};
use tests::cluster::Cluster;
use tests::people::via;
use tests::relay::succeeds;

const TILE_PATIENCE: Duration = Duration::from_secs(300);

fn start_ms(ours: &mut Ours) -> f64 {
    let mut times = [(); 5].map(|()| {
        ours.relay.kill();
        let started = Instant::now();
        ours.relay.restart();
        ours.relay.status();
        started.elapsed().as_secs_f64() * 1e3
    });
    percentile(&mut times, 0.5)
}

pub fn roam_and_edge(settings: &Settings) -> Result<Vec<Report>> {
    let board = Board { strokes: settings.size(1_000_000, 2000) };
    let mut ours = Ours::start(settings);
    ours.fill(board)?;
    ensure!(ours.objects()? == board.strokes, "the board lacks some of its strokes");
    await_tiles(&ours)?;
    ours.relay.stop();

    let (with, without) = (start_ms(&mut ours), start_ms(&mut Ours::start(settings)));
    let (viewers, time) = if settings.smoke { (2, 0.2) } else { (100, 8.0 * settings.seconds) };
    let roamers =
        (0..viewers).map(|seed| roam(&ours.link, board, seed, Duration::from_secs_f64(time)));
    let started = Instant::now();
    let views: usize = block_on(futures_util::future::try_join_all(roamers))?.iter().sum();
    let (roaming_mb, roamed) = (machine::peak_mb(ours.pid())?, started.elapsed().as_secs_f64());

    ours.relay.restart();
    let file = ours.relay.folder().join("board.quadboard");
    succeeds(&["export", &ours.link.to_string(), "-o", &file.to_string_lossy()]);
    let exported = format!("MB at most to export {} MB", file.metadata()?.len() / 1_000_000);

    let figures = vec![
        Figure::under(roaming_mb, 150.0, &format!("MB at most while {viewers} viewers roam")),
        Figure::new(
            with,
            without,
            "ms to start; the peer has no board",
            "within 1.5x",
            with <= 1.5 * without,
        ),
        Figure::under(machine::peak_mb(ours.pid())?, 150.0, &exported),
    ];
    Ok(vec![
        Report {
            name: "roam",
            figures,
            detail: json!({ "strokes": board.strokes, "views": views, "seconds": roamed }),
        },
        edge(ours, board)?,
    ])
}

/// What it costs an edge to serve one screen of a board that a keeper has.
fn edge(mut ours: Ours, board: Board) -> Result<Report> {
    let mut cluster = Cluster::empty();
    let keeper = cluster.prepare_on_loopback(&[]);
    ours.relay.stop();
    std::fs::rename(ours.relay.data(), keeper.data())?;
    cluster.push(keeper.started());
    let edge = cluster.prepare_on_loopback(&["--edge"]).started();
    cluster.push(edge);
    cluster.await_ring(0..2);

    ours.link = via(&ours.link, &cluster[1].base);
    let shown = ours.open(board.screen(board.middle()))?.strokes.len();
    ensure!(shown == board.strokes_in(board.middle()).count(), "the edge showed {shown} strokes");
    let fetched_mb = cluster[1].status().ring.transfer_bytes_received as f64 / 1e6;
    let figures = vec![
        Figure::under(machine::resident_mb(cluster[1].pid())?, 40.0, "MB resident in the edge"),
        Figure::under(fetched_mb, 2.0, "MB fetched from the keeper"),
    ];
    Ok(Report { name: "edge", figures, detail: json!({ "strokes": board.strokes }) })
}

/// Jumps about the board at zooms from 100% to all of it, fetching tiles as the page does. Gives the
/// number of views that it loaded.
async fn roam(link: &Link, board: Board, seed: u64, time: Duration) -> Result<usize> {
    let mut session = Session::open(link, "Roamer").await?;
    let (mut random, started, mut views) = (fastrand::Rng::with_seed(seed), Instant::now(), 0);
    while views == 0 || started.elapsed() < time {
        let (x, y) = board.screen(random.usize(..board.screens())).centre();
        let out = [1, 1, 1, 2, 4, 8, 32][random.usize(..7)];
        let view = Bounds::new(x - 960 * out, y - 540 * out, x + 960 * out, y + 540 * out);
        session.client.look_at(view);
        session.loaded().await?;
        let tiles = session.client.regions().filter_map(|(region, holding)| match holding {
            Holding::Overview { version } if region.cell.reach().intersects(view) => {
                let (cell, deep) = (u64::from(region.cell), region.deep);
                Some(format!("tiles/{cell}?deep={deep}&v={version}"))
            }
            _ => None,
        });
        let (api, tiles): (_, Vec<_>) = (Api::of_board(link), tiles.collect());
        let fetching = tokio::task::spawn_blocking(move || {
            tiles.iter().try_for_each(|tile| fetch_tile(&api, tile))
        });
        while !fetching.is_finished() {
            session.run_for(Duration::from_millis(100)).await?;
        }
        fetching.await??;
        views += 1;
    }
    Ok(views)
}

/// Keeps asking, as the page does, while the relay draws the tiles of a board that is new to it.
fn fetch_tile(api: &Api, path: &str) -> Result<()> {
    let started = Instant::now();
    loop {
        match api.get(path) {
            Ok(mut response) => return Ok(response.body_mut().read_to_vec().map(drop)?),
            Err(error)
                if error.to_string().contains("503") && started.elapsed() < TILE_PATIENCE => {}
            Err(error) => return Err(error),
        }
    }
}

/// What one viewer receives of a writer beside it, with and without artists elsewhere on the board.
pub fn elsewhere(settings: &Settings) -> Result<Vec<Report>> {
    let rates = |artists: usize| {
        let mut groups = vec![Group { writers: 1, viewers: 1 }];
        groups.extend(vec![Group { writers: 1, viewers: 0 }; artists]);
        let plan = Plan::new(&groups, 30, settings).patient();
        let outcome = load::run(&Ours::start(settings), &plan)?;
        ensure!(outcome.is_whole(), "ink went missing: {}", json!(outcome));
        let (mut ink, mut summaries) = (0, 0);
        for (message, bytes) in outcome.recordings[0].iter().flat_map(|(_, frame)| messages(frame))
        {
            match message {
                ToClient::Roster { .. } | ToClient::Overview { .. } => summaries += bytes,
                _ => ink += bytes,
            }
        }
        Ok([ink, summaries].map(|bytes| bytes as f64 / plan.end.as_secs_f64()))
    };
    let artists = settings.size(500, 5);
    let ([alone, _], [busy, summaries]) = (rates(0)?, rates(artists)?);
    let unit = format!("bytes/s with {artists} artists elsewhere; the peer has none");
    let figures = vec![
        Figure::new(busy, alone, &unit, "within 10%", busy <= 1.1 * alone),
        Figure::under(summaries, 2000.0, "bytes/s of presence and overview summaries"),
    ];
    Ok(vec![Report { name: "elsewhere", figures, detail: json!({ "artists": artists }) }])
}
