//! What both games need from the command line and the terminal.

use anyhow::{Context, Result, bail};
use backbone::{Config, Key};
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::style::Color;
use crossterm::{cursor, execute, queue, terminal};
use std::io::{Write, stdout};
use std::path::Path;
use std::time::Duration;

const USAGE: &str = "arguments: KEY_FILE [--bot] [--address IP] [--peer HOST:PORT]...
  KEY_FILE   is created if it is missing; players who share it play together
  --bot      plays by itself, without a screen
  --address  this machine's address on the LAN; without it, only players on this machine meet
  --peer     a player on another LAN";

/// The backbone's settings, and whether a bot plays.
pub fn read_arguments() -> Result<(Config, bool)> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().filter(|path| !path.starts_with('-')).context(USAGE)?;
    let key = if Path::new(&path).exists() { Key::load(path) } else { Key::create(path) }?;
    let (mut config, mut bot) = (Config::new(key, "player"), false);
    config.address = Some(([127, 0, 0, 1], 0).into());
    while let Some(flag) = arguments.next() {
        let mut value = || arguments.next().context(USAGE);
        match flag.as_str() {
            "--bot" => bot = true,
            "--address" => {
                let ip = value()?.parse().context("--address takes an IP address")?;
                config.address = Some(std::net::SocketAddr::new(ip, backbone::DEFAULT_PORT));
            }
            "--peer" => config.peers.push(value()?),
            _ => bail!(USAGE),
        }
    }
    Ok((config, bot))
}

pub enum Press {
    /// One step in x and y.
    Arrow([i8; 2]),
    Space,
    Quit,
}

/// Takes over the terminal until it is dropped.
pub struct Screen;

impl Screen {
    pub fn open() -> Result<Self> {
        terminal::enable_raw_mode().context("this needs a terminal; try --bot")?;
        execute!(
            stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide
        )?;
        Ok(Self)
    }

    pub fn press(&self) -> Result<Option<Press>> {
        while event::poll(Duration::ZERO)? {
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            return Ok(Some(match key.code {
                KeyCode::Left | KeyCode::Char('a') => Press::Arrow([-1, 0]),
                KeyCode::Right | KeyCode::Char('d') => Press::Arrow([1, 0]),
                KeyCode::Up | KeyCode::Char('w') => Press::Arrow([0, -1]),
                KeyCode::Down | KeyCode::Char('s') => Press::Arrow([0, 1]),
                KeyCode::Char(' ') => Press::Space,
                KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => Press::Quit,
                KeyCode::Esc | KeyCode::Char('q') => Press::Quit,
                _ => continue,
            }));
        }
        Ok(None)
    }

    pub fn draw(&self, lines: impl Iterator<Item = String>) -> Result<()> {
        let mut frame = Vec::new();
        for (row, line) in (0..terminal::size()?.1).zip(lines) {
            queue!(frame, cursor::MoveTo(0, row))?;
            frame.extend(line.as_bytes());
            queue!(frame, terminal::Clear(terminal::ClearType::UntilNewLine))?;
        }
        stdout().write_all(&frame)?;
        Ok(stdout().flush()?)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = execute!(
            stdout(),
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        _ = terminal::disable_raw_mode();
    }
}

/// Yellow for this player, and another colour for each of the rest.
pub fn colour(player: backbone::MemberId, me: backbone::MemberId) -> Color {
    const OTHERS: [u8; 8] = [33, 39, 41, 99, 160, 166, 170, 205];
    if player == me {
        Color::Yellow
    } else {
        Color::AnsiValue(OTHERS[player.0 as usize % OTHERS.len()])
    }
}
