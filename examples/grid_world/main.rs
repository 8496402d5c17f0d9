//! A scrolling world of walls, keys and players, of which each player holds only what is in sight.
//!
//! `cargo run --example grid-world -- game.key`, in as many terminals as you like.

mod game;
#[path = "../terminal.rs"]
mod terminal;

use anyhow::Result;
use crossterm::style::Stylize;
use game::{Action, Player, Point, SIGHT, is_wall, region_of};
use protocol::custody::Holding;
use std::time::Duration;
use terminal::{Press, Screen, colour};

const FRAME: Duration = Duration::from_millis(30);

fn main() -> Result<()> {
    let (config, bot) = terminal::read_arguments()?;
    let mut player = Player::start(config, [2 * fastrand::i64(-4..=4), 2 * fastrand::i64(-3..=3)])?;
    if bot {
        loop {
            player.play(Some(player.bot_action([0, 0], 40)));
            player.replica.run_for(4 * FRAME)?;
        }
    }
    let screen = Screen::open()?;
    loop {
        player.play(match screen.press()? {
            Some(Press::Arrow(step)) => Some(Action::Step(step)),
            Some(Press::Space) => Some(Action::Grab),
            Some(Press::Quit) => break,
            None => None,
        });
        player.replica.run_for(FRAME)?;
        draw(&screen, &player)?;
    }
    drop(screen);
    if player.replica.custody().members().len() > 1
        && !player.replica.retire(Duration::from_secs(5))?
    {
        eprintln!("Nobody took over this player's regions, so they will begin afresh.");
    }
    Ok(())
}

fn draw(screen: &Screen, player: &Player) -> Result<()> {
    let [x, y] = player.walker.at;
    let row = |y| (x - SIGHT[0]..=x + SIGHT[0]).map(|x| square(player, [x, y])).collect();
    let (score, players) = (player.walker.score, player.replica.custody().members().len());
    let held = player.world().0.len();
    let footer = [
        format!("Score {score}. At {x}, {y}. Players: {players}. Regions held: {held}."),
        "Arrows walk, space grabs a key next to you, q quits.".into(),
    ];
    screen.draw((y - SIGHT[1]..=y + SIGHT[1]).map(row).chain(footer))
}

fn square(player: &Player, at: Point) -> String {
    let (world, me) = (player.world(), player.replica.backbone().id());
    let taker = world.0.get(&region_of(at)).and_then(|patch| patch.taken.get(&at));
    match (world.walker_at(at), taker) {
        _ if is_wall(at) => "██".dark_grey(),
        _ if player.replica.custody().holding(region_of(at)) == Holding::Unknown => {
            "░░".dark_grey()
        }
        (Some(walker), _) => "@@".with(colour(walker, me)).bold(),
        (None, Some(&taker)) => ". ".with(colour(taker, me)),
        _ if world.has_key(at) => "o╖".green(),
        _ => "  ".stylize(),
    }
    .to_string()
}
