//! The owner's commands on a board's past.

use super::parse_link;
use crate::clock::now;
use crate::history::moments::{CLOCK_SKEW_MS, exact};
use crate::remote::Api;
use anyhow::{Result, anyhow, ensure};
use chrono::{DateTime, SecondsFormat};
use protocol::board::Millis;
use protocol::session::history::{self, Rewind, Rewound, Timeline};

#[derive(clap::Args)]
pub struct History {
    /// The board's owner link
    owner_link: String,
    /// Print the history as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Restore {
    /// The board's owner link
    owner_link: String,
    /// The moment to go back to, such as 2026-03-09T10:15:00+01:00
    #[arg(long, value_name = "RFC3339_TIME", value_parser = parse_time)]
    to: Millis,
}

#[derive(clap::Args)]
pub struct TakeBack {
    /// The board's owner link
    owner_link: String,
    /// Whose changes, as `quadboard history` lists them
    #[arg(allow_hyphen_values = true)]
    id: String,
    /// Leave what they did up to this moment
    #[arg(long, value_name = "RFC3339_TIME", value_parser = parse_time)]
    after: Option<Millis>,
}

#[derive(clap::Args)]
pub struct Purge {
    /// The board's owner link
    owner_link: String,
    #[arg(value_enum)]
    what: Purged,
    /// Confirm that this can't be undone
    #[arg(long)]
    yes: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Purged {
    /// Deleted objects and overwritten text
    Deleted,
    /// The whole board, with its links
    Board,
}

fn parse_time(text: &str) -> Result<Millis> {
    let time = DateTime::parse_from_rfc3339(text.trim()).map_err(|cause| {
        anyhow!("{cause}. Give the date, time and zone, as in 2026-03-09T10:15:00+01:00")
    })?;
    Ok(time.timestamp_millis().max(0) as Millis)
}

pub(super) fn written(time: Millis) -> String {
    // While a board's time is ahead of the clock, its edits are only milliseconds apart.
    if time > now() + CLOCK_SKEW_MS {
        return exact(time);
    }
    let time = DateTime::from_timestamp_millis(time as i64).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn rewind(owner_link: &str, rewind: &Rewind) -> Result<()> {
    let done = Api::of_board(&parse_link(owner_link)?).post_json("history", rewind);
    let done: Rewound = done.map_err(|error| match error.downcast_ref() {
        Some(ureq::Error::Io(cause)) if cause.kind() == std::io::ErrorKind::ConnectionRefused => {
            error
        }
        Some(_) => anyhow!(
            "{error:#}\n  If it had begun, the board is partly restored. Run this again to finish."
        ),
        None => error,
    })?;
    match done.objects {
        0 => println!("Nothing needed changing."),
        count => println!(
            "Changed {count} object{}. To undo: quadboard take-back OWNER_LINK {}",
            if count == 1 { "" } else { "s" },
            done.id
        ),
    }
    Ok(())
}

impl History {
    pub fn run(self) -> Result<()> {
        let timeline: Timeline =
            Api::of_board(&parse_link(&self.owner_link)?).get_json("history")?;
        if self.json {
            println!("{}", serde_json::to_string(&timeline)?);
            return Ok(());
        }
        println!("{:16}  {:20}  {:20}  {:>7}  NAME", "ID", "FIRST", "LAST", "EDITS");
        for author in timeline.authors {
            let (first, last) = (written(author.first), written(author.last));
            println!("{}  {first}  {last}  {:7}  {}", author.id, author.edits, author.name);
        }
        Ok(())
    }
}

impl Restore {
    pub fn run(self) -> Result<()> {
        rewind(&self.owner_link, &Rewind::Restore { to: self.to })
    }
}

impl TakeBack {
    pub fn run(self) -> Result<()> {
        rewind(&self.owner_link, &Rewind::TakeBack { id: self.id, after: self.after })
    }
}

impl Purge {
    pub fn run(self) -> Result<()> {
        let api = Api::of_board(&parse_link(&self.owner_link)?);
        ensure!(
            self.yes,
            "a purge can't be undone, and nothing was purged\n  Add --yes to go ahead."
        );
        let (what, done) = match self.what {
            Purged::Deleted => (history::Purge::Deleted, "Purged the board's deleted content."),
            Purged::Board => (history::Purge::Board, "Purged the board."),
        };
        api.post_json::<history::Purge>("purge", &what)?;
        println!("{done}");
        Ok(())
    }
}
