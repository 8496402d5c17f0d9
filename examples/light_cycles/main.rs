//! Light cycles for up to 32 players: the last to hit a wall or a trail wins the round.
//!
//! `cargo run --example light-cycles -- game.key`, in as many terminals as you like.

mod game;
#[path = "../terminal.rs"]
mod terminal;

use anyhow::Result;
use crossterm::style::{Color, Stylize};
use game::{Player, Rules, SIZE};
use terminal::{Press, Screen, colour};

fn main() -> Result<()> {
    let (config, bot) = terminal::read_arguments()?;
    let mut player = Player::start(config, Rules { players: 1, ticks: u32::MAX })?;
    if bot {
        loop {
            player.play(player.bot_steering())?;
        }
    }
    let screen = Screen::open()?;
    loop {
        player.play(match screen.press()? {
            Some(Press::Arrow(heading)) => Some(heading),
            Some(Press::Quit) => break,
            Some(Press::Space) | None => None,
        })?;
        draw(&screen, &player)?;
    }
    backbone::wait(player.replica.backbone().shutdown());
    Ok(())
}

/// Each character shows two squares, one above the other.
fn draw(screen: &Screen, player: &Player) -> Result<()> {
    let (arena, me) = (&player.game().arena, player.replica.backbone().id());
    let shade = |at| arena.trails.get(&at).map_or(Color::AnsiValue(236), |&it| colour(it, me));
    let pair = |x, y| "▀".with(shade([x, y])).on(shade([x, y + 1])).to_string();
    let rows = (0..SIZE[1]).step_by(2).map(|y| (0..SIZE[0]).map(|x| pair(x, y)).collect());
    let state =
        if arena.cycles.contains_key(&me) { "You are yellow" } else { "You ride next round" };
    let (round, players, wins) = (arena.round, arena.wins.len(), arena.wins.get(&me).unwrap_or(&0));
    let footer = [
        format!("Round {round}. Players: {players}. Your wins: {wins}. {state}."),
        "Arrows steer, q quits.".into(),
    ];
    screen.draw(rows.chain(footer))
}
