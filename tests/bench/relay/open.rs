//! Opening one screen of a large board, beside the peers.

use crate::ink::Board;
use crate::machine;
use crate::ours::Ours;
use crate::peer::Peer;
use crate::report::{self, Figure, Report};
use crate::server::{Opening, Server};
use crate::settings::Settings;
use crate::side::{Side, System};
use anyhow::{Result, ensure};
use serde_json::json;
use std::io::{BufWriter, Write};

fn with_board(system: System, board: Board, settings: &Settings) -> Result<Box<dyn Server>> {
    if system == System::Ours {
        let mut ours = Ours::start(settings);
        ours.fill(board)?;
        ours.relay.stop();
        ours.relay.restart();
        return Ok(Box::new(ours));
    }
    let file = tempfile::NamedTempFile::new()?;
    let mut output = BufWriter::new(&file);
    for stroke in (0..board.screens()).flat_map(|screen| board.strokes_in(screen)) {
        stroke.concat().iter().try_for_each(|&at| output.write_all(&(at as f32).to_ne_bytes()))?;
    }
    output.flush()?;
    Ok(Box::new(Peer::start(system, Some(file.path()), None)?))
}

/// Opens the middle screen, which must show exactly what was drawn there.
pub fn open_checked(server: &dyn Server, board: Board) -> Result<Opening> {
    let sort = |strokes: &mut [Vec<f64>]| {
        strokes.sort_by(|a, b| a.partial_cmp(b).expect("points are numbers"));
    };
    let mut opening = server.open(board.screen(board.middle()))?;
    let mut drawn: Vec<_> = board.strokes_in(board.middle()).map(|it| it.concat()).collect();
    sort(&mut opening.strokes);
    sort(&mut drawn);
    ensure!(opening.strokes == drawn, "the screen showed other strokes than were drawn");
    Ok(opening)
}

pub fn open(settings: &Settings) -> Result<Vec<Report>> {
    let board = Board { strokes: settings.size(100_000, 300) };
    let detail = report::by_side("open", &Side::USUAL, settings, |side| {
        let server = with_board(side.system, board, settings)?;
        let first = open_checked(&*server, board)?;
        let mb = machine::resident_mb(server.pid())?;
        let ms = first.ms.min(open_checked(&*server, board)?.ms);
        eprintln!("open {}: {} bytes, {ms:.1} ms, {mb:.1} MB", side.name(), first.bytes);
        let strokes = board.strokes;
        Ok(
            json!({ "strokes": strokes, "bytes": first.bytes, "ms": ms, "first_ms": first.ms, "mb": mb }),
        )
    })?;
    let figure = |field, unit, fraction: f64| {
        let (ours, peer) = report::ours_and_best(&detail, false, field, f64::min);
        let target = format!("1/{fraction} of the best peer");
        Figure::new(ours, peer, unit, &target, ours * fraction <= peer)
    };
    let opening =
        vec![figure("bytes", "bytes", 100.0), figure("ms", "ms to the first screen", 20.0)];
    let memory = vec![figure("mb", "MB resident after the open", 8.0)];
    Ok(vec![
        Report { name: "open", figures: opening, detail: detail.clone() },
        Report { name: "memory", figures: memory, detail },
    ])
}
