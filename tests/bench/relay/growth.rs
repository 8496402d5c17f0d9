//! What it costs to fill a board, tiles included, as boards grow. The large one is kept, for the
//! page's benchmarks to open.

use crate::ink::Board;
use crate::machine;
use crate::ours::Ours;
use crate::report::{self, Figure, Report};
use crate::settings::Settings;
use anyhow::{Context, Result, ensure};
use quadboard::storage::DATABASE;
use serde::Serialize;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const SMALL_STROKES: usize = 100_000;
const TILE_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Serialize)]
struct Cost {
    strokes: usize,
    saved_seconds: f64,
    /// Until it is saved and its tiles are drawn. The rest are up to then, too.
    seconds: f64,
    cpu_seconds: f64,
    written_mb: f64,
    peak_mb: f64,
    database_mb: f64,
    tiles_mb: f64,
}

/// Waits until the relay has no tile left to draw.
pub fn await_tiles(ours: &Ours) -> Result<()> {
    let started = Instant::now();
    while ours.relay.metric("quadboard_tiles_waiting") > 0.0 {
        ensure!(started.elapsed() < TILE_PATIENCE, "the relay never finished its tiles");
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// The greater of the process's two counts: what it gave to `write`, and the pages that this dirtied.
fn written_mb(pid: u32) -> Result<f64> {
    let counts = fs::read_to_string(format!("/proc/{pid}/io"))?;
    let count = |name| {
        let count = counts.lines().find_map(|line| line.strip_prefix(name));
        anyhow::Ok(count.context("Linux keeps no count of writes")?.parse::<f64>()? / 1e6)
    };
    Ok(count("wchar: ")?.max(count("write_bytes: ")?))
}

fn megabytes_in(path: &Path) -> f64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| megabytes_in(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0.0, |file| file.len() as f64 / 1e6),
    }
}

/// Leaves the relay stopped.
fn measure(ours: &mut Ours, board: Board) -> Result<Cost> {
    // A relay first looks for tiles that its last run left undrawn.
    await_tiles(ours)?;
    let (pid, started) = (ours.relay.pid(), Instant::now());
    ours.fill(board)?;
    let saved_seconds = started.elapsed().as_secs_f64();
    await_tiles(ours)?;
    let (seconds, cpu_seconds) = (started.elapsed().as_secs_f64(), machine::cpu_seconds(pid)?);
    let (written_mb, peak_mb) = (written_mb(pid)?, machine::peak_mb(pid)?);
    ensure!(ours.objects()? == board.strokes, "the board lacks some of its strokes");
    ensure!(!ours.relay.log().contains("cannot draw"), "a tile failed: {}", ours.relay.log());
    ensure!(ours.relay.stop().success(), "the relay didn't stop cleanly");
    let [database_mb, tiles_mb] =
        [DATABASE, "tiles"].map(|name| megabytes_in(&ours.relay.data().join(name)));
    let cost = Cost {
        strokes: board.strokes,
        saved_seconds,
        seconds,
        cpu_seconds,
        written_mb,
        peak_mb,
        database_mb,
        tiles_mb,
    };
    eprintln!("filled {}", json!(cost));
    Ok(cost)
}

fn kept_folder(board: Board) -> PathBuf {
    report::folder().join("boards").join(board.strokes.to_string())
}

/// Fills a board in its folder under target/bench/boards/. Its link is written last, so a folder that
/// has one is whole.
fn measure_and_keep(board: Board, settings: &Settings) -> Result<Cost> {
    let (mut ours, folder) = (Ours::start(settings), kept_folder(board));
    if folder.exists() {
        fs::remove_file(folder.join("link")).ok();
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("data"))?;
    // The temporary folder may be on another disk, so the data is written where it will stay.
    ours.relay.stop();
    fs::copy(ours.relay.data().join(DATABASE), folder.join("data").join(DATABASE))?;
    fs::remove_dir_all(ours.relay.data())?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.join("data"), ours.relay.data())?;
    ours.relay.restart();
    let cost = measure(&mut ours, board)?;
    fs::write(folder.join("link"), ours.link.to_string())?;
    Ok(cost)
}

/// Makes a kept board of `AT` strokes, unless there is one.
pub fn fill(settings: &Settings) -> Result<()> {
    let board = Board { strokes: settings.at.context("give the number of strokes as AT")? };
    if !kept_folder(board).join("link").exists() {
        measure_and_keep(board, settings)?;
    }
    println!("{}", kept_folder(board).display());
    Ok(())
}

pub fn growth(settings: &Settings) -> Result<Vec<Report>> {
    let board = Board { strokes: settings.size(10_000_000, 4000) };
    let strokes = SMALL_STROKES.min(board.strokes.div_ceil(10));
    let small = || measure(&mut Ours::start(settings), Board { strokes });
    // The machine's speed drifts, so the small fills lie on both sides of the large one.
    let (smalls, large) = if settings.smoke {
        (vec![small()?], measure(&mut Ours::start(settings), board)?)
    } else {
        let (first, second, large) = (small()?, small()?, measure_and_keep(board, settings)?);
        (vec![first, second, small()?, small()?, small()?], large)
    };
    let linear = |of: fn(&Cost) -> f64, within: f64, unit: &str| {
        let mut values = Vec::from_iter(smalls.iter().map(of));
        values.sort_by(f64::total_cmp);
        let linear = values[values.len() / 2] * board.strokes as f64 / strokes as f64;
        let unit =
            format!("{unit}, for {} strokes; the peer is linear from {strokes}", board.strokes);
        let target = format!("within {within}x of linear");
        Figure::new(of(&large), linear, &unit, &target, of(&large) <= within * linear)
    };
    let figures = vec![
        linear(|cost| cost.seconds, 1.3, "s until saved and tiled"),
        linear(|cost| cost.cpu_seconds, 1.3, "s of the relay's CPU"),
        linear(|cost| cost.database_mb, 1.1, "MB of database"),
        Figure::under(large.written_mb / large.database_mb, 8.0, "bytes written for each stored"),
        Figure::under(large.peak_mb, 150.0, "MB resident at most"),
    ];
    Ok(vec![Report { name: "growth", figures, detail: json!({ "large": large, "small": smalls }) }])
}
