//! The example games at scale, played by bots on loopback. `ONLY=NAME` runs one.
//!
//! - `light-cycles`: 32 processes play on one ring at 30 Hz, and must end in the same state.
//! - `grid-world`: the actions that a player applies, as players are added near it and far away.

#[allow(dead_code, reason = "some of it is for the screen")]
#[path = "../../examples/light_cycles/game.rs"]
mod cycles;
#[allow(dead_code, reason = "some of it is for the screen")]
#[path = "../../examples/grid_world/game.rs"]
mod grid;

use anyhow::{Context, Result, ensure};
use backbone::{Config, Key};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const RULES: cycles::Rules = cycles::Rules { players: 32, ticks: 450 };
const PATIENCE: Duration = Duration::from_secs(120);

fn main() -> Result<()> {
    if let [_, role, key] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "bot"
    {
        return ride(Key::load(key)?);
    }
    let only = std::env::var("ONLY").unwrap_or_default();
    for (name, run) in [("light-cycles", light_cycles as fn() -> _), ("grid-world", grid_world)] {
        if only.is_empty() || only == name {
            let mut result = run()?;
            result["name"] = name.into();
            let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench");
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join(format!("{name}.json")), format!("{result:#}\n"))?;
            println!("{result:#}");
        }
    }
    Ok(())
}

fn on_loopback(key: Key) -> Config {
    let mut config = Config::new(key, "bot");
    config.address = Some(([127, 0, 0, 1], 0).into());
    config
}

fn light_cycles() -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let key = folder.path().join("key");
    Key::create(&key)?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("bot").arg(&key).stdout(Stdio::piped());
    let mut bots = (0..RULES.players).map(|_| command.spawn()).collect::<Result<Vec<_>, _>>()?;
    let reports = bots.iter_mut().map(|bot| -> Result<(String, f64, u32)> {
        let line = BufReader::new(bot.stdout.as_mut().context("it is piped")?).lines().next();
        Ok(serde_json::from_str(&line.context("a bot gave no result")??)?)
    });
    let reports: Result<Vec<_>> = reports.collect();
    for bot in &mut bots {
        _ = bot.kill().and_then(|()| bot.wait());
    }
    let reports = reports?;
    let states: BTreeSet<_> = reports.iter().map(|report| &report.0).collect();
    let slowest = reports.iter().map(|report| report.1).fold(f64::MAX, f64::min);
    Ok(json!({
        "ours": slowest, "peer": 30, "unit": "ticks/s for the slowest of 32 processes",
        "target": "30 within 3%, with one final state", "met": slowest > 29.1 && states.len() == 1,
        "final_states": states.len(), "ticks": RULES.ticks, "rounds": reports[0].2,
    }))
}

/// Prints its final state's hash, its tick rate and the rounds played, and stays for the others.
fn ride(key: Key) -> Result<()> {
    let mut player = cycles::Player::start(on_loopback(key), RULES)?;
    let (launched, mut started) = (Instant::now(), Instant::now());
    while !player.game().is_over() {
        ensure!(launched.elapsed() < PATIENCE, "the match never ended");
        if player.game().arena.ticks == 0 {
            started = Instant::now();
        }
        player.play(player.bot_steering())?;
    }
    let arena = &player.game().arena;
    let hash = blake3::hash(&rmp_serde::to_vec(arena)?).to_string();
    println!(
        "{}",
        json!([hash, f64::from(arena.ticks) / started.elapsed().as_secs_f64(), arena.round])
    );
    Ok(player.replica.run_for(PATIENCE)?)
}

fn grid_world() -> Result<Value> {
    let mut runs = Vec::new();
    for (players, together) in [(4, 4), (16, 4), (32, 4), (16, 16)] {
        let applied = wander(players, together)?;
        runs.push(
            json!({ "players": players, "in_each_place": together, "applied_per_frame": applied }),
        );
    }
    let applied = |run: usize| runs[run]["applied_per_frame"].as_f64().unwrap_or(f64::NAN);
    Ok(json!({
        "ours": applied(2), "peer": applied(0),
        "unit": "actions that a player applies in a frame: with 32 players in fours, beside 4 alone",
        "target": "within 1.2x, while 4x the neighbours bring over 3x the actions",
        "met": applied(2) < 1.2 * applied(0) && applied(3) > 3.0 * applied(1), "runs": runs,
    }))
}

/// Each bot acts once a frame, near its group's home. Returns the mean actions applied in a frame.
fn wander(players: usize, together: usize) -> Result<f64> {
    const FRAMES: u32 = 60;
    let (config, arrived, finished) =
        (on_loopback(Key::generate()), AtomicUsize::new(0), AtomicUsize::new(0));
    let bot = |index: usize| -> Result<f64> {
        let home = [(index / together) as i64 * 1200 + 12, 12];
        let mut player =
            grid::Player::start(config.clone(), [home[0] + (index % together) as i64 - 8, 12])?;
        let deadline = Instant::now() + PATIENCE;
        let frame = |player: &mut grid::Player| -> Result<bool> {
            ensure!(Instant::now() < deadline, "the bots never met");
            let played = player.play(Some(player.bot_action(home, 10)));
            player.replica.run_for(Duration::from_millis(50))?;
            Ok(played && player.replica.custody().members().len() == players)
        };
        // A bot keeps playing while it waits for the others.
        let meet = |player: &mut grid::Player, counter: &AtomicUsize| -> Result<()> {
            counter.fetch_add(1, Ordering::Relaxed);
            while counter.load(Ordering::Relaxed) < players {
                frame(player)?;
            }
            Ok(())
        };
        while !frame(&mut player)? {}
        meet(&mut player, &arrived)?;
        let before = player.replica.custody().statistics().applied;
        (0..FRAMES).try_for_each(|_| frame(&mut player).map(drop))?;
        let applied = player.replica.custody().statistics().applied - before;
        meet(&mut player, &finished)?;
        Ok(applied as f64 / f64::from(FRAMES))
    };
    std::thread::scope(|scope| {
        let bots: Vec<_> = (0..players).map(|index| scope.spawn(move || bot(index))).collect();
        let total: Result<f64> =
            bots.into_iter().map(|bot| bot.join().expect("a bot panicked")).sum();
        Ok(total? / players as f64)
    })
}
